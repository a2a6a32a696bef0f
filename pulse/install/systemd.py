"""Installs the user units, and starts the timer and, given a token, presence."""

import getpass
import os
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pulse.base.errors import Finding, InputError, PulseError
from pulse.config import Config
from pulse.config.credentials import discord_token
from pulse.install import Change, Plan, flag_value, pulse_command, remove_file, template, write_file
from pulse.install.openclaw import OpenClaw
from pulse.install.schedulers import Scheduler, as_scheduled, error_text, one_line, run

TIMER = "pulse-heartbeat.timer"
BEAT = "pulse-heartbeat.service"
DAEMON = "pulse-run.service"
PRESENCE = "pulse-presence.service"
_KINDS = (TIMER, BEAT, DAEMON, PRESENCE)

_LINGERING = Path("/var/lib/systemd/linger")
_MARK = "# Written by `pulse install systemd`"
_HEADER = f"{_MARK}, which replaces it. Make changes with `systemctl --user edit`.\n"
# systemd refuses these in the path of a program, or reads them differently there, but not in an argument.
_NOT_IN_A_PROGRAM = frozenset("\"'\\$*?[")


class Unit(NamedTuple):
    """`kind` is the name of its template, and `suffix` tells whose it is."""

    kind: str
    suffix: str = ""

    @property
    def name(self) -> str:
        return self.kind.replace(".", f"{self.suffix}.")

    @property
    def path(self) -> Path:
        return _folder() / self.name

    def wanted(self, config: Config) -> str:
        """The template, filled in. Raises InputError."""
        lines = []
        for line in template(f"systemd/{self.kind}").read_text().splitlines():
            key, _, value = line.partition("=")
            if key == "ExecStart":
                line = f"ExecStart={_exec_line(config.command(value.split()[-1]))}"
            elif key == "Conflicts":
                line = f"Conflicts={Unit(value, self.suffix).name}"
            lines.append(f"{line}\n")
        return _HEADER + "".join(lines)

    def installed(self) -> str:
        """Its text, if an install wrote it."""
        text = self.path.read_bytes().decode(errors="replace") if self.path.is_file() else ""
        return text if text.startswith(_MARK) else ""

    def command(self) -> list[str]:
        """What the installed unit runs; nothing if an edit has made that unclear."""
        found = re.search(r"^ExecStart=\s*(\S.*)$", self.installed(), re.MULTILINE)
        return pulse_command(found[1].replace("%%", "%").replace("$$", "$")) if found else []

    def links(self) -> list[Path]:
        """The symbolic links that `systemctl enable` made."""
        return [link for link in _folder().glob(f"*.wants/{self.name}") if link.is_symlink()]


