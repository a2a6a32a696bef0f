"""What install and doctor say of any host."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence

from pulse.base.clock import STALE_AFTER, span
from pulse.base.finding import Finding
from pulse.config import Config
from pulse.install.launch import flag_in, launch_faults
from pulse.store.sessions import Sessions
from pulse.store.state import StateStore


def after_install(config: Config, host: str, changes: Iterable[str], *to_finish: str) -> Iterator[str]:
    """The changes as they are made, then what is left for the person to do."""
    yield from _or_else(changes, f"Pulse is already installed in {host}.", to_finish)
    settings = config.hosts[host]
    switches = {True: "on", False: "off", "always": "always"}
    yield (
        f"Mood: {switches[settings.mood]}. Router: {switches[settings.router]}. "
        f"Governor: {settings.governor}. Set under hosts.{host} in {config.paths.workspace / 'config.json'}"
    )
    last_beat = StateStore(config).peek().last_beat
    if settings.mood and (last_beat is None or time.time() - last_beat > STALE_AFTER):
        yield (
            "No heartbeat has run lately, and the mood cannot move without one."
            " If you have not yet, run `pulse install cron` or `pulse install systemd` for this workspace."
        )


def after_uninstall(host: str, changes: Iterable[str], *to_finish: str) -> Iterator[str]:
    return _or_else(changes, f"Pulse is not installed in {host}.", to_finish)


def health(
    config: Config, host: str, command: Sequence[str], if_silent: str, *, install: str = ""
) -> Iterator[Finding]:
    """Whether the installed `command` can run, and when it last did. See `launch_faults` for `install`."""
    if faults := list(launch_faults(host, command, os.environ, install=install)):
        yield from faults
    elif other := other_workspace(config, command):
        fix = f"to use this one, run `{install or f'pulse install {host}'}`"
        yield Finding("warning", host, f"installed for another workspace, {other}", fix)
    elif heard := Sessions(config, host).last_heard():
        yield Finding("ok", host, f"installed, and last heard from {span(time.time() - heard)} ago")
    else:
        yield Finding("warning", host, "installed, but it has not sent a message yet", if_silent)


def displacing(config: Config, host: str, command: Sequence[str]) -> list[str]:
    """A host serves one workspace, so changing the installed `command` may take it from another."""
    other = other_workspace(config, command)
    return [f"Note: {host} was installed for another workspace, {other}"] if other else []


def other_workspace(config: Config, command: Sequence[str]) -> str | None:
    """The workspace that `command` names, unless it is this one."""
    named = flag_in(command, "--workspace")
    return named if named and os.path.realpath(named) != os.path.realpath(config.paths.workspace) else None


def _or_else(changes: Iterable[str], unchanged: str, to_finish: Sequence[str]) -> Iterator[str]:
    changed = False
    for change in changes:
        changed = True
        yield change
    yield from to_finish if changed else (unchanged,)
