"""Keeps one connection to Discord: resumes it when it can, and logs in again only within the budget."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from typing import NoReturn

from pulse.base.clock import MINUTE, span
from pulse.base.errors import PulseError, explain
from pulse.presence.appearance import Appearance
from pulse.presence.client import Client, RefusedError, transient_cause
from pulse.presence.tasks import until_one_ends
from pulse.presence.throttle import Throttle
from pulse.store.daemons import BridgeState, BridgeStore, fingerprint
from pulse.store.log import Log

# A session stays resumable for only a little while, so the first retry is quick.
FIRST_RETRY = 1.0
# Long enough to spare Discord during an outage, and short enough to be back soon after it.
_LONGEST_RETRY = 2 * MINUTE
# Only a connection that lasts this long resets the back-off.
_STABLE_AFTER = MINUTE
# The server that a session resumes on can itself be gone for good.
_RESUME_ATTEMPTS = 4
# Discord takes one login in five seconds.
LOGIN_GAP = 5.0


class Connection:
    def __init__(
        self,
        token: str,
        throttle: Throttle,
        store: BridgeStore,
        log: Log,
        sleep: Callable[[float], Awaitable[None]] = asyncio.sleep,
    ) -> None:
        self._token, self._throttle, self._store, self._log, self._sleep = token, throttle, store, log, sleep
        self._retry = FIRST_RETRY
        self._next_login = 0.0

    async def keep_connected(self) -> NoReturn:
        """Until cancelled. Raises RefusedError."""
        self._record(self._store.state.entering("connecting", time.time())._replace(since=time.time()))
        try:
            while True:
                try:
                    await self._wait_until_login_allowed()
                    await self._session()
                except Exception as error:
                    await self._back_off(error)
        except RefusedError as refusal:
            refused = self._store.state.entering("refused", time.time(), str(refusal))
            self._record(refused._replace(refused_token=fingerprint(self._token)))
            raise

    async def _session(self) -> None:
        """One login, and every resume of it."""
        async with Client(before_identify=self._record_login) as client:
            await client.authenticate(self._token)
            attempts = 0
            while attempts < _RESUME_ATTEMPTS:
                try:
                    await self._run_socket(client)
                except Exception as error:
                    if not client.resumable:
                        raise
                    attempts = 0 if client.session_ready.is_set() else attempts + 1
                    await self._back_off(error)

    async def _run_socket(self, client: Client) -> None:
        async def send(appearance: Appearance) -> None:
            await client.show(appearance)
            self._log.write(f"presence: sent {appearance.status}")

        async def send_updates() -> None:
            await client.session_ready.wait()
            self._record(self._store.state.entering("connected", time.time()))
            self._log.write(f"presence: connected as {client.user}")
            await self._throttle.deliver(send)

        await client.open_socket(self._throttle.latest)
        opened = time.monotonic()
        try:
            await until_one_ends(client.listen(), send_updates())
        finally:
            if time.monotonic() - opened >= _STABLE_AFTER:
                self._retry = FIRST_RETRY

    async def _wait_until_login_allowed(self) -> None:
        """Wait before opening the socket, since Discord drops a socket that is slow to identify."""
        if wait := self._store.state.login_wait(time.time()):
            self._report(f"the login budget is spent, so the next login is in {span(wait)}")
        if (wait := max(wait, self._next_login - time.monotonic())) > 0:
            await self._sleep(wait)

    def _record_login(self) -> None:
        """Raising here prevents the login, so that a crash loop cannot make logins that are not counted."""
        before = self._store.state
        try:
            self._store.record(before.logging_in(time.time()))
        except (PulseError, OSError) as error:
            self._store.state = before
            raise PulseError(f"the login budget cannot be saved ({explain(error)})") from None
        self._next_login = time.monotonic() + LOGIN_GAP

    async def _back_off(self, error: Exception) -> None:
        self._report(f"{transient_cause(error)}; trying again")
        wait, self._retry = self._retry, min(2 * self._retry, _LONGEST_RETRY)
        await self._sleep(wait * random.uniform(0.75, 1))

    def _report(self, reason: str) -> None:
        """Log a reason once, however long the outage lasts."""
        if reason != self._store.state.reason:
            self._log.warn(f"presence: {reason}")
            self._record(self._store.state.entering("connecting", time.time(), reason))

    def _record(self, state: BridgeState) -> None:
        """This is only for `pulse doctor`, so a full disk need not cost the connection."""
        try:
            self._store.record(state)
        except (PulseError, OSError) as error:
            self._log.warn(f"presence: {explain(error)}")
