"""One governed run: tool calls, signals or observations in; go, warn or halt out."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from . import core, wording
from .core import Budget, FailureType, Mode
from .detector.calls import KINDS, Classifier
from .detector.results import Result
from .detector.score import STALLED
from .inputs import check_amount, check_count, check_fraction, digest, shown
from .state import RunState

if TYPE_CHECKING:
    from .emocore import Observation, Profile, ProfileType, Signals

# Identical calls with identical results in one round: the first count is warned of, and the second halts.
COPIES_WARNED, COPIES_HALTED = 16, 24
# Failing turns in a row: the first count is warned of and the second halts, so a short outage passes quietly.
TURNS_WARNED, TURNS_HALTED = 3, 5
# The share of a step, token or time limit at which the agent is told to wrap up.
_NEARLY_SPENT = 0.9
_HINTS = (*KINDS, "shell", "cancelled")
_HALTED = Mode.HALTED  # looking a member up on its enum is slow


class Decision(NamedTuple):
    action: Literal["go", "warn", "halt"]
    message: str = ""
    """For the agent: what to try instead, or that it must stop."""
    explanation: str = ""
    """For the person, on a halt: what happened and what to do about it."""
    failure: FailureType = FailureType.NONE

    @property
    def halted(self) -> bool:
        return self.action == "halt"


_GO = Decision("go")


class Run:
    """Judges one run of an agent. It is not thread-safe; the tool adapters lock around it.

    A profile given by name has no step cap; a `Profile` brings its own; `max_steps` overrides either.
    `max_tokens` and `max_seconds` limit the sums of the figures that the caller passes in.
    `tools` and `commands` map a tool's name or a shell command to "read", "write" or "wait". A tool may also
    be a "shell", whose kind is that of the command it is given.
    """

    def __init__(
        self,
        profile: "str | ProfileType | Profile" = "balanced",
        *,
        max_steps: int | None = None,
        max_tokens: int | None = None,
        max_seconds: float | None = None,
        tools: Mapping[str, str] | None = None,
        commands: Mapping[str, str] | None = None,
    ) -> None:
        self._limits = _limits_of(profile)
        if max_steps is not None:
            self._limits = self._limits._replace(max_steps=check_count("max_steps", max_steps, 1))
        self._max_tokens = None if max_tokens is None else check_count("max_tokens", max_tokens, 1)
        self._max_seconds = None if max_seconds is None else check_amount("max_seconds", max_seconds)
        self._classifier = Classifier(tools, commands)
        self._state = RunState()

    @property
    def step_count(self) -> int:
        return self._state.steps

    @property
    def budget(self) -> Budget:
        return self._state.core.budget

    @property
    def mode(self) -> Mode:
        return self._state.core.mode

    @property
    def halted(self) -> bool:
        return self._state.halt is not None

    @property
    def reason(self) -> str | None:
        """The halt's reason as a fixed word, such as "stagnation" or "max_tokens"."""
        state = self._state
        return state.core.failure.value if state.halt in wording.LOOPS else state.halt

    @property
    def cause(self) -> str | None:
        """Why the run halted, or else why it was last warned: a key for `wording.problem` and `advice`."""
        return self._state.halt or self._state.warning

    def check(self) -> Decision:
        """Whether the next tool may run: go or halt. Changes nothing."""
        state = self._state
        if state.halt is None:
            return _GO
        explanation = wording.explanation(state.halt, state.steps)
        return Decision("halt", wording.stop_order(state.halt), explanation, state.core.failure)

    def record(
        self,
        tool: str,
        arguments: object = None,
        result: object = None,
        error: object = None,
        *,
        tokens: int = 0,
        seconds: float = 0.0,
        round: str | float | None = None,
        kind: str | None = None,
    ) -> Decision:
        """Judge a finished call. `error` is True, False, the error itself, or None when it is not known.

        Calls with the same `round` were asked for together, and are one attempt. Without one, each call is
        its own round. `kind` is what the host knows of the call: "read", "write", "wait" or "shell", which
        the `tools` setting overrides, or "cancelled" for a call that never ran and counts for nothing.
        """
        if not isinstance(tool, str):
            raise ValueError(f"tool must be a name, not {shown(tool)}")
        if kind is not None and kind not in _HINTS:
            raise ValueError(f"kind must be one of {', '.join(_HINTS)}, not {shown(kind)}")
        tokens, seconds = check_count("tokens", tokens), check_amount("seconds", seconds)
        round_id = _round_id(round)
        if self.halted or kind == "cancelled":
            return self.check()

        state = self._state
        call = self._classifier.classify(tool, arguments, kind)
        outcome = Result(call, result, error)
        seen, finding = state.weigh(call, outcome, round_id)
        opens_turn, state.turns = state.turns.fresh, state.turns.after(call, outcome)

        # Two kinds of loop are told by a count of their own. Any other call is charged to the budgets.
        loop: str | None
        if opens_turn and state.turns.streak >= TURNS_WARNED:
            loop, warns, halts = "failing_turns", True, state.turns.streak >= TURNS_HALTED
        elif seen.copies in (COPIES_WARNED, COPIES_HALTED):
            loop, warns, halts = "flood", True, seen.copies == COPIES_HALTED
        else:
            loop, warns, halts = finding.cause, state.charge(self._limits, finding), False
        if halts:
            state.core = core.halt(state.core, FailureType.STAGNATION)
        self._count_step(tokens, seconds, loop)

        if self.halted:
            return self.check()
        if warns and loop:
            state.warning = loop
            return Decision("warn", wording.warning(loop))
        if self._limit_reached(state.steps + 1, _NEARLY_SPENT):
            state.warning = wording.NEAR_LIMIT
            return Decision("warn", wording.WRAP_UP)
        if state.score.word_is_due and not state.round_warned:
            # This states the facts once. It is not the warning that must come before a halt.
            state.warning = STALLED.cause
            state.score.told = state.round_warned = True
            fruitless = state.score.fruitless_calls.bit_count()
            return Decision("warn", wording.light_word(fruitless, state.score.calls))
        return _GO

    def step(self, signals: "Signals", *, tokens: int = 0, seconds: float = 0.0) -> Decision:
        """Judge one step by its signals: go or halt."""
        if tokens != 0 or seconds != 0:
            tokens, seconds = check_count("tokens", tokens), check_amount("seconds", seconds)
        reward, trust = signals.reward, getattr(signals, "trust", 1.0)
        novelty, urgency, difficulty = signals.novelty, signals.urgency, signals.difficulty
        # Checked again, since an object that only looks like Signals never was.
        if not -1 <= reward <= 1:
            check_fraction("reward", reward, -1)
        for value in (novelty, urgency, difficulty, trust):
            if not 0 <= value <= 1:
                check_fraction("a signal", value)
        state = self._state
        if state.halt is None:
            # Doubt discounts a gain and never a loss, so it cannot put off a halt.
            believed = reward * trust if reward > 0 else reward
            state.core = core.advance(self._limits, state.core, believed, novelty, urgency, difficulty)
            self._count_step(tokens, seconds)
        return _GO if state.halt is None else self.check()

    def observe(self, observation: "Observation") -> Decision:
        """Judge one step by the caller's own account of what it changed: go or halt."""
        if self.halted:
            return self.check()
        outcome = digest(f"{observation.action} {observation.result} {observation.error}")
        self._state.memory.begin_round()
        signals = observation._signals(familiar=self._state.memory.count(outcome) > 0)
        return self.step(signals, tokens=observation.tokens_used, seconds=observation.elapsed_time)

    def reset(self, reason: str) -> None:
        """Start afresh, which lifts a halt. Having to say why keeps that deliberate."""
        if not isinstance(reason, str) or not reason.strip():
            raise ValueError("reset needs a reason: say what changed")
        self._state = RunState()

    def next_turn(self) -> None:
        """Begin an automatic turn, such as a heartbeat. As `reset`, but turns that only fail are counted."""
        earlier = self._state.turns
        self._state = RunState()
        self._state.turns = earlier._replace(fresh=True)

    def save(self) -> dict[str, Any]:
        """The run as versioned JSON data: at most 22 kB, with no tool text and none of the settings."""
        return self._state.dump()

    def restore(self, data: object) -> None:
        """Go on from what `save` returned. Damaged data raises ValueError and changes nothing."""
        self._state = RunState.load(data)

    def _count_step(self, tokens: int, seconds: float, loop: str | None = None) -> None:
        """Add a step to the totals, and note why the run halts if it now does."""
        state = self._state
        state.steps += 1
        state.tokens += tokens
        state.seconds += seconds
        if state.core.mode is _HALTED:
            state.halt = loop or state.core.failure.value
        elif limit := self._limit_reached(state.steps):
            state.core, state.halt = core.halt(state.core, FailureType.EXTERNAL), limit

    def _limit_reached(self, steps: int, share: float = 1) -> str | None:
        """The name of the first limit of which that share has been used."""
        state = self._state
        for name, used, limit in (
            ("max_steps", steps, self._limits.max_steps),
            ("max_tokens", state.tokens, self._max_tokens),
            ("max_seconds", state.seconds, self._max_seconds),
        ):
            if limit is not None and used >= share * limit:
                return name
        return None


def _round_id(round: object) -> int | None:
    """A round's digest. 3, 3.0 and "3" are one round, since JSON may come from any language."""
    if round is None or round == "":
        return None
    if isinstance(round, bool) or not isinstance(round, str | int | float):
        raise ValueError(f"round must be text or a number, not {shown(round)}")
    return digest(str(round).removesuffix(".0") if isinstance(round, float) else str(round))


def _limits_of(profile: "str | ProfileType | Profile") -> core.Limits:
    if isinstance(profile, str):
        return core.limits_named(profile)._replace(max_steps=None)
    from .emocore import Profile, ProfileType  # already imported by whoever made one

    if isinstance(profile, ProfileType):
        return _limits_of(profile.value)
    if isinstance(profile, Profile):
        return profile._limits
    raise ValueError(f"profile must be a name, a ProfileType or a Profile, not {shown(profile)}")
