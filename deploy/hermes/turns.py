"""Follows each turn of Hermes's, and translates its hooks into Pulse's events."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from . import commands, origins, wire
from .sidecar import Sidecar
from .workspaces import Workspaces

# A turn that dies never reports its end. This is far more than a gateway has in flight.
_TURNS_KEPT = 500
# Hermes expands a skill's slash command into a text that begins so, after any `[Name] `.
_SKILL_TURN = r"(?:\[.{1,240}?\] )?\[IMPORTANT: The user has invoked"
# The gateway sends nothing for this reply.
_SILENCE = "NO_REPLY"
# Nor does a cron job for this one.
_JOB_SILENCE = "[SILENT]"
# Past the day's limit the model may still answer. If it asks for this many rounds instead, its turn is ended.
_GRACE_ROUNDS = 3


@dataclass
class _Turn:
    sidecar: Sidecar
    session: str
    run: str | None = None
    """Set for a run apart from the session's own, such as a sub-agent's."""
    origin: origins.Fields = field(default_factory=dict)
    mood: str = ""
    guidance: str = ""
    warning: str = ""
    stop_order: str = ""
    """After a halt, what the model is told of each call that it had already asked for."""
    own_answer: str = ""
    """What is said in the model's place, which ends the turn."""
    grace: int = 0
    """How many more requests go to the model before `own_answer` is given."""
    tokens: int = 0
    reply: str = ""

    def ask(self, event: str, **fields: object) -> dict[str, Any]:
        return self.sidecar.ask(event, session=self.session, **fields)

    def halt(self, answer: dict[str, Any]) -> None:
        self.stop_order, self.own_answer = answer["instruction"], answer["notice"]
        self.grace = _GRACE_ROUNDS if answer.get("may_answer") else 0
        if not self.run:
            _pause_goal(self.session)


