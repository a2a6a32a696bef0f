"""Finds the workspace and turns its `config.json` into one frozen, checked Config.

Keys and tokens are apart, in `credentials`, so that a hook never reads them.
"""

import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pulse.base.errors import InputError
from pulse.base.message import Place, bare_id
from pulse.config.hosts import HOSTS, Host
from pulse.config.schema import read_settings
from pulse.mood.personality import DEFAULT_PRESET, Personality, load_preset

__all__ = [
    "Config",
    "GovernorSettings",
    "HostSettings",
    "ModelSettings",
    "Paths",
    "SpendingLimits",
    "default_workspace",
    "load_config",
]

_HOME = "~/.pulse"
# The channels of talk at the machine itself. Hermes names its two terminals.
_TERMINALS = (None, "cli", "tui")
_FILES = {
    "pulse_state": "pulse_state.json",
    "mood_injection": "mood_injection.md",
    "heartbeat_buffer": "memory/heartbeat-buffer.json",
    "log": "pulse.log",
}


class Paths(NamedTuple):
    workspace: Path
    pulse_state: Path
    mood_injection: Path
    heartbeat_buffer: Path
    log: Path

    @classmethod
    def inside(cls, workspace: Path, moved: Mapping[str, str] | None = None) -> "Paths":
        files = {**_FILES, **(moved or {})}
        return cls(workspace, **{key: _resolve(name, workspace) for key, name in files.items()})

    @property
    def memory(self) -> Path:
        return self.workspace / "memory"


class ModelSettings(NamedTuple):
    base_url: str | None = None
    name: str | None = None
    # Several times what a hosted model needs at low effort, and well inside one beat.
    timeout_seconds: float = 45.0
    # A day has 288 beats; this covers sixteen hours of unbroken chat.
    daily_calls: int = 200
    writes_status: bool = True


class GovernorSettings(NamedTuple):
    profile: str = "balanced"
    max_steps: int | None = None
    max_tokens: int | None = None
    max_seconds: float | None = None
    tools: Mapping[str, str] = {}
    commands: Mapping[str, str] = {}


class SpendingLimits(NamedTuple):
    """The keys under `governor` that span several runs. `GovernorSettings` is what one `Run` takes."""

    max_tokens: int | None = None
    daily_tokens: int | None = None
    max_sub_agents: int | None = None


class HostSettings(NamedTuple):
    mood: bool
    router: bool | Literal["always"]
    """With `always`, the agent is given the router's own instruction on every routed turn."""
    governor: str
    encoder: bool = False
    overhear: bool = False
    """Whether messages that are not addressed to the agent colour its mood."""
    switches: Mapping[str, bool] = {}
    """The keys that only this host has."""
    limits: SpendingLimits = SpendingLimits()
    muted: frozenset[str] = frozenset()


class Config(NamedTuple):
    paths: Paths
    files: tuple[Path, ...]
    """The config files that were read, the strongest last."""
    personality: Personality
    model: ModelSettings
    governor: GovernorSettings
    hosts: Mapping[str, HostSettings]
    presence_via: str
    token: str | None
    terms: Mapping[str, str | None] = {}
    """The owner's own phrases, each with its theme, or with None if it is harmless."""
    names: tuple[str, ...] = ()
    """What people call the agent."""
    owners: tuple[str, ...] = ()
    """The ids of the people who may steer Pulse from chat."""
    channels: Mapping[str, Mapping[str, Any]] = {}
    """The `mood` and `router` switches of single channels."""
    on_halt: tuple[str, ...] = ()
    """The owner's command for a halt that no person saw."""
    limits: SpendingLimits = SpendingLimits()
    fault: str | None = None
    """Why the config was refused, if this one only stands in for it."""
    offline: bool = False
    """No model may be called, since the fault hides which one the owner chose."""
    companion: bool = False
    """The owner's own private talk counts as public."""
    muted: frozenset[str] = frozenset()
    """The kinds of note that the owner has turned off."""

    def is_owner(self, author: str | None) -> bool:
        """A bare entry of `owners` matches on any platform, and `telegram:1001` only on its own."""
        bare_entries = [entry for entry in self.owners if bare_id(entry) == entry]
        return author is not None and (author in self.owners or bare_id(author) in bare_entries)

    def shares_private_talk(self, author: str | None, channel: str | None) -> bool:
        """Only an owner's talk can be made public, or a terminal's, which has no author."""
        return self.companion and (self.is_owner(author) or (not author and channel in _TERMINALS))

    def place(self, channel: str | None, room: str | None, author: str | None, *, private: bool) -> Place:
        if private and not self.shares_private_talk(author, channel):
            return Place(channel, True, author)
        return Place(room or channel)

    def _channel_settings(self, channel: str | None) -> Mapping[str, Any]:
        """`discord:42` is also found as `42`."""
        names = (channel, channel.rpartition(":")[2]) if channel else ()
        return next((self.channels[name] for name in names if name in self.channels), {})

    def mood_is_off_in(self, channel: str | None) -> bool:
        return not self._channel_settings(channel).get("mood", True)

    def settings_in(self, host: str, channel: str | None) -> HostSettings:
        """The host's settings, under those of the channel."""
        own, settings = self._channel_settings(channel), self.hosts[host]
        return settings._replace(
            mood=own.get("mood", settings.mood), router=own.get("router", settings.router), muted=self.muted
        )

    def __repr__(self) -> str:
        return f"Config(workspace={self.paths.workspace})"  # Never the token.

    @property
    def flags(self) -> list[str]:
        """What another process needs to find these same settings, from any directory and environment."""
        flags = ["--workspace", str(self.paths.workspace)]
        if self.files and self.files[-1] != self.paths.workspace / "config.json":
            flags += ["--config", str(self.files[-1])]
        return flags

    def command(self, *words: str) -> list[str]:
        """The command line that runs `pulse WORDS` on this workspace."""
        # -P keeps a `router` or `pulse` folder in the caller's directory from being imported as ours.
        return [sys.executable, "-P", "-m", "pulse", *words, *self.flags]


