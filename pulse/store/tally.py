"""How many turns were of each sort: one file a day, with one letter a turn. It names nobody."""

import time
from collections.abc import Mapping
from pathlib import Path

from pulse.base.clock import DAY
from pulse.config import Paths
from pulse.store.files import make_directory, naming_in_errors, open_private

KEEP_DAYS = 30
# A turn a second, all day. Later turns go uncounted.
_MAX_TURNS_A_DAY = 86_400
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


class Tally:
    """A one-byte append is never half written, so counting needs neither a lock nor an fsync."""

    def __init__(self, parent: Path, letters: Mapping[str, bytes] = _MODES) -> None:
        self._folder, self._letters = parent / "tally-v1", letters

    def add(self, sort: str, now: float) -> None:
        make_directory(self._folder)
        with naming_in_errors(self._day(now)), open(self._day(now), "ab", opener=open_private) as file:
            if file.tell() < _MAX_TURNS_A_DAY:
                file.write(self._letters[sort])

    def counts(self, now: float, days: int = 7) -> dict[str, int]:
        """Turns of each sort over the last `days` days in UTC, today among them."""
        paths = (self._day(now - back * DAY) for back in range(min(days, KEEP_DAYS)))
        letters = b"".join(path.read_bytes() for path in paths if path.exists())
        return {sort: letters.count(letter) for sort, letter in self._letters.items()}

    def prune(self, now: float) -> None:
        for path in self._folder.glob("*.txt"):
            if path < self._day(now - KEEP_DAYS * DAY):
                path.unlink(missing_ok=True)

    def _day(self, moment: float) -> Path:
        return self._folder / time.strftime("%Y-%m-%d.txt", time.gmtime(moment))


def turn_tally(paths: Paths) -> Tally:
    """How many turns began with a note, and how many with none."""
    return Tally(paths.memory / "told", {"told": b"t", "nothing": b"n"})
