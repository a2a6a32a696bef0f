"""The signs in a workspace that something runs it unattended: a daemon's lock, and the age of the log."""

from pathlib import Path

from pulse.config import Paths
from pulse.store.files import make_directory
from pulse.store.locks import LockBusyError, file_lock


def daemon_lock(paths: Paths) -> Path:
    return paths.memory / "daemon.lock"


def is_running(lock: Path) -> bool:
    """A daemon's lock tells that more surely than any file that it wrote."""
    if not lock.exists():
        return False
    try:
        with file_lock(lock, wait=0):
            return False
    except LockBusyError:
        return True


def touch_log(paths: Paths) -> None:
    """cron's shell opens the log before Pulse starts: it needs the folder, and would make the file public."""
    make_directory(paths.log.parent)
    paths.log.touch(mode=0o600)


def log_silence(paths: Paths, now: float) -> float:
    """Seconds since the log was written, or a scheduler installed; 0 if neither has happened."""
    return now - paths.log.stat().st_mtime if paths.log.exists() else 0.0