def load_config(workspace: str | os.PathLike[str] | None = None, file: str | None = None) -> Config:
    """The settings for `--workspace` and `--config`. Raises InputError, and writes nothing."""
    return assemble(*locate(workspace, file))


def assemble(root: Path, layers: Mapping[Path, Mapping[str, Any]]) -> Config:
    settings: dict[str, Any] = {}
    for layer in layers.values():
        settings = merge(settings, layer)

    paths = Paths.inside(root, settings.get("paths"))
    if len(set(paths)) < len(paths) or not set(paths).isdisjoint((*layers, root / ".env")):
        raise InputError("config.json: each of paths must name a file of its own")
    for key in settings.get("paths", ()):
        if getattr(paths, key).is_dir():
            raise InputError(f"config.json: paths.{key} must name a file, and names a directory")
    hosts = settings.get("hosts", {})
    mood, governor = dict(settings.get("mood", {})), dict(settings.get("governor", {}))
    terms, on_halt = mood.pop("terms", {}), governor.pop("on_halt", ())
    limits = SpendingLimits(
        governor.get("max_tokens"), governor.pop("daily_tokens", None), governor.pop("max_sub_agents", None)
    )
    return Config(
        paths=paths,
        files=tuple(layers),
        personality=_personality(settings, mood),
        model=ModelSettings(**settings.get("model", {})),
        governor=GovernorSettings(**governor),
        hosts={name: _host_settings(host, hosts.get(name, {}), limits) for name, host in HOSTS.items()},
        presence_via=settings.get("presence", {}).get("via", "discord"),
        token=settings.get("token"),
        terms=terms,
        names=settings.get("names", ()),
        owners=settings.get("owners", ()),
        companion=settings.get("companion", False),
        channels=settings.get("channels", {}),
        on_halt=on_halt,
        muted=frozenset(kind for kind, is_on in settings.get("notes", {}).items() if not is_on),
        limits=limits,
    )


def _host_settings(host: Host, given: Mapping[str, Any], limits: SpendingLimits) -> HostSettings:
    mood = given.get("mood", host.mood_by_default)
    return HostSettings(
        mood=mood,
        router=given.get("router", True),
        governor=given.get("governor", "on"),
        # A coding host starts a process for each prompt, and loading the encoder there takes half a second.
        encoder=given.get("encoder", mood or not host.only_work),
        overhear=given.get("overhear", False),
        switches={key: given.get(key, default) for key, default in host.switches.items()},
        limits=limits,
    )


def default_workspace(workspace: str | os.PathLike[str] | None = None) -> Path:
    """The workspace as far as it can be known without reading a config file."""
    return _resolve(workspace or os.environ.get("PULSE_WORKSPACE") or _HOME)


def locate(
    workspace: str | os.PathLike[str] | None,
    file: str | None,
    read: Callable[[Path], dict[str, Any]] = read_settings,
) -> tuple[Path, dict[Path, dict[str, Any]]]:
    """The workspace, and the settings of each config file that applies to it, the weakest first."""
    root = default_workspace(workspace)
    given = workspace or os.environ.get("PULSE_WORKSPACE")
    named = _resolve(file) if file else root / "config.json"
    layers = {named: read(named)} if file or named.exists() else {}
    if not given and (pointer := layers.get(named, {}).get("workspace")):
        root = _resolve(pointer, named.parent)
    if root.exists() and not root.is_dir():
        raise InputError(f"the workspace {root} is not a directory")
    own = root / "config.json"
    if own != named and own.exists():
        layers = {own: read(own), **layers}
    return root, layers


def _personality(settings: Mapping[str, Any], own: Mapping[str, Any]) -> Personality:
    preset = load_preset(settings.get("preset", DEFAULT_PRESET))
    personality = preset._replace(
        **merge({"baseline": preset.baseline}, own), timezone=settings.get("timezone")
    )
    if "voice" in own or "wording" in own:
        from pulse.mood.wording import MAX_WORDS, most_words

        if (words := most_words(personality)) > MAX_WORDS:
            raise InputError(
                f"config.json: mood.voice and mood.wording can make the mood text {words} words long;"
                f" shorten them to fit {MAX_WORDS}"
            )
    return personality


def _resolve(name: str | os.PathLike[str], base: Path | None = None) -> Path:
    return Path(os.path.abspath(os.path.join(base or "", os.path.expanduser(name))))


def merge(weak: Mapping[str, Any], strong: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(weak)
    for key, value in strong.items():
        merged[key] = merge(weak[key], value) if isinstance(weak.get(key), dict) else value
    return merged
