"""Checks for values that arrive as JSON. Each returns the clean value or raises ValueError."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar

T = TypeVar("T")
Check = Callable[[Any], T]

_FLAGS = {
    "true": True,
    "yes": True,
    "on": True,
    "1": True,
    "false": False,
    "no": False,
    "off": False,
    "0": False,
}


class ValidationError(ValueError):
    """A bad value, and the dotted key under which it was found."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f"{key} {problem}")
        self.key, self.problem = key, problem


def under(key: str, check: Check[T], value: Any) -> T:
    """Run a check, and name `key` if it fails."""
    try:
        return check(value)
    except ValidationError as error:
        raise ValidationError(f"{key}.{error.key}", error.problem) from None
    except ValueError as error:
        raise ValidationError(key, str(error)) from None


def field(fields: Mapping[str, Any], key: str, check: Check[T], default: T) -> T:
    """A checked field that may be absent or null."""
    value = fields.get(key)
    return default if value is None else under(key, check, value)


def required(fields: Mapping[str, Any], key: str, check: Check[T]) -> T:
    if fields.get(key) is None:
        raise ValidationError(key, "is missing")
    return under(key, check, fields[key])


def text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("must be text in quotes")
    return value


def identifier(value: Any) -> str:
    """An id in its one spelling, whether it came as a number or as text, padded or decomposed."""
    if type(value) is int or (type(value) is float and value.is_integer()):
        return str(int(value))
    if not isinstance(value, str | bytes | int | float | list | dict | None):
        value = str(value)  # From Python, such as a UUID.
    name = text(value).strip()
    if name.isascii():
        return name
    from unicodedata import normalize

    return normalize("NFC", encodable(name))


def encodable(value: str) -> str:
    """Without the lone surrogates that bad bytes in an argument or a JSON escape leave behind."""
    return value.encode(errors="replace").decode()


def flag(value: Any) -> bool:
    answer = _FLAGS.get(str(value).strip().lower())
    if answer is None:
        raise ValueError("must be true or false")
    return answer


def number(low: float, high: float) -> Check[float]:
    def check(value: Any) -> float:
        try:
            if not isinstance(value, bool) and low <= float(value) <= high:
                return float(value)
        except (TypeError, ValueError, OverflowError):
            pass
        raise ValueError(f"must be a number from {low:g} to {high:g}")

    return check


def whole(low: int = 0, high: int = 2**53) -> Check[int]:
    in_range = number(low, high)

    def check(value: Any) -> int:
        result = in_range(value)
        if not result.is_integer():
            raise ValueError("must be a whole number")
        return int(result)

    return check


def one_of(names: Collection[str]) -> Check[str]:
    def check(value: Any) -> str:
        name = str(value).strip().lower()
        if name not in names:
            raise ValueError(f"must be one of {', '.join(names)}, not {value!r:.40}")
        return name

    return check


def list_of(check: Check[T]) -> Check[tuple[T, ...]]:
    def check_all(value: Any) -> tuple[T, ...]:
        if not isinstance(value, list | tuple):
            raise ValueError("must be a list")
        return tuple(under(str(index), check, item) for index, item in enumerate(value))

    return check_all


def mapping(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError("must be a JSON object")
    return value


def table_of(check: Check[T]) -> Check[dict[str, T]]:
    """An object with keys of the writer's choosing."""
    return lambda value: {key: under(key[:40], check, item) for key, item in mapping(value).items()}


def lookup(value: Any, *path: str) -> Any:
    """What parsed JSON holds at `path`, or None."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value
