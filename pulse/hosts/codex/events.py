"""Codex's hooks. A halt denies tools, since nothing ends a turn and `continue: false` lets a tool run."""

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from pulse.base import validate
from pulse.base.validate import field, required
from pulse.config.hosts import CODEX, END_GOAL
from pulse.hosts.codex import PATCH_MARKER, rollout
from pulse.hosts.coding.hook import Hook
from pulse.hosts.coding.notes import Notes
from pulse.turn.events import AfterTool, Answer
from pulse.turn.pipeline import Pipeline


class _HookNotes(NamedTuple):
    turn: str
    """The id of the latest turn."""
    merged_rounds: dict[str, str]
    """Maps a round to the earlier one that it counts as part of. See `_judge`."""


def _parse(fields: dict[str, Any]) -> _HookNotes:
    return _HookNotes(
        field(fields, "turn", validate.text, ""),
        field(fields, "merged_rounds", validate.table_of(validate.text), {}),
    )


def answer(pipeline: Pipeline, event: Mapping[str, Any]) -> dict[str, Any]:
    hook = Hook(pipeline, CODEX.name, event)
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
            from pulse.hosts.codex.transcripts import typed_prompts  # No other hook needs it.

            return hook.context(hook.start_session(typed_prompts))
        case "UserPromptSubmit":
            text = required(event, "prompt", validate.text)
            Notes(hook, _parse).update(lambda _: {"turn": _turn(hook)})
            return hook.context(hook.begin_turn(_turn(hook) or None, text, scheduled=False))
        case "Stop":
            return _stop(hook)
    return {}


def _stop(hook: Hook) -> dict[str, Any]:
    """No hook can end a goal, so in a goal's turn that is halted the model is sent back to end it."""
    goal_turn = _detect_goal_turn(hook)
    verdict = goal_turn if goal_turn and goal_turn.action == "halt" else hook.judge()
    _count_tokens(hook)
    if verdict.action == "go" and hook.event.get("stop_hook_active"):
        verdict = hook.judge()  # A loop that another hook drives may reach a limit without calling a tool.
    hook.end_turn()
    if verdict.action != "halt":
        return {}
    if goal_turn:
        return {"decision": "block", "reason": _stop_order(verdict)}
    return {"continue": False, "stopReason": verdict.notice}  # This overrides any other hook's `block`.


def _count_tokens(hook: Hook, key: str = "transcript_path") -> None:
    hook.count_tokens(hook.transcript(key), lambda path: {_turn(hook): rollout.turn_tokens(path)})


def _before_tool(hook: Hook) -> dict[str, Any]:
    tool = hook.event.get("tool_name")
    if tool == END_GOAL:
        return {}
    _detect_goal_turn(hook)
    current, calls = _recent_calls(hook) if tool == rollout.PATCH else (None, [])
    verdict = _judge(hook, current, [call for call in calls if rollout.is_refused_patch(call)])
    if verdict.action == "halt":
        return {"systemMessage": verdict.notice, **hook.denial(_stop_order(verdict))}
    return hook.context(verdict)


def _after_tool(hook: Hook) -> dict[str, Any]:
    call = rollout.with_output(hook.call(hook.event), hook.event.get("tool_response"))
    with suppress(OSError):
        os.rmdir(hook.pipeline.config.paths.workspace / PATCH_MARKER)
    _detect_goal_turn(hook)
    _count_tokens(hook)
    current, calls = _recent_calls(hook)
    recorded = next((other for other in calls if other.id == call.id and other.tool == "Bash"), call)
    refused = [other for other in calls if rollout.is_refused_patch(other)]
    verdict = _judge(hook, current, [*refused, recorded._replace(args=call.args, round=current)])
    if verdict.action == "halt" and call.tool != END_GOAL:
        return {"systemMessage": verdict.notice, **hook.context(Answer(instruction=_stop_order(verdict)))}
    return {} if verdict.action == "halt" else hook.context(verdict)


def _judge(hook: Hook, current: str | None, calls: list[AfterTool]) -> Answer:
    """A refused patch is found a round late. If it earns a warning, the model has already asked for the
    `current` round without reading that, so the two rounds count as one attempt.
    """
    notes = Notes(hook, _parse, hook.sub_agent)
    merged = notes.read().merged_rounds
    late = [
        call._replace(round=merged.get(call.round or "", call.round))
        for call in calls
        if call.round != current
    ]
    verdict = hook.judge(late) if late else Answer()
    if verdict.action == "warn" and current:
        merged = {current: late[-1].round or current}
        notes.update(lambda _: {"merged_rounds": merged})
    rest = [
        call._replace(round=merged.get(current or "", current)) for call in calls if call.round == current
    ]
    latest = hook.judge(rest)
    return verdict if latest.action == "go" else latest


def _stop_order(verdict: Answer) -> str:
    return CODEX.stop_order(verdict.instruction, verdict.notice)


def _recent_calls(hook: Hook) -> tuple[str | None, list[AfterTool]]:
    """The round under way, and the calls that have finished in it and in the round before."""
    nothing: tuple[str | None, list[AfterTool]] = None, []
    if not (path := hook.transcript()):
        return nothing

    def read() -> tuple[str | None, list[AfterTool]]:
        calls = rollout.Calls(hook.session, hook.sub_agent)
        finished = [call for row in rollout.last_two_rounds(path) if (call := calls.read(row))]
        return calls.round, finished

    return hook.attempt("transcript", read, nothing)


def _detect_goal_turn(hook: Hook) -> Answer | None:
    """A turn that a goal starts has a new id, and no `UserPromptSubmit`. Only its first hook is answered."""
    notes, turn = Notes(hook, _parse), _turn(hook)
    if hook.sub_agent or not turn or notes.read().turn in ("", turn):
        return None
    if notes.update(lambda _: {"turn": turn}).turn == turn:  # A parallel call's hook came first.
        return None
    return hook.begin_turn(turn, "", scheduled=True)


def _turn(hook: Hook) -> str:
    return field(hook.event, "turn_id", validate.identifier, "")
