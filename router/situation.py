"""What the counters and earlier turns add to a message. They sharpen the text and never replace it."""

from typing import NamedTuple

from .cues import Parse, parse
from .families import TROUBLE
from .state import State, sketch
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

# Logits. Context can settle a message that hints at a mode, and cannot overturn a clear one.
_RETRY_NUDGE = 1.25
_WAITING_NUDGE = 1.0
_CARRY_NUDGE = 0.8
_LARGEST_NUDGE = 3.0
# Needs that outlast a turn. Thanks and a request for options are over once answered.
_LINGERING = ("urgent", "frustrated", "skeptical", "cautious", "confused")


class Situation(NamedTuple):
    troubled: bool  # this message says that something is wrong
    moved_on: bool  # it reports success or starts another task
    retries: float
    failed_mode: str | None  # a posture that was tried and followed by "still broken"
    behind: bool
    stalled: bool
    sketch: str


def assess(turn: Turn, said: Parse, before: State) -> Situation:
    runtime, families = turn.runtime, said.families
    troubled = not TROUBLE.isdisjoint(families)
    pleased = not troubled and not families.isdisjoint({"success", "praise", "cheer"})
    moved_on = pleased or (not troubled and "new_task" in families)
    mark = sketch(said.words)
    # A count of turns or mentions shows retries only when the message is itself about trouble.
    implied = (
        before.setbacks,
        before.repeats(mark),
        runtime.same_issue_mentions - _FREE_MENTIONS,
        runtime.unresolved_turns - _FREE_TURNS,
    )
    in_flight = runtime.background_tasks_running or runtime.queue_depth
    silent = bool(in_flight) and runtime.response_delay_seconds >= _SILENT_SECONDS
    return Situation(
        troubled=troubled,
        moved_on=moved_on,
        retries=0 if moved_on else max((runtime.bug_retries, *(implied if troubled else ()))),
        failed_mode=None if moved_on else _failed_mode(turn, said, before),
        behind=runtime.response_delay_seconds >= _SLOW_SECONDS
        or runtime.queue_depth >= _DEEP_QUEUE
        or (runtime.task_age_minutes >= _OLD_TASK_MINUTES and runtime.unresolved_turns > _FREE_TURNS),
        stalled="stall" in families or (silent and not pleased),
        sketch=mark,
    )


def nudges(situation: Situation, said: Parse, before: State) -> dict[str, float]:
    """Logits to add to the text's own."""
    found = {mode: _CARRY_NUDGE * before.levels.get(mode, 0) for mode in _LINGERING if not situation.moved_on}
    if situation.troubled or "persistence" in said.families:
        tries = situation.retries + (situation.failed_mode is not None)
        found["frustrated"] = found.get("frustrated", 0) + _RETRY_NUDGE * tries
    if situation.behind and not said.families.isdisjoint({"stall", "deadline", "haste"}):
        found["urgent"] = found.get("urgent", 0) + _WAITING_NUDGE
    return {mode: min(nudge, _LARGEST_NUDGE) for mode, nudge in found.items() if nudge}


def _failed_mode(turn: Turn, said: Parse, before: State) -> str | None:
    if turn.outcome:
        follow_up = parse(turn.outcome.follow_up) if turn.outcome.follow_up else said
        if not TROUBLE.isdisjoint(follow_up.families):
            return turn.outcome.mode
    return before.mode if before.mode != "neutral" and "failed_again" in said.families else None
