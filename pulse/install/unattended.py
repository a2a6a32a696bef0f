"""What cron and systemd have in common: they start Pulse without this shell's environment."""

import os
import subprocess
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from pulse.config import Config
from pulse.config.credentials import discord_token, model_endpoint
from pulse.errors import InputError
from pulse.findings import Finding
from pulse.store.files import make_directory
from pulse.store.shelf import digest

T = TypeVar("T")

# Far longer than crontab, systemctl or a cold interpreter takes, even to stop a unit in mid-beat.
PATIENCE = 120

_SETTINGS = (
    (model_endpoint, ("PULSE_API_KEY", "MINIMAX_API_KEY", "PULSE_BASE_URL", "PULSE_MODEL")),
    (discord_token, ("DISCORD_TOKEN",)),
)


def workspace_id(config: Config) -> str:
    """Tells this workspace's entries from those of others on the account, by whatever link it is named."""
    return digest(os.path.realpath(config.paths.workspace))[:8]


def one_line(words: Sequence[str]) -> Sequence[str]:
    """Neither a crontab nor a unit can hold a line break. Raises InputError."""
    for word in words:
        if any(character < " " or "\ud800" <= character <= "\udfff" for character in word):
            raise InputError(f"{word!r} holds a control character or is not UTF-8; use another path")
    return words


def touch_log(config: Config) -> None:
    """cron's shell opens the log before Pulse starts: it needs the folder, and would make the file public.

    The log is then no older than the install, by which `pulse doctor` knows that a first beat is overdue.
    """
    make_directory(config.paths.log.parent)
    config.paths.log.touch(mode=0o600)


def as_scheduled(read: Callable[[Config], T], config: Config) -> T | None:
    """A credential as a scheduled job finds it, from the workspace's files alone; None if it is unusable."""
    hidden = {name: os.environ.pop(name) for _, names in _SETTINGS for name in names if name in os.environ}
    try:
        return read(config)
    except InputError:
        return None
    finally:
        os.environ.update(hidden)


def shell_only(config: Config) -> Iterator[Finding]:
    """Settings that work from this shell, and that a scheduled job will not see."""
    for read, names in _SETTINGS:
        try:
            differs = read(config) != as_scheduled(read, config)
        except InputError:
            continue  # Told where the setting is used.
        if differs:
            exported = ", ".join(name for name in names if os.environ.get(name))
            yield Finding(
                "warning",
                "environment",
                f"{exported}: set in this shell, which cron and systemd do not see",
                f"put that in {config.paths.workspace / '.env'}",
            )


def launch_faults(scheduler: str, command: Sequence[str]) -> Iterator[Finding]:
    """Why an installed `command`, as `Config.command` makes one, would not start."""
    interpreter, reinstall = command[0], f"run `pulse install {scheduler}`"
    if not os.access(interpreter, os.X_OK):
        yield Finding("broken", scheduler, f"its interpreter, {interpreter}, is gone", reinstall)
    elif not _imports_pulse(interpreter):
        detail = f"{interpreter} cannot import Pulse without this shell's environment"
        yield Finding("broken", scheduler, detail, f"install Pulse there with pip, then {reinstall}")
    if "--config" in command[-2:] and not Path(command[-1]).exists():
        yield Finding("broken", scheduler, f"its config file, {command[-1]}, is gone", reinstall)


def caveats(scheduler: str, config: Config) -> Iterator[str]:
    """What an install has to warn of."""
    for finding in (*launch_faults(scheduler, config.command("beat")), *shell_only(config)):
        yield f"Warning: {finding.detail}; {finding.mend}"


def _imports_pulse(interpreter: str) -> bool:
    bare = {"HOME": str(Path.home()), "PATH": "/usr/bin:/bin"}
    probe = [interpreter, "-P", "-B", "-c", "import filelock, pulse.cli.beat"]
    try:
        subprocess.run(probe, env=bare, input=b"", capture_output=True, timeout=PATIENCE, check=True)
    except (OSError, subprocess.SubprocessError):
        return False
    return True
