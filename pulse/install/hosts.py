"""What the installers of all hosts share: the copied plugin, the report, and the health check."""

import json
import os
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pulse.base import validate
from pulse.base.clock import STALE_AFTER, span
from pulse.base.errors import Finding, InputError
from pulse.config import Config
from pulse.install.changes import Change, Plan
from pulse.install.launch import flag_value, launch_faults, template
from pulse.store.files import replace_file
from pulse.store.sessions import Sessions
from pulse.store.state import StateStore

# Tells the plugin how to run Pulse, and marks the folder as ours.
_RECEIPT = "pulse.json"


class PluginFolder:
    """A plugin, copied from `deploy/` into a host's own folder so that the host still loads if Pulse goes."""

    def __init__(self, host: str, path: Path) -> None:
        self.host, self.path = host, path

    def receipt(self) -> dict[str, Any]:
        """What `install` recorded, or nothing if that is missing or damaged."""
        try:
            receipt = json.loads((self.path / _RECEIPT).read_bytes())
            validate.list_of(validate.text)(receipt["command"])
        except (OSError, KeyError, TypeError, ValueError):
            return {}
        return dict(receipt)

    def is_foreign(self) -> bool:
        return self.path.is_dir() and any(self.path.iterdir()) and not (self.path / _RECEIPT).exists()

    def findings(
        self, config: Config, command: Sequence[str], if_silent: str, install: str
    ) -> Iterator[Finding]:
        """`command` is what the plugin runs for this workspace, and `install` is the command that set it."""
        reinstall = f"run `{install}`"
        if not command:
            yield Finding("broken", self.host, f"the plugin in {self.path} is missing or damaged", reinstall)
            return
        if not all(self._holds(name, data) for name, data in self._sources().items()):
            yield Finding("warning", self.host, "the plugin is not this release's", reinstall)
        yield from health(config, self.host, command, if_silent, install)

    def write(self, receipt: Mapping[str, object]) -> Plan:
        if self.is_foreign():
            raise InputError(f"{self.path} holds a plugin that is not Pulse's; move it away and try again")
        text = json.dumps({"version": 1, **receipt}, indent=2)
        files = {Path(_RECEIPT): f"{text}\n".encode(), **self._sources()}
        stale = {name: data for name, data in files.items() if not self._holds(name, data)}
        if stale:
            what = f"the plugin in {self.path}"
            yield Change(f"Wrote {what}", f"Would write {what}", lambda: self._copy(stale))

    def uninstall(self, config: Config, settings_changes: Plan) -> Plan:
        """The settings change first, so they never name a missing plugin. A foreign plugin is left alone."""
        if self.is_foreign():
            return
        yield from displacing(config, self.host, self.receipt().get("command", ()))
        yield from settings_changes
        if (self.path / _RECEIPT).exists():
            yield Change(f"Removed {self.path}", f"Would remove {self.path}", self._remove)

    def _copy(self, files: Mapping[Path, bytes]) -> None:
        for name, data in files.items():
            replace_file(self.path / name, data)

    def _remove(self) -> None:
        """A link may lead into the owner's dotfiles, so only the plugin's own files are removed there."""
        if not self.path.is_symlink():
            shutil.rmtree(self.path)
            return
        for name in {_RECEIPT, "__pycache__", *(name.parts[0] for name in self._sources())}:
            if (path := self.path / name).is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
        self.path.unlink()

    def _sources(self) -> dict[Path, bytes]:
        source = template(f"deploy/{self.host}")
        files = (path for path in sorted(source.rglob("*")) if path.is_file() and path.suffix != ".pyc")
        return {path.relative_to(source): path.read_bytes() for path in files}

    def _holds(self, name: Path, data: bytes) -> bool:
        return (self.path / name).is_file() and (self.path / name).read_bytes() == data


def after_install(config: Config, host: str, changes: Plan, *to_finish: Change | str) -> Plan:
    """The changes, then what is left for the person to do."""
    yield from _or_else(changes, f"Pulse is already installed in {host}.", to_finish)
    settings = config.hosts[host]
    switches = {True: "on", False: "off", "always": "always"}
    yield (
        f"Mood: {switches[settings.mood]}. Router: {switches[settings.router]}. "
        f"Governor: {settings.governor}. Set under hosts.{host} in {config.paths.workspace / 'config.json'}"
    )
    last_beat = StateStore(config).peek().last_beat
    if settings.mood and (last_beat is None or time.time() - last_beat > STALE_AFTER):
        yield (
            "No heartbeat has run lately, and the mood cannot move without one."
            " If you have not yet, run `pulse install cron` or `pulse install systemd` for this workspace."
        )


def after_uninstall(host: str, changes: Plan, *to_finish: Change | str) -> Plan:
    return _or_else(changes, f"Pulse is not installed in {host}.", to_finish)


def health(
    config: Config, host: str, command: Sequence[str], if_silent: str, install: str
) -> Iterator[Finding]:
    """Whether the installed `command` can run, and when it last did. The command `install` repairs it."""
    if faults := list(launch_faults(host, command, os.environ, install)):
        yield from faults
    elif other := other_workspace(config, command):
        fix = f"to use this one, run `{install}`"
        yield Finding("warning", host, f"installed for another workspace, {other}", fix)
    elif heard := Sessions(config, host).last_heard():
        yield Finding("ok", host, f"installed, and last heard from {span(time.time() - heard)} ago")
    else:
        yield Finding("warning", host, "installed, but it has not sent a message yet", if_silent)


def displacing(config: Config, host: str, command: Sequence[str]) -> list[str]:
    """A host serves one workspace, so changing the installed `command` may take it from another."""
    other = other_workspace(config, command)
    return [f"Note: {host} was installed for another workspace, {other}"] if other else []


def other_workspace(config: Config, command: Sequence[str]) -> str | None:
    """The workspace that `command` names, unless it is this one."""
    named = flag_value(command, "--workspace")
    return named if named and os.path.realpath(named) != os.path.realpath(config.paths.workspace) else None


def _or_else(changes: Plan, unchanged: str, to_finish: Iterable[Change | str]) -> Plan:
    steps = list(changes)
    return [*steps, *to_finish] if steps else [unchanged]
