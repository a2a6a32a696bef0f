"""Pulse for Hermes: its hooks, translated into Pulse's events.

`pulse install hermes` copies this folder, and adds the `pulse.json` that says how to run Pulse.
"""

import json
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import wire
from .sidecar import Sidecar

# Turns on these platforms answer the agent itself, so they need no mood.
_INWARD = ("subagent", "curator")
# Hermes writes these in the user's place: notices, goals, and the expansion of a skill's slash command.
_HOST_TURNS = ("[IMPORTANT: ", "[SYSTEM: ", "[ASYNC DELEGATION ", "[Continuing toward ")
# Hermes puts these before a person's words.
_HOST_NOTES = re.compile(r"\A(?:\[(?:System note:|Replying to).*?\]\n\n)+", re.DOTALL)
_SHARED_CHATS = ("group", "channel", "thread", "forum")
# A turn that dies never reports its end. This is far more than a gateway has in flight.
_REMEMBERED = 500


@dataclass
class _Turn:
    """`place` is where a person spoke, and is empty if the turn is not a person's."""

    session: str
    place: dict[str, Any] = field(default_factory=dict)
    mood: str = ""
    guidance: str = ""
    warning: str = ""
    halt: dict[str, Any] | None = None


class _Plugin:
    """Each public method is the Hermes hook or middleware of its name."""

    def __init__(self, sidecar: Sidecar) -> None:
        self._ask = sidecar.ask
        self._turns: dict[str, _Turn] = {}

    def pre_llm_call(
        self, session_id: str, turn_id: str, user_message: Any, platform: str, sender_id: str = "", **_: Any
    ) -> None:
        """Returns no context, since Hermes would replay it in every later turn."""
        turn = self._turns[turn_id] = _Turn(session_id or turn_id)
        for stale in list(self._turns)[:-_REMEMBERED]:
            self._turns.pop(stale, None)
        if platform in _INWARD:
            return
        text = _HOST_NOTES.sub("", _text_of(user_message))
        # A background review borrows the person's session and platform; only its thread gives it away.
        if (
            platform == "cron"
            or text.startswith(_HOST_TURNS)
            or threading.current_thread().name == "bg-review"
        ):
            turn.mood = self._ask("prompt").get("mood", "")
            return
        turn.place = _place(platform)
        answer = self._ask(
            "message", session=turn.session, id=turn_id, text=text, author=sender_id, **turn.place
        )
        turn.mood, turn.guidance = answer.get("mood", ""), answer.get("guidance", "")

    def llm_request(
        self, request: wire.Request, turn_id: str, api_mode: str, **_: Any
    ) -> dict[str, Any] | None:
        """Edits the copy that is sent, so nothing of ours is kept in the history."""
        turn = self._turns.get(turn_id)
        if turn is None:
            return None
        if turn.mood:
            wire.add_to_system(request, api_mode, turn.mood)
        # A warning is still here if its tool, like `todo`, has a result that no plugin can add to.
        for text in filter(None, (turn.guidance, turn.warning)):
            wire.add_to_turn(request, api_mode, text)
        turn.warning = ""
        return {"request": request, "source": "pulse"}

    def llm_execution(
        self,
        request: wire.Request,
        next_call: Callable[..., Any],
        turn_id: str,
        api_mode: str,
        model: str,
        **_: Any,
    ) -> Any:
        """Blocking a call does not end a run, so after a halt Pulse answers in the model's place."""
        turn = self._turns.get(turn_id)
        if turn and turn.halt:
            return wire.final_answer(api_mode, model, turn.halt["notice"])
        return next_call(request)

    def pre_tool_call(self, turn_id: str = "", **_: Any) -> dict[str, str] | None:
        turn = self._turns.get(turn_id)
        return {"action": "block", "message": turn.halt["instruction"]} if turn and turn.halt else None

    def post_tool_call(self, tool_name: str, args: Any, result: Any, turn_id: str, **call: Any) -> None:
        turn = self._turns.get(turn_id)
        if turn is None or turn.halt:
            return
        answer = self._ask(
            "after_tool",
            session=turn.session,
            run=turn_id,
            # Some models give every call the same id, so an id tells calls apart only within one request.
            id=call.get("tool_call_id") and f"{call.get('api_request_id')}:{call['tool_call_id']}",
            tool=tool_name,
            args=args,
            result=result,
            error=call.get("status", "ok") != "ok" or _exited_badly(result),
            seconds=(call.get("duration_ms") or 0) / 1000,
        )
        if answer.get("action") == "halt":
            turn.halt = answer
        elif answer.get("action") == "warn":
            turn.warning = answer["instruction"]

    def transform_tool_result(self, result: Any, turn_id: str, **_: Any) -> str | None:
        turn = self._turns.get(turn_id)
        if turn is None or not turn.warning or not isinstance(result, str):
            return None
        warning, turn.warning = turn.warning, ""
        return f"{result}\n\n{warning}"

    def post_llm_call(self, turn_id: str, assistant_response: str, **_: Any) -> None:
        turn = self._turns.get(turn_id)
        if turn and turn.place and not turn.halt:
            self._ask("reply", session=turn.session, id=turn_id, text=assistant_response, **turn.place)

    def on_session_end(self, turn_id: str = "", **_: Any) -> None:
        """Despite its name, this ends every turn."""
        self._turns.pop(turn_id, None)


def register(ctx: Any) -> None:
    command = json.loads(Path(__file__).with_name("pulse.json").read_bytes())["command"]
    plugin = _Plugin(Sidecar(command))
    for hook in (
        plugin.pre_llm_call,
        plugin.pre_tool_call,
        plugin.post_tool_call,
        plugin.transform_tool_result,
        plugin.post_llm_call,
        plugin.on_session_end,
    ):
        ctx.register_hook(hook.__name__, hook)
    for middleware in (plugin.llm_request, plugin.llm_execution):
        ctx.register_middleware(middleware.__name__, middleware)


def _text_of(message: Any) -> str:
    """A message with a picture is a list of parts."""
    if isinstance(message, list):
        return "\n".join(part["text"] for part in message if isinstance(part, dict) and "text" in part)
    return str(message or "")


def _place(platform: str) -> dict[str, Any]:
    """The gateway's key is `agent:PROFILE:PLATFORM:KIND:CHAT...`. A turn without one is private."""
    from gateway.session_context import get_session_env

    kind, _, chat = ":".join(get_session_env("HERMES_SESSION_KEY", "").split(":")[3:5]).partition(":")
    return {"channel": f"{platform}:{chat}" if chat else platform, "private": kind not in _SHARED_CHATS}


def _exited_badly(result: Any) -> bool:
    """Hermes calls a command that fails "ok", and tells its exit code only in the result."""
    try:
        return bool(json.loads(result)["exit_code"])
    except (KeyError, TypeError, ValueError):
        return False
