"""Installs the user units, and starts the timer and, given a token, presence."""

import contextlib
import getpass
import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path

from pulse.base.errors import Finding, InputError, PulseError
from pulse.config import Config
from pulse.config.credentials import discord_token
from pulse.install import openclaw, schedulers
from pulse.install.launch import flag_value, template
from pulse.install.schedulers import (
    COMMAND_TIMEOUT,
    as_scheduled,
    as_warnings,
    one_line,
    scheduled_faults,
    serves,
    workspace_id,
)
from pulse.store.daemons import prepare_for_scheduler
from pulse.store.files import replace_file

_LINGERING = Path("/var/lib/systemd/linger")
_REINSTALL = "run `pulse install systemd`"
TIMER = "pulse-heartbeat.timer"
BEAT = "pulse-heartbeat.service"
DAEMON = "pulse-run.service"
PRESENCE = "pulse-presence.service"
_KINDS = (TIMER, BEAT, DAEMON, PRESENCE)

_HEADER = (
    "# Written by `pulse install systemd`, which replaces it. Make changes with `systemctl --user edit`.\n"
)
# systemd refuses these in the path of a program, or reads them differently there, but not in an argument.
_NOT_IN_A_PROGRAM = frozenset("\"'\\$*?[")
_ENV = "/usr/bin/env"


class Unit:
    """`kind` is the name of its template. `suffix` is that of another workspace's units."""

    def __init__(self, config: Config, kind: str, suffix: str | None = None) -> None:
        self._config, self._kind = config, kind
        self.name = kind.replace(".", f"{suffix_for(config) if suffix is None else suffix}.")
        self.path = _folder() / self.name

    def wanted(self) -> str:
        """The template, filled in. Raises InputError."""
        lines = []
        for line in template(f"systemd/{self._kind}").read_text().splitlines():
            key, _, value = line.partition("=")
            if key == "ExecStart":
                line = f"ExecStart={_exec_line(self._config.command(value.split()[-1]))}"
            elif key == "Conflicts":
                line = f"Conflicts={Unit(self._config, value).name}"
            lines.append(f"{line}\n")
        return _HEADER + "".join(lines)

    def installed(self) -> str | None:
        """Its text, if an install wrote it."""
        text = self.path.read_bytes().decode(errors="replace") if self.path.is_file() else ""
        return text if text.startswith(_HEADER.partition(",")[0]) else None

    def command(self) -> list[str]:
        """What the installed unit runs. Raises ValueError."""
        found = re.search(r"^ExecStart=\s*(\S.*)$", self.installed() or "", re.MULTILINE)
        words = [
            word.replace("%%", "%").replace("$$", "$") for word in shlex.split(found[1] if found else "")
        ]
        return words[words.index("-P") - 1 :]

    def links(self) -> list[Path]:
        """The symbolic links that `systemctl enable` made."""
        return [link for link in _folder().glob(f"*.wants/{self.name}") if link.is_symlink()]


def install(config: Config, *, dry_run: bool) -> Iterator[str]:
    units = {kind: Unit(config, kind) for kind in _KINDS}
    stale = [unit for unit in units.values() if unit.installed() != unit.wanted()]
    for unit in stale:
        if os.path.lexists(unit.path) and unit.installed() is None:
            raise InputError(f"{unit.path} was not written by Pulse; move it away and try again")
    has_token = as_scheduled(discord_token, config) is not None
    steps = _steps(units, stale, via_discord=config.presence_via == "discord", has_token=has_token)

    if moved := _from_before_a_move(config):
        yield from _remove(moved, dry_run=dry_run)
    if not dry_run:
        prepare_for_scheduler(config.paths)
    for unit in stale:
        if dry_run:
            yield f"Would write {unit.path}:"
            yield from (f"    {line}".rstrip() for line in unit.wanted().splitlines())
        else:
            replace_file(unit.path, unit.wanted().encode())
            yield f"Wrote {unit.path}"
    if not stale:
        yield f"The units in {units[TIMER].path.parent} are up to date."
    for step in steps:
        try:
            yield _run_step(step, dry_run=dry_run)
        except PulseError as error:
            raise PulseError(
                f"the units are written but not started: {error}; try again from a login session,"
                " or run `pulse uninstall systemd` and `pulse install cron`"
            ) from None

    # An OpenClaw that is on Discord shows the status itself.
    if config.presence_via == "discord" and not has_token and openclaw.presence(config) is None:
        yield f"For presence, put DISCORD_TOKEN in {config.paths.workspace / '.env'} and install again."
    yield from as_warnings((*_logout_warning(), *schedulers.abandoned("systemd", other_workspaces(config))))
    yield from schedulers.install_warnings("systemd", config)


