"""Installs our plugin in a Hermes profile, and lists it under `plugins.enabled` in its `config.yaml`.

A gateway that serves several profiles loads only the default profile's plugins. That copy then runs each
profile's own command, so it must be there even if the default profile itself does without Pulse.
"""

import io
import os
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import YAMLError

from pulse.base.errors import Finding, InputError
from pulse.base.validate import flag, lookup
from pulse.config import Config
from pulse.hosts import located
from pulse.install import Change, Plan
from pulse.install.hosts import PluginInstaller, SettingsFile

_DEFAULT = "default"


class Hermes(PluginInstaller):
    """One profile, which is a home with its own settings and plugins. Without `agent`, the active one."""

    name = "hermes"
    to_finish = "restart Hermes"

    def __init__(self, config: Config, agent: str | None = None) -> None:
        super().__init__(config, agent)
        homes, active = _profiles()
        if agent is not None and agent not in homes:
            raise InputError(f"Hermes has no profile {agent!r:.80}; it has {', '.join(sorted(homes))}")
        self._homes, self._home = homes, homes[agent] if agent else active
        self._is_default = self._home == homes[_DEFAULT]
        self.folder = self._home / "plugins" / "pulse"
        self.settings = SettingsFile(self._home / "config.yaml", _parse, blank="")

    @property
    def command(self) -> Sequence[str]:
        return () if self.receipt.other_profiles_only else self.receipt.command

    def install(self) -> Plan:
        receipt = {"command": self.config.command("hook", self.name)}
        changes = self._write(receipt)
        if not self._is_default and (default := self._default())._multiplexes():
            if default.command:
                changes += default._write({"command": default.command})
            else:
                changes += default._write({**receipt, "other_profiles_only": True})
        return self.installing(changes)

    def uninstall(self) -> Plan:
        default = self._default()
        has_others = any(other is not self and not other._is_default for other in self._with_pulse())
        if self._is_default and has_others and self._multiplexes() and self.command:
            changes = [*self.write_plugin({"command": self.command, "other_profiles_only": True})]
        else:
            changes = [*self.remove_plugin(_enabled, _unlisted)]
        if not self._is_default and not has_others and default.receipt.other_profiles_only:
            changes += default.remove_plugin(_enabled, _unlisted)
        return self.uninstalling(changes, f"To finish, {self.to_finish}.")

    def findings(self) -> Iterator[Finding]:
        """Of the profiles that use this workspace or, if none does, of the active one."""
        installed = self._with_pulse()
        ours = [profile for profile in installed if not self.other_workspace(profile.command)]
        for profile in ours or [profile for profile in installed if profile is self]:
            yield from profile.health()
        if ours and self.config.hosts[self.name].overhear:
            detail = "overhear has no effect, since Hermes shows plugins only the messages that it answers"
            yield self.warning(detail, "remove hosts.hermes.overhear from config.json")

    def health(self) -> Iterator[Finding]:
        default = self._default()
        if not self._is_enabled():
            yield self.broken("the plugin is not enabled")
        elif not self._is_default and default._multiplexes() and not default._is_enabled():
            yield self.broken(f"the gateway of the profile {self._home.name} does not load the plugin")
        yield from super().health()

    def _write(self, receipt: Mapping[str, object]) -> list[Change | str]:
        return [*self.write_plugin(receipt), *self.settings.install(_enabled)]

    def _default(self) -> "Hermes":
        return Hermes(self.config, _DEFAULT)

    def _with_pulse(self) -> list["Hermes"]:
        """The profiles that have our plugin for their own use."""
        others = (Hermes(self.config, name) for name, home in self._homes.items() if home != self._home)
        copies = (one for one in (self, *others) if one.folder.exists() and not one.is_foreign())
        return [one for one in copies if not one.receipt.other_profiles_only]

    def _is_enabled(self) -> bool:
        return self.settings.after(_enabled) == self.settings.text

    def _multiplexes(self) -> bool:
        """Whether this profile's gateway serves every profile. Hermes looks in these three places."""
        stored = map(self.settings.at, ("multiplex_profiles", "gateway.multiplex_profiles"))
        for spelling in (os.environ.get("GATEWAY_MULTIPLEX_PROFILES"), *stored):
            with suppress(ValueError):  # A list is never made text, since its aliases may expand without end.
                return flag(spelling if isinstance(spelling, str | int) else None)
        return False


def _profiles() -> tuple[dict[str, Path], Path]:
    """Each one's home, and the active one: HERMES_HOME's, or else the choice of `hermes profile use`."""
    home = located("HERMES_HOME", "~/.hermes")
    root = home.parents[1] if home.parent.name == "profiles" else home
    homes = {path.name: path for path in sorted(root.glob("profiles/*")) if path.is_dir()} | {_DEFAULT: root}
    if home == root and (choice := root / "active_profile").is_file():
        home = homes.get(choice.read_text(errors="replace").strip(), root)
    return homes, home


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
