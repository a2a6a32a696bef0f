"""EmoCore's interface, over a `Run`: profiles, signals, and an agent that is judged by them.

A hook needs none of this, and importing dataclasses is slow, so it is loaded on first use.
"""

from collections.abc import Callable, Mapping
from dataclasses import asdict, astuple, dataclass
from enum import Enum
from types import MappingProxyType
from typing import Any, NamedTuple, Self

from . import core
from .core import BALANCED, Budget, FailureType, Mode
from .inputs import check_amount, check_count, check_fraction, shown
from .run import Decision, Run

# Below this a step's drain is too near the rounding error of effort for the bounds to be proved.
_LEAST_DRAIN = 1e-5

_RESULTS = ("success", "failure", "timeout", "error")
# A success that changes the world a little is real progress, so its change counts double.
_SUCCESS_GAIN = 2.0
# The agent's own change of mind counts half, so that thinking alone stagnates and does not trip SAFETY.
_THOUGHT_NOVELTY = 0.5
_TIMEOUT_URGENCY = 0.5

BehaviorBudget = Budget  # EmoCore's name for it


class ProfileType(Enum):
    BALANCED = "balanced"
    CONSERVATIVE = "conservative"
    AGGRESSIVE = "aggressive"


def _check_fields(frozen: object, check: Callable[..., float], *names: str, **bounds: int) -> None:
    """Replace each field with the plain number that its check returns."""
    for name in names:
        object.__setattr__(frozen, name, check(name, getattr(frozen, name), **bounds))


@dataclass(frozen=True)
class Profile:
    """A set of limits, checked at construction. A field left out takes BALANCED's value."""

    name: str = "custom"
    max_steps: int | None = BALANCED.max_steps
    """The step on which a run halts however well it is going, or None for no cap."""
    stagnation_window: int = BALANCED.stagnation_window
    """Steps without progress after which low effort is a halt."""
    exhaustion_threshold: float = BALANCED.exhaustion_threshold
    max_risk: float = BALANCED.max_risk
    max_exploration: float = BALANCED.max_exploration
    drain: float = BALANCED.drain
    """The least effort that a step without progress costs."""
    wait_allowance: int = BALANCED.wait_allowance
    """Sleeps and polls that are free between one piece of progress and the next."""

    def __post_init__(self) -> None:
        if not isinstance(self.name, str):
            raise ValueError(f"name must be text, not {shown(self.name)}")
        if self.max_steps is not None:
            _check_fields(self, check_count, "max_steps", least=1)
        _check_fields(self, check_count, "stagnation_window", least=1)
        _check_fields(self, check_count, "wait_allowance")
        _check_fields(self, check_fraction, "exhaustion_threshold", "max_risk", "max_exploration", "drain")
        if self.exhaustion_threshold == 1:
            raise ValueError("exhaustion_threshold must be under 1, or every run halts on its first step")
        if self.drain < _LEAST_DRAIN:
            raise ValueError(f"drain must be at least {_LEAST_DRAIN:.5f}, or a stuck run might never halt")

    @property
    def stall_bound(self) -> int:
        """N: after any history, this many steps with a reward of 0.05 or less halt a run."""
        return core.stall_bound(self._limits)

    @property
    def crumb_bound(self) -> int:
        """After any history, this many steps with a mean reward of 0.05 or less halt a run."""
        return core.crumb_bound(self._limits)

    @property
    def _limits(self) -> core.Limits:
        return core.Limits(*astuple(self))


PROFILES: Mapping[ProfileType, Profile] = MappingProxyType(
    {kind: Profile(*core.SHIPPED[kind.value]) for kind in ProfileType}
)


@dataclass(frozen=True, slots=True)
class Signals:
    """The reward is from -1 to 1, and 0.05 or less is no progress. The others are from 0 to 1."""

    reward: float
    novelty: float = 0.0
    urgency: float = 0.0
    difficulty: float = 0.0
    trust: float = 1.0
    """How far to believe a positive reward, which is multiplied by it."""

    def __post_init__(self) -> None:
        # The full checks cost as much as a step, so they run only if a value is not a float from 0 to 1.
        for value in (self.reward, self.novelty, self.urgency, self.difficulty, self.trust):
            if type(value) is not float or not 0.0 <= value <= 1.0:
                _check_fields(self, check_fraction, "reward", least=-1)
                _check_fields(self, check_fraction, "novelty", "urgency", "difficulty", "trust")
                return


@dataclass(frozen=True, slots=True)
class Observation:
    """One step as the caller saw it."""

    action: str
    result: str
    """One of "success", "failure", "timeout" and "error"."""
    env_state_delta: float
    """How much the world changed, from 0 to 1. Only this can be progress."""
    agent_state_delta: float
    """How much the agent's own state changed, from 0 to 1."""
    elapsed_time: float
    """Seconds that the step took. It counts toward a time limit and nothing else."""
    tokens_used: int = 0
    error: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.action, str):
            raise ValueError(f"action must be text, not {shown(self.action)}")
        if self.result not in _RESULTS:
            raise ValueError(f"result must be one of {', '.join(_RESULTS)}, not {shown(self.result)}")
        _check_fields(self, check_fraction, "env_state_delta", "agent_state_delta")
        _check_fields(self, check_amount, "elapsed_time")
        _check_fields(self, check_count, "tokens_used")

    def _signals(self, familiar: bool) -> Signals:
        """A failure is progress only if it changed the world and has not been seen before."""
        change = self.env_state_delta if self.env_state_delta > core.PROGRESS else 0.0
        novelty = _THOUGHT_NOVELTY * self.agent_state_delta
        if self.result == "success":
            return Signals(min(1.0, _SUCCESS_GAIN * change), novelty)
        urgency = _TIMEOUT_URGENCY if self.result == "timeout" else 0.0
        return Signals(0.0 if familiar else change, novelty, urgency, difficulty=1.0 if familiar else 0.0)


