"""Reads a transcript that is saved as JSON Lines, a row at a time."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from pulse.base import validate
from pulse.base.clock import parse_time
from pulse.base.decoding import parse_json
from pulse.replay.transcript import Damaged, Entry, Event

Row = Mapping[str, Any]

# Several times a row that holds the largest picture a model accepts. A longer line counts as damaged.
MAX_LINE = 32 * 1024 * 1024
# A transcript names its session well within this many lines.
_FIRST_LINES = 50


def rows(path: Path) -> Iterator[Row | None]:
    """None stands for a damaged line. Raises OSError."""
    with path.open("rb") as head:
        encoding = json.detect_encoding(head.read(4))
    with path.open(encoding=encoding, errors="replace") as file:
        while line := file.readline(MAX_LINE):
            if len(line) == MAX_LINE:
                while line and not line.endswith("\n"):
                    line = file.readline(MAX_LINE)
                yield None
            elif not line.isspace():
                yield _parsed(line)


def first_rows(path: Path) -> Iterator[Row]:
    """Enough to tell whose transcript this is. A file of another type is not opened."""
    return filter(None, islice(rows(path), _FIRST_LINES if path.suffix.lower() in (".jsonl", ".json") else 0))


def entries(path: Path, translate: Callable[[Row], Iterable[Event]]) -> Iterator[Entry]:
    """The events of each row, at its `timestamp`. `translate` raises ValueError for a damaged row."""
    for row in rows(path):
        try:
            events = [Damaged()] if row is None else list(translate(row))
            at = validate.field(row, "timestamp", parse_time, None) if row and events else None
        except ValueError:
            events, at = [Damaged()], None
        yield from (Entry(event, at) for event in events)


def _parsed(line: str) -> Row | None:
    try:
        return validate.mapping(parse_json(line.lstrip("\ufeff")))
    except ValueError:
        return None
