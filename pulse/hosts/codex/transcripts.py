"""Codex's saved sessions: `sessions/YYYY/MM/DD/rollout-*.jsonl`, one for each session and each sub-agent."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from pulse.base import validate
from pulse.base.validate import field
from pulse.hosts.codex.rollout import Calls
from pulse.hosts.coding.fields import object_at, text_of, title_of
from pulse.hosts.coding.tail import lines_from_the_end, prompts_in
from pulse.install import json_text
from pulse.install.settings_file import located
from pulse.replay import json_lines
from pulse.replay.json_lines import Row
from pulse.replay.transcript import Conversation, Damaged, Entry, Event, Usage
from pulse.turn.events import AfterTool, Incoming, Reply

_ROW_TYPES = ("session_meta", "response_item", "event_msg")
# More calls than a round has. It keeps memory flat where a provider reports no usage.
_MAX_HELD = 100


def folders() -> list[Path]:
    return [located("CODEX_HOME", "~/.codex") / name for name in ("sessions", "archived_sessions")]


def recognises(path: Path) -> bool:
    return any(row.get("type") in _ROW_TYPES and "payload" in row for row in json_lines.first_rows(path))


def read(path: Path) -> Iterator[Conversation]:
    meta = next(
        (row.get("payload") for row in json_lines.first_rows(path) if row.get("type") == "session_meta"), None
    )
    session = str(json_text.lookup(meta, "session_id") or json_text.lookup(meta, "id") or path.stem)
    yield Conversation(
        session,
        title_of(json_text.lookup(meta, "cwd")) or path.stem,
        _usage_first(json_lines.entries(path, _Reader(session).events)),
        sub_agent=json_text.lookup(meta, "source", "subagent") is not None,
    )


def typed_prompts(path: str) -> Iterator[str]:
    """What the person typed, newest first. Only a line that may hold a prompt is parsed."""
    lines = (
        line for line in lines_from_the_end(path) if b'"UserMessage"' in line or b'"user_message"' in line
    )
    return prompts_in(lines, _Reader("").events)


class _Reader:
    def __init__(self, session: str) -> None:
        self._session, self._calls = session, Calls(session)
        self._total: object = None

    def events(self, row: Row) -> Iterator[Event]:
        if call := self._calls.read(row):
            yield call
        payload = object_at(row, "payload")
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
