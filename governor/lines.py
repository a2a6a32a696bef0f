"""JSON Lines as people and programs really write them, and the records that the governor takes from them."""

import codecs
import io
import json
from collections.abc import Iterator, Mapping
from typing import IO, Any, cast

from .checks import shown
from .run import Decision, Run

# A whole recorded run is one line. The longest we have seen is under 1 MB.
MAX_LINE = 64 * 2**20
# Far above real tool arguments, and far below the interpreter's recursion limit.
MAX_NESTING = 100

_MARKS = ((codecs.BOM_UTF32_LE, "utf-32"), (codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16"))
_FLAGS = {"true": True, "false": False, "null": None}


class LineError(ValueError):
    def __init__(self, number: int, problem: object) -> None:
        super().__init__(f"line {number}: {problem}")


def objects(stream: IO[bytes]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line number, as soon as its line is complete. Raises LineError."""
    source: Any = stream if hasattr(stream, "peek") else io.BufferedReader(cast(io.RawIOBase, stream))
    text = io.TextIOWrapper(source, _encoding(source.peek(4)[:4]), errors="replace")
    try:
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE + 1), ""), 1):
            if len(line) > MAX_LINE:
                raise LineError(number, f"longer than {MAX_LINE >> 20} MiB")
            if line := line.lstrip("\ufeff").strip():
                yield number, _object(number, line)
    finally:
        if not text.closed:
            text.detach()  # the stream is the caller's to close


def record_call(run: Run, call: object) -> Decision:
    """Judge {"tool", "args", "result", "error"}, with optional "tokens", "seconds", "round" and "kind"."""
    if not isinstance(call, Mapping) or "tool" not in call:
        raise ValueError(f'a tool call is an object with "tool", "args" and "result", not {shown(call)}')
    error = call.get("error")
    return run.record(
        call["tool"],
        call.get("args", call.get("arguments")),
        call.get("result"),
        _FLAGS.get(error.lower(), error) if isinstance(error, str) else error,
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


def _encoding(start: bytes) -> str:
    unmarked = "utf-16-le" if start[1:2] == b"\0" else "utf-16-be" if start[:1] == b"\0" else "utf-8"
    return next((name for mark, name in _MARKS if start.startswith(mark)), unmarked)


def _object(number: int, line: str) -> dict[str, Any]:
    too_deep = LineError(number, f"nested more than {MAX_NESTING} deep")
    try:
        value = json.loads(line)
    except json.JSONDecodeError as error:
        problem = f"not valid JSON at column {error.colno} ({error.msg}); write one object a line"
        raise LineError(number, problem) from None
    except ValueError:
        raise LineError(number, "holds a number too long to read") from None
    except RecursionError:
        raise too_deep from None
    if not isinstance(value, dict):
        raise LineError(number, "not a JSON object; write one object a line")
    level: list[Any] = [value]
    for _ in range(MAX_NESTING):
        children = (child for item in level for child in (item.values() if isinstance(item, dict) else item))
        if not (level := [child for child in children if isinstance(child, dict | list)]):
            return value
    raise too_deep
