"""What cron and systemd share: an entry for each workspace, which runs without this shell's environment."""

import contextlib
import os
import shlex
import subprocess
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from pulse.base.errors import Finding, InputError, PulseError
from pulse.base.names import digest
from pulse.config import Config
from pulse.config.credentials import MODEL_VARIABLES, discord_token, model_endpoint
from pulse.install import Change, Installer, Plan, as_warnings
from pulse.store.daemons import prepare_for_scheduler, was_moved_from

T = TypeVar("T")

# Seconds. Far longer than crontab or systemctl takes, even to stop a unit in mid-beat.
_COMMAND_TIMEOUT = 120


class Scheduler(Installer):
    def __init__(self, config: Config, agent: str | None = None) -> None:
        super().__init__(config, agent)
        self.environment = {"HOME": str(Path.home()), "PATH": "/usr/bin:/bin"}
        # Tells this workspace's entries from those of others on the account.
        self.workspace_id = digest(os.path.realpath(config.paths.workspace))[:8]

    @abstractmethod
    def other_workspaces(self) -> list[str]:
        """Those that have an entry of their own."""

    def owns(self, folder: str) -> bool:
        """Whether an entry that names `folder` is this workspace's, perhaps from before it was moved."""
        return self.is_here(folder) or was_moved_from(self.config.paths, folder)

    def prepare_workspace(self) -> Change:
        return Change("", "", lambda: prepare_for_scheduler(self.config.paths))

    def warnings(self, *own: Finding) -> Plan:
        """For the end of an install."""
        faults = self.launch_faults(self.config.command("beat"))
        return as_warnings((*faults, *shell_only(self.config), *own, *self.abandoned()))

    def abandoned(self) -> Iterator[Finding]:
        for folder in self.other_workspaces():
            if not os.path.isdir(folder):
                detail = f"{self.name} still has a heartbeat for {folder}, which is gone"
                yield Finding("warning", "scheduler", detail, f"run {self._how_to_remove(folder)}")

    def list_others(self) -> Plan:
        """For an uninstall that found nothing, since the owner may have meant one of these."""
        for folder in self.other_workspaces():
            yield f"There is one for {folder}; {self._how_to_remove(folder)} removes it."

    def _how_to_remove(self, folder: str) -> str:
        return f"`pulse uninstall {self.name} --workspace {shlex.quote(folder)}`"


def run(*command: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    """Runs crontab or systemctl. Raises PulseError if it is not there, or hangs."""
    try:
        return subprocess.run(command, input=stdin, capture_output=True, timeout=_COMMAND_TIMEOUT)
    except FileNotFoundError:
        raise PulseError(f"there is no {command[0]} command") from None
    except subprocess.TimeoutExpired:
        raise PulseError(f"{command[0]} did not answer within {_COMMAND_TIMEOUT} s") from None


def error_text(ended: subprocess.CompletedProcess[bytes]) -> str:
    return " ".join(ended.stderr.decode(errors="replace").split())[:300] or f"status {ended.returncode}"


def one_line(words: Sequence[str]) -> Sequence[str]:
    """Neither a crontab nor a unit can hold a line break. Raises InputError."""
    for word in words:
        if any(character < " " or "\ud800" <= character <= "\udfff" for character in word):
            raise InputError(f"{word!r} holds a control character or is not UTF-8; use another path")
    return words


def as_scheduled(read: Callable[[Config, Mapping[str, str]], T], config: Config) -> T | None:
    """A credential as a scheduled job finds it, from the workspace's files alone; None if it is unusable."""
    with contextlib.suppress(InputError):
        return read(config, {})
    return None


def shell_only(config: Config) -> Iterator[Finding]:
    """Settings that work from this shell, and that a scheduled job will not see."""
    fix = f"put that in {config.paths.workspace / '.env'}"
    for read, names in ((model_endpoint, MODEL_VARIABLES), (discord_token, ("DISCORD_TOKEN",))):
        with contextlib.suppress(InputError):  # It is reported where the setting is used.
            if read(config) != as_scheduled(read, config):
                exported = ", ".join(filter(os.environ.get, names))
                detail = f"{exported}: set in this shell, which cron and systemd do not see"
                yield Finding("warning", "environment", detail, fix)
