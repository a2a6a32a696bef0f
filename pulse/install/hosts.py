"""What the installers of hosts share: an edit of the host's settings, a copied plugin, and the report."""

import glob
import json
import shutil
import time
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from pulse.base.clock import STALE_AFTER, span
from pulse.base.errors import Finding, InputError
from pulse.base.validate import decode, lookup, parse_json, record
from pulse.install import Change, Installer, Plan, flag_value, remove_file, template, write_file
from pulse.store.sessions import Sessions
from pulse.store.state import StateStore

Edit = Callable[[str], str]

# OpenClaw's own limit for a part of its configuration, and far above any real settings file.
_MAX_BYTES = 2 * 1024 * 1024
_BACKUP = ".pulse-backup"
_RECEIPT = "pulse.json"


class SettingsFile:
    """A host's own settings: read when first needed, changed in one replace, and backed up first.

    `blank` stands in for a file that is missing or empty. A ValueError from `parse` or from an edit becomes
    an InputError that names the file.
    """

    def __init__(self, path: Path, parse: Callable[[str], Any], blank: str = "{}\n") -> None:
        self.path, self._parse, self._blank = path, parse, blank

    @cached_property
    def _saved(self) -> bytes | None:
        return _bytes_of(self.path)

    @cached_property
    def text(self) -> str:
        with self._refusing():
            return self._text_of(self._saved)

    @cached_property
    def parsed(self) -> Any:
        with self._refusing():
            return self._parse(self.text)

    def at(self, key: str) -> Any:
        """The value of a dotted key, or None."""
        return lookup(self.parsed, *key.split("."))

    def after(self, edit: Edit) -> str:
        with self._refusing():
            return edit(self.text)

    def install(self, add: Edit) -> Plan:
        if (text := self.after(add)) == self.text:
            return
        if self._saved is not None and self._saved not in map(_bytes_of, self._backups()):
            names = (f"{self.path.name}{_BACKUP}{f'-{number}' if number > 1 else ''}" for number in count(1))
            backup = next(path for path in map(self.path.with_name, names) if not path.exists())
            keep = write_file(backup, self._saved).make
            yield Change(f"Kept a backup in {backup}", f"Would keep a backup in {backup}", keep)
        yield self._write(text)

    def uninstall(self, add: Edit, remove: Edit) -> Plan:
        """If nobody has touched the file since `add` did, it goes back to the very text it had."""
        if (text := self.after(remove)) == self.text:
            return
        backups = self._backups()
        for earlier in (*map(_bytes_of, backups), None):
            with suppress(ValueError, RecursionError):
                if add(before := self._text_of(earlier)) == self.text and remove(before) == before:
                    text = before
                    break
        if text == self._blank and not backups and not self.path.is_symlink():
            yield remove_file(self.path, ", which held nothing else")
        else:
            yield self._write(text)

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, RecursionError) as error:
            fault = error if isinstance(error, ValueError) else "nested too deeply"
            raise InputError(f"{self.path}: {fault}; fix it and try again") from None

    def _write(self, text: str) -> Change:
        line_end = "\r\n" if b"\r\n" in (self._saved or b"") else "\n"
        # Half of an emoji, which JSON can hold but UTF-8 cannot, goes back to being an escape.
        return write_file(self.path, text.replace("\n", line_end).encode(errors="backslashreplace"))

    def _backups(self) -> list[Path]:
        """The newest first."""
        backups = self.path.parent.glob(f"{glob.escape(self.path.name)}{_BACKUP}*")
        return sorted(backups, key=lambda path: path.stat().st_mtime, reverse=True)

    def _text_of(self, saved: bytes | None) -> str:
        if saved and len(saved) > _MAX_BYTES:
            raise ValueError(f"larger than {_MAX_BYTES >> 20} MiB")
        text = decode(saved or b"")
        return text if text.strip() else self._blank


def _bytes_of(path: Path) -> bytes | None:
    with suppress(FileNotFoundError), path.open("rb") as file:
        return file.read(_MAX_BYTES + 1)
    return None


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


