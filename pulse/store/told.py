"""What the agent was lately told beside the mood. It holds our own words, and no message text."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from pulse.base import validate
from pulse.base.clock import DAY, parse_time, stamp
from pulse.base.validate import field
from pulse.config import Paths
from pulse.store.identity import Identity
from pulse.store.journal import Journal
from pulse.store.locks import file_lock, lock_beside
from pulse.store.log import Log
from pulse.store.record import StoredRecord
from pulse.store.tally import turn_tally

KEEP_DAYS = 7
# That someone was in distress is kept no longer here than in `care/`. A repeat may be of such a note.
_KEEP_DAYS_OF_CARE = 2
_KINDS_OF_CARE = frozenset({"crisis", "risk", "hurting_elsewhere", "repeat"})
# About a thousand entries. Past this the older half goes.
_MAX_BYTES = 512 * 1024


class Told(NamedTuple):
    at: float
    host: str
    words: str
    readings: Mapping[str, str]
    """For each kind of note in the words, what led to it."""
    conversation: str = ""
    """What the owner would call it. Like `author` and `name`, it is untrusted."""
    author: str | None = None
    name: str | None = None
    private: bool = False
    key: str = ""
    """A digest that is the same for a resend of the message, if the message had an id."""


class ToldStore(StoredRecord):
    label = "note(s) to the agent"

    def __init__(self, paths: Paths) -> None:
        self._journal = Journal(paths.memory / "told.jsonl", _parse, Log(paths.log))
        self._tally = turn_tally(paths)

    def add(self, told: Told) -> None:
        path = self._journal.path
        with file_lock(lock_beside(path)):
            if path.exists() and path.stat().st_size > _MAX_BYTES:
                count = len(self._journal.read()[0])
                places = iter(range(count))
                self._journal.rewrite(lambda _, fields: fields if next(places) >= count // 2 else None)
            self._journal.append([{**told._asdict(), "at": stamp(told.at)}])

    def recent(self, now: float) -> list[Told]:
        """Oldest first. A hook that was killed before it saved its session leaves a second copy, left out."""
        kept = (told for told in self._journal.read()[0] if not _has_expired(told, now))
        return list({told.key or place: told for place, told in enumerate(kept)}.values())

    def people(self) -> Iterator[tuple[str | None, str | None]]:
        return ((told.author, told.name) for told in self._journal.read()[0])

    def forget(self, person: Identity) -> int:
        """A note is about its person, so the whole entry goes."""

        def without_them(told: Told, fields: dict[str, Any]) -> dict[str, Any] | None:
            labels = (told.name, told.conversation if told.private else None)
            if person.has_id(told.author) or (not told.author and any(map(person.is_named_in, labels))):
                return None
            return {**fields, "conversation": person.redact(told.conversation)}

        return self._rewrite(without_them)

    def prune(self, now: float, after: str) -> Iterator[str]:
        self._tally.prune(now)
        if any(_has_expired(told, now) for told in self._journal.read()[0]):
            self._rewrite(lambda told, fields: None if _has_expired(told, now) else fields)
        return iter(())

    def _rewrite(self, change: Callable[[Told, dict[str, Any]], Mapping[str, Any] | None]) -> int:
        if not self._journal.path.exists():
            return 0
        with file_lock(lock_beside(self._journal.path)):
            return self._journal.rewrite(change)


def _has_expired(told: Told, now: float) -> bool:
    days = KEEP_DAYS if _KINDS_OF_CARE.isdisjoint(told.readings) else _KEEP_DAYS_OF_CARE
    return now - told.at >= days * DAY


def _parse(fields: dict[str, Any]) -> Told:
    return Told(
        at=validate.required(fields, "at", parse_time),
        host=validate.required(fields, "host", validate.text),
        words=validate.required(fields, "words", validate.text),
        readings=validate.required(fields, "readings", validate.table_of(validate.text)),
        conversation=field(fields, "conversation", validate.text, ""),
        author=field(fields, "author", validate.text, None),
        name=field(fields, "name", validate.text, None),
        private=field(fields, "private", validate.flag, False),
        key=field(fields, "key", validate.text, ""),
    )
