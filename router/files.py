"""Read the JSON files that the command line names."""

import json
import os
import sys
from typing import Any

from .fields import InputError

# Far above a long conversation with its pasted logs.
MAX_BYTES = 16 * 1024 * 1024
MAX_NESTING = 100


def read_json(path: str) -> Any:
    """A file, or stdin for `-`, in UTF-8, UTF-16 or UTF-32, with or without a byte-order mark."""
    name = "stdin" if path == "-" else path
    try:
        if path == "-":
            return _parse(sys.stdin.buffer.read(MAX_BYTES + 1) if sys.stdin else b"")
        with open(os.path.expanduser(path), "rb") as file:
            return _parse(file.read(MAX_BYTES + 1))
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{name}: not UTF-8 or UTF-16 text; save it as UTF-8") from None
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{name}: not valid JSON at {where}: {_cause(error)}") from None
    except RecursionError:
        raise InputError(f"{name}: nested more than {MAX_NESTING} deep") from None
    except ValueError as error:
        raise InputError(f"{name}: {error}") from None


def read_payload(path: str | None, message: str | None) -> dict[str, Any]:
    """The payload in `path`, with `message` laid over it. Stdin is read only when neither is given."""
    if path is None and message is None:
        if sys.stdin and sys.stdin.isatty():
            raise InputError("message is missing: pass --message TEXT, or a JSON payload on stdin")
        path = "-"
    payload = {} if path is None else read_json(path)
    if not isinstance(payload, dict):
        raise InputError('the payload must be a JSON object, such as {"message": "..."}')
    return payload if message is None else {**payload, "message": message}


def _parse(data: bytes) -> Any:
    if len(data) > MAX_BYTES:
        raise ValueError(f"larger than {MAX_BYTES >> 20} MiB")
    if not data.strip():
        raise ValueError('empty, where JSON such as {"message": "..."} was expected')
    value = json.loads(data, strict=False)  # a message pasted into a file often keeps its line breaks
    _check_depth(value, MAX_NESTING)
    return value


def _check_depth(value: object, allowed: int) -> None:
    if isinstance(value, dict | list):
        if not allowed:
            raise RecursionError
        for member in value.values() if isinstance(value, dict) else value:
            _check_depth(member, allowed - 1)


def _cause(error: json.JSONDecodeError) -> str:
    """Name the usual mistakes in a typed or pasted file, which `json` reports only as "Expecting value"."""
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if rest.startswith("```"):
        return "remove the Markdown fence"
    if rest.startswith(("//", "/*", "#")):
        return "JSON allows no comments"
    if before.endswith(",") and rest.startswith(("}", "]")):
        return "a trailing comma comes before this"
    return error.msg.removesuffix(" at")
