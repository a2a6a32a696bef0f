"""How many messages could not be stored. It is noted on a full disk too, where the log cannot be written.

The note is a file without content, which needs no free block: its length is the count, and its time is that
of the last loss.
"""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pulse.base.clock import DAY
from pulse.config import Paths
from pulse.store.files import open_private

# Long enough for an owner who looks once a week.
_TOLD_FOR = 7 * DAY


class Losses(NamedTuple):
    messages: int
    last_at: float


def note_path(paths: Paths) -> Path:
    return paths.workspace / "messages-lost"


@contextlib.contextmanager
def counting_a_loss(paths: Paths) -> Iterator[None]:
    """Count one lost message if the disk refuses what is done inside. The error goes on to the caller."""
    try:
        yield
    except OSError:
        with contextlib.suppress(OSError):
            earlier = recent_losses(paths, time.time())
            with open(note_path(paths), "ab", opener=open_private) as note:
                os.ftruncate(note.fileno(), earlier.messages + 1 if earlier else 1)
                os.utime(note.fileno())
        raise


def recent_losses(paths: Paths, now: float) -> Losses | None:
    try:
        note = note_path(paths).stat()
    except FileNotFoundError:
        return None
    return Losses(max(note.st_size, 1), note.st_mtime) if abs(now - note.st_mtime) < _TOLD_FOR else None
