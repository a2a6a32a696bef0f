"""`pulse install TARGET`: a module for each scheduler and each host, named after it, is its `Installer`."""

from collections.abc import Iterable
from importlib import import_module
from typing import Protocol, cast, runtime_checkable

from pulse.base.errors import Finding
from pulse.config import Config
from pulse.config.hosts import HOSTS
from pulse.install.changes import Plan

SCHEDULERS = ("cron", "systemd")
INSTALLED_HOSTS = tuple(name for name in HOSTS if name != "generic")
TARGETS = (*SCHEDULERS, *INSTALLED_HOSTS)


class Installer(Protocol):
    """`install` and `uninstall` change nothing: they give an idempotent plan for `changes.carry_out`."""

    def install(self, config: Config) -> Plan: ...

    def uninstall(self, config: Config) -> Plan: ...

    def findings(self, config: Config) -> Iterable[Finding]:
        """The health of this target; nothing if it is not installed and nothing is amiss."""
        ...


@runtime_checkable
class AgentInstaller(Protocol):
    """What `--agent` needs of a host whose agents can each have a workspace of their own."""

    def install_agent(self, config: Config, agent: str) -> Plan: ...

    def uninstall_agent(self, config: Config, agent: str) -> Plan: ...


def installer(target: str) -> Installer:
    module = HOSTS[target].module if target in HOSTS else target
    return cast(Installer, import_module(f"pulse.install.{module}"))
