"""Claude Code: hooks in the user's `settings.json`."""

from pulse.hosts.coding.hook_settings import HookSettings

_SETTINGS = HookSettings(
    "claude-code", "CLAUDE_CONFIG_DIR", "~/.claude", "settings.json", "start a new Claude Code session"
)
install, uninstall, findings = _SETTINGS.install, _SETTINGS.uninstall, _SETTINGS.findings
