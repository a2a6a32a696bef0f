"""Versioned JSON objects, one to a line, in a file that grows at its end. Writers hold its owner's lock."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Generic, TypeVar

from pulse.base import validate
from pulse.base.decoding import parse_json
from pulse.store.document import check_version
from pulse.store.files import aside_name, make_directory, naming, private, replace_file
from pulse.store.log import Log

T = TypeVar("T")

_VERSION = 1
# Holds the longest line that Pulse writes, twice over.
_TAIL_BYTES = 64 * 1024


class Journal(Generic[T]):
    def __init__(self, path: Path, parse: Callable[[dict[str, Any]], T], log: Log) -> None:
        self.path = path
        self._parse, self._log = parse, log

    def append(self, entries: Iterable[Mapping[str, Any]]) -> None:
        """Add to the end, in a time that does not depend on the length. A failed write is taken back."""
        data = _lines(entries)
        make_directory(self.path.parent)
        with naming(self.path), open(self.path, "a+b", buffering=0, opener=private) as file:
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

    def read(self) -> tuple[list[T], bool]:
        """Every sound entry, and whether any line was not one."""
        entries = [self._entry(line) for line in self._content().splitlines() if line.strip()]
        return [entry[0] for entry in entries if entry], None in entries

    def last(self) -> tuple[T | None, bool]:
        """The last sound entry, and whether damage follows it."""
        lines = self._content(_TAIL_BYTES).splitlines()
        if lines and (entry := self._entry(lines[-1])):
            return entry[0], False
        entries, damaged = self.read()
        return entries[-1] if entries else None, damaged

    def rewrite(self, change: Callable[[T, dict[str, Any]], Mapping[str, Any] | None]) -> None:
        """Put each entry's fields through `change`, which drops one with None. Damage is kept aside."""
        content = self._content()
        entries = [self._entry(line) for line in content.splitlines() if line.strip()]
        if None in entries:
            aside = aside_name(self.path)
            replace_file(aside, content)
            self._log.warn(f"{self.path} has {entries.count(None)} damaged line(s); kept as {aside.name}")
        kept = [fields for entry in entries if entry and (fields := change(*entry)) is not None]
        if kept:
            replace_file(self.path, _lines(kept))
        else:
            self.path.unlink(missing_ok=True)
            self.path.with_name(f".{self.path.name}.tmp").unlink(missing_ok=True)

    def _content(self, tail: int | None = None) -> bytes:
        try:
            with self.path.open("rb") as file:
                if tail:
                    file.seek(max(file.seek(0, os.SEEK_END) - tail, 0))
                return file.read()
        except FileNotFoundError:
            return b""

    def _entry(self, line: bytes) -> tuple[T, dict[str, Any]] | None:
        try:
            fields = validate.mapping(parse_json(line.decode().lstrip("\ufeff")))
            check_version(self.path, fields, _VERSION)
            return self._parse(fields), fields
        except ValueError:
            return None


def _lines(entries: Iterable[Mapping[str, Any]]) -> bytes:
    lines = (json.dumps({"version": _VERSION, **entry}, ensure_ascii=False) + "\n" for entry in entries)
    return "".join(lines).encode(errors="replace")
