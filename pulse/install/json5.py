"""Edits OpenClaw's JSON5 where it stands, so that a person's comments, order and layout survive.

Each function takes text and a path of keys and indexes, and raises ValueError on text it cannot follow.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

KeyPath = Sequence[str | int]

_GAP = re.compile(r"(?:[\s\ufeff]+|//[^\n]*|/\*.*?\*/)*+", re.DOTALL)
_STRING = re.compile(r""" "(?:[^"\\\n]|\\.)*+" | '(?:[^'\\\n]|\\.)*+' """, re.DOTALL | re.VERBOSE)
_NAME = re.compile(r"(?!\d)[\w$]+")
_NUMBER = re.compile(r"[+-]?(?:0[xX][0-9a-fA-F]+|Infinity|NaN|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "0": "\0", "\n": ""}
_WORDS = {"true": True, "false": False, "null": None}


class _Node(NamedTuple):
    """A value at `start:end`. As a member it begins at `lead`, with its key, and may have a `comma` after."""

    value: Any
    start: int
    end: int
    members: dict[str | int, "_Node"]
    lead: int = 0
    comma: int | None = None


def parse(text: str) -> Any:
    return _root(text).value


def put(text: str, path: KeyPath, value: Any) -> str:
    """Set a value, making any object on the way to it."""
    *_, node = trail = list(_trail(text, path))
    missing = path[len(trail) - 1 :]
    for key in reversed(missing[1:]):
        value = {key: value}
    if not missing:
        return text if node.value == value else _replace(text, node, value)
    if node.value is None:
        return _replace(text, node, {missing[0]: value})
    if not isinstance(node.value, dict):
        raise ValueError(f"{_dotted(path[: len(trail) - 1])} must be an object")
    return _insert(text, node, f"{json.dumps(missing[0])}: ", value)


def append(text: str, path: KeyPath, item: Any) -> str:
    """Add to the end of a list, making the list if need be."""
    *_, node = trail = list(_trail(text, path))
    if len(trail) <= len(path) or node.value is None:
        return put(text, path, [item])
    if not isinstance(node.value, list):
        raise ValueError(f"{_dotted(path)} must be a list")
    return _insert(text, node, "", item)


def remove(text: str, path: KeyPath) -> str:
    """Remove a member if it is there, and with it each container that it leaves empty."""
    trail = list(_trail(text, path))
    if len(trail) <= len(path):
        return text
    *_, parent, node = trail
    inside = text[parent.start + 1 : node.lead] + text[(node.comma or node.end - 1) + 1 : parent.end - 1]
    if not inside.strip():
        return remove(text, path[:-1]) if path[:-1] else _replace(text, parent, {})

    start = len(text[: node.lead].rstrip(" \t"))
    rest = text[node.end : node.comma] + text[node.comma + 1 :] if node.comma else text[node.end :]
    if text[start - 1] == "\n":  # It had a line to itself, unless something follows it there.
        start = start - 1 if rest.startswith("\n") else node.lead
    before = [other.comma for other in parent.members.values() if other.end <= node.lead]
    if node.comma is None and (comma := max(filter(None, before), default=None)):
        return text[:comma] + text[comma + 1 : start] + rest
    return text[:start] + rest


def _trail(text: str, path: KeyPath) -> Iterator[_Node]:
    """The root, and each node along `path` as far as it leads."""
    node = _root(text)
    yield node
    for key in path:
        if key not in node.members:
            return
        node = node.members[key]
        yield node


def _replace(text: str, node: _Node, value: Any) -> str:
    return text[: node.start] + _written(text, value, _indent_at(text, node.start)) + text[node.end :]


def _insert(text: str, parent: _Node, label: str, value: Any) -> str:
    """Add a last member, in the manner of the one before it."""
    last = max(parent.members.values(), key=lambda member: member.end, default=None)
    close = parent.end - 1
    end = len(text[:close].rstrip())
    comma = "," if last and last.comma else ""
    if last and "\n" not in text[parent.start : close]:
        addition = f" {label}{json.dumps(value, ensure_ascii=False)}{comma}"
    else:
        outer = _indent_at(text, parent.start)
        indent = _indent_at(text, last.lead) if last else outer + _indent_step(text)
        addition = f"\n{indent}{label}{_written(text, value, indent)}{comma}"
        if "\n" not in text[end:close]:
            addition += f"\n{outer}"
    head = f"{text[: last.end]},{text[last.end : end]}" if last and not comma else text[:end]
    return head + addition + text[end:]


def _written(text: str, value: Any, indent: str) -> str:
    return json.dumps(value, indent=_indent_step(text), ensure_ascii=False).replace("\n", f"\n{indent}")


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _indent_step(text: str) -> str:
    first = re.search(r"""\n([ \t]+)[\w"']""", text)
    return first[1] if first else "  "


def _dotted(path: KeyPath) -> str:
    return ".".join(map(str, path)) or "the file"


def _root(text: str) -> _Node:
    node = _read(text, _skip(text, 0))
    if (end := _skip(text, node.end)) < len(text):
        raise _unexpected(text, end)
    return node


def _read(text: str, start: int) -> _Node:
    if text.startswith(("{", "["), start):
        return _read_container(text, start)
    if found := _STRING.match(text, start):
        return _Node(_unquoted(found[0]), start, found.end(), {})
    if found := _NUMBER.match(text, start):
        number = int(found[0], 16) if "x" in found[0].lower() else float(found[0])
        return _Node(number, start, found.end(), {})
    if (found := _NAME.match(text, start)) and found[0] in _WORDS:
        return _Node(_WORDS[found[0]], start, found.end(), {})
    raise _unexpected(text, start)


def _read_container(text: str, start: int) -> _Node:
    close = "}" if text[start] == "{" else "]"
    members: dict[str | int, _Node] = {}
    at = _skip(text, start + 1)
    while not text.startswith(close, at):
        key, value_at = _read_key(text, at) if close == "}" else (len(members), at)
        member = _read(text, value_at)._replace(lead=at)
        at = _skip(text, member.end)
        if text.startswith(",", at):
            member, at = member._replace(comma=at), _skip(text, at + 1)
        elif not text.startswith(close, at):
            raise _unexpected(text, at)
        members[key] = member
    values = {key: member.value for key, member in members.items()}
    return _Node(values if close == "}" else list(values.values()), start, at + 1, members)


def _read_key(text: str, start: int) -> tuple[str | int, int]:
    """A key, and where its value begins."""
    found = _STRING.match(text, start) or _NAME.match(text, start)
    colon = _skip(text, found.end()) if found else start
    if not found or not text.startswith(":", colon):
        raise _unexpected(text, colon)
    return _unquoted(found[0]) if found.re is _STRING else found[0], _skip(text, colon + 1)


def _unquoted(string: str) -> str:
    def meaning(escape: re.Match[str]) -> str:
        code = escape[1] or escape[2]
        return chr(int(code, 16)) if code else _ESCAPED.get(escape[3], escape[3])

    # Through UTF-16, which joins the two halves of an escaped emoji.
    return _ESCAPE.sub(meaning, string[1:-1]).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _skip(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _unexpected(text: str, position: int) -> ValueError:
    """Names the place and not the text, which may be a key."""
    line, column = text.count("\n", 0, position) + 1, position - text.rfind("\n", 0, position)
    return ValueError(f"not valid JSON5 at line {line}, column {column}")
