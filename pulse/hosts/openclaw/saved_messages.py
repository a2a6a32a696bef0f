"""Turns the messages of a saved OpenClaw conversation into the events that our plugin sends for live ones."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

from pulse.base import validate
from pulse.base.message import person_id
from pulse.base.validate import lookup
from pulse.hosts.transcript import Event, Spawned, Usage
from pulse.turn.events import AfterTool, Incoming, Reply

Fields = Mapping[str, Any]

_NESTED_CALL = "openclaw.nested-tool.v1"
# What OpenClaw saves in place of a nested call's large input or output. Different calls then look alike.
_OMITTED = "[Nested tool "
# How the prompt of a turn that no person began is saved.
_SCHEDULED = ("[cron:", "[OpenClaw heartbeat", "[OpenClaw cron", "[OpenClaw exec", "[OpenClaw session")
# The end of an image tells it from another as well as the whole would.
_IMAGE_END = 2000


class SavedMessages:
    """For one conversation, in order: a tool's arguments are in an earlier message than its result."""

    def __init__(self, session: str) -> None:
        self._session = session
        self._round: str | None = None
        self._calls: dict[str, Fields] = {}

    def events(self, entry: Fields) -> Iterator[Event]:
        """Raises ValueError."""
        if entry.get("type") != "message":
            return
        message = validate.required(entry, "message", validate.mapping)
        role = message.get("role")
        if role == "user":
            yield self._incoming(message)
        elif role == "assistant" and message.get("provider") != "openclaw":  # That is a copy of a delivery.
            yield from self._model_answer(str(entry.get("id")), message)
        elif role == "toolResult":
            yield from self._result(message)
        elif message.get("customType") == _NESTED_CALL:
            yield from self._nested_result(validate.required(message, "details", validate.mapping))

    def key(self, entry: Fields, event: Event) -> Hashable:
        """An archive or a fork keeps an entry's id and time."""
        return f"{entry['id']} {entry.get('timestamp')}" if "id" in entry else None

    def _incoming(self, message: Fields) -> Incoming:
        text, sender = _text(message), message.get("__openclaw")
        author = validate.identifier(lookup(sender, "senderId") or "")
        platform = validate.identifier(lookup(sender, "transport", "channel") or "")
        scheduled = not author and (":cron:" in self._session or text.startswith(_SCHEDULED))
        origin = lookup(message, "provenance", "kind")
        return Incoming(
            self._session,
            text,
            author=person_id(author, platform),
            scheduled=scheduled,
            bot=lookup(sender, "senderIdentity", "senderKind") == "bot",
            from_host=not scheduled and origin not in (None, "external_user"),
        )

    def _model_answer(self, id: str, message: Fields) -> Iterator[Event]:
        self._round = id
        self._calls = {
            str(part.get("id")): part for part in _parts(message) if part.get("type") == "toolCall"
        }
        yield Usage(validate.whole()(lookup(message, "usage", "totalTokens") or 0))
        if not self._calls and message.get("stopReason") != "error":  # A failed request is tried again.
            yield Reply(self._session, _text(message))

    def _result(self, message: Fields) -> Iterator[Event]:
        tool = validate.required(message, "toolName", validate.text)
        args = lookup(self._calls.get(str(message.get("toolCallId"))), "arguments")
        result = message
        if tool == "tool_call" and isinstance(wrapped := lookup(args, "id"), str):
            tool, args = wrapped.rpartition(":")[2], args.get("args")
            result = validate.mapping(lookup(message, "details", "result") or message)
        yield self._call(tool, args, result, message)
        yield from _spawned(tool, result)

    def _nested_result(self, call: Fields) -> Iterator[Event]:
        """A call that a Code Mode script made. One behind `tool_call` is read from its wrapper instead."""
        parent = self._calls.get(str(call.get("parentToolCallId")))
        tool, args = validate.required(call, "toolName", validate.text), call.get("input")
        event = self._call(tool, args, validate.field(call, "result", validate.mapping, {}), call)
        is_whole = not any(
            isinstance(part, str) and part.startswith(_OMITTED) for part in (args, event.result)
        )
        if is_whole and lookup(parent, "name") != "tool_call":
            yield event
        yield from _spawned(tool, call.get("result"))

    def _call(self, tool: str, args: object, result: Fields, record: Fields) -> AfterTool:
        return AfterTool(
            self._session,
            tool,
            args,
            _text(result),
            error=bool(record.get("isError") or lookup(result, "details", "exitCode")),
            round=self._round,
            kind="cancelled" if lookup(result, "details", "status") == "skipped" else None,
            seconds=validate.number(0, 1e12)(lookup(result, "details", "durationMs") or 0) / 1000,
        )


def _spawned(tool: str, result: object) -> Iterator[Spawned]:
    if tool == "sessions_spawn" and isinstance(child := lookup(result, "details", "childSessionKey"), str):
        yield Spawned(child)


def _parts(message: Fields) -> tuple[Fields, ...]:
    content = message.get("content") or []
    return ({"text": content},) if isinstance(content, str) else validate.list_of(validate.mapping)(content)


def _text(message: Fields) -> str:
    """Without any warning that Pulse itself added at the time."""
    texts = (str(part.get("text") or str(part.get("data", ""))[-_IMAGE_END:]) for part in _parts(message))
    return "\n".join(text for text in texts if text and not text.startswith("[Pulse]"))
