"""Sets a finished call beside the earlier ones: what in it is new, and what has been seen before."""

import re
from typing import NamedTuple

from . import phrases
from .calls import UNKNOWN, Call
from .fingerprint import digest
from .memory import ERROR, JOB_FILE, MAX_COUNT, Digests, LastResult, Memory, put
from .results import MESSAGE, Result

# This many reads after a sleep are part of the same poll, as in `sleep 30`, `ps`, `tail log`.
LOOKS_PER_WAIT = 3
# A die or a coin seldom gives one answer more often than this in a row.
LONGEST_STREAK = 8


class Evidence(NamedTuple):
    """One call, and how it compares with the earlier ones."""

    call: Call
    result: Result
    digests: Digests
    new_call: bool
    call_repeats: int  # how often this call has had this result before
    result_repeats: int  # how often any call has had it before
    similar_error: bool  # it failed as another call did, apart from the words that each error quotes
    polling: bool
    drifted: bool  # it differs from its own last result only by a counter, a name or its order
    by_chance: bool  # it is one more answer of a call that behaves like a die

    @property
    def only_ids_are_new(self) -> bool:
        return self.call_repeats > 0 and not self.result_repeats


def compare(memory: Memory, call: Call, result: Result) -> Evidence | None:
    """Set a call beside the earlier ones and count it. None if it only echoes a call of its own round."""
    # "Slept 5" and "Clicked e7" only repeat what was asked.
    echoes_call = (call.kind == "wait" or call.is_gesture) and not result.failed
    text, ids = (result.without_echo(call), "") if echoes_call else (result.text, result.ids)
    key = digest(call.text)
    digests = Digests(digest(f" {digest(text)}", key), digest(text + ids), result.failed)
    error = digest(ERROR + result.without_echo(call)) if result.failed else None

    # Different writes share one acknowledgement, and each is still its own piece of work.
    may_act = call.kind in ("write", UNKNOWN) and not result.failed
    shared = (digests.call_and_result,) if may_act else (digests.call_and_result, digests.result, error)
    if any(part in memory.in_round for part in shared):
        return None

    only_looks = call.kind != "write" and not (call.runs_code and result.says(phrases.JOB_STARTED))
    polling = call.kind == "wait" or (only_looks and memory.looks > 0) or _reads_job(memory, call)
    memory.looks = LOOKS_PER_WAIT if call.kind == "wait" else max(memory.looks - 1, 0) if polling else 0
    _note_job_files(memory, call, result)
    new_call = not memory.count(key)
    drifted, by_chance = _compare_with_last(memory, call, digests.call_and_result, result)
    if call.kind == "write" and not (result.failed or call.is_housekeeping):
        memory.forget_results_of_other_calls()
    counts = memory.count(digests.call_and_result), memory.count(digests.result)
    similar = error is not None and memory.count(error) > 0
    return Evidence(
        call, result, digests, new_call, *counts, similar, polling, drifted and not polling, by_chance
    )


def _compare_with_last(memory: Memory, call: Call, call_and_result: int, result: Result) -> tuple[bool, bool]:
    """Whether the result only drifted from this call's last one, and whether it looks like chance."""
    key, shape, total = digest(call.text), result.outline, result.total
    last = memory.last.get(key)
    if last is None:
        put(memory.last, key, LastResult(call_and_result, shape, total, False, 0))
        return False, False
    same = call_and_result == last.call_and_result
    drifted = not same and shape == last.outline and total >= last.total
    may_be_chance = result.is_short or call.is_random
    varies = may_be_chance and not result.failed and (last.varies or not same)
    repeats = min(last.repeats + 1, MAX_COUNT) if same else 0
    put(memory.last, key, LastResult(call_and_result, shape, total, varies, repeats))
    return drifted, varies and repeats < LONGEST_STREAK


def _note_job_files(memory: Memory, call: Call, result: Result) -> None:
    """Remember the files that a background job is said to write, since reading one is waiting for it."""
    if call.kind != "read" and "background" in result.text[:MESSAGE]:
        for path in _paths(result.raw):
            memory.count(digest(JOB_FILE + path))


def _reads_job(memory: Memory, call: Call) -> bool:
    return call.kind == "read" and any(digest(JOB_FILE + path) in memory.seen for path in _paths(call.text))


def _paths(text: str) -> list[str]:
    """The last part of each path near the start of a text."""
    return re.findall(r"[/\\]([\w-]+\.\w+)(?![\w/])", text[: 2 * MESSAGE])
