"""The hook settings that Claude Code and Codex share: `hooks.EVENT[].hooks[].command`."""

import json
import re
import shlex
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from pulse.base.errors import Finding, InputError
from pulse.base.validate import lookup, parse_json
from pulse.config import Config
from pulse.hosts.locations import located
from pulse.install import hosts, json_text
from pulse.install.launch import template
from pulse.install.settings_file import SettingsFile
from pulse.store.sessions import HaltList

# Pulse needs every hook of _ESSENTIAL and one of _AFTER_TOOLS. Every release has installed those.
_ESSENTIAL = ("UserPromptSubmit", "PreToolUse", "Stop")
_AFTER_TOOLS = ("PostToolUse", "PostToolBatch")


class _Hook(NamedTuple):
    event: str
    matcher: object
    place: json_text.KeyPath
    command: str

    @property
    def words(self) -> list[str]:
        """The command line that runs Pulse, without the shell's tests before it."""
        try:
            words = shlex.split(self.command)
            return words[words.index("-P") - 1 :]
        except ValueError:  # An edit has left a quote open.
            return [self.command]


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
    to_finish: str
    """What the person must do before the client will run new hooks."""

    @property
    def path(self) -> Path:
        return located(self.variable, self.folder) / self.name

    def install(self, config: Config, *, dry_run: bool) -> Iterator[str]:
        file = self._file()
        with file.refusing():
            text = self.added(file.text, config)
        runs = f"On {', '.join(self.hooks(config))} it runs: {self.placeholders(config)['pulse']}"
        changes = chain(self._displacing(config, file), file.install(text, dry_run=dry_run))
        return hosts.after_install(config, self.host, changes, runs, f"To finish, {self.to_finish}.")

    def uninstall(self, config: Config, *, dry_run: bool) -> Iterator[str]:
        file = self._file()
        changes = file.uninstall(lambda text: self.added(text, config), self.removed, dry_run=dry_run)
        return hosts.after_uninstall(self.host, chain(self._displacing(config, file), changes))

    def findings(self, config: Config) -> Iterator[Finding]:
        try:
            file = self._file()
            with file.refusing():
                ours = self._ours(file.text) if self._mark in file.text else []
        except (InputError, OSError) as error:
            yield Finding("broken", self.host, "its settings cannot be read", str(error))
            return
        if not ours:
            return
        events, reinstall = {hook.event for hook in ours}, f"run `pulse install {self.host}`"
        missing = ", ".join(event for event in self.hooks(config) if event not in events)
        if not events.issuperset(_ESSENTIAL) or events.isdisjoint(_AFTER_TOOLS):
            yield Finding("broken", self.host, f"no hook for {missing}", reinstall)
        elif missing:
            yield Finding(
                "warning", self.host, f"its hooks work, but it would do better with {missing}", reinstall
            )
        if lookup(parse_json(file.text), "disableAllHooks") is True:
            yield Finding(
                "broken", self.host, "all hooks are off", f"remove disableAllHooks from {self.path}"
            )
        yield from hosts.health(config, self.host, ours[0].words, self.to_finish)

    def serves(self, config: Config) -> bool:
        """Whether the hooks run Pulse for this workspace. Unlike `findings`, it starts no program."""
        try:
            ours = self._ours(self._file().text)
        except (InputError, OSError, ValueError):
            return False  # `findings` reports it.
        return bool(ours) and not hosts.other_workspace(config, ours[0].words)

    def placeholders(self, config: Config) -> dict[str, str]:
        """The shell words that stand for each `{name}` in the template's commands."""
        return {
            "pulse": shlex.join(config.command("hook", self.host)),
            "halt_list": shlex.quote(str(HaltList(config.paths, self.host).path)),
        }

    def hooks(self, config: Config) -> dict[str, Any]:
        """For each event, the groups that an install writes. Each group has one hook."""
        values = self.placeholders(config)
        settings = template(f"deploy/{self.host}/{self.name}").read_text(encoding="utf-8")
        filled = re.sub(r"\{(\w+)\}", lambda name: json.dumps(values[name[1]])[1:-1], settings)
        return dict(json.loads(filled)["hooks"])

    def added(self, text: str, config: Config) -> str:
        """A hook of ours that is already there keeps its place, and any matcher or timeout it was given."""
        wanted = self.hooks(config)
        for event, (usual, *special) in wanted.items():
            ours = [hook for hook in self._ours(text) if hook.event == event]
            for group in (usual, *special):
                mine = [hook for hook in ours if _group_of(hook, usual, special) is group]
                for hook in mine:
                    text = json_text.put(text, (*hook.place, "command"), group["hooks"][0]["command"])
                if not mine:
                    text = json_text.append(text, ("hooks", event), group)
        return _without(text, [hook for hook in self._ours(text) if hook.event not in wanted])

    def removed(self, text: str) -> str:
        return _without(text, self._ours(text))

    @property
    def _mark(self) -> str:
        return f" -P -m pulse hook {self.host} --workspace "

    def _file(self) -> SettingsFile:
        return SettingsFile(self.path, "{}\n")

    def _displacing(self, config: Config, file: SettingsFile) -> list[str]:
        with file.refusing():
            ours = self._ours(file.text)
        return hosts.displacing(config, self.host, ours[0].words if ours else ())

    def _ours(self, text: str) -> list[_Hook]:
        """Strict JSON only: a file that the client cannot read is not one to add to."""
        events = lookup(parse_json(text), "hooks")
        return [
            _Hook(event, group.get("matcher"), ("hooks", event, group_index, "hooks", index), command)
            for event, groups in (events.items() if isinstance(events, dict) else ())
            for group_index, group in _numbered(groups)
            for index, hook in _numbered(lookup(group, "hooks"))
            if self._mark in (command := str(lookup(hook, "command")))
        ]


def _group_of(hook: _Hook, usual: Any, special: list[Any]) -> Any:
    """An event's first group is for any tool, and each later one is known by its matcher."""
    return next((group for group in special if group["matcher"] == hook.matcher), usual)


def _without(text: str, hooks: list[_Hook]) -> str:
    for hook in reversed(hooks):
        _, event, group, _, _ = hook.place
        is_alone = len(parse_json(text)["hooks"][event][group]["hooks"]) == 1
        text = json_text.remove(text, hook.place[:3] if is_alone else hook.place)
    return text


def _numbered(items: object) -> Iterator[tuple[int, Any]]:
    return enumerate(items if isinstance(items, list) else ())
