"""The governor's recent warnings and halts. No argument or result of a call is kept."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from pulse.base import validate
from pulse.base.clock import DAY, parse_time, stamp
from pulse.base.message import MAX_ID
from pulse.base.validate import field
from pulse.config import Paths
from pulse.store.document import Journal, StoredRecord
from pulse.store.files import file_lock, lock_beside
from pulse.store.identity import REDACTED, Identity
from pulse.store.log import Log

KEEP_DAYS = 30
# About five thousand incidents. Past this the older half goes, so that a storm cannot fill the disk.
_MAX_BYTES = 2 * 1024 * 1024


class Incident(NamedTuple):
    at: float
    action: str
    """`warn` or `halt`."""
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


class Incidents(StoredRecord):
    label = "name(s) in the list of halts"

    def __init__(self, paths: Paths) -> None:
        self._journal = Journal(paths.memory / "incidents.jsonl", _parse, Log(paths.log))

    def add(self, incident: Incident) -> None:
        path = self._journal.path
        with file_lock(lock_beside(path)):
            if path.exists() and path.stat().st_size > _MAX_BYTES:
                kept = self._journal.read()[0]
                oldest = kept[len(kept) // 2].at if kept else incident.at
                self._journal.rewrite(lambda old, fields: fields if old.at > oldest else None)
            self._journal.append([incident.to_json()])

    def recent(self, now: float) -> list[Incident]:
        """Those of the last KEEP_DAYS, oldest first."""
        return [incident for incident in self._journal.read()[0] if not _has_expired(incident, now)]

    def attend(self, is_meant: Callable[[Incident], bool]) -> bool:
        """Marks unseen halts as dealt with. Returns whether there were any."""

        def attended(incident: Incident, fields: dict[str, Any]) -> dict[str, Any]:
            return {**fields, "attended": True} if incident.is_unseen_halt and is_meant(incident) else fields

        return self._rewrite(attended) > 0

    def attend_session(self, session: str, host: str | None) -> bool:
        return self.attend(lambda incident: (incident.session, incident.host) == (session[:MAX_ID], host))

    def people(self) -> Iterator[tuple[str | None, str | None]]:
        return ((incident.author, None) for incident in self._journal.read()[0])

    def forget(self, person: Identity) -> int:
        def without_them(incident: Incident, fields: dict[str, Any]) -> dict[str, Any]:
            is_theirs = person.has_id(incident.author)
            names = {
                key: REDACTED if is_theirs and incident.private else person.redact(getattr(incident, key))
                for key in ("conversation", "session")
            }
            return {**fields, **names, "author": None if is_theirs else incident.author}

        return self._rewrite(without_them)

    def prune(self, now: float, after: str) -> Iterator[str]:
        if (oldest := next(filter(None, self._journal.entries()), None)) and _has_expired(oldest, now):
            self._rewrite(lambda incident, fields: None if _has_expired(incident, now) else fields)
        return iter(())

    def _rewrite(self, change: Callable[[Incident, dict[str, Any]], Mapping[str, Any] | None]) -> int:
        if not self._journal.path.exists():
            return 0
        with file_lock(lock_beside(self._journal.path)):
            return self._journal.rewrite(change)


def _has_expired(incident: Incident, now: float) -> bool:
    return now - incident.at >= KEEP_DAYS * DAY


def _parse(fields: dict[str, Any]) -> Incident:
    return Incident(
        at=validate.required(fields, "at", parse_time),
        action=validate.required(fields, "action", validate.one_of(("warn", "halt"))),
        host=field(fields, "host", validate.text, None),
        conversation=field(fields, "conversation", validate.text, ""),
        tool=field(fields, "tool", validate.text, None),
        cause=validate.required(fields, "cause", validate.text),
        watched=field(fields, "watched", validate.flag, False),
        seen=field(fields, "seen", validate.flag, True),
        session=field(fields, "session", validate.text, ""),
        author=field(fields, "author", validate.text, None),
        run=field(fields, "run", validate.text, ""),
        private=field(fields, "private", validate.flag, False),
        attended=field(fields, "attended", validate.flag, False),
    )
