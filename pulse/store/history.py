"""The record of every beat. Writers hold the state's lock."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from pulse.config import Paths
from pulse.mood.record import Record
from pulse.store.journal import Journal
from pulse.store.locks import file_lock, lock_beside
from pulse.store.log import Log
from pulse.store.record import StoredRecord

if TYPE_CHECKING:
    from pulse.store.identity import Identity

# About a month of beats, and one older file is kept. A limit by age would let a wrong clock erase it all.
MAX_BYTES = 4 * 1024 * 1024
# About three days of beats.
_RECENT_BYTES = 512 * 1024


class History(StoredRecord):
    """It is bounded by its size, so there is nothing to prune."""

    label = "beat record(s)"

    def __init__(self, paths: Paths) -> None:
        log, self._lock = Log(paths.log), lock_beside(paths.pulse_state)
        self._newer = Journal(paths.memory / "history.jsonl", Record.from_json, log)
        self._older = Journal(paths.memory / "history.1.jsonl", Record.from_json, log)

    def read(self, warn: Callable[[str], None] | None = None) -> list[Record]:
        """Every sound record, oldest first."""
        records = []
        for journal in (self._older, self._newer):
            sound, damaged = journal.read()
            records += sound
            if damaged and warn:
                warn(f"{journal.path} has damaged lines, which are left out")
        return records

    def recent(self) -> list[Record]:
        """The sound records of the last few days, oldest first, without reading the whole file."""
        newer_bytes = self._newer.path.stat().st_size if self._newer.path.exists() else 0
        older = self._older.entries(_RECENT_BYTES - newer_bytes) if newer_bytes < _RECENT_BYTES else ()
        return list(filter(None, (*older, *self._newer.entries(_RECENT_BYTES))))

    def last(self) -> Record | None:
        return self._newer.last()[0] or self._older.last()[0]

    def add(self, record: Record) -> None:
        """Append a record, unless it is there already."""
        if self._newer.last()[1]:
            self._newer.rewrite(lambda _, fields: fields)
        last = self.last()
        if last and last.number >= record.number:
            return
        if self._newer.path.exists() and self._newer.path.stat().st_size >= MAX_BYTES:
            self._newer.path.replace(self._older.path)
        self._newer.append([record.to_json()])

    def people(self) -> Iterator[tuple[str | None, str | None]]:
        for journal in (self._older, self._newer):
            for record in filter(None, journal.entries()):
                yield from ((author, None) for author in record.people)
                yield from ((author, mover.name) for author, mover in record.movers.items())

    def forget(self, person: "Identity") -> int:
        def without_them(record: Record, fields: dict[str, Any]) -> dict[str, Any]:
            tables = {
                key: {author: value for author, value in fields[key].items() if not person.has_id(author)}
                for key in ("people", "movers")
                if fields.get(key)
            }
            return {**fields, **tables}

        with file_lock(self._lock):
            return self._older.rewrite(without_them) + self._newer.rewrite(without_them)
