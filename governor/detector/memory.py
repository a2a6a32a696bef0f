"""What a run remembers of its calls. It is bounded, and holds digests and counts, never text."""

from typing import NamedTuple, TypeVar

# Digests kept, at about three a call: enough to see a cycle of 600 calls, in 18 kB of saved state.
MOST_DIGESTS = 1830
# Counts stop at what fits in a byte.
MAX_COUNT = 255
# Calls that count as recent. A longer cycle still halts, at one stalled step a call.
RECENT = 16
# Digests kept of the current round, which covers its last 20 calls or so.
MOST_IN_ROUND = 64

# One table counts digests of every sort. Each sort has its own prefix, so equal texts do not collide.
ERROR, HOST, JOB_FILE, READ_PATH, RECEIPT, WRITE_TARGET = "!", "@", "&", "/", "<", ">"

Value = TypeVar("Value")


class Digests(NamedTuple):
    """What is kept of one finished call."""

    call_and_result: int  # the two together, less any ids in the result
    result: int  # the result alone, with its ids
    failed: bool


class LastResult(NamedTuple):
    """What one call returned the last time that it was made."""

    call_and_result: int
    outline: int  # with `total`, as fingerprint.outline gives them
    total: int
    varies: bool  # the call has given different short answers by itself, as a die does
    repeats: int  # times in a row that it has given this answer again


class Memory:
    def __init__(self) -> None:
        self.seen: dict[int, int] = {}  # how often each digest was seen, least recently seen first
        self.in_round: list[int] = []  # the digests seen in the current round
        self.recent: list[Digests] = []  # calls that nothing has since given a reason to make again
        self.last: dict[int, LastResult] = {}  # by call, since the agent last did something else
        self.rewrites: dict[int, int] = {}  # writes to each file or recipient, since any other progress
        self.looks = 0  # reads that may still belong to the last wait
        self.stalling = False  # the latest call, other than a wait, brought nothing new
        self.gestured = False  # the agent has worked a user interface since it last looked
        self.unchanged = False  # and when it last looked after doing so, nothing had changed
        self.effect_unknown = False  # we cannot tell what its last look showed, as with a picture
        self.input_rejected = False  # a page keeps turning down what the agent types

    def begin_round(self) -> None:
        self.in_round = []

    def count(self, key: int) -> int:
        """Remember a digest, and say how often it had been seen. A round counts once."""
        before = self.seen.get(key, 0)
        if key not in self.in_round:
            self.in_round = [*self.in_round[1 - MOST_IN_ROUND :], key]
            put(self.seen, key, min(before + 1, MAX_COUNT), MOST_DIGESTS)
        return before

    def forget_results_of_other_calls(self) -> None:
        """Empty `last` but for the latest call, so that a change which it caused is not taken for drift."""
        self.last = dict([self.last.popitem()])

    def add_recent(self, digests: Digests) -> None:
        self.recent = [*self.recent[1 - RECENT :], digests]


def put(table: dict[int, Value], key: int, value: Value, most: int = RECENT) -> None:
    """Set an entry as the newest of its table, and drop the oldest beyond `most`."""
    table.pop(key, None)
    table[key] = value
    while len(table) > most:
        del table[next(iter(table))]
