"""The old names of `habits`, until Pulse's store has moved to `memory`."""

from .habits import SPANS
from .habits import Profile as Manner

__all__ = ["SPANS", "Manner"]
