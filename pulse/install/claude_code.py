"""Claude Code: hooks in the user's `settings.json`, and the status line if they ask for it."""

import shlex
from collections.abc import Mapping
from typing import Any

from pulse.base.validate import lookup
from pulse.config import Config
from pulse.config.hosts import CLAUDE_CODE
from pulse.install.changes import Plan
from pulse.install.hook_settings import HookSettings, Settings

_STATUS_MARK = " -P -m pulse status --line --workspace "


class _Settings(HookSettings):
    host, variable, folder, name = CLAUDE_CODE.name, "CLAUDE_CONFIG_DIR", "~/.claude", "settings.json"
    after_tools = "PostToolBatch"
    to_finish = "start a new Claude Code session"

    def install(self, config: Config) -> Plan:
        yield from super().install(config)
        if _has_own_status_line(self._read()[1]):
            yield f"Your status line is left as it is. To add Pulse's, have it run: {_status_command(config)}"
        elif not _wants_status_line(config):
            yield f"For Pulse's status line, set hosts.{self.host}.status_line to true and install again."

    def hooks(self, config: Config, values: Mapping[str, str]) -> dict[str, Any]:
        hooks = super().hooks(config, values)
        if config.governor.max_seconds is not None:
            timing = hooks["PostToolBatch"]  # The same command, which then only adds up the time.
            hooks |= {"PostToolUse": timing, "PostToolUseFailure": timing}
        return hooks

    def add(self, config: Config, settings: Settings) -> None:
        super().add(config, settings)
        if _wants_status_line(config) and not _has_own_status_line(settings):
            line = {"type": "command", "command": _status_command(config)}
            settings["statusLine"] = (settings.get("statusLine") or {}) | line
        elif _has_our_status_line(settings):
            del settings["statusLine"]

    def remove(self, settings: Settings) -> None:
        super().remove(settings)
        if _has_our_status_line(settings):
            del settings["statusLine"]


def _wants_status_line(config: Config) -> bool:
    return config.hosts[CLAUDE_CODE.name].switches["status_line"]


def _status_command(config: Config) -> str:
    return shlex.join(config.command("status", "--line"))


def _has_own_status_line(settings: Settings) -> bool:
    return lookup(settings, "statusLine") is not None and not _has_our_status_line(settings)


def _has_our_status_line(settings: Settings) -> bool:
    """A line of the user's own that runs our command among others is theirs."""
    command = str(lookup(settings, "statusLine", "command"))
    try:
        words = shlex.split(command)
    except ValueError:
        return False
    return _STATUS_MARK in command and words[1] == "-P" and shlex.join(words) == command


_SETTINGS = _Settings()
install, uninstall, findings = _SETTINGS.install, _SETTINGS.uninstall, _SETTINGS.findings
serves = _SETTINGS.serves
