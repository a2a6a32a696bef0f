"""Keys, tokens and where each may go. The environment beats `.env`, which beats `config.json`."""

import io
import os
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from pulse.base.errors import InputError
from pulse.config import Config
from pulse.config.schema import read_small_text

MINIMAX_URL = "https://api.minimax.io/v1"
MINIMAX_MODEL = "MiniMax-M3.1-Flash"
PLACEHOLDER_TOKEN = "YOUR_DISCORD_BOT_TOKEN"

_MINIMAX_ORIGINS = ("https://api.minimax.io/", "https://api.minimaxi.com/")
_KEYS = ("PULSE_API_KEY", "MINIMAX_API_KEY")
_NAMES = (*_KEYS, "PULSE_BASE_URL", "PULSE_MODEL", "DISCORD_TOKEN")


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
        return urlsplit(self.base_url).hostname in ("localhost", "127.0.0.1", "::1")


def model_endpoint(config: Config) -> Endpoint | None:
    """The model to appraise with, or None to appraise offline. Raises InputError."""
    layers = _layers(config)
    url = _first(layers, "PULSE_BASE_URL")
    if not url and not any(_first(layers, name) for name in _KEYS):
        return None
    url = _checked_url(url or MINIMAX_URL)

    # A key that was written down beside one URL, or above it, is not sent to another that overrides it.
    meant_for_url = [
        layer
        for index, layer in enumerate(layers)
        if (_first(layers[index:], "PULSE_BASE_URL") or url).rstrip("/") == url
    ]
    key = _secret(meant_for_url, "PULSE_API_KEY")
    if key is None and f"{url}/".startswith(_MINIMAX_ORIGINS):
        key = _secret(layers, "MINIMAX_API_KEY")
    withheld = None if key else next((name for name in _KEYS if _first(layers, name)), None)
    return Endpoint(url, _first(layers, "PULSE_MODEL") or MINIMAX_MODEL, key, withheld)


def discord_token(config: Config) -> str | None:
    """The bot's token, or None if it is unset. Raises InputError."""
    return _secret(_layers(config), "DISCORD_TOKEN")


def _layers(config: Config) -> list[dict[str, str]]:
    """What each source sets, the strongest first. A blank value or a placeholder sets nothing."""
    from_config = {
        "PULSE_BASE_URL": config.model.base_url,
        "PULSE_MODEL": config.model.name,
        "DISCORD_TOKEN": config.token,
    }
    sources: list[Mapping[str, str | None]] = [os.environ, _dotenv(config), from_config]
    return [
        {
            name: value
            for name in _NAMES
            if (value := (source.get(name) or "").strip()) and not value.upper().startswith("YOUR_")
        }
        for source in sources
    ]


def _dotenv(config: Config) -> dict[str, str | None]:
    path = config.paths.workspace / ".env"
    if not path.exists():
        return {}
    # The parser, rather than `dotenv_values`, tells of bad lines and leaves `${...}` in a key alone.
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


def _first(layers: list[dict[str, str]], name: str) -> str | None:
    return next((layer[name] for layer in layers if name in layer), None)


def _secret(layers: list[dict[str, str]], name: str) -> str | None:
    secret = _first(layers, name)
    if secret and not (secret.isascii() and secret.isprintable() and " " not in secret):
        raise InputError(f"{name} holds a space or a character that no key has; paste it again")
    return secret


def _checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable():
            return url.rstrip("/")
    except ValueError:
        pass
    raise InputError("PULSE_BASE_URL (model.base_url) must be a URL such as http://localhost:11434/v1")
