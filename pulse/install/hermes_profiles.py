"""Finds Hermes's profiles as Hermes does. Each is a home with its own settings and plugins."""

from pathlib import Path
from typing import NamedTuple

from pulse.base.errors import InputError
from pulse.hosts.locations import located
from pulse.install.plugin_folder import PluginFolder
from pulse.install.settings_file import SettingsFile

DEFAULT = "default"


class Profile(NamedTuple):
    name: str
    home: Path

    @property
    def plugin(self) -> PluginFolder:
        return PluginFolder("hermes", self.home / "plugins" / "pulse")

    def settings(self) -> SettingsFile:
        return SettingsFile(self.home / "config.yaml", "")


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
