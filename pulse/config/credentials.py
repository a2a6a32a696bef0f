"""Keys, tokens and where each may go. The environment beats `.env`, which beats `config.json`."""

import io
import os
from collections import ChainMap
from collections.abc import Mapping
from ipaddress import IPv4Address, IPv6Address
from typing import NamedTuple
from urllib.parse import urlsplit

from pulse.base.errors import InputError
from pulse.config import Config
from pulse.config.schema import is_unset, is_url, read_small_text

MINIMAX_URL = "https://api.minimax.io/v1"
MINIMAX_MODEL = "MiniMax-M3.1-Flash"
PLACEHOLDER_TOKEN = "YOUR_DISCORD_BOT_TOKEN"
_KEYS = ("PULSE_API_KEY", "MINIMAX_API_KEY")
MODEL_VARIABLES = (*_KEYS, "PULSE_BASE_URL", "PULSE_MODEL")
_VARIABLES = (*MODEL_VARIABLES, "DISCORD_TOKEN")

# Global, China, and the former host for China.
_MINIMAX_ORIGINS = ("https://api.minimax.io/", "https://api.minimax.cn/", "https://api.minimaxi.com/")

_LOOPBACK_NAMES = ("localhost", "localhost.localdomain", "ip6-localhost", "ip6-loopback")
# Endings that name a machine on a home, office, container or Tailscale network.
_PRIVATE_ENDINGS = (".local", ".localdomain", ".lan", ".home", ".home.arpa", ".internal", ".ts.net")


class Endpoint(NamedTuple):
    """`withheld` names a key that is set, but for another URL."""

    base_url: str
    model: str
    key: str | None
    withheld: str | None = None

    def __repr__(self) -> str:
        return f"Endpoint({self.model} at {self.host})"  # Never the key.

    @property
    def host(self) -> str:
        """The server's name, free of any password or query that the URL carries."""
        return urlsplit(self.base_url).netloc.rpartition("@")[2]

    @property
    def is_local(self) -> bool:
        """Whether the server is on this machine. A connection to 0.0.0.0 reaches this machine too."""
        host = _name_or_address(self.base_url)
        if isinstance(host, str):
            return host in _LOOPBACK_NAMES or host.endswith(".localhost")
        return host.is_loopback or host.is_unspecified

    @property
    def is_private(self) -> bool:
        """Whether the server is on this machine, or on any other that the public internet cannot reach."""
        host = _name_or_address(self.base_url)
        if isinstance(host, str):
            return self.is_local or "." not in host or host.endswith(_PRIVATE_ENDINGS)
        return not host.is_global


def _name_or_address(url: str) -> str | IPv4Address | IPv6Address:
    import socket  # Slow to import, and an idle beat never needs it.

    host = (urlsplit(url).hostname or "").rstrip(".")
    try:
        if ":" not in host:
            return IPv4Address(socket.inet_aton(host))  # Unlike `ipaddress`, this reads "127.1" too.
        return IPv6Address(host).ipv4_mapped or IPv6Address(host)
    except (OSError, ValueError):
        return host


def model_endpoint(config: Config, environment: Mapping[str, str] = os.environ) -> Endpoint | None:
    """The model to appraise with, or None to appraise offline. Raises InputError."""
    sources = _sources(config, environment)
    url = sources.get("PULSE_BASE_URL")
    any_key = next((name for name in _KEYS if name in sources), None)
    if config.offline or not (url or any_key):
        return None
    if url and not is_url(url):
        raise InputError("PULSE_BASE_URL (model.base_url) must be a URL such as http://localhost:11434/v1")
    url = (url or MINIMAX_URL).rstrip("/")

    # A key belongs to the URL in its own source or, failing that, in a weaker one. If a stronger source
    # sets another URL, the key is not sent there.
    meant_for_url = [
        source
        for index, source in enumerate(sources.maps)
        if ChainMap(*sources.maps[index:]).get("PULSE_BASE_URL", url).rstrip("/") == url
    ]
    key = _secret(ChainMap(*meant_for_url), "PULSE_API_KEY")
    if key is None and f"{url.lower()}/".startswith(_MINIMAX_ORIGINS):
        key = _secret(sources, "MINIMAX_API_KEY")
    return Endpoint(url, sources.get("PULSE_MODEL", MINIMAX_MODEL), key, withheld=None if key else any_key)


def discord_token(config: Config, environment: Mapping[str, str] = os.environ) -> str | None:
    """The bot's token, or None if it is unset. Raises InputError."""
    return _secret(_sources(config, environment), "DISCORD_TOKEN")


def _sources(config: Config, environment: Mapping[str, str]) -> ChainMap[str, str]:
    """What each source sets, the strongest first. A blank value or a placeholder sets nothing."""
    from_config = {
        "PULSE_BASE_URL": config.model.base_url,
        "PULSE_MODEL": config.model.name,
        "DISCORD_TOKEN": config.token,
    }
    unfiltered: list[Mapping[str, str | None]] = [environment, _dotenv(config), from_config]
    filtered = [
        {name: value for name in _VARIABLES if not is_unset(value := (source.get(name) or "").strip())}
        for source in unfiltered
    ]
    return ChainMap(*filtered)


def _dotenv(config: Config) -> dict[str, str | None]:
    path = config.paths.workspace / ".env"
    if not path.exists():
        return {}
    # The parser, rather than `dotenv_values`, reports bad lines and leaves `${...}` in a key alone.
    from dotenv.parser import parse_stream

    values = {}
    for binding in parse_stream(io.StringIO(read_small_text(path))):
        if binding.error or (binding.key and binding.value is None):
            statement = binding.original.string
            blank_lines = statement.count("\n", 0, len(statement) - len(statement.lstrip()))
            raise InputError(f"{path}: line {binding.original.line + blank_lines} is not NAME=value")
        if binding.key:
            values[binding.key.upper()] = binding.value
    return values


def _secret(sources: Mapping[str, str], name: str) -> str | None:
    secret = sources.get(name)
    if secret and not (secret.isascii() and secret.isprintable() and " " not in secret):
        raise InputError(f"{name} holds a space or a character that no key has; paste it again")
    return secret
