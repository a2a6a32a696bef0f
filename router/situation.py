"""What the host's counters and earlier turns add to a message. They can tip a close decision."""

from typing import NamedTuple

from .state import State, sketch
from .text.cues import ParsedMessage, parse
from .text.families import FAMILIES, REPEATED_TROUBLE, TROUBLE
from .turn import Turn

# Two tries at one bug is a pattern; one is ordinary work.
REPEATED = 2
# A turn or two without a resolution is normal, and so is naming the issue once.
_FREE_TURNS = 2
_FREE_MENTIONS = 1
# The host is behind: a reply slower than most people wait, a backlog, or a long task still open.
_SLOW_SECONDS = 60
_DEEP_QUEUE = 3
_OLD_TASK_MINUTES = 60
# Work is in flight and nothing has come back for this long.
_SILENT_SECONDS = 300

# Added to logits. They are small enough that context cannot overturn a clear message.
_RETRY_NUDGE = 1.25
_WAITING_NUDGE = 1.0
_CARRY_NUDGE = 0.8
_LARGEST_NUDGE = 3.0
# These modes are likelier after a turn that had them. Thanks and a request for options are not.
_CARRIED_MODES = ("urgent", "frustrated", "skeptical", "cautious", "confused")


class Situation(NamedTuple):
    troubled: bool  # this message says that something is wrong
    same_trouble: bool  # and it is plainly about something that was reported or tried before
    moved_on: bool  # it reports success or starts another task
    retries: float
    failed_mode: str | None  # a mode that was tried and followed by "still broken"
    behind: bool  # the host is slow, or has a backlog
    stalled: bool  # running work has gone silent
    sketch: str  # see `state.sketch`


def assess(turn: Turn, parsed: ParsedMessage, before: State) -> Situation:
    runtime, families = turn.runtime, parsed.families
    troubled = not TROUBLE.isdisjoint(families)
    pleased = not troubled and not families.isdisjoint({"success", "praise", "cheer"})
    moved_on = pleased or (not troubled and "new_task" in families)
    fingerprint = sketch(parsed.words)
    repeats = before.repeats(fingerprint)
    same_trouble = troubled and (repeats > 0 or not families.isdisjoint({*REPEATED_TROUBLE, "persistence"}))
    # A count of turns or mentions shows retries only when the message is itself about trouble.
    implied = (
        before.setbacks,
        repeats,
        runtime.same_issue_mentions - _FREE_MENTIONS,
        runtime.unresolved_turns - _FREE_TURNS,
    )
    in_flight = runtime.background_tasks_running or runtime.queue_depth
    silent = bool(in_flight) and runtime.response_delay_seconds >= _SILENT_SECONDS
    return Situation(
        troubled=troubled,
        same_trouble=same_trouble,
        moved_on=moved_on,
        retries=0 if moved_on else max((runtime.bug_retries, *(implied if troubled else ()))),
        failed_mode=None if moved_on else _failed_mode(turn, parsed, before),
        behind=runtime.response_delay_seconds >= _SLOW_SECONDS
        or runtime.queue_depth >= _DEEP_QUEUE
        or (runtime.task_age_minutes >= _OLD_TASK_MINUTES and runtime.unresolved_turns > _FREE_TURNS),
        stalled="stall" in families or (silent and not pleased),
        sketch=fingerprint,
    )


def context_nudges(situation: Situation, parsed: ParsedMessage, before: State) -> dict[str, float]:
    """Logits to add to the text's own."""
    # An earlier mode carries over only to a message that has a cue for it.
    hinted = set() if situation.moved_on else {FAMILIES[family].mode for family in parsed.families}
    found = {mode: _CARRY_NUDGE * before.levels.get(mode, 0) for mode in _CARRIED_MODES if mode in hinted}
    if situation.troubled or "persistence" in parsed.families:
        tries = situation.retries + (situation.failed_mode is not None)
        found["frustrated"] = found.get("frustrated", 0) + _RETRY_NUDGE * tries
    if situation.behind and not parsed.families.isdisjoint({"stall", "deadline", "haste"}):
        found["urgent"] = found.get("urgent", 0) + _WAITING_NUDGE
    return {mode: min(nudge, _LARGEST_NUDGE) for mode, nudge in found.items() if nudge}


def _failed_mode(turn: Turn, parsed: ParsedMessage, before: State) -> str | None:
    if turn.outcome:
        follow_up = parse(turn.outcome.follow_up) if turn.outcome.follow_up else parsed
        if not TROUBLE.isdisjoint(follow_up.families):
            return turn.outcome.mode
    return before.mode if before.mode != "neutral" and "failed_again" in parsed.families else None
