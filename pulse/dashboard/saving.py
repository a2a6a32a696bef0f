"""Writes the dashboard as one self-contained file, for `--output`."""

import contextlib
import os
import stat
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pulse.base.errors import InputError, explain
from pulse.config import Config
from pulse.dashboard.mood_cards import simulated_snapshot
from pulse.dashboard.page import Page
from pulse.mood.personality import Personality
from pulse.mood.record import Record
from pulse.mood.state import Mood
from pulse.store.files import naming_in_errors, open_private


def write_simulated(
    name: str, config: Config, personality: Personality, mood: Mood, records: Sequence[Record]
) -> None:
    """The page for a simulated history, which ended in `mood`. It reads nothing from the workspace."""
    write_page(name, config, simulated_snapshot(personality, mood, records))


def write_page(name: str, config: Config, snapshot: Mapping[str, Any]) -> None:
    """The page names people, so only its owner may read the file. Raises InputError for a bad `name`."""
    path = Path(os.path.expanduser(name))
    if not name.strip():
        raise InputError("--output needs a file name, such as pulse.html")
    if _could_be_stored(Path(os.path.realpath(path)), config):
        raise InputError(f"--output {name} could replace one of Pulse's own files; name it *.html")
    if os.path.isfile(path) and path.stat().st_nlink > 1:
        raise InputError(
            f"--output {name} is a hard link, and would replace another file too; name a new one"
        )
    page = Page(live=False).render(snapshot)
    with contextlib.ExitStack() as stack:
        try:
            file = stack.enter_context(open(path, "wb", opener=open_private))
        except OSError as error:
            raise InputError(f"--output {explain(error)}") from None
        with naming_in_errors(path):
            if stat.S_ISREG(os.fstat(file.fileno()).st_mode):  # An existing file has kept its old mode.
                os.fchmod(file.fileno(), 0o600)
            file.write(page)
            file.flush()


def _could_be_stored(path: Path, config: Config) -> bool:
    owned = (os.path.realpath(own) for own in (*config.paths, *config.files))
    return path.suffix not in (".html", ".htm") and any(map(path.is_relative_to, owned))
