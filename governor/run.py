"""One governed run: tool calls, signals or observations in; go, warn or halt out."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from . import checks, core, limits, saved, turns, wording
from .core import Budget, FailureType, Mode, State
from .fingerprint import as_text, digest, gist, looks_failed, opens_with_error
from .kinds import Kinds
from .reader import FINDINGS, Finding, Reader

if TYPE_CHECKING:
    from .profiles import Profile, ProfileType
    from .signals import Observation, Signals

# The share of a step, token or time limit at which the agent is told to wrap up.
_NEARLY_SPENT = 0.9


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
            self._limits = self._limits._replace(max_steps=checks.count("max_steps", max_steps, 1))
        self._max_tokens = None if max_tokens is None else checks.count("max_tokens", max_tokens, 1)
        self._max_seconds = None if max_seconds is None else checks.amount("max_seconds", max_seconds)
        self._kinds = Kinds(tools, commands)
        self._begin()

    def _begin(self) -> None:
        self._state = State()
        self._reader = Reader()
        self._steps = self._tokens = 0
        self._seconds = 0.0
        self._warned = False  # of the trouble that the run is in now
        self._warning_read = True  # see _begin_round
        self._warning: str | None = None  # the cause of the latest warning
        self._turns = turns.Turns()
        self._cause: str | None = None  # of the halt: a key of the wording tables

    @property
    def step_count(self) -> int:
        return self._steps

    @property
    def budget(self) -> Budget:
        return self._state.budget

    @property
    def mode(self) -> Mode:
        return self._state.mode

    @property
    def halted(self) -> bool:
        return self._cause is not None

    @property
    def reason(self) -> str | None:
        """The halt's reason as a fixed word, such as "stagnation" or "max_tokens"."""
        return self._state.failure.value if self._cause in wording.LOOPS else self._cause

    @property
    def cause(self) -> str | None:
        """Why the run halted, or else why it was last warned: a key for `wording.problem` and `advice`."""
        return self._cause or self._warning

    def check(self) -> Decision:
        """Whether the next tool may run: go or halt. Changes nothing."""
        if self._cause is None:
            return _GO
        explanation = wording.explanation(self._cause, self._steps)
        return Decision("halt", wording.stop_order(self._cause), explanation, self._state.failure)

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
        """Judge a finished call. `error` is True, False, the error itself, or None when it is not known."""
        if not isinstance(tool, str):
            raise ValueError(f"tool must be a name, not {checks.shown(tool)}")
        tokens, seconds = checks.count("tokens", tokens), checks.amount("seconds", seconds)
        if kind not in (None, "read", "write", "wait", "shell", "cancelled"):
            raise ValueError(f"kind must be read, write, wait, shell or cancelled, not {checks.shown(kind)}")
        if self.halted or kind == "cancelled":
            return self.check()
        call, text = self._kinds.identify(tool, arguments, kind), as_text(result)
        failed = looks_failed(text) if error is None else bool(error)
        # Hosts report a refusal as a success, and a refused write must not pass for progress.
        failed = failed or (call.kind == "write" and opens_with_error(text))
        if error and error is not True and error != text:
            text = f"{as_text(error)}\n{text}"
        finding = self._reader.read(call, text, failed, self._limits.wait_allowance)
        decision = self._charge(FINDINGS[finding], self._reader.early, tokens, seconds)
        self._turns = self._turns.after(digest(f"{call.text} {gist(text)[0]}") if failed else None)
        if self.halted or self._turns.streak < turns.WARN_AT:
            return decision
        if self._turns.streak < turns.HALT_AT:
            return self._warn("failing_turns")
        self._state, self._cause = core.halt(self._state, FailureType.STAGNATION), "failing_turns"
        return self.check()

    def step(self, signals: "Signals", *, tokens: int = 0, seconds: float = 0.0) -> Decision:
        """Judge one step by its signals: go or halt."""
        if tokens != 0 or seconds != 0:
            tokens, seconds = checks.count("tokens", tokens), checks.amount("seconds", seconds)
        values = signals.reward, signals.novelty, signals.urgency, signals.difficulty
        for value in values:  # again, since a look-alike of Signals was never checked
            if not 0 <= value <= 1:
                checks.fraction("a signal", value)
        if self._cause is None:
            self._state = core.advance(self._limits, self._state, *values)
            self._count_step(tokens, seconds)
        return self.check()

    def observe(self, observation: "Observation") -> Decision:
        """Judge one step by the caller's own account of what it changed: go or halt."""
        if self.halted:
            return self.check()
        outcome = digest(f"{observation.action} {observation.result} {observation.error}")
        signals = observation._signals(familiar=self._reader.sight(outcome) > 0)
        return self.step(signals, tokens=observation.tokens_used, seconds=observation.elapsed_time)

    def reset(self, reason: str) -> None:
        """Start afresh, which is the only way out of a halt. Having to say why keeps that deliberate."""
        if not isinstance(reason, str) or not reason.strip():
            raise ValueError("reset needs a reason: say what changed")
        self._begin()

    def next_turn(self) -> None:
        """Begin an automatic turn, such as a heartbeat. As `reset`, but turns that only fail are counted."""
        earlier = self._turns
        self._begin()
        self._turns = earlier._replace(fresh=True)

    def save(self) -> dict[str, Any]:
        """The run as versioned JSON data: at most 22 kB, with no tool text and none of the settings."""
        totals = self._steps, self._tokens, self._seconds
        return saved.dump(
            saved.Snapshot(
                self._state, self._reader, *totals, self._warned, self._cause, self._warning, self._turns
            )
        )

    def restore(self, data: object) -> None:
        """Go on from what `save` returned. Damaged data raises ValueError and changes nothing."""
        run = saved.load(data)
        self._state, self._reader, self._steps, self._tokens, self._seconds, self._warned, self._cause = run[
            :7
        ]
        self._warning, self._turns = run.warning, run.turns

    def _begin_round(self) -> None:
        """For an adapter whose model makes calls in rounds, and reads a warning only when its round ends."""
        self._warning_read = self._warned

    def _charge(self, finding: Finding, early: bool, tokens: int = 0, seconds: float = 0.0) -> Decision:
        stalls = finding.early_stalls if early else finding.stalls
        if finding.reward:
            self._state = core.advance(self._limits, self._state, finding.reward, finding.reward, 0.0, 0.0)
        else:
            brink, beyond = self._stalled(stalls)
            self._state = beyond if self._warned and self._warning_read else brink  # a warning comes first
        self._count_step(tokens, seconds, finding.loop)
        if self.halted:
            return self.check()

        low = self.budget.effort <= core.low_effort(self._limits)
        if finding.loop and (low or self._stalled(2 * stalls)[1].mode is Mode.HALTED):
            self._warned = True
            return self._warn(finding.loop)
        if finding.reward and not low:
            self._warned = False
        return self._warn(wording.NEAR_LIMIT) if self._near_limit() else _GO

    def _warn(self, cause: str) -> Decision:
        self._warning = cause
        return Decision("warn", wording.warning(cause))

    def _stalled(self, steps: int) -> tuple[State, State]:
        """Where so many steps without progress would lead: stopping short of a halt, and not."""
        state = self._state
        for _ in range(steps):
            following = core.advance(self._limits, state, 0.0, 0.0, 0.0, 0.0)
            if following.mode is Mode.HALTED:
                return state, following
            state = following
        return state, state

    def _count_step(self, tokens: int, seconds: float, loop: str | None = None) -> None:
        self._steps += 1
        self._tokens += tokens
        self._seconds += seconds
        if self._state.mode is Mode.HALTED:
            self._cause = loop or self._state.failure.value
            return
        for cause, used, limit in self._spending():
            if limit is not None and used >= limit:
                self._state, self._cause = core.halt(self._state, FailureType.EXTERNAL), cause
                return

    def _near_limit(self) -> bool:
        return any(
            limit is not None and used + (cause == "max_steps") >= _NEARLY_SPENT * limit
            for cause, used, limit in self._spending()
        )

    def _spending(self) -> tuple[tuple[str, float, float | None], ...]:
        return (
            ("max_steps", self._steps, self._limits.max_steps),
            ("max_tokens", self._tokens, self._max_tokens),
            ("max_seconds", self._seconds, self._max_seconds),
        )


def _limits_of(profile: "str | ProfileType | Profile") -> limits.Limits:
    if isinstance(profile, str):
        return limits.named(profile)._replace(max_steps=None)
    from .profiles import Profile, ProfileType  # already imported by whoever made one

    if isinstance(profile, ProfileType):
        return _limits_of(profile.value)
    if isinstance(profile, Profile):
        return profile._limits
    raise ValueError(f"profile must be a name, a ProfileType or a Profile, not {checks.shown(profile)}")
