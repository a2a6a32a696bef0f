"""Every sentence the governor says. None quotes a tool's name, arguments or result, which are untrusted."""

# Keyed by the loop that the detector found: what is wrong, and what the agent can try instead.
LOOPS = {
    "repeated": (
        "the same call keeps returning the same result",
        "Use the result you already have, or try a different tool or different arguments. "
        "If you are waiting for something, sleep between checks.",
    ),
    "retried": (
        "a call that already failed is being retried unchanged",
        "Read the error and fix its cause. If you are blocked, stop and tell the user what you need.",
    ),
    "same_error": (
        "different attempts keep meeting the same error",
        "Check the assumption they share. If you are blocked, stop and tell the user what you need.",
    ),
    "unfixed": (
        "the same failure keeps coming back, whatever is done in between",
        "Find its cause before you change anything else, or tell the user what is in the way.",
    ),
    "nothing_new": (
        "different calls keep returning nothing new",
        "Look somewhere else, or act on what you already know.",
    ),
    "impatient": (
        "something that is busy or not ready keeps being asked without a pause",
        "Sleep between tries, do other work meanwhile, or tell the user what you are waiting for.",
    ),
    "dead_job": (
        "a job that has ended or does not exist keeps being polled",
        "Use the output you already have, start the job again, or tell the user that it is gone.",
    ),
    "stalled": (
        "most of the latest calls failed or found nothing new",
        "Take a different approach, or stop and tell the user what is in the way.",
    ),
    "flood": (
        "one response makes the same call over and over",
        "Make the call once, and read its result.",
    ),
    "redrafted": (
        "one file keeps being rewritten with nothing learned in between",
        "Keep the draft you have and go on, or show it to the user.",
    ),
    "chatter": (
        "message after message is being sent with no other work in between",
        "Put what is left into one message, or end your turn.",
    ),
    "failing_turns": (
        "each automatic turn only repeats the same failing call",
        "Do not try it again unchanged. Fix its cause, or tell the user what is in the way.",
    ),
    "overdue": (
        "a wait has gone on past its allowance with no change",
        "Check that the job is still alive, or tell the user that it has not finished.",
    ),
    # Only runs and records from earlier releases have these, so no agent is warned of them.
    "drifted": (
        "the same call keeps returning results that differ only in a number, a name or their order",
        "",
    ),
    "revisited": ("earlier calls are being repeated with the same results", ""),
    "no_effect": ("clicks and key presses keep leaving the page as it was", ""),
}

# The cause and the text of the warning that comes before a step, token or time limit.
NEAR_LIMIT = "near_limit"
WRAP_UP = "Warning: this run is close to a limit set by its owner. Finish now, or sum up where things stand."

# Every other cause: what is wrong, and what the person can do.
REASONS = {
    "exploration_exceeded": (
        "it kept trying new things that brought no progress",
        "Narrow the task or say where to look",
    ),
    "risk_exceeded": ("urgency stayed high for too long", "Ease the deadline or raise max_risk"),
    "exhaustion": ("its effort went on too little progress", "Split the task or remove what is in its way"),
    "stagnation": ("it stopped making progress", "Look at its last steps and give it another approach"),
    "max_steps": ("it reached its step limit", "Raise max_steps if the task needs more"),
    "max_tokens": ("it reached its token limit", "Raise the limit if the task needs more"),
    "max_seconds": ("it reached its time limit", "Raise the limit if the task needs more"),
    NEAR_LIMIT: ("it is close to a limit set by its owner", "Raise the limit if the task needs more"),
}


def problem(cause: str) -> str:
    """What went wrong, as a clause that can follow "because": no capital and no full stop."""
    return (LOOPS.get(cause) or REASONS[cause])[0]


def advice(cause: str) -> str:
    """What the person can do about it, as a sentence with a capital and no full stop."""
    return REASONS["stagnation" if cause in LOOPS else cause][1]


def warning(cause: str) -> str:
    """What an agent is told of a loop."""
    return f"Warning: {problem(cause)}, and this run will be halted if that goes on. {LOOPS[cause][1]}"


def light_word(fruitless: int, calls: int) -> str:
    """What an agent is told when its run may have stalled. Honest runs hear it too, so it orders nothing."""
    return (
        f"{fruitless} of your last {calls} calls failed or found nothing new. If that is expected, carry on. "
        "If not, consider another approach, or tell the user what is in the way."
    )


def stop_order(cause: str) -> str:
    """What a halted agent is told."""
    return (
        f"This run is halted: {problem(cause)}. Call no more tools. "
        "Tell the user what you did, what is left and what is in the way."
    )


def explanation(cause: str, steps: int) -> str:
    """What the person is told."""
    return (
        f"The agent was halted at step {steps} because {problem(cause)}. {advice(cause)}, then reset the run."
    )
