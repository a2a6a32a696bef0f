"""Check the JSON that a caller hands in, one field at a time."""

from collections.abc import Callable, Mapping
from math import isfinite
from typing import Any, TypeVar

T = TypeVar("T")

# In seconds this is the year 5138, so a larger time is in milliseconds, as JavaScript gives it.
_MILLISECONDS_FROM = 1e11


class InputError(ValueError):
    """The payload cannot be used. The message is one line that names the field and the fix."""


class Fields(dict[str, Any]):
    """A JSON object, with its path for error messages. A null field counts as an absent one."""

    def __init__(self, value: object, path: str = "") -> None:
        if not isinstance(value, Mapping | None):
            raise InputError(f"{path or 'the payload'} must be a JSON object, not {_kind(value)}")
        super().__init__(value or {})
        self._prefix = path and f"{path}."

    def child(self, key: str) -> "Fields":
        return Fields(self.get(key), self._prefix + key)

    def text(self, key: str) -> str:
        return self._read(key, lambda value: value if isinstance(value, str) else None, "a string") or ""

    def array(self, key: str) -> list[object]:
        found = self._read(key, lambda value: value if isinstance(value, list | tuple) else None, "an array")
        return list(found or ())

    def flag(self, key: str, default: bool = False) -> bool:
        flag = self._read(key, _flag, "true or false")
        return default if flag is None else flag

    def number(self, key: str, default: float = 0.0) -> float:
        """A count or a duration, quoted or not. Clock skew can make one negative, which reads as zero."""
        number = self._read(key, _finite, "a finite number")
        return default if number is None else max(0.0, number)

    def share(self, key: str, default: float = 0.0) -> float:
        """A number, clamped between 0 and 1."""
        return min(1.0, self.number(key, default))

    def probability(self, key: str) -> float:
        """Unlike `share`, this refuses what is out of range, which is probably a logit or a percentage."""
        return self._read(key, _probability, "a number from 0 to 1") or 0.0

    def time(self, key: str, *aliases: str) -> float | None:
        """Unix seconds. An alias that holds no time is ignored, as the host may mean something else by it."""
        times = [self._read(key, _seconds, "seconds since 1970 or a time like 2026-01-31T09:30:00Z")]
        times += [_seconds(self.get(alias)) for alias in aliases]
        return next((time for time in times if time is not None), None)

    def require_version(self, newest: int) -> None:
        if (version := self.number("version")) > newest:
            raise InputError(f"{self._prefix}version is {version:g}; this router reads {newest}, so upgrade")

    def _read(self, key: str, convert: Callable[[object], T | None], wanted: str) -> T | None:
        """None for an absent field. `convert` gives None for a value that it refuses."""
        if (value := self.get(key)) is None:
            return None
        if (converted := convert(value)) is None:
            raise InputError(f"{self._prefix}{key} must be {wanted}, not {_kind(value)}")
        return converted


def _flag(value: object) -> bool | None:
    if isinstance(value, str):
        return {"true": True, "false": False, "1": True, "0": False}.get(value.strip().lower())
    return bool(value) if value in (True, False) else None


def _finite(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if isfinite(number) else None


def _probability(value: object) -> float | None:
    number = _finite(value)
    return number if number is not None and 0 <= number <= 1 else None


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
