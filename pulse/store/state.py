"""`pulse_state.json` and the files that follow from it.

Replacing the state is the one commit point of a beat: it holds the mood, the read cursor and the beat's
record together. The injection, the spare copy and the history are written afterwards. If a crash comes
between, the next commit writes them.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pulse.base import validate
from pulse.base.clock import parse_time, stamp
from pulse.base.message import Place
from pulse.base.validate import field, list_of, mapping, record_json, table_of, whole
from pulse.config import Config, Paths
from pulse.mood import bands_of
from pulse.mood.engine import at_rest, set_dimensions
from pulse.mood.state import PLACES, Audience, Audiences, Mood, Record, State, Undo
from pulse.mood.wording import injection_text, own_status
from pulse.store.document import Document, Journal, StoredRecord
from pulse.store.files import file_lock, lock_beside, process_lock, replace_file
from pulse.store.log import Log
from pulse.store.migrations import upgrade_people

if TYPE_CHECKING:
    from pulse.store.identity import Identity

# About a month of beats, and one older file is kept. A limit by age would let a wrong clock erase it all.
MAX_BYTES = 4 * 1024 * 1024
# About three days of beats.
_RECENT_BYTES = 512 * 1024
# An audience's mood and an undo's are stored without these keys.
_PUBLIC_ONLY = ("last_status", "status_at", "status_turns", "status_since", "paused")

_Json = dict[str, Any]


class StateStore(StoredRecord):
    label = "relationship(s)"

    def __init__(self, config: Config) -> None:
        self._config = config
        self._log = Log(config.paths.log)
        self._history = History(config.paths)
        self._document = Document(config.paths.pulse_state, self._parse, self._log)
        self._parsed: tuple[_Json, State] | None = None
        self._spare = Document(config.paths.memory / "last-good-state.json", parse_state, self._log)

    def one_beat_at_a_time(self, wait: float = 0.0, *, idle: bool = False) -> AbstractContextManager[None]:
        """An `idle` beat is as short as a hook, so it takes the same lock in a hook's way, with no import."""
        lock = file_lock if idle else process_lock
        return lock(self._config.paths.memory / "beat.lock", wait)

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
        try:
            file = self._document.path.stat()
        except FileNotFoundError:
            return self.peek()
        version = (file.st_ino, file.st_mtime_ns, file.st_size)
        return _peek_at(place, self._document.path, self._log.path, version) or self.peek()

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

    def commit(self, state: State, record: Record, *, is_final: bool = True) -> Record:
        """Store `state` as the outcome of `record`, which is returned with its number. Hold the lock.

        The record of a beat's progress is not final. It reaches the history only if that beat is killed.
        """
        if state.last_record:
            self._history.add(state.last_record)
        record = record._replace(number=state.records + 1, cursor=state.cursor)
        self.save(state._replace(last_record=record, records=record.number))
        if is_final:
            self._history.add(record)
            self._log.write(record.describe())
        return record

    def save(self, state: State) -> None:
        self._document.write(dump_state(state, self._document.stored))
        text = injection_text(state.mood, self._config.personality)
        with file_lock(lock_beside(self._config.paths.mood_injection)):
            replace_file(self._config.paths.mood_injection, text.encode(errors="replace"))
        # The spare is needed only if the state is damaged, and the state has just reached the disk.
        replace_file(self._spare.path, self._document.path.read_bytes(), durable=False)

    def injection_lag(self) -> float:
        """Seconds by which `mood_injection.md` is older than the state; infinite if it is missing."""
        state, injection = self._document.path, self._config.paths.mood_injection
        if not state.is_file():
            return 0.0
        return state.stat().st_mtime - injection.stat().st_mtime if injection.is_file() else float("inf")

    def people(self) -> Iterator[tuple[str | None, str | None]]:
        state = self.peek()
        yield from ((author, person.name) for author, person in state.mood.people.items())
        yield from ((place.author, place.name) for place in state.audiences if place.private)

    def forget(self, person: "Identity") -> int:
        with self.locked():
            before = self.load()
            state = parse_state(_without(person, dump_state(before, {})))
            if person.is_named_in(state.mood.status):  # A model may have written it.
                status = own_status(state.mood, self._config.personality)
                state = state._replace(mood=state.mood._replace(status=status))
            self.save(state)
        return len(before.mood.people) - len(state.mood.people)

    def _parse(self, fields: _Json) -> State:
        """A beat loads the state again before each commit, and nearly always finds it unchanged."""
        if self._parsed is None or self._parsed[0] != fields:
            self._parsed = fields, parse_state(fields)
        return self._parsed[1]

    def _recover(self, spare: State | None) -> State:
        """The spare copy, with the dimensions of any later record in the history."""
        personality, last = self._config.personality, self._history.last()
        state = spare or State(at_rest(personality))
        if last is None or last.number <= state.records:
            return state
        mood = set_dimensions(state.mood._replace(updated=last.at), last.dims, personality, last.at)
        return _caught_up(state._replace(mood=mood), last)


def _caught_up(state: State, last: Record) -> State:
    return state._replace(cursor=max(state.cursor, last.cursor), records=max(state.records, last.number))


