"""Reads a hook's events from stdin, in time and memory that grow no faster than the input."""

import re
from collections.abc import Iterator
from io import BufferedReader
from typing import Any

from pulse.base import validate
from pulse.base.errors import InputError
from pulse.base.validate import decode, parse_json

# Hosts cut a tool's output far below this.
MAX_EVENT_BYTES = 16 * 1024 * 1024
_PIECE_BYTES = 64 * 1024


def parse_event(data: bytes) -> dict[str, Any]:
    try:
        if len(data) > MAX_EVENT_BYTES:
            raise ValueError(f"larger than {MAX_EVENT_BYTES >> 20} MiB")
        return validate.mapping(parse_json(decode(data, errors="replace")))
    except ValueError as error:
        raise InputError(f"the event was ignored ({error})") from None


def lines(stdin: BufferedReader) -> Iterator[bytes]:
    """Each line. Of one that is too long, only enough is kept to refuse it."""
    while line := stdin.readline(MAX_EVENT_BYTES + 2):
        rest = line
        while rest and not rest.endswith(b"\n"):
            rest = stdin.readline(_PIECE_BYTES)
        yield line.removesuffix(b"\n")


def one_object(stdin: BufferedReader) -> bytes:
    """Stops where the object's braces close, since a busy or careless host may leave stdin open."""
    data = bytearray()
    depth, in_string, open_escape = 0, False, b""
    while len(data) <= MAX_EVENT_BYTES and (piece := stdin.read1(_PIECE_BYTES)):
        data += piece
        # Without its zero bytes, UTF-16 has the same quotes and braces as UTF-8.
        plain = re.sub(rb"(?s)\\.", b"", open_escape + piece.replace(b"\0", b""))
        open_escape = b"\\" if plain.endswith(b"\\") else b""
        between_quotes = plain.split(b'"')
        outside_strings = b"".join(between_quotes[in_string::2])
        in_string ^= len(between_quotes) % 2 == 0
        depth += outside_strings.count(b"{") - outside_strings.count(b"}")
        if depth <= 0 and b"}" in outside_strings and not in_string:
            break
    return bytes(data)
