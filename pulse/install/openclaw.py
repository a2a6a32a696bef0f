"""OpenClaw: a plugin in its state folder, with an entry and a grant in `openclaw.json`."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pulse.base.errors import Finding, InputError, explain
from pulse.base.validate import lookup, mapping
from pulse.config import Config
from pulse.config.credentials import discord_token
from pulse.hosts import located, openclaw_state_folder
from pulse.install import Change, Plan, as_warnings, flag_value, json5
from pulse.install.hosts import Assignment, PluginInstaller, SettingsFile, as_list

_ENTRY = "plugins.entries.pulse"
_ACCESS = f"{_ENTRY}.hooks.allowConversationAccess"
_ALLOW = "plugins.allow"
_PATHS = "plugins.load.paths"
_DISCORD = "channels.discord"
_PRESENCE = f"{_DISCORD}.actions.presence"
_OWN_STATUS = (f"{_DISCORD}.activity", f"{_DISCORD}.status", f"{_DISCORD}.autoPresence.enabled")
SHOWING = Finding("ok", "presence", "left to OpenClaw's plugin")

# By agent id. The one under None serves every agent that has none of its own.
Assignments = dict[str | None, Assignment]


class OpenClaw(PluginInstaller):
    """Without `agent`, an install is for every agent that has no workspace, and an uninstall is for all."""

    name = "openclaw"
    to_finish = "restart the gateway with `openclaw gateway restart`"

    def __init__(self, config: Config, agent: str | None = None) -> None:
        super().__init__(config, agent)
        self.folder = openclaw_state_folder() / "extensions" / "pulse"
        path = located("OPENCLAW_CONFIG_PATH", openclaw_state_folder() / "openclaw.json")
        self.settings = SettingsFile(path, partial(_parse, path))
        shared = Assignment(self.receipt.command, self.receipt.presence)
        stored = [(None, shared), *self.receipt.agents.items()]
        self._assigned: Assignments = {agent: own for agent, own in stored if own.command}
        self._ours = [agent for agent, own in self._assigned.items() if not self.other_workspace(own.command)]
        self._others = {agent: own for agent, own in self._assigned.items() if agent != self.agent}

    @property
    def command(self) -> Sequence[str]:
        return self._assigned.get(self.agent, Assignment()).command

    def install(self) -> Plan:
        agent, workspace, known = self.agent, self.config.paths.workspace, self._agent_ids()
        if agent is not None and agent not in known:
            raise InputError(f"{self.settings.path} has no agent {agent!r:.70}; it has {', '.join(known)}")
        presence = self._has_discord() and self._wants_presence()
        command = tuple(self.config.command("hook", self.name))
        assigned = self._assigned | {agent: Assignment(command, presence)}
        notes: list[Change | str] = []
        # The gateway's Discord account can show only one mood, so the latest install has it.
        for other, own in self._others.items():
            if presence and own.presence and other not in self._ours:
                assigned[other] = own._replace(presence=False)
                notes.append(f"Note: the Discord presence was that of {_workspace_of(own)}")
        if agent:
            notes.append(Change(f"Agent {agent} gets {workspace}", f"Agent {agent} would get {workspace}"))
        yield from self.installing(self._write(assigned), *notes)
        yield from as_warnings(self._obstacles())

    def uninstall(self) -> Plan:
        if self.agent is not None and not self.command:
            named = ", ".join(filter(None, self._assigned))
            others = f" These have: {named}." if named else ""
            return [f"Agent {self.agent} has no workspace of its own.{others}"]
        kept = self._others if self.agent else {}
        notes: list[Change | str] = []
        for agent, own in self._assigned.items():
            if agent and agent not in kept:
                who, old = f"Agent {agent}", _workspace_of(own)
                notes.append(Change(f"{who} no longer uses {old}", f"{who} would no longer use {old}"))
        if None in kept:
            notes.append(f"It goes back to the shared one, {_workspace_of(kept[None])}")
        add = partial(self._with_plugin, presence=self.receipt.granted_presence)
        changes = self._write(kept) if kept else self.remove_plugin(add, self._without_plugin)
        return self.uninstalling(changes, *notes, f"To finish, {self.to_finish}.")

    def findings(self) -> Iterator[Finding]:
        # An install without `--agent` would give this workspace every agent, so the fixes name an agent.
        agent = next(iter(self._ours or self._assigned), None)
        try:
            yield from OpenClaw(self.config, agent)._findings()
        except (InputError, OSError) as error:
            finding = self.broken if self.folder.exists() else self.warning
            yield finding("its settings cannot be read", explain(error))

    def presence(self) -> Finding | None:
        """What becomes of the Discord status, if this workspace serves an OpenClaw that is on Discord."""
        try:
            if not (self._ours and self._has_discord()):
                return None
        except (InputError, OSError):
            return None  # `findings` reports it.
        if self._shows_our_mood():
            return SHOWING
        if self.settings.at(_PRESENCE) and any(own.presence for own in self._assigned.values()):
            return Finding("ok", "presence", "off, as OpenClaw shows the mood of another workspace")
        install = OpenClaw(self.config, self._ours[0]).reinstall
        if key := self._own_status():
            detail = f"off, as OpenClaw has {key}; to show the mood, remove it and {install}"
            return Finding("ok", "presence", detail)
        detail = "OpenClaw is on Discord, but its plugin is not set to show the mood there"
        return Finding("warning", "presence", detail, f"{install}, then {self.to_finish}")

    def _findings(self) -> Iterator[Finding]:
        at, wants_presence = self.settings.at, self.config.presence_via == self.name
        if self.is_foreign() or not (self.folder.exists() or at(_ENTRY)):
            yield from self._preambles()
            if wants_presence:
                yield self.broken("presence.via names it, but Pulse is not installed there")
            return
        yield from self._obstacles()
        if at(f"{_ENTRY}.enabled") is not True or "pulse" not in (as_list(at(_ALLOW)) or ["pulse"]):
            yield self.broken("the plugin is not enabled")
        if at(_ACCESS) is not True:
            yield self.broken(f"the plugin lacks conversation access ({_ACCESS}), so the model gets no mood")
        if wants_presence and not self._shows_our_mood():
            yield self.broken("presence through its Discord connection is not set up")
        for agent, own in self._assigned.items():
            if agent in self._agent_ids():
                yield self.ok(f"agent {agent} has the workspace {_workspace_of(own)}")
            elif agent:
                fix = f"run `pulse uninstall {self.name} --agent {agent}`"
                yield self.warning(f"Pulse is installed for an agent that is gone, {agent}", fix)
        yield from self.health()

    def _obstacles(self) -> Iterator[Finding]:
        """What stands in Pulse's way, and is the owner's to change."""
        at, remove = self.settings.at, f"remove it from {self.settings.path}"
        yield from self._preambles()
        for key in ("plugins.enabled", f"{_ENTRY}.hooks.allowPromptInjection"):
            if at(key) is False:
                yield self.broken(f"{key} is false", remove)
        if "pulse" in as_list(at("plugins.deny")):
            yield self.broken("plugins.deny lists pulse", remove)
        if self.config.presence_via == self.name and not self._has_discord():
            yield self.broken("it has no Discord channel for presence", "add one, then install again")
        if self.config.hosts[self.name].overhear and at("hooks.internal.enabled") is False:
            detail = "hooks.internal.enabled is false, so messages without a mention are not overheard"
            yield self.warning(detail, remove)

    def _preambles(self) -> Iterator[Finding]:
        """Guides tell people to point a `preamble` at the mood file. OpenClaw has never had one."""
        at = self.settings.at
        places = [("", self.settings.parsed), ("agent.", at("agent")), ("agents.", at("agents"))]
        for name, section in _members(at("agents")):
            places.append((f"agents.{name}.", section))
            if name in ("list", "entries"):
                places += [(f"agents.{name}.{agent}.", own) for agent, own in _members(section)]
        for prefix, section in places:
            if isinstance(section, dict) and "preamble" in section:
                key = "agents.default" if prefix == "agents.default." else f"{prefix}preamble"
                detail = f"{prefix}preamble is not an OpenClaw setting, and stops the gateway from starting"
                fix = f"remove {key} from {self.settings.path}; Pulse's plugin gives each turn its mood"
                yield self.broken(detail, fix)

    def _agent_ids(self) -> list[str]:
        """`agents.list` is the older form of `agents.entries`. With neither, the one agent is `main`."""
        ids = [name for name, _ in _members(self.settings.at("agents.entries"))]
        ids += [lookup(agent, "id") for agent in as_list(self.settings.at("agents.list"))]
        return [name.strip().lower() for name in ids if isinstance(name, str)] or ["main"]

    def _has_discord(self) -> bool:
        return self.settings.at(_DISCORD) is not None and self.settings.at(f"{_DISCORD}.enabled") is not False

    def _own_status(self) -> str | None:
        """The setting by which the owner has chosen a Discord status of their own, or none."""
        if self.settings.at(_PRESENCE) is False:
            return _PRESENCE
        return next(filter(self.settings.at, _OWN_STATUS), None)

    def _wants_presence(self) -> bool:
        """Unless it is asked to, the plugin shows the mood only where nothing else sets the status."""
        if self.config.presence_via == self.name:
            return True
        is_taken = any(own.presence for own in self._others.values())
        return not (is_taken or self._own_status() or discord_token(self.config))

    def _shows_our_mood(self) -> bool:
        return bool(self.settings.at(_PRESENCE)) and any(self._assigned[one].presence for one in self._ours)

    def _write(self, assigned: Assignments) -> Plan:
        """Writes the plugin and its settings, and tells of each permission that is new."""
        presence = any(own.presence for own in assigned.values())
        grants_presence = presence and self.settings.at(_PRESENCE) is not True
        receipt = assigned.get(None, Assignment())._asdict()
        if agents := {agent: own._asdict() for agent, own in assigned.items() if agent}:
            receipt["agents"] = agents
        receipt["granted_presence"] = grants_presence or (presence and self.receipt.granted_presence)
        yield from self.write_plugin(receipt)
        yield from self.settings.install(partial(self._with_plugin, presence=presence))
        if self.settings.at(_ACCESS) is not True:
            yield _grant(f"the plugin conversation access ({_ACCESS}), to read turns and add to prompts.")
        if grants_presence:
            yield _grant(f"{_PRESENCE}, which lets the agent set the presence too.")

    def _with_plugin(self, text: str, *, presence: bool) -> str:
        settings = _parse(self.settings.path, text)
        if str(self.folder) not in _list_at(settings, _PATHS):
            text = json5.append(text, _PATHS.split("."), str(self.folder))
        # We never create an allow list: one that named only Pulse would shut out every other plugin.
        if (allowed := _list_at(settings, _ALLOW)) and "pulse" not in allowed:
            text = json5.append(text, _ALLOW.split("."), "pulse")
        for switch in (f"{_ENTRY}.enabled", _ACCESS):
            text = json5.put(text, switch.split("."), True)
        return json5.put(text, _PRESENCE.split("."), True) if presence else self._without_grant(text)

    def _without_plugin(self, text: str) -> str:
        settings, ours = json5.parse(text), {_PATHS: str(self.folder)}
        # Emptying an allow list would let every plugin in, unless an included file has the rest of the list.
        if len(_list_at(settings, _ALLOW)) > 1 or "$include" in text:
            ours[_ALLOW] = "pulse"
        for key, item in ours.items():
            if item in (items := _list_at(settings, key)):
                text = json5.remove(text, (*key.split("."), items.index(item)))
        return self._without_grant(json5.remove(text, _ENTRY.split(".")))

    def _without_grant(self, text: str) -> str:
        return json5.remove(text, _PRESENCE.split(".")) if self.receipt.granted_presence else text


def _workspace_of(assignment: Assignment) -> str | None:
    return flag_value(assignment.command, "--workspace")


def _grant(what: str) -> Change:
    return Change(f"Granted {what}", f"Would grant {what}")


def _list_at(settings: Any, key: str) -> list[Any]:
    return as_list(lookup(settings, *key.split(".")))


def _members(value: Any) -> list[tuple[Any, Any]]:
    """The keys and values of an object, or the indexes and items of a list."""
    return list(value.items() if isinstance(value, dict) else enumerate(as_list(value)))


def _parse(path: Path, text: str) -> dict[str, Any]:
    """The settings as OpenClaw sees them, with each `$include` read in. Raises ValueError."""
    return mapping(_expanded(json5.parse(text), path))


def _expanded(value: Any, path: Path) -> Any:
    """A file that includes itself raises RecursionError, which `SettingsFile` words as a refusal."""
    if not isinstance(value, dict):
        return value
    names = value.get("$include", [])
    merged: Any = {}
    for name in names if isinstance(names, list) else [names]:
        part = SettingsFile(path.parent / str(name), json5.parse)
        merged = _merged(merged, _expanded(part.parsed, part.path))
    own = {key: _expanded(item, path) for key, item in value.items() if key != "$include"}
    return _merged(merged, own) if own else merged


def _merged(weak: Any, strong: Any) -> Any:
    if isinstance(weak, dict) and isinstance(strong, dict):
        return weak | {key: _merged(weak.get(key), item) for key, item in strong.items()}
    return weak + strong if isinstance(weak, list) and isinstance(strong, list) else strong
