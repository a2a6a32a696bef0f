"""OpenClaw: a plugin in its state folder, with an entry and a grant in `openclaw.json`.

The plugin's receipt records which workspace serves which agent.
"""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from pulse.base import validate
from pulse.base.errors import Finding, InputError
from pulse.base.validate import lookup
from pulse.config import Config
from pulse.config.credentials import discord_token
from pulse.config.hosts import OPENCLAW
from pulse.hosts import located, state_folder
from pulse.install import hosts, json5
from pulse.install.changes import Change, Plan
from pulse.install.hosts import PluginFolder
from pulse.install.launch import flag_value
from pulse.install.settings_file import SettingsFile, list_at

_RESTART = "restart the gateway with `openclaw gateway restart`"
_TO_FINISH = f"To finish, {_RESTART}."
_ENTRY = ("plugins", "entries", "pulse")
_ACCESS = (*_ENTRY, "hooks", "allowConversationAccess")
_ALLOW = ("plugins", "allow")
_PRESENCE = ("channels", "discord", "actions", "presence")
_OWN_STATUS = (("activity",), ("status",), ("autoPresence", "enabled"))
_PATHS = ("plugins", "load", "paths")
# OpenClaw follows `$include` this deep.
_MAX_INCLUDES = 10
SHOWING = Finding("ok", "presence", "left to OpenClaw's plugin")


class Assignment(NamedTuple):
    command: tuple[str, ...]
    """Runs `pulse hook openclaw` on the workspace."""
    presence: bool = False
    """This workspace's mood is the Discord presence."""


# By agent id. The one under None serves every agent that has none of its own.
Assignments = dict[str | None, Assignment]


def install(config: Config) -> Plan:
    """For every agent that has no workspace of its own."""
    return _install(config, None)


def install_agent(config: Config, agent: str) -> Plan:
    return _install(config, agent.strip().lower())


def uninstall(config: Config) -> Plan:
    """From every agent."""
    file, plugin = _settings_file(), _plugin_folder()
    receipt = plugin.receipt()
    presence = receipt.get("granted_presence", False)
    add = partial(_with_plugin, path=file.path, plugin=plugin.path, presence=presence)
    remove = partial(_without_plugin, plugin=plugin.path, presence=presence)
    changes = plugin.uninstall(config, file.uninstall(add, remove))
    notes = [_taken_from(agent, own) for agent, own in _read_assignments(receipt).items() if agent]
    return hosts.after_uninstall(OPENCLAW.name, changes, *notes, _TO_FINISH)


def uninstall_agent(config: Config, agent: str) -> Plan:
    agent = agent.strip().lower()
    assignments = _read_assignments(_plugin_folder().receipt())
    if (own := assignments.pop(agent, None)) is None:
        others = ", ".join(filter(None, assignments))
        yield f"Agent {agent} has no workspace of its own.{f' These have: {others}.' if others else ''}"
    elif not assignments:
        yield from uninstall(config)
    else:
        yield from _write(assignments)
        yield _taken_from(agent, own)
        if shared := assignments.get(None):
            yield f"It goes back to the shared one, {flag_value(shared.command, '--workspace')}"
        yield _TO_FINISH


def findings(config: Config) -> Iterator[Finding]:
    plugin = _plugin_folder()
    try:
        file, settings = _read_settings()
    except (InputError, OSError) as error:
        detail = "its settings cannot be read"
        yield Finding("broken" if plugin.path.exists() else "warning", OPENCLAW.name, detail, str(error))
        return

    assignments = _read_assignments(plugin.receipt())
    ours = _ours(config, assignments)
    # An install without `--agent` would give this workspace every agent, so the fix names the agent.
    install = _install_command(next(iter(ours or assignments), None))
    reinstall = f"run `{install}`"
    if plugin.is_foreign() or not (plugin.path.exists() or lookup(settings, *_ENTRY)):
        yield from _preambles(settings, file.path)
        if config.presence_via == OPENCLAW.name:
            yield _broken("presence.via names it, but Pulse is not installed there", reinstall)
        return

    yield from _obstacles(config, settings, file.path)
    is_allowed = "pulse" in (list_at(settings, *_ALLOW) or ["pulse"])
    if lookup(settings, *_ENTRY, "enabled") is not True or not is_allowed:
        yield _broken("the plugin is not enabled", reinstall)
    if lookup(settings, *_ACCESS) is not True:
        detail = f"the plugin lacks conversation access ({_ACCESS[-1]}), so no mood reaches the model"
        yield _broken(detail, reinstall)
    has_presence = any(assignment.presence for assignment in ours.values()) and lookup(settings, *_PRESENCE)
    if config.presence_via == OPENCLAW.name and not has_presence:
        yield _broken("presence through its Discord connection is not set up", reinstall)
    yield from _agents(assignments, settings)
    command = next((assignment.command for assignment in (ours or assignments).values()), ())
    yield from plugin.findings(config, command, _RESTART, install)


