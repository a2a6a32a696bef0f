"""Paces updates: only changes, never too close together, and the latest wins."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import NoReturn

from pulse.presence.appearance import Appearance

# Discord allows five updates in twenty seconds. The tenth keeps them five seconds apart on arrival too.
GAP = 5.1


class Feed:
    """One feed outlives every connection, so that reconnecting cannot shorten the gap."""

    def __init__(self) -> None:
        self.latest: Appearance | None = None
        self._offered = asyncio.Event()
        self._quiet_until = 0.0

    def offer(self, shown: Appearance) -> None:
        self.latest = shown
        self._offered.set()

    async def deliver(self, send: Callable[[Appearance], Awaitable[None]]) -> NoReturn:
        """Send the latest, whatever an earlier connection was sent, and then each change."""
        clock, sent = asyncio.get_running_loop().time, None
        while True:
            await asyncio.sleep(self._quiet_until - clock())
            if self.latest is None or self.latest == sent:
                self._offered.clear()
                await self._offered.wait()
                continue
            sent = self.latest
            try:
                await send(sent)
            finally:
                self._quiet_until = clock() + GAP
