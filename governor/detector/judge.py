"""The rules: is a finished call progress, a wait, or a repeat? `score.py` weighs what they leave open."""

from typing import NamedTuple, TypeVar

from ..inputs import digest
from . import results
from .calls import UNKNOWN, Call
from .results import Result


class Finding(NamedTuple):
    """A call earns a reward, or spends some of the wait allowance, or counts as steps without progress."""

    cause: str | None = None  # a key of wording.LOOPS
    stalls: int = 0
    waits: int = 0
    reward: float = 0.0


# The surer the sign of a loop, the more stalled steps it counts for. BALANCED halts at 20 in a row, and a
# full reward repays nine.
PROGRESS = Finding(reward=1.0)
NEW_ERROR = Finding(reward=0.25)
SIBLING = Finding()  # it only echoes another call of its round
# Sensible for a long while. Once the allowance is spent, each counts as one stalled step.
WAITED = Finding("overdue", waits=1)
INCONCLUSIVE = Finding("nothing_new", waits=1)
MISSED = Finding("nothing_new", waits=3)  # may be the check of a list, and may be guesswork
MEANT_TO_REPEAT = Finding("repeated", waits=3)
# Common in honest work too, so only a long unbroken series of these halts a run.
NOTHING_NEW = Finding("nothing_new", 1)
SAME_ERROR = Finding("same_error", 1)
IMPATIENT = Finding("impatient", 1)
REDRAFTED = Finding("redrafted", 1)
CHATTER = Finding("chatter", 1)
# Signs of a loop.
DEAD_JOB = Finding("dead_job", 2)
RERUN = Finding("repeated", 2)
BUSY = Finding("impatient", 2)
RERUN_FAILED = Finding("retried", 3)
REPEATED = Finding("repeated", 4)
RETRIED = Finding("retried", 4)
POINTLESS = Finding("repeated", 7)
HOPELESS = Finding("retried", 10)
UNFIXED = Finding("unfixed", 10)

# From this many repeats on, a failure is no longer a coincidence.
OFTEN = 4
# Drafts of one file, and messages to one recipient, that count as progress with nothing else in between.
FREE_DRAFTS, FREE_MESSAGES = 6, 18
# This many reads after a sleep are part of the same poll, as in `sleep 30`, `ps`, `tail log`.
LOOKS_PER_WAIT = 3
# A die or a coin seldom gives one answer more often than this in a row.
LONGEST_STREAK = 8
# With fewer words than this, or fewer than this for each figure, the figures are what a result says.
FEW_WORDS, WORDS_PER_FIGURE = 16, 4

# Digests kept, at three a call: enough to see a cycle of 500 calls, in 15 kB of saved state.
MOST_SEEN = 1520
# Calls that count as recent. A longer cycle still halts, at one stalled step a call.
RECENT = 16
# Digests kept of the current round, which covers its last 20 calls or so.
MOST_IN_ROUND = 64
# Counts stop at what fits in a byte.
_MAX_COUNT = 255

Value = TypeVar("Value")


class Memory:
    """What a run remembers of its calls. It is bounded, and holds digests and counts, never text."""

    def __init__(self) -> None:
        self.seen: dict[int, int] = {}  # the rounds in which each digest was seen, least recent first
        self.in_round: dict[int, int] = {}  # how often each digest was seen in the current round
        # By call, since anything last changed: its result's digests, and for how long it counts as varying.
        self.last: dict[int, tuple[int, int, int, int, int]] = {}
        self.recent: dict[int, int] = {}  # calls with their results, which nothing gave a reason to repeat
        self.looks = 0  # reads that may still belong to the last wait
        self.drafts = 0  # writes to files or recipients already written to, since any other progress
        self.writes = 0  # calls that may have changed something
        self.stalling = False  # the latest call that could tell brought nothing new

    def begin_round(self) -> None:
        self.in_round = {}

    def count(self, key: int) -> int:
        """Remember a digest, and say in how many rounds it had been seen."""
        before, in_round = self.seen.get(key, 0), self.in_round.get(key, 0)
        _put(self.in_round, key, min(in_round + 1, _MAX_COUNT), MOST_IN_ROUND)
        if not in_round:
            _put(self.seen, key, min(before + 1, _MAX_COUNT), MOST_SEEN)
        return before


class Turns(NamedTuple):
    """Counts automatic turns (a schedule, a heartbeat, a goal) that each only fail in the same way."""

    failure: int = 0  # digest of the failing call that opened the latest turn with any call
    streak: int = 0  # turns in a row that opened with it, and in which every call failed
    fresh: bool = True  # the current turn has not called a tool yet

    def after(self, call: Call, result: Result) -> "Turns":
        # A check that exits 1 in silence, or that finds a job still running, is doing what it is for.
        if not result.failed or result.is_silent or result.says(results.UNFINISHED):
            return Turns(fresh=False)
        if not self.fresh:
            return self
        failure = digest(call.text, result.wording)
        return Turns(failure, self.streak + 1 if failure == self.failure else 1, fresh=False)


