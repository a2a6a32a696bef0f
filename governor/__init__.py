"""Halt a stuck agent, provably, and leave a working one alone.

`Run` judges tool calls. `EmoCoreAgent` and `step` judge reward signals, with EmoCore's interface.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from governor.adapters import Halted, LLMLoopAdapter, ToolCallingAgentAdapter, governed
    from governor.agent import EmoCoreAgent, StepResult, observe, step
    from governor.core import Budget, FailureType, Mode
    from governor.profiles import PROFILES, Profile, ProfileType
    from governor.run import Decision, Run
    from governor.signals import Observation, Signals

__all__ = [
    "PROFILES",
    "Budget",
    "Decision",
    "EmoCoreAgent",
    "FailureType",
    "Halted",
    "LLMLoopAdapter",
    "Mode",
    "Observation",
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
    "agent": ("EmoCoreAgent", "StepResult", "observe", "step"),
    "core": ("Budget", "FailureType", "Mode"),
    "profiles": ("PROFILES", "Profile", "ProfileType"),
    "run": ("Decision", "Run"),
    "signals": ("Observation", "Signals"),
}

if not TYPE_CHECKING:  # so that a type checker still reports a misspelt name

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                value = globals()[name] = getattr(__import__(f"governor.{module}", fromlist=names), name)
                return value
        raise AttributeError(f"module 'governor' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