class Turns:
    """Each public method is the Hermes hook or middleware of its name."""

    def __init__(self, workspaces: Workspaces) -> None:
        self._workspaces = workspaces
        self._chats = origins.Chats()
        self._turns: dict[str, _Turn] = {}
        self._parents: dict[str, _Turn] = {}

    def pre_gateway_dispatch(self, event: Any, gateway: Any, **_: Any) -> None:
        """Hermes has not yet checked that the sender may talk to the agent, so nothing is sent to Pulse."""
        commands.note(event, gateway)
        self._chats.note(event, gateway)
        self._workspaces.sidecar(event.source.profile)  # Pulse starts while Hermes prepares the turn.

    def subagent_start(self, parent_turn_id: str, child_session_id: str, **_: Any) -> None:
        if parent := self._turns.get(parent_turn_id):
            _remember(self._parents, child_session_id, parent)

    def pre_llm_call(
        self, session_id: str, turn_id: str, user_message: Any, platform: str, sender_id: str = "", **_: Any
    ) -> None:
        """Returns no context, since Hermes would replay it in every later turn."""
        parent = self._parents.pop(session_id, None)
        sidecar = parent.sidecar if parent else self._workspaces.sidecar()
        if sidecar is None:
            return
        text = _text_of(user_message)
        turn = _Turn(sidecar, parent.session if parent else session_id or turn_id)
        if platform == "subagent":
            turn.run = turn_id
        elif job := origins.scheduled_job(session_id, platform):
            turn.session, title = job
            answer = turn.ask("message", id=turn_id, text="", scheduled=True, title=title)
            turn.mood, turn.guidance = answer.get("mood", ""), answer.get("guidance", "")
            if answer.get("action") == "halt":
                turn.own_answer = _JOB_SILENCE
        elif sender_id and commands.was_queued(text):
            turn.run, turn.own_answer = f"turn:{turn_id}", commands.NOT_RUN
        else:
            turn.origin = self._chats.origin(platform, sender_id)
            # A slash command lifts no halt, yet a person who calls on a skill has asked for new work.
            turn.run = f"turn:{turn_id}" if re.match(_SKILL_TURN, text) else None
            answer = turn.ask("message", id=turn_id, text=text, **turn.origin)
            turn.mood, turn.guidance = answer.get("mood", ""), answer.get("guidance", "")
            if answer.get("action") == "halt":
                turn.own_answer = _SILENCE
                if not turn.origin.get("bot"):
                    _pause_goal(turn.session)
        _remember(self._turns, turn_id, turn)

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
        if turn and turn.grace:
            turn.grace -= 1
        elif turn and turn.own_answer:
            return wire.final_answer(api_mode, model, turn.own_answer)
        return next_call(request)

    def post_api_request(self, turn_id: str = "", usage: dict[str, Any] | None = None, **_: Any) -> None:
        """The turn's sum is sent, so a report that Pulse missed is made good by the next."""
        if (turn := self._turns.get(turn_id)) and usage:
            turn.tokens += usage.get("total_tokens") or 0
            turn.ask("tokens_used", run=turn.run, id=turn_id, tokens=turn.tokens)

    def pre_tool_call(self, turn_id: str = "", **_: Any) -> dict[str, str] | None:
        """Pulse is asked, since a sub-agent or another conversation may have reached a limit."""
        turn = self._turns.get(turn_id)
        if turn and not turn.stop_order:
            answer = turn.ask("before_tool", run=turn.run)
            if answer.get("action") == "halt":
                turn.halt(answer)
        return {"action": "block", "message": turn.stop_order} if turn and turn.stop_order else None

    def post_tool_call(self, tool_name: str, args: Any, result: Any, turn_id: str, **call: Any) -> None:
        """The calls that a script of `execute_code` makes have no turn. The script's own result is judged."""
        turn = self._turns.get(turn_id)
        if turn is None or turn.stop_order:
            return
        request, status = call.get("api_request_id"), call.get("status", "ok")
        answer = turn.ask(
            "after_tool",
            run=turn.run,
            round=request or None,
            # Some models give every call the same id, so an id tells calls apart only within one request.
            id=call.get("tool_call_id") and f"{request}:{call['tool_call_id']}",
            tool=tool_name,
            args=args,
            result=result,
            error=status != "ok" or _has_failed(result),
            kind="cancelled" if status == "cancelled" else None,
            seconds=(call.get("duration_ms") or 0) / 1000,
        )
        if answer.get("action") == "halt":
            turn.halt(answer)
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
        if turn and not (turn.own_answer and assistant_response.startswith(turn.own_answer)):
            turn.reply = assistant_response

    def on_session_end(self, turn_id: str = "", interrupted: bool = False, **_: Any) -> None:
        """Despite its name, this ends every turn.

        Anyone's message may interrupt a turn. The run then goes on, unless that message was its own person's.
        """
        turn = self._turns.pop(turn_id, None)
        if turn is None:
            return
        if turn.run:
            turn.ask("run_ended", run=turn.run)
        elif not interrupted:
            place = {key: turn.origin.get(key) for key in ("platform", "channel", "private")}
            turn.ask("reply", id=turn_id, text=turn.reply, to=turn.origin.get("author"), **place)


def _remember(turns: dict[str, _Turn], key: str, turn: _Turn) -> None:
    turns[key] = turn
    for stale in list(turns)[:-_TURNS_KEPT]:
        turns.pop(stale, None)


def _pause_goal(session_id: str) -> None:
    """Hermes would otherwise send the agent straight back into its loop. `/goal resume` goes on."""
    from hermes_cli.goals import GoalManager

    if (goal := GoalManager(session_id)).is_active():
        goal.pause(reason="Pulse stopped a loop")


def _text_of(message: Any) -> str:
    """A message with a picture is a list of parts."""
    if isinstance(message, list):
        return "\n".join(part["text"] for part in message if isinstance(part, dict) and "text" in part)
    return str(message or "")


def _has_failed(result: Any) -> bool | None:
    """Hermes calls a command that fails "ok", and tells its exit code only in the result.

    It is not known for 1, which is also how `grep` says "no match" and `diff` says "they differ".
    """
    try:
        code = json.loads(result)["exit_code"]
    except (KeyError, TypeError, ValueError):
        return False
    return None if code == 1 else bool(code)
