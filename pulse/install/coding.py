"""Claude Code and Codex, whose settings list hooks in the same form: `hooks.EVENT[].hooks[].command`.

Both read exit status 2 as a veto, and that is what a missing script or a bad flag gives. So no command in
the templates lets Pulse's own status through.
"""

import fnmatch
import json
import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from pulse.base.errors import Finding
from pulse.base.validate import lookup, mapping, parse_json
from pulse.config import Config
from pulse.hosts import located
from pulse.hosts.codex import PATCH_MARKER
from pulse.install import Plan, pulse_command, shell_words, template
from pulse.install.hosts import HostInstaller, SettingsFile, as_list
from pulse.store.sessions import HaltList

Settings = dict[str, Any]


class _Hook(NamedTuple):
    """One of our hooks. `group` and `entry` are the objects in the parsed settings, and can be edited."""

    event: str
    group: dict[str, Any]
    entry: dict[str, Any]


class _CodingHost(HostInstaller):
    home: tuple[str, str]
    """The environment variable that names its folder, and the default."""
    file_name: str
    after_tools: str
    """The event that shows the governor each tool call."""

    def __init__(self, config: Config, agent: str | None = None) -> None:
        super().__init__(config, agent)
        self.settings = SettingsFile(located(*self.home) / self.file_name, _parse)

    @property
    def command(self) -> Sequence[str]:
        for hook in self._ours(self.settings.parsed):
            line = str(hook.entry["command"])
            return pulse_command(line) or [line]
        return []

    def install(self) -> Plan:
        values = self._placeholders()
        runs = f"On {', '.join(self.hooks(values))} it runs: {values['pulse']}"
        return self.installing(self.settings.install(partial(_edited, self.add)), runs)

    def uninstall(self) -> Plan:
        changes = self.settings.uninstall(partial(_edited, self.add), partial(_edited, self.remove))
        return self.uninstalling(changes)

    def findings(self) -> Iterator[Finding]:
        # The text is searched first, since a fault in settings that never had Pulse is not ours to report.
        if self._mark not in self.settings.text or not (ours := self._ours(self.settings.parsed)):
            return
        if stale := self._stale_events(ours):
            detail = f"its hooks for {', '.join(stale)} are missing, or not this release's"
            needed = {"UserPromptSubmit", "PreToolUse", self.after_tools, "Stop"}
            yield self.warning(detail) if needed <= {hook.event for hook in ours} else self.broken(detail)
        if self.settings.at("disableAllHooks") is True:
            yield self.broken("all hooks are off", f"remove disableAllHooks from {self.settings.path}")
        yield from self.health()

    def hooks(self, values: Mapping[str, str]) -> dict[str, Any]:
        """For each event, the groups that an install writes. Each group has one hook."""
        settings = template(f"deploy/{self.name}/{self.file_name}").read_text(encoding="utf-8")
        filled = re.sub(r"\{(\w+)\}", lambda name: json.dumps(values[name[1]])[1:-1], settings)
        return dict(json.loads(filled)["hooks"])

    def add(self, settings: Settings) -> None:
        """A hook of ours that is already there keeps its place, and any matcher or timeout it was given."""
        wanted, ours = self.hooks(self._placeholders()), self._ours(settings)
        for event, groups in wanted.items():
            for group in groups:
                present = [hook for hook in ours if hook.event == event and _group_of(hook, groups) is group]
                for hook in present:
                    hook.entry["command"] = group["hooks"][0]["command"]
                if not present:
                    _member(_member(settings, "hooks", dict), event, list).append(group)
        _remove(settings, [hook for hook in ours if hook.event not in wanted])

    def remove(self, settings: Settings) -> None:
        _remove(settings, self._ours(settings))

    @property
    def _mark(self) -> str:
        return f" -P -m pulse hook {self.name} --workspace "

    def _placeholders(self) -> dict[str, str]:
        """The shell words that stand for each `{name}` in the templates' commands."""
        return {
            "pulse": shlex.join(self.config.command("hook", self.name)),
            "halt_list": shlex.quote(str(HaltList(self.config.paths, self.name).path)),
            "patch_marker": shlex.quote(str(self.config.paths.workspace / PATCH_MARKER)),
        }

    def _ours(self, settings: Settings) -> list[_Hook]:
        events = settings.get("hooks")
        return [
            _Hook(event, group, entry)
            for event in (events if isinstance(events, dict) else ())
            for group in as_list(lookup(events, event))
            for entry in as_list(lookup(group, "hooks"))
            if self._mark in str(lookup(entry, "command"))
        ]

    def _stale_events(self, ours: list[_Hook]) -> list[str]:
        """Those that lack a command of the template's form. `health` checks the paths in it."""
        stale = []
        for event, groups in self.hooks(dict.fromkeys(self._placeholders(), "*")).items():
            commands = [str(hook.entry["command"]) for hook in ours if hook.event == event]
            if not all(fnmatch.filter(commands, group["hooks"][0]["command"]) for group in groups):
                stale.append(event)
        return stale


