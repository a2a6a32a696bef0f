"""Versioned JSON objects, one to a line, in a file that grows at its end. The caller locks it to write."""

import contextlib
import json
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Generic, TypeVar

from pulse.base import validate
from pulse.base.decoding import parse_json
from pulse.store.document import check_version
from pulse.store.files import aside_name, make_directory, naming_in_errors, open_private, replace_file
from pulse.store.log import Log

T = TypeVar("T")

_VERSION = 1
# Holds the longest line that Pulse writes, twice over.
_TAIL_BYTES = 64 * 1024


class Journal(Generic[T]):
    """Only `read` holds the whole file in memory."""

    def __init__(self, path: Path, parse: Callable[[dict[str, Any]], T], log: Log) -> None:
        self.path = path
        self._parse, self._log = parse, log

    def append(self, entries: Iterable[Mapping[str, Any]]) -> None:
        """Add to the end, in a time that does not depend on the length. A failed write is taken back."""
        data = b"".join(map(_line, entries))
        make_directory(self.path.parent)
        with naming_in_errors(self.path), open(self.path, "a+b", buffering=0, opener=open_private) as file:
            size = file.seek(0, os.SEEK_END)
            if size and os.pread(file.fileno(), 1, size - 1) != b"\n":
                data = b"\n" + data
            try:
                while data:
                    data = data[file.write(data) :]
                os.fsync(file.fileno())
            except OSError:
                file.truncate(size)
                raise

    def lines(self, tail: int | None = None) -> Iterator[bytes]:
        """The lines that are not blank, unparsed. With `tail`, only from that many bytes before the end."""
        with contextlib.suppress(FileNotFoundError), self.path.open("rb") as file:
            if tail:
                file.seek(max(file.seek(0, os.SEEK_END) - tail, 0))
            yield from (line for line in file if not line.isspace())

    def entries(self, tail: int | None = None) -> Iterator[T | None]:
        """Each line's entry, or None for a damaged line."""
        return (entry[0] if entry else None for entry in map(self._entry, self.lines(tail)))

    def read(self) -> tuple[list[T], bool]:
        """Every sound entry, and whether any line is damaged."""
        entries = list(self.entries())
        return [entry for entry in entries if entry is not None], None in entries

    def last(self) -> tuple[T | None, bool]:
        """The last sound entry, and whether a damaged line follows it."""
        lines = list(self.lines(_TAIL_BYTES))
        if lines and (entry := self._entry(lines[-1])):
            return entry[0], False
        return next(iter(deque(filter(None, self.entries()), maxlen=1)), None), bool(lines)

    def rewrite(
        self, change: Callable[[T, dict[str, Any]], Mapping[str, Any] | None], *, containing: bytes = b""
    ) -> int:
        """Put each entry's fields through `change`, which drops one with None. Returns how many changed.

        Lines without the bytes `containing` are copied unparsed. A file with damage is first copied aside.
        """
        if not self.path.exists():
            return 0
        changed = 0

        def kept_lines() -> Iterator[bytes]:
            nonlocal changed
            damaged = 0
            for line in self.lines():
                if containing not in line:
                    yield line
                elif entry := self._entry(line):
                    fields = change(*entry)
                    changed += fields != entry[1]
                    if fields is not None:
                        yield _line(fields)
                else:
                    damaged += 1
            if damaged:  # The old file is still in place, until this generator ends.
                aside = aside_name(self.path)
                replace_file(aside, self.lines())
                self._log.warn(f"{self.path} has {damaged} damaged line(s); kept as {aside.name}")

        replace_file(self.path, kept_lines())
        if not self.path.stat().st_size:
            self.path.unlink()
        return changed

    def _entry(self, line: bytes) -> tuple[T, dict[str, Any]] | None:
        try:
            fields = validate.mapping(parse_json(line.decode().lstrip("\ufeff")))
            check_version(self.path, fields, _VERSION)
            return self._parse(fields), fields
        except ValueError:
            return None


def _line(fields: Mapping[str, Any]) -> bytes:
    return f"{json.dumps({'version': _VERSION, **fields}, ensure_ascii=False)}\n".encode(errors="replace")
