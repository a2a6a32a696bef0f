"""What a workspace knows of its scheduler: where it was installed, a daemon's lock, and the log's age."""

import os
from pathlib import Path

from pulse.base import validate
from pulse.config import Paths
from pulse.store.document import Document
from pulse.store.files import make_directory
from pulse.store.locks import LockBusyError, file_lock
from pulse.store.log import Log


def daemon_lock(paths: Paths) -> Path:
    return paths.memory / "daemon.lock"


def is_running(lock: Path) -> bool:
    """Whether a daemon holds its lock. Unlike a pid file, a lock does not outlive a crash."""
    if not lock.exists():
        return False
    try:
        with file_lock(lock, wait=0):
            return False
    except LockBusyError:
        return True


def prepare_for_scheduler(paths: Paths) -> None:
    """Note the workspace's place, by which its entries are found after a move, and create the log.

    cron's shell opens the log before Pulse starts, so it needs the folder, and would make the file public.
    """
    make_directory(paths.log.parent)
    paths.log.touch(mode=0o600)
    document = _places(paths)
    with document.locked():
        document.write({"places": sorted({*(document.load() or ()), os.path.realpath(paths.workspace)})})


def was_moved_from(paths: Paths, folder: str) -> bool:
    """Whether this workspace was once installed at `folder`, and was moved from there, not copied."""
    was_there = os.path.realpath(folder) in (_places(paths).peek() or ())
    return was_there and not os.path.exists(_places(Paths.inside(Path(folder))).path)


def log_silence(paths: Paths, now: float) -> float:
    """Seconds since the log was written, or a scheduler installed; 0 if neither has happened."""
    return now - paths.log.stat().st_mtime if paths.log.exists() else 0.0


def _places(paths: Paths) -> Document[tuple[str, ...]]:
    return Document(
        paths.memory / "scheduled.json",
        lambda fields: validate.field(fields, "places", validate.list_of(validate.text), ()),
        Log(paths.log),
    )
