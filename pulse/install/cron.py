"""Keeps one line for each workspace in the user's crontab. Every other line is kept byte for byte."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pulse.base.errors import Finding, InputError, PulseError
from pulse.config import Config
from pulse.install import Change, Plan, flag_value, pulse_command, shell_words, template
from pulse.install.schedulers import Scheduler, error_text, one_line, run

# macOS keeps cron out of these home folders until it has Full Disk Access.
_PROTECTED = ("Desktop", "Documents", "Downloads", "Library/Mobile Documents", "Library/CloudStorage")
# How Vixie's cron and BusyBox's say that there is no crontab yet.
_NO_CRONTAB = re.compile(rb"no crontab|no such file|\A\Z", re.IGNORECASE)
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


class _Beat(NamedTuple):
    """A line that runs beats. It has a workspace id as its `mark` if an install wrote it."""

    line: str
    mark: str | None
    workspace: str | None


class Cron(Scheduler):
    name = "cron"

    def __init__(self, config: Config, agent: str | None = None) -> None:
        super().__init__(config, agent)
        self._table, self._unreadable = [], None
        try:
            self._table = _read()
        except (PulseError, OSError) as error:
            self._unreadable = error  # To the doctor, an account that cannot use cron has nothing there.
        self._beats = list(_beats_in(self._table))
        self._ours = [beat for beat in self._beats if beat.mark and self._serves_us(beat)]
        self._hand_made = [beat for beat in self._beats if not beat.mark and self._serves_us(beat)]

    def install(self) -> Plan:
        line, ours = self._wanted(), [beat.line for beat in self._ours]
        if self._unreadable:
            raise self._unreadable
        if self._hand_made and not ours:
            raise InputError(
                f"your crontab already runs this heartbeat ({self._hand_made[0].line.strip()}), and a second"
                " line would double the beats; remove it with `crontab -e`, then install again"
            )
        if not shutil.which("crontab"):  # A dry run goes on to show the line.
            yield Change("", "Warning: there is no crontab command here; install cron first.", _refuse)
        yield self.prepare_workspace()
        if ours == [line]:
            yield "The heartbeat is already in your crontab:"
        elif ours:
            yield self._write(line, "Updated this line in", "Would update this line in")
        else:
            yield self._write(line, "Added this line to", "Would add this line to")
        yield line
        # A line that names no workspace may be led to this one by a config file.
        unsure = [beat for beat in self._beats if not (beat.mark or beat.workspace or self._serves_us(beat))]
        yield from self.warnings(*self._blocked_on_macos(), *map(self._doubled, self._hand_made + unsure))

    def uninstall(self) -> Plan:
        if self._unreadable:
            raise self._unreadable
        if self._ours:
            yield self._write(None, "Removed from", "Would remove from")
            yield from (beat.line for beat in self._ours)
        else:
            yield f"Your crontab has no heartbeat for {self.config.paths.workspace} that Pulse installed."
            yield from (f"Remove your own line with `crontab -e`: {beat.line}" for beat in self._hand_made)
            yield from self.list_others()

    def findings(self) -> Iterator[Finding]:
        if self._ours:
            yield from self._health(self._ours[0])
            yield from map(self._doubled, self._hand_made)
        elif self._hand_made:
            yield self.ok("a line of your own runs the heartbeat")
        if self.is_installed():
            yield from self._blocked_on_macos()

    def is_installed(self) -> bool:
        return bool(self._ours or self._hand_made)

    def other_workspaces(self) -> list[str]:
        return [one.workspace for one in self._beats if one.mark and one.workspace and one not in self._ours]

    def _serves_us(self, beat: _Beat) -> bool:
        if beat.mark:
            return beat.mark == self.workspace_id or bool(beat.workspace and self.owns(beat.workspace))
        return self.owns(beat.workspace or str(Path.home() / ".pulse"))

    def _wanted(self) -> str:
        """Raises InputError."""
        schedule = template("deploy/crontab").read_text().splitlines()[-1].split()[:5]
        *command, log = map(_quoted, one_line([*self.config.command("beat"), str(self.config.paths.log)]))
        line = " ".join([*schedule, *command, ">>", log, "2>&1", f"# pulse:{self.workspace_id}"])
        if len(line.encode()) > _MAX_LINE_BYTES:
            raise InputError(
                f"the crontab line would be longer than cron's {_MAX_LINE_BYTES} bytes;"
                " use shorter paths, or `pulse install systemd`"
            )
        return line

    def _write(self, line: str | None, done: str, preview: str) -> Change:
        """Our lines go, and `line` takes the place of the first."""
        ours = [beat.line for beat in self._ours]
        table = [other for other in self._table if other not in ours]
        if line:
            table.insert(self._table.index(ours[0]) if ours else len(table), line)

        def write() -> None:
            written = run("crontab", "-", stdin=os.fsencode("".join(f"{entry}\n" for entry in table)))
            if written.returncode:
                raise PulseError(f"crontab refused the change: {error_text(written)}")

        return Change(f"{done} your crontab:", f"{preview} your crontab:", write)

    def _health(self, beat: _Beat) -> Iterator[Finding]:
        command = pulse_command(beat.line.replace(_HASH, "'#'"))
        if not (log := flag_value(command, ">>")):
            yield self.warning("its line was edited, and cannot be checked")
        elif beat.workspace and not self.is_here(beat.workspace):
            yield self.broken(f"its line names {beat.workspace}, where this workspace was")
        elif faults := list(self.launch_faults(command)):
            yield from faults
        elif not os.path.isdir(os.path.dirname(log)):
            yield self.broken(f"the folder of {log} is gone, so its line cannot start")
        else:
            yield self.ok("the heartbeat is in your crontab")

    def _doubled(self, beat: _Beat) -> Finding:
        detail = f"a line of your own runs a heartbeat too ({beat.line.strip()})"
        return self.warning(detail, "remove it with `crontab -e`, unless it is another agent's")

    def _blocked_on_macos(self) -> Iterator[Finding]:
        needed = (*self.config.paths, *self.config.files, Path(sys.prefix), Path(__file__))
        for name in _PROTECTED if sys.platform == "darwin" else ():
            if any(path.resolve().is_relative_to(Path.home().resolve() / name) for path in needed):
                fix = "give /usr/sbin/cron Full Disk Access, or keep Pulse and its workspace elsewhere"
                yield self.warning(f"macOS does not let cron read ~/{name}", fix)


def _read() -> list[str]:
    """Raises rather than guess: a crontab mistaken for empty would be overwritten."""
    if not shutil.which("crontab"):
        return []
    listed = run("crontab", "-l")
    if listed.returncode == 0:
        return os.fsdecode(listed.stdout).removesuffix("\n").split("\n") if listed.stdout else []
    if listed.returncode == 1 and _NO_CRONTAB.search(listed.stderr):
        return []
    raise PulseError(f"your crontab could not be read, and is unchanged: {error_text(listed)}")


def _refuse() -> None:
    raise PulseError("there is no crontab command; install cron, or use `pulse install systemd`")


def _beats_in(table: list[str]) -> Iterator[_Beat]:
    for line in table:
        mark = _MARK.search(line)
        if (mark or _RUNS_A_BEAT.search(line)) and not line.lstrip().startswith("#"):
            words = shell_words(line.replace(_HASH, "'#'"))
            if folder := flag_value(words, "--workspace") or flag_value(words, "PULSE_WORKSPACE"):
                folder = os.path.expanduser(re.sub(r"^\$(HOME\b|\{HOME\})", "~", folder))
            yield _Beat(line, mark[1] if mark else None, folder)


def _quoted(word: str) -> str:
    """For cron, and then for the shell. Empty quotes after a backslash keep cron from reading an escape."""
    parts = filter(None, re.split("([%#])", word))
    return "".join(_ESCAPES.get(part) or shlex.quote(part).replace("\\", "\\''") for part in parts)
