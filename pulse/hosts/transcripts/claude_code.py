"""Claude Code's saved sessions: `projects/FOLDER/SESSION.jsonl`, and a file below that for each sub-agent."""

from collections.abc import Hashable, Iterator
from pathlib import Path

from pulse.base import validate
from pulse.base.validate import field, required
from pulse.hosts import located, transcripts
from pulse.hosts.claude_code import NOTIFICATION, tokens_of, with_model_result
from pulse.hosts.coding import object_at, rows_from_the_end, text_of, title_of
from pulse.hosts.transcripts import Conversation, Event, Row, Usage
from pulse.turn.events import AfterTool, Incoming, Reply

# How rows in the user's role open that Claude Code writes for itself. No hook sees them.
_OWN_ROWS = ("<local-command-", "<bash-", "[Request interrupted")
_SLASH_COMMAND = ("<command-name>", "<command-message>")


def folders() -> list[Path]:
    return [located("CLAUDE_CONFIG_DIR", "~/.claude") / "projects"]


def recognises(path: Path) -> bool:
    return any("sessionId" in row and "type" in row for row in transcripts.first_rows(path))


def read(path: Path) -> Iterator[Conversation]:
    first = next((row for row in transcripts.first_rows(path) if "message" in row), {})
    session = str(first.get("sessionId") or path.stem)
    reader = _Reader(session, sub_agent=bool(first.get("isSidechain")))
    title = title_of(first.get("cwd")) or path.absolute().parent.name
    entries = transcripts.entries(transcripts.rows(path), reader.events, reader.key)
    if reader.sub_agent:
        yield Conversation(session, title, entries, str(path), sub_agent=True, parent=session)
    else:
        yield Conversation(session, title, entries, session)


def typed_prompts(path: str) -> Iterator[str]:
    """What the person typed, newest first."""
    rows = rows_from_the_end(path, b'"user"', b'"queued_command"', without=b'"tool_result"', max_bytes=None)
    return transcripts.prompts_in(rows, _Reader("", sub_agent=False).events)


class _Reader:
    def __init__(self, session: str, *, sub_agent: bool) -> None:
        self._session, self.sub_agent = session, sub_agent
        self._requests: dict[str, AfterTool] = {}
        self._round: str | None = None
        self._round_tokens = 0

    def events(self, row: Row) -> Iterator[Event]:
        if row.get("isSidechain") and not self.sub_agent:
            return  # Early versions mixed sub-agents' rows into the session's file, with no id to part them.
        if row.get("type") == "assistant":
            yield from self._assistant(required(row, "message", validate.mapping))
        elif row.get("type") == "user":
            yield from self._user(row, required(row, "message", validate.mapping).get("content"))
        elif (attachment := object_at(row, "attachment")).get("type") == "queued_command":
            yield from self._user(attachment, attachment.get("prompt"))  # A prompt that came in mid-turn.

    def key(self, row: Row, event: Event) -> Hashable:
        """A fork copies a row under its own session's id, and keeps the time and the model's ids."""
        written = f"{row.get('cwd')} {row.get('timestamp')}"
        match event:
            case AfterTool():
                return written, event.id
            case Usage() if self._round:
                return written, self._round, self._round_tokens
            case Incoming() if not self.sub_agent:
                return written, event.text
        return None

    def _assistant(self, message: Row) -> Iterator[Event]:
        """Each block of an answer has its own row, which repeats the answer's id and its usage so far."""
        id = field(message, "id", validate.text, None)
        if id is None or id != self._round:
            self._round, self._round_tokens = id, 0
        tokens = tokens_of(message)
        if tokens > self._round_tokens:
            yield Usage(tokens - self._round_tokens)
            self._round_tokens = tokens
        for block in _blocks(message.get("content"), "tool_use"):
            call, tool = required(block, "id", validate.text), required(block, "name", validate.text)
            self._requests[call] = AfterTool(self._session, tool, block.get("input"), id=call, round=id)
        if message.get("stop_reason") == "end_turn":
            yield Reply(self._session, "")

    def _user(self, row: Row, content: object) -> Iterator[Event]:
        results = _blocks(content, "tool_result")
        for block in results:
            if request := self._requests.pop(required(block, "tool_use_id", validate.text), None):
                yield with_model_result(request, block.get("content"))
        text, scheduled = text_of(content).lstrip(), row.get("turnOrigin") == "scheduled"
        is_own = row.get("isMeta") or row.get("isCompactSummary") or text.startswith(_OWN_ROWS)
        if scheduled and not results:
            yield Incoming(self._session, text, scheduled=True)
        elif not (results or is_own):
            text = "/command" if text.startswith(_SLASH_COMMAND) else text
            yield Incoming(self._session, text, from_host=text.startswith(NOTIFICATION))


def _blocks(content: object, kind: str) -> list[Row]:
    blocks = content if isinstance(content, list) else ()
    return [block for block in blocks if isinstance(block, dict) and block.get("type") == kind]