class Evidence:
    """One call, set beside the earlier ones. Making it adds the call to the memory."""

    def __init__(self, memory: Memory, call: Call, result: Result) -> None:
        self.call, self.result = call, result
        key = digest(call.text, 1)  # salted, since a result may have the same text
        self.pair = digest(f" {result.content}", key)
        # Different writes share one acknowledgement, and each is still its own piece of work.
        self.may_act = call.kind in ("write", UNKNOWN) and not result.failed
        self.is_sibling = self.pair in memory.in_round or (
            not self.may_act and result.content in memory.in_round
        )
        self.was_cancelled = result.is_message and result.says(results.CANCELLED)
        self.new_call = not memory.count(key)
        self.repeats = memory.count(self.pair)  # of this call with this result
        self.result_repeats = memory.count(result.content)  # of this result, from any call
        self.known_target = bool(call.target) and memory.count(digest(f"{call.kind} {call.target}")) > 0
        # A long failure may come after the write itself has worked, as in `sed -i ... && pytest`.
        memory.writes += call.kind == "write" and not (result.failed and result.is_message)
        # A failure about a new thing, in the form of an earlier one, with no fix tried in between.
        is_other = self.new_call and not self.known_target and call.traits.isdisjoint({"edit", "browser"})
        is_miss = result.failed and is_other and not result.says(results.MISWRITTEN)
        self.is_next_of_list = is_miss and memory.count(digest(f"{memory.writes} {_form(call)}")) > 0

        was_recent = key in memory.last
        now = result.exact, result.content, result.wording, result.total
        exact, content, wording, total, varies_for = memory.last.get(key) or (*now, 0)
        # How the result differs from this call's last one: only in a duration, or only in figures or order.
        retimed = exact != result.exact and content == result.content
        self.drifted = content != result.content and wording == result.wording
        self.fell = result.total < total  # as a reading may, and a counter does not
        self.unchanged = was_recent and content == result.content
        # Short answers that change by themselves, as a die's do.
        varies_for = LONGEST_STREAK if content != result.content else max(varies_for - 1, 0)
        self.varies = result.is_message and not result.failed and varies_for > 0
        _put(memory.last, key, (*now, varies_for), RECENT)

        # A new failure may show progress if it follows a change: "9 failed" after "12 failed".
        has_new_words = result.failed and not memory.count(digest("!", result.wording))
        self.may_be_closer = (call.kind == "write" and "code" in call.traits) or not (
            has_new_words or self.drifted
        )

        only_looks = call.kind != "write" and memory.looks > 0
        self.polling = call.kind == "wait" or only_looks
        memory.looks = LOOKS_PER_WAIT if call.kind == "wait" else memory.looks - 1 if only_looks else 0

        takes_time = (call.kind == UNKNOWN or "url" in call.traits) and "test" not in call.traits
        is_sample = retimed and takes_time and not result.failed
        self.is_meant_to_repeat = is_sample or (self.may_act and "step" in call.traits)
        is_sensible = self.is_meant_to_repeat or call.kind == "wait" or "gesture" in call.traits
        copies = memory.in_round.get(self.pair, 0)
        # How often this round has made this very call, if it has always had this very result.
        self.copies = copies if copies == memory.in_round.get(key) and not is_sensible else 0


def judge(memory: Memory, seen: Evidence) -> Finding:
    if seen.is_sibling:
        return SIBLING
    if seen.was_cancelled:
        return INCONCLUSIVE
    finding = _progress(memory, seen) or _excuse(seen) or _repeat(memory, seen)
    if seen.may_act and seen.call.traits & {"gesture", "step"}:
        # The page may have changed, so another look at it is no plain repeat.
        memory.recent = {pair: failed for pair, failed in memory.recent.items() if failed}
        memory.last = dict([memory.last.popitem()])
    if "picture" in seen.call.traits:
        memory.drafts = 0
    if not finding.waits:
        memory.stalling = not finding.reward
        _put(memory.recent, seen.pair, seen.result.failed, RECENT)
    return finding


def _progress(memory: Memory, seen: Evidence) -> Finding | None:
    """The finding for a call that changed something or learned something, else None."""
    call, result = seen.call, seen.result
    if seen.repeats or "idle" in call.traits or (seen.drifted and _figures_are_incidental(seen)):
        return None
    # A program that we do not know has probably done its work if it has nothing to report.
    is_receipt = result.is_silent or (result.is_message and "code" not in call.traits)
    wrote = seen.may_act and (call.kind == "write" or (seen.new_call and is_receipt))
    if seen.result_repeats and not wrote:
        return None
    if result.failed:
        memory.drafts = 0
        return NEW_ERROR
    # A new note, or a new click on a page that does not change, does not get a run out of its loop.
    if memory.stalling and result.is_message and call.traits & {"note", "gesture"}:
        return INCONCLUSIVE

    # An action may change any answer. News may call for another look, but fixes no failure.
    acted = seen.may_act and (wrote or seen.new_call)
    memory.recent = {} if acted else {pair: failed for pair, failed in memory.recent.items() if failed}
    if acted and seen.new_call:
        memory.last = dict([memory.last.popitem()])

    is_reply = "message" in call.traits and not (result.is_silent or seen.result_repeats or result.figures)
    memory.drafts = memory.drafts + 1 if wrote and seen.known_target and not is_reply else 0
    if "message" in call.traits:
        return CHATTER if memory.drafts >= FREE_MESSAGES else PROGRESS
    return REDRAFTED if memory.drafts >= FREE_DRAFTS else PROGRESS


