"""The hook events of this client."""

from pulse.hosts.coding.events import claude_code as answer

__all__ = ["answer"]
