"""Damaged files that were kept aside for the owner, and half-written ones that a killed process left."""

import contextlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from pulse.base.decoding import decode
from pulse.base.message import Message
from pulse.config import Paths
from pulse.store.files import ASIDE_MARK, is_leftover, names_after, replace_file
from pulse.store.record import StoredRecord
from pulse.store.replies import numbers_of

if TYPE_CHECKING:
    from pulse.store.identity import Identity

_STRING = r'"((?:[^"\\]|\\.)*)"'
_TIME = r"\d{4}-\d\d-\d\dT"
# An id as the value of a message's or an incident's field, or as a key in the state's table of people.
_ID_IN_A_LINE = rf'"(?:author|answers)": *{_STRING}|{_STRING}: *\{{"seen"'


def message_in(line: str) -> Message | None:
    """The message on one line of a damaged file, if that line is whole."""
    try:
        return Message.from_json(json.JSONDecoder().raw_decode(line.strip())[0])
    except (ValueError, RecursionError):
        return None


def set_aside_files(paths: Paths) -> list[Path]:
    """Those of the mood's own files. A `DocumentFolder` prunes its own."""
    return [path for path in _leftovers(paths) if ASIDE_MARK in path.name and not path.name.startswith(".")]


class SetAsideFiles(StoredRecord):
    """They are never pruned, since they may hold the only copy of a message. The doctor points them out."""

    label = "set-aside file(s)"

    def __init__(self, paths: Paths) -> None:
        self._paths = paths

    def people(self) -> Iterator[tuple[str | None, str | None]]:
        for _, lines in self._contents():
            yield from ((person, None) for line in lines for person in _ids(line))

    def forget(self, person: "Identity") -> int:
        """Delete each line that is about the person.

        Pulse writes a message or a person on one line. In a file that is laid out some other way their words
        cannot be told from anyone else's, so the whole file goes. So does a half-written file.
        """
        scrubbed = 0
        for path, lines in self._contents():
            theirs = set(_lines_about(person, lines))
            if not theirs:
                continue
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


def _lines_about(person: "Identity", lines: list[str]) -> Iterator[str]:
    """A whole message is judged as in the buffer, and any other line by the ids and names in it."""
    messages = list(map(message_in, lines))
    theirs = numbers_of(person, filter(None, messages))
    for line, message in zip(lines, messages, strict=True):
        if message.seq in theirs if message else _may_be_about(person, line):
            yield line


def _may_be_about(person: "Identity", line: str) -> bool:
    if '"role": ' in line:  # A broken message. If it has lost its ids, it may be anyone's.
        return any(map(person.has_id, ids)) if (ids := _ids(line)) else '"text": ' in line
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
    found = set()
    for folder, prefix in (
        (paths.memory, ""),
        *((file.parent, file.stem) for file in (paths.pulse_state, paths.heartbeat_buffer)),
    ):
        names = (name for name in names_after(folder) if name.lstrip(".").startswith(prefix))
        found |= {folder / name for name in names if is_leftover(name)}
    return sorted(found)
