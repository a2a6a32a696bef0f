"""The hook events of this client."""

from pulse.hosts.coding.events import codex as answer

__all__ = ["answer"]
