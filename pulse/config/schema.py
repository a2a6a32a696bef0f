"""Every key that `config.json` takes, and the reading of one such file."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from pulse.base.errors import InputError
from pulse.base.validate import (
    ValidationError,
    decode,
    flag,
    identifier,
    list_of,
    lookup,
    mapping,
    number,
    one_of,
    parse_json,
    parse_typed_json,
    table_of,
    text,
    under,
    whole,
)
from pulse.config.hosts import HOSTS
from pulse.mood.dimensions import BAND_COUNT, DIMENSIONS
from pulse.mood.personality import MAX_STATUS, STATUSES, preset_names

MAX_FILE_BYTES = 256 * 1024
# The kinds of note that an owner may turn off.
NOTE_SWITCHES = (
    *("risk", "hurting_elsewhere", "new", "regular", "returning", "parting"),
    *("silence", "limit", "failed_fix", "unclear", "instruction", "earlier_limits"),
    *("halt", "sub_agent", "warning", "spending"),
)

# Inside every system's limits, with room for the suffix of a lock or of a damaged copy.
_MAX_PATH, _MAX_NAME = 900, 200
_COMMENT_KEYS = ("_", "$", "//", "#")
_CALL_KINDS = ("read", "write", "wait")


def _section(keys: Mapping[str, Any], value: Any) -> dict[str, Any]:
    """An object with known keys, each a check or a section of its own. Null means the default."""
    clean = {}
    for key, item in mapping(value).items():
        if key.startswith(_COMMENT_KEYS):
            continue
        if key not in keys:
            raise ValidationError(
                key[:40], f"is not a setting; the nearest is {_nearest(key[:40].lower(), keys)}"
            )
        check = partial(_section, keys[key]) if isinstance(keys[key], dict) else keys[key]
        if item is not None or check is _half_life:
            clean[key] = under(key, check, item)
    return clean


def _nearest(key: str, siblings: Mapping[str, Any]) -> str:
    """A real key that is like it in the same section, or else one that it belongs with in another."""
    from difflib import get_close_matches

    elsewhere = {
        name: f"{top}.{name}" for top, keys in _KEYS.items() if isinstance(keys, dict) for name in keys
    }
    names = {**elsewhere, **{name: name for name in siblings}}
    return names[(get_close_matches(key, siblings, cutoff=0.8) or get_close_matches(key, names, cutoff=0))[0]]


def _path(value: Any) -> str:
    name = text(value).strip()
    if not name or not name.isprintable():
        raise ValueError("must be a path")
    if len(name) > _MAX_PATH or any(len(part.encode()) > _MAX_NAME for part in name.split("/")):
        raise ValueError("is too long for a path")
    return name


def is_url(url: str) -> bool:
    from urllib.parse import urlsplit

    try:
        parts = urlsplit(url)
        return bool(
            parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
        )
    except ValueError:
        return False


def is_unset(value: str) -> bool:
    """Whether a credential is blank, or still the placeholder of an example."""
    return not value or value.upper().startswith("YOUR_")


def _base_url(value: Any) -> str:
    url = text(value).strip()
    if not (is_unset(url) or is_url(url)):
        raise ValueError("must be a URL such as http://localhost:11434/v1")
    return url


def _timezone(value: Any) -> str:
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(text(value).strip()).key
    except (KeyError, OSError, ValueError):
        raise ValueError(f"must be a time zone such as Europe/Lisbon, not {value!r:.40}") from None


def _half_life(value: Any) -> float:
    return 0.0 if value in (None, False, "off") else number(0, 24 * 365)(value)


def _sentences(value: Any) -> tuple[str, ...]:
    sentences = list_of(text)(value)
    if len(sentences) != BAND_COUNT:
        raise ValueError(f"must list {BAND_COUNT} sentences, from the lowest band to the highest")
    return sentences


def _status(value: Any) -> str:
    status = text(value).strip()
    if not 0 < len(status) <= MAX_STATUS or "\n" in status:
        raise ValueError(f"must be one line of at most {MAX_STATUS} characters")
    return status


def _statuses(value: Any) -> tuple[str, ...]:
    lines = list_of(_status)(value) if isinstance(value, list) else (_status(value),)
    if not lines:
        raise ValueError("must list at least one line")
    return lines


def _governor_switch(value: Any) -> str:
    try:
        return "on" if flag(value) else "off"
    except ValueError:
        return one_of(("on", "off", "watch"))(value)


def _router_switch(value: Any) -> bool | str:
    try:
        return flag(value)
    except ValueError:
        if str(value).strip().lower() != "always":
            raise ValueError(f'must be true, false or "always", not {value!r:.40}') from None
        return "always"


def _ids(value: Any) -> tuple[str, ...]:
    """One id needs no brackets around it."""
    ids = list_of(identifier)(value if isinstance(value, list) else [value])
    if not all(ids):
        raise ValueError("must not hold a blank entry")
    return ids


def _terms(value: Any) -> dict[str, str | None]:
    from pulse.mood.verdict import THEMES

    terms = table_of(lambda theme: None if theme is None else one_of(THEMES)(theme))(value)
    if not all(phrase.strip() for phrase in terms):
        raise ValueError("must not hold a blank phrase")
    return terms


def _command(value: Any) -> tuple[str, ...]:
    """A list is a program and its arguments. A string is a line for the shell."""
    words = ("/bin/sh", "-c", value) if isinstance(value, str) else list_of(text)(value)
    if not words or not words[-1 if isinstance(value, str) else 0].strip() or "\0" in "".join(words):
        raise ValueError("must be a command")
    return words


def _always_on(value: Any) -> bool:
    if not flag(value):
        raise ValueError("is always on, and cannot be turned off")
    return True


_CHANNEL = {"mood": flag, "router": _router_switch}
_HOST = {**_CHANNEL, "governor": _governor_switch, "encoder": flag, "overhear": flag}
_KEYS: Mapping[str, Any] = {
    "token": text,
    "workspace": _path,
    "paths": dict.fromkeys(("pulse_state", "mood_injection", "heartbeat_buffer", "log"), _path),
    "preset": lambda value: one_of(preset_names())(value),
    "timezone": _timezone,
    "names": _ids,
    "owners": _ids,
    "companion": flag,
    "notes": {**dict.fromkeys(NOTE_SWITCHES, flag), "crisis": _always_on},
    "channels": table_of(partial(_section, _CHANNEL)),
    "mood": {
        "terms": _terms,
        "baseline": dict.fromkeys(DIMENSIONS, number(0, 1)),
        "reactivity": number(0, 3),
        "half_life_hours": _half_life,
        "voice": text,
        "wording": dict.fromkeys(DIMENSIONS, _sentences),
        "statuses": dict.fromkeys(STATUSES, _statuses),
    },
    "model": {
        "base_url": _base_url,
        "name": text,
        "timeout_seconds": number(0.1, 240),
        "daily_calls": whole(0, 100_000),
        "writes_status": flag,
    },
    "presence": {"via": one_of(("discord", "openclaw"))},
    "governor": {
        "profile": one_of(("balanced", "conservative", "aggressive")),
        "max_steps": whole(1),
        "max_tokens": whole(1),
        "daily_tokens": whole(1),
        "max_sub_agents": whole(1, 1000),
        "max_seconds": number(1, 1e9),
        "tools": table_of(one_of((*_CALL_KINDS, "shell"))),
        "commands": table_of(one_of(_CALL_KINDS)),
        "on_halt": _command,
    },
    "hosts": {name: {**_HOST, **dict.fromkeys(host.switches, flag)} for name, host in HOSTS.items()},
}


def check_settings(typed: Any) -> dict[str, Any]:
    """Raises ValueError. What it returns passes this check again, unchanged."""
    return _section(_KEYS, typed)


def read_small_text(path: Path) -> str:
    """A file that a person edits. Raises InputError."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise ValueError(f"larger than {MAX_FILE_BYTES // 1024} KiB")
        return decode(data)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def read_settings(path: Path) -> dict[str, Any]:
    """The checked settings of one file. Raises InputError.

    An empty file has none. But if it had some before, a crash or a full disk may have emptied it.
    """
    content = read_small_text(path)
    if not content.strip() and _had_settings(path):
        raise InputError(f"{path}: is empty, but had settings; restore them, or write {{}} for the defaults")
    try:
        return check_settings(parse_typed_json(content)) if content.strip() else {}
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def last_good_path(path: Path) -> Path:
    """Where `store.working_config` keeps its copy of a config file."""
    return path.with_name(f".{path.name}.last-good")


def _had_settings(path: Path) -> bool:
    try:
        return bool(lookup(parse_json(last_good_path(path).read_text(encoding="utf-8")), "settings"))
    except (OSError, ValueError):
        return False
