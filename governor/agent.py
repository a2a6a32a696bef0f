"""EmoCore's interface, over a `Run`."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, NamedTuple, Self

from . import limits
from .core import Budget, FailureType, Mode
from .profiles import PROFILES, Profile, ProfileType
from .run import Decision, Run
from .signals import Observation, Signals

BehaviorBudget = Budget  # EmoCore's name for it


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
            profile = ProfileType(limits.named(profile).name)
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
    frustration, urgency, difficulty = state.pressure
    pressure = _Pressures(frustration=frustration, urgency=urgency, difficulty=difficulty)
    pressure.budget, pressure.trust = state.budget, trust
    reason = run.reason if halted else None
    return StepResult(halted, failure, reason, state.mode, state.budget, pressure, explanation, message)
