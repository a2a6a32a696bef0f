"""The governor's recent warnings and halts, what has become of each, and how to allow it next time."""

import json
import re
import shlex
from typing import Any, Literal, NamedTuple

from pulse.base.clock import HOUR, stamp
from pulse.base.names import conversation_name, is_host_id
from pulse.config import Config, GovernorSettings, SpendingLimits
from pulse.config.hosts import HOSTS
from pulse.doctor.hosts import needs_attention
from pulse.store.identity import REDACTED
from pulse.store.incidents import Incident, Incidents
from pulse.store.runs import Runs, StoredRun
from pulse.store.sessions import Sessions
from pulse.store.usage import DailyTokens
from pulse.turn import notices

# A host may never report a sub-agent's end, and none lingers this long once it can call no tool.
_SUB_AGENT_LINGERS = HOUR

Outcome = Literal["warned", "would have warned", "would have halted", "halted now", "was halted"]
# Calling a whole shell a wait would take the brake off every command.
_SHELL = re.compile(r"bash|shell|terminal|command|^exec$", re.IGNORECASE)


class HaltReport(NamedTuple):
    """One warning or halt. Only `incident` holds untrusted text whole."""

    incident: Incident
    in_force: bool
    """The run can still call no tool."""
    is_sub_agent: bool
    """Worked out only for a halt that is in force."""
    allow: str
    """What to change if the governor was wrong."""
    needs_attention: bool
    """The doctor still warns of it."""

    @property
    def is_halt(self) -> bool:
        return self.incident.action == "halt"

    @property
    def is_unseen(self) -> bool:
        return self.incident.is_unseen_halt

    @property
    def outcome(self) -> Outcome:
        if self.incident.watched:
            return "would have halted" if self.is_halt else "would have warned"
        if not self.is_halt:
            return "warned"
        return "halted now" if self.in_force else "was halted"

    @property
    def conversation(self) -> str:
        return conversation_name(self.incident.conversation, self.incident.session)

    @property
    def host(self) -> str | None:
        return self.incident.host if self.incident.host in HOSTS else None

    @property
    def tool(self) -> str | None:
        return notices.tool_name(self.incident.tool or "")

    @property
    def problem(self) -> str:
        return notices.problem(self.incident.cause)

    @property
    def lift(self) -> str:
        """How to end the halt if it is in force, or else the warning of it."""
        session = shlex.quote(self.incident.session) if is_host_id(self.incident.session) else "ID"
        reset = f"`pulse govern reset {f'--host {self.host} ' if self.host else ''}--session={session}`"
        if not self.in_force:
            return f"To end the warning of it, run {reset}." if self.needs_attention else ""
        if self.incident.cause == notices.DAILY_TOKENS:
            return "It ends with the day, or run `pulse govern reset --day` to let tools run again today."
        if self.is_sub_agent:
            return "It is a sub-agent's halt, and ends when that sub-agent does."
        return f"To lift it, {'write there again, or ' if self.host else ''}run {reset}."

    def to_json(self) -> dict[str, Any]:
        incident = self.incident
        return {
            "at": stamp(incident.at),
            "action": incident.action,
            "host": self.host,
            "conversation": self.conversation,
            "session": incident.session if is_host_id(incident.session) else None,
            "tool": self.tool,
            "cause": incident.cause,
            "problem": self.problem,
            "watched": incident.watched,
            "seen": incident.seen,
            "in_force": self.in_force,
            "allow": self.allow,
        }


def recent_reports(config: Config, now: float) -> list[HaltReport]:
    """The newest first. It changes no file."""
    incidents = Incidents(config.paths).recent(now)
    runs = Runs(config)
    names = {incident.run for incident in incidents if incident.action == "halt"}
    halted = {stored.name for stored in runs.named(names) if is_stopped(stored)} if names else set()
    reports = []
    for incident in reversed(incidents):
        in_force = incident.action == "halt" and not incident.watched and incident.run in halted
        is_known = REDACTED not in incident.session
        is_sub_agent = in_force and is_known and incident.run != runs.name_of(incident.session, incident.host)
        if in_force:
            halted.remove(incident.run)  # Any earlier halt of that run was lifted.
            in_force = not is_sub_agent or now - incident.at < _SUB_AGENT_LINGERS
        elif incident.action == "halt" and not incident.watched:
            in_force = _is_past_limit(config, incident, now)
        allow, is_open = how_to_allow(incident, config.governor), needs_attention(incident, config, now)
        reports.append(HaltReport(incident, in_force, is_sub_agent, allow, is_open))
    return reports


def _is_past_limit(config: Config, incident: Incident, now: float) -> bool:
    """A limit on tokens holds for a day or a turn, and is not stored with any one run."""
    limits = config.limits
    if incident.cause == notices.DAILY_TOKENS:
        store = DailyTokens(config)
        return store.date(incident.at) == store.date(now) and store.today(now).has_reached(
            limits.daily_tokens
        )
    if incident.cause == "max_tokens" and limits.max_tokens and incident.host and incident.host in HOSTS:
        session = Sessions(config, incident.host).peek(incident.session)
        # An incident's time is rounded to the millisecond.
        return session.tokens >= limits.max_tokens and incident.at >= round(session.counted_from, 3)
    return False


def is_stopped(stored: StoredRun) -> bool:
    return stored.run.halted and not stored.finished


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
