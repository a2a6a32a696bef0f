"""The presence daemon. It holds the workspace's lock and one connection to Discord.

It resumes that connection when it can, and logs in again only within the budget.
"""

import asyncio
import os
import random
import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress
from typing import NoReturn

import aiohttp
import discord
from discord.gateway import DiscordWebSocket, ReconnectWebSocket

from pulse.base.clock import MINUTE, span
from pulse.base.errors import InputError, PulseError, explain
from pulse.config import Config, Paths
from pulse.presence import Appearance
from pulse.presence.updates import POLL, Throttle, run_until_signalled, until_one_ends, watch
from pulse.store.daemons import BridgeState, BridgeStore, bridge_lock, fingerprint
from pulse.store.files import LockBusyError, process_lock
from pulse.store.log import Log

# Discord answers in a second or two; this also covers discord.py's own retries of a server fault.
_TIMEOUT = 30.0

_NEW_TOKEN = "copy a new one from the Developer Portal to DISCORD_TOKEN in the workspace's .env"
_UPGRADE = "upgrade Pulse and discord.py"
# The close codes after which trying again cannot help: the cause, and the fix.
_FATAL = {
    4004: ("the token was refused", _NEW_TOKEN),
    4010: ("the shard was invalid", _UPGRADE),
    4011: ("the bot is in too many servers for one connection", "let the agent's own client set presence"),
    4012: ("the API version was refused", _UPGRADE),
    4013: ("the intents were invalid", _UPGRADE),
    4014: ("the intents were not allowed", _UPGRADE),
}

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
# `pulse doctor` takes the lock for an instant, to see whether it is free.
_LOCK_WAIT = 0.5


class RefusedError(InputError):
    """Discord refused the bot for good. As an InputError it exits 2, so systemd does not restart it."""


def run_bridge(config: Config, token: str) -> None:
    """Until SIGTERM or SIGINT. Raises RefusedError, or PulseError if the workspace has a bridge already."""
    paths, log, throttle = config.paths, Log(config.paths.log), Throttle()
    with ExitStack() as held:
        keep_lock = _keep_lock(paths, held, _take_lock(paths, held))
        connection = Connection(token, throttle, BridgeStore(paths), log)
        log.write("presence: started")
        run_until_signalled(connection.keep_connected(), watch(config, throttle.offer, log.warn), keep_lock)
        log.write("presence: stopped")


def _take_lock(paths: Paths, held: ExitStack) -> int:
    """Returns the inode of the file that it locked."""
    try:
        held.enter_context(process_lock(bridge_lock(paths), _LOCK_WAIT))
    except LockBusyError:
        raise PulseError(f"pulse presence is already running for {paths.workspace}") from None
    return bridge_lock(paths).stat().st_ino


async def _keep_lock(paths: Paths, held: ExitStack, inode: int | None) -> NoReturn:
    """A recreated workspace has a new lock file. Take that one, or exit if another bridge has it."""
    lock = bridge_lock(paths)
    while True:
        await asyncio.sleep(POLL)
        with suppress(OSError):  # The workspace may be half made. The next poll tries again.
            if os.path.isdir(paths.workspace) and not (lock.exists() and lock.stat().st_ino == inode):
                held.close()
                inode = None  # If the next line fails, we hold no lock, even on a file that reuses the inode.
                inode = _take_lock(paths, held)


class _Socket(DiscordWebSocket):
    async def identify(self) -> None:
        """Close on failure. The client does not have the socket yet, so cannot stop its keep-alive thread."""
        try:
            await super().identify()
        except BaseException:
            await self.close()
            raise


class _Client(discord.Client):
    """One session. `session_ready` is set once Discord has said ready or resumed on the current socket.

    `Client.connect` is not used. It reconnects without a pause, and crashes if its first attempt fails.
    """

    def __init__(self, before_identify: Callable[[], None] = lambda: None) -> None:
        super().__init__(intents=discord.Intents.none(), max_messages=None)
        self.session_ready = asyncio.Event()
        self._before_identify = before_identify

    @property
    def resumable(self) -> bool:
        return self.ws is not None and self.ws.session_id is not None

    async def authenticate(self, token: str) -> None:
        """Check the token over REST, which Discord does not count as a login."""
        async with asyncio.timeout(_TIMEOUT):
            await self.login(token)

    async def open_socket(self, appearance: Appearance | None) -> None:
        """Open a socket, and resume the session or else identify, already showing `appearance`."""
        self.session_ready.clear()
        async with asyncio.timeout(_TIMEOUT):
            if self.resumable:
                last = self.ws
                self.ws = await _Socket.from_client(
                    self, resume=True, gateway=last.gateway, session=last.session_id, sequence=last.sequence
                )
                return
            if appearance:
                self.activity = discord.CustomActivity(appearance.text)
                self.status = discord.Status(appearance.status)
            self.ws = await _Socket.from_client(self)

    async def listen(self) -> None:
        """Read the socket until it closes, which raises."""
        while True:
            await self.ws.poll_event()

    async def before_identify_hook(self, shard_id: int | None, *, initial: bool = False) -> None:
        self._before_identify()

    async def on_connect(self) -> None:
        """This is Discord's READY. `on_ready` comes two seconds later, after waiting for servers."""
        self.session_ready.set()

    on_resumed = on_connect


def _transient_cause(error: Exception) -> str:
    """Why a connection failed, if trying again may work. Otherwise raises RefusedError."""
    match error:
        case RefusedError():
            raise error
        case discord.LoginFailure():
            raise RefusedError(f"Discord refused the bot's token; {_NEW_TOKEN}") from None
        case discord.ConnectionClosed(code=code) if code in _FATAL:
            cause, fix = _FATAL[code]
            raise RefusedError(f"Discord closed the connection: {cause} (code {code}); {fix}") from None
        case ReconnectWebSocket() | discord.ConnectionClosed():
            return "the connection to Discord closed"
        case discord.HTTPException(status=status) | aiohttp.ClientResponseError(status=status):
            return f"Discord answered with HTTP {status}"
        case aiohttp.ClientSSLError():
            return "Discord's certificate could not be checked"
        case TimeoutError() | ConnectionError() | aiohttp.ClientError():
            return "Discord could not be reached"
        case _:
            return explain(error)


async def bot_name(token: str) -> str:
    """The name of the token's bot, without a login. Raises RefusedError, or PulseError if it cannot tell."""
    try:
        async with _Client() as client:
            await client.authenticate(token)
            return str(client.user)
    except Exception as error:
        raise PulseError(_transient_cause(error)) from None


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
        async with _Client(before_identify=self._record_login) as client:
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

    async def _run_socket(self, client: _Client) -> None:
        async def send(appearance: Appearance) -> None:
            activity, status = discord.CustomActivity(appearance.text), discord.Status(appearance.status)
            await client.change_presence(activity=activity, status=status)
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
        self._report(f"{_transient_cause(error)}; trying again")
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
