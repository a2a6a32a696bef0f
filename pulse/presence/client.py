"""discord.py's client, cut down to presence, and its failures in our own words."""

import asyncio
from collections.abc import Callable

import aiohttp
import discord
from discord.gateway import DiscordWebSocket, ReconnectWebSocket

from pulse.base.errors import InputError, PulseError, explain
from pulse.presence.appearance import Appearance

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


class RefusedError(InputError):
    """Discord refused the bot for good. As an InputError it exits 2, so systemd does not restart it."""


class _Socket(DiscordWebSocket):
    async def identify(self) -> None:
        """Close on failure. The client does not have the socket yet, so cannot stop its keep-alive thread."""
        try:
            await super().identify()
        except BaseException:
            await self.close()
            raise


class Client(discord.Client):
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
        """Check the token over REST, which Discord does not count as a login. Raises RefusedError."""
        try:
            async with asyncio.timeout(_TIMEOUT):
                await self.login(token)
        except discord.LoginFailure:
            raise RefusedError(f"Discord refused the bot's token; {_NEW_TOKEN}") from None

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
                self.activity, self.status = (
                    discord.CustomActivity(appearance.text),
                    discord.Status(appearance.status),
                )
            self.ws = await _Socket.from_client(self)

    async def listen(self) -> None:
        """Read the socket until it closes, which raises."""
        while True:
            await self.ws.poll_event()

    async def show(self, appearance: Appearance) -> None:
        await self.change_presence(
            activity=discord.CustomActivity(appearance.text), status=discord.Status(appearance.status)
        )

    async def before_identify_hook(self, shard_id: int | None, *, initial: bool = False) -> None:
        self._before_identify()

    async def on_connect(self) -> None:
        """This is Discord's READY. `on_ready` comes two seconds later, after waiting for servers."""
        self.session_ready.set()

    async def on_resumed(self) -> None:
        self.session_ready.set()


def transient_cause(error: Exception) -> str:
    """Why a connection failed, if trying again may work. Otherwise raises RefusedError."""
    match error:
        case RefusedError():
            raise error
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
        async with Client() as client:
            await client.authenticate(token)
            return str(client.user)
    except Exception as error:
        raise PulseError(transient_cause(error)) from None
