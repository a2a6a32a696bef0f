"""Hosts' saved conversations, and the reading of JSON Lines, plain or compressed. Nothing is changed on disk.

Each host's module has three functions, and a coding host's also has `typed_prompts(path)`:

folders()         where the host saves its transcripts for this user. They are searched at any depth.
recognises(path)  whether this file is one of them. It is asked of every file, so it reads little.
read(path)        each `Conversation` in it. Raises OSError or InputError if the file cannot be read.
"""

import io
import json
import re
import sys
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from pulse.base import validate
from pulse.base.clock import parse_time
from pulse.base.validate import parse_json
from pulse.hosts.coding import Row as Row
from pulse.turn import ownership
from pulse.turn.events import AfterTool, Incoming, Reply

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

# Several times a row that holds the largest picture a model accepts. A longer line counts as damaged.
MAX_LINE = 32 * 1024 * 1024
# A transcript names its session well within this many lines.
_FIRST_LINES = 50
# Hosts add to the name when they put a file away: `a.jsonl.zst`, `a.jsonl.deleted.TIME`.
_TRANSCRIPT_NAME = r"(?i)\.jsonl(?!\.lock$)(\.|$)|^rollout-.*\.json$"


class Usage(NamedTuple):
    """One request to the model. It comes before the calls that the model asked for in its answer."""

    tokens: int
    """All that the model read and wrote, cached input included."""


class Spawned(NamedTuple):
    """The agent began a sub-agent, whose own transcript may not say whose it is."""

    name: str


class Damaged(NamedTuple):
    """A line or row that could not be read. It is counted and skipped."""


# The first three are just what the host's live hooks would have sent.
Event = Incoming | AfterTool | Reply | Usage | Spawned | Damaged


class Entry(NamedTuple):
    event: Event
    at: float | None = None
    """When it happened, in seconds since 1970."""
    key: Hashable = None
    """The same for the copies that a fork or an archive holds, and for nothing else. None if unknown."""


class Conversation(NamedTuple):
    id: str
    """What finds it again in its host, such as a session's id or key."""
    title: str
    """What its owner would call it. It is printed, so it holds no message text."""
    entries: Iterable[Entry]
    """In order, and read as they are asked for."""
    name: str
    """What its sub-agents know it by."""
    sub_agent: bool = False
    parent: str | None = None
    """The `name` of the conversation that began this sub-agent, if its transcript says."""


def is_named_like_a_transcript(path: Path) -> bool:
    return bool(re.search(_TRANSCRIPT_NAME, path.name))


def rows(path: Path) -> Iterator[Row | None]:
    """None stands for a damaged line. Raises OSError."""
    with path.open("rb") as file:
        yield from rows_in(file, compressed=path.suffix.lower() == ".zst")


def rows_in(data: io.BufferedReader | io.BytesIO, *, compressed: bool) -> Iterator[Row | None]:
    """Compressed data is read up to where it is damaged, and the rest counts as one damaged line."""
    try:
        stream = zstd.ZstdFile(data) if compressed else data
        encoding = json.detect_encoding(stream.read(4))
        stream.seek(0)
        with io.TextIOWrapper(stream, encoding, errors="replace") as file:
            while line := file.readline(MAX_LINE):
                if len(line) == MAX_LINE:
                    while line and not line.endswith("\n"):
                        line = file.readline(MAX_LINE)
                    yield None
                elif not line.isspace():
                    yield _parsed(line)
    except (zstd.ZstdError, EOFError):
        yield None


def first_rows(path: Path) -> Iterator[Row]:
    """Enough to tell whose transcript this is. A file of another type is not opened."""
    may_be_one = path.suffix.lower() == ".json" or is_named_like_a_transcript(path)
    return filter(None, islice(rows(path), _FIRST_LINES if may_be_one else 0))


def entries(
    saved: Iterable[Row | None],
    translate: Callable[[Row], Iterable[Event]],
    identify: Callable[[Row, Event], Hashable],
) -> Iterator[Entry]:
    """The events of each row, at its `timestamp`.

    `translate` raises ValueError for a damaged row, and `identify` gives an entry's key.
    """
    for row in saved:
        try:
            row = validate.mapping(row)
            events = list(translate(row))
            at = validate.field(row, "timestamp", parse_time, None) if events else None
        except ValueError:
            yield Entry(Damaged())
        else:
            for event in events:
                yield Entry(event, at, identify(row, event) if at else None)


def prompts_in(saved: Iterable[Row], translate: Callable[[Row], Iterable[Event]]) -> Iterator[str]:
    """What a person typed, among the events of these rows."""
    for event, _, _ in entries(saved, translate, lambda row, event: None):
        if isinstance(event, Incoming) and ownership.is_persons_speech(event):
            yield event.text


def _parsed(line: str) -> Row | None:
    try:
        return validate.mapping(parse_json(line.lstrip("\ufeff")))
    except ValueError:
        return None
