"""Finds the workspace and turns its `config.json` into one frozen, checked Config.

Keys and tokens are apart, in `credentials`, so that a hook never reads them.
"""

import os
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pulse.base.errors import InputError
from pulse.base.message import Place, bare_id
from pulse.base.validate import T
from pulse.config.hosts import HOSTS, Host
from pulse.config.schema import DEFAULT_PATHS, Fault, OnFault, Settings, nested, read_settings, refuse
from pulse.mood.personality import DEFAULT_PRESET, Personality, load_preset

_HOME = "~/.pulse"
# The channels of talk at the machine itself. Hermes names its two terminals.
_TERMINALS = (None, "cli", "tui")


class Paths(NamedTuple):
    workspace: Path
    pulse_state: Path
    mood_injection: Path
    heartbeat_buffer: Path
    log: Path

    @classmethod
    def inside(cls, workspace: Path, moved: Mapping[str, str] | None = None) -> "Paths":
        files = {**DEFAULT_PATHS, **(moved or {})}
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
    """The keys under `governor` that one `Run` takes."""

    profile: str = "balanced"
    max_steps: int | None = None
    max_tokens: int | None = None
    max_seconds: float | None = None
    tools: Mapping[str, str] = {}
    commands: Mapping[str, str] = {}


class SpendingLimits(NamedTuple):
    """The keys under `governor` that span several runs."""

    max_tokens: int | None = None
    daily_tokens: int | None = None
    max_sub_agents: int | None = None


class HostSettings(NamedTuple):
    mood: bool
    router: bool | Literal["always"] = True
    """With `always`, the agent is given the router's own instruction on every routed turn."""
    governor: str = "on"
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
    token: str | None = None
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
    channels_are_off: bool = False
    """No channel's chat may be kept, since the fault hides which ones the owner switched off."""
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
        own = next((self.channels[name] for name in names if name in self.channels), {})
        return {**own, "mood": False} if channel and self.channels_are_off else own

    def mood_is_off_in(self, channel: str | None) -> bool:
        return not self._channel_settings(channel).get("mood", True)

    def settings_in(self, host: str, channel: str | None) -> HostSettings:
        """The host's settings, under those of the channel."""
        return self.hosts[host]._replace(**self._channel_settings(channel))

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


def default_workspace(workspace: str | os.PathLike[str] | None = None) -> Path:
    """The workspace as far as it can be known without reading a config file."""
    return _resolve(workspace or os.environ.get("PULSE_WORKSPACE") or _HOME)


def locate(
    workspace: str | os.PathLike[str] | None,
    file: str | None,
    read: Callable[[Path], Settings] = read_settings,
) -> tuple[Path, dict[Path, Settings]]:
    """The workspace, and the settings of each config file that applies to it, the weakest first."""
    root = default_workspace(workspace)
    given = workspace or os.environ.get("PULSE_WORKSPACE")
    named = _resolve(file) if file else root / "config.json"
    layers = {named: read(named)} if file or named.exists() else {}
    if not given and (pointer := layers.get(named, {}).get(("workspace",))):
        root = _resolve(pointer, named.parent)
    if root.exists() and not root.is_dir():
        raise InputError(f"the workspace {root} is not a directory")
    own = root / "config.json"
    if own != named and own.exists():
        layers = {own: read(own), **layers}
    return root, layers


def assemble(root: Path, layers: Mapping[Path, Settings], on_fault: OnFault = refuse) -> Config:
    """`on_fault` is told of settings that are each sound, but do not fit together."""
    merged = {keys: value for layer in layers.values() for keys, value in layer.items()}
    given: dict[str, Any] = defaultdict(dict, nested(merged))
    limits = _build(SpendingLimits, given["governor"])
    muted = frozenset(kind for kind, is_on in given["notes"].items() if not is_on)
    hosts = {name: _host_settings(host, given["hosts"].get(name, {})) for name, host in HOSTS.items()}
    return _build(
        Config,
        given,
        paths=_paths(root, given["paths"], layers, on_fault),
        files=tuple(layers),
        personality=_personality(given, on_fault),
        model=_build(ModelSettings, given["model"]),
        governor=_build(GovernorSettings, given["governor"]),
        hosts={name: host._replace(limits=limits, muted=muted) for name, host in hosts.items()},
        presence_via=given["presence"].get("via", "discord"),
        terms=given["mood"].get("terms", {}),
        on_halt=given["governor"].get("on_halt", ()),
        limits=limits,
        muted=muted,
    )


def _build(kind: type[T], section: Mapping[str, Any], **derived: Any) -> T:
    """A named tuple whose fields come from `derived`, else from the section, else from its own defaults."""
    values = {**section, **derived}
    return kind(**{key: values[key] for key in kind.__annotations__ if key in values})


def _host_settings(host: Host, given: Mapping[str, Any]) -> HostSettings:
    mood = given.get("mood", host.mood_by_default)
    # A coding host starts a process for each prompt, and loading the encoder there takes half a second.
    encoder = given.get("encoder", mood or not host.only_work)
    switches = {key: given.get(key, False) for key in host.switches}
    return _build(HostSettings, given, mood=mood, encoder=encoder, switches=switches)


def _paths(root: Path, moved: Mapping[str, str], config_files: Collection[Path], on_fault: OnFault) -> Paths:
    paths = Paths.inside(root, moved)
    if len(set(paths)) < len(paths) or not set(paths).isdisjoint((*config_files, root / ".env")):
        problem = "each of paths must name a file of its own"
    elif folder := next((key for key in moved if getattr(paths, key).is_dir()), None):
        problem = f"paths.{folder} must name a file, and names a directory"
    else:
        return paths
    on_fault(Fault(("paths",), problem))
    return Paths.inside(root)


def _personality(given: Mapping[str, Any], on_fault: OnFault) -> Personality:
    preset, own = load_preset(given.get("preset", DEFAULT_PRESET)), given["mood"]
    baseline, timezone = {**preset.baseline, **own.get("baseline", {})}, given.get("timezone")
    personality = _build(Personality, preset._asdict() | own, baseline=baseline, timezone=timezone)
    if "voice" in own or "wording" in own:
        from pulse.mood.wording import MAX_WORDS, most_words

        if (words := most_words(personality)) > MAX_WORDS:
            problem = f"mood.voice and mood.wording can make the mood text {words} words long"
            on_fault(Fault(("mood", "voice"), f"{problem}; shorten them to fit {MAX_WORDS}"))
            return personality._replace(voice=preset.voice, wording=preset.wording)
    return personality


def _resolve(name: str | os.PathLike[str], base: Path | None = None) -> Path:
    return Path(os.path.abspath(os.path.join(base or "", os.path.expanduser(name))))