def presence(config: Config) -> Finding | None:
    """What becomes of the Discord status, if this workspace serves an OpenClaw that is on Discord."""
    assignments = _read_assignments(_plugin_folder().receipt())
    ours = list(_ours(config, assignments))
    try:
        _, settings = _read_settings()
    except (InputError, OSError):
        return None  # `findings` reports it.
    if not (ours and _has_discord(settings)):
        return None
    showing = [agent for agent, own in assignments.items() if own.presence and lookup(settings, *_PRESENCE)]
    if set(showing) & set(ours):
        return SHOWING
    if showing:
        return Finding("ok", "presence", "off, as OpenClaw shows the mood of another workspace")
    install = f"run `{_install_command(ours[0])}`"
    if key := _own_presence(settings):
        detail = f"off, as OpenClaw has {key}; to show the mood, remove it and {install}"
        return Finding("ok", "presence", detail)
    detail = "OpenClaw is on Discord, but its plugin is not set to show the mood there"
    return Finding("warning", "presence", detail, f"{install}, then {_RESTART}")


def _install(config: Config, agent: str | None) -> Plan:
    file, settings = _read_settings()
    if agent is not None and agent not in (known := _agent_ids(settings)):
        raise InputError(f"{file.path} has no agent {agent!r:.70}; it has {', '.join(known)}")

    assignments = _read_assignments(_plugin_folder().receipt())
    replaced = assignments.get(agent, Assignment(())).command
    presence = _has_discord(settings) and _wants_presence(config, agent, assignments, settings)
    notes: list[Change | str] = list(_take_presence(config, agent, assignments)) if presence else []
    assignments[agent] = Assignment(tuple(config.command("hook", OPENCLAW.name)), presence)
    if agent:
        workspace = config.paths.workspace
        notes.append(Change(f"Agent {agent} gets {workspace}", f"Agent {agent} would get {workspace}"))

    host = f"{OPENCLAW.name}'s agent {agent}" if agent else OPENCLAW.name
    changes = chain(hosts.displacing(config, host, replaced), _write(assignments))
    yield from hosts.after_install(config, OPENCLAW.name, changes, *notes, _TO_FINISH)
    yield from (f"Warning: {found.detail}; {found.fix}." for found in _obstacles(config, settings, file.path))


def _wants_presence(
    config: Config, agent: str | None, assignments: Assignments, settings: dict[str, Any]
) -> bool:
    """Unless it is asked to, the plugin shows the mood only where nothing else sets the status."""
    if config.presence_via == OPENCLAW.name:
        return True
    is_taken = any(assignment.presence for other, assignment in assignments.items() if other != agent)
    return not (is_taken or _own_presence(settings) or discord_token(config))


def _take_presence(config: Config, agent: str | None, assignments: Assignments) -> Iterator[str]:
    """The gateway's Discord account can show only one mood, so the latest install has it."""
    for other, assignment in assignments.items():
        workspace = hosts.other_workspace(config, assignment.command)
        if assignment.presence and workspace and other != agent:
            assignments[other] = assignment._replace(presence=False)
            yield f"Note: the Discord presence was that of {workspace}"


