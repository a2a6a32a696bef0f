"""A folder of documents, one for each id that a host gives us, pruned by age."""

import contextlib
import time
from collections.abc import Callable
from hashlib import blake2b
from pathlib import Path
from typing import Any, Generic, TypeVar

from pulse.base.clock import DAY
from pulse.store.document import Document
from pulse.store.files import ASIDE_MARK
from pulse.store.locks import file_lock
from pulse.store.log import Log

T = TypeVar("T")


def digest(*parts: str) -> str:
    """A safe file name for untrusted ids, from which they cannot be read back."""
    return blake2b("\0".join(parts).encode(errors="surrogatepass"), digest_size=16).hexdigest()


def claim_pruning(folder: Path, now: float) -> bool:
    """True for one caller a day."""
    marker = folder / ".pruned"
    if not folder.is_dir() or (marker.exists() and abs(now - marker.stat().st_mtime) < DAY):
        return False
    marker.touch(mode=0o600)
    return True


class DocumentFolder(Generic[T]):
    """Documents share sixteen lock files, so that pruning never has a lock to delete.

    Hold at most one document of a shelf locked at a time: two may share a lock.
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

    def prune(self) -> None:
        """Delete what has not been written for `keep_days`. Cheap to call: it looks once a day."""
        now = time.time()
        if not claim_pruning(self.folder, now):
            return
        for path in self.folder.iterdir():
            if path.suffix in (".json", ".tmp") or ASIDE_MARK in path.name:
                with contextlib.suppress(FileNotFoundError):
                    if now - path.stat().st_mtime > self._keep:
                        self._expire(path, now)

    def _expire(self, path: Path, now: float) -> None:
        with file_lock(self._lock(path.name.lstrip("."))):
            if now - path.stat().st_mtime > self._keep:  # It may have been written while we waited.
                path.unlink()

    def _at(self, path: Path) -> Document[T]:
        return Document(path, self._parse, self._log, lock=self._lock(path.name))

    def _lock(self, name: str) -> Path:
        return self.folder / f".{name[0]}.lock"
