"""Reads a tool call against what the run has already seen, and says what it was worth."""

from typing import NamedTuple

from .fingerprint import digest, gist, is_slight, mentions, without_echo
from .kinds import Call
from .vocabulary import PASSING_FAULTS, UNFINISHED

# Digests kept, at up to three a call: enough to see a cycle of 600 calls, in 20 kB of saved state.
MEMORY = 2048
# Sightings of one digest are counted up to what fits in a byte.
MOST_SIGHTINGS = 255
# Calls that count as recent. A longer cycle still halts, at one stalled step a call.
RECENT = 16
# This many reads after a sleep are part of the same poll, as in `sleep 30`, `ps`, `tail log`.
LOOKS_PER_WAIT = 3
# From this many sightings on, a known error is no longer bad luck.
OFTEN = 4
# A run is early until this many calls have made progress.
ESTABLISHED = 10


class Finding(NamedTuple):
    """What a call was worth to the core: a reward, or else a number of steps without progress."""

    loop: str | None = None  # a key of wording.LOOPS
    stalls: int = 0
    early_stalls: int = 0  # in a run that has little to show yet, and so little to lose
    reward: float = 0.0


# The surer the sign of a loop, the more stalled steps it counts for. BALANCED halts at 20 in a row, and a
# full reward repays nine. training/governor_weights.py checks these, leaving one source out at a time.
FINDINGS = {
    "progress": Finding(reward=1.0),
    "new_error": Finding(reward=0.25),
    "waited": Finding(),
    "overdue": Finding("overdue", 1, 1),
    "nothing_new": Finding("nothing_new", 1, 1),
    "similar_error": Finding("same_error", 1, 1),
    "unfinished": Finding("impatient", 1, 1),
    "passing_fault": Finding("impatient", 2, 2),
    "nudged": Finding("repeated", 2, 2),
    "known_error": Finding("same_error", 1, 4),
    "known_answer": Finding("nothing_new", 1, 6),
    "same_error": Finding("same_error", 2, 8),
    "same_answer": Finding("nothing_new", 2, 8),
    "revisited": Finding("revisited", 3, 12),
    "repeated": Finding("repeated", 4, 16),
    "retried": Finding("retried", 4, 16),
    "stuck": Finding("repeated", 6, 16),
    "unfixed": Finding("unfixed", 10, 10),
}


class Sighting(NamedTuple):
    exchange: int  # the call together with its answer, less any ids in it
    answer: int
    failed: bool


class Reader:
    """A run's bounded memory of calls and answers. It holds digests, never text."""

    def __init__(self) -> None:
        self.seen: dict[int, int] = {}  # sightings of each digest, least recently seen first
        self.recent: list[Sighting] = []  # calls that nothing has since given a reason to make again
        self.waits = 0  # allowance spent since the last progress
        self.looks = 0  # reads that may still belong to the last wait
        self.gains = 0  # calls that made progress, counted up to ESTABLISHED

    @property
    def early(self) -> bool:
        return self.gains < ESTABLISHED

    def read(self, call: Call, result: str, failed: bool, wait_allowance: int) -> str:
        """Remember a finished call, and name its finding."""
        said, ids = gist(result)
        slight = is_slight(said, failed)
        if failed:
            ids = ""
        elif call.kind == "wait":
            said, ids = without_echo(said, call.text), ""
        this = Sighting(digest(f"{call.text} {digest(said)}"), digest(said + ids), failed)
        times_answered, times_exchanged = self.sight(this.answer), self.sight(this.exchange)
        polling = call.kind == "wait" or (call.kind == "read" and self.looks > 0)
        self.looks = LOOKS_PER_WAIT if call.kind == "wait" else self.looks - 1 if polling else 0

        wrote = call.kind == "write" and not failed and not times_exchanged
        news = not (times_answered or times_exchanged)
        alike = failed and news and self.sight(digest(f"!{without_echo(said, call.text)}")) > 0
        if wrote or (news and not alike):
            finding = "new_error" if failed and not slight else "progress"
            self.waits = 0
            if finding == "progress":
                self.gains += self.early
                # A write may change any answer. News may call for another look, but mends no failure.
                self.recent = [] if wrote else [old for old in self.recent if old.failed]
        elif polling or (call.asks_status and mentions(said, UNFINISHED)):
            self.waits += 1
            return "waited" if self.waits <= wait_allowance else "overdue"
        elif alike:
            finding = "similar_error"
        else:
            finding = _excuse(call, said, failed) or self._loop(this, call.kind, slight, times_exchanged)
        self.recent = [*self.recent[1 - RECENT :], this]
        return finding

    def sight(self, key: int) -> int:
        """Remember a digest, and say how often it had been seen."""
        before = self.seen.pop(key, 0)
        self.seen[key] = min(before + 1, MOST_SIGHTINGS)
        if len(self.seen) > MEMORY:
            del self.seen[next(iter(self.seen))]
        return before

    def _loop(self, this: Sighting, kind: str, slight: bool, times_exchanged: int) -> str:
        """How sure a sign of a loop is this call, which brought nothing new?"""
        error = this.failed and not slight  # a search with no match also exits 1
        repeats = sum(old.exchange == this.exchange for old in self.recent)
        echoes = sum(old.answer == this.answer for old in self.recent)
        if repeats > 1:
            return "stuck"
        if repeats and error:
            return "retried"
        if repeats:
            running = this.exchange == self.recent[-1].exchange
            return "repeated" if running and kind == "read" else "revisited"
        if error and times_exchanged >= OFTEN:
            return "unfixed"
        if error:
            return "same_error" if echoes + 1 >= OFTEN else "known_error"
        if times_exchanged or slight:
            return "nothing_new"
        return "same_answer" if echoes else "known_answer"


def _excuse(call: Call, said: str, failed: bool) -> str | None:
    """The finding for a call that brought nothing new, if a sensible agent might well make it again."""
    if failed:
        return "passing_fault" if mentions(said, PASSING_FAULTS) else None
    if call.kind == "read" and mentions(said, UNFINISHED):
        return "unfinished"
    return "nudged" if call.nudges else None