def _write(assignments: Assignments) -> Plan:
    """Writes the plugin and its settings, and tells of each permission that is new."""
    file, plugin = _settings_file(), _plugin_folder()
    presence = any(assignment.presence for assignment in assignments.values())
    granted_before = plugin.receipt().get("granted_presence", False)
    with file.refusing():
        settings = _parse_settings(file.text, file.path)
        text = _with_plugin(file.text, file.path, plugin.path, presence=presence)
        if granted_before and not presence:
            text = json5.remove(text, _PRESENCE)
    grants_presence = presence and lookup(settings, *_PRESENCE) is not True
    # Uninstall takes the permission back only if it was we who gave it.
    granted = grants_presence or (presence and granted_before)

    yield from plugin.write({**_receipt_fields(assignments), "granted_presence": granted})
    yield from file.install(text)
    if lookup(settings, *_ACCESS) is not True:
        yield _grant(
            f"the plugin conversation access ({'.'.join(_ACCESS)}), to read turns and add to prompts."
        )
    if grants_presence:
        yield _grant(f"{'.'.join(_PRESENCE)}, which lets the agent set the presence too.")


def _grant(what: str) -> Change:
    return Change(f"Granted {what}", f"Would grant {what}")


def _taken_from(agent: str, own: Assignment) -> Change:
    workspace = flag_value(own.command, "--workspace")
    return Change(
        f"Agent {agent} no longer uses {workspace}", f"Agent {agent} would no longer use {workspace}"
    )


def _plugin_folder() -> PluginFolder:
    return PluginFolder(OPENCLAW.name, state_folder() / "extensions" / "pulse")


def _read_assignments(receipt: dict[str, Any]) -> Assignments:
    """Nothing if the receipt is damaged."""
    try:
        agents = validate.table_of(_assignment)(receipt.get("agents", {}))
        found: Assignments = {None: _assignment(receipt)}
    except ValueError:
        return {}
    found.update(agents.items())
    return {agent: assignment for agent, assignment in found.items() if assignment.command}


def _ours(config: Config, assignments: Assignments) -> Assignments:
    return {
        agent: own for agent, own in assignments.items() if not hosts.other_workspace(config, own.command)
    }


def _receipt_fields(assignments: Assignments) -> dict[str, Any]:
    agents = {agent: assignment._asdict() for agent, assignment in assignments.items() if agent}
    return assignments.get(None, Assignment(()))._asdict() | ({"agents": agents} if agents else {})


def _install_command(agent: str | None) -> str:
    return f"pulse install {OPENCLAW.name}{f' --agent {agent}' if agent else ''}"


def _assignment(value: Any) -> Assignment:
    fields = validate.mapping(value)
    command = validate.list_of(validate.text)(fields.get("command", []))
    return Assignment(command, fields.get("presence") is True)


def _settings_file() -> SettingsFile:
    return SettingsFile(located("OPENCLAW_CONFIG_PATH", state_folder() / "openclaw.json"), "{}\n")


def _read_settings() -> tuple[SettingsFile, dict[str, Any]]:
    file = _settings_file()
    with file.refusing():
        return file, _parse_settings(file.text, file.path)


def _parse_settings(text: str, path: Path) -> dict[str, Any]:
    """The settings as OpenClaw sees them, with each `$include` read in. Raises ValueError."""
    settings = _expanded(json5.parse(text), path, _MAX_INCLUDES)
    if not isinstance(settings, dict):
        raise ValueError("the file must be an object")
    return settings


def _agent_ids(settings: dict[str, Any]) -> list[str]:
    """`agents.list` is the older form of `agents.entries`. With neither, the one agent is `main`."""
    ids = [name for name, _ in _members(lookup(settings, "agents", "entries"))]
    ids += [lookup(agent, "id") for agent in list_at(settings, "agents", "list")]
    return [name.strip().lower() for name in ids if isinstance(name, str)] or ["main"]


def _has_discord(settings: dict[str, Any]) -> bool:
    discord = lookup(settings, "channels", "discord")
    return discord is not None and lookup(discord, "enabled") is not False


