"""Locks between processes. They are `flock`, so a killed holder frees its lock at once.

Lock files are never deleted: a second holder could lock the new file while the first still held the old.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pulse.base.errors import PulseError
from pulse.store.files import make_directory

# Most locks are held for milliseconds. This outlasts a long queue on a slow disk.
SHORT_WAIT = 10.0


class LockBusyError(PulseError):
    """Someone else held a lock for longer than we would wait."""


def lock_beside(path: Path) -> Path:
    return path.with_name(f"{path.name}.lock")


@contextmanager
def file_lock(path: Path, wait: float = SHORT_WAIT) -> Iterator[None]:
    """Waits at most `wait` seconds. It queues in the kernel, since polling starves a writer in a crowd."""
    make_directory(path.parent)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if not wait:
                raise LockBusyError(f"{path} is held by another Pulse process") from None
            if not _wait_for_lock(descriptor, wait):
                raise LockBusyError(
                    f"{path} stayed locked for {wait:g} s; is a Pulse process stuck?"
                ) from None
        yield
    finally:
        os.close(descriptor)


def _wait_for_lock(descriptor: int, wait: float) -> bool:
    """`flock` has no timeout, so a thread blocks on a duplicate of the descriptor while we watch the clock.

    The two share one lock, which lasts until both are closed. So if we give up, it is not left held.
    """
    import threading

    acquired = threading.Event()

    def block(duplicate: int) -> None:
        try:
            fcntl.flock(duplicate, fcntl.LOCK_EX)
        finally:
            os.close(duplicate)
        acquired.set()

    threading.Thread(target=block, args=(os.dup(descriptor),), daemon=True).start()
    return acquired.wait(wait)
