"""OpenClaw: a plugin in its state folder, with an entry and a grant in `openclaw.json`."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

from pulse.base.errors import InputError
from pulse.base.validate import lookup
from pulse.config import Config
from pulse.config.credentials import discord_token
from pulse.config.hosts import OPENCLAW
from pulse.install import host_report, json_text
from pulse.install.launch import flag_in
from pulse.install.openclaw_checks import findings, obstacles
from pulse.install.openclaw_plugin import (
    RESTART,
    Assignment,
    Assignments,
    plugin_folder,
    read_assignments,
    receipt_fields,
)
from pulse.install.openclaw_settings import (
    ACCESS,
    PRESENCE,
    agent_ids,
    has_discord,
    own_presence,
    parse_settings,
    settings_file,
    with_plugin,
    without_plugin,
)

__all__ = ["findings", "install", "install_agent", "uninstall", "uninstall_agent"]

_TO_FINISH = f"To finish, {RESTART}."


def install(config: Config, *, dry_run: bool) -> Iterator[str]:
    """For every agent that has no workspace of its own."""
    return _install(config, None, dry_run)


def install_agent(config: Config, agent: str, *, dry_run: bool) -> Iterator[str]:
    return _install(config, agent.strip().lower(), dry_run)


def uninstall(config: Config, *, dry_run: bool) -> Iterator[str]:
    """From every agent."""
    file, plugin = settings_file(), plugin_folder()
    receipt = plugin.receipt()
    presence = receipt.get("granted_presence", False)
    add = partial(with_plugin, path=file.path, plugin=plugin.path, presence=presence)
    remove = partial(without_plugin, plugin=plugin.path, presence=presence)
    changes = plugin.uninstall(config, file.uninstall(add, remove, dry_run=dry_run), dry_run=dry_run)
    notes = [_taken_from(agent, own, dry_run) for agent, own in read_assignments(receipt).items() if agent]
    return host_report.after_uninstall(OPENCLAW.name, changes, *notes, _TO_FINISH)


def uninstall_agent(config: Config, agent: str, *, dry_run: bool) -> Iterator[str]:
    agent = agent.strip().lower()
    assignments = read_assignments(plugin_folder().receipt())
    if (own := assignments.pop(agent, None)) is None:
        others = ", ".join(filter(None, assignments))
        yield f"Agent {agent} has no workspace of its own.{f' These have: {others}.' if others else ''}"
    elif not assignments:
        yield from uninstall(config, dry_run=dry_run)
    else:
        yield from _write(assignments, dry_run)
        yield _taken_from(agent, own, dry_run)
        if shared := assignments.get(None):
            yield f"It goes back to the shared one, {flag_in(shared.command, '--workspace')}"
        yield _TO_FINISH


def _install(config: Config, agent: str | None, dry_run: bool) -> Iterator[str]:
    file = settings_file()
    with file.refusing():
        settings = parse_settings(file.text, file.path)
    if agent is not None and agent not in (known := agent_ids(settings)):
        raise InputError(f"{file.path} has no agent {agent!r:.70}; it has {', '.join(known)}")

    assignments = read_assignments(plugin_folder().receipt())
    replaced = assignments.get(agent, Assignment(())).command
    presence = has_discord(settings) and _wants_presence(config, agent, assignments, settings)
    notes = list(_take_presence(config, agent, assignments)) if presence else []
    assignments[agent] = Assignment(tuple(config.command("hook", OPENCLAW.name)), presence)
    if agent:
        notes.append(f"Agent {agent} {'would get' if dry_run else 'gets'} {config.paths.workspace}")

    host = f"{OPENCLAW.name}'s agent {agent}" if agent else OPENCLAW.name
    changes = chain(host_report.displacing(config, host, replaced), _write(assignments, dry_run))
    yield from host_report.after_install(config, OPENCLAW.name, changes, *notes, _TO_FINISH)
    yield from (f"Warning: {found.detail}; {found.fix}." for found in obstacles(config, settings, file.path))


def _wants_presence(
    config: Config, agent: str | None, assignments: Assignments, settings: dict[str, Any]
) -> bool:
    """Unless it is asked to, the plugin shows the mood only where nothing else sets the status."""
    if config.presence_via == OPENCLAW.name:
        return True
    is_taken = any(assignment.presence for other, assignment in assignments.items() if other != agent)
    return not (is_taken or own_presence(settings) or discord_token(config))


def _take_presence(config: Config, agent: str | None, assignments: Assignments) -> Iterator[str]:
    """The gateway's Discord account can show only one mood, so the latest install has it."""
    for other, assignment in assignments.items():
        workspace = host_report.other_workspace(config, assignment.command)
        if assignment.presence and workspace and other != agent:
            assignments[other] = assignment._replace(presence=False)
            yield f"Note: the Discord presence was that of {workspace}"


def _write(assignments: Assignments, dry_run: bool) -> Iterator[str]:
    """Writes the plugin and its settings, and tells of each permission that is new."""
    file, plugin = settings_file(), plugin_folder()
    presence = any(assignment.presence for assignment in assignments.values())
    granted_before = plugin.receipt().get("granted_presence", False)
    with file.refusing():
        settings = parse_settings(file.text, file.path)
        text = with_plugin(file.text, file.path, plugin.path, presence=presence)
        if granted_before and not presence:
            text = json_text.remove(text, PRESENCE)
    grants_presence = presence and lookup(settings, *PRESENCE) is not True
    # Uninstall takes the permission back only if it was we who gave it.
    granted = grants_presence or (presence and granted_before)

    yield from plugin.write({**receipt_fields(assignments), "granted_presence": granted}, dry_run=dry_run)
    yield from file.install(text, dry_run=dry_run)
    grants = "Would grant" if dry_run else "Granted"
    if lookup(settings, *ACCESS) is not True:
        key = ".".join(ACCESS)
        yield f"{grants} the plugin conversation access ({key}), to read turns and add to prompts."
    if grants_presence:
        yield f"{grants} {'.'.join(PRESENCE)}, which lets the agent set the presence too."


def _taken_from(agent: str, own: Assignment, dry_run: bool) -> str:
    workspace = flag_in(own.command, "--workspace")
    return f"Agent {agent} {'would no longer use' if dry_run else 'no longer uses'} {workspace}"
