"""Charges the core for tool calls, a round at a time, and decides when to warn.

A round is the calls that a model asked for together, before it saw any of their results. It is one attempt,
so it costs what its worst call does, and the model reads a warning only once the round is over.
"""

from typing import NamedTuple

from . import core
from .core import Limits, Mode, State
from .detector.calls import Call
from .detector.judge import Finding
from .detector.results import UNFINISHED, Result
from .detector.text import digest

# After this many calls without progress in one round, each further call is a round of its own. The largest
# round in 34,000 real calls had 44, so this is reached only by a script that calls tools in a loop.
ROUND_CALLS = 100
# Identical calls with identical results in one round: the first count is warned of, and the second halts.
COPIES_WARNED, COPIES_HALTED = 16, 24
# Ids of rounds that are remembered, since a slow call may finish after the next round has begun.
OPEN_ROUNDS = 4
# `core.stall_bound` steps without progress halt any run (20 in BALANCED). This share of them earns a warning.
_WARN_SHARE = 0.75
# Failing turns in a row: the first count is warned of and the second halts, so a short outage passes quietly.
TURNS_WARNED, TURNS_HALTED = 3, 5


class Rounds:
    def __init__(self) -> None:
        self.ids: list[int] = []  # digests of the latest rounds' ids
        # Since the last progress:
        self.waits = 0  # allowance spent
        self.idle = 0  # rounds that stalled
        self.warned = False  # of the trouble that the run is in now
        # In the current round:
        self.fruitless = 0  # calls without progress
        self.round_waits = 0
        self.round_stalls = 0
        self.round_warned = False
        self.may_halt = False  # the model had been warned before it asked for this round

    def enter(self, round: int | None) -> bool:
        """Note the round of the next call, and say whether that call begins a new attempt."""
        if round not in self.ids:
            self.ids = [] if round is None else [*self.ids[1 - OPEN_ROUNDS :], round]
            self.fruitless = 0
        elif self.fruitless < ROUND_CALLS:
            return False
        self.round_waits = self.round_stalls = 0
        self.round_warned, self.may_halt = False, self.warned
        return True

    def charge(self, limits: Limits, state: State, finding: Finding) -> tuple[State, bool]:
        """The state after a call, and whether to warn of its finding."""
        if finding.reward:
            # A reward cannot halt a run: that takes a warning and a repeat.
            state = core.advance(limits, state, finding.reward, finding.reward, 0.0, 0.0)
            self.waits = self.idle = 0
            if state.budget.effort > core.low_effort(limits):
                self.warned = self.may_halt = False
            return state, False

        self.fruitless += 1
        stalls = finding.stalls
        if finding.waits:
            self.waits += max(finding.waits - self.round_waits, 0)
            self.round_waits = max(finding.waits, self.round_waits)
            if self.waits <= limits.wait_allowance:
                return state, False
            stalls = 1
        if not stalls:
            return state, False

        self.idle += not self.round_stalls
        short_of_halt, reached = _stall(limits, state, stalls - self.round_stalls)
        self.round_stalls = max(stalls, self.round_stalls)
        bound = core.stall_bound(limits)
        # A weak sign, which counts as one step, does not finish off a run that heeded its warning.
        is_sure = stalls > 1 or self.idle >= bound
        if reached.mode is Mode.HALTED and self.may_halt and is_sure:
            return reached, False
        is_near = stalls > 1 and _stall(limits, short_of_halt, 2 * stalls)[1].mode is Mode.HALTED
        return short_of_halt, (is_near or self.idle >= int(_WARN_SHARE * bound)) and self.warn()

    def warn(self) -> bool:
        """Whether to give a warning that is due. One in a round is enough."""
        is_first = not self.round_warned
        self.warned = self.round_warned = True
        return is_first


class Turns(NamedTuple):
    """Counts automatic turns (a schedule, a heartbeat, a goal) that each only fail in the same way."""

    failure: int = 0  # digest of the failing call that opened the latest turn with any call
    streak: int = 0  # turns in a row that opened with it, and in which every call failed
    fresh: bool = True  # the current turn has not called a tool yet

    def after(self, call: Call, result: Result) -> "Turns":
        # A check that exits 1 in silence, or that finds a job still running, is doing what it is for.
        if not result.failed or result.is_silent or result.says(UNFINISHED):
            return Turns(fresh=False)
        if not self.fresh:
            return self
        failure = digest(call.text, result.wording)
        return Turns(failure, self.streak + 1 if failure == self.failure else 1, fresh=False)


def _stall(limits: Limits, state: State, steps: int) -> tuple[State, State]:
    """Where so many steps without progress lead: the last state short of a halt, and the state reached."""
    for _ in range(steps):
        following = core.advance(limits, state, 0.0, 0.0, 0.0, 0.0)
        if following.mode is Mode.HALTED:
            return state, following
        state = following
    return state, state
