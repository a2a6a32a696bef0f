"""Read the JSON that a caller hands in, and check it one field at a time."""

import json
import os
import sys
from collections.abc import Mapping
from math import isfinite
from typing import Any

# In seconds this is the year 5138, so a larger time is in milliseconds, as JavaScript gives it.
_MILLISECONDS_FROM = 1e11
# Far above a long conversation with its pasted logs.
MAX_BYTES = 16 * 1024 * 1024


class InputError(ValueError):
    """The payload cannot be used. The message is one line that names the field and the fix."""


class Fields:
    """A JSON object, with its path for error messages. A null field counts as an absent one."""

    def __init__(self, value: object, name: str) -> None:
        if value is not None and not isinstance(value, Mapping):
            raise InputError(f"{name or 'the payload'} must be a JSON object, not {_kind(value)}")
        self._values: Mapping[str, Any] = value or {}
        self._name = name

    def __bool__(self) -> bool:
        return bool(self._values)

    def get(self, key: str) -> object:
        return self._values.get(key)

    def child(self, key: str) -> "Fields":
        return Fields(self.get(key), self.name_of(key))

    def name_of(self, key: str) -> str:
        return f"{self._name}.{key}" if self._name else key

    def text(self, key: str) -> str:
        value = self.get(key)
        if value is not None and not isinstance(value, str):
            raise self._error(key, "a string")
        return value or ""

    def items(self, key: str) -> list[object]:
        value = self.get(key)
        if value is not None and not isinstance(value, list | tuple):
            raise self._error(key, "an array")
        return list(value or ())

    def flag(self, key: str) -> bool:
        value = self.get(key)
        if isinstance(value, str):
            value = {"true": True, "false": False, "1": True, "0": False}.get(value.strip().lower(), value)
        if value not in (None, True, False):
            raise self._error(key, "true or false")
        return bool(value)

    def number(self, key: str, default: float = 0.0) -> float:
        """A count or a duration, quoted or not. Clock skew can make one negative, which reads as zero."""
        if self.get(key) is None:
            return default
        if (number := _finite(self.get(key))) is None:
            raise self._error(key, "a finite number")
        return max(0.0, number)

    def share(self, key: str, default: float = 0.0) -> float:
        """A number, clamped between 0 and 1."""
        return min(1.0, self.number(key, default))

    def probability(self, key: str) -> float:
        """Unlike `share`, this refuses what is out of range, which is probably a logit or a percentage."""
        if self.get(key) is None:
            return 0.0
        if (number := _finite(self.get(key))) is None or not 0 <= number <= 1:
            raise self._error(key, "a number from 0 to 1")
        return number

    def time(self, key: str, *aliases: str) -> float | None:
        """Unix seconds. An alias that holds no time is ignored, as the host may mean something else by it."""
        if self.get(key) is None:
            return next((time for name in aliases if (time := _seconds(self.get(name))) is not None), None)
        if (time := _seconds(self.get(key))) is None:
            raise self._error(key, "seconds since 1970 or a time like 2026-01-31T09:30:00Z")
        return time

    def require_version(self, newest: int) -> None:
        if (version := self.number("version")) > newest:
            raise InputError(f"{self._name} has version {version:g}; this router reads {newest}, so upgrade")

    def _error(self, key: str, wanted: str) -> InputError:
        return InputError(f"{self.name_of(key)} must be {wanted}, not {_kind(self.get(key))}")


def _finite(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if isfinite(number) else None


def _seconds(value: object) -> float | None:
    """Unix time, or ISO 8601, which is UTC unless it says otherwise."""
    if (number := _finite(value)) is not None:
        return number / 1000 if _MILLISECONDS_FROM <= number < 1000 * _MILLISECONDS_FROM else number
    if not isinstance(value, str):
        return None
    from datetime import UTC, datetime

    try:
        moment = datetime.fromisoformat(value.strip())
    except ValueError:
        return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _kind(value: object) -> str:
    """Describe the value without quoting it, as it may be chat text and the error may be logged."""
    if isinstance(value, bool | float):
        return str(value).lower()
    kinds = {str: "this text", int: "this number", list: "an array", dict: "an object"}
    return kinds.get(type(value), type(value).__name__)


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
        raise InputError(f"{name}: nested too deeply to read") from None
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
    return json.loads(data, strict=False)  # a message pasted into a file often keeps its line breaks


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
