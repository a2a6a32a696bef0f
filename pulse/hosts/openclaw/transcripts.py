"""Reads the conversations in an OpenClaw agent's database, and none of the keys that it also holds."""

import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from pulse.base import validate
from pulse.base.decoding import parse_json
from pulse.base.errors import InputError
from pulse.hosts.openclaw.saved_messages import SavedMessages
from pulse.hosts.openclaw.settings import state_folder
from pulse.replay.transcript import Conversation, Damaged, Entry

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_TABLES = ("session_windows", "transcript_events")
# OpenClaw compresses no row that is larger than this.
_MAX_COMPRESSED_ROW = 4 * 1024 * 1024


def folders() -> list[Path]:
    return sorted(state_folder().glob("agents/*/agent"))


def recognises(path: Path) -> bool:
    if path.suffix != ".sqlite":
        return False
    try:
        with closing(_open(path)) as database:
            database.execute("SELECT session_id FROM transcript_events LIMIT 0")
    except sqlite3.Error:
        return path.name == "openclaw-agent.sqlite"  # `read` then says what is wrong with it.
    return True


def read(path: Path) -> Iterator[Conversation]:
    try:
        with closing(_open(path)) as database:
            sessions = database.execute(
                "SELECT session_id, session_key, display_name, spawned_by FROM session_windows"
                " WHERE session_id IN (SELECT session_id FROM transcript_events) ORDER BY created_at"
            ).fetchall()
    except sqlite3.Error as error:
        raise InputError(f"{path} is not a database of OpenClaw's that Pulse can read ({error})") from None
    for session_id, key, name, parent in sessions:
        # Only a scheduled job's name is the owner's own. Any other may be made from a message.
        title = name if name and ":cron:" in key else key.removeprefix("agent:")
        yield Conversation(session_id, title, _entries(path, session_id, key), sub_agent=bool(parent))


def _entries(path: Path, session_id: str, key: str) -> Iterator[Entry]:
    messages = SavedMessages(key)
    try:
        with closing(_open(path)) as database:
            # `*`, since a database from before compression has no `event_zstd`.
            query = "SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq"
            for row in database.execute(query, (session_id,)):
                try:
                    events = list(messages.events(validate.mapping(parse_json(_text(row)))))
                except (ValueError, zstd.ZstdError):
                    events = [Damaged()]
                yield from (Entry(event, row["created_at"] / 1000) for event in events)
    except sqlite3.Error:
        yield Entry(Damaged())


def _text(row: sqlite3.Row) -> str:
    if row["event_json"] is not None:
        return str(row["event_json"])
    return zstd.ZstdDecompressor().decompress(row["event_zstd"], _MAX_COMPRESSED_ROW).decode()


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