def uninstall(config: Config, *, dry_run: bool) -> Iterator[str]:
    if units := [*_installed(config, suffix_for(config)), *_from_before_a_move(config)]:
        yield from _remove(units, dry_run=dry_run)
    else:
        yield f"systemd has no units for {config.paths.workspace}."
        yield from schedulers.list_others("systemd", other_workspaces(config))


def other_workspaces(config: Config) -> list[str]:
    """Those that have units of their own."""
    return [folder for folder in installed_workspaces(config).values() if not serves(config, folder)]


def _installed(config: Config, suffix: str) -> list[Unit]:
    return [unit for kind in _KINDS if (unit := Unit(config, kind, suffix)).installed()]


def _from_before_a_move(config: Config) -> list[Unit]:
    """This workspace's units under the names that they had at an earlier place."""
    return [
        unit
        for suffix, folder in installed_workspaces(config).items()
        if suffix != suffix_for(config) and serves(config, folder)
        for unit in _installed(config, suffix)
    ]


def _remove(units: list[Unit], *, dry_run: bool) -> Iterator[str]:
    yield _try_step(["disable", "--now", *(unit.name for unit in units)], dry_run=dry_run)
    for path in [path for unit in units for path in (*unit.links(), unit.path)]:
        if not dry_run:
            path.unlink()
        yield f"{'Would remove' if dry_run else 'Removed'} {path}"
    yield _try_step(["daemon-reload"], dry_run=dry_run)


def findings(config: Config) -> Iterator[Finding]:
    if moved := _from_before_a_move(config):
        yield Finding("broken", "systemd", f"{moved[0].name} is from before this workspace moved", _REINSTALL)
    units = {kind: Unit(config, kind) for kind in _KINDS}
    missing = [unit.name for unit in units.values() if not unit.installed()]
    if len(missing) == len(units):
        return
    driver = _beat_unit(units)
    service = units[BEAT] if driver is units[TIMER] else driver
    if needed := sorted({driver.name, service.name}.intersection(missing)):
        yield Finding("broken", "systemd", f"{needed[0]} is missing", _REINSTALL)
        return
    try:
        faults = list(scheduled_faults("systemd", service.command()))
    except ValueError:
        faults = [
            Finding("warning", "systemd", f"{service.name} was edited, and cannot be checked", _REINSTALL)
        ]
    yield from faults or [_activity(driver, service)]
    yield from _logout_warning()


def _steps(
    units: dict[str, Unit], stale: list[Unit], *, via_discord: bool, has_token: bool
) -> list[list[str]]:
    steps, presence = [["daemon-reload"]], units[PRESENCE]
    if not via_discord and presence.links():
        steps.append(["disable", "--now", presence.name])
    if replaced := [unit.name for unit in stale if unit.links()]:
        steps.append(["try-restart", *replaced])
    steps.append(
        ["enable", "--now", _beat_unit(units).name, *([presence.name] if via_discord and has_token else [])]
    )
    return steps


def _beat_unit(units: dict[str, Unit]) -> Unit:
    """The timer, unless the owner has switched to the daemon."""
    return units[DAEMON if units[DAEMON].links() else TIMER]


