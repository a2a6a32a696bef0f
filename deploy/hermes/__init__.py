"""Pulse's plugin for Hermes.

`pulse install hermes` copies this folder, and adds the `pulse.json` that says how to run Pulse.
"""

import sys
from typing import Any

from . import commands
from .turns import Turns
from .workspaces import Workspaces


def register(ctx: Any) -> None:
    workspaces = Workspaces()
    turns = Turns(workspaces)
    for hook in (
        turns.pre_gateway_dispatch,
        turns.subagent_start,
        turns.pre_llm_call,
        turns.post_api_request,
        turns.pre_tool_call,
        turns.post_tool_call,
        turns.transform_tool_result,
        turns.post_llm_call,
        turns.on_session_end,
    ):
        ctx.register_hook(hook.__name__, hook)
    for middleware in (turns.llm_request, turns.llm_execution):
        ctx.register_middleware(middleware.__name__, middleware)
    commands.register(ctx, workspaces)
    # Hermes loads its plugins for other commands too, so Pulse starts early only for a chat.
    if len(sys.argv) == 1 or "chat" in sys.argv:
        workspaces.sidecar()
