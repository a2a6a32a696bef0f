"""The governor's recent warnings and halts. No argument or result of a call is kept."""

from collections.abc import Callable, Iterator
from typing import Annotated, Any, NamedTuple

from pulse.base import validate
from pulse.base.clock import DAY, stamp
from pulse.base.message import MAX_ID
from pulse.base.validate import Time, record
from pulse.config import Paths
from pulse.store.document import RecentEntries
from pulse.store.identity import REDACTED, Identity
from pulse.store.log import Log

KEEP_DAYS = 30
# About five thousand incidents. Past this the older half goes, so that a storm cannot fill the disk.
_MAX_BYTES = 2 * 1024 * 1024


class Incident(NamedTuple):
    at: Time
    action: Annotated[str, validate.one_of(("warn", "halt"))]
    host: str | None
    """None for a run of `pulse govern`."""
    conversation: str
    """What the owner would call it. It may hold a person's name, and is untrusted: keep it out of prompts."""
    tool: str | None
    """Already reduced to a short identifier."""
    cause: str
    """A key of the governor's wording; see `pulse.turn.notices.problem`."""
    watched: bool = False
    """The governor was only watching, so the run went on."""
    seen: bool = True
    """A person was in the conversation to be told."""
    session: str = ""
    """What `pulse govern reset --session` takes. Untrusted."""
    author: str | None = None
    """Who began the run."""
    run: str = ""
    """The name of the run's file, as in `StoredRun.name`."""
    private: bool = False
    """The conversation is the author's own, so it may be named after them."""
    attended: bool = False
    """Nobody saw the halt, but a person has since dealt with it."""

    @property
    def is_unseen_halt(self) -> bool:
        return self.action == "halt" and not (self.seen or self.watched)

    def to_json(self) -> dict[str, Any]:
        return {**self._asdict(), "at": stamp(self.at)}


class Incidents(RecentEntries[Incident]):
    label = "name(s) in the list of halts"

    def __init__(self, paths: Paths) -> None:
        parse = record(Incident, conversation="")
        super().__init__(paths.memory / "incidents.jsonl", parse, Log(paths.log), _MAX_BYTES)

    def has_expired(self, entry: Incident, now: float) -> bool:
        return now - entry.at >= KEEP_DAYS * DAY

    def attend(self, is_meant: Callable[[Incident], bool]) -> bool:
        """Marks unseen halts as dealt with. Returns whether there were any."""

        def attended(incident: Incident) -> Incident:
            if incident.is_unseen_halt and is_meant(incident):
                return incident._replace(attended=True)
            return incident

        return self.update(attended) > 0

    def attend_session(self, session: str, host: str | None) -> bool:
        return self.attend(lambda incident: (incident.session, incident.host) == (session[:MAX_ID], host))

    def people(self) -> Iterator[tuple[str | None, str | None]]:
        return ((incident.author, None) for incident in self.entries())

    def forget(self, person: Identity) -> int:
        def without_them(incident: Incident) -> Incident:
            is_theirs = person.has_id(incident.author)
            if is_theirs and incident.private:
                return incident._replace(author=None, conversation=REDACTED, session=REDACTED)
            return incident._replace(
                author=None if is_theirs else incident.author,
                conversation=person.redact(incident.conversation),
                session=person.redact(incident.session),
            )

        return self.update(without_them)
