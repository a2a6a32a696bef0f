"""Reads a finished call against what the run has already seen, and names its finding."""

import re
from itertools import takewhile
from typing import NamedTuple

from . import phrases, vocabulary
from .calls import UNKNOWN, Call
from .fingerprint import digest
from .memory import MOST_SIGHTINGS, LastResult, Memory, Sighting, put
from .results import MESSAGE, Result

# This many reads after a sleep are part of the same poll, as in `sleep 30`, `ps`, `tail log`.
LOOKS_PER_WAIT = 3
# From this many sightings on, a known error or answer is no longer a coincidence.
OFTEN = 4
# Drafts of one file that count as progress, with nothing learned or done between them.
FREE_DRAFTS = 6
# Messages in a row to one recipient: at the first count the agent is warned, and past the second it stalls.
MANY_MESSAGES, TOO_MANY_MESSAGES = 20, 40
# A die or a coin seldom gives one answer more often than this in a row.
LONGEST_STREAK = 8
# The text that comes with a picture is shorter than this. A picture itself, as base64, is longer.
CAPTION = 1000


class Evidence(NamedTuple):
    """One call, and how it compares with the earlier ones."""

    call: Call
    result: Result
    sighting: Sighting
    new_call: bool
    times_exchanged: int  # how often this call has had this result before
    times_answered: int  # how often any call has
    similar_error: bool  # it failed as another call did, apart from the words that each error quotes
    polling: bool
    drifted: bool  # it differs from its own last result only by a counter, a name or its order
    by_chance: bool  # it is one more answer of a call that behaves like a die


def judge(memory: Memory, call: Call, result: Result) -> str:
    """Remember a call, and return the key of its finding."""
    if result.was_cancelled:
        return "inconclusive"
    if (evidence := _compare(memory, call, result)) is None:
        return "sibling"
    finding = _progress(memory, evidence) or _no_effect(memory, evidence) or _patience(memory, evidence)
    finding = finding or _loop(memory, evidence)
    if finding not in ("waited", "inconclusive"):
        memory.add_recent(evidence.sighting)
    if call.is_gesture:
        memory.gestured = True
    elif call.kind != "wait":
        memory.saw_picture = _is_caption(call, result)
        memory.gestured &= memory.saw_picture
    return finding


def _compare(memory: Memory, call: Call, result: Result) -> Evidence | None:
    """Set a call beside the earlier ones and count it. None if it only echoes a call of its own round."""
    echoes_call = (call.kind == "wait" or call.is_gesture) and not result.failed
    text, ids = (result.without_echo(call), "") if echoes_call else (result.text, result.ids)
    key = digest(call.text)
    sighting = Sighting(digest(f" {digest(text)}", key), digest(text + ids), result.failed)
    error = digest(f"!{result.without_echo(call)}") if result.failed else None

    may_act = call.kind in ("write", UNKNOWN) and not result.failed
    shared = (sighting.exchange,) if may_act else (sighting.exchange, sighting.answer, error)
    if any(part in memory.in_round for part in shared):
        return None

    polling = call.kind == "wait" or (call.kind != "write" and memory.looks > 0) or _reads_job(memory, call)
    memory.looks = LOOKS_PER_WAIT if call.kind == "wait" else max(memory.looks - 1, 0) if polling else 0
    _note_job_files(memory, call, result)
    new_call = not memory.count(key)
    drifted, by_chance = _compare_with_last(memory, key, sighting.exchange, result)
    if call.kind == "write" and not result.failed:  # it may be why any other call now answers differently
        memory.last = {key: memory.last[key]}
    counts = memory.count(sighting.exchange), memory.count(sighting.answer)
    similar = error is not None and memory.count(error) > 0
    return Evidence(
        call, result, sighting, new_call, *counts, similar, polling, drifted and not polling, by_chance
    )


def _compare_with_last(memory: Memory, key: int, exchange: int, result: Result) -> tuple[bool, bool]:
    """Whether the result only drifted from this call's last one, and whether it looks like chance."""
    shape, total = result.outline, result.total
    last = memory.last.get(key)
    if last is None:
        put(memory.last, key, LastResult(exchange, shape, total, False, 0))
        return False, False
    same = exchange == last.exchange
    drifted = not same and shape == last.outline and total >= last.total
    varies = result.is_short and not result.failed and (last.varies or not same)
    repeats = min(last.repeats + 1, MOST_SIGHTINGS) if same else 0
    put(memory.last, key, LastResult(exchange, shape, total, varies, repeats))
    return drifted, varies and repeats < LONGEST_STREAK


def _progress(memory: Memory, seen: Evidence) -> str | None:
    """The finding for a call that changed something or learned something, else None."""
    call, result = seen.call, seen.result
    if seen.times_exchanged or seen.drifted:
        return None
    news = not (seen.times_answered or seen.similar_error)
    wrote = not result.failed and (call.kind == "write" or _was_acknowledged(seen))
    if not (news or wrote):
        return None
    if call.is_gesture and memory.unchanged and not news:
        return "inconclusive"
    if result.is_error:
        memory.rewrites = {}
        return "new_error"

    # A write may change any answer. News may call for another look, but fixes no failure.
    memory.recent = [] if wrote else [old for old in memory.recent if old.failed]
    if seen.new_call:
        memory.last = dict([memory.last.popitem()])
    memory.unchanged &= call.is_gesture
    return _rewrite(memory, seen, wrote) or "progress"


def _was_acknowledged(seen: Evidence) -> bool:
    """Whether a call that we do not recognise seems to have done something, since it had little to report."""
    result = seen.result
    if seen.call.kind != UNKNOWN or not seen.new_call or result.found_nothing:
        return False
    return result.is_silent or (not seen.call.runs_code and result.is_message and seen.times_answered > 0)


