"""The change to config.json that lets a halted run go further next time, if its halt was wrong."""

import json
import re

from pulse.config import GovernorSettings, SpendingLimits
from pulse.store.incidents import Incident
from pulse.turn import notices

_LIMITS = ("max_steps", "max_tokens", "max_seconds")
# Causes that are counted across turns, so that neither a tool's kind nor the profile affects them.
_ACROSS_TURNS = (*notices.LOOPS_OF_TALK, "failing_turns")
# Causes that halt a tool which is already treated as a wait.
_OF_WAITS = ("dead_job", "overdue")
# Calling a whole shell a wait would take the brake off every command.
_SHELL = re.compile(r"bash|shell|terminal|command|^exec$", re.IGNORECASE)


def how_to_allow(incident: Incident, settings: GovernorSettings) -> str:
    """One sentence, in which backticks mark what to type."""
    cause, tool = incident.cause, notices.tool_name(incident.tool or "")
    if (key := cause.removeprefix("near_")) in (*_LIMITS, *SpendingLimits._fields):
        return f"To allow more, raise `governor.{key}` in config.json."
    if cause == "many_sub_agents":
        return "To choose the number yourself, set `governor.max_sub_agents` in config.json."
    if cause == "near_limit":
        limits = [f"`governor.{name}`" for name in _LIMITS if getattr(settings, name)]
        return f"To allow more, raise {' or '.join(limits) or 'that limit'} in config.json."
    if tool and cause not in (*_ACROSS_TURNS, *_OF_WAITS):
        if _SHELL.search(tool):
            return _merge("To let one command repeat", "governor", {"commands": {"THE COMMAND": "wait"}})
        return _merge("To let this tool repeat", "governor", {"tools": {tool: "wait"}})
    if cause not in _ACROSS_TURNS and settings.profile != "aggressive":
        return _merge("To give every run longer", "governor", {"profile": "aggressive"})
    if incident.host:
        return _merge("To stop halting in this host", "hosts", {incident.host: {"governor": "watch"}})
    return "No setting allows more, so have your loop run `pulse govern reset` when it means to go on."


def _merge(purpose: str, section: str, value: object) -> str:
    return f'{purpose}, merge `"{section}": {json.dumps(value)}` into config.json.'
