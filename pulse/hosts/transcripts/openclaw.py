"""Reads the conversations in an OpenClaw agent's database, and none of the keys that it also holds.

A conversation is there as rows, in cold storage, or as an archive once it is deleted, as each run of a cron
job soon is. The agent's `sessions` folder has copies of the archives, and what older versions saved.
"""

import io
import sqlite3
from collections.abc import Hashable, Iterable, Iterator
from contextlib import closing
from pathlib import Path

from pulse.base import validate
from pulse.base.errors import InputError
from pulse.base.message import person_id
from pulse.base.validate import lookup, parse_json
from pulse.hosts import openclaw_state_folder, transcripts
from pulse.hosts.transcripts import Conversation, Event, Row, Spawned, Usage, zstd
from pulse.turn.events import AfterTool, Incoming, Reply

_WINDOWS, _EVENTS = "session_windows", "transcript_events"
_ARCHIVES, _COLD = "session_transcript_archives", "session_transcript_cold_archives"
_TABLES = ("sqlite_master", _WINDOWS, _EVENTS, _ARCHIVES, _COLD)
# OpenClaw compresses no row that is larger than this.
_MAX_COMPRESSED_ROW = 4 * 1024 * 1024
_NESTED_CALL = "openclaw.nested-tool.v1"
# What OpenClaw saves in place of a nested call's large input or output. Different calls then look alike.
_OMITTED = "[Nested tool "
# How the prompt of a turn that no person began is saved.
_SCHEDULED = ("[cron:", "[OpenClaw heartbeat", "[OpenClaw cron", "[OpenClaw exec", "[OpenClaw session")
# The end of an image tells it from another as well as the whole would.
_IMAGE_END = 2000


def folders() -> list[Path]:
    return sorted(
        folder
        for name in ("agent", "sessions")
        for folder in openclaw_state_folder().glob(f"agents/*/{name}")
    )


def recognises(path: Path) -> bool:
    if path.suffix != ".sqlite":
        return _session_of(path) is not None
    try:
        list(_select(path, f"SELECT session_id FROM {_EVENTS} LIMIT 0"))
    except InputError:
        return path.name == "openclaw-agent.sqlite"  # `read` then says what is wrong with it.
    return True


def read(path: Path) -> Iterator[Conversation]:
    if path.suffix != ".sqlite":
        session = _session_of(path) or path.stem
        yield _conversation(session, session, transcripts.rows(path), {})
        return
    tables = {name for (name,) in _select(path, "SELECT name FROM sqlite_master")}

    def listed(columns: str, table: str) -> list[sqlite3.Row]:
        return list(_select(path, f"SELECT {columns} FROM {table}")) if table in tables else []

    columns = "session_id, session_key, display_name, spawned_by"
    windows = list(_select(path, f"SELECT {columns} FROM {_WINDOWS} ORDER BY created_at"))
    # Only a scheduled job's name is the owner's own. Any other may be made from a message.
    jobs = {_without_run(key): name for _, key, name, _ in windows if name and ":cron:" in key}
    saved = {session: _live_rows(path, session) for (session,) in listed("DISTINCT session_id", _EVENTS)}
    for session, name in listed("session_id, archive_name", _COLD):
        saved[session] = _archived_rows(path, _COLD, name)
    for session, key, _, parent in windows:
        if session in saved:
            yield _conversation(session, key, saved[session], jobs, parent)
    for session, key, name in listed("session_id, session_key, archive_name", _ARCHIVES):
        yield _conversation(session, key, _archived_rows(path, _ARCHIVES, name), jobs)


def _conversation(
    session: str, key: str, rows: Iterable[Row | None], jobs: dict[str, str], parent: str | None = None
) -> Conversation:
    reader, job = _Reader(key), _without_run(key)
    # Cold storage wraps each row of the database in a record.
    rows = (_entry(row.get("row")) if row and row.get("kind") == "event" else row for row in rows)
    entries = transcripts.entries(rows, reader.events, reader.key)
    title = jobs.get(job) or job.removeprefix("agent:")
    return Conversation(session, title, entries, key, bool(parent) or ":subagent:" in key, parent)


def _without_run(key: str) -> str:
    """Each run of a cron job has the job's key, followed by its own id."""
    return key.partition(":run:")[0]


def _session_of(path: Path) -> str | None:
    """The id in a file's header, if it has one of OpenClaw's."""
    match next(transcripts.first_rows(path), None):
        case {"type": "session", "id": str(session)} | {"kind": "header", "sessionId": str(session)}:
            return session
    return None


