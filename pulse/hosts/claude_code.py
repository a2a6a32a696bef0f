"""Claude Code's hooks. A round of calls is judged in one `PostToolBatch`, and a halt ends the turn."""

import os
import re
import sys
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pulse.base import validate
from pulse.base.names import digest
from pulse.base.validate import field, required
from pulse.config.hosts import CLAUDE_CODE, Host
from pulse.hosts.coding import Hook, Notes, if_written, object_at, rows_from_the_end, text_of
from pulse.store.sessions import Sessions
from pulse.turn import notices
from pulse.turn.events import AfterTool, Answer
from pulse.turn.notes import Note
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
_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
_WHOLE = validate.whole()
# The transcript is written a moment late, so the hook before this one may have missed an answer or two.
_REQUESTS_READ = 3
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


class _HookNotes(NamedTuple):
    schedules: tuple[str, ...]
    """Digests of the prompts that are scheduled."""
    stopped: dict[str, str]
    """The cause for each sub-agent that a halt has ended, until its parent is told."""
    seconds: float
    """The time that tools have taken in the round under way."""
    refused_rounds: int
    """How many rounds of this turn have ended past the day's limit."""


def _parse(fields: dict[str, Any]) -> _HookNotes:
    return _HookNotes(
        field(fields, "schedules", validate.list_of(validate.text), ()),
        field(fields, "stopped", validate.table_of(validate.text), {}),
        field(fields, "seconds", validate.number(0, 1e12), 0.0),
        field(fields, "refused_rounds", validate.whole(), 0),
    )


def answer(pipeline: Pipeline, host: Host, event: Mapping[str, Any]) -> dict[str, Any]:
    hook = Hook(pipeline, host.name, event)
    match hook.name:
        case "PreToolUse":
            verdict = hook.judge()
            if verdict.action == "halt":
                ending = {} if notices.may_answer(verdict) else _halt(hook, verdict)
                return ending | hook.denial(verdict.instruction)
        case "PostToolBatch":
            return _after_round(hook)
        case "PostToolUse" | "PostToolUseFailure":
            _add_time(hook)
        case "SubagentStop" if hook.sub_agent:
            time.sleep(_TRANSCRIPT_LAG)  # No later hook would count its last answer.
            _count_tokens(hook)
            hook.end_sub_agent(hook.sub_agent)
        case _ if hook.sub_agent:  # Its prompt and its reply pass between agents.
            pass
        case "SessionStart":
            from pulse.hosts.transcripts.claude_code import typed_prompts  # No other hook needs it.

            return hook.context(hook.start_session(typed_prompts))
        case "UserPromptSubmit":
            return _prompt(hook)
        case "Stop":
            _note_schedules(hook, [job.get("prompt") for job in _objects(event, "session_crons")])
            _count_tokens(hook)
            # A loop that another hook drives may reach a limit without calling a tool.
            verdict = hook.judge() if event.get("stop_hook_active") else Answer()
            hook.end_turn()
            return _halt(hook, verdict) if verdict.action == "halt" else {}
        case "SessionEnd":
            _end_session(hook)
    return {}


def _prompt(hook: Hook) -> dict[str, Any]:
    text = required(hook.event, "prompt", validate.text)
    turn = field(hook.event, "prompt_id", validate.identifier, None)
    notes = Notes(hook, _parse)
    noted = notes.read()
    if noted.refused_rounds:
        notes.update(lambda _: {"refused_rounds": 0})
    stopped = _stopped_sub_agents(hook)
    from_host = text.lstrip().startswith(NOTIFICATION)
    begun = hook.begin_turn(turn, text, scheduled=_digest(text) in noted.schedules, from_host=from_host)
    if begun.action == "halt":
        return {"decision": "block", "reason": begun.notice}
    return hook.context(begun, *stopped)


def _count_tokens(hook: Hook) -> None:
    """A sub-agent's hooks are given its parent's transcript. Its own is in a folder of the same name."""
    path = hook.transcript()
    if path and hook.sub_agent:
        own = f"{path.removesuffix('.jsonl')}/subagents/agent-{hook.sub_agent}.jsonl"
        path = hook.transcript("agent_transcript_path") or if_written(own)
    hook.count_tokens(path, last_requests)


def _round(hook: Hook) -> list[AfterTool]:
    listed = _objects(hook.event, "tool_calls")
    ids = [field(call, "tool_use_id", validate.identifier, None) for call in listed]
    round_id = next(filter(None, ids), None) or os.urandom(8).hex()
    calls = [
        with_model_result(hook.call(call)._replace(round=round_id), call.get("tool_response"))
        for call in listed
    ]
    notes = Notes(hook, _parse, hook.sub_agent)
    if calls and notes.read().seconds:
        calls[0] = calls[0]._replace(seconds=notes.update(lambda _: {"seconds": 0}).seconds)
    return calls


