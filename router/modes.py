"""How the agent works in each mode. The names are Emotion Skill's, so that its hosts need no change."""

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


def mode_named(name: str) -> str | None:
    """The mode with this name, need or axis: "frustrated", "repair" and "frustration" are one mode."""
    name = name.strip().lower()
    found = (mode for mode, one in SETTINGS.items() if name in (mode, one.need, one.axis))
    return next(found, None) if name else None
