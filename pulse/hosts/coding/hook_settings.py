"""The hook settings that Claude Code and Codex share: `hooks.EVENT[].hooks[].command`."""

import json
import shlex
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from pulse.base.decoding import parse_json
from pulse.base.errors import InputError
from pulse.config import Config
from pulse.doctor.finding import Finding
from pulse.install import host_report, json_text
from pulse.install.settings_file import SettingsFile, located
from pulse.install.templates import template

# Both hosts read exit status 2 as a veto, and that is what a missing script or a bad flag gives.
_NEVER_FAILING = " 2>/dev/null || true"


class _Hook(NamedTuple):
    event: str
    place: json_text.KeyPath
    command: str

    @property
    def words(self) -> list[str]:
        try:
            return shlex.split(self.command)
        except ValueError:  # An edit has left a quote open.
            return [self.command]


class HookSettings(NamedTuple):
    """A `Target`. `to_finish` is what the person must do before the host will run new hooks."""

    host: str
    variable: str
    folder: str
    name: str
    to_finish: str

    @property
    def path(self) -> Path:
        return located(self.variable, self.folder) / self.name

    def install(self, config: Config, *, dry_run: bool) -> Iterator[str]:
        file = SettingsFile(self.path, "{}\n")
        command = shlex.join(config.command("hook", self.host)) + _NEVER_FAILING
        with file.refusing():
            text = self._with_hooks(file.text, command)
        runs = f"On {', '.join(self._groups(command))} it runs: {command}"
        changes = chain(self._displacing(config, file), file.install(text, dry_run=dry_run))
        return host_report.after_install(config, self.host, changes, runs, f"To finish, {self.to_finish}.")

    def uninstall(self, config: Config, *, dry_run: bool) -> Iterator[str]:
        file = SettingsFile(self.path, "{}\n")

        def as_installed(text: str) -> str:
            return self._with_hooks(text, self._ours(file.text)[0].command)

        changes = file.uninstall(as_installed, self._without_hooks, dry_run=dry_run)
        return host_report.after_uninstall(self.host, chain(self._displacing(config, file), changes))

    def findings(self, config: Config) -> Iterator[Finding]:
        try:
            file = SettingsFile(self.path, "{}\n")
            with file.refusing():
                ours = self._ours(file.text) if self._mark in file.text else []
        except (InputError, OSError) as error:
            yield Finding("broken", self.host, "its settings cannot be read", str(error))
            return
        if not ours:
            return
        if missing := [event for event in self._groups("") if event not in {hook.event for hook in ours}]:
            detail = f"no hook for {', '.join(missing)}"
            yield Finding("broken", self.host, detail, f"run `pulse install {self.host}`")
        if json_text.lookup(parse_json(file.text), "disableAllHooks") is True:
            yield Finding(
                "broken", self.host, "all hooks are off", f"remove disableAllHooks from {self.path}"
            )
        yield from host_report.health(config, self.host, ours[0].words, self.to_finish)

    @property
    def _mark(self) -> str:
        return f" -P -m pulse hook {self.host} --workspace "

    def _displacing(self, config: Config, file: SettingsFile) -> list[str]:
        with file.refusing():
            ours = self._ours(file.text)
        return host_report.displacing(config, self.host, ours[0].words if ours else ())

    def _with_hooks(self, text: str, command: str) -> str:
        """A hook of ours that is already there keeps its place, and any matcher or timeout it was given."""
        for event, (group,) in self._groups(command).items():
            ours = [hook for hook in self._ours(text) if hook.event == event]
            for hook in ours:
                text = json_text.put(text, (*hook.place, "command"), command)
            if not ours:
                text = json_text.append(text, ("hooks", event), group)
        return text

    def _without_hooks(self, text: str) -> str:
        for hook in reversed(self._ours(text)):
            _, event, group, _, _ = hook.place
            is_alone = len(parse_json(text)["hooks"][event][group]["hooks"]) == 1
            text = json_text.remove(text, hook.place[:3] if is_alone else hook.place)
        return text

    def _groups(self, command: str) -> dict[str, Any]:
        settings = template(f"deploy/{self.host}/{self.name}").read_text(encoding="utf-8")
        return dict(json.loads(settings.replace('"{command}"', json.dumps(command)))["hooks"])

    def _ours(self, text: str) -> list[_Hook]:
        """Strict JSON only: a file that the host cannot read is not one to add to."""
        events = json_text.lookup(parse_json(text), "hooks")
        return [
            _Hook(event, ("hooks", event, group_index, "hooks", index), command)
            for event, groups in (events.items() if isinstance(events, dict) else ())
            for group_index, group in _numbered(groups)
            for index, hook in _numbered(json_text.lookup(group, "hooks"))
            if self._mark in (command := str(json_text.lookup(hook, "command")))
        ]


def _numbered(items: object) -> Iterator[tuple[int, object]]:
    return enumerate(items if isinstance(items, list) else ())
