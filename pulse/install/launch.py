"""Whether a command that an install wrote down would still start."""

import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from pulse.base.finding import Finding

# Many times the slowest cold start of an interpreter.
_START_SECONDS = 60


def launch_faults(
    target: str, command: Sequence[str], environment: Mapping[str, str], *, install: str = ""
) -> Iterator[Finding]:
    """`command` is as `Config.command` makes one, and `environment` is what `target` gives it.

    `install` is the command that repairs it, if that is more than `pulse install TARGET`.
    """
    interpreter, reinstall = command[0], f"run `{install or f'pulse install {target}'}`"
    if not os.access(interpreter, os.X_OK):
        yield Finding("broken", target, f"its interpreter, {interpreter}, is gone", reinstall)
    elif not _imports_pulse(interpreter, environment):
        detail = f"{interpreter} cannot import Pulse when {target} starts it"
        yield Finding("broken", target, detail, f"install Pulse there with pip, then {reinstall}")
    if (file := flag_in(command, "--config")) and not Path(file).exists():
        yield Finding("broken", target, f"its config file, {file}, is gone", reinstall)


def flag_in(command: Sequence[str], flag: str) -> str | None:
    return dict(pairwise(command)).get(flag)


def _imports_pulse(interpreter: str, environment: Mapping[str, str]) -> bool:
    probe = [interpreter, "-P", "-B", "-c", "import dotenv, pulse.cli.beat, pulse.cli.hook"]
    try:
        subprocess.run(
            probe, env=environment, input=b"", capture_output=True, timeout=_START_SECONDS, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return False
    return True
