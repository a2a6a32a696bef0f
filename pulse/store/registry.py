"""Every kind of record that may name a person, or hold entries that expire: see `stored_records`.

The kinds that exist only to be forgotten from are defined here too.
"""

import contextlib
import json
import re
from collections.abc import Iterator
from pathlib import Path

from pulse.base.validate import decode
from pulse.config import Config, Paths
from pulse.config.hosts import HOSTS
from pulse.store.buffer import Buffer
from pulse.store.conversations import ConversationStore
from pulse.store.document import StoredRecord
from pulse.store.files import ASIDE_MARK, file_lock, lock_beside, names_in, replace_file
from pulse.store.identity import Identity
from pulse.store.incidents import Incidents
from pulse.store.log import Log
from pulse.store.people import CareStore, FamiliarityStore
from pulse.store.pruning import KEEP_DAYS
from pulse.store.sessions import Sessions
from pulse.store.state import History, StateStore
from pulse.store.told import ToldStore
from pulse.store.usage import DailyTokens

_AUTHOR = r'"(?:author|answers)": *("(?:[^"\\\0-\x1f]|\\["\\]|\\u[0-9a-f]{4})*")'
_LEFTOVER = rf"{re.escape(ASIDE_MARK)}|^\..*\.tmp$"
# What `forget` leaves alone, since a short id such as 1 would match there: each line's time, and the kinds
# of line that hold only our own words and numbers.
_NAMES_NOBODY = r"(?:\d{4}-\S+Z )?(?:(?:beat: read|beat skipped|mood \w+ by the owner|forgot one person).*)?"


def stored_records(config: Config) -> list[StoredRecord]:
    return [
        ConversationStore(config),
        CareStore(config.paths),
        FamiliarityStore(config.paths),
        *(Sessions(config, host) for host in HOSTS),
        Incidents(config.paths),
        DailyTokens(config),
        Buffer(config),
        History(config.paths),
        StateStore(config),
        ToldStore(config.paths),
        # These two come last, since any record above may set a damaged file aside and log why.
        SetAsideFiles(config.paths),
        LogLines(config.paths),
    ]


def set_aside_files(paths: Paths) -> list[Path]:
    return [path for path in _leftovers(paths) if not path.name.startswith(".")]


class SetAsideFiles(StoredRecord):
    """Damaged files that were kept aside for the owner, and half-written ones that a killed process left."""

    label = "set-aside file(s)"

    def __init__(self, paths: Paths) -> None:
        self._paths = paths

    def people(self) -> Iterator[tuple[str | None, str | None]]:
        return ((author, None) for _, text in self._contents() for author in _authors(text))

    def forget(self, person: Identity) -> int:
        """Of a file that names the person, only the lines that are plainly someone else's are kept."""
        naming_them = [(path, text) for path, text in self._contents() if person.is_named_in(text)]
        for path, text in naming_them:
            kept = [line for line in text.split("\n") if _authors(line) and not person.is_named_in(line)]
            if kept and path.suffix != ".tmp":
                replace_file(path, "\n".join(kept).encode())
            else:
                path.unlink(missing_ok=True)
        return len(naming_them)

    def _contents(self) -> Iterator[tuple[Path, str]]:
        for path in _leftovers(self._paths):
            with contextlib.suppress(FileNotFoundError):
                yield path, decode(path.read_bytes(), errors="replace")


def _authors(text: str) -> list[str]:
    """Who wrote each message in a damaged text, and whom each reply answers."""
    return [json.loads(author) for author in re.findall(_AUTHOR, text)]


def _leftovers(paths: Paths) -> list[Path]:
    """A stored file may have been moved into a folder that holds other programs' files too."""
    folders = (paths.memory, *(found for name in KEEP_DAYS for found in paths.workspace.glob(f"{name}/")))
    prefixes = [(folder, "") for folder in folders]
    prefixes += [(file.parent, file.stem) for file in (paths.pulse_state, paths.heartbeat_buffer)]
    found = {
        folder / name
        for folder, prefix in prefixes
        for name in names_in(folder)
        if name.lstrip(".").startswith(prefix) and re.search(_LEFTOVER, name)
    }
    return sorted(found)


class LogLines(StoredRecord):
    """Pulse logs no ids, but an error may quote one, and so may the reason given for a reset."""

    label = "line(s) of the log"

    def __init__(self, paths: Paths) -> None:
        self._log = Log(paths.log)

    def forget(self, person: Identity) -> int:
        changed = 0
        for path in filter(Path.exists, (self._log.older, self._log.path)):
            # In place, so that `tail -f` and cron's `>>` keep the file they have open.
            with file_lock(lock_beside(self._log.path)), path.open("r+b") as file:
                lines = file.read().decode(errors="replace").split("\n")
                redacted = [_redact(line, person) for line in lines]
                if redacted != lines:
                    changed += sum(old != new for old, new in zip(lines, redacted, strict=True))
                    written_meanwhile = file.read()
                    file.seek(0)
                    file.write("\n".join(redacted).encode() + written_meanwhile)
                    file.truncate()
        return changed


def _redact(line: str, person: Identity) -> str:
    rest = re.sub(_NAMES_NOBODY, "", line, count=1)
    return line.removesuffix(rest) + person.redact(rest)