class HostInstaller(Installer):
    settings: SettingsFile
    to_finish: str
    """What the person must do before the host takes up a change."""

    @property
    @abstractmethod
    def command(self) -> Sequence[str]:
        """By which the host runs Pulse now, for whatever workspace; empty if it does not."""

    def is_installed(self) -> bool:
        try:
            return bool(self.command) and not self.other_workspace(self.command)
        except (InputError, OSError):
            return False  # `findings` reports it.

    def other_workspace(self, command: Sequence[str]) -> str | None:
        """The workspace that `command` names, unless it is this one."""
        named = flag_value(command, "--workspace")
        return named if named and not self.is_here(named) else None

    def installing(self, changes: Plan, *notes: Change | str) -> Plan:
        """The changes, then what is left for the person to do."""
        steps = self._reported(changes, (*notes, f"To finish, {self.to_finish}."))
        yield from steps or [f"Pulse is already installed in {self.name}."]
        host, switches = self.config.hosts[self.name], {True: "on", False: "off", "always": "always"}
        yield (
            f"Mood: {switches[host.mood]}. Router: {switches[host.router]}. Governor: {host.governor}."
            f" Set under hosts.{self.name} in {self.config.paths.workspace / 'config.json'}"
        )
        last_beat = StateStore(self.config).peek().last_beat
        if host.mood and (last_beat is None or time.time() - last_beat > STALE_AFTER):
            yield (
                "No heartbeat has run lately, and the mood cannot move without one. If you have not yet,"
                " run `pulse install cron` or `pulse install systemd` for this workspace."
            )

    def uninstalling(self, changes: Plan, *notes: Change | str) -> Plan:
        return self._reported(changes, notes) or [f"Pulse is not installed in {self.name}."]

    def _reported(self, changes: Plan, notes: Plan) -> list[Change | str]:
        """Empty if nothing changes. A host serves one workspace, so a change may take it from another."""
        if not (steps := list(changes)):
            return []
        if other := self.other_workspace(self.command):
            whose = f"{self.name}'s agent {self.agent}" if self.agent else self.name
            steps.insert(0, f"Note: {whose} was installed for another workspace, {other}")
        return [*steps, *notes]

    def health(self) -> Iterator[Finding]:
        """Whether the installed command can run, and when it last did."""
        if faults := list(self.launch_faults(self.command)):
            yield from faults
        elif other := self.other_workspace(self.command):
            fix = f"to use this one, {self.reinstall}"
            yield self.warning(f"installed for another workspace, {other}", fix)
        elif heard := Sessions(self.config, self.name).last_heard():
            yield self.ok(f"installed, and last heard from {span(time.time() - heard)} ago")
        else:
            yield self.warning("installed, but it has not sent a message yet", self.to_finish)


class Assignment(NamedTuple):
    """The command that runs the hook on an agent's workspace, and whether that mood is the Discord status."""

    command: tuple[str, ...] = ()
    presence: bool = False


class Receipt(NamedTuple):
    """`pulse.json`, which tells a plugin how to run Pulse, and marks its folder as ours."""

    command: tuple[str, ...] = ()
    presence: bool = False
    agents: Mapping[str, Assignment] = {}
    """OpenClaw's agents that have a workspace of their own."""
    granted_presence: bool = False
    """It was we who let OpenClaw set the Discord status, so an uninstall takes that back."""
    other_profiles_only: bool = False
    """This copy serves Hermes's other profiles, and not its own."""


class PluginInstaller(HostInstaller):
    """Copies a plugin from `deploy/` into the host's `folder`, so that the host still loads if Pulse goes."""

    has_agents = True
    folder: Path

    @cached_property
    def receipt(self) -> Receipt:
        """An empty one if it is missing or damaged."""
        try:
            return record(Receipt)(parse_json(decode((self.folder / _RECEIPT).read_bytes())))
        except (OSError, ValueError):
            return Receipt()

    def is_foreign(self) -> bool:
        return self.folder.is_dir() and any(self.folder.iterdir()) and not (self.folder / _RECEIPT).exists()

    def write_plugin(self, receipt: Mapping[str, object]) -> Plan:
        if self.is_foreign():
            raise InputError(f"{self.folder} holds a plugin that is not Pulse's; move it away and try again")
        text = json.dumps({"version": 1, **receipt}, indent=2)
        stale = self._stale({Path(_RECEIPT): f"{text}\n".encode(), **self._sources()})
        # The files are written without a word, and reported together.
        for name, data in stale.items():
            yield Change("", "", write_file(self.folder / name, data).make)
        if stale:
            yield Change(f"Wrote the plugin in {self.folder}", f"Would write the plugin in {self.folder}")

    def remove_plugin(self, add: Edit, remove: Edit) -> Plan:
        """The settings change first, so they never name a missing plugin. A foreign plugin is left alone."""
        if not self.is_foreign():
            yield from self.settings.uninstall(add, remove)
        if (self.folder / _RECEIPT).exists():
            yield Change(f"Removed {self.folder}", f"Would remove {self.folder}", self._remove)

    def health(self) -> Iterator[Finding]:
        if not self.command:
            yield self.broken(f"the plugin in {self.folder} is missing or damaged")
            return
        if self._stale(self._sources()):
            yield self.warning("the plugin is not this release's")
        yield from super().health()

    def _sources(self) -> dict[Path, bytes]:
        source = template(f"deploy/{self.name}")
        files = (path for path in sorted(source.rglob("*")) if path.is_file() and path.suffix != ".pyc")
        return {path.relative_to(source): path.read_bytes() for path in files}

    def _stale(self, files: Mapping[Path, bytes]) -> dict[Path, bytes]:
        return {name: data for name, data in files.items() if _bytes_of(self.folder / name) != data}

    def _remove(self) -> None:
        """A link may lead into the owner's dotfiles, so only the plugin's own files are removed there."""
        if not self.folder.is_symlink():
            shutil.rmtree(self.folder)
            return
        for name in {_RECEIPT, "__pycache__", *(name.parts[0] for name in self._sources())}:
            if (path := self.folder / name).is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
        self.folder.unlink()
