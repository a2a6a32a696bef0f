"""Keeps one line for each workspace in the user's crontab. Every other line is kept byte for byte."""

import os
import shlex
import subprocess
from collections.abc import Iterator

from pulse.base.errors import InputError, PulseError
from pulse.config import Config
from pulse.doctor.finding import Finding
from pulse.install.templates import template
from pulse.scheduling.environment import PATIENCE, caveats, one_line, scheduled_faults, workspace_id
from pulse.store.scheduling import touch_log

# Debian's cron refuses a longer command, and older ones cut it short without a word.
_MAX_LINE_BYTES = 990
# How Vixie's cron and BusyBox's say that there is no crontab yet.
_NO_CRONTAB = ("no crontab", "no such file")
_REINSTALL = "run `pulse install cron`"


def install(config: Config, *, dry_run: bool) -> Iterator[str]:
    line = _line(config)
    try:
        table = _read()
    except _NoCronError:
        if not dry_run:
            raise
        table = []
        yield "Warning: there is no crontab command here; install cron first."
    ours = _ours(config, table)
    if not dry_run:
        touch_log(config.paths)
    if ours == [line]:
        yield "The heartbeat is already in your crontab:"
    elif dry_run:
        yield f"Would {'update this line in' if ours else 'add this line to'} your crontab:"
    else:
        place = table.index(ours[0]) if ours else len(table)
        _write([*table[:place], line, *(entry for entry in table[place:] if entry not in ours)])
        yield f"{'Updated this line in' if ours else 'Added this line to'} your crontab:"
    yield line
    yield from caveats("cron", config)


def uninstall(config: Config, *, dry_run: bool) -> Iterator[str]:
    try:
        table = _read()
    except _NoCronError:
        table = []
    if not (ours := _ours(config, table)):
        yield f"Your crontab has no heartbeat for {config.paths.workspace}."
        return
    if not dry_run:
        _write([entry for entry in table if entry not in ours])
    yield f"{'Would remove' if dry_run else 'Removed'} from your crontab:"
    yield from ours


def findings(config: Config) -> Iterator[Finding]:
    try:
        ours = _ours(config, _read())
    except PulseError:
        return  # An account that cannot use cron has nothing installed there.
    if not ours:
        return
    try:
        words = shlex.split(ours[0])
        command, log = words[words.index("-P") - 1 : words.index(">>")], words[words.index(">>") + 1]
    except (IndexError, ValueError):
        command = []
    if not command:
        yield Finding("warning", "cron", "its line was edited, and cannot be checked", _REINSTALL)
    elif faults := list(scheduled_faults("cron", command)):
        yield from faults
    elif not os.path.isdir(os.path.dirname(log)):
        yield Finding("broken", "cron", f"the folder of {log} is gone, so its line cannot start", _REINSTALL)
    else:
        yield Finding("ok", "cron", "the heartbeat is in your crontab")


def _line(config: Config) -> str:
    schedule = template("deploy/crontab").read_text().splitlines()[-1].split()[:5]
    *command, log = map(_quoted, one_line([*config.command("beat"), str(config.paths.log)]))
    line = " ".join([*schedule, *command, ">>", log, "2>&1", _mark(config)])
    if len(line.encode()) > _MAX_LINE_BYTES:
        raise InputError(
            f"the crontab line would be longer than cron's {_MAX_LINE_BYTES} bytes;"
            " use shorter paths, or `pulse install systemd`"
        )
    return line


def _quoted(word: str) -> str:
    """For cron, and then for the shell.

    A percent sign is escaped outside the quotes, where it means the same whether or not cron takes the
    backslash. Empty quotes follow a real backslash, so that cron cannot read it as an escape.
    """
    parts = (shlex.quote(part).replace("\\", "\\''") if part else "" for part in word.split("%"))
    return "\\%".join(parts)


def _mark(config: Config) -> str:
    return f"# pulse:{workspace_id(config)}"


def _ours(config: Config, table: list[str]) -> list[str]:
    """A line that its owner has commented out is theirs."""
    mark = _mark(config)
    return [line for line in table if line.rstrip().endswith(mark) and not line.lstrip().startswith("#")]


class _NoCronError(PulseError):
    """There is no `crontab` on the PATH."""


def _read() -> list[str]:
    """Raises rather than guess: a crontab mistaken for empty would be overwritten."""
    listed = _crontab("-l")
    if listed.returncode == 0:
        return os.fsdecode(listed.stdout).removesuffix("\n").split("\n") if listed.stdout else []
    complaint = _complaint(listed).lower()
    if listed.returncode == 1 and (not listed.stderr or any(words in complaint for words in _NO_CRONTAB)):
        return []
    raise PulseError(f"your crontab could not be read, and is unchanged: {_complaint(listed)}")


def _write(table: list[str]) -> None:
    written = _crontab("-", os.fsencode("".join(f"{line}\n" for line in table)))
    if written.returncode:
        raise PulseError(f"crontab refused the change: {_complaint(written)}")


def _crontab(argument: str, table: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(["crontab", argument], input=table, capture_output=True, timeout=PATIENCE)
    except FileNotFoundError:
        raise _NoCronError(
            "there is no crontab command; install cron, or use `pulse install systemd`"
        ) from None
    except subprocess.TimeoutExpired:
        raise PulseError(f"crontab did not answer within {PATIENCE} s") from None


def _complaint(ended: subprocess.CompletedProcess[bytes]) -> str:
    return " ".join(ended.stderr.decode(errors="replace").split())[:300] or f"status {ended.returncode}"
