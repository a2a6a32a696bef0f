"""Deletes what is too old: a beat does it once a day, and a hook does it where no beats run.

A pass takes the time to be at most a day after the pass before it. So a clock that jumps ahead and comes back
deletes nothing that is in use, and what a long absence has aged goes in the second pass after it.
"""

import contextlib
import os
import re
import stat
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from pulse.base import validate
from pulse.base.clock import DAY
from pulse.config import Config
from pulse.store.document import Document
from pulse.store.files import LockBusyError, file_lock, names_in, shared_lock
from pulse.store.log import Log

# For each folder of the workspace, the days for which a file is kept after it was last used.
KEEP_DAYS = {
    "care": 2,  # Care lapses within a day.
    "familiarity": 400,  # Long enough to know someone who comes back after a year.
    "governor": 30,
    "hosts/*": 30,  # As long as a governed run, whose name may depend on its session.
    "router": 30,
}
# A person's habits take weeks to learn, so the router's profile of them outlasts their conversations.
_PROFILE, _PROFILE_DAYS = "user_profile.json", 180
# The most files or folders that a hook looks at before it answers. The next hook goes on from there.
_HOOK_SHARE = 200
# Only what is named by a digest is ours: the router's folders, and the other files with their damaged copies.
_ROUTER_FOLDER, _OTHER_FILE = "[0-9a-f]{32}", r"\.?[0-9a-f]{32}\.json.*"


class _Progress(NamedTuple):
    finished_at: validate.Time = 0.0
    reached: tuple[str, ...] = ()
    """The folder and the name at which a hook left the pass that is under way."""


def prune(config: Config, now: float) -> None:
    """For a beat, which nobody waits for."""
    _prune_if_due(config, None, now, every=DAY, most=None)


def prune_a_little(config: Config, now: float | None = None, *, router_folder: Path | None = None) -> None:
    """For a hook. It only reads one small file, unless the beats have missed a whole day.

    With `router_folder` it prunes that folder, which no beat knows of, in place of the workspace.
    """
    _prune_if_due(config, router_folder, now or time.time(), every=2 * DAY, most=_HOOK_SHARE)


def _prune_if_due(config: Config, router: Path | None, now: float, *, every: float, most: int | None) -> None:
    # A `--store-dir` is the caller's own folder, whose JSON files they may list, so there the note is hidden.
    path = router / ".pruning" if router else config.paths.memory / "pruning.json"
    note = Document(path, validate.record(_Progress), Log(config.paths.log))
    last_pass, reached = note.peek() or _Progress()
    if abs(now - last_pass) < every:
        return
    with contextlib.suppress(LockBusyError), note.locked(wait=0):
        believed = min(now, (last_pass or _last_stored(router or config.paths.workspace)) + DAY)
        entries = _entries_after(reached, config, router)
        for folder, name, days in islice(entries, most):
            _delete_old(folder, name, days, believed)
            reached = folder.name, name
        if next(entries, None):
            note.write({"reached": reached})
        else:
            _drop_expired(config, router, believed)
            note.write(_Progress(finished_at=now)._asdict())


def _last_stored(folder: Path) -> float:
    """Stands in for the pass before the first. It leaves out `memory/`, which this very beat has written."""
    return max((path.stat().st_mtime for path in folder.glob("*/") if path.name != "memory"), default=0.0)


def _entries_after(
    reached: tuple[str, ...], config: Config, router: Path | None
) -> Iterator[tuple[Path, str, int]]:
    """The folder, name and days to keep of each of our files and folders, always in the same order."""
    if router:
        kinds = {router: "router"}
    else:
        kinds = {folder: kind for kind in KEEP_DAYS for folder in config.paths.workspace.glob(f"{kind}/")}
    for folder in sorted(kinds, key=lambda folder: folder.name):
        if (folder.name,) < reached[:1]:
            continue
        pattern = _ROUTER_FOLDER if kinds[folder] == "router" else _OTHER_FILE
        for name in names_in(folder):
            if (folder.name, name) > reached and re.fullmatch(pattern, name):
                yield folder, name, KEEP_DAYS[kinds[folder]]


def _drop_expired(config: Config, router: Path | None, now: float) -> None:
    from pulse.store.conversations import ConversationStore
    from pulse.store.registry import stored_records

    for record in [ConversationStore(config, router)] if router else stored_records(config):
        record.drop_expired(now)


def _delete_old(folder: Path, name: str, days: int, now: float) -> None:
    entry = os.path.join(folder, name)
    if any(_old_files(entry, days, now)):
        with file_lock(shared_lock(folder, name)):
            for path in _old_files(entry, days, now):  # Some may have been written while we waited.
                os.unlink(path)
                with contextlib.suppress(OSError):  # It stops at the first folder that is not empty.
                    os.removedirs(os.path.dirname(path))


def _old_files(path: str, days: int, now: float) -> Iterator[str]:
    """The JSON file at `path`, or those under it, that are too old."""
    with contextlib.suppress(FileNotFoundError):
        name, status = os.path.basename(path), os.lstat(path)
        if stat.S_ISDIR(status.st_mode):
            for inner in os.listdir(path):
                yield from _old_files(os.path.join(path, inner), days, now)
        elif ".json" in name and now - status.st_mtime > (_PROFILE_DAYS if name == _PROFILE else days) * DAY:
            yield path
