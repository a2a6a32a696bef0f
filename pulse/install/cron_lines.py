"""Writes our crontab line, and reads it and hand-made ones back."""

import os
import re
import shlex
from pathlib import Path

from pulse.base.errors import InputError
from pulse.config import Config
from pulse.install.environment import one_line, workspace_id
from pulse.install.scheduled_commands import flag_value
from pulse.install.templates import template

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


def line_for(config: Config) -> str:
    """Raises InputError."""
    schedule = template("deploy/crontab").read_text().splitlines()[-1].split()[:5]
    *command, log = map(_quoted, one_line([*config.command("beat"), str(config.paths.log)]))
    line = " ".join([*schedule, *command, ">>", log, "2>&1", f"# pulse:{workspace_id(config)}"])
    if len(line.encode()) > _MAX_LINE_BYTES:
        raise InputError(
            f"the crontab line would be longer than cron's {_MAX_LINE_BYTES} bytes;"
            " use shorter paths, or `pulse install systemd`"
        )
    return line


def mark_of(line: str) -> str | None:
    """The workspace id on a line that an install wrote. One that its owner commented out has none."""
    found = _MARK.search(line)
    return found[1] if found and not _is_comment(line) else None


def is_hand_made_beat(line: str) -> bool:
    return not _is_comment(line) and not mark_of(line) and _RUNS_A_BEAT.search(line) is not None


def words_of(line: str) -> list[str]:
    """As the shell would split them; none if its quotes do not match."""
    try:
        return shlex.split(line.replace(_HASH, "'#'"))
    except ValueError:
        return []


def workspace_of(line: str) -> str | None:
    """The workspace that a line names, if it names one."""
    words = words_of(line)
    named = flag_value(words, "--workspace") or flag_value(words, "PULSE_WORKSPACE")
    return named and os.path.expanduser(re.sub(r"^\$(HOME\b|\{HOME\})", lambda _: str(Path.home()), named))


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#")


def _quoted(word: str) -> str:
    """For cron, and then for the shell. Empty quotes after a backslash keep cron from reading an escape."""
    parts = filter(None, re.split("([%#])", word))
    return "".join(_ESCAPES.get(part) or shlex.quote(part).replace("\\", "\\''") for part in parts)
