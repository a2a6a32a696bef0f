"""Halt a stuck agent, provably, and leave a working one alone.

`Run` judges tool calls. `EmoCoreAgent` and `step` judge reward signals, with EmoCore's interface.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from governor.core import Budget, FailureType, Mode, Pressure
    from governor.profiles import PROFILES, Profile, ProfileType
    from governor.run import Decision, Run

__all__ = [
    "PROFILES",
    "Budget",
    "Decision",
    "FailureType",
    "Mode",
    "Pressure",
    "Profile",
    "ProfileType",
    "Run",
]

# Names are imported on first use, because a hook starts a new process for each tool call and needs only Run.
_HOMES = {
    "core": ("Budget", "FailureType", "Mode", "Pressure"),
    "profiles": ("PROFILES", "Profile", "ProfileType"),
    "run": ("Decision", "Run"),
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
