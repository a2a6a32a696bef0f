"""Halt a stuck agent, provably, and leave a working one alone.

`Run` judges tool calls. `EmoCoreAgent` and `step` judge reward signals, with EmoCore's interface.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .adapters import Halted, LLMLoopAdapter, ToolCallingAgentAdapter, governed
    from .agent import (
        BehaviorBudget,
        EmoCoreAgent,
        GuaranteeEnforcer,
        PressureState,
        StepResult,
        observe,
        step,
    )
    from .core import Budget, FailureType, Mode
    from .profiles import PROFILES, Profile, ProfileType
    from .run import Decision, Run
    from .signals import Observation, Signals

__all__ = [
    "PROFILES",
    "BehaviorBudget",
    "Budget",
    "Decision",
    "EmoCoreAgent",
    "FailureType",
    "GuaranteeEnforcer",
    "Halted",
    "LLMLoopAdapter",
    "Mode",
    "Observation",
    "PressureState",
    "Profile",
    "ProfileType",
    "Run",
    "Signals",
    "StepResult",
    "ToolCallingAgentAdapter",
    "governed",
    "observe",
    "step",
]

# Names are imported on first use, because a hook starts a new process for each tool call and needs only Run.
_HOMES = {
    "adapters": ("Halted", "LLMLoopAdapter", "ToolCallingAgentAdapter", "governed"),
    "agent": (
        "BehaviorBudget",
        "EmoCoreAgent",
        "GuaranteeEnforcer",
        "PressureState",
        "StepResult",
        "observe",
        "step",
    ),
    "core": ("Budget", "FailureType", "Mode"),
    "profiles": ("PROFILES", "Profile", "ProfileType"),
    "run": ("Decision", "Run"),
    "signals": ("Observation", "Signals"),
}

if not TYPE_CHECKING:  # so that a type checker still reports a misspelt name

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                # A relative import, because Pulse loads this package under a private name.
                home = __import__(module, globals(), fromlist=names, level=1)
                value = globals()[name] = getattr(home, name)
                return value
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
