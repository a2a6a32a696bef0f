"""Whether a daemon is alive, which its lock tells more surely than any file that it wrote."""

from pathlib import Path

from pulse.store.locks import LockBusyError, long_lock


def is_running(lock: Path) -> bool:
    if not lock.exists():
        return False
    try:
        with long_lock(lock):
            return False
    except LockBusyError:
        return True
