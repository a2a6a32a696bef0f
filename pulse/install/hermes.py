"""Installs our plugin in a Hermes profile, and lists it under `plugins.enabled` in its `config.yaml`.

A gateway that serves several profiles loads only the default profile's plugins. That copy then runs each
profile's own command, so it must be there even if the default profile itself does without Pulse.
"""

import io
import os
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import YAMLError

from pulse.base import validate
from pulse.base.errors import Finding, InputError
from pulse.base.validate import lookup
from pulse.config import Config
from pulse.hosts import located
from pulse.install import hosts
from pulse.install.changes import Plan
from pulse.install.hosts import PluginFolder
from pulse.install.settings_file import SettingsFile

_HOST = "hermes"
_RESTART = "restart Hermes"
# A key of the receipt, which the plugin reads too: this copy serves the other profiles, and not its own.
_OTHERS_ONLY = "other_profiles_only"
_DEFAULT = "default"


class _Profile(NamedTuple):
    """A home with its own settings and plugins."""

    name: str
    home: Path

    @property
    def plugin(self) -> PluginFolder:
        return PluginFolder("hermes", self.home / "plugins" / "pulse")

    def settings(self) -> SettingsFile:
        return SettingsFile(self.home / "config.yaml", "")


def install(config: Config) -> Plan:
    return _install(config, _active_profile())


def install_agent(config: Config, agent: str) -> Plan:
    return _install(config, _profile_named(agent))


def uninstall(config: Config) -> Plan:
    return _uninstall(config, _active_profile())


def uninstall_agent(config: Config, agent: str) -> Plan:
    return _uninstall(config, _profile_named(agent))


def findings(config: Config) -> Iterator[Finding]:
    """Of the profiles that use this workspace or, if none does, of the active one."""
    installed = [profile for profile in (_default_profile(), *_named_profiles()) if _uses_pulse(profile)]
    ours = [profile for profile in installed if not hosts.other_workspace(config, _command(profile))]
    for profile in ours or [profile for profile in installed if profile == _active_profile()]:
        yield from _findings_of(config, profile)
    if ours and config.hosts[_HOST].overhear:
        detail = "overhear has no effect, since Hermes shows plugins only the messages that it answers"
        yield Finding("warning", _HOST, detail, "remove hosts.hermes.overhear from config.json")


def _install(config: Config, profile: _Profile) -> Plan:
    receipt = {"command": config.command("hook", _HOST)}
    changes = [hosts.displacing(config, _HOST, _command(profile)), _write(profile, receipt)]
    if _is_served_by_default(profile):
        default = _default_profile()
        kept = {"command": _command(default)} if _command(default) else {**receipt, _OTHERS_ONLY: True}
        changes.append(_write(default, kept))
    return hosts.after_install(config, _HOST, chain(*changes), f"To finish, {_RESTART}.")


def _uninstall(config: Config, profile: _Profile) -> Plan:
    default = _default_profile()
    has_others = any(_uses_pulse(other) for other in _named_profiles() if other != profile)
    if profile == default and has_others and _multiplexes() and _command(default):
        changes = default.plugin.write({"command": _command(default), _OTHERS_ONLY: True})
    elif profile != default and not has_others and default.plugin.receipt().get(_OTHERS_ONLY):
        changes = chain(_remove(config, profile), _remove(config, default))
    else:
        changes = _remove(config, profile)
    return hosts.after_uninstall(_HOST, changes, f"To finish, {_RESTART}.")


def _write(profile: _Profile, receipt: Mapping[str, object]) -> Plan:
    file = profile.settings()
    with file.refusing():
        text = _enabled(file.text)
    return chain(profile.plugin.write(receipt), file.install(text))


def _remove(config: Config, profile: _Profile) -> Plan:
    settings_changes = profile.settings().uninstall(_enabled, _unlisted)
    return profile.plugin.uninstall(config, settings_changes)


def _findings_of(config: Config, profile: _Profile) -> Iterator[Finding]:
    command = "pulse install hermes" + ("" if profile == _active_profile() else f" --agent {profile.name}")
    try:
        if not _is_enabled(profile):
            yield Finding("broken", _HOST, "the plugin is not enabled", f"run `{command}`")
        elif _is_served_by_default(profile) and not _is_enabled(_default_profile()):
            detail = f"the gateway that serves the profile {profile.name} does not load the plugin"
            yield Finding("broken", _HOST, detail, f"run `{command}`")
    except (InputError, OSError) as error:
        yield Finding("broken", _HOST, "its settings cannot be read", str(error))
    yield from profile.plugin.findings(config, _command(profile), _RESTART, command)


def _uses_pulse(profile: _Profile) -> bool:
    plugin = profile.plugin
    return plugin.path.exists() and not plugin.is_foreign() and not plugin.receipt().get(_OTHERS_ONLY)