class PressureState(NamedTuple):
    """EmoCore's five axes, each given by the nearest figure that this governor keeps."""

    confidence: float = 0.0  # the effort that is left
    frustration: float = 0.0
    curiosity: float = 0.0  # the exploration budget
    arousal: float = 0.0  # the pressure of urgency
    risk: float = 0.0  # the risk budget


class _Pressures(dict[str, float]):
    """Our three pressures. EmoCore's programs also ask it for their five axes, by key or by attribute."""

    __slots__ = ("budget", "trust")
    budget: Budget
    trust: float

    def __missing__(self, axis: str) -> float:
        return _axes(self.budget, self)[axis]

    def get(self, axis: str, default: Any = None) -> Any:
        return self[axis] if axis in self or axis in PressureState._fields else default

    def __getattr__(self, axis: str) -> float:
        if axis not in PressureState._fields:
            raise AttributeError(axis)
        return self[axis]


def _axes(budget: Budget, pressures: Mapping[str, float]) -> dict[str, float]:
    frustration, urgency = pressures["frustration"], pressures["urgency"]
    return PressureState(budget.effort, frustration, budget.exploration, urgency, budget.risk)._asdict()


class StepResult(NamedTuple):
    halted: bool
    failure: FailureType
    reason: str | None
    """On a halt, a fixed word such as "stagnation"."""
    mode: Mode
    budget: Budget
    state: dict[str, float]
    """The pressures: frustration, urgency and difficulty."""
    explanation: str
    """On a halt, a sentence for the person."""
    message: str
    """A warning or an order to stop, for the agent."""

    @property
    def pressure_log(self) -> dict[str, float]:
        """The axes of `PressureState`, and the step's trust."""
        return {**_axes(self.budget, self.state), "trust": getattr(self.state, "trust", 1.0)}


class GuaranteeEnforcer:
    """For a result that a program has built or edited. The governor's own need no correcting."""

    def enforce(self, result: StepResult) -> StepResult:
        """The result with each budget between 0 and 1 or, if it is halted, at 0 and in HALTED mode."""
        most, mode = (0.0, Mode.HALTED) if result.halted else (1.0, result.mode)
        return result._replace(
            budget=Budget(*(min(max(0.0, part), most) for part in result.budget)), mode=mode
        )


class EmoCoreAgent:
    """A run and its profile. Keyword arguments are those of `Run`."""

    def __init__(
        self, profile: Profile | ProfileType | str = PROFILES[ProfileType.BALANCED], **settings: Any
    ) -> None:
        if isinstance(profile, str):
            profile = ProfileType(core.limits_named(profile).name)
        self.profile = PROFILES[profile] if isinstance(profile, ProfileType) else profile
        self.engine = Run(self.profile, **settings)

    def step(
        self,
        reward: float,
        novelty: float = 0.0,
        urgency: float = 0.0,
        difficulty: float = 0.0,
        trust: float = 1.0,
    ) -> StepResult:
        """As `step(agent, Signals(...))`."""
        return step(self, Signals(reward, novelty, urgency, difficulty, trust))

    def reset(self, reason: str) -> None:
        self.engine.reset(reason)

    def save(self) -> dict[str, Any]:
        """The run and its profile, as JSON data."""
        return {**self.engine.save(), "profile": asdict(self.profile)}

    @classmethod
    def restore(cls, data: Mapping[str, Any], **settings: Any) -> Self:
        """The agent that `save` described. Damaged data raises ValueError."""
        Run().restore(data)  # first, so that a newer version is refused by name
        try:
            profile = Profile(**data["profile"])
        except (KeyError, TypeError):
            raise ValueError("the saved run is damaged: its profile is missing or unknown") from None
        agent = cls(profile, **settings)
        agent.engine.restore(data)
        return agent


def step(agent: EmoCoreAgent, signals: Signals) -> StepResult:
    """Judge one step. A halted agent stays as it is, and gives the same result again."""
    return result_of(agent.engine, agent.engine.step(signals), getattr(signals, "trust", 1.0))


def observe(agent: EmoCoreAgent, observation: Observation) -> StepResult:
    """As `step`, with the signals derived from an observation."""
    return result_of(agent.engine, agent.engine.observe(observation))


def result_of(run: Run, decision: Decision, trust: float = 1.0) -> StepResult:
    action, message, explanation, failure = decision
    state, halted = run._state.core, action == "halt"
    budget, (frustration, urgency, difficulty) = state.budget, state.pressure
    pressure = _Pressures(frustration=frustration, urgency=urgency, difficulty=difficulty)
    pressure.budget, pressure.trust = budget, trust
    reason = run.reason if halted else None
    return StepResult(halted, failure, reason, state.mode, budget, pressure, explanation, message)
