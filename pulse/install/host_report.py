"""What install and doctor say of any host."""

import subprocess
import time
from collections.abc import Iterable, Iterator, Sequence

from pulse.clock import BEAT, DAY, span
from pulse.config import Config
from pulse.findings import Finding
from pulse.store.sessions import Sessions
from pulse.store.state import StateStore

# One beat may be late or skipped; three have stopped.
_BEATS_STOPPED = 3 * BEAT
# Several times the slowest cold start of an interpreter.
_IMPORT_SECONDS = 20


def after_install(config: Config, host: str, changes: Iterable[str], *to_finish: str) -> Iterator[str]:
    """The changes as they are made, then what is left for the person to do."""
    yield from _or_else(changes, f"Pulse is already installed in {host}.", to_finish)
    settings = config.hosts[host]
    switches = {True: "on", False: "off"}
    yield (
        f"Mood: {switches[settings.mood]}. Router: {switches[settings.router]}. "
        f"Governor: {settings.governor}. Set under hosts.{host} in {config.paths.workspace / 'config.json'}"
    )
    last_beat = StateStore(config).peek().last_beat
    if settings.mood and (last_beat is None or time.time() - last_beat > _BEATS_STOPPED):
        yield (
            "No heartbeat has run lately, and the mood cannot move without one."
            " If you have not yet, run `pulse install cron` or `pulse install systemd`."
        )


def after_uninstall(host: str, changes: Iterable[str], *to_finish: str) -> Iterator[str]:
    return _or_else(changes, f"Pulse is not installed in {host}.", to_finish)


def health(config: Config, host: str, command: Sequence[str], if_silent: str) -> Iterator[Finding]:
    """Whether the installed `command` can run, and how it has been doing."""
    reinstall = f"run `pulse install {host}`"
    if not _imports_pulse(command[0]):
        yield Finding("broken", host, f"its hooks run {command[0]}, which cannot start Pulse", reinstall)
    elif str(config.paths.workspace) not in command:
        yield Finding("warning", host, "installed for another workspace", f"to use this one, {reinstall}")
    elif heard := Sessions(config, host).last_heard():
        yield Finding("ok", host, f"installed, and last heard from {span(time.time() - heard)} ago")
    else:
        yield Finding("warning", host, "installed, but it has not sent a message yet", if_silent)


def last_failure(config: Config, host: str) -> Iterator[Finding]:
    failure = Sessions(config, host).last_failure()
    if failure and (age := time.time() - failure.at) < DAY:
        detail = f"a hook failed {span(age)} ago: {failure.problem}"
        yield Finding("warning", host, detail, f"see {config.paths.log}; the turn went on without that part")


def _or_else(changes: Iterable[str], unchanged: str, to_finish: Sequence[str]) -> Iterator[str]:
    changed = False
    for change in changes:
        changed = True
        yield change
    yield from to_finish if changed else (unchanged,)


def _imports_pulse(interpreter: str) -> bool:
    try:
        probe = [interpreter, "-P", "-c", "import pulse.cli.hook"]
        subprocess.run(
            probe, stdin=subprocess.DEVNULL, capture_output=True, timeout=_IMPORT_SECONDS, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return False
    return True
