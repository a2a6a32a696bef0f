"""Turn a decision into a way of working. Where needs or signals disagree, the strictest setting wins."""

from collections.abc import Iterator
from typing import NamedTuple

from .decision import REPEATED, Decision
from .modes import QUEUE_MODES, SETTINGS, VERIFICATION_LEVELS, ModeSettings


class Requirement(NamedTuple):
    """What one need or signal asks for. The defaults ask for nothing."""

    instruction: str
    reason: str
    constraints: tuple[str, ...] = ()
    verification: str = "medium"
    queue: str = "collect"
    update_seconds: int = 35
    subagents: int = 3


class Plan(NamedTuple):
    tone: str
    reply_style: str
    instructions: list[str]
    reasons: list[str]
    constraints: list[str]
    verification: str
    queue: str
    update_seconds: int
    subagents: int


_HALT = Requirement("halt", "urgent_pressure", ("protect_user_boundaries",), queue="interrupt")
_RETRIED = Requirement(
    "new_path",
    "repeat_failure_pressure",
    ("avoid_repeating_failed_path", "include_check_result"),
    verification="high",
    subagents=0,
)
_ESCALATED = _RETRIED._replace(
    instruction="rethink",
    constraints=(*_RETRIED.constraints, "show_basis_first", "name_verification_steps"),
    verification="very_high",
    update_seconds=10,
)
_STALLED = Requirement("status", "stall_risk", ("progress_update_required",), "medium", "steer", 10, 0)
_HOST_IS_BEHIND = Requirement(
    "progress", "runtime_priority", ("progress_update_required",), update_seconds=20, subagents=0
)

# The first instruction is left out when the second is given, since the second covers it.
_SUPERSEDED_BY = {"speed": "halt", "new_path": "rethink", "repair": "rethink", "progress": "status"}

# The constraints that each kind of cue rules out. Being bare names, they cannot defer as a sentence does.
_WAIVED_BY = {
    "no_action": ("repair_before_explain", "lead_with_action"),
    "no_questions": ("ask_at_most_one_question",),
    "no_checks": (
        "verify_before_editing",
        "name_verification_steps",
        "include_check_result",
        "close_with_regression_check",
    ),
    "no_explanation": (
        "repair_before_explain",
        "explain_next_step",
        "show_basis_first",
        "name_verification_steps",
    ),
}


def plan(decision: Decision) -> Plan:
    settings = SETTINGS[decision.mode]
    requirements = list(_requirements(decision))
    asked = list(dict.fromkeys(one.instruction for one in requirements))
    reasons = list(dict.fromkeys(one.reason for one in requirements))
    families = decision.parsed.families
    waived = {name for family in families for name in _WAIVED_BY.get(family, ())}
    constraints = dict.fromkeys(name for one in requirements for name in one.constraints)
    verification = max((one.verification for one in requirements), key=VERIFICATION_LEVELS.index)
    return Plan(
        tone=settings.tone,
        reply_style=_reply_style(decision),
        instructions=[name for name in asked if name != "plain" and _SUPERSEDED_BY.get(name) not in asked],
        reasons=[reason for reason in reasons if reason != "task_specific"] or reasons,
        constraints=[name for name in constraints if name not in waived],
        verification=VERIFICATION_LEVELS[0] if "no_checks" in families else verification,
        queue=max((one.queue for one in requirements), key=QUEUE_MODES.index),
        update_seconds=min(one.update_seconds for one in requirements),
        subagents=min(one.subagents for one in requirements),
    )


def _requirements(decision: Decision) -> Iterator[Requirement]:
    situation = decision.situation
    if "stop" in decision.parsed.families:
        yield _HALT
    # "It works, so leave the rest alone" is cautious, and is a closeout too. A lock that is only carried
    # over from an earlier turn adds no instruction.
    confirms_success = decision.state.locked and "success" in decision.parsed.families and decision.needs
    modes = (*decision.needs, "satisfied") if confirms_success else decision.needs
    yield from (_requirement_of(SETTINGS[mode]) for mode in modes or ("neutral",))
    if situation.stalled:
        yield _STALLED
    if decision.mode == "satisfied":
        return  # the host's counters describe a problem that has just gone
    if situation.failed_mode:
        yield _ESCALATED
    if situation.retries >= REPEATED:
        yield _RETRIED
    if situation.behind:
        yield _HOST_IS_BEHIND


def _requirement_of(mode: ModeSettings) -> Requirement:
    return Requirement(
        mode.need,
        mode.reason,
        mode.constraints,
        mode.verification,
        mode.queue,
        mode.update_seconds,
        mode.subagents,
    )


def _reply_style(decision: Decision) -> str:
    """After "still broken", switch to repairing first or, if that was what failed, to evidence first."""
    if "no_action" in decision.parsed.families and decision.mode in ("frustrated", "urgent"):
        return SETTINGS["confused"].reply_style  # their own styles begin by acting
    failed = decision.situation.failed_mode
    if "frustrated" not in decision.needs or decision.mode not in (failed, "neutral"):
        return SETTINGS[decision.mode].reply_style
    return SETTINGS["skeptical" if failed == "frustrated" else "frustrated"].reply_style
