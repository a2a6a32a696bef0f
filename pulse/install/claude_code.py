"""Claude Code: hooks in the user's `settings.json`, and the status line if they ask for it."""

import shlex
from collections.abc import Iterator
from typing import Any

from pulse.base.validate import lookup, parse_json
from pulse.config import Config
from pulse.config.hosts import CLAUDE_CODE
from pulse.install import json_text
from pulse.install.hook_settings import HookSettings
from pulse.install.settings_file import SettingsFile

_STATUS_MARK = " -P -m pulse status --line --workspace "


class _Settings(HookSettings):
    host, variable, folder, name = CLAUDE_CODE.name, "CLAUDE_CONFIG_DIR", "~/.claude", "settings.json"
    to_finish = "start a new Claude Code session"

    def install(self, config: Config, *, dry_run: bool) -> Iterator[str]:
        yield from super().install(config, dry_run=dry_run)
        if _has_own_status_line(SettingsFile(self.path, "{}\n").text):
            yield f"Your status line is left as it is. To add Pulse's, have it run: {_status_command(config)}"
        elif not _wants_status_line(config):
            yield f"For Pulse's status line, set hosts.{self.host}.status_line to true and install again."

    def hooks(self, config: Config) -> dict[str, Any]:
        hooks = super().hooks(config)
        if config.governor.max_seconds is not None:
            timing = hooks["PostToolBatch"]  # The same command, which then only adds up the time.
            hooks |= {"PostToolUse": timing, "PostToolUseFailure": timing}
        return hooks

    def added(self, text: str, config: Config) -> str:
        text = super().added(text, config)
        if _has_own_status_line(text) or not _wants_status_line(config):
            return _without_status_line(text)
        text = json_text.put(text, ("statusLine", "type"), "command")
        return json_text.put(text, ("statusLine", "command"), _status_command(config))

    def removed(self, text: str) -> str:
        return _without_status_line(super().removed(text))


def _wants_status_line(config: Config) -> bool:
    return config.hosts[CLAUDE_CODE.name].switches["status_line"]


def _status_command(config: Config) -> str:
    return shlex.join(config.command("status", "--line"))


def _has_own_status_line(text: str) -> bool:
    return lookup(parse_json(text), "statusLine") is not None and not _has_our_status_line(text)


def _has_our_status_line(text: str) -> bool:
    """A line of the user's own that runs our command among others is theirs."""
    command = str(lookup(parse_json(text), "statusLine", "command"))
    try:
        words = shlex.split(command)
    except ValueError:
        return False
    return _STATUS_MARK in command and words[1] == "-P" and shlex.join(words) == command


def _without_status_line(text: str) -> str:
    return json_text.remove(text, ("statusLine",)) if _has_our_status_line(text) else text


_SETTINGS = _Settings()
install, uninstall, findings = _SETTINGS.install, _SETTINGS.uninstall, _SETTINGS.findings
serves = _SETTINGS.serves
