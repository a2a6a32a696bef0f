"""The presence daemon: the watcher and the connection, side by side until a signal or a refusal."""

import asyncio
import os
import signal
from collections.abc import Callable, Coroutine
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NoReturn

from pulse.base.errors import PulseError
from pulse.config import Config, Paths
from pulse.presence.appearance import Appearance
from pulse.presence.updates import POLL, Throttle, until_one_ends, watch
from pulse.store.daemons import BridgeStore, bridge_lock
from pulse.store.files import LockBusyError, process_lock
from pulse.store.log import Log

# `pulse doctor` takes the lock for an instant, to see whether it is free.
_LOCK_WAIT = 0.5


def run_bridge(config: Config, token: str) -> None:
    """Until SIGTERM or SIGINT. Raises RefusedError, or PulseError if the workspace has a bridge already."""
    from pulse.presence.connection import Connection

    log, throttle = Log(config.paths.log), Throttle()
    with ExitStack() as held:
        _take_lock(config.paths, held)
        connection = Connection(token, throttle, BridgeStore(config.paths), log)
        log.write("presence: started")
        _run(
            connection.keep_connected(),
            watch(config, throttle.offer, log.warn),
            _keep_lock(config.paths, held),
        )
        log.write("presence: stopped")


def dry_run(config: Config, show: Callable[[Appearance], None], warn: Callable[[str], None]) -> None:
    """As `run_bridge`, with `show` in place of Discord. It takes no lock and writes nothing."""

    async def send(appearance: Appearance) -> None:
        show(appearance)

    throttle = Throttle()
    _run(watch(config, throttle.offer, warn), throttle.deliver(send))


def _run(*work: Coroutine[Any, Any, object]) -> None:
    async def until_signalled() -> None:
        stop = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        await until_one_ends(*work, stop.wait())

    asyncio.run(until_signalled())


def _take_lock(paths: Paths, held: ExitStack) -> None:
    try:
        held.enter_context(process_lock(bridge_lock(paths), _LOCK_WAIT))
    except LockBusyError:
        raise PulseError(f"pulse presence is already running for {paths.workspace}") from None


async def _keep_lock(paths: Paths, held: ExitStack) -> NoReturn:
    """A recreated workspace has a new lock file. Take that one, or exit if another bridge has it."""
    lock = bridge_lock(paths)
    ours = _inode(lock)
    while True:
        await asyncio.sleep(POLL)
        if (ours is None or _inode(lock) != ours) and os.path.isdir(paths.workspace):
            held.close()
            ours = None
            with suppress(OSError):  # The workspace may be half made. The next poll tries again.
                _take_lock(paths, held)
                ours = _inode(lock)


def _inode(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except OSError:
        return None
