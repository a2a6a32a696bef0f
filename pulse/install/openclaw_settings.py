"""`openclaw.json`: where it is, what it says, and the few entries that the plugin needs in it."""

from pathlib import Path
from typing import Any

from pulse.base.validate import lookup
from pulse.hosts.locations import located, state_folder
from pulse.install import json_text
from pulse.install.settings_file import SettingsFile

ENTRY = ("plugins", "entries", "pulse")
ACCESS = (*ENTRY, "hooks", "allowConversationAccess")
ALLOW = ("plugins", "allow")
PRESENCE = ("channels", "discord", "actions", "presence")
_OWN_STATUS = (("activity",), ("status",), ("autoPresence", "enabled"))
_PATHS = ("plugins", "load", "paths")
# OpenClaw follows `$include` this deep.
_MAX_INCLUDES = 10


def settings_file() -> SettingsFile:
    return SettingsFile(located("OPENCLAW_CONFIG_PATH", state_folder() / "openclaw.json"), "{}\n")


def parse_settings(text: str, path: Path) -> dict[str, Any]:
    """The settings as OpenClaw sees them, with each `$include` read in. Raises ValueError."""
    settings = _expanded(json_text.parse(text), path, _MAX_INCLUDES)
    if not isinstance(settings, dict):
        raise ValueError("the file must be an object")
    return settings


def agent_ids(settings: dict[str, Any]) -> list[str]:
    """`agents.list` is the older form of `agents.entries`. With neither, the one agent is `main`."""
    ids = [name for name, _ in members(lookup(settings, "agents", "entries"))]
    ids += [lookup(agent, "id") for agent in list_at(settings, ("agents", "list"))]
    return [name.strip().lower() for name in ids if isinstance(name, str)] or ["main"]


def has_discord(settings: dict[str, Any]) -> bool:
    discord = lookup(settings, "channels", "discord")
    return discord is not None and lookup(discord, "enabled") is not False


def own_presence(settings: dict[str, Any]) -> str | None:
    """The setting by which the owner has chosen a Discord status of their own, or none."""
    if lookup(settings, *PRESENCE) is False:
        return ".".join(PRESENCE)
    discord = lookup(settings, "channels", "discord")
    chosen = (keys for keys in _OWN_STATUS if lookup(discord, *keys))
    return next((".".join(("channels", "discord", *keys)) for keys in chosen), None)


def with_plugin(text: str, path: Path, plugin: Path, *, presence: bool) -> str:
    settings = parse_settings(text, path)
    if str(plugin) not in list_at(settings, _PATHS):
        text = json_text.append(text, _PATHS, str(plugin))
    # We never create an allow list: one that named only Pulse would shut out every other plugin.
    if (allowed := list_at(settings, ALLOW)) and "pulse" not in allowed:
        text = json_text.append(text, ALLOW, "pulse")
    for switch in ((*ENTRY, "enabled"), ACCESS, *([PRESENCE] if presence else [])):
        text = json_text.put(text, switch, True)
    return text


def without_plugin(text: str, plugin: Path, *, presence: bool) -> str:
    settings = json_text.parse(text)
    ours: dict[tuple[str, ...], str] = {_PATHS: str(plugin)}
    # Emptying an allow list would let every plugin in, unless an included file has the rest of the list.
    if len(list_at(settings, ALLOW)) > 1 or "$include" in text:
        ours[ALLOW] = "pulse"
    for keys, item in ours.items():
        if item in (items := list_at(settings, keys)):
            text = json_text.remove(text, (*keys, items.index(item)))
    text = json_text.remove(text, ENTRY)
    return json_text.remove(text, PRESENCE) if presence else text


def list_at(settings: Any, keys: tuple[str, ...]) -> list[Any]:
    items = lookup(settings, *keys)
    return items if isinstance(items, list) else []


def members(value: Any) -> list[tuple[Any, Any]]:
    """The keys and values of an object, or the indexes and items of a list."""
    if isinstance(value, dict):
        return list(value.items())
    return list(enumerate(value)) if isinstance(value, list) else []


def _expanded(value: Any, path: Path, includes_left: int) -> Any:
    if not isinstance(value, dict):
        return value
    names = value.get("$include", [])
    merged: Any = {}
    for name in names if isinstance(names, list) else [names]:
        if not includes_left:
            raise ValueError(f"$include goes more than {_MAX_INCLUDES} deep")
        part = SettingsFile(path.parent / str(name), "{}")
        with part.refusing():
            merged = _merged(merged, _expanded(json_text.parse(part.text), part.path, includes_left - 1))
    own = {key: _expanded(item, path, includes_left) for key, item in value.items() if key != "$include"}
    return _merged(merged, own) if own else merged


def _merged(weak: Any, strong: Any) -> Any:
    if isinstance(weak, dict) and isinstance(strong, dict):
        return weak | {key: _merged(weak.get(key), item) for key, item in strong.items()}
    return weak + strong if isinstance(weak, list) and isinstance(strong, list) else strong
