"""What cron and systemd have in common: they start Pulse without this shell's environment."""

import os
import shlex
import subprocess
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from pulse.base.errors import Finding, InputError, PulseError
from pulse.base.names import digest
from pulse.config import Config
from pulse.config.credentials import discord_token, model_endpoint
from pulse.install.changes import Change
from pulse.install.launch import launch_faults, same_folder
from pulse.store.daemons import prepare_for_scheduler, was_moved_from

T = TypeVar("T")

# Seconds. Far longer than crontab or systemctl takes, even to stop a unit in mid-beat.
_COMMAND_TIMEOUT = 120

_SETTINGS = (
    (model_endpoint, ("PULSE_API_KEY", "MINIMAX_API_KEY", "PULSE_BASE_URL", "PULSE_MODEL")),
    (discord_token, ("DISCORD_TOKEN",)),
)


def run(*command: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    """Runs crontab or systemctl. Raises FileNotFoundError if it is not there."""
    try:
        return subprocess.run(command, input=stdin, capture_output=True, timeout=_COMMAND_TIMEOUT)
    except subprocess.TimeoutExpired:
        raise PulseError(f"{command[0]} did not answer within {_COMMAND_TIMEOUT} s") from None


def error_text(ended: subprocess.CompletedProcess[bytes]) -> str:
    return " ".join(ended.stderr.decode(errors="replace").split())[:300] or f"status {ended.returncode}"


def prepare_workspace(config: Config) -> Change:
    return Change("", "", lambda: prepare_for_scheduler(config.paths))


def workspace_id(config: Config) -> str:
    """Tells this workspace's entries from those of others on the account, by whatever link it is named."""
    return digest(os.path.realpath(config.paths.workspace))[:8]


def serves(config: Config, folder: str | None) -> bool:
    """Whether an entry that names `folder` is this workspace's, perhaps from before it was moved."""
    if folder is None:
        return False
    return same_folder(folder, config.paths.workspace) or was_moved_from(config.paths, folder)


def abandoned(scheduler: str, others: Iterable[str]) -> Iterator[Finding]:
    """The entries of other workspaces that no longer exist."""
    for folder in others:
        if not os.path.isdir(folder):
            detail = f"{scheduler} still has a heartbeat for {folder}, which is gone"
            yield Finding("warning", "scheduler", detail, f"run {_how_to_remove(scheduler, folder)}")


def list_others(scheduler: str, others: Iterable[str]) -> Iterator[str]:
    """For an uninstall that found nothing, since the owner may have meant one of these."""
    return (
        f"There is one for {folder}; {_how_to_remove(scheduler, folder)} removes it." for folder in others
    )


def as_warnings(findings: Iterable[Finding]) -> Iterator[str]:
    return (f"Warning: {finding.detail}; {finding.fix}" for finding in findings)


def one_line(words: Sequence[str]) -> Sequence[str]:
    """Neither a crontab nor a unit can hold a line break. Raises InputError."""
    for word in words:
        if any(character < " " or "\ud800" <= character <= "\udfff" for character in word):
            raise InputError(f"{word!r} holds a control character or is not UTF-8; use another path")
    return words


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
            continue  # It is reported where the setting is used.
        if differs:
            exported = ", ".join(name for name in names if os.environ.get(name))
            yield Finding(
                "warning",
                "environment",
                f"{exported}: set in this shell, which cron and systemd do not see",
                f"put that in {config.paths.workspace / '.env'}",
            )


def scheduled_faults(scheduler: str, command: Sequence[str]) -> Iterator[Finding]:
    environment = {"HOME": str(Path.home()), "PATH": "/usr/bin:/bin"}
    return launch_faults(scheduler, command, environment, f"pulse install {scheduler}")


def install_warnings(scheduler: str, config: Config) -> Iterator[str]:
    return as_warnings((*scheduled_faults(scheduler, config.command("beat")), *shell_only(config)))


def _how_to_remove(scheduler: str, workspace: str) -> str:
    return f"`pulse uninstall {scheduler} --workspace {shlex.quote(workspace)}`"
