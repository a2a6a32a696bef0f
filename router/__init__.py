"""Read the user's turn, and tell the agent how to work.

>>> host({"message": "Show me the basis before changing more files."})["routing"]["reply_style"]
'evidence_then_act'
"""

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .contract import host
    from .explanation import explain
    from .fields import InputError

__all__ = ["InputError", "explain", "host"]

_MODULE_OF = {"InputError": "fields", "explain": "explanation", "host": "contract"}


def __getattr__(name: str) -> object:
    """Import on first use, so that a caller that needs one module does not load them all."""
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'router' has no attribute {name!r}")
    return getattr(import_module(f".{_MODULE_OF[name]}", __name__), name)
