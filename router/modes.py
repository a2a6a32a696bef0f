"""How the agent works in each mode, and every sentence that can reach a prompt.

The names are Emotion Skill's, so that its hosts need no change.
"""

from collections.abc import Iterable
from typing import NamedTuple


class Mode(NamedTuple):
    need: str  # what the user needs; prompts and stored state use this name, and never the mode's
    axis: str  # its name in `emotion_vector`
    shift: str  # its `dominant_shift`
    tone: str
    reply_style: str


MODES = {
    "neutral": Mode("plain", "", "stable", "direct_and_useful", "synthesize_then_recommend"),
    "urgent": Mode("speed", "urgency", "needs_priority_action", "concise_and_concrete", "act_then_brief"),
    "frustrated": Mode(
        "repair", "frustration", "needs_concrete_unblock", "concise_and_concrete", "repair_then_explain"
    ),
    "skeptical": Mode(
        "evidence", "skepticism", "needs_evidence_first", "evidence_first", "evidence_then_act"
    ),
    "cautious": Mode(
        "scope", "cautiousness", "needs_alignment_check", "careful_and_bounded", "verify_then_act"
    ),
    "confused": Mode("clarity", "confusion", "needs_alignment_check", "alignment_first", "explain_then_act"),
    "satisfied": Mode(
        "closeout", "satisfaction", "ready_for_closeout", "guarded_closeout", "guard_then_close"
    ),
    "exploratory": Mode("options", "openness", "stable", "direct_and_useful", "synthesize_then_recommend"),
}
NON_NEUTRAL = {name: mode for name, mode in MODES.items() if name != "neutral"}


def mode_named(name: str) -> str | None:
    """The mode with this name, need or axis: "frustrated", "repair" and "frustration" are one mode."""
    name = name.strip().lower()
    return next((mode for mode, one in MODES.items() if name and name in (mode, one.need, one.axis)), None)


class Routing(NamedTuple):
    verification: str
    queue: str
    update_seconds: int
    subagents: int


def strictest(routings: Iterable[Routing]) -> Routing:
    verifications, queues, update_seconds, subagents = zip(*routings, strict=True)
    return Routing(
        max(verifications, key=("medium", "high", "very_high").index),
        max(queues, key=("collect", "steer", "interrupt").index),
        min(update_seconds),
        min(subagents),
    )


class Requirement(NamedTuple):
    """What a mode's need, or a signal such as a failed fix, asks of the agent."""

    reason: str
    constraints: tuple[str, ...]
    routing: Routing
    brief: str = ""
    english: str = ""
    chinese: str = ""


