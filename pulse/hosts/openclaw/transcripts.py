"""Reads the conversations in an OpenClaw agent's database, and none of the keys that it also holds.

A conversation is there as rows, in cold storage, or as an archive once it is deleted, as each run of a cron
job soon is. The agent's `sessions` folder has copies of the archives, and what older versions saved.
"""

import io
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from pulse.base import validate
from pulse.base.errors import InputError
from pulse.base.validate import lookup, parse_json
from pulse.hosts import json_lines
from pulse.hosts.json_lines import Row, zstd
from pulse.hosts.locations import state_folder
from pulse.hosts.openclaw.saved_messages import SavedMessages
from pulse.hosts.transcript import Conversation

_WINDOWS, _EVENTS = "session_windows", "transcript_events"
_ARCHIVES, _COLD = "session_transcript_archives", "session_transcript_cold_archives"
_TABLES = ("sqlite_master", _WINDOWS, _EVENTS, _ARCHIVES, _COLD)
# OpenClaw compresses no row that is larger than this.
_MAX_COMPRESSED_ROW = 4 * 1024 * 1024

Rows = Iterator[Row | None]


def folders() -> list[Path]:
    return sorted(
        folder for name in ("agent", "sessions") for folder in state_folder().glob(f"agents/*/{name}")
    )


def recognises(path: Path) -> bool:
    if path.suffix != ".sqlite":
        return _session_of(path) is not None
    try:
        with closing(_open(path)) as database:
            database.execute(f"SELECT session_id FROM {_EVENTS} LIMIT 0")
    except sqlite3.Error:
        return path.name == "openclaw-agent.sqlite"  # `read` then says what is wrong with it.
    return True


def read(path: Path) -> Iterator[Conversation]:
    if path.suffix != ".sqlite":
        session = _session_of(path) or path.stem
        yield _conversation(session, session, _thawed(json_lines.rows(path)), {})
        return
    try:
        with closing(_open(path)) as database:
            tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
            live, cold, archives = (
                database.execute(query).fetchall() if table in tables else []
                for table, query in (
                    (_EVENTS, f"SELECT DISTINCT session_id FROM {_EVENTS}"),
                    (_COLD, f"SELECT session_id FROM {_COLD}"),
                    (_ARCHIVES, f"SELECT session_id, session_key, archive_name FROM {_ARCHIVES}"),
                )
            )
            columns = "session_id, session_key, display_name, spawned_by"
            windows = database.execute(f"SELECT {columns} FROM {_WINDOWS} ORDER BY created_at").fetchall()
    except sqlite3.Error as error:
        raise InputError(f"{path} is not a database of OpenClaw's that Pulse can read ({error})") from None
    # Only a scheduled job's name is the owner's own. Any other may be made from a message.
    jobs = {_without_run(key): name for _, key, name, _ in windows if name and ":cron:" in key}
    readers = {session: _live_rows for (session,) in live} | {session: _cold_rows for (session,) in cold}
    for session, key, _, parent in windows:
        if session in readers:
            yield _conversation(session, key, readers[session](path, session), jobs, parent)
    for session, key, name in archives:
        yield _conversation(session, key, _archived_rows(path, name), jobs)


def _conversation(
    session: str, key: str, rows: Rows, jobs: dict[str, str], parent: str | None = None
) -> Conversation:
    messages, job = SavedMessages(key), _without_run(key)
    entries = json_lines.entries(rows, messages.events, messages.key)
    title = jobs.get(job) or job.removeprefix("agent:")
    return Conversation(session, title, entries, key, bool(parent) or ":subagent:" in key, parent)


def _without_run(key: str) -> str:
    """Each run of a cron job has the job's key, followed by its own id."""
    return key.partition(":run:")[0]


def _session_of(path: Path) -> str | None:
    """The id in a file's header, if it has one of OpenClaw's."""
    match next(json_lines.first_rows(path), None):
        case {"type": "session", "id": str(session)} | {"kind": "header", "sessionId": str(session)}:
            return session
    return None


def _live_rows(path: Path, session: str) -> Rows:
    # `*`, since a database from before compression has no `event_zstd`.
    for row in _select(path, f"SELECT * FROM {_EVENTS} WHERE session_id = ? ORDER BY seq", session):
        yield _entry(dict(row))


def _archived_rows(path: Path, name: str) -> Rows:
    query = f"SELECT CAST(archive_blob AS BLOB), encoding FROM {_ARCHIVES} WHERE archive_name = ?"
    for blob, encoding in _select(path, query, name):
        yield from json_lines.rows_in(io.BytesIO(blob), compressed=encoding == "zstd")


def _cold_rows(path: Path, session: str) -> Rows:
    query = f"SELECT CAST(archive_blob AS BLOB), archive_name FROM {_COLD} WHERE session_id = ?"
    for blob, name in _select(path, query, session):
        file = path.absolute().parent.parent / "sessions/cold" / Path(name).name
        yield from _thawed(
            json_lines.rows_in(io.BytesIO(blob), compressed=True) if blob else json_lines.rows(file)
        )


def _thawed(rows: Iterable[Row | None]) -> Rows:
    """Cold storage wraps each row of the database in a record."""
    return (_entry(row.get("row")) if row and row.get("kind") == "event" else row for row in rows)


def _entry(row: object) -> Row | None:
    """The entry that a row of the database holds, as JSON or compressed. None if it is damaged."""
    try:
        if (text := lookup(row, "event_json")) is None:
            text = (
                zstd.ZstdDecompressor()
                .decompress(lookup(row, "event_zstd") or b"", _MAX_COMPRESSED_ROW)
                .decode()
            )
        return {"timestamp": lookup(row, "created_at"), **validate.mapping(parse_json(str(text)))}
    except (TypeError, ValueError, zstd.ZstdError):
        return None


def _select(path: Path, query: str, value: str) -> Iterator[sqlite3.Row]:
    try:
        with closing(_open(path)) as database:
            yield from database.execute(query, (value,))
    except sqlite3.Error as error:
        raise InputError(f"all of {path} ({error})") from None


def _open(path: Path) -> sqlite3.Connection:
    """Even a read-only connection writes SQLite's `-shm` and `-wal` files, unless it is told not to."""
    if Path(f"{path}-shm").exists():
        options = "mode=ro&readonly_shm=1"
    else:  # A copy that has its `-wal` but no `-shm` cannot be read without making one.
        options = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    database = sqlite3.connect(f"{path.absolute().as_uri()}?{options}", uri=True)
    database.row_factory = sqlite3.Row
    database.set_authorizer(_only_transcripts)
    return database


def _only_transcripts(action: int, table: str | None, *_: str | None) -> int:
    allowed = action == sqlite3.SQLITE_SELECT or (action == sqlite3.SQLITE_READ and table in _TABLES)
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY
