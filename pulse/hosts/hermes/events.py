"""Our plugin sends the neutral events."""

from pulse.hosts.generic.events import answer

__all__ = ["answer"]
