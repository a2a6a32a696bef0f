"""Where governed runs are kept. It is apart from `runs`, so that a message need not import the governor."""

from collections.abc import Callable
from typing import Any

from pulse.config import Paths
from pulse.store.document import Document
from pulse.store.document_folder import DocumentFolder, T
from pulse.store.log import Log

# Counted from when a run was last read or written, so a halt that a caller still checks is never pruned.
KEEP_DAYS = 30


class RunFiles(DocumentFolder[T]):
    def __init__(self, paths: Paths, parse: Callable[[dict[str, Any]], T]) -> None:
        super().__init__(paths.workspace / "governor", parse, Log(paths.log), keep_days=KEEP_DAYS)

    def of(self, session: str, host: str | None) -> Document[T]:
        """A run is named by its session, and by its host if a hook governs it."""
        return self.document(host or "", session)


def watched_host(host: str) -> str:
    """Watched runs are stored under another host's name, so that no halt among them ever comes into force."""
    return f"{host} (watched)"


def has_run(paths: Paths, session: str, host: str | None) -> bool:
    return RunFiles(paths, dict).of(session, host).path.exists()
