"""`pulse_state.json` and the files that follow from it.

Replacing the state is the one commit point of a beat: it holds the mood, the read cursor and the beat's
record together. The injection, the spare copy and the history are written afterwards. If a crash comes
between, the next commit writes them.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from typing import TYPE_CHECKING, Any

from pulse.base.message import Place
from pulse.config import Config, Paths
from pulse.mood.engine import at_rest, restored
from pulse.mood.record import Record
from pulse.mood.wording import injection_text
from pulse.store.document import Document, Journal, StoredRecord
from pulse.store.files import file_lock, lock_beside, process_lock, replace_file
from pulse.store.log import Log
from pulse.store.state_format import State, dump_state, parse_state, parse_state_at

# About a month of beats, and one older file is kept. A limit by age would let a wrong clock erase it all.
MAX_BYTES = 4 * 1024 * 1024
# About three days of beats.
_RECENT_BYTES = 512 * 1024


class StateStore:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._log = Log(config.paths.log)
        self._history = History(config.paths)
        self._document = Document(config.paths.pulse_state, parse_state, self._log)
        self._spare = Document(config.paths.memory / "last-good-state.json", parse_state, self._log)

    def one_beat_at_a_time(self, wait: float = 0.0) -> AbstractContextManager[None]:
        return process_lock(self._config.paths.memory / "beat.lock", wait)

    def locked(self) -> AbstractContextManager[None]:
        return self._document.locked()

    def read(self) -> State | None:
        """The file as it is, or None if there is none. Raises DamagedError."""
        return self._document.read()

    def peek(self) -> State:
        """The best state to be had without taking a lock or changing a file."""
        return self._document.peek() or self._recover(self._spare.peek())

    def peek_at(self, place: Place) -> State:
        """As `peek`, but it may hold only what the mood in one place depends on."""
        return Document(self._document.path, partial(parse_state_at, place), self._log).peek() or self.peek()

    def records(self, warn: Callable[[str], None] | None = None) -> list[Record]:
        """The history, oldest first, including a last record that a crash kept out of the file."""
        last = self.peek().last_record
        records = self._history.read(warn)
        if last and last.number > (records[-1].number if records else 0):
            records.append(last)
        return records

    def load(self) -> State:
        """The state to update. A damaged or lost one is restored, with a warning. Hold the lock."""
        if state := self._document.load():
            last = self._history.last()
            # A state file put back from a backup must not make old messages new again.
            return _caught_up(state, last) if last else state
        state = self._recover(self._spare.load())
        if state.mood.updated is not None:
            self._document.stored = self._spare.stored
            self.save(state)
            self._log.warn(f"restored {self._document.path.name} from the last good state")
        return state

    def commit(self, state: State, record: Record) -> Record:
        """Store `state` as the outcome of `record`, which is returned with its number. Hold the lock."""
        if state.last_record:
            self._history.add(state.last_record)
        record = record._replace(number=state.records + 1, cursor=state.cursor)
        self.save(state._replace(last_record=record, records=record.number))
        self._history.add(record)
        self._log.write(record.describe())
        return record

    def save(self, state: State) -> None:
        self._document.write(dump_state(state, self._document.stored))
        injection, text = (
            self._config.paths.mood_injection,
            injection_text(state.mood, self._config.personality),
        )
        with file_lock(lock_beside(injection)):
            replace_file(injection, text.encode(errors="replace"))
        self._spare.stored = {}
        self._spare.write(self._document.stored)

    def _recover(self, spare: State | None) -> State:
        state = spare or State(at_rest(self._config.personality))
        last = self._history.last()
        if last is None or last.number <= state.records:
            return state
        mood = restored(state.mood, last, self._config.personality)
        return _caught_up(state._replace(mood=mood), last)


def _caught_up(state: State, last: Record) -> State:
    return state._replace(cursor=max(state.cursor, last.cursor), records=max(state.records, last.number))


if TYPE_CHECKING:
    from pulse.store.identity import Identity


class History(StoredRecord):
    """The record of every beat. Writers hold the state's lock. Its size is bounded, so it is not pruned."""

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
