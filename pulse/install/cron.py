"""Keeps one line for each workspace in the user's crontab. Every other line is kept byte for byte."""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from pulse.base.errors import Finding, InputError, PulseError
from pulse.config import Config
from pulse.install import schedulers
from pulse.install.changes import Change, Plan
from pulse.install.launch import flag_value, pulse_command, same_folder, template

# Under the home folder. macOS keeps cron out of these until it has Full Disk Access.
_PROTECTED_ON_MACOS = (
    "Desktop",
    "Documents",
    "Downloads",
    "Library/Mobile Documents",
    "Library/CloudStorage",
)
# How Vixie's cron and BusyBox's say that there is no crontab yet.
_NO_CRONTAB = ("no crontab", "no such file")
_REINSTALL = "run `pulse install cron`"
# Debian's cron refuses a longer command, and older ones silently cut it short.
_MAX_LINE_BYTES = 990
_MARK = re.compile(r"# pulse:(\w+)\s*$")
# BusyBox's cron ends a line at any #, even in quotes, so the shell has to produce that character.
_HASH = "\"$(printf '\\043')\""
# Outside quotes, an escaped percent sign means the same whether or not cron removes the backslash.
_ESCAPES = {"%": "\\%", "#": _HASH}
# `heartbeat_runner.py`, `-m pulse beat`, or `pulse beat` as the program that is run.
_RUNS_A_BEAT = re.compile(
    r"""heartbeat_runner\b|(-m\s+|/|^\s*(@\w+|(\S+\s+){4}\S+)\s+|(&&|;)\s*)pulse["']?\s+beat\b"""
)


class _NoCronError(PulseError):
    """There is no `crontab` on the PATH."""


def install(config: Config) -> Plan:
    line = _line_for(config)
    try:
        table = _read()
    except _NoCronError:
        table = []
        # A dry run goes on to show the line. A real one stops here, as `_read` fails again.
        yield Change("", "Warning: there is no crontab command here; install cron first.", _read)
    ours = _ours(config, table)
    hand_made = _hand_made(config, table)
    if hand_made and not ours:
        raise InputError(
            f"your crontab already runs this heartbeat ({hand_made[0].strip()}), and a second line would"
            " double the beats; remove it with `crontab -e`, then install again"
        )
    yield schedulers.prepare_workspace(config)
    if ours == [line]:
        yield "The heartbeat is already in your crontab:"
    else:
        place = table.index(ours[0]) if ours else len(table)
        updated = [*table[:place], line, *(entry for entry in table[place:] if entry not in ours)]
        yield Change(
            f"{'Updated this line in' if ours else 'Added this line to'} your crontab:",
            f"Would {'update this line in' if ours else 'add this line to'} your crontab:",
            lambda: _write(updated),
        )
    yield line
    yield from schedulers.install_warnings("cron", config)
    yield from schedulers.as_warnings(
        (*_blocked_on_macos(config), *schedulers.abandoned("cron", other_workspaces(config)))
    )
    yield from schedulers.as_warnings(_doubled(line) for line in table if _may_be_hand_made(config, line))


def uninstall(config: Config) -> Plan:
    try:
        table = _read()
    except _NoCronError:
        table = []
    if not (ours := _ours(config, table)):
        yield f"Your crontab has no heartbeat for {config.paths.workspace} that Pulse installed."
        yield from (f"Remove your own line with `crontab -e`: {line}" for line in _hand_made(config, table))
        yield from schedulers.list_others("cron", other_workspaces(config))
        return
    kept = [entry for entry in table if entry not in ours]
    yield Change("Removed from your crontab:", "Would remove from your crontab:", lambda: _write(kept))
    yield from ours


def findings(config: Config) -> Iterator[Finding]:
    table = _read_if_possible()
    ours, hand_made = _ours(config, table), _hand_made(config, table)
    if ours:
        yield from list(_faults(config, ours[0])) or [
            Finding("ok", "cron", "the heartbeat is in your crontab")
        ]
        yield from map(_doubled, hand_made)
    elif hand_made:
        yield Finding("ok", "cron", "a line of your own runs the heartbeat")
    if ours or hand_made:
        yield from _blocked_on_macos(config)


def other_workspaces(config: Config) -> list[str]:
    """Those that have a line of their own."""
    table = _read_if_possible()
    others = (line for line in table if _mark_of(line) and line not in _ours(config, table))
    return list(filter(None, map(_workspace_of, others)))


def _faults(config: Config, line: str) -> Iterator[Finding]:
    words = _words_of(line)
    try:
        command, log = pulse_command(words[: words.index(">>")]), words[words.index(">>") + 1]
    except (IndexError, ValueError):
        command, log = [], ""
    if not command:
        yield Finding("warning", "cron", "its line was edited, and cannot be checked", _REINSTALL)
    elif (folder := _workspace_of(line)) and not same_folder(folder, config.paths.workspace):
        yield Finding("broken", "cron", f"its line names {folder}, where this workspace was", _REINSTALL)
    elif faults := list(schedulers.scheduled_faults("cron", command)):
        yield from faults
    elif not os.path.isdir(os.path.dirname(log)):
        yield Finding("broken", "cron", f"the folder of {log} is gone, so its line cannot start", _REINSTALL)


