"""What the agent was lately told beside the mood, and counts of turns. It holds no message text."""

import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from pulse.base.clock import DAY
from pulse.base.validate import Time, record
from pulse.config import Paths
from pulse.store.document import RecentEntries
from pulse.store.files import make_directory, naming_in_errors, open_private
from pulse.store.identity import Identity
from pulse.store.log import Log

KEEP_DAYS = 7
# That someone was in distress is kept here only as long as in `care/`. A repeat may hold such a note.
_KEEP_DAYS_OF_CARE = 2
_KINDS_OF_CARE = frozenset({"crisis", "risk", "hurting_elsewhere", "repeat"})
# About a thousand entries. Past this the older half goes.
_MAX_BYTES = 512 * 1024

_TALLY_KEEP_DAYS = 30
_MODES = {
    "neutral": b"n",
    "urgent": b"u",
    "frustrated": b"f",
    "skeptical": b"k",
    "cautious": b"c",
    "confused": b"o",
    "satisfied": b"s",
    "exploratory": b"e",
}


class Told(NamedTuple):
    at: Time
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


class ToldStore(RecentEntries[Told]):
    label = "note(s) to the agent"

    def __init__(self, paths: Paths) -> None:
        super().__init__(paths.memory / "told.jsonl", record(Told), Log(paths.log), _MAX_BYTES)
        self._tally = turn_tally(paths)

    def has_expired(self, entry: Told, now: float) -> bool:
        days = KEEP_DAYS if _KINDS_OF_CARE.isdisjoint(entry.readings) else _KEEP_DAYS_OF_CARE
        return now - entry.at >= days * DAY

    def recent(self, now: float) -> list[Told]:
        """Oldest first. A hook that was killed before it saved its session leaves a second copy, left out."""
        return list({told.key or place: told for place, told in enumerate(super().recent(now))}.values())

    def people(self) -> Iterator[tuple[str | None, str | None]]:
        return ((told.author, told.name) for told in self.entries())

    def forget(self, person: Identity) -> int:
        """A note is about its person, so the whole entry goes."""

        def without_them(told: Told) -> Told | None:
            labels = (told.name, told.conversation if told.private else None)
            if person.has_id(told.author) or (not told.author and any(map(person.is_named_in, labels))):
                return None
            return told._replace(conversation=person.redact(told.conversation))

        return self.update(without_them)

    def drop_expired(self, now: float) -> None:
        super().drop_expired(now)
        self._tally.prune(now)


class Tally:
    """How many turns were of each sort: one file a day, with one letter a turn. It names nobody.

    A one-byte append is never half written, so counting needs neither a lock nor an fsync.
    """

    def __init__(self, parent: Path, letters: Mapping[str, bytes] = _MODES) -> None:
        self._folder, self._letters = parent / "tally-v1", letters

    def add(self, sort: str, now: float) -> None:
        make_directory(self._folder)
        with naming_in_errors(self._day(now)), open(self._day(now), "ab", opener=open_private) as file:
            file.write(self._letters[sort])

    def counts(self, now: float, days: int = 7) -> dict[str, int]:
        """Turns of each sort over the last `days` days in UTC, today among them."""
        paths = (self._day(now - back * DAY) for back in range(days))
        letters = b"".join(path.read_bytes() for path in paths if path.exists())
        return {sort: letters.count(letter) for sort, letter in self._letters.items()}

    def prune(self, now: float) -> None:
        for path in self._folder.glob("*.txt"):
            if path < self._day(now - _TALLY_KEEP_DAYS * DAY):
                path.unlink(missing_ok=True)

    def _day(self, moment: float) -> Path:
        return self._folder / time.strftime("%Y-%m-%d.txt", time.gmtime(moment))


def turn_tally(paths: Paths) -> Tally:
    """How many turns began with a note, and how many with none."""
    return Tally(paths.memory / "told", {"told": b"t", "nothing": b"n"})
