"""Read the user's turn, and tell the agent how to work.

>>> host({"message": "Show me the basis before changing more files."})["routing"]["reply_style"]
'evidence_then_act'
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .contract import explain, host
    from .fields import InputError

__all__ = ["InputError", "explain", "host"]


def __getattr__(name: str) -> object:
    """Import on first use, so that a caller that needs one module does not load them all."""
    if name not in __all__:
        raise AttributeError(f"module 'router' has no attribute {name!r}")
    from . import contract, fields

    return getattr(fields if name == "InputError" else contract, name)
