"""Reads a tool call against what the run has already seen, and says what it was worth."""

from typing import NamedTuple

from governor.fingerprint import digest, gist
from governor.kinds import Call

# Digests kept, at up to three a call: enough to see a cycle of 500 calls, in 16 kB of saved state.
MEMORY = 2048


class Finding(NamedTuple):
    """What a call was worth to the core: a reward, or else a number of steps without progress."""

    name: str
    reward: float = 0.0
    stalls: int = 0


# Chosen with training/governor_weights.py. A full reward repays nine stalled steps.
LEARNED = Finding("learned", reward=1.0)
WROTE = Finding("wrote", reward=1.0)
NEW_ERROR = Finding("new_error", reward=0.3)
WAITED = Finding("waited")
OVERDUE = Finding("overdue", stalls=1)
NOTHING_NEW = Finding("nothing_new", stalls=1)
SAME_ERROR = Finding("same_error", stalls=3)
REVISITED = Finding("revisited", stalls=3)
RETRIED = Finding("retried", stalls=5)
REPEATED = Finding("repeated", stalls=5)
STUCK = Finding("stuck", stalls=15)


class Reader:
    """A run's bounded memory of calls and results. It holds digests, never text."""

    def __init__(self) -> None:
        self.seen: dict[int, None] = {}  # least recently seen first
        self.last = 0  # the previous call with its result
        self.repeats = 0  # how many times running it has come back
        self.waits = 0  # allowance spent since the last progress
        self.waiting = False  # whether the previous call was a wait

    def read(self, call: Call, result: str, failed: bool, wait_allowance: int) -> Finding:
        answer = digest(gist(result, call.text))
        asked = digest(call.text)
        exchange = digest(f"{asked} {answer}")
        new_call, new_answer, new_exchange = map(self.learn, (asked, answer, exchange))
        self.repeats = self.repeats + 1 if exchange == self.last else 0
        self.last = exchange
        # A look straight after a sleep is the other half of the same poll.
        polling = call.kind == "wait" or (self.waiting and call.kind == "read")
        self.waiting = call.kind == "wait"

        if new_answer or (call.kind == "write" and new_call and not failed):
            self.waits = 0
            return NEW_ERROR if failed else WROTE if call.kind == "write" else LEARNED
        if polling:
            self.waits += 1
            return WAITED if self.waits <= wait_allowance else OVERDUE
        if self.repeats:
            return REPEATED if self.repeats == 1 else STUCK
        if new_exchange:
            return SAME_ERROR if failed else NOTHING_NEW
        return RETRIED if failed else REVISITED

    def learn(self, key: int) -> bool:
        """Remember a digest, and say whether it was new."""
        new = self.seen.pop(key, True) is True
        self.seen[key] = None
        if len(self.seen) > MEMORY:
            del self.seen[next(iter(self.seen))]
        return new
