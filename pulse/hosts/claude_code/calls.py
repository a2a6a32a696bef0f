"""Claude Code's finished calls and their tokens, as the governor takes them."""

import re
from collections.abc import Mapping
from typing import Any

from pulse.base import validate
from pulse.hosts.coding.fields import object_at, text_of
from pulse.hosts.coding.tail import rows_from_the_end
from pulse.turn.events import AfterTool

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


def with_tool_response(call: AfterTool, event: Mapping[str, Any]) -> AfterTool:
    """The same from `PostToolUse` or `PostToolUseFailure`, which version 0.1.0 installed."""
    response = event.get("tool_response")
    if event.get("is_interrupt"):
        return call._replace(kind="cancelled")
    if event["hook_event_name"].strip() == "PostToolUseFailure":
        error = event.get("error") or True
        return call._replace(result=error) if re.match(_IN_DOUBT, str(error)) else call._replace(error=error)
    if not isinstance(response, dict):
        return with_model_result(call, response)
    if isinstance(response.get("stdout"), str) and not response.get("backgroundTaskId"):
        return call._replace(
            result=f"{response['stdout']}\n{response.get('stderr') or ''}".strip(), error=False
        )
    # Timings, and arguments that the response repeats, would make each result look new.
    given = (
        [value for value in call.args.values() if isinstance(value, str)]
        if isinstance(call.args, dict)
        else []
    )
    result = {
        key: value for key, value in response.items() if value not in given and "duration" not in key.lower()
    }
    return call._replace(result=result, error=bool(response.get("isError")))
