"""Wires Pulse into a scheduler or a host. Each target is a module of this package that fits `Target`."""

from collections.abc import Iterable
from importlib import import_module
from typing import Protocol, cast

from pulse.config import HOSTS, Config
from pulse.findings import Finding

SCHEDULERS = ("cron", "systemd")
TARGETS = (*SCHEDULERS, *(host for host in HOSTS if host != "generic"))


class Target(Protocol):
    """`install` and `uninstall` are idempotent, and tell what they did (or would do) a line at a time."""

    def install(self, config: Config, *, dry_run: bool) -> Iterable[str]: ...

    def uninstall(self, config: Config, *, dry_run: bool) -> Iterable[str]: ...

    def findings(self, config: Config) -> Iterable[Finding]:
        """The health of this target; nothing if it is not installed and nothing is amiss."""
        ...


def target(name: str) -> Target:
    return cast(Target, import_module(f"{__name__}.{name.replace('-', '_')}"))
