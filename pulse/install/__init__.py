"""What the installers of schedulers and hosts share: editing settings, copying plugins, and reporting."""

from collections.abc import Iterable
from importlib import import_module
from typing import Protocol, cast, runtime_checkable

from pulse.base.errors import Finding
from pulse.config import Config
from pulse.config.hosts import HOSTS

SCHEDULERS = ("cron", "systemd")
INSTALLED_HOSTS = tuple(name for name in HOSTS if name != "generic")
TARGETS = (*SCHEDULERS, *INSTALLED_HOSTS)


class Installer(Protocol):
    """`install` and `uninstall` are idempotent, and say what they did (or would do) a line at a time."""

    def install(self, config: Config, *, dry_run: bool) -> Iterable[str]: ...

    def uninstall(self, config: Config, *, dry_run: bool) -> Iterable[str]: ...

    def findings(self, config: Config) -> Iterable[Finding]:
        """The health of this target; nothing if it is not installed and nothing is amiss."""
        ...


@runtime_checkable
class AgentInstaller(Protocol):
    """What `--agent` needs of a host whose agents can each have a workspace of their own."""

    def install_agent(self, config: Config, agent: str, *, dry_run: bool) -> Iterable[str]: ...

    def uninstall_agent(self, config: Config, agent: str, *, dry_run: bool) -> Iterable[str]: ...


def installer(target: str) -> Installer:
    module = HOSTS[target].module if target in HOSTS else target
    return cast(Installer, import_module(f"pulse.install.{module}"))
