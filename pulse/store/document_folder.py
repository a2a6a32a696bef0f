"""A folder of documents, one for each id that a host gives us, pruned by age."""

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pulse.base.clock import DAY
from pulse.base.decoding import decode
from pulse.base.digest import digest
from pulse.store.document import Document
from pulse.store.files import is_leftover, names_after
from pulse.store.locks import file_lock
from pulse.store.log import Log
from pulse.store.record import StoredRecord

if TYPE_CHECKING:
    from pulse.store.identity import Identity

T = TypeVar("T")


class DocumentFolder(StoredRecord, Generic[T]):
    """Documents share sixteen lock files, so that pruning never has a lock to delete.

    Lock only one document of a folder at a time, since two may share a lock.
    """

    def __init__(
        self, folder: Path, parse: Callable[[dict[str, Any]], T], log: Log, *, keep_days: float
    ) -> None:
        self.folder = folder
        self._parse, self._log, self._keep = parse, log, keep_days * DAY

    def document(self, *ids: str) -> Document[T]:
        return self._at(self.folder / f"{digest(*ids)}.json")

    def documents(self) -> list[Document[T]]:
        """Every document, the most recently written first."""
        written = {}
        for path in self.folder.glob("*.json"):
            with contextlib.suppress(FileNotFoundError):
                written[path] = path.stat().st_mtime
        return [self._at(path) for path in sorted(written, key=written.__getitem__, reverse=True)]

    def prune(self, now: float, after: str) -> Iterator[str]:
        """Delete what has not been written for `keep_days`."""
        for name in names_after(self.folder, after):
            path = self.folder / name
            with contextlib.suppress(FileNotFoundError):
                if (name.endswith(".json") or is_leftover(name)) and self._has_expired(path, now):
                    with file_lock(self._lock(name)):
                        if self._has_expired(path, now):  # It may have been written while we waited.
                            path.unlink()
            yield name

    def delete(self, *ids: str) -> bool:
        """Delete one document. Returns whether it was there."""
        document = self.document(*ids)
        if not document.path.exists():
            return False
        with document.locked():
            document.path.unlink(missing_ok=True)
        return True

    def redact(self, person: "Identity", change: Callable[[T], Mapping[str, Any]]) -> int:
        """Write the fields that `change` gives over each document that names the person.

        A damaged or half-written file that names them is deleted. Returns how many files changed.
        """
        changed = 0
        for name in names_after(self.folder):
            path = self.folder / name
            with contextlib.suppress(FileNotFoundError):
                if path.is_file() and person.is_named_in(decode(path.read_bytes(), errors="replace")):
                    with file_lock(self._lock(name)):
                        changed += self._redact(self._at(path), change)
        return changed

    def _redact(self, document: Document[T], change: Callable[[T], Mapping[str, Any]]) -> bool:
        value = None if is_leftover(document.path.name) else document.peek()
        if value is None:
            document.path.unlink()
            return True
        fields = change(value)
        if all(document.stored.get(key) == new for key, new in fields.items()):
            return False
        document.write(fields)
        return True

    def _has_expired(self, path: Path, now: float) -> bool:
        return now - os.stat(path).st_mtime > self._keep

    def _at(self, path: Path) -> Document[T]:
        return Document(path, self._parse, self._log, lock=self._lock(path.name))

    def _lock(self, name: str) -> Path:
        return self.folder / f".{name.lstrip('.')[0]}.lock"
