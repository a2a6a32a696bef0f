"""What a caller passes in, made safe to use: figures are checked, and anything else becomes bounded text."""

import json
import re
import reprlib
import sys
from math import nan
from typing import Any
from zlib import crc32

# Larger counts lose precision in a host that reads our JSON with JavaScript.
_LARGEST_COUNT = 2**53
# Only this many characters at each end of a text are read, which bounds the cost. The middle is replaced by
# its digest, so a difference there always makes the text a new one.
_KEPT_END = 4096
# The middle is digested in pieces of this size, so that a huge text is never copied whole.
_PIECE = 2**20
# Items kept at each end of a long list, in the same way.
_KEPT_ITEMS = 1000
# A marker that a host puts around untrusted text, with a new random id each time: <<<CONTENT id="9f6a">>>.
_WRAPPER = r"<<<\w{1,64} id=[\\\"\w-]{1,80}>>>"


def check_fraction(name: str, value: object, least: int = 0) -> float:
    if not least <= (number := _number(value)) <= 1:
        raise ValueError(f"{name} must be a number from {least} to 1, not {shown(value)}")
    return number


def check_amount(name: str, value: object) -> float:
    if not 0 <= (number := _number(value)) <= sys.float_info.max:
        raise ValueError(f"{name} must be a finite number, 0 or more, not {shown(value)}")
    return min(number, _LARGEST_COUNT)  # so that a sum of them stays finite


def check_count(name: str, value: object, least: int = 0) -> int:
    if not (number := _number(value)).is_integer() or number < least:
        raise ValueError(f"{name} must be a whole number, {least} or more, not {shown(value)}")
    return min(int(number), _LARGEST_COUNT)


def _number(value: Any) -> float:
    """The value as a float. What is not a number becomes NaN, which passes no check."""
    try:
        return float(value) if hasattr(value, "__float__") and not isinstance(value, bool) else nan
    except (OverflowError, TypeError, ValueError):
        return nan


def shown(value: object) -> str:
    """A value made safe to quote in a one-line message."""
    text = reprlib.repr(value)  # which stops at a few levels, however deep the value is
    return text if len(text) <= 60 else text[:57] + "..."


def digest(text: str, start: int = 0) -> int:
    """32 bits are enough: a collision costs a working run one stalled step, and hashlib is slow to import."""
    return crc32(text.encode("utf-8", "backslashreplace"), start)


def as_text(value: object) -> str:
    """Any value as a text of bounded length. Equal values give equal texts."""
    if value is None or isinstance(value, str):
        return _abridged(value or "")
    try:
        text = _json(_abridged_copy(value))
    except (TypeError, ValueError, RecursionError):  # keys that do not sort, or a cycle
        try:
            text = repr(value)
        except RecursionError:
            raise ValueError("a tool's arguments or result are nested too deeply to read") from None
    return _abridged(text)


def _abridged(text: str) -> str:
    if len(text) <= 3 * _KEPT_END:
        return text
    # Cut at line ends where there are any, so that a longer duration near the top does not shift the middle.
    ends = ("\n", "\\n", ",")
    start = next((at for end in ends if (at := text.rfind(end, _KEPT_END // 2, _KEPT_END)) > 0), _KEPT_END)
    stop = next((at for end in ends if (at := text.find(end, -_KEPT_END, -_KEPT_END // 2)) > 0), None)
    stop = stop or len(text) - _KEPT_END
    middle = 0
    for at in range(start, stop, _PIECE):
        middle = digest(without_wrappers(text[at : min(at + _PIECE, stop)]), middle)
    return f"{text[:start]} {_in_letters(middle)} {text[stop:]}"


def _in_letters(number: int) -> str:
    """A digest spelt as a word, so that it is not taken for a counter."""
    return str(number).translate(str.maketrans("0123456789", "ghijklmnop"))


def without_wrappers(text: str) -> str:
    return re.sub(_WRAPPER, "", text) if "<<<" in text else text


def _abridged_copy(value: object) -> object:
    """A copy with its long texts and long lists abridged, so that writing it out takes little memory."""
    if isinstance(value, list) and len(value) > 3 * _KEPT_ITEMS:
        middle, stop = 0, len(value) - _KEPT_ITEMS
        for at in range(_KEPT_ITEMS, stop, _KEPT_ITEMS):
            middle = digest(_json(value[at : min(at + _KEPT_ITEMS, stop)]), middle)
        value = [*value[:_KEPT_ITEMS], _in_letters(middle), *value[stop:]]
    if isinstance(value, dict):
        return {key: _abridged_copy(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_abridged_copy, value))
    return _abridged(value) if isinstance(value, str) else value


def _plain(value: object) -> object:
    """An object's content. The default repr is only an address, and a set's order changes by process."""
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    has_repr = type(value).__repr__ is not object.__repr__
    return repr(value) if has_repr else getattr(value, "__dict__", None) or repr(value)


_json = json.JSONEncoder(sort_keys=True, ensure_ascii=False, default=_plain).encode
