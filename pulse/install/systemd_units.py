"""A workspace's copies of the units in `systemd/`: their names, their place and their text."""

import contextlib
import os
import re
import shlex
from pathlib import Path

from pulse.config import Config
from pulse.install.environment import one_line, workspace_id
from pulse.install.scheduled_commands import flag_value
from pulse.install.templates import template

TIMER = "pulse-heartbeat.timer"
BEAT = "pulse-heartbeat.service"
DAEMON = "pulse-run.service"
PRESENCE = "pulse-presence.service"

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
