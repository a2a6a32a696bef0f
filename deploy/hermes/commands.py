"""`/mood` and `/pulse`. Hermes gives a command's handler only its arguments, so the sender is found here."""

import asyncio
import re
from contextvars import ContextVar
from functools import partial
from typing import Any

from . import origins
from .workspaces import Workspaces

# Hermes does not run a plugin's command while the agent is busy, but queues it as a message for the model.
NOT_RUN = "I was busy, so Hermes did not run that command. Please send it again."
_QUEUED_COMMAND = r"(?:\[[^\n]*\] )?/(?:mood|pulse)(?:@\w+)?(?: +\S+){0,2}"

_COMMANDS = {
    "mood": ("How the agent feels, and why", ""),
    "pulse": ("For the owner: see and steer Pulse", "status|why|told|halts|pause|resume|undo|forget"),
}
_NO_ANSWER = "Pulse did not answer; `pulse doctor` tells its owner why."
_NOT_INSTALLED = "This profile does not use Pulse."

# The gateway handles each message in a task of its own, in which it shows it to plugins and then runs the
# handler. So this holds the handler's own message, whatever other people send at the same moment.
_dispatched: ContextVar[tuple[Any, Any] | None] = ContextVar("pulse_dispatched", default=None)


def note(event: Any, gateway: Any) -> None:
    _dispatched.set((event, gateway) if event.is_command() else None)


def was_queued(text: str) -> bool:
    return bool(re.fullmatch(_QUEUED_COMMAND, text.rpartition("\n")[2]))


def register(ctx: Any, workspaces: Workspaces) -> None:
    async def handle(name: str, args: str) -> str:
        profile, sender = _sender(name, args, ctx)
        sidecar = workspaces.sidecar(profile)
        if sidecar is None:
            return _NOT_INSTALLED
        answer = await asyncio.to_thread(sidecar.ask, "command", text=f"/{name} {args}".strip(), **sender)
        return str(answer.get("notice") or _NO_ANSWER)

    for name, (description, hint) in _COMMANDS.items():
        ctx.register_command(name, partial(handle, name), description, hint)


def _sender(name: str, args: str, ctx: Any) -> tuple[str | None, dict[str, Any]]:
    """The profile that was asked, who asked and where. When in any doubt, the sender is nobody."""
    dispatched = _dispatched.get()
    _dispatched.set(None)
    if dispatched is None:
        # Whoever types in one of Hermes's terminals can run `pulse` itself.
        terminal = _terminal(ctx)
        return None, {"owner": bool(terminal), "private": bool(terminal), "channel": terminal}

    from gateway.slash_access import policy_for_source

    event, gateway = dispatched
    source = event.source
    if (event.get_command(), event.get_command_args().strip()) != (name, args):
        return source.profile, {}
    # With no list of admins Hermes calls everyone an admin, which vouches for nobody.
    policy = policy_for_source(gateway.config, source)
    return source.profile, {
        "platform": source.platform.value,
        "author": source.user_id,
        "owner": policy.enabled and policy.is_admin(source.user_id),
        **origins.place(event),
    }


def _terminal(ctx: Any) -> str | None:
    """Which of Hermes's two terminal interfaces the command was typed in, if either."""
    if getattr(getattr(ctx, "_manager", None), "_cli_ref", None) is not None:
        return "cli"
    from tui_gateway.transport import current_transport

    # The newer one sets this only while it handles a request from its own screen.
    return "tui" if current_transport() else None
