"""Whether a run was halted with no person there to be told, as in a schedule."""

from collections.abc import Iterator

from pulse.base.clock import DAY, span
from pulse.config import Config
from pulse.doctor.finding import Finding
from pulse.store.incidents import Incident, Incidents

# Long enough for an owner who looks once a week.
_WARN_FOR = 7 * DAY


def is_unseen_halt(incident: Incident) -> bool:
    return incident.action == "halt" and not (incident.seen or incident.watched)


def unseen_halts(config: Config, now: float) -> list[Incident]:
    """Oldest first."""
    incidents = Incidents(config.paths).recent(now)
    return [one for one in incidents if is_unseen_halt(one) and now - one.at < _WARN_FOR]


def findings(config: Config, now: float) -> Iterator[Finding]:
    if unseen := unseen_halts(config, now):
        from pulse.base.names import conversation_name
        from pulse.turn import notices

        last = unseen[-1]
        tool = notices.tool_name(last.tool or "")
        detail = (
            f"{len(unseen)} run(s) halted with nobody there to see it; the last was {span(now - last.at)} ago"
            f" in {conversation_name(last.conversation, last.session)}{f', at {tool}' if tool else ''}:"
            f" {notices.problem(last.cause)}"
        )
        yield Finding("warning", "halts", detail, "run `pulse govern list` for what to do")
