"""Codex's saved sessions: `sessions/YYYY/MM/DD/rollout-*.jsonl`, one for each session and each sub-agent.

Codex compresses old ones to `.jsonl.zst`.
"""

from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path

from pulse.base import validate
from pulse.base.validate import field, lookup
from pulse.hosts import located, transcripts
from pulse.hosts.codex import Calls
from pulse.hosts.coding import object_at, rows_from_the_end, text_of, title_of
from pulse.hosts.transcripts import Conversation, Damaged, Entry, Event, Row, Usage
from pulse.turn.events import AfterTool, Incoming, Reply

_ROW_TYPES = ("session_meta", "response_item", "event_msg")
# How the messages open that early versions of Codex wrote in the user's role.
_EARLY_CONTEXT = ("<environment_context>", "<user_instructions>")
# More calls than a round has. It keeps memory flat where a provider reports no usage.
_MAX_HELD = 100


def folders() -> list[Path]:
    return [located("CODEX_HOME", "~/.codex") / name for name in ("sessions", "archived_sessions")]


def recognises(path: Path) -> bool:
    return any(
        (row.get("type") in _ROW_TYPES and "payload" in row) or _is_early_header(row)
        for row in transcripts.first_rows(path)
    )


def read(path: Path) -> Iterator[Conversation]:
    first = filter(None, _in_todays_form(transcripts.first_rows(path)))
    meta = next((row.get("payload") for row in first if row.get("type") == "session_meta"), None)
    thread = str(lookup(meta, "id") or path.stem)
    session = str(lookup(meta, "session_id") or thread)
    title = title_of(lookup(meta, "cwd")) or path.stem
    spawn = lookup(meta, "source", "subagent")
    parent = lookup(spawn, "thread_spawn", "parent_thread_id") or session

    reader, rows = _Reader(session, title), _in_todays_form(transcripts.rows(path))
    if isinstance(start := lookup(meta, "subagent_history_start_ordinal"), int):
        rows = (row for row in rows if not _is_inherited(row, start))
    entries = _usage_first(transcripts.entries(rows, reader.events, reader.key))
    yield Conversation(session, title, entries, thread, spawn is not None, str(parent) if spawn else None)


def typed_prompts(path: str) -> Iterator[str]:
    """What the person typed, newest first."""
    rows = rows_from_the_end(path, b'"UserMessage"', b'"user_message"', max_bytes=None)
    return transcripts.prompts_in(rows, _Reader("").events)


class _Reader:
    def __init__(self, session: str, title: str = "") -> None:
        self._session, self._title, self._calls = session, title, Calls(session)
        self._turn: object = None
        self._total: object = None

    def events(self, row: Row) -> Iterator[Event]:
        if call := self._calls.read(row):
            yield call
        payload = object_at(row, "payload")
        if payload.get("type") == "task_started":
            self._turn = payload.get("turn_id")
        match payload:
            case {"type": "item_completed", "item": {"type": "UserMessage", "content": content}}:
                yield Incoming(self._session, text_of(content))
            case {"type": "user_message", "message": content}:  # As early versions wrote it.
                yield Incoming(self._session, text_of(content))
            case {"type": "task_started", "turn_attribution": {"turn_trigger": "goal"}}:
                yield Incoming(self._session, "", scheduled=True)
            case {"type": "task_complete"}:
                yield Reply(self._session, "")
            case {"type": "token_count", "info": {"last_token_usage": dict(usage)} as info}:
                total = info.get("total_token_usage")
                if total is None or total != self._total:  # The row is repeated when rate limits change.
                    yield Usage(field(usage, "total_tokens", validate.whole(), 0))
                self._total = total

    def key(self, row: Row, event: Event) -> Hashable:
        """A fork that copies its history gives the rows a new time, and keeps the ids of their turns."""
        written = f"{self._title} {self._turn or row.get('timestamp')}"
        match event:
            case AfterTool() if event.id:
                return written, event.id
            case Usage() if self._total:
                return written, str(self._total)
            case Incoming():
                return written, event.text
        return None


def _is_inherited(row: Row | None, start: int) -> bool:
    """Whether a sub-agent's row is a copy of its parent's history."""
    return row is not None and isinstance(ordinal := row.get("ordinal"), int) and ordinal < start


def _is_early_header(row: Row) -> bool:
    return "id" in row and "timestamp" in row and row.keys() <= {"id", "timestamp", "instructions", "git"}


def _in_todays_form(rows: Iterable[Row | None]) -> Iterator[Row | None]:
    """Until September 2025 a rollout was a header and then bare items, with no times, events or usage."""
    began = None
    for row in rows:
        if row is None or "payload" in row:
            yield row
        elif _is_early_header(row):
            began = row["timestamp"]
            yield {"type": "session_meta", "payload": row}
        else:
            yield {"timestamp": began, "payload": _early_item(row)}


def _early_item(item: Row) -> Row:
    match item:
        case {"role": "user", "content": content} if not text_of(content).startswith(_EARLY_CONTEXT):
            return {"type": "user_message", "message": content}
        case {"type": "local_shell_call", "action": action}:
            return {**item, "type": "function_call", "name": "shell", "arguments": action}
    return item


def _usage_first(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Codex writes a request's usage after the calls that it asked for, and the replay wants it before."""
    held: list[Entry] = []
    for entry in entries:
        if isinstance(entry.event, Usage):
            yield entry
        else:
            held.append(entry)
        if not isinstance(entry.event, AfterTool | Damaged) or len(held) == _MAX_HELD:
            yield from held
            held = []
    yield from held
