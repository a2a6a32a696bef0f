"""Locks between processes, and writes that leave a whole file behind whenever they are interrupted.

A lock is `flock`, so a killed holder frees it at once. Lock files are never deleted: a second holder could
lock the new file while the first still held the old.
"""

import contextlib
import fcntl
import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from pulse.base.errors import PulseError

if TYPE_CHECKING:
    from threading import Event

ASIDE_MARK = ".damaged-"

# Most locks are held for milliseconds. This outlasts a long queue on a slow disk.
SHORT_WAIT = 10.0

# For each lock that we gave up on, what the thread that still waits for it will set.
_abandoned: "dict[Path, Event]" = {}


def make_directory(path: Path) -> None:
    """Create `path` and any missing parent, each private to the owner."""
    if not path.is_dir():
        make_directory(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)


def replace_file(path: Path, data: bytes | Iterable[bytes], *, durable: bool = True) -> None:
    """Swap in new content, keeping the file's mode and any link to it. The caller holds the file's lock.

    The lock lets the temporary name be fixed, so a killed writer leaves at most one stray file.
    Unless it is `durable`, it does not wait for the disk, and a power cut may lose the content.
    """
    path = Path(os.path.realpath(path))
    make_directory(path.parent)
    temporary = path.with_name(f".{path.name}.tmp")
    try:
        with naming_in_errors(path), open(temporary, "wb", opener=open_private) as file:
            with contextlib.suppress(FileNotFoundError):
                os.fchmod(file.fileno(), path.stat().st_mode & 0o777)
            file.writelines([data] if isinstance(data, bytes) else data)
            file.flush()
            if durable:
                os.fsync(file.fileno())
        with naming_in_errors(path):
            os.replace(temporary, path)
    except BaseException:
        with contextlib.suppress(OSError):
            temporary.unlink()
        raise


def aside_name(path: Path) -> Path:
    """An unused name beside `path` under which to keep its damaged content."""
    name = f"{path.name}{ASIDE_MARK}{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}"
    aside, copies = path.with_name(name), 1
    while aside.exists():
        copies += 1
        aside = path.with_name(f"{name}-{copies}")
    return aside


def names_in(folder: Path, prefix: str = "") -> list[str]:
    """In order. A missing folder has none."""
    try:
        return sorted(name for name in os.listdir(folder) if name.startswith(prefix))
    except (FileNotFoundError, NotADirectoryError):
        return []


def open_private(path: str, flags: int) -> int:
    """An `opener` that creates a file readable by its owner alone."""
    return os.open(path, flags, 0o600)


@contextlib.contextmanager
def naming_in_errors(path: Path) -> Iterator[None]:
    """Name `path` in an error from a write, which a full disk otherwise reports without a file."""
    try:
        yield
    except OSError as error:
        error.filename, error.filename2 = str(path), None
        raise


class LockBusyError(PulseError):
    """Someone else held a lock for longer than we would wait."""


def lock_beside(path: Path) -> Path:
    return path.with_name(f"{path.name}.lock")


def shared_lock(folder: Path, name: str) -> Path:
    """Names that are digests share sixteen locks in their folder, so that deleting a file deletes no lock."""
    return folder / f".{name.lstrip('.')[0]}.lock"


@contextlib.contextmanager
def file_lock(path: Path, wait: float = SHORT_WAIT) -> Iterator[None]:
    """The lock around one file's update. Waits at most `wait` seconds.

    Hooks take these, so it is plain `flock` and not `filelock`, whose import costs three starts of Python
    and whose polling starves a writer in a crowd. `flock` queues in the kernel.
    """
    make_directory(path.parent)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if not wait:
                raise LockBusyError(f"{path} is held by another Pulse process") from None
            if not _wait_for_lock(path, descriptor, wait):
                problem = f"{path} stayed locked for {wait:g} s; is a Pulse process stuck?"
                raise LockBusyError(problem) from None
        yield
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def process_lock(path: Path, wait: float = 0.0) -> Iterator[None]:
    """Lets only one beat, or one daemon of a kind, run at a time. It excludes a `file_lock` on `path` too."""
    from filelock import FileLock, Timeout

    make_directory(path.parent)
    try:
        held = FileLock(path, mode=0o600, preserve_lock_file=True).acquire(timeout=wait)
    except Timeout:
        raise LockBusyError(f"{path} is held by another Pulse process") from None
    with held:
        yield


def _wait_for_lock(path: Path, descriptor: int, wait: float) -> bool:
    """`flock` has no timeout, so a thread blocks on a duplicate of the descriptor while we watch the clock.

    The two share one lock, which lasts until both are closed. So if we give up, it is not left held.
    """
    import threading

    # A thread for every try would use up a resident process's descriptors while the holder is stuck.
    if (earlier := _abandoned.get(path)) and not earlier.wait(wait):
        return False
    acquired = threading.Event()

    def block(duplicate: int) -> None:
        try:
            fcntl.flock(duplicate, fcntl.LOCK_EX)
        finally:
            os.close(duplicate)
        acquired.set()

    threading.Thread(target=block, args=(os.dup(descriptor),), daemon=True).start()
    try:
        return acquired.wait(wait)
    finally:
        if not acquired.is_set():
            _abandoned[path] = acquired
