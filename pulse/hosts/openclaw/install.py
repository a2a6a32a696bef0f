"""OpenClaw: a plugin in its state folder, with an entry and a grant in `openclaw.json`."""

import os
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from pulse.base.errors import InputError
from pulse.config import Config
from pulse.doctor.finding import Finding
from pulse.install import host_report, json_text
from pulse.install.json_text import lookup
from pulse.install.plugin_folder import PluginFolder
from pulse.install.settings_file import SettingsFile, located

_HOST = "openclaw"
_RESTART = "restart the gateway with `openclaw gateway restart`"
_REINSTALL = "run `pulse install openclaw`"
_ENTRY = ("plugins", "entries", "pulse")
_ACCESS = (*_ENTRY, "hooks", "allowConversationAccess")
_ALLOW = ("plugins", "allow")
_PATHS = ("plugins", "load", "paths")
_PRESENCE = ("channels", "discord", "actions", "presence")
# OpenClaw follows `$include` this deep.
_MAX_INCLUDES = 10


def install(config: Config, *, dry_run: bool) -> Iterator[str]:
    file, plugin = _settings_file(), _plugin()
    with file.refusing():
        settings = _settings(file.text, file.path)
        presence = config.presence_via == _HOST and lookup(settings, "channels", "discord") is not None
        granted_before = plugin.receipt().get("granted_presence", False)
        granted = presence and (granted_before or lookup(settings, *_PRESENCE) is not True)
        text = _wired(file.text, file.path, plugin.path, presence=presence)
        if granted_before and not presence:
            text = json_text.remove(text, _PRESENCE)
        obstacles = list(_obstacles(config, _settings(text, file.path), file.path))

    changes = chain(
        plugin.install(config, dry_run=dry_run, presence=presence, granted_presence=granted),
        file.install(text, dry_run=dry_run),
    )
    grants = "Would grant" if dry_run else "Granted"
    notes = [
        f"{grants} the plugin conversation access ({'.'.join(_ACCESS)}), to read turns and add to prompts."
    ]
    if granted:
        notes.append(f"{grants} {'.'.join(_PRESENCE)}, which lets the agent set the presence too.")
    yield from host_report.after_install(config, _HOST, changes, *notes, f"To finish, {_RESTART}.")
    yield from (f"Warning: {obstacle.detail}; {obstacle.fix}." for obstacle in obstacles)


def uninstall(config: Config, *, dry_run: bool) -> Iterator[str]:
    file, plugin = _settings_file(), _plugin()
    presence = plugin.receipt().get("granted_presence", False)
    add = partial(_wired, path=file.path, plugin=plugin.path, presence=presence)
    remove = partial(_unwired, plugin=plugin.path, presence=presence)
    changes = plugin.uninstall(config, file.uninstall(add, remove, dry_run=dry_run), dry_run=dry_run)
    return host_report.after_uninstall(_HOST, changes, f"To finish, {_RESTART}.")


def findings(config: Config) -> Iterator[Finding]:
    plugin = _plugin()
    is_there = plugin.path.exists()
    try:
        file = _settings_file()
        with file.refusing():
            settings = _settings(file.text, file.path)
    except (InputError, OSError) as error:
        yield Finding("broken" if is_there else "warning", _HOST, "its settings cannot be read", str(error))
        return

    if plugin.is_foreign() or not (is_there or lookup(settings, *_ENTRY)):
        yield from _preambles(settings, file.path)
        if config.presence_via == _HOST:
            yield Finding(
                "broken", _HOST, "presence.via names it, but Pulse is not installed there", _REINSTALL
            )
        return
    yield from _obstacles(config, settings, file.path)
    if lookup(settings, *_ENTRY, "enabled") is not True or "pulse" not in (
        lookup(settings, *_ALLOW) or ["pulse"]
    ):
        yield Finding("broken", _HOST, "the plugin is not enabled", _REINSTALL)
    if lookup(settings, *_ACCESS) is not True:
        detail = (
            "the plugin lacks conversation access (allowConversationAccess), so no mood reaches the model"
        )
        yield Finding("broken", _HOST, detail, _REINSTALL)
    if config.presence_via == _HOST and not (
        plugin.receipt().get("presence") and lookup(settings, *_PRESENCE)
    ):
        yield Finding("broken", _HOST, "presence through its Discord connection is not set up", _REINSTALL)
    yield from plugin.findings(config, _RESTART)