def _live_rows(path: Path, session: str) -> Iterator[Row | None]:
    # `*`, since a database from before compression has no `event_zstd`.
    for row in _select(path, f"SELECT * FROM {_EVENTS} WHERE session_id = ? ORDER BY seq", session):
        yield _entry(dict(row))


def _archived_rows(path: Path, table: str, name: str) -> Iterator[Row | None]:
    """Cold storage is always compressed, and may be in a file instead."""
    is_compressed = "TRUE" if table == _COLD else "encoding = 'zstd'"
    query = f"SELECT CAST(archive_blob AS BLOB), {is_compressed} FROM {table} WHERE archive_name = ?"
    for blob, compressed in _select(path, query, name):
        if table == _COLD and not blob:
            yield from transcripts.rows(path.absolute().parent.parent / "sessions/cold" / Path(name).name)
        else:
            yield from transcripts.rows_in(io.BytesIO(blob), compressed=compressed)


def _entry(row: object) -> Row | None:
    """The entry that a row of the database holds, as JSON or compressed. None if it is damaged."""
    try:
        if (text := lookup(row, "event_json")) is None:
            text = zstd.ZstdDecompressor().decompress(lookup(row, "event_zstd"), _MAX_COMPRESSED_ROW).decode()
        return {"timestamp": lookup(row, "created_at"), **validate.mapping(parse_json(str(text)))}
    except (TypeError, ValueError, zstd.ZstdError):
        return None


def _select(path: Path, query: str, *values: str) -> Iterator[sqlite3.Row]:
    """Even a read-only connection writes SQLite's `-shm` and `-wal` files, unless it is told not to."""
    if Path(f"{path}-shm").exists():
        options = "mode=ro&readonly_shm=1"
    else:  # A copy that has its `-wal` but no `-shm` cannot be read without making one.
        options = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?{options}", uri=True)) as database:
            database.row_factory = sqlite3.Row
            database.set_authorizer(_only_transcripts)
            yield from database.execute(query, values)
    except sqlite3.Error as error:
        raise InputError(f"{path} as a database of OpenClaw's ({error})") from None


def _only_transcripts(action: int, table: str | None, *_: str | None) -> int:
    allowed = action == sqlite3.SQLITE_SELECT or (action == sqlite3.SQLITE_READ and table in _TABLES)
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


class _Reader:
    """For one conversation, in order: a tool's arguments are in an earlier message than its result."""

    def __init__(self, session: str) -> None:
        self._session = session
        self._round: str | None = None
        self._calls: dict[str, Row] = {}

    def events(self, entry: Row) -> Iterator[Event]:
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

    def key(self, entry: Row, event: Event) -> Hashable:
        """An archive or a fork keeps an entry's id and time."""
        return f"{entry['id']} {entry.get('timestamp')}" if "id" in entry else None

    def _incoming(self, message: Row) -> Incoming:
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

    def _model_answer(self, id: str, message: Row) -> Iterator[Event]:
        self._round = id
        self._calls = {
            str(part.get("id")): part for part in _parts(message) if part.get("type") == "toolCall"
        }
        yield Usage(validate.whole()(lookup(message, "usage", "totalTokens") or 0))
        if not self._calls and message.get("stopReason") != "error":  # A failed request is tried again.
            yield Reply(self._session, _text(message))

    def _result(self, message: Row) -> Iterator[Event]:
        tool = validate.required(message, "toolName", validate.text)
        args = lookup(self._calls.get(str(message.get("toolCallId"))), "arguments")
        result = message
        if tool == "tool_call" and isinstance(wrapped := lookup(args, "id"), str):
            tool, args = wrapped.rpartition(":")[2], args.get("args")
            result = validate.mapping(lookup(message, "details", "result") or message)
        yield self._call(tool, args, result, message)
        yield from _spawned(tool, result)

    def _nested_result(self, call: Row) -> Iterator[Event]:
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

    def _call(self, tool: str, args: object, result: Row, record: Row) -> AfterTool:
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


def _parts(message: Row) -> tuple[Row, ...]:
    content = message.get("content") or []
    return ({"text": content},) if isinstance(content, str) else validate.list_of(validate.mapping)(content)


def _text(message: Row) -> str:
    """Without any warning that Pulse itself added at the time."""
    texts = (str(part.get("text") or str(part.get("data", ""))[-_IMAGE_END:]) for part in _parts(message))
    return "\n".join(text for text in texts if text and not text.startswith("[Pulse]"))
