"""`pulse status --line`: one short line, for a status bar."""

from collections.abc import Iterator

from pulse.base.clock import DAY
from pulse.base.errors import printable
from pulse.config import Config
from pulse.config.hosts import HOSTS
from pulse.doctor.hosts import last_failure, unseen_halts
from pulse.mood.status import own_status
from pulse.owner.mood import MoodReport
from pulse.store.daily_tokens import DailyTokens
from pulse.store.incidents import Incidents
from pulse.store.run_files import has_run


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
    if not halts[-1].watched and has_run(config.paths, session, host):
        from pulse.store.runs import Runs

        if (stored := Runs(config).peek(session, host)).run.halted:
            yield f"halted at {stored.tool}" if stored.tool else "halted"
            return
    if today := [halt for halt in halts if now - halt.at < DAY]:
        yield f"{len(today)} loop(s) {'seen' if today[-1].watched else 'stopped'} here"
