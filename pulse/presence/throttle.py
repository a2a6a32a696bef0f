"""Paces updates: only changes, never too close together, and the latest wins."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import NoReturn

from pulse.presence.appearance import Appearance

# Discord allows five updates in twenty seconds. The extra 0.1 s allows for uneven delays on the network.
MIN_INTERVAL = 5.1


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
