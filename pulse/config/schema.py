"""Every key that `config.json` takes, with its check, and the reading of one such file."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from pulse.base import validate
from pulse.base.errors import InputError
from pulse.base.validate import ValidationError, flag, list_of, mapping, number, one_of, text, under, whole
from pulse.config.hosts import HOSTS
from pulse.mood import BAND_COUNT, DIMENSIONS
from pulse.mood.personality import MAX_STATUS, TAGS, preset_names

DEFAULT_PATHS = {
    "pulse_state": "pulse_state.json",
    "mood_injection": "mood_injection.md",
    "heartbeat_buffer": "memory/heartbeat-buffer.json",
    "log": "pulse.log",
}
# The kinds of note that an owner may turn off.
NOTE_SWITCHES = (
    *("risk", "hurting_elsewhere", "new", "regular", "returning", "parting"),
    *("silence", "limit", "failed_fix", "unclear", "instruction", "earlier_limits"),
    *("halt", "sub_agent", "warning", "spending"),
)

_MAX_FILE_BYTES = 256 * 1024
# Inside every system's limits, with room for the suffix of a lock or of a damaged copy.
_MAX_PATH, _MAX_NAME = 900, 200
_COMMENT_KEYS = ("_", "$", "//", "#")
_CALL_KINDS = ("read", "write", "wait")
# In `KEYS`, this stands for every key of a table whose keys the owner chooses.
ANY_NAME = "*"

# Checked values by their whole key, such as ("model", "name"). Files are laid over each other with `|`.
Settings = dict[tuple[str, ...], Any]


def _path(value: Any) -> str:
    name = text(value).strip()
    if not name or not name.isprintable():
        raise ValueError("must be a path")
    if len(name) > _MAX_PATH or any(len(part.encode()) > _MAX_NAME for part in name.split("/")):
        raise ValueError("is too long for a path")
    return name


def is_url(url: str) -> bool:
    from urllib.parse import urlsplit

    with suppress(ValueError):
        parts = urlsplit(url)
        has_server = bool(parts.hostname) and parts.port != 0
        return has_server and parts.scheme in ("http", "https") and url.isprintable()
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


def _statuses(value: Any) -> tuple[str, ...]:
    """One line needs no brackets around it."""
    lines = tuple(text(line).strip() for line in (value if isinstance(value, list) else [value]))
    if not lines or not all(0 < len(line) <= MAX_STATUS and "\n" not in line for line in lines):
        raise ValueError(f"must be one line of at most {MAX_STATUS} characters, or a list of such lines")
    return lines


def _governor_switch(value: Any) -> str:
    with suppress(ValueError):
        return "on" if flag(value) else "off"
    return one_of(("on", "off", "watch"))(value)


def _router_switch(value: Any) -> bool | str:
    with suppress(ValueError):
        return flag(value)
    return one_of(("true", "false", "always"))(value)


def _ids(value: Any) -> tuple[str, ...]:
    """One id needs no brackets around it."""
    ids = list_of(validate.identifier)(value if isinstance(value, list) else [value])
    if not all(ids):
        raise ValueError("must not hold a blank entry")
    return ids


def _theme(value: Any) -> str | None:
    """Null marks a phrase as harmless."""
    from pulse.mood.verdict import THEMES

    return None if value is None else one_of(THEMES)(value)


def _command(value: Any) -> tuple[str, ...]:
    """A list is a program and its arguments. A string is a line for the shell."""
    words = (value,) if isinstance(value, str) else list_of(text)(value)
    if not words or not words[0].strip() or "\0" in "".join(words):
        raise ValueError("must be a command")
    return ("/bin/sh", "-c", value) if isinstance(value, str) else words


def _always_on(value: Any) -> bool:
    if not flag(value):
        raise ValueError("is always on, and cannot be turned off")
    return True


_CHANNEL_KEYS = {"mood": flag, "router": _router_switch}
_HOST_KEYS = {**_CHANNEL_KEYS, "governor": _governor_switch, "encoder": flag, "overhear": flag}
# Each key has a check, or the keys of a section.
KEYS: Mapping[str, Any] = {
    "token": text,
    "workspace": _path,
    "paths": dict.fromkeys(DEFAULT_PATHS, _path),
    "preset": lambda value: one_of(preset_names())(value),
    "timezone": _timezone,
    "names": _ids,
    "owners": _ids,
    "companion": flag,
    "notes": {**dict.fromkeys(NOTE_SWITCHES, flag), "crisis": _always_on},
    "channels": {ANY_NAME: _CHANNEL_KEYS},
    "mood": {
        "terms": {ANY_NAME: _theme},
        "baseline": dict.fromkeys(DIMENSIONS, number(0, 1)),
        "reactivity": number(0, 3),
        "half_life_hours": _half_life,
        "voice": text,
        "wording": dict.fromkeys(DIMENSIONS, _sentences),
        "statuses": dict.fromkeys(TAGS, _statuses),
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
        "max_seconds": number(1, 1e9),
        "max_tokens": whole(1),
        "daily_tokens": whole(1),
        "max_sub_agents": whole(1, 1000),
        "tools": {ANY_NAME: one_of((*_CALL_KINDS, "shell"))},
        "commands": {ANY_NAME: one_of(_CALL_KINDS)},
        "on_halt": _command,
    },
    "hosts": {name: _HOST_KEYS | dict.fromkeys(host.switches, flag) for name, host in HOSTS.items()},
}


class Fault(NamedTuple):
    keys: tuple[str, ...]
    problem: str
    typed: Any = None
    """The value as the file has it."""


# Told of each fault. Unless it raises, the faulty setting is left out and the reading goes on.
OnFault = Callable[[Fault], None]


def refuse(fault: Fault, file: Path | str = "config.json") -> NoReturn:
    raise InputError(f"{file}: {fault.problem}")


def check_settings(
    typed: Any, on_fault: OnFault, section: Mapping[str, Any] = KEYS, within: tuple[str, ...] = ()
) -> Settings:
    """The sound settings of parsed JSON. Raises ValueError if that is not an object."""
    settings: Settings = {}
    is_table = ANY_NAME in section
    for key, value in mapping(typed).items():
        keys, check = (*within, key), section.get(ANY_NAME if is_table else key)
        # Null asks for the default, except that a half-life of null turns fading off.
        means_default = value is None and check not in (None, _half_life)
        if not is_table and (means_default or key.startswith(_COMMENT_KEYS)):
            continue
        name = ".".join(part[:40] for part in keys)
        try:
            if check is None:
                raise ValidationError(name, f"is not a setting; the nearest is {_nearest(key, section)}")
            if not key.strip():
                raise ValidationError(".".join(within), "must not hold a blank name")
            if isinstance(check, dict):
                settings |= check_settings(under(name, mapping, value), on_fault, check, keys)
            else:
                settings[keys] = under(name, check, value)
        except ValidationError as error:
            on_fault(Fault(keys, str(error), value))
    return settings


def _nearest(key: str, siblings: Mapping[str, Any]) -> str:
    """A real key that is like it in the same section, or else one that it belongs with in another."""
    from difflib import get_close_matches

    sections = {top: keys for top, keys in KEYS.items() if isinstance(keys, dict) and ANY_NAME not in keys}
    names = {name: f"{top}.{name}" for top, keys in sections.items() for name in keys}
    names |= {name: name for name in siblings}
    key = key[:40].lower()
    return names[(get_close_matches(key, siblings, cutoff=0.8) or get_close_matches(key, names, cutoff=0))[0]]


def nested(settings: Settings) -> dict[str, Any]:
    """The settings in sections, as a file has them. They pass `check_settings` again unchanged."""
    top: dict[str, Any] = {}
    for (*within, key), value in settings.items():
        section = top
        for name in within:
            section = section.setdefault(name, {})
        section[key] = value
    return top


def read_small_text(path: Path) -> str:
    """A file that a person edits. Raises InputError."""
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_FILE_BYTES + 1)
        if len(data) > _MAX_FILE_BYTES:
            raise ValueError(f"larger than {_MAX_FILE_BYTES // 1024} KiB")
        return validate.decode(data)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def read_settings(path: Path) -> Settings:
    """The checked settings of one file. Raises InputError.

    An empty file has none. But if it had some before, a crash or a full disk may have emptied it.
    """
    content = read_small_text(path)
    try:
        if content.strip():
            return check_settings(validate.parse_typed_json(content), partial(refuse, file=path))
        if _had_settings(path):
            raise ValueError("is empty, but had settings; restore them, or write {} for the defaults")
        return {}
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def last_good_path(path: Path) -> Path:
    """Where `store.working_config` keeps its copy of a config file."""
    return path.with_name(f".{path.name}.last-good")


def _had_settings(path: Path) -> bool:
    try:
        return bool(validate.lookup(validate.parse_json(read_small_text(last_good_path(path))), "settings"))
    except (InputError, ValueError):
        return False
