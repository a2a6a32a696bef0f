"""Claude Code's hooks. A round of calls is judged in one `PostToolBatch`, and a halt ends the turn."""

import os
import re
import sys
import time
from collections.abc import Iterable
from typing import Any

from pulse.base import validate
from pulse.base.names import digest
from pulse.base.validate import field, lookup, required
from pulse.hosts.coding import Hook, Row, object_at, rows_from_the_end, text_of
from pulse.turn import notices
from pulse.turn.events import AfterTool, Answer
from pulse.turn.pipeline import Pipeline

# How a prompt opens that Claude Code has written itself, to say that a background task has finished.
NOTIFICATION = "<task-notification>"
# The tools whose `prompt` comes back later, with nothing to tell it from a person's.
_SCHEDULERS = ("CronCreate", "ScheduleWakeup")
# A session holds far fewer schedules than this.
_SCHEDULES_KEPT = 100
# `Stop` may list only the start of a long prompt, so only the start is compared.
_COMPARED_CHARACTERS = 500
# Past the day's limit the model may still answer. If it asks for this many rounds instead, its turn is ended.
_GRACE_ROUNDS = 3
# Claude Code writes its transcripts this many seconds late. It makes sure of them only before `Stop`.
_TRANSCRIPT_LAG = 0.1
# So the hook before this one may have missed an answer or two.
_REQUESTS_READ = 3
_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
_WHOLE = validate.whole()

# How a result opens when the call failed, or when Claude Code refused to make it.
_FAILED = r"<tool_use_error>|Exit code -?[1-9]|File does not exist|PreToolUse:\S+ hook"
# How it opens when the call lacked permission.
_DENIED = (
    r"Claude requested permissions to |Permission (?:to use \S+|for this)(?s:.*?) (?:been|was) denied"
    r"|This (?:\w+ )?command (?:requires approval|contains multiple operations)"
    r"|[^\n]{0,300} (?:was blocked\. For security|(?:requires?|needs) approval\b|be checked before it runs)"
)
# `grep` and `diff` exit with 1 when nothing has gone wrong, so the governor must tell from the rest.
_IN_DOUBT = r"Exit code 1\b"
# How it opens when the person, or the failure of a call beside it, kept it from running.
_CANCELLED = (
    r"(?:<tool_use_error>)?(?:Cancelled: parallel tool call|Sibling tool call errored)"
    r"|The user doesn't want to|(?:Exit code \d+\n)?\[Request interrupted by user"
)
# What Claude Code adds to a result, and what differs each time: where a long output is saved, and a reminder.
# Searching is slow, so a pattern is tried only if its key is in the text.
_ADDED = {
    "Full output saved to: ": r"(?<=Full output saved to: )[^\n]*",
    "<system-reminder>": r"\n+<system-reminder>[^<]*</system-reminder>",
}
# Their results are whatever a command or a file holds, so a word such as "error" in one means nothing.
_REPORT_FAILURES = ("Bash", "Read", "Grep", "Glob")


def answer(pipeline: Pipeline, event: Row) -> dict[str, Any]:
    hook = Hook(pipeline, event)
    match hook.name:
        case "PreToolUse":
            verdict = hook.check_halt()
            if verdict.action == "halt":
                ending = {} if notices.may_answer(verdict) else _halt(hook, verdict)
                return ending | hook.denial(verdict.instruction)
        case "PostToolBatch":
            return _after_round(hook)
        case "PostToolUse" | "PostToolUseFailure":
            # Installed only for `governor.max_seconds`, since `PostToolBatch` reports no durations.
            seconds = field(event, "duration_ms", validate.number(0, 1e12), 0.0) / 1000
            hook.update_state(lambda old: {"seconds": old.seconds + seconds}, hook.sub_agent)
        case "SubagentStop" if hook.sub_agent:
            time.sleep(_TRANSCRIPT_LAG)  # No later hook would count its last answer.
            _count_tokens(hook)
            hook.end_sub_agent(hook.sub_agent)
        case _ if hook.sub_agent:  # Its prompt and its reply pass between agents.
            pass
        case "SessionStart":
            return hook.start_session()
        case "UserPromptSubmit":
            return _prompt(hook)
        case "Stop":
            return _stop(hook)
        case "SessionEnd":
            _end_session(hook)
    return {}


def _prompt(hook: Hook) -> dict[str, Any]:
    text = required(hook.event, "prompt", validate.text)
    turn = field(hook.event, "prompt_id", validate.identifier, None)
    scheduled = _digest(text) in hook.swap_state(refused_rounds=0).schedules
    stopped = _tell_of_stopped_sub_agents(hook)
    begun = hook.begin_turn(turn, text, scheduled=scheduled, from_host=text.lstrip().startswith(NOTIFICATION))
    if begun.action == "halt":
        return {"decision": "block", "reason": begun.notice}
    return hook.context(begun, *stopped)


def _after_round(hook: Hook) -> dict[str, Any]:
    calls = _round(hook)
    if new := _schedules(call.args for call in calls if call.tool in _SCHEDULERS):
        hook.update_state(lambda old: {"schedules": (*old.schedules, *new)[-_SCHEDULES_KEPT:]})
    _count_tokens(hook)
    verdict = hook.judge(calls)
    if verdict.action == "halt" and not (notices.may_answer(verdict) and _has_grace(hook)):
        return _halt(hook, verdict) | hook.context(verdict)
    is_parent = not hook.sub_agent or any(call.tool == "Agent" for call in calls)
    return hook.context(verdict, *(_tell_of_stopped_sub_agents(hook) if is_parent else ()))


