"""Codex: hooks in the user's `hooks.json`."""

import shlex

from pulse.config import Config
from pulse.config.hosts import CODEX
from pulse.hosts.codex import PATCH_MARKER
from pulse.install.hook_settings import HookSettings


class _Settings(HookSettings):
    host, variable, folder, name = CODEX.name, "CODEX_HOME", "~/.codex", "hooks.json"
    after_tools = "PostToolUse"
    to_finish = "trust the hooks in Codex's /hooks, or it will skip them"

    def placeholders(self, config: Config) -> dict[str, str]:
        marker = shlex.quote(str(config.paths.workspace / PATCH_MARKER))
        return {**super().placeholders(config), "patch_marker": marker}


_SETTINGS = _Settings()
install, uninstall, findings = _SETTINGS.install, _SETTINGS.uninstall, _SETTINGS.findings
serves = _SETTINGS.serves
