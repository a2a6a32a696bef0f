"""`pulse install TARGET`. An `Installer` changes nothing: it gives a plan, which `carry_out` applies."""

import os
import pkgutil
import shlex
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from pulse.base.errors import Finding, InputError
from pulse.config import Config
from pulse.store.files import replace_file

# Each is imported only when it is used, since `pulse status` asks some of them a question.
SCHEDULERS = {"cron": "cron:Cron", "systemd": "systemd:Systemd"}
INSTALLED_HOSTS = {
    "openclaw": "openclaw:OpenClaw",
    "hermes": "hermes:Hermes",
    "claude-code": "coding:ClaudeCode",
    "codex": "coding:Codex",
}
TARGETS = SCHEDULERS | INSTALLED_HOSTS

# Many times the slowest cold start of an interpreter.
_START_SECONDS = 60
_PACKAGE = Path(__file__).resolve().parents[1]


class Change(NamedTuple):
    """`done` is printed once it is made, and `preview` by a dry run. Either may be empty."""

    done: str
    preview: str
    make: Callable[[], str | None] = lambda: None
    """May give a line to print in place of `done`. Left out where an earlier change does the work."""


# Changes, and lines that are printed between them as they stand.
Plan = Iterable[Change | str]


def carry_out(plan: Plan, *, dry_run: bool) -> Iterator[str]:
    """The lines to print. The whole plan is worked out first, so a refusal leaves everything as it was."""
    for step in list(plan):
        if isinstance(step, str):
            yield step
        elif line := (step.preview if dry_run else step.make() or step.done):
            yield line


def write_file(path: Path, data: bytes) -> Change:
    return Change(f"Wrote {path}", f"Would write {path}", partial(replace_file, path, data))


def remove_file(path: Path, remark: str = "") -> Change:
    remove = partial(path.unlink, missing_ok=True)
    return Change(f"Removed {path}{remark}", f"Would remove {path}{remark}", remove)


def as_warnings(findings: Iterable[Finding]) -> Plan:
    return (f"Warning: {finding.detail}; {finding.fix}" for finding in findings)


class Installer(ABC):
    """One target, as it stands now, for one workspace. Its plans are idempotent."""

    name: str
    has_agents = False
    """Each of its agents can have a workspace of its own."""
    environment: Mapping[str, str] = os.environ
    """What it gives the programs that it starts."""

    def __init__(self, config: Config, agent: str | None = None) -> None:
        if agent is not None and not self.has_agents:
            raise InputError(f"--agent is for a host with several agents, and {self.name} has no agents")
        self.config, self.agent = config, agent
        self.reinstall = f"run `pulse install {self.name}{f' --agent {agent}' if agent else ''}`"

    @abstractmethod
    def install(self) -> Plan: ...

    @abstractmethod
    def uninstall(self) -> Plan: ...

    @abstractmethod
    def findings(self) -> Iterator[Finding]:
        """The health of this target; nothing if it is not installed and nothing is amiss."""

    @abstractmethod
    def is_installed(self) -> bool:
        """Whether it is set to run Pulse for this workspace. Unlike `findings`, this does not try it."""

    def ok(self, detail: str) -> Finding:
        return Finding("ok", self.name, detail)

    def warning(self, detail: str, fix: str = "") -> Finding:
        return Finding("warning", self.name, detail, fix or self.reinstall)

    def broken(self, detail: str, fix: str = "") -> Finding:
        return Finding("broken", self.name, detail, fix or self.reinstall)

    def is_here(self, folder: str) -> bool:
        """Whether `folder` is this workspace, by whatever link it is named."""
        return os.path.realpath(folder) == os.path.realpath(self.config.paths.workspace)

    def launch_faults(self, command: Sequence[str]) -> Iterator[Finding]:
        """Why this target could not start `command`, which is as `Config.command` makes one."""
        interpreter = command[0]
        if not os.access(interpreter, os.X_OK):
            yield self.broken(f"its interpreter, {interpreter}, is gone")
        elif not _imports_pulse(interpreter, self.environment):
            detail = f"{interpreter} cannot import Pulse when {self.name} starts it"
            yield self.broken(detail, f"install Pulse there with pip, then {self.reinstall}")
        if (file := flag_value(command, "--config")) and not Path(file).exists():
            yield self.broken(f"its config file, {file}, is gone")


def installer(target: str, config: Config, agent: str | None = None) -> Installer:
    kind: type[Installer] = pkgutil.resolve_name(f"{__name__}.{TARGETS[target]}")
    return kind(config, agent)


def _imports_pulse(interpreter: str, environment: Mapping[str, str]) -> bool:
    probe = [interpreter, "-P", "-B", "-c", "import dotenv, pulse.cli.beat, pulse.cli.hook"]
    try:
        ended = subprocess.run(probe, env=environment, input=b"", capture_output=True, timeout=_START_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return ended.returncode == 0


def pulse_command(line: str) -> list[str]:
    """The words from the interpreter on; none if the line does not hold a command that an install wrote."""
    words = shell_words(line)
    return words[words.index("-P") - 1 :] if "-P" in words[1:] else []


def shell_words(line: str) -> list[str]:
    """As the shell would split them; none if an edit has left a quote open."""
    try:
        return shlex.split(line)
    except ValueError:
        return []


def flag_value(words: Sequence[str], flag: str) -> str | None:
    """From `--flag value` or `--flag=value`."""
    joined = (word.removeprefix(f"{flag}=") for word in words if word.startswith(f"{flag}="))
    return dict(pairwise(words)).get(flag) or next(joined, None)


def template(name: str) -> Path:
    """The file or folder that a checkout has at `name`, such as `deploy/crontab`."""
    packaged = _PACKAGE / "_templates" / name
    return packaged if packaged.exists() else _PACKAGE.parent / name