def _round(hook: Hook) -> list[AfterTool]:
    listed = _objects(hook, "tool_calls")
    calls = [with_model_result(hook.call(call), call.get("tool_response")) for call in listed]
    # One call stands for the whole round's time. A cancelled one counts for nothing.
    first = next((index for index, call in enumerate(calls) if call.kind != "cancelled"), None)
    if first is not None:
        calls[first] = calls[first]._replace(seconds=hook.swap_state(hook.sub_agent, seconds=0).seconds)
    round_id = next((call.id for call in calls if call.id), None) or os.urandom(8).hex()
    return [call._replace(round=round_id) for call in calls]


def _has_grace(hook: Hook) -> bool:
    before = hook.update_state(lambda old: {"refused_rounds": old.refused_rounds + 1}, hook.sub_agent)
    return before.refused_rounds < _GRACE_ROUNDS


def _stop(hook: Hook) -> dict[str, Any]:
    if "session_crons" in hook.event:  # A prompt is a person's again once its schedule has gone.
        hook.swap_state(schedules=_schedules(_objects(hook, "session_crons")))
    _count_tokens(hook)
    # A loop that another hook drives may reach a limit without calling a tool.
    verdict = hook.check_halt() if hook.event.get("stop_hook_active") else Answer()
    hook.end_turn()
    return _halt(hook, verdict) if verdict.action == "halt" else {}


def _halt(hook: Hook, verdict: Answer) -> dict[str, Any]:
    if agent := hook.sub_agent:
        hook.update_state(lambda old: {"stopped": {agent: verdict.cause, **old.stopped}})
    output = {"continue": False, "stopReason": verdict.notice}
    return output if _in_terminal() else {**output, "systemMessage": verdict.notice}


def _tell_of_stopped_sub_agents(hook: Hook) -> list[Answer]:
    """What their parent must be told, since Claude Code reports a halted sub-agent as completed."""
    return [hook.end_sub_agent(agent, cause) for agent, cause in hook.swap_state(stopped={}).stopped.items()]


def _end_session(hook: Hook) -> None:
    """`claude -p` shows no `stopReason`. It does show this line, which the installed command passes on."""
    verdict = hook.check_halt()
    if verdict.action == "halt" and not _in_terminal():
        print(verdict.notice, file=sys.stderr)
    for agent in hook.swap_state(stopped={}).stopped:
        hook.end_sub_agent(agent)
    if not notices.may_answer(verdict):  # The day's limit holds for the other sessions too.
        hook.list_as_halted(None, False)  # A resumed session is listed again by its first prompt.


def _in_terminal() -> bool:
    """Whether this is the interactive client, and not `claude -p`, an editor or the SDK."""
    return os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "cli"


def _schedules(jobs: Iterable[object]) -> tuple[str, ...]:
    return tuple(_digest(prompt) for job in jobs if isinstance(prompt := lookup(job, "prompt"), str))


def _digest(prompt: str) -> str:
    return digest(prompt.strip()[:_COMPARED_CHARACTERS])


def _objects(hook: Hook, key: str) -> tuple[Row, ...]:
    return field(hook.event, key, validate.list_of(validate.mapping), ())


def with_model_result(call: AfterTool, content: object) -> AfterTool:
    """`content` is what the model reads, as `PostToolBatch` and transcripts give it. It has no error flag."""
    is_text = isinstance(content, list) and all(
        isinstance(block, dict) and "text" in block for block in content
    )
    if not (is_text or isinstance(content, str)):
        return call._replace(result=content)  # Such as a picture, which may differ under the same caption.
    text = text_of(content)
    for cue, pattern in _ADDED.items():
        if cue in text:
            text = re.sub(pattern, "", text)
    if re.match(_CANCELLED, text):
        return call._replace(kind="cancelled")
    result = text.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
    return call._replace(result=result, error=_has_failed(call.tool, text))


def _has_failed(tool: str, text: str) -> bool | None:
    if re.match(_IN_DOUBT, text):
        return None
    # Compiling the pattern takes longer than the rest of this, so most results are ruled out first.
    may_be_denied = any(word in text[:500] for word in ("ermission", "approval", "was blocked", "be checked"))
    if re.match(_FAILED, text) or (may_be_denied and re.match(_DENIED, text)):
        return True
    return False if tool in _REPORT_FAILURES else None


def _count_tokens(hook: Hook) -> None:
    """A sub-agent's hooks are given its parent's transcript. Its own is in a folder of the same name."""
    path = hook.text("transcript_path")
    if hook.sub_agent:
        own = os.path.join(path.removesuffix(".jsonl"), "subagents", f"agent-{hook.sub_agent}.jsonl")
        path = hook.text("agent_transcript_path") or own
    hook.count_tokens(path, _last_requests)


def tokens_of(message: Row) -> int:
    """All that the model read and wrote for one answer, cached input included."""
    usage = object_at(message, "usage")
    return sum(field(usage, name, _WHOLE, 0) for name in _TOKENS)


def _last_requests(path: str) -> dict[str, int]:
    """The tokens of the turn's latest answers, by their ids, oldest first. Raises OSError or ValueError."""
    found: dict[str, int] = {}
    for row in rows_from_the_end(path, b'"assistant"', b'"turnOrigin"'):
        if "turnOrigin" in row or len(found) == _REQUESTS_READ:
            break
        message = object_at(row, "message")
        if row.get("type") == "assistant" and (tokens := tokens_of(message)):
            found.setdefault(field(message, "id", validate.text, ""), tokens)
    return dict(reversed(found.items()))
