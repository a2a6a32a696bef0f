"""Turns bytes as people really save them into text, JSON and checked values. A bad one raises ValueError."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

from pulse.base.clock import parse_time, stamp

T = TypeVar("T")
Check = Callable[[Any], T]
# A field of a record that is stored in ISO 8601.
Time = Annotated[float, parse_time, stamp]

_YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")

# An unclosed string or comment runs to the end, which keeps the scan linear.
_STRING = r'("(?:[^"\\]|\\.)*+"?)'
_COMMENT = r"//[^\n]*|#[^\n]*|/\*.*?(?:\*/|\Z)"
_TRAILING_COMMA = r",(?=\s*+[}\]])"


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
    except RecursionError:
        raise ValidationError(key, "is nested too deep") from None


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
    word = str(value).strip().lower()
    if word not in _YES + _NO:
        raise ValueError("must be true or false")
    return word in _YES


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


def table_of(check: Check[T], known: Collection[str] | None = None) -> Check[dict[str, T]]:
    """An object with keys of the writer's choosing. With `known`, any other key is dropped."""
    return lambda value: {
        key: under(key[:40], check, item)
        for key, item in mapping(value).items()
        if known is None or key in known
    }


def lookup(value: Any, *path: str) -> Any:
    """What parsed JSON holds at `path`, or None."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


# A sum of counts, each of which may be as large as JSON allows.
Tokens = Annotated[int, whole(0, 2**80)]


class Key(str):
    """In a field's annotation: its key in JSON, where that is not the field's name."""


def record(kind: Callable[..., T], **defaults: Any) -> Check[T]:
    """Reads a NamedTuple from a JSON object, checking each field by its annotation.

    `Annotated[type, check]` names a check of its own. After the check may come a `Key`, and a function that
    writes the value. A field must be there unless it may be None, or has a default in the type or in
    `defaults`. Unknown keys are ignored.
    """

    def check(value: Any) -> T:
        fields, (checks, fallbacks) = mapping(value), _layout(kind)
        values = {**fallbacks, **defaults}
        for name, key, check_field in checks:
            if fields.get(key) is not None:
                values[name] = under(key, check_field, fields[key])
            elif name not in values:
                raise ValidationError(key, "is missing")
        return kind(**values)

    return check


def record_json(value: Any, places: int | None = None) -> Any:
    """What `record` reads back. Records within it become objects too. Floats are rounded to `places`."""
    if hasattr(value, "_fields"):
        return {
            key: write(item) if write and item is not None else record_json(item, places)
            for (key, write), item in zip(_writing(value.__class__).values(), value, strict=True)
        }
    if isinstance(value, dict):
        return {key: record_json(item, places) for key, item in value.items()}
    if isinstance(value, tuple):
        return [record_json(item, places) for item in value]
    if isinstance(value, float) and places is not None:
        return round(value, places) + 0.0  # The sum turns -0.0 into 0.0.
    return value


@cache
def _layout(kind: Any) -> tuple[list[tuple[str, str, Check[Any]]], dict[str, Any]]:
    """The name, key and check of each field of a NamedTuple, and its defaults."""
    hints = kind.__annotations__
    checks = [(name, key, _check_for(hints[name])) for name, (key, _) in _writing(kind).items()]
    optional = {name: None for name, hint in hints.items() if NoneType in get_args(hint)}
    return checks, {**optional, **kind._field_defaults}


@cache
def _writing(kind: Any) -> dict[str, tuple[str, Callable[[Any], Any] | None]]:
    """For each field of a NamedTuple, its key, and the function that writes it if it names one."""
    fields = {}
    for name, hint in kind.__annotations__.items():
        if get_origin(hint) is Union:
            hint = get_args(hint)[0]
        after_check = get_args(hint)[2:] if get_origin(hint) is Annotated else ()
        key = next((note for note in after_check if isinstance(note, Key)), name)
        fields[name] = key, next(filter(callable, after_check), None)
    return fields


def _check_for(hint: Any) -> Check[Any]:
    origin, parts = get_origin(hint), get_args(hint)
    if origin is Annotated:
        own: Check[Any] = parts[1]
        return own
    if origin in (Union, UnionType):  # Always written `X | None`.
        return _check_for(parts[0])
    if origin is tuple:
        return list_of(_check_for(parts[0]))
    if origin is Mapping:
        return table_of(_check_for(parts[1]))
    plain: dict[type, Check[Any]] = {str: text, bool: flag, int: whole(), float: number(0, 1e12)}
    return plain.get(hint) or record(hint)


def decode(data: bytes, errors: str = "strict") -> str:
    """UTF-8, UTF-16 or UTF-32 text, without its byte-order mark and with Unix line ends."""
    if errors == "strict" and data and not data.strip(b"\0"):
        raise ValueError("holds only zero bytes, as a crash can leave a file")
    encoding = json.detect_encoding(data)
    try:
        text = data.decode(encoding, errors)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not {error.encoding.upper()} text; save it as UTF-8") from None
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def parse_json(text: str, make_object: Callable[[list[tuple[str, Any]]], Any] | None = None) -> Any:
    try:
        return json.loads(text, object_pairs_hook=make_object)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}" if "\n" in text else f"column {error.colno}"
        raise ValueError(f"not valid JSON at {where}: {error.msg.removesuffix(' at')}") from None
    except RecursionError:
        raise ValueError("nested too deep") from None


def parse_typed_json(text: str) -> Any:
    """JSON as it is typed: comments and trailing commas are allowed, and a section may come twice."""
    try:
        return parse_json(text, _joined)
    except ValueError:
        return parse_json(_blank_out(_TRAILING_COMMA, _blank_out(_COMMENT, text)), _joined)


def _joined(members: list[tuple[str, Any]]) -> dict[str, Any]:
    """Two objects under the same key become one. Of any other two values, the later stands."""
    joined: dict[str, Any] = {}
    for key, value in members:
        earlier = joined.get(key)
        are_objects = isinstance(earlier, dict) and isinstance(value, dict)
        joined[key] = _joined([*joined[key].items(), *value.items()]) if are_objects else value
    return joined


def _blank_out(pattern: str, text: str) -> str:
    """Blank `pattern` outside strings. Everything keeps its place, so errors name the right line."""
    return re.sub(f"{_STRING}|{pattern}", lambda m: m[1] or re.sub(".", " ", m[0]), text, flags=re.DOTALL)
