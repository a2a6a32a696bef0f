"""Decides what a finished call was: progress, a repeat with a good excuse, or a sign of a loop."""

from itertools import takewhile

from . import phrases, vocabulary
from .calls import UNKNOWN, Call
from .evidence import Evidence, compare
from .fingerprint import digest
from .memory import MOST_SIGHTINGS, Memory, put
from .results import Result

# From this many sightings on, a known error or answer is no longer a coincidence.
OFTEN = 4
# Drafts of one file that count as progress, with nothing learned or done between them.
FREE_DRAFTS = 6
# Messages in a row to one recipient: at the first count the agent is warned, and past the second it stalls.
MANY_MESSAGES, TOO_MANY_MESSAGES = 20, 40
# The text that comes with a picture is shorter than this. A picture itself, as base64, is longer.
CAPTION = 1000


def judge(memory: Memory, call: Call, result: Result) -> str:
    """Remember a call, and return the key of its finding."""
    if result.was_cancelled:
        return "inconclusive"
    if (evidence := compare(memory, call, result)) is None:
        return "sibling"
    finding = (
        _progress(memory, evidence)
        or _no_effect(memory, evidence)
        or _excuse(memory, evidence)
        or _loop(memory, evidence)
    )
    if finding not in ("waited", "inconclusive"):
        memory.add_recent(evidence.sighting)
    _note_page(memory, call, result)
    return finding


def _note_page(memory: Memory, call: Call, result: Result) -> None:
    """Keep track of whether the agent last worked a user interface or looked at it."""
    if call.is_gesture:
        memory.gestured = True
    elif _is_caption(call, result):  # the agent may have learned anything from the picture
        memory.saw_picture, memory.unchanged, memory.rewrites = True, False, {}
    elif call.kind != "wait":
        memory.gestured = memory.saw_picture = False


def _progress(memory: Memory, seen: Evidence) -> str | None:
    """The finding for a call that changed something or learned something, else None."""
    call, result = seen.call, seen.result
    if seen.times_exchanged or seen.drifted:
        return None
    news = not (seen.times_answered or seen.similar_error)
    wrote = not result.failed and (call.kind == "write" or _was_acknowledged(seen))
    if not (news or wrote):
        return None
    if call.is_gesture and memory.unchanged and (result.is_message or not news):
        return "inconclusive"
    if result.is_error:
        memory.rewrites = {}
        return "new_error"

    # A write may change any answer. News may call for another look, but fixes no failure.
    memory.recent = [] if wrote else [old for old in memory.recent if old.failed]
    if seen.new_call:
        memory.keep_only_latest_result()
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


def _excuse(memory: Memory, seen: Evidence) -> str | None:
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
    waits = asks_status or (call.kind != "write" and result.reports(phrases.UNFINISHED))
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
    return call.shows_picture and not result.failed and len(result.text) < CAPTION
