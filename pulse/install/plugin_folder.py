"""A plugin, copied from `deploy/` into a host's own folder so that the host still loads if Pulse goes."""

import json
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pulse.base import validate
from pulse.base.errors import InputError
from pulse.base.finding import Finding
from pulse.config import Config
from pulse.install import host_report
from pulse.install.templates import template
from pulse.store.files import replace_file

# Tells the plugin how to run Pulse, and marks the folder as ours.
_RECEIPT = "pulse.json"


class PluginFolder:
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
        self, config: Config, if_silent: str, *, command: Sequence[str] | None = None, install: str = ""
    ) -> Iterator[Finding]:
        """For one agent of several, give the `command` that it runs and the `install` command that set it."""
        reinstall = f"run `{install or f'pulse install {self.host}'}`"
        if command is None:
            command = self.receipt().get("command")
        if not command:
            yield Finding("broken", self.host, f"the plugin in {self.path} is missing or damaged", reinstall)
            return
        if not all(self._holds(name, data) for name, data in self._sources().items()):
            yield Finding("warning", self.host, "the plugin is not this release's", reinstall)
        yield from host_report.health(config, self.host, command, if_silent, install=install)

    def install(self, config: Config, *, dry_run: bool, **facts: object) -> Iterator[str]:
        yield from self._displacing(config)
        yield from self.write({"command": config.command("hook", self.host), **facts}, dry_run=dry_run)

    def write(self, receipt: Mapping[str, object], *, dry_run: bool) -> Iterator[str]:
        if self.is_foreign():
            raise InputError(f"{self.path} holds a plugin that is not Pulse's; move it away and try again")
        text = json.dumps({"version": 1, **receipt}, indent=2)
        files = {Path(_RECEIPT): f"{text}\n".encode(), **self._sources()}
        stale = {name: data for name, data in files.items() if not self._holds(name, data)}
        if stale and not dry_run:
            for name, data in stale.items():
                replace_file(self.path / name, data)
        if stale:
            yield f"{'Would write' if dry_run else 'Wrote'} the plugin in {self.path}"

    def uninstall(self, config: Config, settings_changes: Iterable[str], *, dry_run: bool) -> Iterator[str]:
        """The settings change first, so they never name a missing plugin. A foreign plugin is left alone."""
        if self.is_foreign():
            return
        yield from self._displacing(config)
        yield from settings_changes
        if (self.path / _RECEIPT).exists():
            if not dry_run:
                self._remove()
            yield f"{'Would remove' if dry_run else 'Removed'} {self.path}"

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

    def _displacing(self, config: Config) -> list[str]:
        return host_report.displacing(config, self.host, self.receipt().get("command", ()))

    def _sources(self) -> dict[Path, bytes]:
        source = template(f"deploy/{self.host}")
        files = (path for path in sorted(source.rglob("*")) if path.is_file() and path.suffix != ".pyc")
        return {path.relative_to(source): path.read_bytes() for path in files}

    def _holds(self, name: Path, data: bytes) -> bool:
        return (self.path / name).is_file() and (self.path / name).read_bytes() == data
