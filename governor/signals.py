"""What a caller can say about one step, checked where it enters."""

from dataclasses import dataclass, fields

from . import checks
from .core import PROGRESS

_RESULTS = ("success", "failure", "timeout", "error")
# A success that changes the world a little is real progress, so its change counts double.
_SUCCESS_GAIN = 2.0
# The agent's own change of mind counts half, so that thinking alone stagnates and does not trip SAFETY.
_THOUGHT_NOVELTY = 0.5
_TIMEOUT_URGENCY = 0.5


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
        for value in (self.reward, self.novelty, self.urgency, self.difficulty, self.trust):
            if type(value) is not float or not 0.0 <= value <= 1.0:  # plain floats in range need no more
                for field in fields(self):
                    name, least = field.name, -1 if field.name == "reward" else 0
                    object.__setattr__(self, name, checks.fraction(name, getattr(self, name), least))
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
            raise ValueError(f"action must be text, not {checks.shown(self.action)}")
        if self.result not in _RESULTS:
            raise ValueError(f"result must be one of {', '.join(_RESULTS)}, not {checks.shown(self.result)}")
        for name in ("env_state_delta", "agent_state_delta"):
            object.__setattr__(self, name, checks.fraction(name, getattr(self, name)))
        object.__setattr__(self, "elapsed_time", checks.amount("elapsed_time", self.elapsed_time))
        object.__setattr__(self, "tokens_used", checks.count("tokens_used", self.tokens_used))

    def _signals(self, familiar: bool) -> Signals:
        """A failure is progress only if it changed the world and has not been seen before."""
        change = self.env_state_delta if self.env_state_delta > PROGRESS else 0.0
        novelty = _THOUGHT_NOVELTY * self.agent_state_delta
        if self.result == "success":
            return Signals(min(1.0, _SUCCESS_GAIN * change), novelty)
        urgency = _TIMEOUT_URGENCY if self.result == "timeout" else 0.0
        return Signals(0.0 if familiar else change, novelty, urgency, difficulty=1.0 if familiar else 0.0)
