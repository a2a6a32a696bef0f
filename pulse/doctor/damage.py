"""Whether stored files are damaged, or have been set aside as damaged. `mood` checks the state and buffer."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pulse.base.clock import span
from pulse.base.finding import Finding
from pulse.config import Config
from pulse.store.document import DamagedError, Document, NewerFormatError
from pulse.store.document_folder import DocumentFolder
from pulse.store.files import ASIDE_MARK
from pulse.store.journal import Journal
from pulse.store.log import Log
from pulse.store.losses import note_path, recent_losses
from pulse.store.run_files import RunFiles
from pulse.store.set_aside import set_aside_files

# Of each folder only this many files are read, the most recently used, since a busy host has thousands.
_MOST_READ = 60
# Listed by name, since an agent may keep files of its own in `memory/`.
_IN_MEMORY = ("last-good-state.json", "model-usage.json", "presence.json", "tokens.json")
_JOURNALS = ("history.jsonl", "incidents.jsonl", "told.jsonl")


def findings(config: Config) -> Iterator[Finding]:
    paths, log = config.paths, Log(config.paths.log)
    runs = RunFiles(paths, _check_run)
    others = (paths.workspace / "hosts", *paths.workspace.glob("hosts/*/"))
    folders = [runs, *(DocumentFolder(folder, dict, log, keep_days=0) for folder in others)]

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