def _own_presence(settings: dict[str, Any]) -> str | None:
    """The setting by which the owner has chosen a Discord status of their own, or none."""
    if lookup(settings, *_PRESENCE) is False:
        return ".".join(_PRESENCE)
    discord = lookup(settings, "channels", "discord")
    chosen = (keys for keys in _OWN_STATUS if lookup(discord, *keys))
    return next((".".join(("channels", "discord", *keys)) for keys in chosen), None)


def _with_plugin(text: str, path: Path, plugin: Path, *, presence: bool) -> str:
    settings = _parse_settings(text, path)
    if str(plugin) not in list_at(settings, *_PATHS):
        text = json5.append(text, _PATHS, str(plugin))
    # We never create an allow list: one that named only Pulse would shut out every other plugin.
    if (allowed := list_at(settings, *_ALLOW)) and "pulse" not in allowed:
        text = json5.append(text, _ALLOW, "pulse")
    for switch in ((*_ENTRY, "enabled"), _ACCESS, *([_PRESENCE] if presence else [])):
        text = json5.put(text, switch, True)
    return text


def _without_plugin(text: str, plugin: Path, *, presence: bool) -> str:
    settings = json5.parse(text)
    ours: dict[tuple[str, ...], str] = {_PATHS: str(plugin)}
    # Emptying an allow list would let every plugin in, unless an included file has the rest of the list.
    if len(list_at(settings, *_ALLOW)) > 1 or "$include" in text:
        ours[_ALLOW] = "pulse"
    for keys, item in ours.items():
        if item in (items := list_at(settings, *keys)):
            text = json5.remove(text, (*keys, items.index(item)))
    text = json5.remove(text, _ENTRY)
    return json5.remove(text, _PRESENCE) if presence else text


def _members(value: Any) -> list[tuple[Any, Any]]:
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
            merged = _merged(merged, _expanded(json5.parse(part.text), part.path, includes_left - 1))
    own = {key: _expanded(item, path, includes_left) for key, item in value.items() if key != "$include"}
    return _merged(merged, own) if own else merged


def _merged(weak: Any, strong: Any) -> Any:
    if isinstance(weak, dict) and isinstance(strong, dict):
        return weak | {key: _merged(weak.get(key), item) for key, item in strong.items()}
    return weak + strong if isinstance(weak, list) and isinstance(strong, list) else strong


def _obstacles(config: Config, settings: dict[str, Any], path: Path) -> Iterator[Finding]:
    """What stands in Pulse's way, and is the owner's to change."""
    yield from _preambles(settings, path)
    for keys in (("plugins", "enabled"), (*_ENTRY, "hooks", "allowPromptInjection")):
        if lookup(settings, *keys) is False:
            yield _broken(f"{'.'.join(keys)} is false", f"remove it from {path}")
    if "pulse" in list_at(settings, "plugins", "deny"):
        yield _broken("plugins.deny lists pulse", f"remove it from {path}")
    if config.presence_via == OPENCLAW.name and not _has_discord(settings):
        yield _broken("it has no Discord channel for presence", "add one, then install again")
    if config.hosts[OPENCLAW.name].overhear and lookup(settings, "hooks", "internal", "enabled") is False:
        detail = "hooks.internal.enabled is false, so messages without a mention are not overheard"
        yield Finding("warning", OPENCLAW.name, detail, f"remove it from {path}")


def _agents(assignments: Assignments, settings: dict[str, Any]) -> Iterator[Finding]:
    for agent, assignment in assignments.items():
        if agent in _agent_ids(settings):
            workspace = flag_value(assignment.command, "--workspace")
            yield Finding("ok", OPENCLAW.name, f"agent {agent} has the workspace {workspace}")
        elif agent:
            fix = f"run `pulse uninstall {OPENCLAW.name} --agent {agent}`"
            yield Finding(
                "warning", OPENCLAW.name, f"Pulse is installed for an agent that is gone, {agent}", fix
            )


def _preambles(settings: dict[str, Any], path: Path) -> Iterator[Finding]:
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
            fix = f"remove {key} from {path}; Pulse's plugin gives each turn its mood"
            yield _broken(detail, fix)


def _broken(detail: str, fix: str) -> Finding:
    return Finding("broken", OPENCLAW.name, detail, fix)