def _add_time(hook: Hook) -> None:
    """`PostToolBatch` reports no durations, so `governor.max_seconds` installs a hook after each tool too."""
    seconds = field(hook.event, "duration_ms", validate.number(0, 1e12), 0.0) / 1000
    Notes(hook, _parse, hook.sub_agent).update(lambda old: {"seconds": old.seconds + seconds})


def _after_round(hook: Hook) -> dict[str, Any]:
    calls = _round(hook)
    scheduling = [call.args for call in calls if call.tool in _SCHEDULERS]
    _note_schedules(hook, [args.get("prompt") for args in scheduling if isinstance(args, dict)])
    _count_tokens(hook)
    verdict = hook.judge(calls)
    if verdict.action == "halt" and not (notices.may_answer(verdict) and _has_grace(hook)):
        return _halt(hook, verdict) | hook.context(verdict)
    is_parent = not hook.sub_agent or any(call.tool == "Agent" for call in calls)
    return hook.context(verdict, *(_stopped_sub_agents(hook) if is_parent else ()))


def _has_grace(hook: Hook) -> bool:
    notes = Notes(hook, _parse, hook.sub_agent)
    return notes.update(lambda old: {"refused_rounds": old.refused_rounds + 1}).refused_rounds < _GRACE_ROUNDS


def _halt(hook: Hook, verdict: Answer) -> dict[str, Any]:
    if agent := hook.sub_agent:
        sessions = Sessions(hook.pipeline.config, CLAUDE_CODE.name)
        Notes(hook, _parse).update(
            lambda old: {"stopped": {agent: sessions.peek(hook.session).halt_cause or "", **old.stopped}}
        )
    output = {"continue": False, "stopReason": verdict.notice}
    return output if _in_terminal() else {**output, "systemMessage": verdict.notice}


def _stopped_sub_agents(hook: Hook) -> list[Answer]:
    """What their parent must be told, since Claude Code reports a halted sub-agent as completed."""
    stopped = _end_stopped_sub_agents(hook)
    return [hook.pipeline.tell(hook.session, _for_parent(agent, cause)) for agent, cause in stopped.items()]


def _end_stopped_sub_agents(hook: Hook) -> dict[str, str]:
    notes = Notes(hook, _parse)
    stopped = notes.update(lambda _: {"stopped": {}}).stopped if notes.read().stopped else {}
    for agent in stopped:
        hook.end_sub_agent(agent)
    return stopped


def _for_parent(agent: str, cause: str) -> Note:
    which = f"The sub-agent {agent}" if agent.isalnum() else "A sub-agent"
    text = notices.for_model(
        f"{which} did not finish, whatever its status says. It was halted because {notices.problem(cause)}."
        " Do not rely on its work or give it the same task again unchanged, and tell the user."
    )
    return Note("sub_agent", text, "Claude Code reports a sub-agent that Pulse halted as completed.")


def _end_session(hook: Hook) -> None:
    """`claude -p` shows no `stopReason`. It does show this line, which the installed command passes on."""
    verdict = hook.judge()
    if verdict.action == "halt" and not _in_terminal():
        print(verdict.notice, file=sys.stderr)
    _end_stopped_sub_agents(hook)
    if not notices.may_answer(verdict):  # The day's limit holds for the other sessions too.
        hook.list_as_halted(None, False)  # A resumed session is listed again by its first prompt.


def _in_terminal() -> bool:
    """Whether this is the interactive client, and not `claude -p`, an editor or the SDK."""
    return os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "cli"


def _note_schedules(hook: Hook, prompts: Sequence[object]) -> None:
    """`Stop` replaces the list, so that a prompt is a person's again once its schedule has gone."""
    digests = [_digest(prompt) for prompt in prompts if isinstance(prompt, str)]
    notes = Notes(hook, _parse)
    if hook.name == "Stop":
        if "session_crons" in hook.event and set(digests) != set(notes.read().schedules):
            notes.update(lambda _: {"schedules": digests})
    elif digests:
        notes.update(lambda old: {"schedules": [*old.schedules, *digests][-_SCHEDULES_KEPT:]})


def _digest(prompt: str) -> str:
    return digest(prompt.strip()[:_COMPARED_CHARACTERS])


def _objects(event: Mapping[str, Any], key: str) -> tuple[dict[str, Any], ...]:
    return field(event, key, validate.list_of(validate.mapping), ())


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


def tokens_of(message: Mapping[str, Any]) -> int:
    """All that the model read and wrote for one answer, cached input included."""
    usage = object_at(message, "usage")
    return sum(validate.field(usage, name, _WHOLE, 0) for name in _TOKENS)


def last_requests(path: str) -> dict[str, int]:
    """The tokens of the turn's latest answers, by their ids, oldest first. Raises OSError or ValueError."""
    found: dict[str, int] = {}
    for row in rows_from_the_end(path, b'"assistant"', b'"turnOrigin"'):
        if "turnOrigin" in row or len(found) == _REQUESTS_READ:
            break
        message = object_at(row, "message")
        if row.get("type") == "assistant" and (tokens := tokens_of(message)):
            found.setdefault(validate.field(message, "id", validate.text, ""), tokens)
    return dict(reversed(found.items()))
