"""Bytes as people really save them, turned into text and JSON. Each function raises ValueError."""

import json
import re
from typing import Any

# Far above any real file or payload, and far below the interpreter's recursion limit.
MAX_NESTING = 100

# An unclosed string or comment runs to the end, which keeps the scan linear.
_STRING = r'("(?:[^"\\]|\\.)*+"?)'
_COMMENT = r"//[^\n]*|#[^\n]*|/\*.*?(?:\*/|\Z)"
_TRAILING_COMMA = r",(?=\s*+[}\]])"


def decode(data: bytes, errors: str = "strict") -> str:
    """UTF-8, UTF-16 or UTF-32 text, without its byte-order mark and with Unix line ends."""
    encoding = json.detect_encoding(data)
    try:
        text = data.decode(encoding, errors)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not {error.encoding.upper()} text; save it as UTF-8") from None
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def parse_json(text: str) -> Any:
    """Strict JSON, no deeper than MAX_NESTING."""
    try:
        value = json.loads(text)
        too_deep = text.count("{") + text.count("[") > MAX_NESTING and _is_too_deep(value)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}" if "\n" in text else f"column {error.colno}"
        raise ValueError(f"not valid JSON at {where}: {error.msg.removesuffix(' at')}") from None
    except RecursionError:
        too_deep = True
    if too_deep:
        raise ValueError(f"nested more than {MAX_NESTING} deep")
    return value


def parse_typed_json(text: str) -> Any:
    """JSON as it is typed: comments and trailing commas are allowed."""
    try:
        return parse_json(text)
    except ValueError:
        return parse_json(_blank_out(_TRAILING_COMMA, _blank_out(_COMMENT, text)))


def _blank_out(pattern: str, text: str) -> str:
    """Blank `pattern` outside strings. Everything keeps its place, so errors name the right line."""
    return re.sub(f"{_STRING}|{pattern}", lambda m: m[1] or re.sub(".", " ", m[0]), text, flags=re.DOTALL)


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        level = [item for item in level if isinstance(item, dict | list)]
        if not level:
            return False
        level = [child for item in level for child in (item.values() if isinstance(item, dict) else item)]
    return True