def _command(profile: _Profile) -> list[str]:
    return list(profile.plugin.receipt().get("command", ())) if _uses_pulse(profile) else []


def _is_served_by_default(profile: _Profile) -> bool:
    return profile.name != _DEFAULT and _multiplexes()


def _multiplexes() -> bool:
    """Whether the default profile's gateway serves every profile. Hermes looks in these three places."""
    file = _default_profile().settings()
    with file.refusing():
        settings = _parse(file.text)
    spellings = (
        os.environ.get("GATEWAY_MULTIPLEX_PROFILES"),
        lookup(settings, "multiplex_profiles"),
        lookup(settings, "gateway", "multiplex_profiles"),
    )
    for spelling in spellings:
        with suppress(ValueError):
            return validate.flag(str(spelling) if isinstance(spelling, str | int) else None)
    return False


def _is_enabled(profile: _Profile) -> bool:
    file = profile.settings()
    with file.refusing():
        return _is_listed(file.text, "enabled") and not _is_listed(file.text, "disabled")


def _default_profile() -> _Profile:
    home = _home()
    return _Profile(_DEFAULT, home.parents[1] if home.parent.name == "profiles" else home)


def _named_profiles() -> list[_Profile]:
    homes = sorted(_default_profile().home.glob("profiles/*"))
    return [_Profile(home.name, home) for home in homes if home.is_dir()]


def _active_profile() -> _Profile:
    """The one that HERMES_HOME names, or else the one chosen with `hermes profile use`."""
    home = _home()
    if home.parent.name == "profiles":
        return _Profile(home.name, home)
    choice = home / "active_profile"
    name = choice.read_text(errors="replace").strip() if choice.is_file() else _DEFAULT
    return next((profile for profile in _named_profiles() if profile.name == name), _default_profile())


def _profile_named(name: str) -> _Profile:
    """Raises InputError."""
    known = {profile.name: profile for profile in (*_named_profiles(), _default_profile())}
    if found := known.get(name.strip().lower()):
        return found
    raise InputError(f"Hermes has no profile {name!r:.80}; it has {', '.join(sorted(known))}")


def _home() -> Path:
    return located("HERMES_HOME", "~/.hermes")


def _enabled(text: str) -> str:
    return _set_listed(_set_listed(text, "disabled", listed=False), "enabled", listed=True)


def _unlisted(text: str) -> str:
    return _set_listed(text, "enabled", listed=False)


def _is_listed(text: str, key: str) -> bool:
    """Whether `plugins.KEY` names Pulse."""
    section = lookup(_parse(text), "plugins")
    if not isinstance(section, dict | None):
        raise ValueError("plugins must be a mapping")
    if not isinstance(names := lookup(section, key), list | None):
        raise ValueError(f"plugins.{key} must be a list")
    return "pulse" in (names or ())


def _set_listed(text: str, key: str, *, listed: bool) -> str:
    if _is_listed(text, key) == listed:
        return text
    settings: Any = _parse(text) or {}
    names = _own(_own(settings, "plugins", {}), key, [])
    if listed:
        names.insert(0, "pulse")
    while not listed and "pulse" in names:
        names.remove("pulse")
    if not names:
        names.fa.set_flow_style()  # An empty list can only be written as [].
    edited = _dump(settings, text)
    if _is_listed(edited, key) != listed:
        raise ValueError(f"plugins.{key} cannot be edited safely; write it as a plain list")
    return edited


def _own(parent: Any, key: str, empty: Any) -> Any:
    """The value under `key`, made if need be. Editing one that is shared would change other settings too."""
    if parent.get(key) is None:
        parent[key] = empty
    elif parent[key].anchor.value or key not in dict(parent.non_merged_items()):
        raise ValueError(f"{key} cannot be edited safely; write it without anchors")
    return parent[key]


def _parse(text: str) -> Any:
    """Raises ValueError. It names only a line, since ruamel.yaml's messages quote the file, keys and all."""
    yaml = YAML()
    yaml.preserve_quotes = True
    try:
        with warnings.catch_warnings(action="ignore"):
            settings = yaml.load(text)
    except (YAMLError, DuplicateKeyError, KeyError, ValueError) as error:
        fault = "a key is repeated" if isinstance(error, DuplicateKeyError) else "not valid YAML"
        mark = getattr(error, "problem_mark", None)
        raise ValueError(f"{fault} at line {mark.line + 1}" if mark else fault) from None
    if not isinstance(settings, dict | None):
        raise ValueError("not a YAML mapping")
    return settings


def _dump(settings: Any, original: str) -> str:
    yaml, output = YAML(), io.StringIO()
    yaml.width = sys.maxsize
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(settings, output)
    text = output.getvalue()
    # ruamel.yaml drops a comment that is below a removed item, above `---`, or all that the file holds.
    comments = (line.strip() for line in original.split("\n") if line.lstrip().startswith("#"))
    return "".join(f"{comment}\n" for comment in comments if comment not in text) + text
