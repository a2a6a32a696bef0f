"""Notices automatic turns (a schedule, a heartbeat, a goal) that each do nothing but fail in the same way."""

from typing import NamedTuple

from .calls import Call
from .results import UNFINISHED, Result
from .text import digest

# The third such turn in a row is warned and the fifth is halted, so that a short outage passes unremarked.
WARN_AT = 3
HALT_AT = 5


class Turns(NamedTuple):
    failure: int = 0  # digest of the failing call that opened the latest turn with any call
    streak: int = 0  # turns in a row that opened with it, and in which every call failed
    fresh: bool = True  # the current turn has not called a tool yet

    def after(self, call: Call, result: Result) -> "Turns":
        # A check that exits 1 in silence, or that finds a job still running, is doing what it is for.
        if not result.failed or result.is_silent or result.says(UNFINISHED):
            return Turns(fresh=False)
        if not self.fresh:
            return self
        failure = digest(call.text, result.wording)
        return Turns(failure, self.streak + 1 if failure == self.failure else 1, fresh=False)
