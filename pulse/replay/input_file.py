"""Reads the file that `appraise` or `simulate` is given, and the JSON Lines that both take."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, BinaryIO, TypeVar

from pulse.base import validate
from pulse.base.errors import InputError
from pulse.base.validate import decode, parse_json, parse_typed_json

T = TypeVar("T")

# Years of a busy channel.
MAX_BYTES = 256 * 1024 * 1024
# `read(n)` reserves n bytes whatever the file holds, so a file is read a piece at a time.
_PIECE_BYTES = 1024 * 1024


def read_lines(source: str, parse: Callable[[dict[str, Any]], T]) -> list[T]:
    """Each object of a file, or of stdin for `-`, through `parse`. A bad one is refused by its number."""
    with refusing(source):
        return parse_each(json_lines(read_text(source)), parse)


@contextmanager
def refusing(source: str) -> Iterator[None]:
    """Turns whatever goes wrong in reading `source` into one line that names it."""
    name = "stdin" if source == "-" else source
    try:
        yield
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None
    except _RowError as error:
        raise InputError(f"{name}, {error}") from None
    except ValueError as error:
        raise InputError(f"{name}: {error}") from None
    except MemoryError:
        raise InputError(f"{name}: too large for the memory at hand; give a part of it") from None


def read_text(source: str) -> str:
    if source != "-":
        _check_size(os.stat(source).st_size)
    with nullcontext(sys.stdin.buffer) if source == "-" else open(source, "rb") as file:
        return decode(_read_all(file))


def json_lines(text: str) -> Iterator[tuple[str, Any]]:
    """Each value of JSON Lines, or of one JSON array, with its place."""
    if text.lstrip().startswith("["):
        yield from ((f"item {number}", item) for number, item in enumerate(parse_json(text), 1))
        return
    for number, line in enumerate(text.split("\n"), 1):
        line = line.lstrip("\ufeff").strip().removesuffix(",")
        if line and not line.startswith(("#", "//")):
            with _at(place := f"line {number}"):
                value = parse_typed_json(line)
            yield place, value


def parse_each(rows: Iterable[tuple[str, Any]], parse: Callable[[dict[str, Any]], T]) -> list[T]:
    parsed = []
    for place, row in rows:
        with _at(place):
            parsed.append(parse({key.strip().lower(): value for key, value in validate.mapping(row).items()}))
    return parsed


class _RowError(ValueError):
    """Its text begins with the row's place."""


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, InputError) as error:
        raise _RowError(f"{place}: {error}") from None


def _read_all(file: BinaryIO) -> bytes:
    pieces, size = [], 0
    while piece := file.read(_PIECE_BYTES):
        _check_size(size := size + len(piece))
        pieces.append(piece)
    return b"".join(pieces)


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"larger than {MAX_BYTES >> 20} MiB; give a part of it")
