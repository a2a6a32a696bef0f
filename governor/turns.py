"""Notices automatic turns (a schedule, a heartbeat, a goal) that each do nothing but fail in the same way."""

from typing import NamedTuple

# The third such turn in a row is warned and the fifth is halted, so that a short outage passes unremarked.
WARN_AT = 3
HALT_AT = 5


class Turns(NamedTuple):
    failure: int = 0  # digest of the failing call with which the latest turn that called a tool began
    streak: int = 0  # turns in a row that have made that call and no other, or 0
    fresh: bool = True  # the current turn has not called a tool yet

    def after(self, failure: int | None) -> "Turns":
        """The count after one more call. `failure` is the digest of the call and its error, if it failed."""
        if failure is None:
            return Turns(fresh=False)
        if failure == self.failure:
            return Turns(failure, self.streak + self.fresh, fresh=False)
        return Turns(failure, 1, fresh=False) if self.fresh else Turns(fresh=False)
