"""Decides what a finished call was: progress, a repeat with a good excuse, or a sign of a loop."""

import re
from itertools import takewhile

from . import phrases, vocabulary
from .calls import UNKNOWN, Call
from .evidence import Evidence, compare
from .fingerprint import MASK, digest
from .memory import HOST, MAX_COUNT, READ_PATH, RECEIPT, WRITE_TARGET, Memory, put
from .results import Result

# From this many repeats on, a known error or answer is no longer a coincidence.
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
        memory.add_recent(evidence.digests)
        memory.stalling = finding not in ("progress", "new_error")
    _note_page(memory, evidence)
    return finding


def _note_page(memory: Memory, seen: Evidence) -> None:
    """Keep track of whether the agent last worked a user interface or looked at it, and what it saw."""
    call, result = seen.call, seen.result
    looks_after_gesture = memory.gestured and call.kind in ("read", UNKNOWN)
    if looks_after_gesture or (call.is_gesture and not result.is_message):  # a click may return the page
        rejects = (phrase in result.text for phrase in phrases.INPUT_REJECTED)
        memory.input_rejected = seen.call_repeats >= OFTEN and any(rejects)
    if call.is_gesture:
        memory.gestured = True
    elif _is_caption(call, result):  # the agent may have learned anything from the picture
        memory.effect_unknown, memory.unchanged, memory.rewrites = True, False, {}
    elif call.kind != "wait":
        memory.gestured, memory.effect_unknown = False, looks_after_gesture and seen.only_ids_are_new


def _progress(memory: Memory, seen: Evidence) -> str | None:
    """The finding for a call that changed something or learned something, else None."""
    call, result = seen.call, seen.result
    if seen.call_repeats or seen.drifted:
        return None
    news = not (seen.result_repeats or seen.similar_error)
    wrote = not result.failed and (call.kind == "write" or _was_acknowledged(seen))
    if not (news or wrote):
        return None
    if call.is_gesture and memory.unchanged and (result.is_message or not news):
        return "inconclusive"
    # A new note, or new text in a form that turns everything down, does not get a run out of its loop.
    if call.is_housekeeping and memory.stalling:
        return "inconclusive"
    if memory.input_rejected and call.has(vocabulary.TYPING):
        return "inconclusive"
    memory.input_rejected = False
    if result.is_error:
        memory.rewrites = {}
        return "new_error"

    # A write may change any answer. News may call for another look, but fixes no failure.
    memory.recent = [] if wrote else [old for old in memory.recent if old.failed]
    if seen.new_call and not call.is_housekeeping:
        memory.forget_results_of_other_calls()
    memory.unchanged &= call.is_gesture
    return _rewrite(memory, seen, wrote) or "progress"


def _was_acknowledged(seen: Evidence) -> bool:
    """Whether a call that we do not recognise seems to have done something, since it had little to report."""
    result = seen.result
    if seen.call.kind != UNKNOWN or not seen.new_call or result.found_nothing:
        return False
    return result.is_silent or (not seen.call.runs_code and result.is_message and seen.result_repeats > 0)


def _rewrite(memory: Memory, seen: Evidence, wrote: bool) -> str | None:
    """The finding for progress that is only one more draft of a file, or one more message to someone."""
    call = seen.call
    target = call.recipient or call.path
    if call.recipient and not memory.count(digest(RECEIPT + seen.result.without_echo(call))):
        target = ""  # the result is a reply, and no mere receipt
    key = digest(WRITE_TARGET + target)
    count = memory.rewrites.get(key, 0)
    if count and not wrote:  # reading a draft back tells the agent only what it wrote
        return "inconclusive" if count > FREE_DRAFTS else None
    if not (wrote and target and memory.count(key)):
        memory.rewrites = {}
    if not (wrote and target):
        return None
    put(memory.rewrites, key, count := min(count + 1, MAX_COUNT))
    if not call.recipient:
        return "redrafted" if count > FREE_DRAFTS else None
    return "chatter" if count > TOO_MANY_MESSAGES else "many_messages" if count == MANY_MESSAGES else None


def _no_effect(memory: Memory, seen: Evidence) -> str | None:
    """The finding for a look, after a click or the like, at a page that the agent has already seen."""
    call, result = seen.call, seen.result
    is_look = call.kind in ("read", UNKNOWN) and not (result.failed or result.is_empty)
    if not (memory.gestured and is_look and seen.call_repeats) or _is_caption(call, result):
        return None
    if seen.only_ids_are_new and not result.reports(phrases.BOT_CHECKS):
        return "inconclusive"  # it may show the next record, or only a new token
    memory.unchanged = True
    return "no_effect"


