"""JSON Lines as people and programs really write them, and the tool calls in them."""

import io
import itertools
import json
from collections.abc import Callable, Iterator, Mapping
from typing import IO, Any, TypeVar

from .inputs import shown
from .run import Decision, Run

T = TypeVar("T")

# A whole recorded run is one line. The longest we have seen is under 1 MB.
MAX_LINE = 64 * 2**20
# A line is read in pieces of this size. One `readline` would need up to half as much memory again.
_PIECE = 2**20


def answers(stream: Any, answer: Callable[[dict[str, Any], int], T]) -> Iterator[T]:
    """What `answer` makes of each object and its line number, as soon as that line of the bytes is complete.

    A line that cannot be read or answered raises a ValueError that names it.
    """
    stream = stream if hasattr(stream, "peek") else io.BufferedReader(stream)
    with io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)[:4]), errors="replace") as text:
        for number in itertools.count(1):
            try:
                if not (line := _line(text)):
                    return
                record = None if line.isspace() else _object(line)
                del line  # It may be huge, and judging needs the room.
                if record is not None:
                    yield answer(record, number)
                del record
            except ValueError as error:
                raise ValueError(f"line {number}: {error}") from None
            except RecursionError:
                raise ValueError(f"line {number}: nested too deeply to read") from None
            except MemoryError:
                raise ValueError(f"line {number}: too large for the memory this process may use") from None


def record_call(run: Run, call: object) -> Decision:
    """Judge {"tool", "args", "result", "error"}, with optional "tokens", "seconds", "round" and "kind"."""
    if not isinstance(call, Mapping) or "tool" not in call:
        raise ValueError(f'a tool call is an object with "tool", "args" and "result", not {shown(call)}')
    return run.record(
        call["tool"],
        call.get("args", call.get("arguments")),
        call.get("result"),
        call.get("error"),
        tokens=unquoted(call.get("tokens") or 0),
        seconds=unquoted(call.get("seconds") or 0),
        round=call.get("round"),
        kind=call.get("kind"),
    )


def unquoted(value: Any) -> Any:
    """A number that was written in quotes. Anything else is left for its own check to refuse."""
    try:
        return float(value) if isinstance(value, str) else value
    except ValueError:
        return value


def _line(text: IO[str]) -> str:
    """The next line, or "" at the end."""
    pieces: list[str] = []
    while piece := text.readline(_PIECE):
        if len(pieces) * _PIECE + len(piece.rstrip("\n")) > MAX_LINE:
            raise ValueError(f"longer than {MAX_LINE >> 20} MiB")
        # Files that were joined have a byte order mark at the start of each.
        pieces.append(piece if pieces else piece.lstrip("\ufeff"))
        if piece.endswith("\n"):
            break
    return "".join(pieces)


def _object(line: str) -> dict[str, Any]:
    try:
        value = json.loads(line)
    except json.JSONDecodeError as error:
        problem = f"not valid JSON at column {error.pos + 1} ({error.msg})"
        raise ValueError(f"{problem}; write one object a line") from None
    except ValueError:
        raise ValueError("holds a number too long to read") from None
    if not isinstance(value, dict):
        raise ValueError("not a JSON object; write one object a line")
    return value
