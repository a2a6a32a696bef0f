"""Follows the state file, and paces its changes: never too close together, and the latest wins.

watchdog reports a write at once. A poll catches any that it misses, as it does in a recreated directory.
"""

import asyncio
import contextlib
import logging
import os
import signal
from collections.abc import Awaitable, Callable, Coroutine
from pathlib import Path
from typing import Any, NoReturn

from watchdog import events
from watchdog.observers import Observer

from pulse.base.errors import PulseError, explain
from pulse.config import Config
from pulse.presence import Appearance
from pulse.store.state import StateStore

# Even if watchdog reports nothing, a change reaches Discord within two seconds.
POLL = 1.0

# The events that a write, a replacement or a touch fires. Our own reads fire "opened" and "closed".
_WRITES: list[type[events.FileSystemEvent]] = [
    events.FileAttribEvent,
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
]

# Discord allows five updates in twenty seconds. The extra 0.1 s allows for uneven delays on the network.
MIN_INTERVAL = 5.1


async def watch(config: Config, offer: Callable[[Appearance], None], warn: Callable[[str], None]) -> NoReturn:
    """Offer the mood now and after each write. While the file is unreadable, the last offer stands."""
    store, path = StateStore(config), config.paths.pulse_state
    with contextlib.suppress(PulseError, OSError):
        if (last_good := store.peek().mood).updated is not None:
            offer(Appearance.of(last_good))

    with contextlib.closing(_FileObserver(path)) as observer:
        while True:
            seen, problem = _signature(path), None
            try:
                if (state := store.read()) is None:
                    raise PulseError(f"{path} is missing")
                offer(Appearance.of(state.mood))
            except (PulseError, OSError) as error:
                problem = f"{explain(error)}; presence waits for the next beat"

            while not await observer.written_within(POLL) and _signature(path) == seen:
                # Warn only after a quiet poll, since a file that is being saved looks damaged. Do not
                # warn if the workspace was deleted, since writing the log would create it again.
                if problem and os.path.isdir(config.paths.workspace):
                    warn(problem)
                    problem = None


def _signature(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


class _FileObserver(events.FileSystemEventHandler):
    """Signals that the file was written. It does no more: an exception here would end watchdog's thread."""

    def __init__(self, path: Path) -> None:
        self._target = Path(os.path.realpath(path))
        self._loop, self._written, self._observer = asyncio.get_running_loop(), asyncio.Event(), Observer()
        # watchdog logs an error if a write races with `stop`, though nothing is wrong.
        logging.getLogger("watchdog.observers.inotify").setLevel(logging.CRITICAL)
        self._observer.start()
        # If there is no directory yet, or no inotify watch to spare, the poll is enough.
        with contextlib.suppress(OSError):
            self._observer.schedule(self, self._target.parent, event_filter=_WRITES)

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        if os.path.basename(event.dest_path or event.src_path) == self._target.name:
            self._loop.call_soon_threadsafe(self._written.set)

    async def written_within(self, seconds: float) -> bool:
        try:
            async with asyncio.timeout(seconds):
                await self._written.wait()
        except TimeoutError:
            return False
        self._written.clear()
        return True


class Throttle:
    """One throttle outlives every connection, so that reconnecting cannot shorten the gap."""

    def __init__(self) -> None:
        self.latest: Appearance | None = None
        self._offered = asyncio.Event()
        self._next_send = 0.0

    def offer(self, appearance: Appearance) -> None:
        self.latest = appearance
        self._offered.set()

    async def deliver(self, send: Callable[[Appearance], Awaitable[None]]) -> NoReturn:
        """Send the latest update, even if an earlier connection sent it, and then each change."""
        clock, sent = asyncio.get_running_loop().time, None
        while True:
            await asyncio.sleep(self._next_send - clock())
            if self.latest is None or self.latest == sent:
                self._offered.clear()
                await self._offered.wait()
                continue
            sent = self.latest
            try:
                await send(sent)
            finally:
                self._next_send = clock() + MIN_INTERVAL


def run_until_signalled(*work: Coroutine[Any, Any, object]) -> None:
    """Run the work side by side, until SIGTERM or SIGINT, or until a part of it raises."""

    async def signalled() -> None:
        stop = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        await stop.wait()

    asyncio.run(until_one_ends(signalled(), *work))


async def until_one_ends(*work: Coroutine[Any, Any, object]) -> None:
    """Cancel the rest when the first ends, and raise its error. A TaskGroup would wrap it in a group."""
    tasks = [asyncio.create_task(coroutine) for coroutine in work]
    try:
        ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    min(ended, key=tasks.index).result()
