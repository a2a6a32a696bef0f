"""Hermes: a plugin in its home, listed under `plugins.enabled` in its `config.yaml`."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from pulse.base.errors import InputError
from pulse.config import Config
from pulse.doctor.finding import Finding
from pulse.hosts.hermes import yaml_text
from pulse.install import host_report
from pulse.install.plugin_folder import PluginFolder
from pulse.install.settings_file import SettingsFile, located

_HOST = "hermes"
_RESTART = "restart Hermes"


def install(config: Config, *, dry_run: bool) -> Iterator[str]:
    file, plugin = _places()
    with file.refusing():
        text = _enabled(file.text)
    changes = chain(plugin.install(config, dry_run=dry_run), file.install(text, dry_run=dry_run))
    return host_report.after_install(config, _HOST, changes, f"To finish, {_RESTART}.")


def uninstall(config: Config, *, dry_run: bool) -> Iterator[str]:
    file, plugin = _places()
    changes = plugin.uninstall(config, file.uninstall(_enabled, _unlisted, dry_run=dry_run), dry_run=dry_run)
    return host_report.after_uninstall(_HOST, changes, f"To finish, {_RESTART}.")


def findings(config: Config) -> Iterator[Finding]:
    plugin = _plugin()
    if not plugin.path.exists() or plugin.is_foreign():
        return
    try:
        file, _ = _places()
        with file.refusing():
            if _enabled(file.text) != file.text:
                yield Finding("broken", _HOST, "the plugin is not enabled", "run `pulse install hermes`")
    except (InputError, OSError) as error:
        yield Finding("broken", _HOST, "its settings cannot be read", str(error))
    yield from plugin.findings(config, _RESTART)


def _enabled(text: str) -> str:
    return yaml_text.add(
        yaml_text.discard(text, "plugins", "disabled", "pulse"), "plugins", "enabled", "pulse"
    )


def _unlisted(text: str) -> str:
    return yaml_text.discard(text, "plugins", "enabled", "pulse")


def _places() -> tuple[SettingsFile, PluginFolder]:
    return SettingsFile(_home() / "config.yaml", ""), _plugin()


def _plugin() -> PluginFolder:
    return PluginFolder(_HOST, _home() / "plugins" / "pulse")


def _home() -> Path:
    """As Hermes finds it: a profile chosen with `hermes profile use` has a home of its own."""
    home = located("HERMES_HOME", "~/.hermes")
    choice = home / "active_profile"
    profile = home / "profiles" / choice.read_text(errors="replace").strip() if choice.is_file() else home
    return profile if profile.parent.name == "profiles" and profile.is_dir() else home
