"""One governed run: tool calls or signals in; go, warn or halt out."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from governor import checks, core, limits, reader, saved, wording
from governor.core import Budget, FailureType, Mode, Pressure, State
from governor.fingerprint import as_text
from governor.kinds import Kinds
from governor.vocabulary import ERROR_OPENINGS

if TYPE_CHECKING:
    from governor.profiles import Profile, ProfileType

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


class Run:
    """Judges one run of an agent. It is not thread-safe; the adapters lock around it.

    A profile given by name has no step cap; a `Profile` brings its own; `max_steps` overrides either.
    `max_tokens` and `max_seconds` limit the sums of the figures that the caller passes in.
    `kinds` maps a tool's name or a shell command to "read", "write", "wait" or, for a tool, "shell".
    """

    def __init__(
        self,
        profile: str | ProfileType | Profile = "balanced",
        *,
        max_steps: int | None = None,
        max_tokens: int | None = None,
        max_seconds: float | None = None,
        kinds: Mapping[str, str] | None = None,
    ) -> None:
        self._limits = _limits_of(profile)
        if max_steps is not None:
            self._limits = self._limits._replace(max_steps=checks.count("max_steps", max_steps, 1))
        self._max_tokens = None if max_tokens is None else checks.count("max_tokens", max_tokens, 1)
        self._max_seconds = None if max_seconds is None else checks.amount("max_seconds", max_seconds)
        self._kinds = Kinds(kinds)
        self._begin()

    def _begin(self) -> None:
        self._state = State()
        self._reader = reader.Reader()
        self._steps = self._tokens = 0
        self._seconds = 0.0
        self._cause: str | None = None

    @property
    def step_count(self) -> int:
        return self._steps

    @property
    def budget(self) -> Budget:
        return self._state.budget

    @property
    def pressure(self) -> Pressure:
        return self._state.pressure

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

    def check(self) -> Decision:
        """Whether the next tool may run: go or halt. Changes nothing."""
        if self._cause is None:
            return Decision("go")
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
    ) -> Decision:
        """Judge a finished call. `error` is True, False, the error itself, or None when it is not known."""
        if not isinstance(tool, str):
            raise ValueError(f"tool must be a name, not {checks.shown(tool)}")
        tokens, seconds = checks.count("tokens", tokens), checks.amount("seconds", seconds)
        if self.halted:
            return self.check()
        text = as_text(result)
        failed = text[:100].lstrip().lower().startswith(ERROR_OPENINGS) if error is None else bool(error)
        if error and error is not True:
            text = f"{as_text(error)}\n{text}"
        call = self._kinds.identify(tool, arguments)

        finding = self._reader.read(call, text, failed, self._limits.wait_allowance)
        self._state = self._after(finding)
        self._count_step(tokens, seconds, finding.name)
        if self.halted:
            return self.check()
        if finding.stalls and self._near_halt():
            return Decision("warn", wording.warning(finding.name))
        return Decision("warn", wording.NEAR_LIMIT) if self._near_limit() else Decision("go")

    def reset(self, reason: str) -> None:
        """Start afresh, which is the only way out of a halt. Having to say why keeps that deliberate."""
        if not isinstance(reason, str) or not reason.strip():
            raise ValueError("reset needs a reason: say what changed")
        self._begin()

    def save(self) -> dict[str, Any]:
        """The run as versioned JSON data: under 20 kB, with no tool text and none of the settings."""
        return saved.dump(
            saved.Snapshot(self._state, self._reader, self._steps, self._tokens, self._seconds, self._cause)
        )

    def restore(self, data: object) -> None:
        """Go on from what `save` returned. Damaged data raises ValueError and changes nothing."""
        self._state, self._reader, self._steps, self._tokens, self._seconds, self._cause = saved.load(data)

    def _signal(
        self,
        reward: float,
        novelty: float,
        urgency: float,
        difficulty: float,
        tokens: int = 0,
        seconds: float = 0.0,
    ) -> None:
        """One step on figures already checked."""
        if self._cause is None:
            self._state = core.advance(self._limits, self._state, reward, novelty, urgency, difficulty)
            self._count_step(tokens, seconds)

    def _after(self, finding: reader.Finding) -> State:
        state = self._state
        if finding.reward:
            return core.advance(self._limits, state, finding.reward, finding.reward, 0.0, 0.0)
        for _ in range(finding.stalls):
            state = core.advance(self._limits, state, 0.0, 0.0, 0.0, 0.0)
            if state.mode is Mode.HALTED:
                break
        return state

    def _count_step(self, tokens: int, seconds: float, finding: str | None = None) -> None:
        self._steps += 1
        self._tokens += tokens
        self._seconds += seconds
        if self._state.mode is Mode.HALTED:
            self._cause = finding if finding in wording.LOOPS else self._state.failure.value
        elif self._limits.max_steps is not None and self._steps >= self._limits.max_steps:
            self._stop("max_steps")
        elif self._max_tokens is not None and self._tokens >= self._max_tokens:
            self._stop("max_tokens")
        elif self._max_seconds is not None and self._seconds >= self._max_seconds:
            self._stop("max_seconds")

    def _stop(self, cause: str) -> None:
        self._state, self._cause = core.halt(self._state, FailureType.EXTERNAL), cause

    def _near_halt(self) -> bool:
        """Whether the heaviest call that could come next would halt the run, so a halt is never unwarned."""
        worst = reader.STUCK if self._reader.repeats else reader.RETRIED
        return (
            self._state.stalled >= self._limits.stagnation_window / 2
            or self._after(worst).mode is Mode.HALTED
        )

    def _near_limit(self) -> bool:
        spent = (
            (self._steps + 1, self._limits.max_steps),
            (self._tokens, self._max_tokens),
            (self._seconds, self._max_seconds),
        )
        return any(limit is not None and used >= _NEARLY_SPENT * limit for used, limit in spent)


def _limits_of(profile: str | ProfileType | Profile) -> limits.Limits:
    if isinstance(profile, str):
        return limits.named(profile)._replace(max_steps=None)
    from governor.profiles import Profile, ProfileType  # already imported by whoever made one

    if isinstance(profile, ProfileType):
        return _limits_of(profile.value)
    if isinstance(profile, Profile):
        return profile._limits
    raise ValueError(f"profile must be a name, a ProfileType or a Profile, not {checks.shown(profile)}")
