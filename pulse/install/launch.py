"""The commands that an install writes down: their templates, their flags, and whether they still start."""

import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from pulse.base.errors import Finding

# Many times the slowest cold start of an interpreter.
_START_SECONDS = 60
_PACKAGE = Path(__file__).resolve().parents[1]


def launch_faults(
    target: str, command: Sequence[str], environment: Mapping[str, str], install: str
) -> Iterator[Finding]:
    """`command` is as `Config.command` makes one, and `environment` is what `target` gives it.

    `install` is the command that repairs it.
    """
    interpreter, reinstall = command[0], f"run `{install}`"
    if not os.access(interpreter, os.X_OK):
        yield Finding("broken", target, f"its interpreter, {interpreter}, is gone", reinstall)
    elif not _imports_pulse(interpreter, environment):
        detail = f"{interpreter} cannot import Pulse when {target} starts it"
        yield Finding("broken", target, detail, f"install Pulse there with pip, then {reinstall}")
    if (file := flag_value(command, "--config")) and not Path(file).exists():
        yield Finding("broken", target, f"its config file, {file}, is gone", reinstall)


def pulse_command(words: list[str]) -> list[str]:
    """The words from the interpreter on, without what a shell or `env` has before it. Raises ValueError."""
    return words[words.index("-P") - 1 :]


def _imports_pulse(interpreter: str, environment: Mapping[str, str]) -> bool:
    probe = [interpreter, "-P", "-B", "-c", "import dotenv, pulse.cli.beat, pulse.cli.hook"]
    try:
        subprocess.run(
            probe, env=environment, input=b"", capture_output=True, timeout=_START_SECONDS, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return False
    return True


def flag_value(words: Sequence[str], flag: str) -> str | None:
    """From `--flag value` or `--flag=value`."""
    joined = (word.removeprefix(f"{flag}=") for word in words if word.startswith(f"{flag}="))
    return dict(pairwise(words)).get(flag) or next(joined, None)


def same_folder(one: str | os.PathLike[str], other: str | os.PathLike[str]) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)


def template(name: str) -> Path:
    """The file or folder that a checkout has at `name`, such as `deploy/crontab`."""
    packaged = _PACKAGE / "_templates" / name
    return packaged if packaged.exists() else _PACKAGE.parent / name
