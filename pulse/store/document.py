"""The three shapes of stored JSON: a document, a folder of documents, and a journal of one object a line."""

import contextlib
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pulse.base import validate
from pulse.base.errors import InputError, PulseError
from pulse.base.names import digest
from pulse.base.validate import decode, parse_json
from pulse.store.files import (
    SHORT_WAIT,
    aside_name,
    file_lock,
    lock_beside,
    make_directory,
    naming_in_errors,
    open_private,
    replace_file,
    shared_lock,
)
from pulse.store.log import Log

if TYPE_CHECKING:
    from pulse.store.identity import Identity

T = TypeVar("T")

# Several times the largest file that Pulse can write.
MAX_BYTES = 8 * 1024 * 1024

_encode = json.JSONEncoder(ensure_ascii=False).encode

_JOURNAL_VERSION = 1
# Holds the longest line that Pulse writes, twice over.
_TAIL_BYTES = 64 * 1024


class DamagedError(PulseError):
    """A stored file is not what Pulse wrote."""


class NewerFormatError(InputError):
    """A stored file was written by a later release, and is left as it is."""


class Document(Generic[T]):
    """`parse` turns the stored fields into a checked value, and raises ValueError if they make none.

    An update is `with document.locked()`, then `load`, then `write`. A reader needs no lock.
    """

    def __init__(
        self,
        path: Path,
        parse: Callable[[dict[str, Any]], T],
        log: Log,
        *,
        version: int = 1,
        lock: Path | None = None,
    ) -> None:
        self.path = path
        self._parse, self._log, self._version = parse, log, version
        self._lock = lock or lock_beside(path)
        self.stored: dict[str, Any] = {}

    def locked(self, wait: float = SHORT_WAIT) -> AbstractContextManager[None]:
        return file_lock(self._lock, wait)

    def read(self) -> T | None:
        """The value, or None if there is no file. Raises DamagedError or NewerFormatError."""
        self.stored = {}
        try:
            with self.path.open("rb") as file:
                # Asking for MAX_BYTES outright would allocate that much for a tiny file.
                data = file.read(min(os.fstat(file.fileno()).st_size, MAX_BYTES) + 1)
        except FileNotFoundError:
            return None
        try:
            if len(data) > MAX_BYTES:
                raise ValueError(f"larger than {MAX_BYTES >> 20} MiB")
            fields = validate.mapping(parse_json(decode(data)))
            _check_version(self.path, fields, self._version)
            value = self._parse(fields)
        except ValueError as error:
            raise DamagedError(f"{self.path} is damaged ({error})") from None
        self.stored = fields
        return value

    def peek(self) -> T | None:
        """As `read`, but a damaged file gives None. It stays where it is until the next `load`."""
        try:
            return self.read()
        except DamagedError:
            return None

    def load(self) -> T | None:
        """As `read`, but a damaged file is set aside and reported. The caller holds the lock."""
        try:
            return self.read()
        except DamagedError as damage:
            self.set_aside(damage)
            return None

    def set_aside(self, damage: DamagedError) -> None:
        aside = self.path.rename(aside_name(self.path))
        self._log.warn(f"{damage}; kept as {aside.name}")

    def write(self, fields: Mapping[str, Any], *, durable: bool = True) -> None:
        """Replace the file. Keys that the last read found, and that `fields` lacks, survive."""
        self.stored = {"version": self._version, **self.stored, **fields}
        self.stored["version"] = self._version
        members = ",\n".join(f"  {_encode(key)}: {_lay_out(value)}" for key, value in self.stored.items())
        replace_file(self.path, f"{{\n{members}\n}}\n".encode(errors="replace"), durable=durable)


def _check_version(path: Path, fields: Mapping[str, Any], known: int) -> None:
    found = validate.field(fields, "version", validate.whole(), known)
    if found > known:
        raise NewerFormatError(
            f"{path} is format version {found}, and this Pulse reads {known}; upgrade Pulse"
        )


def _lay_out(value: Any) -> str:
    """A collection of objects takes a line for each, so that damage or a deletion costs only that line."""
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[\n    " + ",\n    ".join(map(_encode, value)) + "\n  ]"
    if isinstance(value, dict) and value and all(isinstance(item, dict) for item in value.values()):
        return "{\n    " + ",\n    ".join(f"{_encode(k)}: {_encode(v)}" for k, v in value.items()) + "\n  }"
    return _encode(value)


class StoredRecord:
    """What every kind of stored record declares: whom it knows, how it forgets one, and what in it expires.

    Override what applies, and add the record to `registry.py`. Each method takes the locks it needs.
    """

    label = ""
    """What `pulse forget` calls the things that it removed, such as `message(s)`."""
    named_by_digest = False
    """Its files are named by a digest of an id, so it holds people whom `people` cannot list."""

    def people(self) -> Iterable[tuple[str | None, str | None]]:
        """Pairs of an id, as stored, and something that names that person: a display name or private channel.

        Either may be None, and a pair may repeat. This changes no file.
        """
        return ()

    def forget(self, person: "Identity") -> int:
        """Remove the person's id, names and words, and nobody else's. Returns how many things had any."""
        return 0

    def drop_expired(self, now: float) -> None:
        """Delete the entries that are too old. Whole files go by `pruning.KEEP_DAYS`."""


