"""Reads a transcript backwards, so that a hook pays only for the part that it needs."""

import mmap
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from pulse.base import validate
from pulse.base.validate import parse_json
from pulse.turn import ownership
from pulse.turn.events import Incoming

# Two rounds are nearly always far shorter. If they are not, a hook goes without what lies further back.
TAIL_BYTES = 4 * 1024 * 1024


def lines_from_the_end(path: str, max_bytes: int | None = None) -> Iterator[bytes]:
    """Raises OSError, or ValueError for an empty file."""
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        end, limit = len(data), max(len(data) - max_bytes, 0) if max_bytes else 0
        while (start := data.rfind(b"\n", limit, end)) >= 0:
            yield data[start + 1 : end]
            end = start
        yield data[limit:end]


def rows_from_the_end(path: str, *words: bytes) -> Iterator[dict[str, Any]]:
    """The latest rows that hold any of these words. A damaged line is passed over."""
    for line in lines_from_the_end(path, TAIL_BYTES):
        if any(word in line for word in words):
            with suppress(ValueError):  # The client may be in the middle of writing the last line.
                yield validate.mapping(parse_json(line.decode()))


def prompts_in(
    lines: Iterable[bytes], translate: Callable[[Mapping[str, Any]], Iterable[object]]
) -> Iterator[str]:
    """What a person typed, among the events of these lines. A damaged line is passed over."""
    for line in lines:
        with suppress(ValueError):
            for event in translate(validate.mapping(parse_json(line.decode(errors="replace")))):
                if isinstance(event, Incoming) and ownership.is_persons_speech(event):
                    yield event.text
