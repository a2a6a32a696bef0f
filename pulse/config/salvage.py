"""What can still be used of a config file that was refused.

A setting that is left out falls back to its default, and some defaults keep or send more than the owner
wanted. So whatever the faulty part may have been about is switched off instead.
"""

import json
import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from pulse.base.errors import InputError
from pulse.base.validate import mapping, parse_typed_json
from pulse.config import assemble, merge
from pulse.config.hosts import HOSTS
from pulse.config.schema import check_settings, read_small_text

# The keys that decide whose chat is kept, where it is kept, and where it is sent.
_PRIVACY_KEYS = {
    "chat": ("channels", "hosts", "mood"),
    "paths": ("workspace", "paths", "pulse_state", "mood_injection", "heartbeat_buffer"),
    "model": ("model", "base_url", "daily_calls", "writes_status"),
}
# How alike a word and a key must be for one to be a misspelling of the other: "mode" and "mood" are 0.75.
_ALIKE = 0.75
_HOST_KEYS_THAT_KEEP_NO_CHAT = ("router", "governor", "encoder", "overhear")

_Keys = tuple[str, ...]


class Salvage(NamedTuple):
    settings: dict[str, Any]
    doubts: frozenset[str] = frozenset(_PRIVACY_KEYS)
    """Which of `chat`, `paths` and `model` the part that was left out may have been about."""


def salvage(path: Path) -> Salvage:
    if not path.is_file():  # Reading a pipe again would hang.
        return Salvage({})
    try:
        content = read_small_text(path)
    except InputError:
        return Salvage({})
    try:
        typed = mapping(parse_typed_json(content.strip() or "{}"))
    except ValueError:
        # The missing end of a file that was cut short may have said anything.
        return Salvage({}, _topics(content)) if content.rstrip().endswith("}") else Salvage({})

    settings: dict[str, Any] = {}
    doubts: frozenset[str] = frozenset()
    silenced = []
    for keys, value, checked in _parts(typed, (), path):
        if checked is not None:
            settings = merge(settings, checked)
        elif len(keys) > 1 and (keys[0] == "channels" or (keys[0] == "hosts" and keys[1] in HOSTS)):
            silenced.append(_switched_off(keys))
        else:
            doubts |= _topics(f"{keys[-1]} {json.dumps(value)}")
            if keys[0] != "mood":  # That section is the personality, and not the switch of the same name.
                doubts |= _topics(keys[0])
    for switch in silenced:
        settings = merge(settings, switch)
    if not _is_usable(settings, path):  # Each part is sound alone, but two paths clash or the words add up.
        if not _is_usable({"paths": settings.get("paths", {})}, path):
            return Salvage({**settings, "paths": {}, "mood": {}}, doubts | {"paths"})
        settings["mood"] = {}
    return Salvage(settings, doubts)


def restrictions(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Only the hosts and channels whose chat is not to be kept."""
    return {
        section: {
            name: {"mood": False} for name, own in settings[section].items() if own.get("mood") is False
        }
        for section in ("hosts", "channels")
        if section in settings
    }


def _parts(
    typed: Mapping[str, Any], within: _Keys, path: Path
) -> Iterator[tuple[_Keys, Any, dict[str, Any] | None]]:
    """The largest sound parts, each with its checked settings, and the smallest faulty ones, with None."""
    for key, value in typed.items():
        keys = (*within, key)
        checked = _checked(keys, value, path)
        if checked is None and isinstance(value, dict) and _checked(keys, {}, path) is not None:
            yield from _parts(value, keys, path)
        else:
            yield keys, value, checked


def _checked(keys: _Keys, value: Any, path: Path) -> dict[str, Any] | None:
    for key in reversed(keys):
        value = {key: value}
    try:
        settings = check_settings(value)
    except ValueError:
        return None
    return settings if _is_usable(settings, path) else None


def _is_usable(settings: Mapping[str, Any], path: Path) -> bool:
    try:
        assemble(path.parent, {path: settings})
    except InputError:
        return False
    return True


def _switched_off(keys: _Keys) -> dict[str, Any]:
    """The setting that stands in for a faulty one of a single host or channel."""
    section, name, key = keys[0], keys[1], keys[-1]
    if section == "hosts" and key in (*_HOST_KEYS_THAT_KEEP_NO_CHAT, *HOSTS[name].switches):
        return {}
    return {section: {name: {"router" if key == "router" else "mood": False}}}


def _topics(text: str) -> frozenset[str]:
    words = set(re.findall(r"\w+", text.lower()))
    return frozenset(
        topic
        for topic, keys in _PRIVACY_KEYS.items()
        if any(get_close_matches(key, words, cutoff=_ALIKE) for key in keys)
    )
