"""What the detector can find a call to be, and what each finding costs the run."""

from typing import NamedTuple


class Finding(NamedTuple):
    """A call earns a reward, or spends some of the wait allowance, or counts as steps without progress."""

    cause: str | None = None  # a key of wording.LOOPS
    stalls: int = 0
    waits: int = 0
    reward: float = 0.0


# The surer the sign of a loop, the more stalled steps it counts for. BALANCED halts at 20 in a row, and a
# full reward repays nine. training/governor_weights.py checks these, leaving one source out at a time.
FINDINGS = {
    "progress": Finding(reward=1.0),
    "new_error": Finding(reward=0.25),
    # A call that only echoes another of its round costs nothing.
    "sibling": Finding(),
    # Sensible for a long while. Once the allowance is spent, each counts as one stalled step.
    "waited": Finding("overdue", waits=1),
    "inconclusive": Finding("nothing_new", waits=1),
    "same_short_answer": Finding("nothing_new", waits=3),
    "missed": Finding("nothing_new", waits=3),  # may be the check of a list, and may be guesswork
    "meant_to_repeat": Finding("repeated", waits=3),
    # Costs nothing, and is warned of at once.
    "many_messages": Finding("chatter"),
    # Common in honest work too, so only a long unbroken series of these halts a run.
    "nothing_new": Finding("nothing_new", 1),
    "known_error": Finding("same_error", 1),
    "unfinished": Finding("impatient", 1),
    "same_gesture": Finding("repeated", 1),
    "drifted": Finding("drifted", 1),
    "redrafted": Finding("redrafted", 1),
    "chatter": Finding("chatter", 1),
    # Signs of a loop.
    "rerun_test": Finding("repeated", 2),
    "same_draw": Finding("repeated", 2),
    "passing_fault": Finding("impatient", 2),
    "dead_job": Finding("dead_job", 2),
    "no_effect": Finding("no_effect", 2),
    "refused_edit": Finding("same_error", 2),
    "same_answer": Finding("nothing_new", 2),
    "same_error": Finding("same_error", 3),
    "rerun": Finding("repeated", 3),
    "rerun_failed": Finding("retried", 3),
    "revisited": Finding("revisited", 3),
    "repeated": Finding("repeated", 4),
    "retried": Finding("retried", 4),
    "pointless": Finding("repeated", 7),
    "retried_hopeless": Finding("retried", 10),
    "unfixed": Finding("unfixed", 10),
}