def _obstacles(config: Config, settings: Any, path: Path) -> Iterator[Finding]:
    """What stands in Pulse's way, and is the owner's to change."""
    yield from _preambles(settings, path)
    for keys in (("plugins", "enabled"), (*_ENTRY, "hooks", "allowPromptInjection")):
        if lookup(settings, *keys) is False:
            yield Finding("broken", _HOST, f"{'.'.join(keys)} is false", f"remove it from {path}")
    if "pulse" in _listed(settings, ("plugins", "deny")):
        yield Finding("broken", _HOST, "plugins.deny lists pulse", f"remove it from {path}")
    if config.presence_via == _HOST and lookup(settings, "channels", "discord") is None:
        yield Finding(
            "broken", _HOST, "it has no Discord channel for presence", f"add one, then {_REINSTALL}"
        )


def _preambles(settings: Any, path: Path) -> Iterator[Finding]:
    """Guides tell people to point a `preamble` at the mood file. OpenClaw has never had one."""
    places = [("", settings), ("agent.", lookup(settings, "agent")), ("agents.", lookup(settings, "agents"))]
    for name, section in _members(lookup(settings, "agents")):
        places.append((f"agents.{name}.", section))
        if name in ("list", "entries"):
            places += [(f"agents.{name}.{agent}.", own) for agent, own in _members(section)]
    for prefix, section in places:
        if isinstance(section, dict) and "preamble" in section:
            key = "agents.default" if prefix == "agents.default." else f"{prefix}preamble"
            detail = f"{prefix}preamble is not an OpenClaw setting, and stops the gateway from starting"
            fix = f"remove {key} from {path}; Pulse's plugin reads mood_injection.md on each turn"
            yield Finding("broken", _HOST, detail, fix)


def _wired(text: str, path: Path, plugin: Path, *, presence: bool) -> str:
    settings = _settings(text, path)
    if str(plugin) not in _listed(settings, _PATHS):
        text = json_text.append(text, _PATHS, str(plugin))
    # An allow list is added to but never begun: one that named only Pulse would shut out every other plugin.
    if (allowed := _listed(settings, _ALLOW)) and "pulse" not in allowed:
        text = json_text.append(text, _ALLOW, "pulse")
    for switch in ((*_ENTRY, "enabled"), _ACCESS, *([_PRESENCE] if presence else [])):
        text = json_text.put(text, switch, True)
    return text


def _unwired(text: str, plugin: Path, *, presence: bool) -> str:
    settings = json_text.parse(text)
    ours: dict[tuple[str, ...], str] = {_PATHS: str(plugin)}
    # Nor is an allow list ended, which would let every other plugin in. One beside an `$include` only adds.
    if len(_listed(settings, _ALLOW)) > 1 or "$include" in text:
        ours[_ALLOW] = "pulse"
    for keys, item in ours.items():
        if item in (items := _listed(settings, keys)):
            text = json_text.remove(text, (*keys, items.index(item)))
    text = json_text.remove(text, _ENTRY)
    return json_text.remove(text, _PRESENCE) if presence else text


def _settings(text: str, path: Path) -> Any:
    """The settings as OpenClaw sees them, with each `$include` read in."""
    settings = _expanded(json_text.parse(text), path, _MAX_INCLUDES)
    if not isinstance(settings, dict):
        raise ValueError("the file must be an object")
    return settings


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


def _listed(settings: Any, keys: tuple[str, ...]) -> list[Any]:
    items = lookup(settings, *keys)
    return items if isinstance(items, list) else []


def _members(value: Any) -> list[tuple[Any, Any]]:
    return list(
        value.items() if isinstance(value, dict) else enumerate(value if isinstance(value, list) else ())
    )


def _settings_file() -> SettingsFile:
    return SettingsFile(located("OPENCLAW_CONFIG_PATH", _state_folder() / "openclaw.json"), "{}\n")


def _plugin() -> PluginFolder:
    return PluginFolder(_HOST, _state_folder() / "extensions" / "pulse")


def _state_folder() -> Path:
    profile = os.environ.get("OPENCLAW_PROFILE", "").strip()
    name = ".openclaw" if profile in ("", "default") else f".openclaw-{profile}"
    return located("OPENCLAW_STATE_DIR", located("OPENCLAW_HOME", "~") / name)
