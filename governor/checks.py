"""Checks for figures that come from outside. Each returns the value or raises a ValueError naming it."""

import reprlib
import sys

# Larger counts lose precision in a host that reads our JSON with JavaScript.
LARGEST_COUNT = 2**53


def fraction(name: str, value: object, least: int = 0) -> float:
    """A number from `least` to 1."""
    if (number := _number(value)) is None or not least <= number <= 1:
        raise ValueError(f"{name} must be a number from {least} to 1, not {shown(value)}")
    return number


def amount(name: str, value: object) -> float:
    """A finite number, zero or more."""
    if (number := _number(value)) is None or not 0 <= number <= sys.float_info.max:
        raise ValueError(f"{name} must be a finite number, 0 or more, not {shown(value)}")
    return min(number, LARGEST_COUNT)  # so that a sum of them stays finite


def count(name: str, value: object, least: int = 0) -> int:
    """A whole number, `least` or more."""
    if (number := _number(value)) is None or not number.is_integer() or number < least:
        raise ValueError(f"{name} must be a whole number, {least} or more, not {shown(value)}")
    return min(int(number), LARGEST_COUNT)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"{name} must be true or false, not {shown(value)}")
    return value


def shown(value: object) -> str:
    """A value made safe to quote in a one-line message."""
    text = reprlib.repr(value)  # which stops at a few levels, however deep the value is
    return text if len(text) <= 60 else text[:57] + "..."


def _number(value: object) -> float | None:
    if isinstance(value, bool) or not hasattr(value, "__float__"):
        return None
    try:
        return float(value)
    except (OverflowError, TypeError, ValueError):
        return None
