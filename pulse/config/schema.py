"""Every key that `config.json` takes, with its check and its default, and the reading of one such file."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, NoReturn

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
    text,
    under,
    whole,
)
from pulse.config.hosts import HOSTS
from pulse.mood import BAND_COUNT, DIMENSIONS
from pulse.mood.personality import MAX_STATUS, TAGS, preset_names

MAX_FILE_BYTES = 256 * 1024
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


def _theme(value: Any) -> str | None:
    """Null marks a phrase as harmless."""
    from pulse.mood.verdict import THEMES

    return None if value is None else one_of(THEMES)(value)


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


class ModelSettings(NamedTuple):
    base_url: Annotated[str | None, _base_url] = None
    name: Annotated[str | None, text] = None
    # Several times what a hosted model needs at low effort, and well inside one beat.
    timeout_seconds: Annotated[float, number(0.1, 240)] = 45.0
    # A day has 288 beats; this covers sixteen hours of unbroken chat.
    daily_calls: Annotated[int, whole(0, 100_000)] = 200
    writes_status: Annotated[bool, flag] = True


class GovernorSettings(NamedTuple):
    """The keys under `governor` that one `Run` takes."""

    profile: Annotated[str, one_of(("balanced", "conservative", "aggressive"))] = "balanced"
    max_steps: Annotated[int | None, whole(1)] = None
    max_tokens: Annotated[int | None, whole(1)] = None
    max_seconds: Annotated[float | None, number(1, 1e9)] = None
    tools: Annotated[Mapping[str, str], {ANY_NAME: one_of((*_CALL_KINDS, "shell"))}] = {}
    commands: Annotated[Mapping[str, str], {ANY_NAME: one_of(_CALL_KINDS)}] = {}


class SpendingLimits(NamedTuple):
    """The keys under `governor` that span several runs."""

    max_tokens: Annotated[int | None, whole(1)] = None
    daily_tokens: Annotated[int | None, whole(1)] = None
    max_sub_agents: Annotated[int | None, whole(1, 1000)] = None


class HostSettings(NamedTuple):
    mood: Annotated[bool, flag]
    router: Annotated[bool | Literal["always"], _router_switch] = True
    """With `always`, the agent is given the router's own instruction on every routed turn."""
    governor: Annotated[str, _governor_switch] = "on"
    encoder: Annotated[bool, flag] = False
    overhear: Annotated[bool, flag] = False
    """Whether messages that are not addressed to the agent colour its mood."""
    switches: Mapping[str, bool] = {}
    """The keys that only this host has."""
    limits: SpendingLimits = SpendingLimits()
    muted: frozenset[str] = frozenset()


def _keys_of(kind: type) -> dict[str, Any]:
    """The fields that are annotated with a check, each with that check."""
    hints = kind.__annotations__.items()
    return {key: hint.__metadata__[0] for key, hint in hints if hasattr(hint, "__metadata__")}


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
    "channels": {ANY_NAME: {"mood": flag, "router": _router_switch}},
    "mood": {
        "terms": {ANY_NAME: _theme},
        "baseline": dict.fromkeys(DIMENSIONS, number(0, 1)),
        "reactivity": number(0, 3),
        "half_life_hours": _half_life,
        "voice": text,
        "wording": dict.fromkeys(DIMENSIONS, _sentences),
        "statuses": dict.fromkeys(TAGS, _statuses),
    },
    "model": _keys_of(ModelSettings),
    "presence": {"via": one_of(("discord", "openclaw"))},
    "governor": {**_keys_of(GovernorSettings), **_keys_of(SpendingLimits), "on_halt": _command},
    "hosts": {name: _keys_of(HostSettings) | dict.fromkeys(HOSTS[name].switches, flag) for name in HOSTS},
}


class Fault(NamedTuple):
    keys: tuple[str, ...]
    problem: str
    typed: Any = None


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
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise ValueError(f"larger than {MAX_FILE_BYTES // 1024} KiB")
        return decode(data)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def read_settings(path: Path) -> Settings:
    """The checked settings of one file. Raises InputError.

    An empty file has none. But if it had some before, a crash or a full disk may have emptied it.
    """
    content = read_small_text(path)
    if not content.strip() and _had_settings(path):
        raise InputError(f"{path}: is empty, but had settings; restore them, or write {{}} for the defaults")
    try:
        return (
            check_settings(parse_typed_json(content), partial(refuse, file=path)) if content.strip() else {}
        )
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
