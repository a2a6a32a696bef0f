"""Halt a stuck agent, provably, and leave a working one alone.

`Run` judges tool calls. `EmoCoreAgent` and `step` judge reward signals, with EmoCore's interface.
"""

# ruff: noqa: F403, F405
from typing import TYPE_CHECKING

from .core import Budget, FailureType, Mode
from .run import Decision, Run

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

if TYPE_CHECKING:
    from .adapters import *
    from .emocore import *
else:

    def __getattr__(name: str) -> object:
        """Imports the rest on first use, because a hook is a new process that needs only `Run`."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from . import adapters, emocore

        globals()[name] = getattr(emocore if hasattr(emocore, name) else adapters, name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