class Systemd(Scheduler):
    name = "systemd"

    def __init__(self, config: Config, agent: str | None = None) -> None:
        super().__init__(config, agent)
        # The usual workspace gets the plain names.
        self.suffix = "" if self.is_here(str(Path.home() / ".pulse")) else f"-{self.workspace_id}"
        self._units = [Unit(kind, self.suffix) for kind in _KINDS]
        timer, beat, daemon, self._presence = self._units
        # The timer starts the beats, unless the owner has switched to the daemon.
        self._driver, self._service = (daemon, daemon) if daemon.links() else (timer, beat)

    def install(self) -> Plan:
        if moved := self._from_before_a_move():
            yield from _remove(moved)
        yield self.prepare_workspace()
        stale = [unit for unit in self._units if unit.installed() != unit.wanted(self.config)]
        for unit in stale:
            if os.path.lexists(unit.path) and not unit.installed():
                raise InputError(f"{unit.path} was not written by Pulse; move it away and try again")
            text = unit.wanted(self.config)
            preview = f"Would write {unit.path}:\n{textwrap.indent(text.rstrip(), '    ')}"
            yield write_file(unit.path, text.encode())._replace(preview=preview)
        if not stale:
            yield f"The units in {_folder()} are up to date."
        yield from self._start(stale)
        yield from self.warnings(*self._logout_warning())

    def uninstall(self) -> Plan:
        if units := [*filter(Unit.installed, self._units), *self._from_before_a_move()]:
            return _remove(units)
        return [f"systemd has no units for {self.config.paths.workspace}.", *self.list_others()]

    def findings(self) -> Iterator[Finding]:
        if moved := self._from_before_a_move():
            yield self.broken(f"{moved[0].name} is from before this workspace moved")
        if not any(map(Unit.installed, self._units)):
            return
        if missing := [unit for unit in (self._service, self._driver) if not unit.installed()]:
            yield self.broken(f"{missing[0].name} is missing")
        elif command := self._service.command():
            yield from list(self.launch_faults(command)) or [self._activity()]
        else:
            yield self.warning(f"{self._service.name} was edited, and cannot be checked")
        yield from self._logout_warning()

    def is_installed(self) -> bool:
        return any(map(Unit.installed, self._units)) or bool(self._from_before_a_move())

    def other_workspaces(self) -> list[str]:
        return [folder for _, folder in _installed_workspaces() if not self.owns(folder)]

    def _from_before_a_move(self) -> list[Unit]:
        """This workspace's units under the names that they had at an earlier place."""
        earlier = {suffix for suffix, folder in _installed_workspaces() if self.owns(folder)} - {self.suffix}
        units = (Unit(kind, suffix) for suffix in sorted(earlier) for kind in _KINDS)
        return list(filter(Unit.installed, units))

    def _start(self, stale: list[Unit]) -> Plan:
        via_discord = self.config.presence_via == "discord"
        yield _command("daemon-reload")
        if not via_discord and self._presence.links():
            yield _command("disable", "--now", self._presence.name)
        if replaced := [unit.name for unit in stale if unit.links()]:
            yield _command("try-restart", *replaced)
        token = as_scheduled(discord_token, self.config)
        also = [self._presence.name] if via_discord and token else []
        yield _command("enable", "--now", self._driver.name, *also)
        # An OpenClaw that is on Discord shows the status itself.
        if via_discord and not token and OpenClaw(self.config).presence() is None:
            dotenv = self.config.paths.workspace / ".env"
            yield f"For presence, put DISCORD_TOKEN in {dotenv} and install again."

    def _activity(self) -> Finding:
        driver, service = self._driver, self._service
        journal = f"see `journalctl --user -u {service.name}`"
        try:
            state, last_run = (_systemctl("is-active", unit.name) for unit in (driver, service))
        except PulseError as error:
            return self.warning(f"installed, but {error}", "check from a login session")
        if state in ("inactive", "failed"):
            if not driver.links():
                return self.warning(f"{driver.name} is not enabled")
            return self.broken(f"{driver.name} is {state}", f"{journal}, then {self.reinstall}")
        if last_run == "failed":
            return self.broken(f"the last run of {service.name} failed", journal)
        return self.ok(f"{driver.name} is {state or 'installed'}")

    def _logout_warning(self) -> Iterator[Finding]:
        if _LINGERING.parent.is_dir() and not (_LINGERING / getpass.getuser()).exists():
            yield self.warning("user units stop when you log out", "run `loginctl enable-linger`")


def _remove(units: list[Unit]) -> Plan:
    """Units that could never be started must still be removable, so systemctl may fail."""
    yield _command("disable", "--now", *(unit.name for unit in units), may_fail=True)
    yield from (remove_file(path) for unit in units for path in (*unit.links(), unit.path))
    yield _command("daemon-reload", may_fail=True)


def _command(*words: str, may_fail: bool = False) -> Change:
    def make() -> str | None:
        try:
            _systemctl(*words)
        except PulseError as error:
            if may_fail:
                return f"Warning: {error}"
            fix = "try again from a login session, or run `pulse uninstall systemd` and `pulse install cron`"
            raise PulseError(f"the units are written but not started: {error}; {fix}") from None
        return None

    shown = f"systemctl --user {' '.join(words)}"
    return Change(f"Ran {shown}", f"Would run {shown}", make)


def _systemctl(verb: str, *words: str) -> str:
    """What it printed. Raises PulseError."""
    ended = run("systemctl", "--user", verb, *words)
    answer = ended.stdout.decode(errors="replace").strip()
    # `is-active` answers "inactive" with a failing status.
    if ended.returncode and not (verb == "is-active" and answer):
        raise PulseError(f"`systemctl --user {verb}` failed ({error_text(ended)})")
    return answer


def _installed_workspaces() -> Iterator[tuple[str, str]]:
    """The suffix and the workspace of each set of units that an install wrote."""
    for path in sorted(_folder().glob(Unit(BEAT, "*").name)):
        suffix = path.stem.removeprefix(Path(BEAT).stem)
        if folder := flag_value(Unit(BEAT, suffix).command(), "--workspace"):
            yield suffix, folder


def _folder() -> Path:
    configured = os.environ.get("XDG_CONFIG_HOME", "")
    return (Path(configured) if os.path.isabs(configured) else Path.home() / ".config") / "systemd" / "user"


def _exec_line(command: list[str]) -> str:
    prefix = [] if _NOT_IN_A_PROGRAM.isdisjoint(command[0]) else ["/usr/bin/env"]
    return " ".join(map(_quoted, one_line([*prefix, *command])))


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w./-]+", word, re.ASCII):
        return word
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%").replace("$", "$$")
    return f'"{escaped}"'