def _figures_are_incidental(seen: Evidence) -> bool:
    """Whether new figures are only a write's receipt, or a counter in a long text that was read again."""
    call, words = seen.call, len(seen.result.words)
    if "step" in call.traits or seen.polling:
        return False
    if call.kind == "write":
        return "gesture" not in call.traits
    if seen.fell:
        return False
    return (
        (call.kind == "read" or "code" not in call.traits)
        and words >= FEW_WORDS
        and words > WORDS_PER_FIGURE * seen.result.figures
    )


def _excuse(seen: Evidence) -> Finding | None:
    """The finding for a call that brought nothing new, if a sensible agent might well make it."""
    call, result = seen.call, seen.result
    follows_job = "job" in call.traits or (result.failed and result.is_message)
    if seen.polling and seen.repeats and follows_job and result.job_is_over:
        return DEAD_JOB
    if seen.polling and not (result.failed and seen.new_call and call.kind != "wait"):
        return WAITED
    if "idle" in call.traits:
        return NOTHING_NEW
    if result.failed:
        says_no = result.is_silent or (result.says(results.ABSENT) and not result.says(results.MALFORMED))
        is_miss = says_no and call.kind != "write"
        is_new_miss = is_miss and seen.new_call and not seen.known_target
        return MISSED if is_new_miss or seen.is_next_of_list else None
    if seen.drifted and not seen.repeats:
        return NOTHING_NEW if call.kind == "write" else MEANT_TO_REPEAT
    if seen.varies or "picture" in call.traits:
        return INCONCLUSIVE
    if seen.is_meant_to_repeat:
        return MEANT_TO_REPEAT
    if seen.new_call and not seen.known_target:  # one answer about different things
        return MISSED if "search" in call.traits or "question" in call.traits else INCONCLUSIVE
    if call.kind != "write" and seen.unchanged and "own usage" not in call.traits:
        asks_status, is_unfinished = bool(call.traits & {"status", "job"}), result.says(results.UNFINISHED)
        if asks_status and is_unfinished and "code" not in call.traits:
            return WAITED
        if asks_status or is_unfinished or result.is_foreign:  # which may say "not yet" too
            return IMPATIENT
    return None


def _repeat(memory: Memory, seen: Evidence) -> Finding:
    """How sure a sign of a loop is this call, which brought nothing new and has no excuse?"""
    call, result = seen.call, seen.result
    is_edit = call.kind == "write" and "edit" in call.traits and "job" not in call.traits
    if seen.pair not in memory.recent:
        if not result.failed:
            return NOTHING_NEW
        # The agent has changed something since, and the failure is back.
        follows_change = "code" in call.traits and not memory.stalling
        survives_fixes = follows_change and not result.is_silent and seen.result_repeats >= 2 * OFTEN
        if (seen.repeats >= OFTEN or survives_fixes) and not result.says(results.PASSING):
            return UNFIXED
        return SAME_ERROR
    if result.failed:
        only_failing = next(reversed(memory.recent.values()))
        if only_failing and (is_edit or result.says(results.MALFORMED)):
            return HOPELESS
        if result.says(results.PASSING):
            return BUSY
        # A test may be flaky, and any program may be a test.
        return RERUN if "test" in call.traits else RERUN_FAILED if call.kind == UNKNOWN else RETRIED
    if "gesture" in call.traits:
        return IMPATIENT
    if call.kind == UNKNOWN or next(reversed(memory.recent)) != seen.pair:
        return RERUN
    # A file or a page may be read again at once to see whether it has changed. These have no such reason.
    return POINTLESS if is_edit or "search" in call.traits else REPEATED


def _form(call: Call) -> str:
    """The call without its names, so `ssh -v a` is like `ssh -v b`. Flags and inline code stay."""
    words = call.text.split()
    return " ".join([*words[:1], *(word if word[0] == "-" or "(" in word else "_" for word in words[1:])])


def _put(table: dict[int, Value], key: int, value: Value, most: int) -> None:
    """Set an entry as the newest of its table, and drop the oldest beyond `most`."""
    table.pop(key, None)
    table[key] = value
    while len(table) > most:
        del table[next(iter(table))]
