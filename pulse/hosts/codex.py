"""Codex's hooks. A halt denies tools, since nothing ends a turn and `continue: false` lets a tool run.

A hook's event has no exit code and no round, and no hook follows a patch that does not apply. All three are
read from the rollout, which is Codex's transcript.
"""

import json
import os
import re
from contextlib import suppress
from typing import Any

from pulse.base import validate
from pulse.base.validate import field, lookup, parse_json, required
from pulse.config.hosts import CODEX, END_GOAL
from pulse.hosts.coding import Hook, Row, is_written, object_at, rows_from_the_end, text_of
from pulse.turn.events import AfterTool, Answer
from pulse.turn.pipeline import Pipeline

# A folder in the workspace. The shell makes it before a patch, and the hook after any tool removes it. So if
# it is there before a patch, the last patch did not apply, and only then is Python started to look.
PATCH_MARKER = "hosts/codex-patching"
_PATCH = "apply_patch"
_REQUESTS = ("function_call", "custom_tool_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
# The shell tool has had several names. To a hook it is always `Bash`.
_SHELLS = ("exec_command", "shell_command", "shell")
# Code mode's script and the polls of a script or a command. Hooks see only the calls that these make.
_WITHOUT_HOOKS = ("exec", "wait", "write_stdin")
# How an output opens when no hook followed the call: it was refused, or it is still running.
_UNSEEN = (
    r"unsupported call|failed to parse function arguments|[\w ]+ blocked by PreToolUse hook|aborted by user"
    r"|(?:.*\n){0,2}Process running with session ID"
)
_REFUSED_PATCH = r"(?ms)^apply_patch verification failed.*"
# The lines that Codex puts before a command's or a patch's own output.
_HEAD = (
    r"(?:(?:Chunk ID|Wall time|Exit code|Process exited|Original token count|Total output lines)\b.*\n)+"
    r"(?:Output:\n?)?"
)
_EXIT_CODE = r"(?:Exit code:?|exited with code) (-?\d+)"


def answer(pipeline: Pipeline, event: Row) -> dict[str, Any]:
    hook = Hook(pipeline, event)
    match hook.name:
        case "PreToolUse":
            return _before_tool(hook)
        case "PostToolUse":
            return _after_tool(hook)
        case "SubagentStop" if hook.sub_agent:
            _count_tokens(hook, "agent_transcript_path")
            hook.end_sub_agent(hook.sub_agent)
        case _ if hook.sub_agent:  # Its prompt and its reply pass between agents.
            pass
        case "SessionStart":
            return hook.start_session()
        case "UserPromptSubmit":
            text = required(event, "prompt", validate.text)
            hook.swap_state(turn=_turn(hook))
            return hook.context(hook.begin_turn(_turn(hook) or None, text, scheduled=False))
        case "Stop":
            return _stop(hook)
    return {}


def _before_tool(hook: Hook) -> dict[str, Any]:
    tool = hook.event.get("tool_name")
    if tool == END_GOAL:
        return {}
    _detect_goal_turn(hook)
    current, calls = _recent_calls(hook) if tool == _PATCH else (None, [])
    verdict = _judge(hook, current, [call for call in calls if _is_refused_patch(call)])
    if verdict.action == "halt":
        return {"systemMessage": verdict.notice, **hook.denial(_stop_order(verdict))}
    return hook.context(verdict)


def _after_tool(hook: Hook) -> dict[str, Any]:
    call = with_output(hook.call(hook.event), hook.event.get("tool_response"))
    with suppress(OSError):
        os.rmdir(hook.pipeline.config.paths.workspace / PATCH_MARKER)
    _detect_goal_turn(hook)
    _count_tokens(hook)
    current, calls = _recent_calls(hook)
    recorded = next((other for other in calls if other.id == call.id and other.tool == "Bash"), call)
    refused = [other for other in calls if _is_refused_patch(other)]
    verdict = _judge(hook, current, [*refused, recorded._replace(args=call.args, round=current)])
    if verdict.action == "halt" and call.tool != END_GOAL:
        return {"systemMessage": verdict.notice, **hook.context(Answer(instruction=_stop_order(verdict)))}
    return {} if verdict.action == "halt" else hook.context(verdict)


def _stop(hook: Hook) -> dict[str, Any]:
    """No hook can end a goal, so in a goal's turn that is halted the model is sent back to end it."""
    goal_turn = _detect_goal_turn(hook)
    verdict = goal_turn if goal_turn and goal_turn.action == "halt" else hook.check_halt()
    _count_tokens(hook)
    if verdict.action == "go" and hook.event.get("stop_hook_active"):
        verdict = (
            hook.check_halt()
        )  # A loop that another hook drives may reach a limit without calling a tool.
    hook.end_turn()
    if verdict.action != "halt":
        return {}
    if goal_turn:
        return {"decision": "block", "reason": _stop_order(verdict)}
    return {"continue": False, "stopReason": verdict.notice}  # This overrides any other hook's `block`.


def _judge(hook: Hook, current: str | None, calls: list[AfterTool]) -> Answer:
    """Judges the calls of the last round, and then those of the `current` one.

    A refused patch is found a round late. If it earns a warning, the model has asked for the current round
    without reading that warning, so the two rounds count as one attempt.
    """
    merged = hook.state(hook.sub_agent).merged_rounds
    late = [call for call in calls if call.round != current]
    late = [call._replace(round=merged.get(call.round or "", call.round)) for call in late]
    verdict = hook.judge(late) if late else Answer()
    if verdict.action == "warn" and current:
        merged = {current: late[-1].round or current}
        hook.swap_state(hook.sub_agent, merged_rounds=merged)
    counts_as = merged.get(current or "", current)
    latest = hook.judge([call._replace(round=counts_as) for call in calls if call.round == current])
    return verdict if latest.action == "go" else latest


def _stop_order(verdict: Answer) -> str:
    return CODEX.stop_order(verdict.instruction, verdict.notice)


def _detect_goal_turn(hook: Hook) -> Answer | None:
    """A turn that a goal starts has a new id, and no `UserPromptSubmit`. Only its first hook is answered."""
    turn = _turn(hook)
    if hook.sub_agent or not turn or hook.state().turn in ("", turn):
        return None
    if hook.swap_state(turn=turn).turn == turn:  # A parallel call's hook came first.
        return None
    return hook.begin_turn(turn, "", scheduled=True)


def _turn(hook: Hook) -> str:
    return field(hook.event, "turn_id", validate.identifier, "")


def _count_tokens(hook: Hook, key: str = "transcript_path") -> None:
    hook.count_tokens(hook.text(key), lambda path: {_turn(hook): _turn_tokens(path)})


def _turn_tokens(path: str) -> int:
    """What the turn under way has used so far. Raises OSError or ValueError."""
    for row in rows_from_the_end(path, b'"turn_token_usage"', b'"task_started"'):
        payload = object_at(row, "payload")
        if row.get("type") == "token_usage_record" or payload.get("type") == "task_started":
            return field(object_at(payload, "turn_token_usage"), "total_tokens", validate.whole(), 0)
    return 0


def _recent_calls(hook: Hook) -> tuple[str | None, list[AfterTool]]:
    """The round under way, and the calls that have finished in it and in the round before, in this turn."""
    path = hook.text("transcript_path")
    if is_written(path):
        with hook.attempt("transcript"):
            calls = Calls(hook.session, hook.sub_agent)
            finished = [call for row in _last_two_rounds(path) if (call := calls.read(row))]
            return calls.round, finished
    return None, []


def _last_two_rounds(path: str) -> list[Row]:
    """Their rows, in order. Raises OSError or ValueError."""
    rows = []
    rounds, after_request = 0, False
    for row in rows_from_the_end(path, b'"payload"'):
        kind = lookup(row, "payload", "type")
        if kind in (*_REQUESTS, *_OUTPUTS):
            rounds += after_request and kind in _OUTPUTS
            after_request = kind in _REQUESTS
        if kind == "task_started" or rounds == 2:
            break
        if kind:
            rows.append(row)
    return rows[::-1]


def with_output(call: AfterTool, output: object) -> AfterTool:
    """The call with its result, less the head in which Codex gives its status and its time."""
    if isinstance(output, dict):
        error = True if output.get("isError") else _has_failed(output.get("exit_code"))
        return call._replace(result=output, error=error)
    if not (isinstance(output, str) and (head := re.match(_HEAD, output))):
        return call._replace(result=output)
    code = re.search(_EXIT_CODE, head[0])
    call = call._replace(result=output[head.end() :])
    return _with_exit_code(call, int(code[1])) if code else call


def _with_exit_code(call: AfterTool, code: object) -> AfterTool:
    """A code that leaves the outcome in doubt goes into the result, for the governor to weigh."""
    error = _has_failed(code) if call.tool == "Bash" else bool(code)
    result = f"Exit code {code}\n{call.result or ''}" if error is None else call.result
    return call._replace(result=result, error=error)


def _has_failed(exit_code: object) -> bool | None:
    """Not known for 1, which is also how `grep` says "no match" and `diff` says "they differ"."""
    return None if exit_code == 1 else bool(exit_code)


def _is_refused_patch(call: AfterTool) -> bool:
    return call.tool == _PATCH and bool(re.match(_REFUSED_PATCH, text_of(call.result)))


class Calls:
    """`read` takes a rollout's rows in order, and returns each call as it finishes. It raises ValueError."""

    def __init__(self, session: str, run: str | None = None) -> None:
        self.round: str | None = None
        """The id of the first call of the latest round."""
        self._blank = AfterTool(session, "", run=run)
        self._requests: dict[str, AfterTool] = {}
        self._round_is_over = True

    def read(self, row: Row) -> AfterTool | None:
        payload = object_at(row, "payload")
        if payload.get("type") in _REQUESTS:
            self._request(payload)
        elif payload.get("type") in _OUTPUTS:
            self._round_is_over = True
            # Codex gives the model a goal's objective as an output of no call.
            request = self._requests.pop(field(payload, "call_id", validate.text, ""), None)
            return _answered(request, payload.get("output")) if request else None
        elif payload.get("type") == "item_completed":
            return self._completed(required(payload, "item", validate.mapping))
        return None

    def _request(self, payload: Row) -> None:
        id = required(payload, "call_id", validate.text)
        if self._round_is_over:  # Codex writes a round's outputs only after all of its requests.
            self.round, self._round_is_over = id, False
        tool = field(payload, "namespace", validate.text, "") + required(payload, "name", validate.text)
        args = {"command": payload["input"]} if "input" in payload else payload.get("arguments")
        if isinstance(args, str):
            with suppress(ValueError):
                args = parse_json(args)
        if tool in _SHELLS and isinstance(args, dict):
            tool, args = "Bash", {"command": _command_line(args.get("cmd") or args.get("command"))}
        self._requests[id] = self._blank._replace(tool=tool, args=args, id=id, round=self.round)

    def _completed(self, item: Row) -> AfterTool | None:
        """An item is the only record of a call that a script made, and the best one of any command."""
        id = field(item, "id", validate.text, "")
        call = self._blank._replace(id=id, round=self.round, error=item.get("status") == "failed")
        if item.get("type") == "CommandExecution":
            self._requests.pop(id, None)
            duration = object_at(item, "duration")
            seconds, nanos = (field(duration, key, validate.whole(), 0) for key in ("secs", "nanos"))
            call = call._replace(
                tool="Bash",
                args={"command": _command_line(item.get("command"))},
                result=item.get("aggregated_output"),
                kind="cancelled" if item.get("status") == "declined" else None,
                seconds=seconds + nanos / 1e9,
            )
            return _with_exit_code(call, code) if (code := item.get("exit_code")) else call
        if id in self._requests:
            return None  # Its output follows.
        if item.get("type") == "FileChange":
            args = {"command": json.dumps(item.get("changes"))}
            return call._replace(tool=_PATCH, args=args, result=item.get("stdout") or item.get("stderr"))
        if item.get("type") == "McpToolCall":
            tool, result = f"mcp__{item.get('server')}__{item.get('tool')}", item.get("result")
            return call._replace(tool=tool, args=item.get("arguments"), result=result or item.get("error"))
        return None


def _answered(request: AfterTool, output: object) -> AfterTool | None:
    text = text_of(output)
    if request.tool in (_PATCH, "exec") and (refusal := re.search(_REFUSED_PATCH, text)):
        return request._replace(tool=_PATCH, result=refusal[0], error=True)
    if request.tool in _WITHOUT_HOOKS or re.match(_UNSEEN, text):
        return None
    if request.tool == "Bash" and text.startswith('{"output":'):  # As early versions of Codex wrote it.
        fields = parse_json(text)
        code = object_at(fields, "metadata").get("exit_code")
        return _with_exit_code(request._replace(result=fields["output"]), code)
    return with_output(request, output)


def _command_line(command: object) -> object:
    """What the model typed, without the `bash -lc` that runs it."""
    match command:
        case [_, "-lc" | "-c", typed]:
            return typed
    return command
