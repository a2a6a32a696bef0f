"""What `pulse status` shows beside the mood: the line for a status bar, and today's tokens."""

from collections.abc import Callable, Iterator
from typing import Any

from pulse.base.clock import DAY
from pulse.base.errors import printable
from pulse.base.names import conversation_name
from pulse.config import Config
from pulse.config.hosts import HOSTS
from pulse.doctor.hosts import last_failure, unseen_halts
from pulse.mood.tagging import own_status
from pulse.owner.mood import MoodReport
from pulse.store.incidents import Incidents
from pulse.store.usage import DailyTokens

HOW_TO_RESET = "run `pulse govern reset --day` to let tools run again today"
# `--json` has them all.
_MOST_LISTED = 5


def status_line(config: Config, session: str | None, now: float) -> str:
    """`session` is the conversation that the line is drawn in, if a host asked for it."""
    hosts = [name for name, host in HOSTS.items() if session is None or "status_line" in host.switches]
    parts = [
        *(_mood(config, session, now) if any(config.hosts[host].mood for host in hosts) else ()),
        *(part for host in hosts if session for part in _run(config, host, session, now)),
    ]
    if DailyTokens(config).today(now).has_reached(config.limits.daily_tokens):
        parts.append("today's token limit is reached")
    if unseen := unseen_halts(config, now):
        parts.append(f"{len(unseen)} unseen halt(s), see pulse govern list")
    if any(finding for host in hosts for finding in last_failure(config, host, now)):
        parts.append("a hook failed, see pulse doctor")
    return printable(f"Pulse: {' · '.join(parts) or 'not halted'}")


def _mood(config: Config, session: str | None, now: float) -> Iterator[str]:
    report = MoodReport(config, now)
    # A coding host's talk is the private chat of the terminal.
    mood = report.mood_in(config.place(None, None, None, private=True) if session else None)
    yield f"{own_status(mood, config.personality)} ({mood.tag})"
    if report.mood.paused:
        yield "paused"
    if report.stopped_at:
        yield "beats have stopped"


def _run(config: Config, host: str, session: str, now: float) -> Iterator[str]:
    """The governor is imported only for a session that it has lately halted."""
    incidents = Incidents(config.paths).recent(now)
    halts = [one for one in incidents if (one.action, one.host, one.session) == ("halt", host, session)]
    if not halts:
        return
    from pulse.owner.halts import recent_reports

    for report in recent_reports(config, now):
        if report.in_force and not report.is_sub_agent and report.incident in halts:
            yield f"halted at {report.tool}" if report.tool else "halted"
            return
    if today := [halt for halt in halts if now - halt.at < DAY]:
        yield f"{len(today)} loop(s) {'seen' if today[-1].watched else 'stopped'} here"


class TokensReport:
    """`name` makes a title and a session fit to show. The default suits a reader that may be an agent."""

    def __init__(
        self, config: Config, now: float, name: Callable[[str, str], str] = conversation_name
    ) -> None:
        self._day, self._limit = DailyTokens(config).today(now), config.limits.daily_tokens
        self.is_spent = self._day.has_reached(self._limit)
        self._spenders = [
            {
                "host": one.host,
                "conversation": name(one.conversation, one.session),
                "scheduled": one.scheduled,
                "tokens": one.tokens,
            }
            for one in sorted(self._day.spenders, key=lambda one: -one.tokens)
            if one.host in HOSTS
        ]

    def to_json(self) -> dict[str, Any]:
        return {
            "date": self._day.date,
            "total": self._day.tokens,
            "counted": self._day.counted,
            "limit": self._limit,
            "limit_reached": self.is_spent,
            "conversations": self._spenders,
        }

    def lines(self) -> Iterator[str]:
        """None while there is neither a limit nor a token."""
        day = self._day
        if not (day.tokens or self._limit):
            return
        since_reset = f"; since the reset, {day.counted:,}" if day.reset_at and self._limit else ""
        yield f"tokens today: {day.tokens:,}{since_reset}{f' of {self._limit:,}' if self._limit else ''}"
        for one in self._spenders[:_MOST_LISTED]:
            kind = ", scheduled" if one["scheduled"] else ""
            yield f"{one['tokens']:>13,}  {one['conversation']} ({one['host']}{kind})"
