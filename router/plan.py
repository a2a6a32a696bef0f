"""Turn a decision into a way of working. Each need and each signal adds to the plan; none takes away."""

from collections.abc import Iterator
from typing import NamedTuple

from .decision import Decision
from .postures import POSTURES, QUEUE_MODES, VERIFICATION_LEVELS, Posture
from .situation import REPEATED


class Demand(NamedTuple):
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


_HALT = Demand("halt", "urgent_pressure", ("protect_user_boundaries",), queue="interrupt")
_RETRIED = Demand(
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
_STALLED = Demand("status", "stall_risk", ("progress_update_required",), "medium", "steer", 10, 0)
_BEHIND = Demand(
    "progress", "runtime_priority", ("progress_update_required",), update_seconds=20, subagents=0
)

# An instruction that says all that another would, and better for the moment.
_SUPERSEDED_BY = {"speed": "halt", "new_path": "rethink", "repair": "rethink", "progress": "status"}


def plan(decision: Decision) -> Plan:
    posture = POSTURES[decision.mode]
    demands = list(_demands(decision))
    asked = list(dict.fromkeys(demand.instruction for demand in demands))
    reasons = list(dict.fromkeys(demand.reason for demand in demands))
    return Plan(
        tone=posture.tone,
        reply_style=_reply_style(decision),
        instructions=[name for name in asked if name != "plain" and _SUPERSEDED_BY.get(name) not in asked],
        reasons=[reason for reason in reasons if reason != "task_specific"] or reasons,
        constraints=list(dict.fromkeys(name for demand in demands for name in demand.constraints)),
        verification=max((demand.verification for demand in demands), key=VERIFICATION_LEVELS.index),
        queue=max((demand.queue for demand in demands), key=QUEUE_MODES.index),
        update_seconds=min(demand.update_seconds for demand in demands),
        subagents=min(demand.subagents for demand in demands),
    )


def _demands(decision: Decision) -> Iterator[Demand]:
    situation = decision.situation
    if "stop" in decision.said.families:
        yield _HALT
    modes = (*decision.needs, "satisfied") if decision.state.locked else decision.needs
    yield from (_demand_of(POSTURES[mode]) for mode in modes or ("neutral",))
    if situation.stalled:
        yield _STALLED
    if decision.mode == "satisfied":
        return  # the host's counters describe a problem that has just gone
    if situation.failed_mode:
        yield _ESCALATED
    if situation.retries >= REPEATED:
        yield _RETRIED
    if situation.behind:
        yield _BEHIND


def _demand_of(p: Posture) -> Demand:
    return Demand(p.need, p.reason, p.constraints, p.verification, p.queue, p.update_seconds, p.subagents)


def _reply_style(decision: Decision) -> str:
    """A mode followed by "still broken" gives up its style: for repair, or if that failed, for evidence."""
    failed = decision.situation.failed_mode
    if "frustrated" not in decision.needs or decision.mode not in (failed, "neutral"):
        return POSTURES[decision.mode].reply_style
    return POSTURES["skeptical" if failed == "frustrated" else "frustrated"].reply_style