def _activity(driver: Unit, service: Unit) -> Finding:
    journal = f"see `journalctl --user -u {service.name}`"
    try:
        state, last_run = (_state(unit) for unit in (driver, service))
    except PulseError as error:
        return Finding("warning", "systemd", f"installed, but {error}", "check from a login session")
    if state in ("inactive", "failed"):
        if not driver.links():
            return Finding("warning", "systemd", f"{driver.name} is not enabled", _REINSTALL)
        return Finding("broken", "systemd", f"{driver.name} is {state}", f"{journal}, then {_REINSTALL}")
    if last_run == "failed":
        return Finding("broken", "systemd", f"the last run of {service.name} failed", journal)
    return Finding("ok", "systemd", f"{driver.name} is {state or 'installed'}")


def _logout_warning() -> Iterator[Finding]:
    if _LINGERING.parent.is_dir() and not (_LINGERING / getpass.getuser()).exists():
        yield Finding(
            "warning", "systemd", "user units stop when you log out", "run `loginctl enable-linger`"
        )


def _run_step(step: list[str], *, dry_run: bool) -> str:
    if not dry_run and (ended := _systemctl(*step)).returncode:
        raise _failure(ended)
    return f"{'Would run' if dry_run else 'Ran'} systemctl --user {' '.join(step)}"


def _try_step(step: list[str], *, dry_run: bool) -> str:
    """Units that could never be started must still be removable."""
    try:
        return _run_step(step, dry_run=dry_run)
    except PulseError as error:
        return f"Warning: {error}"


def _state(unit: Unit) -> str:
    ended = _systemctl("is-active", unit.name)
    if ended.returncode and not ended.stdout.strip():
        raise _failure(ended)
    return ended.stdout.strip()


def _systemctl(*words: str) -> subprocess.CompletedProcess[str]:
    command = ["systemctl", "--user", *words]
    try:
        return subprocess.run(
            command, input="", capture_output=True, errors="replace", timeout=COMMAND_TIMEOUT
        )
    except FileNotFoundError:
        raise PulseError("there is no systemctl command") from None
    except subprocess.TimeoutExpired:
        raise PulseError(f"systemctl did not answer within {COMMAND_TIMEOUT} s") from None


def _failure(ended: subprocess.CompletedProcess[str]) -> PulseError:
    complaint = " ".join(ended.stderr.split())[:300] or f"status {ended.returncode}"
    return PulseError(f"`{' '.join(ended.args[:3])}` failed ({complaint})")


def installed_workspaces(config: Config) -> dict[str, str]:
    """The workspace of each set of units that an install wrote, by the suffix of their names."""
    found, stem = {}, BEAT.partition(".")[0]
    for path in sorted(_folder().glob(f"{stem}*.service")):
        suffix = path.stem.removeprefix(stem)
        with contextlib.suppress(ValueError):
            if folder := flag_value(Unit(config, BEAT, suffix).command(), "--workspace"):
                found[suffix] = folder
    return found


def _folder() -> Path:
    configured = os.environ.get("XDG_CONFIG_HOME", "")
    return (Path(configured) if os.path.isabs(configured) else Path.home() / ".config") / "systemd" / "user"


def suffix_for(config: Config) -> str:
    """The usual workspace gets the plain names."""
    is_usual = os.path.realpath(config.paths.workspace) == os.path.realpath(Path.home() / ".pulse")
    return "" if is_usual else f"-{workspace_id(config)}"


def _exec_line(command: list[str]) -> str:
    prefix = [] if _NOT_IN_A_PROGRAM.isdisjoint(command[0]) else [_ENV]
    return " ".join(map(_quoted, one_line([*prefix, *command])))


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w./-]+", word, re.ASCII):
        return word
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%").replace("$", "$$")
    return f'"{escaped}"'
