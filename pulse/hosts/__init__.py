"""The registry of hosts. Each has a folder here, and `host.py` says what goes in it."""

from pulse.hosts import claude_code, codex, generic, hermes, openclaw

HOSTS = {folder.HOST.name: folder.HOST for folder in (openclaw, hermes, claude_code, codex, generic)}
