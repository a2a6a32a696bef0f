"""JSON Lines as people and programs really write them, and the records that the governor takes from them."""

import io
import itertools
import json
from collections.abc import Iterator, Mapping
from typing import IO, Any, cast

from .checks import shown
from .run import Decision, Run

# A whole recorded run is one line. The longest we have seen is under 1 MB.
MAX_LINE = 64 * 2**20
# A line is read in pieces of this size, so that one over the limit is refused before it is put together.
_PIECE = 2**20
TOO_DEEP = "nested too deeply to read"
_TOO_LARGE = "too large for the memory that this process may use"


class LineError(ValueError):
    def __init__(self, number: int, problem: object) -> None:
        super().__init__(f"line {number}: {problem}")


def objects(stream: IO[bytes]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line number, as soon as its line is complete. Raises LineError."""
    source: Any = stream if hasattr(stream, "peek") else io.BufferedReader(cast(io.RawIOBase, stream))
    text = io.TextIOWrapper(source, json.detect_encoding(source.peek(4)[:4]), errors="replace")
    try:
        for number in itertools.count(1):
            try:
                if not (line := _line(text)):
                    return
                record = None if line.isspace() else _object(line)
            except ValueError as error:
                raise LineError(number, error) from None
            except MemoryError:
                raise LineError(number, _TOO_LARGE) from None
            del line  # it may be huge, and the caller needs the room
            if record is not None:
                yield number, record
            del record
    finally:
        if not text.closed:
            text.detach()  # the stream is the caller's to close


def record_call(run: Run, call: object) -> Decision:
    """Judge {"tool", "args", "result", "error"}, with optional "tokens", "seconds", "round" and "kind"."""
    if not isinstance(call, Mapping) or "tool" not in call:
        raise ValueError(f'a tool call is an object with "tool", "args" and "result", not {shown(call)}')
    try:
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
    except MemoryError:
        raise ValueError(_TOO_LARGE) from None


def unquoted(value: Any) -> Any:
    """A number that was written in quotes. Anything else is left for its own check to refuse."""
    try:
        return float(value) if isinstance(value, str) else value
    except ValueError:
        return value


def _line(text: IO[str]) -> str:
    """The next line, or "" at the end."""
    pieces: list[str] = []
    length = 0
    while piece := text.readline(_PIECE):
        if (length := length + len(piece.rstrip("\n"))) > MAX_LINE:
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
        raise ValueError(
            f"not valid JSON at column {error.pos + 1} ({error.msg}); write one object a line"
        ) from None
    except ValueError:
        raise ValueError("holds a number too long to read") from None
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
    if not isinstance(value, dict):
        raise ValueError("not a JSON object; write one object a line")
    return value
