"""Read the user's turn, and tell the agent how to work.

>>> host({"message": "Show me the basis before changing more files."})["routing"]["reply_style"]
'evidence_then_act'
"""

from .contract import explain, host
from .fields import InputError

__all__ = ["InputError", "explain", "host"]
