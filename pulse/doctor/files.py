"""Whether Pulse can write its files, whether they are whole, and whether others can read its secrets."""

import contextlib
import os
import re
import shlex
import shutil
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pulse.base.clock import span
from pulse.base.errors import Finding, InputError
from pulse.config import Config
from pulse.config.schema import read_small_text
from pulse.store.buffer import note_path, recent_losses
from pulse.store.document import DamagedError, Document, DocumentFolder, Journal, NewerFormatError
from pulse.store.files import ASIDE_MARK
from pulse.store.log import Log
from pulse.store.registry import set_aside_files
from pulse.store.sessions import RunFiles

# Room to replace the largest files that Pulse keeps.
_LEAST_FREE_BYTES = 16 * 1024 * 1024
# For the group and for everyone else: the bit that reads a file, and the bit that enters its folder.
_OUTSIDERS = ((stat.S_IRGRP, stat.S_IXGRP), (stat.S_IROTH, stat.S_IXOTH))
# A key or token with a value other than a placeholder, in .env or in JSON.
_SECRET = re.compile(
    r"""(?:_key|token)(?:[ \t]*+=[ \t]*+["']?|"\s*+:\s*+")(?!your_)[^\s"'#]""", re.IGNORECASE
)
# Of each folder only this many files are read, the most recently used, since a busy host has thousands.
_MOST_READ = 60
# Listed by name, since an agent may keep files of its own in `memory/`.
_IN_MEMORY = ("last-good-state.json", "model-usage.json", "presence.json", "tokens.json")
_JOURNALS = ("history.jsonl", "incidents.jsonl", "told.jsonl")


def settings(config: Config) -> Iterator[Finding]:
    source = " and ".join(map(str, config.files)) or f"the defaults, in {config.paths.workspace}"
    yield Finding("ok", "config", f"{source}; preset {config.personality.name}")

    paths = config.paths
    folders = {paths.workspace, paths.memory, *(file.parent for file in paths[1:])}
    for folder in sorted(set(map(_nearest_existing, folders))):
        if not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
            yield Finding("broken", "files", f"{folder} is not a folder that you can write", "make it one")
        elif shutil.disk_usage(folder).free < _LEAST_FREE_BYTES:
            yield Finding("broken", "files", f"the disk that holds {folder} is full", "free some space")
            break
    if paths.log.exists() and not (paths.log.is_file() and os.access(paths.log, os.W_OK)):
        yield Finding("broken", "files", f"{paths.log} cannot be written", "make it yours, or delete it")


def secrets(workspace: Path, config_files: Sequence[Path] = ()) -> Iterator[Finding]:
    candidates = dict.fromkeys((workspace / ".env", workspace / "config.json", *config_files))
    held = list(filter(_holds_a_secret, candidates))
    loose = [path for path in held if path.stat().st_mode & 0o066]
    for path in loose:
        fix = f"run `chmod 600 {shlex.quote(str(path))}`"
        mode, folder_mode = path.stat().st_mode, path.resolve().parent.stat().st_mode
        if any(mode & read and folder_mode & enter for read, enter in _OUTSIDERS):
            yield Finding("broken", "secrets", f"other users can read {path}", fix)
        else:
            yield Finding("warning", "secrets", f"{path} has the loose mode {stat.S_IMODE(mode):o}", fix)
    if held and not loose:
        yield Finding("ok", "secrets", f"only you can read {' and '.join(map(str, held))}")


def _holds_a_secret(path: Path) -> bool:
    """Told from the text, so that a file too damaged to parse is still checked."""
    try:
        return _SECRET.search(read_small_text(path)) is not None
    except InputError:
        return False


def _nearest_existing(path: Path) -> Path:
    return next(folder for folder in (path, *path.parents) if os.path.exists(folder))


def damage(config: Config) -> Iterator[Finding]:
    paths, log = config.paths, Log(config.paths.log)
    runs = RunFiles(paths, _check_run)
    others = (paths.workspace / "hosts", *paths.workspace.glob("hosts/*/"))
    folders = [runs, *(DocumentFolder(folder, dict, log) for folder in others)]

    documents = [document for folder in folders for document in folder.documents()[:_MOST_READ]]
    documents += [Document(paths.memory / name, dict, log) for name in _IN_MEMORY]
    damaged = [document.path for document in documents if _is_damaged(document)]
    damaged += [paths.memory / name for name in _JOURNALS if _ends_in_damage(paths.memory / name, log)]
    if damaged:
        detail = f"{len(damaged)} file(s) are damaged, such as {damaged[0]}"
        yield Finding(
            "warning", "files", detail, "Pulse sets each aside when it next writes it; check the disk"
        )

    in_folders = (path for folder in folders for path in folder.folder.glob(f"[!.]*{ASIDE_MARK}*"))
    if set_aside := sorted({*set_aside_files(paths), *in_folders}):
        detail = f"{len(set_aside)} damaged file(s) were set aside, such as {set_aside[-1]}"
        yield Finding("warning", "files", detail, "look at them, then delete them")


def lost_messages(config: Config, now: float) -> Iterator[Finding]:
    if lost := recent_losses(config.paths, now):
        detail = (
            f"{lost.messages} message(s) were lost because the disk was full or could not be written;"
            f" the last was {span(now - lost.last_at)} ago"
        )
        fix = f"check the disk; this is shown for a week, or until you delete {note_path(config.paths)}"
        yield Finding("warning", "messages", detail, fix)


def _check_run(fields: dict[str, Any]) -> dict[str, Any]:
    from pulse.libraries.governor import Run

    Run().restore(fields.get("run"))
    return fields


def _is_damaged(document: Document[Any]) -> bool:
    try:
        with contextlib.suppress(NewerFormatError):
            document.read()
    except DamagedError:
        return True
    return False


def _ends_in_damage(path: Path, log: Log) -> bool:
    """Only the last line is read, which is where an interrupted write leaves its damage."""
    with contextlib.suppress(NewerFormatError):
        return Journal(path, dict, log).last()[1]
    return False