class History(StoredRecord):
    """The record of every beat. Writers hold the state's lock. Its size is bounded, so it is not pruned."""

    label = "beat record(s)"

    def __init__(self, paths: Paths) -> None:
        log, self._lock = Log(paths.log), lock_beside(paths.pulse_state)
        self._newer = Journal(paths.memory / "history.jsonl", validate.record(Record), log)
        self._older = Journal(paths.memory / "history.1.jsonl", validate.record(Record), log)

    def read(self, warn: Callable[[str], None] | None = None) -> list[Record]:
        """Every sound record, oldest first."""
        records: list[Record] = []
        for journal in (self._older, self._newer):
            entries = list(journal.entries())
            records += filter(None, entries)
            if warn and None in entries:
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
        last, ends_in_damage = self._newer.last()
        if ends_in_damage:
            self._newer.rewrite(lambda _, fields: fields)
        last = last or self._older.last()[0]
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
        with file_lock(self._lock):
            journals = (self._older, self._newer)
            return sum(journal.rewrite(lambda _, fields: _without(person, fields)) for journal in journals)


def _without(person: "Identity", fields: _Json) -> _Json:
    """The stored fields of a state, or of a part of one, with no trace of the person's id or name."""
    kept = dict(fields)
    for key in ("people", "movers", "sorrows"):
        if fields.get(key):
            kept[key] = {author: value for author, value in fields[key].items() if not person.has_id(author)}
    for key in ("last_record", "undo"):
        if fields.get(key):
            kept[key] = _without(person, fields[key])
    if fields.get("audiences"):
        kept["audiences"] = [_without(person, one) for one in fields["audiences"] if not _is_of(person, one)]
    return kept


def _is_of(person: "Identity", audience: _Json) -> bool:
    """Whether it is their private chat, is named for them, or has heard nobody else."""
    only_speaker = audience["people"] and all(map(person.has_id, audience["people"]))
    return only_speaker or person.has_id(audience["author"]) or person.is_named_in(audience["name"])


@lru_cache(maxsize=32)
def _peek_at(place: Place, path: Path, log: Path, version: object) -> State | None:
    """Checking the state is most of a hook's time, so this checks one audience, once for each `version`."""

    def parse(fields: _Json) -> State:
        stored: tuple[_Json, ...] = field(fields, "audiences", list_of(mapping), ())
        audiences = [audience for audience in stored if place.may_be(validate.record(Place)(audience))]
        skipped = dict.fromkeys(("people", "undo", "last_record"))
        return parse_state({**fields, **skipped, "audiences": audiences})

    return Document(path, parse, Log(log)).peek()


def parse_state(fields: _Json) -> State:
    """Only `dims` is required."""
    return State(
        _parse_mood({**fields, "people": upgrade_people(fields)}),
        cursor=field(fields, "cursor", whole(), 0),
        records=field(fields, "records", whole(), 0),
        last_beat=field(fields, "last_beat", parse_time, None),
        last_record=field(fields, "last_record", validate.record(Record), None),
        undo=field(fields, "undo", _parse_undo, None),
        audiences=field(fields, "audiences", _parse_audiences, {}),
    )


def dump_state(state: State, stored: Mapping[str, Any]) -> _Json:
    """The fields for `state`. Unknown keys inside the `stored` dimensions and people are kept."""
    mood, stored_people = record_json(state.mood, PLACES), stored.get("people") or {}
    people = {author: {**stored_people.get(author, {}), **new} for author, new in mood.pop("people").items()}
    return {
        **mood,
        "dims": {**stored.get("dims", {}), **mood["dims"]},
        "cursor": state.cursor,
        "records": state.records,
        "last_beat": None if state.last_beat is None else stamp(state.last_beat),
        "last_record": record_json(state.last_record, PLACES),
        "undo": state.undo and _dump_undo(state.undo),
        "audiences": _dump_audiences(state.audiences),
        "people": people,
    }


def _parse_mood(fields: _Json) -> Mood:
    mood = validate.record(Mood, bands={}, cause="")(fields)
    cause = mood.cause or ("quiet" if mood.tag == "neutral" else "unknown")
    # The dimensions may have been edited by hand since the bands were stored.
    return mood._replace(cause=cause, bands=bands_of(mood.slow_dims, mood.bands))


def _parse_inner_mood(fields: _Json) -> Mood:
    return _parse_mood({**fields, "emotional_theme_counts": fields.get("themes")})


def _dump_inner_mood(mood: Mood) -> _Json:
    fields = {key: value for key, value in record_json(mood, PLACES).items() if key not in _PUBLIC_ONLY}
    fields["themes"] = fields.pop("emotional_theme_counts")
    return fields


def _parse_audiences(value: Any) -> Audiences:
    return {
        validate.record(Place)(fields): Audience(
            _parse_inner_mood(fields),
            field(fields, "heard", parse_time, 0.0),
            field(fields, "sorrows", table_of(parse_time), {}),
        )
        for fields in list_of(mapping)(value)
    }


def _dump_audiences(audiences: Audiences) -> list[_Json]:
    return [
        {
            **place._asdict(),
            "heard": stamp(heard),
            "sorrows": {who: stamp(at) for who, at in sorrows.items()},
            **_dump_inner_mood(mood),
        }
        for place, (mood, heard, sorrows) in audiences.items()
    ]


def _parse_undo(value: Any) -> Undo:
    fields = mapping(value)
    audiences: Audiences = field(fields, "audiences", _parse_audiences, {})
    return Undo(validate.required(fields, "at", parse_time), _parse_inner_mood(fields), audiences)


def _dump_undo(undo: Undo) -> _Json:
    """Of its people it keeps only what an undo puts back."""
    people = {
        author: record_json({"pull": person.pull, "emotions": person.emotions}, PLACES)
        for author, person in undo.before.people.items()
        if person.pull or person.emotions
    }
    mood = _dump_inner_mood(undo.before._replace(people={}))
    return {"at": stamp(undo.at), **mood, "people": people, "audiences": _dump_audiences(undo.audiences)}
