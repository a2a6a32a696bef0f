"""How the agent works in each mode, and every sentence that can reach a prompt.

The names are Emotion Skill's, so that its hosts need no change.
"""

from typing import NamedTuple

# Each from the mildest to the strictest: where needs combine, the strictest wins.
VERIFICATION_LEVELS = ("medium", "high", "very_high")
QUEUE_MODES = ("collect", "steer", "interrupt")


class ModeSettings(NamedTuple):
    need: str  # what the user needs; prompts and stored state use this name, and never the mode's
    axis: str  # its name in `emotion_vector`
    reason: str  # its entry in `route_reasons`
    shift: str  # its `dominant_shift`
    tone: str
    reply_style: str
    verification: str
    queue: str
    update_seconds: int
    subagents: int
    constraints: tuple[str, ...]


# fmt: off
SETTINGS = {
    "urgent": ModeSettings(
        "speed", "urgency", "urgent_pressure", "needs_priority_action",
        "concise_and_concrete", "act_then_brief", "high", "steer", 15, 0,
        ("lead_with_action", "keep_first_reply_short"),
    ),
    "frustrated": ModeSettings(
        "repair", "frustration", "repeat_failure_pressure", "needs_concrete_unblock",
        "concise_and_concrete", "repair_then_explain", "high", "steer", 15, 0,
        ("repair_before_explain", "avoid_repeating_failed_path"),
    ),
    "skeptical": ModeSettings(
        "evidence", "skepticism", "evidence_requested", "needs_evidence_first",
        "evidence_first", "evidence_then_act", "high", "collect", 20, 0,
        ("show_basis_first", "name_verification_steps", "avoid_guessing"),
    ),
    "cautious": ModeSettings(
        "scope", "cautiousness", "scope_guard_requested", "needs_alignment_check",
        "careful_and_bounded", "verify_then_act", "very_high", "collect", 20, 0,
        ("verify_before_editing", "keep_scope_tight", "protect_user_boundaries"),
    ),
    "confused": ModeSettings(
        "clarity", "confusion", "low_clarity", "needs_alignment_check",
        "alignment_first", "explain_then_act", "medium", "collect", 35, 0,
        ("explain_next_step", "ask_at_most_one_question"),
    ),
    "satisfied": ModeSettings(
        "closeout", "satisfaction", "post_success_guard", "ready_for_closeout",
        "guarded_closeout", "guard_then_close", "high", "collect", 35, 0,
        ("avoid_scope_expansion", "close_with_regression_check"),
    ),
    "exploratory": ModeSettings(
        "options", "openness", "task_specific", "stable",
        "direct_and_useful", "synthesize_then_recommend", "medium", "collect", 35, 3,
        ("state_recommendation_first",),
    ),
    "neutral": ModeSettings(
        "plain", "", "task_specific", "stable",
        "direct_and_useful", "synthesize_then_recommend", "medium", "collect", 35, 2,
        ("state_recommendation_first",),
    ),
}
# fmt: on

NON_NEUTRAL = {mode: settings for mode, settings in SETTINGS.items() if mode != "neutral"}


class Instruction(NamedTuple):
    brief: str
    english: str
    chinese: str


# Each says what to do, and none says how the person feels. A need does not tell us what the person asked for:
# "you broke it" may go on "do not fix it". So a sentence orders no fix, question, test or list of its own,
# and defers to the person wherever the two could differ.
INSTRUCTIONS = {
    "halt": Instruction(
        "Stop now and report.",
        "Stop the current action now. Say what has already run, then follow the user's direction.",
        "立即停止当前操作，说明已经执行了哪些内容，再按用户的指示继续。",
    ),
    "speed": Instruction(
        "Go straight to what was asked.",
        "Go straight to what the user asked for, and add nothing to it.",
        "直接处理用户要求的事，不做多余的事。",
    ),
    "repair": Instruction(
        "Address what went wrong, as asked.",
        "Start from what went wrong, and deal with it in the way the user asked.",
        "从出问题的地方入手，按用户要求的方式处理。",
    ),
    "evidence": Instruction(
        "Evidence first, unless asked otherwise.",
        "Start with the basis: the file, command or output that shows it, unless the user said not to.",
        "先给出依据（文件、命令或输出），用户说不需要时除外。",
    ),
    "scope": Instruction(
        "Keep to the stated scope.",
        "Stay within the limits the user set, and work in the way they asked.",
        "严格遵守用户划定的范围，按用户要求的方式来做。",
    ),
    "clarity": Instruction(
        "Be plain, in the form asked for.",
        "Use plain words, and give as much or as little detail as the user wants.",
        "用通俗的话来讲，详略以用户的要求为准。",
    ),
    "closeout": Instruction(
        "Keep what works; do only what is asked.",
        "Do only what the user asks, and otherwise keep what works as it is.",
        "只做用户要求的事，其余现有成果保持不变。",
    ),
    "options": Instruction(
        "Help with the choice, as asked.",
        "Help with the choice, in the form the user asked for.",
        "按用户要求的形式，帮助用户做出选择。",
    ),
    "new_path": Instruction(
        "Repeat no failed attempt unless asked.",
        "Do not repeat an attempt that failed, unless the user asks for it.",
        "不要重复已经失败的做法，用户要求时除外。",
    ),
    "rethink": Instruction(
        "Question the last approach, within what was asked.",
        "The last approach did not work. Question its assumptions, within what the user asked for.",
        "上一次的做法没有奏效。在用户要求的范围内，重新审视它的前提。",
    ),
    "status": Instruction(
        "Say where the work stands, unless asked not to.",
        "Say whether the work is still running and where it stands, unless the user wants no report.",
        "说明任务是否还在运行、进展到哪一步，用户说不用汇报时除外。",
    ),
    "progress": Instruction(
        "Post progress, unless asked not to.",
        "Post short progress updates as you work, unless the user wants none.",
        "工作过程中简短汇报进度，用户说不用汇报时除外。",
    ),
}

# What to ask a user who is lost and has not said where.
QUESTION, QUESTION_IN_CHINESE = "Which part should I go over first?", "你想先弄清楚哪一部分？"


def mode_named(name: str) -> str | None:
    """The mode with this name, need or axis: "frustrated", "repair" and "frustration" are one mode."""
    name = name.strip().lower()
    found = (mode for mode, one in SETTINGS.items() if name in (mode, one.need, one.axis))
    return next(found, None) if name else None
