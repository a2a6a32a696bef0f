"""The state machine. No clock, no randomness, no mutation.

Both halting bounds rest on one inequality. Whatever the history and the other signals, a step changes
effort by at most `drain * (reward / BREAK_EVEN - 1)`, and effort never exceeds 1.
"""

from enum import Enum
from typing import NamedTuple

from .inputs import shown

# A reward at or under this is no progress, and earns nothing.
PROGRESS = 0.05
# The reward that pays for its own step: twice PROGRESS, so crumbs starve, and half of 0.2, so a modest
# steady reward also pays for urgency.
BREAK_EVEN = 0.1
# How much faster stress drains when it returns before a full recovery. Small, since real work is uneven.
RELAPSE = 1.25
# Risk and exploration close this share of the gap to their signal each step, so one spike halts nothing.
FOLLOW = 0.2
# The share of the drain that a unit of pressure takes from persistence: it gives way late, then quickly.
PRESSURE_WEAR = 0.1


class Limits(NamedTuple):
    """The figures of a `Profile`, as a plain tuple so that a hook need not import dataclasses."""

    name: str
    max_steps: int | None
    stagnation_window: int
    exhaustion_threshold: float
    max_risk: float
    max_exploration: float
    drain: float
    wait_allowance: int


# In each row the drain is slow enough that plain stalling fills the window before effort runs out, and fast
# enough that hard stalling does not. That keeps both STAGNATION and EXHAUSTION reachable.
BALANCED = Limits("balanced", 1000, 20, 0.10, 0.8, 0.8, 0.03, 100)
CONSERVATIVE = Limits("conservative", 500, 10, 0.15, 0.7, 0.7, 0.06, 50)
AGGRESSIVE = Limits("aggressive", 2000, 30, 0.05, 0.9, 0.9, 0.02, 200)

SHIPPED = {limits.name: limits for limits in (BALANCED, CONSERVATIVE, AGGRESSIVE)}


def limits_named(name: str) -> Limits:
    try:
        return SHIPPED[name.strip().lower()]
    except KeyError:
        raise ValueError(f"unknown profile {shown(name)}: choose {', '.join(SHIPPED)}") from None


class FailureType(Enum):
    """Why a run halted. The value is the `reason` of its result."""

    NONE = "none"
    SAFETY = "exploration_exceeded"
    OVERRISK = "risk_exceeded"
    EXHAUSTION = "exhaustion"
    STAGNATION = "stagnation"
    EXTERNAL = "max_steps"


class Mode(Enum):
    IDLE = "idle"
    RECOVERING = "recovering"
    HALTED = "halted"


# Looking a member up on its enum costs as much as a step's arithmetic.
_IDLE, _RECOVERING = Mode.IDLE, Mode.RECOVERING


class Budget(NamedTuple):
    """Each from 0 to 1, and all zero after a halt."""

    effort: float
    persistence: float
    risk: float
    exploration: float


class Pressure(NamedTuple):
    """Grows without bound under stress, and lifts with reward."""

    frustration: float
    urgency: float
    difficulty: float


class State(NamedTuple):
    budget: Budget = Budget(1.0, 1.0, 0.0, 0.0)
    pressure: Pressure = Pressure(0.0, 0.0, 0.0)
    stalled: int = 0  # steps since the last progress
    relapsed: bool = False
    mode: Mode = Mode.IDLE
    failure: FailureType = FailureType.NONE


def advance(
    limits: Limits, state: State, reward: float, novelty: float, urgency: float, difficulty: float
) -> State:
    """One step of a run that has not halted, on signals already checked."""
    (effort, persistence, risk, exploration), pressure, stalled, relapsed, mode, _ = state

    if reward > PROGRESS:
        stalled = 0
        # Novelty that brings progress pulls exploration to half its limit at most, so never over it.
        novelty *= limits.max_exploration / 2
    else:
        stalled += 1
        reward = min(reward, 0.0)  # a crumb earns nothing, and a loss costs in full

    surplus = reward / BREAK_EVEN - 1 - urgency
    if surplus < 0:
        relapsed = relapsed or mode is _RECOVERING
        mode = _IDLE
        pressure = Pressure(pressure[0] + 1 - reward, pressure[1] + urgency, pressure[2] + difficulty)
        drain = limits.drain * RELAPSE if relapsed else limits.drain
        effort -= drain * (difficulty - surplus)
        persistence = max(0.0, persistence - drain * PRESSURE_WEAR * sum(pressure))
    else:
        kept = 1 - reward
        pressure = Pressure(
            pressure[0] * kept, (pressure[1] + urgency) * kept, (pressure[2] + difficulty) * kept
        )
        if effort < 1 or persistence < 1:
            mode = _RECOVERING
            effort = min(1.0, effort + limits.drain * surplus)
            persistence = min(1.0, persistence + limits.drain * surplus)
        else:
            mode, relapsed = _IDLE, False

    if mode is not _RECOVERING:
        risk += FOLLOW * (urgency - risk)
    exploration += FOLLOW * (novelty - exploration)

    state = State(Budget(effort, persistence, risk, exploration), pressure, stalled, relapsed, mode)
    if exploration > limits.max_exploration:
        return halt(state, FailureType.SAFETY)
    if risk > limits.max_risk:
        return halt(state, FailureType.OVERRISK)
    if effort <= limits.exhaustion_threshold:
        return halt(state, FailureType.EXHAUSTION)
    if stalled >= limits.stagnation_window and effort <= low_effort(limits):
        return halt(state, FailureType.STAGNATION)
    return state


def halt(state: State, failure: FailureType) -> State:
    return state._replace(budget=Budget(0.0, 0.0, 0.0, 0.0), mode=Mode.HALTED, failure=failure)


def low_effort(limits: Limits) -> float:
    """Effort is low once half of what there is to spend has gone."""
    return (1 + limits.exhaustion_threshold) / 2


def stall_bound(limits: Limits) -> int:
    """After any history, this many steps without progress halt a run."""
    stagnates = max(limits.stagnation_window, _steps_to_spend(1 - low_effort(limits), limits.drain))
    return min(stagnates, _steps_to_spend(1 - limits.exhaustion_threshold, limits.drain))


def crumb_bound(limits: Limits) -> int:
    """After any history, this many steps whose mean reward is PROGRESS or less halt a run."""
    return _steps_to_spend(1 - limits.exhaustion_threshold, limits.drain * (1 - PROGRESS / BREAK_EVEN))


def _steps_to_spend(effort: float, each_step: float) -> int:
    # Strictly more than the quotient, so that rounding in a long sum cannot break the promise.
    return int(effort / each_step + 1e-3) + 1
