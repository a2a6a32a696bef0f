"""Deletes what is too old, in one pass a day over every record. A pass that is cut off resumes.

A pass takes the time to be at most a day after the pass before it. So a clock that jumps ahead and comes back
deletes nothing that is in use, and what a long absence has aged goes in the second pass after it.
"""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from pulse.base import validate
from pulse.base.clock import DAY
from pulse.config import Config
from pulse.store.document import Document, StoredRecord
from pulse.store.files import LockBusyError
from pulse.store.log import Log

# A hook leaves the work to the beats, unless they have missed a whole day.
_BEAT_INTERVAL, _HOOK_INTERVAL = DAY, 2 * DAY
# Files or folders looked at between two saves of the position. A hook's share takes a few milliseconds.
_BEAT_STEP, _HOOK_STEP = 2_000, 50


class _Progress(NamedTuple):
    """A pass that is under way has reached `after` in the registry's record number `record`."""

    finished_at: validate.Time = 0.0
    record: int = 0
    after: str = ""


def prune(config: Config, now: float) -> None:
    """Finish the day's pass, if it is due. For a beat, which nobody waits for."""
    while _step(config, None, lambda: _all_records(config), now, _BEAT_INTERVAL, _BEAT_STEP):
        pass


def prune_a_little(config: Config, now: float | None = None, *, router_folder: Path | None = None) -> None:
    """One bounded step, for a workspace where no beats run. Otherwise it only reads one small file.

    With `router_folder` it prunes that folder, which no beat knows of, in place of the workspace.
    """

    def records() -> Sequence[StoredRecord]:
        from pulse.store.conversations import ConversationStore

        return [ConversationStore(config, router_folder)] if router_folder else _all_records(config)

    now = time.time() if now is None else now
    _step(config, router_folder, records, now, _HOOK_INTERVAL, _HOOK_STEP)


def _step(
    config: Config,
    router_folder: Path | None,
    records: Callable[[], Sequence[StoredRecord]],
    now: float,
    interval: float,
    size: int,
) -> bool:
    """Returns whether there is more to do now. A lock that is busy leaves the work for the next caller."""
    document, folder = _progress(config, router_folder), router_folder or config.paths.workspace
    if abs(now - (document.peek() or _Progress()).finished_at) < interval:
        return False
    with contextlib.suppress(LockBusyError), document.locked(wait=0):
        # Damage is overwritten and not set aside, since all that is lost is our place.
        start = document.peek() or _Progress()
        believed = min(now, (start.finished_at or _last_stored(folder)) + DAY)
        done = list(islice(_walk(records(), start, believed), size))
        progress = done[-1] if len(done) == size else _Progress(finished_at=now)
        document.write(progress._asdict())
        return len(done) == size
    return False


def _last_stored(folder: Path) -> float:
    """Stands in for the pass before the first. It leaves out `memory/`, which this very beat has written."""
    return max((path.stat().st_mtime for path in folder.glob("*/") if path.name != "memory"), default=0.0)


def _walk(records: Sequence[StoredRecord], start: _Progress, now: float) -> Iterator[_Progress]:
    for number, record in enumerate(records[start.record :], start.record):
        for position in record.prune(now, start.after if number == start.record else ""):
            yield start._replace(record=number, after=position)


def _all_records(config: Config) -> Sequence[StoredRecord]:
    from pulse.store.registry import stored_records  # It imports every record, which a hook rarely needs.

    return stored_records(config)


def _progress(config: Config, folder: Path | None) -> Document[_Progress]:
    # A `--store-dir` is the caller's own folder, whose JSON files they may list, so there it is hidden.
    path = folder / ".pruning" if folder else config.paths.memory / "pruning.json"
    return Document(path, validate.record(_Progress), Log(config.paths.log))
