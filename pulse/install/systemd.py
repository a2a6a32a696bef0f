"""Installs the user units, and starts the timer and, given a token, presence."""

import contextlib
import getpass
import os
import re
import shlex
import textwrap
from collections.abc import Iterator
from pathlib import Path

from pulse.base.errors import Finding, InputError, PulseError
from pulse.config import Config
from pulse.config.credentials import discord_token
from pulse.install import openclaw, schedulers
from pulse.install.changes import Change, Plan, remove_file, write_file
from pulse.install.launch import flag_value, pulse_command, template

TIMER = "pulse-heartbeat.timer"
BEAT = "pulse-heartbeat.service"
DAEMON = "pulse-run.service"
PRESENCE = "pulse-presence.service"
_KINDS = (TIMER, BEAT, DAEMON, PRESENCE)

_LINGERING = Path("/var/lib/systemd/linger")
_REINSTALL = "run `pulse install systemd`"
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
        self.name = kind.replace(".", f"{_suffix_for(config) if suffix is None else suffix}.")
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
        return pulse_command(words)

    def links(self) -> list[Path]:
        """The symbolic links that `systemctl enable` made."""
        return [link for link in _folder().glob(f"*.wants/{self.name}") if link.is_symlink()]


def install(config: Config) -> Plan:
    units = {kind: Unit(config, kind) for kind in _KINDS}
    stale = [unit for unit in units.values() if unit.installed() != unit.wanted()]
    for unit in stale:
        if os.path.lexists(unit.path) and unit.installed() is None:
            raise InputError(f"{unit.path} was not written by Pulse; move it away and try again")
    has_token = schedulers.as_scheduled(discord_token, config) is not None

    if moved := _from_before_a_move(config):
        yield from _remove(moved)
    yield schedulers.prepare_workspace(config)
    for unit in stale:
        text = unit.wanted()
        preview = f"Would write {unit.path}:\n{textwrap.indent(text.rstrip(), '    ')}"
        yield write_file(unit.path, text.encode())._replace(preview=preview)
    if not stale:
        yield f"The units in {units[TIMER].path.parent} are up to date."
    yield from _start(units, stale, via_discord=config.presence_via == "discord", has_token=has_token)

    # An OpenClaw that is on Discord shows the status itself.
    if config.presence_via == "discord" and not has_token and openclaw.presence(config) is None:
        yield f"For presence, put DISCORD_TOKEN in {config.paths.workspace / '.env'} and install again."
    yield from schedulers.as_warnings(
        (*_logout_warning(), *schedulers.abandoned("systemd", other_workspaces(config)))
    )
    yield from schedulers.install_warnings("systemd", config)


def uninstall(config: Config) -> Plan:
    if units := [*_installed(config, _suffix_for(config)), *_from_before_a_move(config)]:
        yield from _remove(units)
    else:
        yield f"systemd has no units for {config.paths.workspace}."
        yield from schedulers.list_others("systemd", other_workspaces(config))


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
        faults = list(schedulers.scheduled_faults("systemd", service.command()))
    except ValueError:
        faults = [
            Finding("warning", "systemd", f"{service.name} was edited, and cannot be checked", _REINSTALL)
        ]
    yield from faults or [_activity(driver, service)]
    yield from _logout_warning()


def other_workspaces(config: Config) -> list[str]:
    """Those that have units of their own."""
    return [
        folder for folder in _installed_workspaces(config).values() if not schedulers.serves(config, folder)
    ]


def _installed(config: Config, suffix: str) -> list[Unit]:
    return [unit for kind in _KINDS if (unit := Unit(config, kind, suffix)).installed()]


def _from_before_a_move(config: Config) -> list[Unit]:
    """This workspace's units under the names that they had at an earlier place."""
    return [
        unit
        for suffix, folder in _installed_workspaces(config).items()
        if suffix != _suffix_for(config) and schedulers.serves(config, folder)
        for unit in _installed(config, suffix)
    ]


def _remove(units: list[Unit]) -> Plan:
    """Units that could never be started must still be removable, so systemctl may fail."""
    yield _command("disable", "--now", *(unit.name for unit in units), optional=True)
    yield from (remove_file(path) for unit in units for path in (*unit.links(), unit.path))
    yield _command("daemon-reload", optional=True)


def _start(units: dict[str, Unit], stale: list[Unit], *, via_discord: bool, has_token: bool) -> Plan:
    presence = units[PRESENCE]
    yield _command("daemon-reload")
    if not via_discord and presence.links():
        yield _command("disable", "--now", presence.name)
    if replaced := [unit.name for unit in stale if unit.links()]:
        yield _command("try-restart", *replaced)
    also = [presence.name] if via_discord and has_token else []
    yield _command("enable", "--now", _beat_unit(units).name, *also)


def _beat_unit(units: dict[str, Unit]) -> Unit:
    """The timer, unless the owner has switched to the daemon."""
    return units[DAEMON if units[DAEMON].links() else TIMER]


def _activity(driver: Unit, service: Unit) -> Finding:
    journal = f"see `journalctl --user -u {service.name}`"
    try:
        state, last_run = (_systemctl("is-active", unit.name) for unit in (driver, service))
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


def _command(*words: str, optional: bool = False) -> Change:
    def run() -> None:
        try:
            _systemctl(*words)
        except PulseError as error:
            if optional:
                raise
            raise PulseError(
                f"the units are written but not started: {error}; try again from a login session,"
                " or run `pulse uninstall systemd` and `pulse install cron`"
            ) from None

    shown = f"systemctl --user {' '.join(words)}"
    return Change(f"Ran {shown}", f"Would run {shown}", run, optional)


def _systemctl(verb: str, *words: str) -> str:
    """What it printed. Raises PulseError."""
    try:
        ended = schedulers.run("systemctl", "--user", verb, *words)
    except FileNotFoundError:
        raise PulseError("there is no systemctl command") from None
    answer = ended.stdout.decode(errors="replace").strip()
    # `is-active` answers "inactive" with a failing status.
    if ended.returncode and not (verb == "is-active" and answer):
        raise PulseError(f"`systemctl --user {verb}` failed ({schedulers.error_text(ended)})")
    return answer


def _installed_workspaces(config: Config) -> dict[str, str]:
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


def _suffix_for(config: Config) -> str:
    """The usual workspace gets the plain names."""
    is_usual = os.path.realpath(config.paths.workspace) == os.path.realpath(Path.home() / ".pulse")
    return "" if is_usual else f"-{schedulers.workspace_id(config)}"


def _exec_line(command: list[str]) -> str:
    prefix = [] if _NOT_IN_A_PROGRAM.isdisjoint(command[0]) else [_ENV]
    return " ".join(map(_quoted, schedulers.one_line([*prefix, *command])))


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w./-]+", word, re.ASCII):
        return word
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%").replace("$", "$$")
    return f'"{escaped}"'