def _excuse(memory: Memory, seen: Evidence) -> str | None:
    """The finding for a call that brought nothing new, if a sensible agent might well make it."""
    call, result = seen.call, seen.result
    asks_status = call.kind != "write" and _asks_status(call)
    if (seen.polling or asks_status) and seen.call_repeats and _is_dead(call, result):
        return "dead_job"
    if seen.polling or (asks_status and result.reports(phrases.UNFINISHED) and not call.runs_code):
        return "waited"
    if seen.drifted and not seen.call_repeats:
        return "drifted"
    if seen.by_chance or _is_caption(call, result):
        return "inconclusive"
    if _misses_another_host(memory, seen):
        return "missed"
    if result.failed and result.says(phrases.PASSING_FAULTS):
        return "passing_fault" if seen.call_repeats else "known_error"
    if result.failed:
        return "missed" if _misses_another_thing(memory, seen) else None
    if call.is_step or call.is_random:
        return "inconclusive" if memory.effect_unknown else "meant_to_repeat"
    if call.measures_time and MASK in result.text:  # the mask stands where the duration was
        return "meant_to_repeat"
    if call.is_gesture:
        return "inconclusive" if memory.effect_unknown else "same_gesture"
    if seen.new_call and _asks_about_another_thing(memory, call, result):
        return "inconclusive"
    waits = asks_status or (call.kind != "write" and result.reports(phrases.UNFINISHED))
    return "unfinished" if waits and seen.call_repeats else None


def _loop(memory: Memory, seen: Evidence) -> str:
    """How sure a sign of a loop is this call, which brought nothing new and has no excuse?"""
    call, result = seen.call, seen.result
    echoes = sum(old.result == seen.digests.result for old in memory.recent)
    if any(old.call_and_result == seen.digests.call_and_result for old in memory.recent):
        return _repeat(memory, seen)
    if result.is_error:
        if seen.call_repeats >= OFTEN:
            return "unfixed"
        if call.is_edit:
            return "refused_edit"
        return "same_error" if echoes + 1 >= OFTEN else "known_error"
    if seen.call_repeats or result.is_empty or result.failed:
        return "nothing_new"
    if result.is_short:
        return "same_short_answer"
    return "same_answer" if echoes + 1 >= OFTEN else "nothing_new"


def _repeat(memory: Memory, seen: Evidence) -> str:
    """The finding for a recent call that was made again, with the same result."""
    call, result = seen.call, seen.result
    since = list(
        takewhile(lambda old: old.call_and_result != seen.digests.call_and_result, reversed(memory.recent))
    )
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


def _asks_about_another_thing(memory: Memory, call: Call, result: Result) -> bool:
    """Whether a new call with a known answer asked about another file, host or day, and is no rewording."""
    if call.path:
        return not memory.count(digest(READ_PATH + call.path))
    return not (call.searches or result.reports(phrases.ACCESS_BARRED))


def _misses_another_thing(memory: Memory, seen: Evidence) -> bool:
    """Whether a new call failed only because the file, record or name that it looked up does not exist."""
    call, result = seen.call, seen.result
    if not seen.new_call or call.kind == "write" or not result.is_absent:
        return False
    # A longer error names what is missing, so if it comes again the same thing is missing.
    is_same_thing = seen.result_repeats > 0 and not result.is_short
    return not is_same_thing and _asks_about_another_thing(memory, call, result)


def _misses_another_host(memory: Memory, seen: Evidence) -> bool:
    """Whether a new call failed because a host that had not been tried yet did not answer."""
    if not (seen.new_call and seen.result.failed and seen.result.says(phrases.UNREACHABLE)):
        return False
    if url := re.search(r"://([\w.-]+)", seen.call.text):
        return not memory.count(digest(HOST + url[1]))
    return not seen.result_repeats  # the error names the host, so it comes again only for the same one


def _asks_status(call: Call) -> bool:
    return call.has(vocabulary.STATUS_WORDS) or call.path.endswith((".log", ".out", ".output"))


def _is_dead(call: Call, result: Result) -> bool:
    """Whether the job that a call polls does not exist, or has ended."""
    if result.job_is_gone:
        return True
    # The status of a shell command or a sleep is its own, and not that of the job which it waits for.
    if call.kind != "wait" or call.runs_code or not call.has(vocabulary.POLL_WORDS):
        return False
    text = result.text.replace("no new output", "")  # which is as true of a job that has ended
    return result.reports(phrases.ENDED) and not any(word in text for word in phrases.UNFINISHED)


def _is_caption(call: Call, result: Result) -> bool:
    return call.shows_picture and not result.failed and len(result.text) < CAPTION
