"""Codex: hooks in the user's `hooks.json`."""

from pulse.hosts.coding.hook_settings import HookSettings

_SETTINGS = HookSettings(
    "codex", "CODEX_HOME", "~/.codex", "hooks.json", "trust the hooks in Codex's /hooks, or it will skip them"
)
install, uninstall, findings = _SETTINGS.install, _SETTINGS.uninstall, _SETTINGS.findings
