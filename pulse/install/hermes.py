"""Installs our plugin in a Hermes profile, and lists it under `plugins.enabled` in its `config.yaml`.

A gateway that serves several profiles loads only the default profile's plugins. That copy then runs each
profile's own command, so it must be there even if the default profile itself does without Pulse.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from pulse.base import validate
from pulse.base.errors import Finding, InputError
from pulse.config import Config
from pulse.hosts.locations import located
from pulse.install import hermes_yaml as config_yaml
from pulse.install import hosts
from pulse.install.hosts import PluginFolder
from pulse.install.settings_file import SettingsFile

_HOST = "hermes"
_RESTART = "restart Hermes"
# A key of the receipt, which the plugin reads too: this copy serves the other profiles, and not its own.
_OTHERS_ONLY = "other_profiles_only"
DEFAULT = "default"


class Profile(NamedTuple):
    name: str
    home: Path

    @property
    def plugin(self) -> PluginFolder:
        return PluginFolder("hermes", self.home / "plugins" / "pulse")

    def settings(self) -> SettingsFile:
        return SettingsFile(self.home / "config.yaml", "")


def install(config: Config, *, dry_run: bool) -> Iterator[str]:
    return _install(config, active_profile(), dry_run)


def install_agent(config: Config, agent: str, *, dry_run: bool) -> Iterator[str]:
    return _install(config, profile_named(agent), dry_run)


def uninstall(config: Config, *, dry_run: bool) -> Iterator[str]:
    return _uninstall(config, active_profile(), dry_run)


def uninstall_agent(config: Config, agent: str, *, dry_run: bool) -> Iterator[str]:
    return _uninstall(config, profile_named(agent), dry_run)


def findings(config: Config) -> Iterator[Finding]:
    """Of the profiles that use this workspace or, if none does, of the active one."""
    installed = [profile for profile in (default_profile(), *named_profiles()) if _uses_pulse(profile)]
    ours = [profile for profile in installed if not hosts.other_workspace(config, _command(profile))]
    for profile in ours or [profile for profile in installed if profile == active_profile()]:
        yield from _findings_of(config, profile)
    if ours and config.hosts[_HOST].overhear:
        detail = "overhear has no effect, since Hermes shows plugins only the messages that it answers"
        yield Finding("warning", _HOST, detail, "remove hosts.hermes.overhear from config.json")


def _install(config: Config, profile: Profile, dry_run: bool) -> Iterator[str]:
    receipt = {"command": config.command("hook", _HOST)}
    changes = [hosts.displacing(config, _HOST, _command(profile)), _write(profile, receipt, dry_run)]
    if _is_served_by_default(profile):
        default = default_profile()
        kept = {"command": _command(default)} if _command(default) else {**receipt, _OTHERS_ONLY: True}
        changes.append(_write(default, kept, dry_run))
    return hosts.after_install(config, _HOST, chain(*changes), f"To finish, {_RESTART}.")


def _uninstall(config: Config, profile: Profile, dry_run: bool) -> Iterator[str]:
    default = default_profile()
    has_others = any(_uses_pulse(other) for other in named_profiles() if other != profile)
    if profile == default and has_others and _multiplexes() and _command(default):
        changes = default.plugin.write({"command": _command(default), _OTHERS_ONLY: True}, dry_run=dry_run)
    elif profile != default and not has_others and default.plugin.receipt().get(_OTHERS_ONLY):
        changes = chain(_remove(config, profile, dry_run), _remove(config, default, dry_run))
    else:
        changes = _remove(config, profile, dry_run)
    return hosts.after_uninstall(_HOST, changes, f"To finish, {_RESTART}.")


def _write(profile: Profile, receipt: Mapping[str, object], dry_run: bool) -> Iterator[str]:
    """Not a generator, so that settings which cannot be edited are refused before anything is written."""
    file = profile.settings()
    with file.refusing():
        text = _enabled(file.text)
    return chain(profile.plugin.write(receipt, dry_run=dry_run), file.install(text, dry_run=dry_run))


def _remove(config: Config, profile: Profile, dry_run: bool) -> Iterator[str]:
    settings_changes = profile.settings().uninstall(_enabled, _unlisted, dry_run=dry_run)
    return profile.plugin.uninstall(config, settings_changes, dry_run=dry_run)


def _findings_of(config: Config, profile: Profile) -> Iterator[Finding]:
    command = "pulse install hermes" + ("" if profile == active_profile() else f" --agent {profile.name}")
    try:
        if not _is_enabled(profile):
            yield Finding("broken", _HOST, "the plugin is not enabled", f"run `{command}`")
        elif _is_served_by_default(profile) and not _is_enabled(default_profile()):
            detail = f"the gateway that serves the profile {profile.name} does not load the plugin"
            yield Finding("broken", _HOST, detail, f"run `{command}`")
    except (InputError, OSError) as error:
        yield Finding("broken", _HOST, "its settings cannot be read", str(error))
    yield from profile.plugin.findings(config, _RESTART, install=command)


def _uses_pulse(profile: Profile) -> bool:
    plugin = profile.plugin
    return plugin.path.exists() and not plugin.is_foreign() and not plugin.receipt().get(_OTHERS_ONLY)


def _command(profile: Profile) -> list[str]:
    return list(profile.plugin.receipt().get("command", ())) if _uses_pulse(profile) else []


def _is_served_by_default(profile: Profile) -> bool:
    return profile.name != DEFAULT and _multiplexes()


def _multiplexes() -> bool:
    """Whether the default profile's gateway serves every profile. Hermes looks in these three places."""
    file = default_profile().settings()
    with file.refusing():
        spellings = (
            os.environ.get("GATEWAY_MULTIPLEX_PROFILES"),
            config_yaml.scalar(file.text, "multiplex_profiles"),
            config_yaml.scalar(file.text, "gateway", "multiplex_profiles"),
        )
    for spelling in spellings:
        with suppress(ValueError):
            return validate.flag(spelling)
    return False


def _is_enabled(profile: Profile) -> bool:
    file = profile.settings()
    with file.refusing():
        enabled, disabled = (config_yaml.plugins(file.text, key) for key in ("enabled", "disabled"))
    return "pulse" in enabled and "pulse" not in disabled


def _enabled(text: str) -> str:
    return config_yaml.add_plugin(config_yaml.remove_plugin(text, "disabled", "pulse"), "enabled", "pulse")


def _unlisted(text: str) -> str:
    return config_yaml.remove_plugin(text, "enabled", "pulse")


def default_profile() -> Profile:
    home = _home()
    return Profile(DEFAULT, home.parents[1] if home.parent.name == "profiles" else home)


def named_profiles() -> list[Profile]:
    homes = sorted(default_profile().home.glob("profiles/*"))
    return [Profile(home.name, home) for home in homes if home.is_dir()]


def active_profile() -> Profile:
    """The one that HERMES_HOME names, or else the one chosen with `hermes profile use`."""
    home = _home()
    if home.parent.name == "profiles":
        return Profile(home.name, home)
    choice = home / "active_profile"
    name = choice.read_text(errors="replace").strip() if choice.is_file() else DEFAULT
    return next((profile for profile in named_profiles() if profile.name == name), default_profile())


def profile_named(name: str) -> Profile:
    """Raises InputError."""
    known = {profile.name: profile for profile in (*named_profiles(), default_profile())}
    if found := known.get(name.strip().lower()):
        return found
    raise InputError(f"Hermes has no profile {name!r:.80}; it has {', '.join(sorted(known))}")


def _home() -> Path:
    return located("HERMES_HOME", "~/.hermes")
