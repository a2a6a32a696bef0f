"""Claude Code and Codex. They send nearly the same events, but what halts one lets a tool run in the other.

Neither is ever told "allow", which would skip the user's own permission prompt.
"""

import re
from collections.abc import Mapping
from typing import Any

from pulse.base import validate
from pulse.base.validate import field
from pulse.hosts.generic.events import identifier, required
from pulse.turn.pipeline import Answer, Pipeline

# The values of a prompt's `source` that mean a person wrote it. The rest are timers and notices.
_FROM_A_PERSON = ("user", "sdk")
# How Claude Code words a finished background task, in the user's place.
_NOTIFICATION = "<task-notification>"
# Codex has no failure event: a command's status is in the head of its output.
_EXIT_CODE = r"(?m)^(?:Exit code:?|Process exited with code) (-?\d+)$"
# Lines of that head that differ on every call.
_VOLATILE = r"(?m)^(?:Chunk ID|Wall time): .*\n"
_HEAD = 300


def claude_code(pipeline: Pipeline, event: Mapping[str, Any]) -> dict[str, Any]:
    answer = _dispatch(pipeline, event)
    if answer.action != "halt":
        return _output(event, answer)
    return {"continue": False, "stopReason": answer.notice, **_output(event, answer)}


def codex(pipeline: Pipeline, event: Mapping[str, Any]) -> dict[str, Any]:
    """Nothing ends a turn here, and `continue: false` would let the tool run. So every tool is denied."""
    answer = _dispatch(pipeline, event)
    if answer.action != "halt":
        return _output(event, answer)
    instruction = f"{answer.instruction} Pass this on: {answer.notice}"
    return {"systemMessage": answer.notice, **_output(event, answer._replace(instruction=instruction))}


def _output(event: Mapping[str, Any], answer: Answer) -> dict[str, Any]:
    name = event["hook_event_name"].strip()
    if name == "PreToolUse" and answer.action == "halt":
        specific = {"permissionDecision": "deny", "permissionDecisionReason": answer.instruction}
    elif context := "\n\n".join(filter(None, (answer.mood, answer.guidance, answer.instruction))):
        specific = {"additionalContext": context}
    else:
        return {}
    return {"hookSpecificOutput": {"hookEventName": name, **specific}}


def _dispatch(pipeline: Pipeline, event: Mapping[str, Any]) -> Answer:
    name = required(event, "hook_event_name", validate.text).strip()
    session = required(event, "session_id", identifier)
    sub_agent = field(event, "agent_id", identifier, None)
    turn = field(event, "prompt_id", identifier, None) or field(event, "turn_id", identifier, None)

    if name == "PreToolUse":
        return pipeline.before_tool(session, run=sub_agent)
    if name in ("PostToolUse", "PostToolUseFailure") and not event.get("is_interrupt"):
        args, response = event.get("tool_input"), event.get("tool_response")
        return pipeline.after_tool(
            session,
            required(event, "tool_name", validate.text),
            args,
            _substance(response, args),
            error=(event.get("error") or True) if name == "PostToolUseFailure" else _failed(response),
            id=field(event, "tool_use_id", identifier, None),
            run=sub_agent,
            seconds=field(event, "duration_ms", validate.number(0, 1e12), 0.0) / 1000,
        )
    if sub_agent:  # Its prompt and its reply pass between agents.
        return Answer()
    if name == "SessionStart":
        return pipeline.prompt()
    if name == "UserPromptSubmit":
        text = required(event, "prompt", validate.text)
        scheduled = (event.get("source") or "user") not in _FROM_A_PERSON or text.startswith(_NOTIFICATION)
        return pipeline.message(session, text, id=turn, private=True, scheduled=scheduled)
    if name == "Stop":
        return pipeline.reply(
            session, field(event, "last_assistant_message", validate.text, ""), private=True
        )
    return Answer()


def _substance(response: Any, args: Any) -> Any:
    """A response without its timings, and without the arguments that it repeats, which are no news."""
    if isinstance(response, str):
        return re.sub(_VOLATILE, "", response[:_HEAD]) + response[_HEAD:]
    if not isinstance(response, dict):
        return response
    if isinstance(response.get("stdout"), str) and not response.get("backgroundTaskId"):
        return f"{response['stdout']}\n{response.get('stderr') or ''}".strip()
    given = [value for value in args.values() if isinstance(value, str)] if isinstance(args, dict) else []
    return {
        key: value for key, value in response.items() if value not in given and "duration" not in key.lower()
    }


def _failed(response: Any) -> bool | None:
    """None leaves it to the governor to tell from the text."""
    if isinstance(response, dict):
        return bool(response.get("exit_code") or response.get("isError"))
    code = re.search(_EXIT_CODE, response[:_HEAD]) if isinstance(response, str) else None
    return code[1] != "0" if code else None
