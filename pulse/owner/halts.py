"""The governor's recent warnings and halts, what has become of each, and how to allow it next time."""

import json
import re
import shlex
from typing import Any

from pulse.base.clock import HOUR, stamp
from pulse.base.names import conversation_name, is_host_id
from pulse.config import Config, GovernorSettings, SpendingLimits
from pulse.config.hosts import HOSTS
from pulse.doctor import needs_attention
from pulse.store.identity import REDACTED
from pulse.store.incidents import Incident, Incidents
from pulse.store.sessions import Sessions
from pulse.store.usage import DailyTokens
from pulse.turn import notices

# A host may never report a sub-agent's end, and none lingers this long once it can call no tool.
_SUB_AGENT_LINGERS = HOUR
# Calling a whole shell a wait would take the brake off every command.
_SHELL = re.compile(r"bash|shell|terminal|command|^exec$", re.IGNORECASE)


class HaltReport:
    """One warning or halt. Only `incident` holds untrusted text whole.

    `in_force` means that the run can still call no tool. `is_sub_agent` is worked out only for such a halt.
    """

    def __init__(
        self, incident: Incident, config: Config, now: float, *, in_force: bool, is_sub_agent: bool
    ) -> None:
        self.incident, self.in_force, self.is_sub_agent = incident, in_force, is_sub_agent
        self._config, self._now = config, now
        self.is_halt = incident.action == "halt"
        self.host = incident.host if incident.host in HOSTS else None
        self.session = incident.session if is_host_id(incident.session) else None
        self.tool = notices.tool_name(incident.tool or "")
        self.problem = notices.problem(incident.cause)

    @property
    def conversation(self) -> str:
        return conversation_name(self.incident.conversation, self.incident.session)

    @property
    def outcome(self) -> str:
        if self.incident.watched:
            return "would have halted" if self.is_halt else "would have warned"
        if not self.is_halt:
            return "warned"
        return "halted now" if self.in_force else "was halted"

    @property
    def allow(self) -> str:
        return how_to_allow(self.incident, self._config.governor)

    @property
    def lift(self) -> str:
        """How to end the halt if it is in force, or else the warning of it."""
        host = f"--host {self.host} " if self.host else ""
        reset = f"`pulse govern reset {host}--session={shlex.quote(self.session or 'ID')}`"
        if not self.in_force:
            is_warned_of = needs_attention(self.incident, self._config, self._now)
            return f"To end the warning of it, run {reset}." if is_warned_of else ""
        if self.incident.cause == notices.DAILY_TOKENS:
            return "It ends with the day, or run `pulse govern reset --day` to let tools run again today."
        if self.is_sub_agent:
            return "It is a sub-agent's halt, and ends when that sub-agent does."
        return f"To lift it, {'write there again, or ' if self.host else ''}run {reset}."

    def to_json(self) -> dict[str, Any]:
        return {
            "at": stamp(self.incident.at),
            "action": self.incident.action,
            "host": self.host,
            "conversation": self.conversation,
            "session": self.session,
            "tool": self.tool,
            "cause": self.incident.cause,
            "problem": self.problem,
            "watched": self.incident.watched,
            "seen": self.incident.seen,
            "in_force": self.in_force,
            "allow": self.allow,
        }


def recent_reports(config: Config, now: float, halts_of: str | None = None) -> list[HaltReport]:
    """The newest first. Given a session, it is that one's halts alone."""
    incidents = Incidents(config.paths).recent(now)
    if halts_of:
        incidents = [one for one in incidents if one.action == "halt" and one.session == halts_of]
    if not incidents:
        return []
    from pulse.store.runs import Runs  # It loads the governor, which a status line seldom needs.

    runs = Runs(config)
    named = runs.named({incident.run for incident in incidents if incident.action == "halt"})
    halted = {stored.name for stored in named if stored.run.halted and not stored.finished}
    reports = []
    for incident in reversed(incidents):
        in_force = is_sub_agent = False
        was_stopped = incident.action == "halt" and not incident.watched
        if was_stopped and incident.run in halted:
            halted.remove(incident.run)  # Any earlier halt of that run was lifted.
            main_run = runs.name_of(incident.session, incident.host)
            is_sub_agent = REDACTED not in incident.session and incident.run != main_run
            in_force = not is_sub_agent or now - incident.at < _SUB_AGENT_LINGERS
        elif was_stopped:
            in_force = _is_past_limit(config, incident, now)
        reports.append(HaltReport(incident, config, now, in_force=in_force, is_sub_agent=is_sub_agent))
    return reports


def _is_past_limit(config: Config, incident: Incident, now: float) -> bool:
    """A limit on tokens holds for a day or a turn, and is not stored with any one run."""
    limits = config.limits
    if incident.cause == notices.DAILY_TOKENS:
        store = DailyTokens(config)
        today = store.today(now)
        return store.date(incident.at) == today.date and today.has_reached(limits.daily_tokens)
    if incident.cause == "max_tokens" and limits.max_tokens and incident.host and incident.host in HOSTS:
        session = Sessions(config, incident.host).peek(incident.session)
        # An incident's time is rounded to the millisecond.
        return session.tokens >= limits.max_tokens and incident.at >= round(session.counted_from, 3)
    return False


def how_to_allow(incident: Incident, settings: GovernorSettings) -> str:
    """One sentence, in which backticks mark what to type."""
    cause, tool = incident.cause, notices.tool_name(incident.tool or "")
    if (key := cause.removeprefix("near_")) in (*notices.LIMITS, *SpendingLimits._fields):
        return f"To allow more, raise `governor.{key}` in config.json."
    if cause == "many_sub_agents":
        return "To choose the number yourself, set `governor.max_sub_agents` in config.json."
    if cause == "near_limit":
        limits = [f"`governor.{name}`" for name in notices.LIMITS if getattr(settings, name)]
        return f"To allow more, raise {' or '.join(limits) or 'that limit'} in config.json."
    # In a host every such halt is at a tool, even if its name is not fit to show.
    if (tool or incident.host) and notices.spares_a_wait(cause):
        if tool and _SHELL.search(tool):
            return _merge("To let one command repeat", "governor", {"commands": {"THE COMMAND": "wait"}})
        return _merge("To let this tool repeat", "governor", {"tools": {tool or "THE TOOL": "wait"}})
    if cause not in notices.ACROSS_TURNS and settings.profile != "aggressive":
        return _merge("To give every run longer", "governor", {"profile": "aggressive"})
    if incident.host:
        return _merge("To stop halting in this host", "hosts", {incident.host: {"governor": "watch"}})
    return "No setting allows more, so have your loop run `pulse govern reset` when it means to go on."


def _merge(purpose: str, section: str, value: object) -> str:
    return f'{purpose}, merge `"{section}": {json.dumps(value)}` into config.json.'
