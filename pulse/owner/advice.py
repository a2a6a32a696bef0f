"""The change to config.json that lets a halted run go further next time, if its halt was wrong."""

import json
import re

from pulse.config import GovernorSettings, SpendingLimits
from pulse.store.incidents import Incident
from pulse.turn import notices

# Calling a whole shell a wait would take the brake off every command.
_SHELL = re.compile(r"bash|shell|terminal|command|^exec$", re.IGNORECASE)


def how_to_allow(incident: Incident, settings: GovernorSettings) -> str:
    """One sentence, in which backticks mark what to type."""
    cause, tool = incident.cause, notices.tool_name(incident.tool or "")
    if (key := cause.removeprefix("near_")) in (*notices.LIMITS, *SpendingLimits._fields):
        return f"To allow more, raise `governor.{key}` in config.json."
    if cause == "many_sub_agents":
        return "To choose the number yourself, set `governor.max_sub_agents` in config.json."
    if cause == "near_limit":
        limits = [f"`governor.{name}`" for name in notices.LIMITS if getattr(settings, name)]
        return f"To allow more, raise {' or '.join(limits) or 'that limit'} in config.json."
    # In a host every such halt is at a tool, even if its name is not fit to show.
    if (tool or incident.host) and notices.spares_a_wait(cause):
        if tool and _SHELL.search(tool):
            return _merge("To let one command repeat", "governor", {"commands": {"THE COMMAND": "wait"}})
        return _merge("To let this tool repeat", "governor", {"tools": {tool or "THE TOOL": "wait"}})
    if cause not in notices.ACROSS_TURNS and settings.profile != "aggressive":
        return _merge("To give every run longer", "governor", {"profile": "aggressive"})
    if incident.host:
        return _merge("To stop halting in this host", "hosts", {incident.host: {"governor": "watch"}})
    return "No setting allows more, so have your loop run `pulse govern reset` when it means to go on."


def _merge(purpose: str, section: str, value: object) -> str:
    return f'{purpose}, merge `"{section}": {json.dumps(value)}` into config.json.'