def _blocked_on_macos(config: Config) -> Iterator[Finding]:
    on_macos = sys.platform == "darwin"
    if on_macos:
        needed = [path.resolve() for path in (*config.paths, *config.files, Path(sys.prefix), Path(__file__))]
        for name in _PROTECTED_ON_MACOS:
            if any(path.is_relative_to(Path.home().resolve() / name) for path in needed):
                fix = "give /usr/sbin/cron Full Disk Access, or keep Pulse and its workspace elsewhere"
                yield Finding("warning", "cron", f"macOS does not let cron read ~/{name}", fix)


def _doubled(line: str) -> Finding:
    detail = f"a line of your own runs a heartbeat too ({line.strip()})"
    return Finding("warning", "cron", detail, "remove it with `crontab -e`, unless it is another agent's")


def _ours(config: Config, table: list[str]) -> list[str]:
    own_mark = schedulers.workspace_id(config)
    marked = (line for line in table if _mark_of(line))
    return [
        line
        for line in marked
        if _mark_of(line) == own_mark or schedulers.serves(config, _workspace_of(line))
    ]


def _hand_made(config: Config, table: list[str]) -> list[str]:
    """The owner's own lines that run this workspace's beats."""
    usual = str(Path.home() / ".pulse")
    return [
        line
        for line in table
        if _is_hand_made_beat(line) and schedulers.serves(config, _workspace_of(line) or usual)
    ]


def _may_be_hand_made(config: Config, line: str) -> bool:
    """A line that names no workspace may be led to this one by a config file."""
    folder = _workspace_of(line)
    return _is_hand_made_beat(line) and (folder is None or schedulers.serves(config, folder))


def _read_if_possible() -> list[str]:
    try:
        return _read()
    except PulseError:
        return []  # An account that cannot use cron has nothing installed there.


def _read() -> list[str]:
    """Raises rather than guess: a crontab mistaken for empty would be overwritten."""
    listed = _crontab("-l")
    if listed.returncode == 0:
        return os.fsdecode(listed.stdout).removesuffix("\n").split("\n") if listed.stdout else []
    complaint = schedulers.error_text(listed).lower()
    if listed.returncode == 1 and (not listed.stderr or any(words in complaint for words in _NO_CRONTAB)):
        return []
    raise PulseError(f"your crontab could not be read, and is unchanged: {schedulers.error_text(listed)}")


def _write(table: list[str]) -> None:
    written = _crontab("-", os.fsencode("".join(f"{line}\n" for line in table)))
    if written.returncode:
        raise PulseError(f"crontab refused the change: {schedulers.error_text(written)}")


def _crontab(argument: str, table: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    try:
        return schedulers.run("crontab", argument, stdin=table)
    except FileNotFoundError:
        raise _NoCronError(
            "there is no crontab command; install cron, or use `pulse install systemd`"
        ) from None


def _line_for(config: Config) -> str:
    """Raises InputError."""
    schedule = template("deploy/crontab").read_text().splitlines()[-1].split()[:5]
    *command, log = map(_quoted, schedulers.one_line([*config.command("beat"), str(config.paths.log)]))
    line = " ".join([*schedule, *command, ">>", log, "2>&1", f"# pulse:{schedulers.workspace_id(config)}"])
    if len(line.encode()) > _MAX_LINE_BYTES:
        raise InputError(
            f"the crontab line would be longer than cron's {_MAX_LINE_BYTES} bytes;"
            " use shorter paths, or `pulse install systemd`"
        )
    return line


def _mark_of(line: str) -> str | None:
    """The workspace id on a line that an install wrote. One that its owner commented out has none."""
    found = _MARK.search(line)
    return found[1] if found and not _is_comment(line) else None


def _is_hand_made_beat(line: str) -> bool:
    return not _is_comment(line) and not _mark_of(line) and _RUNS_A_BEAT.search(line) is not None


def _words_of(line: str) -> list[str]:
    """As the shell would split them; none if its quotes do not match."""
    try:
        return shlex.split(line.replace(_HASH, "'#'"))
    except ValueError:
        return []


def _workspace_of(line: str) -> str | None:
    """The workspace that a line names, if it names one."""
    words = _words_of(line)
    named = flag_value(words, "--workspace") or flag_value(words, "PULSE_WORKSPACE")
    return named and os.path.expanduser(re.sub(r"^\$(HOME\b|\{HOME\})", lambda _: str(Path.home()), named))


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#")


def _quoted(word: str) -> str:
    """For cron, and then for the shell. Empty quotes after a backslash keep cron from reading an escape."""
    parts = filter(None, re.split("([%#])", word))
    return "".join(_ESCAPES.get(part) or shlex.quote(part).replace("\\", "\\''") for part in parts)
