"""The registry of hosts. All that Pulse knows of one is in its folder here; `host.py` says what goes there."""

from pulse.hosts import claude_code, codex, generic, hermes, openclaw

HOSTS = {folder.HOST.name: folder.HOST for folder in (openclaw, hermes, claude_code, codex, generic)}
