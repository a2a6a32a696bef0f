"""What the doctor finds in OpenClaw's settings and in the installed plugin."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pulse.base.errors import InputError
from pulse.base.finding import Finding
from pulse.base.validate import lookup
from pulse.config import Config
from pulse.config.hosts import OPENCLAW
from pulse.install import host_report
from pulse.install.launch import flag_in
from pulse.install.openclaw_plugin import (
    RESTART,
    Assignments,
    install_command,
    plugin_folder,
    read_assignments,
)
from pulse.install.openclaw_settings import (
    ACCESS,
    ALLOW,
    ENTRY,
    PRESENCE,
    agent_ids,
    has_discord,
    list_at,
    members,
    own_presence,
    parse_settings,
    settings_file,
)

SHOWING = Finding("ok", "presence", "left to OpenClaw's plugin")


def findings(config: Config) -> Iterator[Finding]:
    plugin = plugin_folder()
    try:
        file = settings_file()
        with file.refusing():
            settings = parse_settings(file.text, file.path)
    except (InputError, OSError) as error:
        detail = "its settings cannot be read"
        yield Finding("broken" if plugin.path.exists() else "warning", OPENCLAW.name, detail, str(error))
        return

    assignments = read_assignments(plugin.receipt())
    ours = {
        agent: assignment
        for agent, assignment in assignments.items()
        if not host_report.other_workspace(config, assignment.command)
    }
    # An install without `--agent` would give this workspace every agent, so the fix names the agent.
    install = install_command(next(iter(ours or assignments), None))
    reinstall = f"run `{install}`"
    if plugin.is_foreign() or not (plugin.path.exists() or lookup(settings, *ENTRY)):
        yield from _preambles(settings, file.path)
        if config.presence_via == OPENCLAW.name:
            yield _broken("presence.via names it, but Pulse is not installed there", reinstall)
        return

    yield from obstacles(config, settings, file.path)
    is_allowed = "pulse" in (list_at(settings, ALLOW) or ["pulse"])
    if lookup(settings, *ENTRY, "enabled") is not True or not is_allowed:
        yield _broken("the plugin is not enabled", reinstall)
    if lookup(settings, *ACCESS) is not True:
        detail = f"the plugin lacks conversation access ({ACCESS[-1]}), so no mood reaches the model"
        yield _broken(detail, reinstall)
    has_presence = any(assignment.presence for assignment in ours.values()) and lookup(settings, *PRESENCE)
    if config.presence_via == OPENCLAW.name and not has_presence:
        yield _broken("presence through its Discord connection is not set up", reinstall)
    yield from _agents(assignments, settings)
    command = next((assignment.command for assignment in (ours or assignments).values()), ())
    yield from plugin.findings(config, RESTART, command=command, install=install)


def presence(config: Config) -> Finding | None:
    """What becomes of the Discord status, if this workspace serves an OpenClaw that is on Discord."""
    assignments = read_assignments(plugin_folder().receipt())
    ours = [
        agent for agent, own in assignments.items() if not host_report.other_workspace(config, own.command)
    ]
    try:
        file = settings_file()
        settings = parse_settings(file.text, file.path)
    except (InputError, OSError, ValueError):
        return None  # `findings` reports it.
    if not (ours and has_discord(settings)):
        return None
    showing = [agent for agent, own in assignments.items() if own.presence and lookup(settings, *PRESENCE)]
    if set(showing) & set(ours):
        return SHOWING
    if showing:
        return Finding("ok", "presence", "off, as OpenClaw shows the mood of another workspace")
    install = f"run `{install_command(ours[0])}`"
    if key := own_presence(settings):
        detail = f"off, as OpenClaw has {key}; to show the mood, remove it and {install}"
        return Finding("ok", "presence", detail)
    detail = "OpenClaw is on Discord, but its plugin is not set to show the mood there"
    return Finding("warning", "presence", detail, f"{install}, then {RESTART}")


def obstacles(config: Config, settings: dict[str, Any], path: Path) -> Iterator[Finding]:
    """What stands in Pulse's way, and is the owner's to change."""
    yield from _preambles(settings, path)
    for keys in (("plugins", "enabled"), (*ENTRY, "hooks", "allowPromptInjection")):
        if lookup(settings, *keys) is False:
            yield _broken(f"{'.'.join(keys)} is false", f"remove it from {path}")
    if "pulse" in list_at(settings, ("plugins", "deny")):
        yield _broken("plugins.deny lists pulse", f"remove it from {path}")
    if config.presence_via == OPENCLAW.name and not has_discord(settings):
        yield _broken("it has no Discord channel for presence", "add one, then install again")
    if config.hosts[OPENCLAW.name].overhear and lookup(settings, "hooks", "internal", "enabled") is False:
        detail = "hooks.internal.enabled is false, so messages without a mention are not overheard"
        yield Finding("warning", OPENCLAW.name, detail, f"remove it from {path}")


def _agents(assignments: Assignments, settings: dict[str, Any]) -> Iterator[Finding]:
    for agent, assignment in assignments.items():
        if agent in agent_ids(settings):
            workspace = flag_in(assignment.command, "--workspace")
            yield Finding("ok", OPENCLAW.name, f"agent {agent} has the workspace {workspace}")
        elif agent:
            fix = f"run `pulse uninstall {OPENCLAW.name} --agent {agent}`"
            yield Finding(
                "warning", OPENCLAW.name, f"Pulse is installed for an agent that is gone, {agent}", fix
            )


def _preambles(settings: dict[str, Any], path: Path) -> Iterator[Finding]:
    """Guides tell people to point a `preamble` at the mood file. OpenClaw has never had one."""
    places = [("", settings), ("agent.", lookup(settings, "agent")), ("agents.", lookup(settings, "agents"))]
    for name, section in members(lookup(settings, "agents")):
        places.append((f"agents.{name}.", section))
        if name in ("list", "entries"):
            places += [(f"agents.{name}.{agent}.", own) for agent, own in members(section)]
    for prefix, section in places:
        if isinstance(section, dict) and "preamble" in section:
            key = "agents.default" if prefix == "agents.default." else f"{prefix}preamble"
            detail = f"{prefix}preamble is not an OpenClaw setting, and stops the gateway from starting"
            fix = f"remove {key} from {path}; Pulse's plugin gives each turn its mood"
            yield _broken(detail, fix)


def _broken(detail: str, fix: str) -> Finding:
    return Finding("broken", OPENCLAW.name, detail, fix)
