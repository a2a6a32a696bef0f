"""Reads the JSON Lines that `appraise` and `simulate` take."""

import sys
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, TypeVar

from pulse.base import validate
from pulse.base.decoding import decode, parse_json, parse_typed_json
from pulse.base.errors import InputError

T = TypeVar("T")

# Years of a busy channel.
_MAX_BYTES = 256 * 1024 * 1024


def read_lines(source: str, parse: Callable[[dict[str, Any]], T]) -> list[T]:
    """Each object of a file, or of stdin for `-`, through `parse`. A bad one is refused by its number."""
    name = "stdin" if source == "-" else source
    try:
        with nullcontext(sys.stdin.buffer) if source == "-" else open(source, "rb") as file:
            data = file.read(_MAX_BYTES + 1)
        if len(data) > _MAX_BYTES:
            raise ValueError(f"larger than {_MAX_BYTES >> 20} MiB")
        text = decode(data)
        is_array = text.lstrip().startswith("[")
        items = parse_json(text) if is_array else text.split("\n")
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{name}: {error}") from None

    parsed = []
    for number, item in enumerate(items, 1):
        try:
            if not is_array:
                line = item.lstrip("\ufeff").strip().removesuffix(",")
                if not line or line.startswith(("#", "//")):
                    continue
                item = parse_typed_json(line)
            parsed.append(
                parse({key.strip().lower(): value for key, value in validate.mapping(item).items()})
            )
        except (ValueError, InputError) as error:
            raise InputError(f"{name}, {'item' if is_array else 'line'} {number}: {error}") from None
    return parsed
