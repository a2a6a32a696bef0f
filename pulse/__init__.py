"""A sidecar that gives an AI agent a mood, a read on its user, and a brake.

`Sidecar` plugs all three into an agent of your own: tell it each event of a turn, and act on its `Answer`.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pulse.sidecar import Sidecar
    from pulse.turn.events import Answer

__all__ = ["Answer", "Sidecar"]

if not TYPE_CHECKING:  # So that a type checker still reports a misspelt name.

    def __getattr__(name: str) -> object:
        """Import on first use, since every command pays for what this file imports."""
        if name not in __all__:
            raise AttributeError(f"module 'pulse' has no attribute {name!r}")
        from pulse import sidecar

        return getattr(sidecar, name)