# Each sentence says what to do, and none says how the person feels. A need does not tell us what the person
# asked for: "you broke it" may go on "do not fix it". So a sentence orders no fix, question, test or list of
# its own, and defers to the person wherever the two could differ.
REQUIREMENTS = {
    "speed": Requirement(
        "urgent_pressure",
        ("lead_with_action", "keep_first_reply_short"),
        Routing("high", "steer", 15, 0),
        "Go straight to what was asked.",
        "Go straight to what the user asked for, and add nothing to it.",
        "直接处理用户要求的事，不做多余的事。",
    ),
    "repair": Requirement(
        "repeat_failure_pressure",
        ("repair_before_explain", "avoid_repeating_failed_path"),
        Routing("high", "steer", 15, 0),
        "Address what went wrong, as asked.",
        "Start from what went wrong, and deal with it in the way the user asked.",
        "从出问题的地方入手，按用户要求的方式处理。",
    ),
    "evidence": Requirement(
        "evidence_requested",
        ("show_basis_first", "name_verification_steps", "avoid_guessing"),
        Routing("high", "collect", 20, 0),
        "Evidence first, unless asked otherwise.",
        "Start with the basis: the file, command or output that shows it, unless the user said not to.",
        "先给出依据（文件、命令或输出），用户说不需要时除外。",
    ),
    "scope": Requirement(
        "scope_guard_requested",
        ("verify_before_editing", "keep_scope_tight", "protect_user_boundaries"),
        Routing("very_high", "collect", 20, 0),
        "Keep to the stated scope.",
        "Stay within the limits the user set, and work in the way they asked.",
        "严格遵守用户划定的范围，按用户要求的方式来做。",
    ),
    "clarity": Requirement(
        "low_clarity",
        ("explain_next_step", "ask_at_most_one_question"),
        Routing("medium", "collect", 35, 0),
        "Be plain, in the form asked for.",
        "Use plain words, and give as much or as little detail as the user wants.",
        "用通俗的话来讲，详略以用户的要求为准。",
    ),
    "closeout": Requirement(
        "post_success_guard",
        ("avoid_scope_expansion", "close_with_regression_check"),
        Routing("high", "collect", 35, 0),
        "Keep what works; do only what is asked.",
        "Do only what the user asks, and otherwise keep what works as it is.",
        "只做用户要求的事，其余现有成果保持不变。",
    ),
    "options": Requirement(
        "task_specific",
        ("state_recommendation_first",),
        Routing("medium", "collect", 35, 3),
        "Help with the choice, as asked.",
        "Help with the choice, in the form the user asked for.",
        "按用户要求的形式，帮助用户做出选择。",
    ),
    "plain": Requirement(
        "task_specific", ("state_recommendation_first",), Routing("medium", "collect", 35, 2)
    ),
    "halt": Requirement(
        "urgent_pressure",
        ("protect_user_boundaries",),
        Routing("medium", "interrupt", 35, 3),
        "Stop now and report.",
        "Stop the current action now. Say what has already run, then follow the user's direction.",
        "立即停止当前操作，说明已经执行了哪些内容，再按用户的指示继续。",
    ),
    "new_path": Requirement(
        "repeat_failure_pressure",
        ("avoid_repeating_failed_path", "include_check_result"),
        Routing("high", "collect", 35, 0),
        "Repeat no failed attempt unless asked.",
        "Do not repeat an attempt that failed, unless the user asks for it.",
        "不要重复已经失败的做法，用户要求时除外。",
    ),
    "rethink": Requirement(
        "repeat_failure_pressure",
        (
            "avoid_repeating_failed_path",
            "include_check_result",
            "show_basis_first",
            "name_verification_steps",
        ),
        Routing("very_high", "collect", 10, 0),
        "Question the last approach, within what was asked.",
        "The last approach did not work. Question its assumptions, within what the user asked for.",
        "上一次的做法没有奏效。在用户要求的范围内，重新审视它的前提。",
    ),
    "status": Requirement(
        "stall_risk",
        ("progress_update_required",),
        Routing("medium", "steer", 10, 0),
        "Say where the work stands, unless asked not to.",
        "Say whether the work is still running and where it stands, unless the user wants no report.",
        "说明任务是否还在运行、进展到哪一步，用户说不用汇报时除外。",
    ),
    "progress": Requirement(
        "runtime_priority",
        ("progress_update_required",),
        Routing("medium", "collect", 20, 0),
        "Post progress, unless asked not to.",
        "Post short progress updates as you work, unless the user wants none.",
        "工作过程中简短汇报进度，用户说不用汇报时除外。",
    ),
}

# The sentence of the first is left out when the second is required too, since the second covers it.
SUPERSEDED_BY = {"speed": "halt", "new_path": "rethink", "repair": "rethink", "progress": "status"}

# The kinds of cue that rule out a constraint. Being a bare name, it cannot defer as a sentence does.
WAIVED_BY = {
    "lead_with_action": {"no_action"},
    "repair_before_explain": {"no_action", "no_explanation"},
    "explain_next_step": {"no_explanation"},
    "show_basis_first": {"no_explanation"},
    "name_verification_steps": {"no_explanation", "no_checks"},
    "verify_before_editing": {"no_checks"},
    "include_check_result": {"no_checks"},
    "close_with_regression_check": {"no_checks"},
    "ask_at_most_one_question": {"no_questions"},
}

# What to ask a user who is lost and has not said where.
QUESTION, QUESTION_IN_CHINESE = "Which part should I go over first?", "你想先弄清楚哪一部分？"
