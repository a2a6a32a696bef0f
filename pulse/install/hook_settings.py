"""The hook settings that Claude Code and Codex share: `hooks.EVENT[].hooks[].command`."""

import json
import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from pulse.base.errors import Finding, InputError
from pulse.base.validate import lookup, parse_json
from pulse.config import Config
from pulse.hosts import located
from pulse.install import hosts
from pulse.install.changes import Plan
from pulse.install.launch import pulse_command, template
from pulse.install.settings_file import SettingsFile, list_at
from pulse.store.sessions import HaltList

Settings = dict[str, Any]


class _Hook(NamedTuple):
    """One of our hooks. `group` and `entry` are the objects in the parsed settings, and can be edited."""

    event: str
    group: dict[str, Any]
    entry: dict[str, Any]


class HookSettings:
    """An `Installer`. A client's subclass says where its settings are, and may add to them.

    Both clients read exit status 2 as a veto, and that is what a missing script or a bad flag gives. So no
    command in the templates lets Pulse's own status through.
    """

    host: str
    variable: str
    """The environment variable that moves `folder`."""
    folder: str
    name: str
    after_tools: str
    """The event that shows the governor each tool call."""
    to_finish: str
    """What the person must do before the client will run new hooks."""

    @property
    def path(self) -> Path:
        return located(self.variable, self.folder) / self.name

    def install(self, config: Config) -> Plan:
        file, settings = self._read()
        with file.refusing():
            text = _edited(partial(self.add, config), file.text)
        values = self.placeholders(config)
        runs = f"On {', '.join(self.hooks(config, values))} it runs: {values['pulse']}"
        changes = chain(hosts.displacing(config, self.host, self._command(settings)), file.install(text))
        return hosts.after_install(config, self.host, changes, runs, f"To finish, {self.to_finish}.")

    def uninstall(self, config: Config) -> Plan:
        file, settings = self._read()
        changes = file.uninstall(partial(_edited, partial(self.add, config)), partial(_edited, self.remove))
        note = hosts.displacing(config, self.host, self._command(settings))
        return hosts.after_uninstall(self.host, chain(note, changes))

    def findings(self, config: Config) -> Iterator[Finding]:
        try:
            if self._mark not in self._file().text:
                return
            _, settings = self._read()
        except (InputError, OSError) as error:
            yield Finding("broken", self.host, "its settings cannot be read", str(error))
            return
        if not (ours := self._ours(settings)):
            return
        install = f"pulse install {self.host}"
        if stale := self._stale_events(config, ours):
            needed = {"UserPromptSubmit", "PreToolUse", self.after_tools, "Stop"}
            works = needed.issubset(hook.event for hook in ours)
            detail = f"its hooks for {', '.join(stale)} are missing, or not this release's"
            yield Finding("warning" if works else "broken", self.host, detail, f"run `{install}`")
        if settings.get("disableAllHooks") is True:
            yield Finding(
                "broken", self.host, "all hooks are off", f"remove disableAllHooks from {self.path}"
            )
        yield from hosts.health(config, self.host, self._command(settings), self.to_finish, install)

    def serves(self, config: Config) -> bool:
        """Whether the hooks run Pulse for this workspace. Unlike `findings`, it starts no program."""
        try:
            command = self._command(self._read()[1])
        except (InputError, OSError):
            return False  # `findings` reports it.
        return bool(command) and not hosts.other_workspace(config, command)

    def placeholders(self, config: Config) -> dict[str, str]:
        """The shell words that stand for each `{name}` in the template's commands."""
        return {
            "pulse": shlex.join(config.command("hook", self.host)),
            "halt_list": shlex.quote(str(HaltList(config.paths, self.host).path)),
        }

    def hooks(self, config: Config, values: Mapping[str, str]) -> dict[str, Any]:
        """For each event, the groups that an install writes. Each group has one hook."""
        settings = template(f"deploy/{self.host}/{self.name}").read_text(encoding="utf-8")
        filled = re.sub(r"\{(\w+)\}", lambda name: json.dumps(values[name[1]])[1:-1], settings)
        return dict(json.loads(filled)["hooks"])

    def add(self, config: Config, settings: Settings) -> None:
        """A hook of ours that is already there keeps its place, and any matcher or timeout it was given."""
        wanted, ours = self.hooks(config, self.placeholders(config)), self._ours(settings)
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
        return f" -P -m pulse hook {self.host} --workspace "

    def _file(self) -> SettingsFile:
        return SettingsFile(self.path, "{}\n")

    def _read(self) -> tuple[SettingsFile, Settings]:
        file = self._file()
        with file.refusing():
            return file, _parse(file.text)

    def _ours(self, settings: Settings) -> list[_Hook]:
        events = settings.get("hooks")
        return [
            _Hook(event, group, entry)
            for event in (events if isinstance(events, dict) else ())
            for group in list_at(events, event)
            for entry in list_at(group, "hooks")
            if self._mark in str(lookup(entry, "command"))
        ]

    def _command(self, settings: Settings) -> list[str]:
        """The command line by which the installed hooks run Pulse; empty if there are none."""
        if not (ours := self._ours(settings)):
            return []
        line = str(ours[0].entry["command"])
        try:
            return pulse_command(shlex.split(line))
        except ValueError:  # An edit has left a quote open.
            return [line]

    def _stale_events(self, config: Config, ours: list[_Hook]) -> list[str]:
        """Those that lack a command of the template's form. `hosts.health` checks the paths in it."""
        patterns = self.hooks(config, dict.fromkeys(self.placeholders(config), "*"))

        def has(event: str, pattern: str) -> bool:
            return any(
                hook.event == event and fnmatchcase(str(hook.entry["command"]), pattern) for hook in ours
            )

        return [
            event
            for event, groups in patterns.items()
            if not all(has(event, group["hooks"][0]["command"]) for group in groups)
        ]


def _parse(text: str) -> Settings:
    """Strict JSON only: a file that the client cannot read is not one to add to."""
    if not isinstance(settings := parse_json(text), dict):
        raise ValueError("the file must be an object")
    return settings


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