class DocumentFolder(StoredRecord, Generic[T]):
    """Documents named by a digest of their ids. Lock only one at a time, since two may share a lock."""

    def __init__(self, folder: Path, parse: Callable[[dict[str, Any]], T], log: Log) -> None:
        self.folder, self._parse, self._log = folder, parse, log

    def document(self, *ids: str) -> Document[T]:
        return self._at(self.folder / f"{digest(*ids)}.json")

    def documents(self) -> list[Document[T]]:
        """Every document, the most recently written first."""
        written = {}
        for path in self.folder.glob("*.json"):
            with contextlib.suppress(FileNotFoundError):
                written[path] = path.stat().st_mtime
        return [self._at(path) for path in sorted(written, key=written.__getitem__, reverse=True)]

    def _at(self, path: Path) -> Document[T]:
        return Document(path, self._parse, self._log, lock=shared_lock(self.folder, path.name))


class Journal(Generic[T]):
    """A file that grows at its end. The caller locks it to write. It is read as a stream."""

    def __init__(self, path: Path, parse: Callable[[dict[str, Any]], T], log: Log) -> None:
        self.path = path
        self._parse, self._log = parse, log

    def append(self, entries: Iterable[Mapping[str, Any]]) -> None:
        """Add to the end, in a time that does not depend on the length. A failed write is taken back."""
        data = b"".join(map(_line, entries))
        make_directory(self.path.parent)
        with naming_in_errors(self.path), open(self.path, "a+b", buffering=0, opener=open_private) as file:
            size = file.seek(0, os.SEEK_END)
            if size and os.pread(file.fileno(), 1, size - 1) != b"\n":
                data = b"\n" + data
            try:
                while data:
                    data = data[file.write(data) :]
                os.fsync(file.fileno())
            except OSError:
                file.truncate(size)
                raise

    def lines(self, tail: int | None = None) -> Iterator[bytes]:
        """The lines that are not blank, unparsed. With `tail`, only from that many bytes before the end."""
        with contextlib.suppress(FileNotFoundError), self.path.open("rb") as file:
            if tail:
                file.seek(max(file.seek(0, os.SEEK_END) - tail, 0))
            yield from (line for line in file if not line.isspace())

    def entries(self, tail: int | None = None) -> Iterator[T | None]:
        """Each line's entry, or None for a damaged line."""
        return (entry[0] if entry else None for entry in map(self._entry, self.lines(tail)))

    def last(self) -> tuple[T | None, bool]:
        """The last sound entry, and whether a damaged line follows it."""
        lines = list(self.lines(_TAIL_BYTES))
        if lines and (entry := self._entry(lines[-1])):
            return entry[0], False
        sound = list(filter(None, self.entries()))
        return sound[-1] if sound else None, bool(lines)

    def replace(self, lines: Iterable[bytes]) -> None:
        """`lines` may stream from the file itself. With none, the file is deleted."""
        if self.path.exists():
            replace_file(self.path, lines)
            if not self.path.stat().st_size:
                self.path.unlink()

    def rewrite(
        self, change: Callable[[T, dict[str, Any]], Mapping[str, Any] | None], *, containing: bytes = b""
    ) -> int:
        """Put each entry's fields through `change`, which drops one with None. Returns how many changed.

        Lines without the bytes `containing` are copied unparsed. A file with damage is first copied aside.
        """
        changed = 0

        def kept_lines() -> Iterator[bytes]:
            nonlocal changed
            damaged = 0
            for line in self.lines():
                if containing not in line:
                    yield line
                elif entry := self._entry(line):
                    fields = change(*entry)
                    changed += fields != entry[1]
                    if fields is not None:
                        yield _line(fields)
                else:
                    damaged += 1
            if damaged:  # The old file is still in place, until this generator ends.
                aside = aside_name(self.path)
                replace_file(aside, self.lines())
                self._log.warn(f"{self.path} has {damaged} damaged line(s); kept as {aside.name}")

        self.replace(kept_lines())
        return changed

    def _entry(self, line: bytes) -> tuple[T, dict[str, Any]] | None:
        try:
            fields = validate.mapping(parse_json(line.decode().lstrip("\ufeff")))
            _check_version(self.path, fields, _JOURNAL_VERSION)
            return self._parse(fields), fields
        except ValueError:
            return None


def _line(fields: Mapping[str, Any]) -> bytes:
    return f"{_encode({'version': _JOURNAL_VERSION, **fields})}\n".encode(errors="replace")


class RecentEntries(StoredRecord, Generic[T]):
    """A journal of NamedTuples that expire. It takes its own lock. Past `max_bytes` its older half goes."""

    def __init__(self, path: Path, parse: Callable[[dict[str, Any]], T], log: Log, max_bytes: int) -> None:
        self._journal, self._max_bytes = Journal(path, parse, log), max_bytes

    def has_expired(self, entry: T, now: float) -> bool:
        raise NotImplementedError

    def add(self, entry: T) -> None:
        path = self._journal.path
        with file_lock(lock_beside(path)):
            if path.exists() and path.stat().st_size > self._max_bytes:
                half, places = len(self.entries()) // 2, count()
                self._journal.rewrite(lambda _, fields: fields if next(places) >= half else None)
            self._journal.append([validate.record_json(entry)])

    def entries(self) -> list[T]:
        return list(filter(None, self._journal.entries()))

    def recent(self, now: float) -> list[T]:
        """Oldest first."""
        return [entry for entry in self.entries() if not self.has_expired(entry, now)]

    def update(self, change: Callable[[T], T | None]) -> int:
        """Put each entry through `change`, which drops one with None. Returns how many changed."""
        if not self._journal.path.exists():
            return 0

        def changed(entry: T, fields: dict[str, Any]) -> dict[str, Any] | None:
            if (new := change(entry)) == entry:
                return fields
            return None if new is None else {**fields, **validate.record_json(new)}

        with file_lock(lock_beside(self._journal.path)):
            return self._journal.rewrite(changed)

    def drop_expired(self, now: float) -> None:
        self.update(lambda entry: None if self.has_expired(entry, now) else entry)
