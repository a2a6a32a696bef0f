"""The installed plugin, and its record of which workspace serves which agent."""

from typing import Any, NamedTuple

from pulse.base import validate
from pulse.config.hosts import OPENCLAW
from pulse.hosts.locations import state_folder
from pulse.install.plugin_folder import PluginFolder

RESTART = "restart the gateway with `openclaw gateway restart`"


class Assignment(NamedTuple):
    command: tuple[str, ...]
    """Runs `pulse hook openclaw` on the workspace."""
    presence: bool = False
    """This workspace's mood is the Discord presence."""


# By agent id. The one under None serves every agent that has none of its own.
Assignments = dict[str | None, Assignment]


def plugin_folder() -> PluginFolder:
    return PluginFolder(OPENCLAW.name, state_folder() / "extensions" / "pulse")


def read_assignments(receipt: dict[str, Any]) -> Assignments:
    """Nothing if the receipt is damaged."""
    try:
        agents = validate.table_of(_assignment)(receipt.get("agents", {}))
        found: Assignments = {None: _assignment(receipt)}
    except ValueError:
        return {}
    found.update(agents.items())
    return {agent: assignment for agent, assignment in found.items() if assignment.command}


def receipt_fields(assignments: Assignments) -> dict[str, Any]:
    agents = {agent: assignment._asdict() for agent, assignment in assignments.items() if agent}
    return assignments.get(None, Assignment(()))._asdict() | ({"agents": agents} if agents else {})


def install_command(agent: str | None) -> str:
    return f"pulse install {OPENCLAW.name}{f' --agent {agent}' if agent else ''}"


def _assignment(value: Any) -> Assignment:
    fields = validate.mapping(value)
    command = validate.list_of(validate.text)(fields.get("command", []))
    return Assignment(command, fields.get("presence") is True)