class Codex(_CodingHost):
    name = "codex"
    home, file_name = ("CODEX_HOME", "~/.codex"), "hooks.json"
    after_tools = "PostToolUse"
    to_finish = "trust the hooks in Codex's /hooks, or it will skip them"


class ClaudeCode(_CodingHost):
    """Also sets the status line, if the owner asks for it and has none of their own."""

    name = "claude-code"
    home, file_name = ("CLAUDE_CONFIG_DIR", "~/.claude"), "settings.json"
    after_tools = "PostToolBatch"
    to_finish = "start a new Claude Code session"

    def install(self) -> Plan:
        yield from super().install()
        if _has_own_status_line(self.settings.parsed):
            yield f"Your status line is left as it is. To add Pulse's, have it run: {self._status_command()}"
        elif not self._wants_status_line():
            yield f"For Pulse's status line, set hosts.{self.name}.status_line to true and install again."

    def hooks(self, values: Mapping[str, str]) -> dict[str, Any]:
        hooks = super().hooks(values)
        if self.config.governor.max_seconds is not None:
            timing = hooks["PostToolBatch"]  # The same command, which then only adds up the time.
            hooks |= {"PostToolUse": timing, "PostToolUseFailure": timing}
        return hooks

    def add(self, settings: Settings) -> None:
        super().add(settings)
        if self._wants_status_line() and not _has_own_status_line(settings):
            _member(settings, "statusLine", dict).update(type="command", command=self._status_command())
        elif _has_our_status_line(settings):
            del settings["statusLine"]

    def remove(self, settings: Settings) -> None:
        super().remove(settings)
        if _has_our_status_line(settings):
            del settings["statusLine"]

    def _wants_status_line(self) -> bool:
        return self.config.hosts[self.name].switches["status_line"]

    def _status_command(self) -> str:
        return shlex.join(self.config.command("status", "--line"))


def _has_own_status_line(settings: Settings) -> bool:
    return settings.get("statusLine") is not None and not _has_our_status_line(settings)


def _has_our_status_line(settings: Settings) -> bool:
    """A line of the user's own that runs our command among others is theirs."""
    words = shell_words(command := str(lookup(settings, "statusLine", "command")))
    return " ".join(words[1:7]) == "-P -m pulse status --line --workspace" and shlex.join(words) == command


def _parse(text: str) -> Settings:
    """Strict JSON only: a file that the client cannot read is not one to add to."""
    return mapping(parse_json(text))


def _edited(edit: Callable[[Settings], None], text: str) -> str:
    """The text after `edit`, indented as it was. If the settings come out the same, so does the text."""
    edit(settings := _parse(text))
    if settings == _parse(text):
        return text
    indent = re.search(r'\n([ \t]+)"', text)
    return json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False, allow_nan=False) + "\n"


def _member(parent: dict[str, Any], key: str, kind: type) -> Any:
    """The object or list under `key`, which is made if it is missing or null."""
    if parent.get(key) is None:
        parent[key] = kind()
    if not isinstance(parent[key], kind):
        raise ValueError(f"{key} must be {'an object' if kind is dict else 'a list'}")
    return parent[key]


def _group_of(hook: _Hook, groups: list[Any]) -> Any:
    """An event's first group is for any tool, and each later one is known by its matcher."""
    return next((group for group in groups[1:] if group["matcher"] == hook.group.get("matcher")), groups[0])


def _remove(settings: Settings, hooks: list[_Hook]) -> None:
    """Each goes with any container that it leaves empty."""
    for event, group, entry in hooks:
        group["hooks"].remove(entry)
        if not group["hooks"]:
            settings["hooks"][event].remove(group)
        if not settings["hooks"][event]:
            del settings["hooks"][event]
        if not settings["hooks"]:
            del settings["hooks"]
