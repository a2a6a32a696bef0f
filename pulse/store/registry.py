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
from pulse.store.buffer import Buffer, message_in
from pulse.store.conversations import ConversationStore
from pulse.store.document import StoredRecord
from pulse.store.files import ASIDE_MARK, file_lock, lock_beside, names_in, replace_file
from pulse.store.identity import Identity, numbers_of
from pulse.store.incidents import Incidents
from pulse.store.log import Log
from pulse.store.people import CareStore, FamiliarityStore
from pulse.store.pruning import KEEP_DAYS
from pulse.store.sessions import Sessions
from pulse.store.state import History, StateStore
from pulse.store.told import ToldStore
from pulse.store.usage import DailyTokens

_STRING = r'"((?:[^"\\]|\\.)*)"'
_TIME = r"\d{4}-\d\d-\d\dT"
# An id as the value of a message's or an incident's field, or as a key in the state's table of people.
_ID_IN_A_LINE = rf'"(?:author|answers)": *{_STRING}|{_STRING}: *\{{"seen"'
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
        return ((one, None) for _, lines in self._contents() for line in lines for one in _ids(line))

    def forget(self, person: Identity) -> int:
        """Delete each line that is about the person.

        Pulse writes a message or a person on one line. In a file that is laid out some other way their words
        cannot be told from anyone else's, so the whole file goes. So does a half-written file.
        """
        scrubbed = 0
        for path, lines in self._contents():
            if theirs := set(_lines_about(person, lines)):
                scrubbed += 1
                if path.suffix != ".tmp" and all(re.search(r"\{.*\S", line) for line in theirs):
                    replace_file(path, "\n".join(line for line in lines if line not in theirs).encode())
                else:
                    path.unlink(missing_ok=True)
        return scrubbed

    def _contents(self) -> Iterator[tuple[Path, list[str]]]:
        for path in _leftovers(self._paths):
            with contextlib.suppress(FileNotFoundError):
                yield path, decode(path.read_bytes(), errors="replace").split("\n")


def _lines_about(person: Identity, lines: list[str]) -> Iterator[str]:
    """A whole message is judged as in the buffer, and any other line by the ids and names in it."""
    messages = list(map(message_in, lines))
    theirs = numbers_of(person, filter(None, messages))
    for line, message in zip(lines, messages, strict=True):
        if message is None:
            if _may_be_about(person, line):
                yield line
        elif message.seq in theirs or (message.private and person.is_named_in(message.channel)):
            yield line


def _may_be_about(person: Identity, line: str) -> bool:
    if '"role": ' in line:  # A broken message. If it has lost its ids, it may be anyone's.
        ids = _ids(line)
        return any(map(person.has_id, ids)) if ids else '"text": ' in line
    if line.lstrip().startswith(("{", '"')):
        # Only its strings count, and not its times, or the id 1 would be found in every line.
        line = " ".join(text for text in re.findall(f"{_STRING}?", line) if not re.match(_TIME, text))
    return person.is_named_in(line)


def _ids(line: str) -> list[str]:
    ids = []
    for value, key in re.findall(_ID_IN_A_LINE, line):
        with contextlib.suppress(ValueError):
            ids.append(json.loads(f'"{value or key}"'))
    return ids


def _leftovers(paths: Paths) -> list[Path]:
    """A stored file may have been moved into a folder that holds other programs' files too."""
    folders = (found for name in ("hosts", *KEEP_DAYS) for found in paths.workspace.glob(f"{name}/"))
    prefixes = [(folder, "") for folder in (paths.memory, *folders)]
    prefixes += [(file.parent, file.stem) for file in (paths.pulse_state, paths.heartbeat_buffer)]
    found = {
        folder / name
        for folder, prefix in prefixes
        for name in names_in(folder)
        if re.search(_LEFTOVER, name) and name.lstrip(".").startswith(prefix)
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
