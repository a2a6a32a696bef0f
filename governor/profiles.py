"""Profiles: how patient the governor is."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass
from enum import Enum
from types import MappingProxyType

from . import checks, core
from .limits import BALANCED, SHIPPED, Limits

# Below this a step's drain is too near the rounding error of effort for the bounds to be proved.
_LEAST_DRAIN = 1e-5


class ProfileType(Enum):
    BALANCED = "balanced"
    CONSERVATIVE = "conservative"
    AGGRESSIVE = "aggressive"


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
            raise ValueError(f"name must be text, not {checks.shown(self.name)}")
        if self.max_steps is not None:
            object.__setattr__(self, "max_steps", checks.count("max_steps", self.max_steps, 1))
        for name, least in (("stagnation_window", 1), ("wait_allowance", 0)):
            object.__setattr__(self, name, checks.count(name, getattr(self, name), least))
        for name in ("exhaustion_threshold", "max_risk", "max_exploration", "drain"):
            object.__setattr__(self, name, checks.fraction(name, getattr(self, name)))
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
    def _limits(self) -> Limits:
        return Limits(*astuple(self))


PROFILES: Mapping[ProfileType, Profile] = MappingProxyType(
    {kind: Profile(*SHIPPED[kind.value]) for kind in ProfileType}
)