def _rewrite(memory: Memory, seen: Evidence, wrote: bool) -> str | None:
    """The finding for progress that is only one more draft of a file, or one more message to someone."""
    call = seen.call
    target = call.recipient or call.path
    if call.recipient and not memory.count(digest(f"<{seen.result.without_echo(call)}")):
        target = ""  # the result is a reply, and no mere receipt
    key = digest(f">{target}")
    count = memory.rewrites.get(key, 0)
    if count and not wrote:  # reading a draft back tells the agent only what it wrote
        return "inconclusive" if count > FREE_DRAFTS else None
    if not (wrote and target and memory.count(key)):
        memory.rewrites = {}
    if not (wrote and target):
        return None
    put(memory.rewrites, key, count := min(count + 1, MOST_SIGHTINGS))
    if not call.recipient:
        return "redrafted" if count > FREE_DRAFTS else None
    return "chatter" if count > TOO_MANY_MESSAGES else "many_messages" if count == MANY_MESSAGES else None


def _no_effect(memory: Memory, seen: Evidence) -> str | None:
    """The finding for a look, after a click or the like, at a page that the agent has already seen."""
    call, result = seen.call, seen.result
    is_look = call.kind in ("read", UNKNOWN) and not (result.failed or result.is_empty)
    if not (memory.gestured and is_look and seen.times_exchanged) or _is_caption(call, result):
        return None
    memory.unchanged = True
    return "no_effect"


def _patience(memory: Memory, seen: Evidence) -> str | None:
    """The finding for a call that brought nothing new, if a sensible agent might well make it."""
    call, result = seen.call, seen.result
    asks_status = call.kind != "write" and _asks_status(call)
    if (seen.polling or asks_status) and seen.times_exchanged and _is_dead(call, result):
        return "dead_job"
    if seen.polling or (asks_status and result.reports(phrases.UNFINISHED) and not call.runs_code):
        return "waited"
    if seen.drifted and not seen.times_exchanged:
        return "drifted"
    if seen.by_chance or _is_caption(call, result):
        return "inconclusive"
    if result.failed and result.says(phrases.PASSING_FAULTS):
        return "passing_fault" if seen.times_exchanged else "known_error"
    if result.failed:
        return None
    if call.is_gesture:
        return "inconclusive" if memory.saw_picture else "same_gesture"
    waits = asks_status or (call.kind != "write" and result.says(phrases.UNFINISHED))
    return "unfinished" if waits and seen.times_exchanged else None


def _loop(memory: Memory, seen: Evidence) -> str:
    """How sure a sign of a loop is this call, which brought nothing new and has no excuse?"""
    call, result = seen.call, seen.result
    echoes = sum(old.answer == seen.sighting.answer for old in memory.recent)
    if any(old.exchange == seen.sighting.exchange for old in memory.recent):
        return _repeat(memory, seen)
    if result.is_error:
        if seen.times_exchanged >= OFTEN:
            return "unfixed"
        if call.is_edit:
            return "refused_edit"
        return "same_error" if echoes + 1 >= OFTEN else "known_error"
    if seen.times_exchanged or result.is_empty or result.failed:
        return "nothing_new"
    if result.is_short:
        return "same_short_answer"
    return "same_answer" if echoes + 1 >= OFTEN else "nothing_new"


def _repeat(memory: Memory, seen: Evidence) -> str:
    """The finding for a recent call that was made again, with the same result."""
    call, result = seen.call, seen.result
    since = list(takewhile(lambda old: old.exchange != seen.sighting.exchange, reversed(memory.recent)))
    if call.kind == UNKNOWN and call.has(vocabulary.TEST_WORDS):
        return "rerun_test"
    is_hopeless = call.is_edit or result.reports(phrases.MALFORMED)
    if result.is_error and is_hopeless and all(old.failed for old in since):
        return "retried_hopeless"
    if call.kind == UNKNOWN:  # any program may be a test, or may be flaky
        if result.is_short and not (result.failed or call.runs_code):
            return "same_draw"
        return "rerun_failed" if result.is_error else "rerun"
    if result.is_error:
        return "retried"
    if since:
        return "revisited"
    # A file or a page may be read again to see whether it has changed. These have no such reason.
    is_search = call.kind == "read" and not call.runs_code and call.has(vocabulary.SEARCHES)
    return "pointless" if is_search or call.is_edit else "repeated"


def _asks_status(call: Call) -> bool:
    return call.has(vocabulary.STATUS_WORDS) or call.path.endswith((".log", ".out", ".output"))


def _is_dead(call: Call, result: Result) -> bool:
    """Whether the job that a call polls does not exist, or has ended."""
    if result.job_is_gone:
        return True
    # The status of a shell command or a sleep is its own, and not that of the job which it waits for.
    if call.kind != "wait" or call.runs_code or not call.has(vocabulary.POLL_WORDS):
        return False
    return result.reports(phrases.ENDED) and not any(word in result.text for word in phrases.UNFINISHED)


def _is_caption(call: Call, result: Result) -> bool:
    return call.has(vocabulary.PICTURES) and not result.failed and len(result.text) < CAPTION


def _note_job_files(memory: Memory, call: Call, result: Result) -> None:
    """Remember the files that a background job is said to write, since reading one is waiting for it."""
    if call.kind != "read" and "background" in result.text[:MESSAGE]:
        for path in _paths(result.raw):
            memory.count(digest(f"&{path}"))


def _reads_job(memory: Memory, call: Call) -> bool:
    return call.kind == "read" and any(digest(f"&{path}") in memory.seen for path in _paths(call.text))


def _paths(text: str) -> list[str]:
    """The last part of each path near the start of a text."""
    return re.findall(r"[/\\]([\w-]+\.\w+)(?![\w/])", text[: 2 * MESSAGE])
