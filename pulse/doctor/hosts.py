"""What went wrong in a host with nobody told: a hook that failed, or a halt that no person saw."""

from collections.abc import Iterator

from pulse.base.clock import DAY, span
from pulse.base.errors import Finding
from pulse.config import Config
from pulse.store.incidents import Incident, Incidents
from pulse.store.sessions import Sessions

# Long enough for an owner who looks once a week.
_WARN_FOR = 7 * DAY


def needs_attention(incident: Incident, config: Config, now: float) -> bool:
    """A schedule's next turn lifts a halt but mends nothing, so only a person's act ends the warning."""
    is_open = incident.is_unseen_halt and not incident.attended and now - incident.at < _WARN_FOR
    return is_open and not _is_allowed_now(incident, config)


def _is_allowed_now(incident: Incident, config: Config) -> bool:
    from pulse.turn import notices

    if (host := config.hosts.get(incident.host or "")) and host.governor != "on":
        return True
    # Chat gives the tool `a.b` as `a_b`, and the governor takes either.
    tools = (config.governor.tools or {}).items()
    waits = {(notices.tool_name(name) or name).replace(".", "_") for name, kind in tools if kind == "wait"}
    return notices.spares_a_wait(incident.cause) and (incident.tool or "").replace(".", "_") in waits


def unseen_halts(config: Config, now: float) -> list[Incident]:
    """Oldest first."""
    incidents = Incidents(config.paths).recent(now)
    return [one for one in incidents if needs_attention(one, config, now)]


def halts(config: Config, now: float) -> Iterator[Finding]:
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


def last_failure(config: Config, host: str, now: float) -> Iterator[Finding]:
    failure = Sessions(config, host).last_failure()
    if failure and (age := now - failure.at) < DAY:
        detail = f"a hook failed {span(age)} ago: {failure.problem}"
        yield Finding("warning", host, detail, f"see {config.paths.log}; the turn went on without that part")
