"""Edits a list in YAML where it stands, so that a person's comments, order and layout survive.

Each function raises ValueError on text it cannot follow. Every edit is read back and checked.
"""

import json
from typing import Any

import yaml

from pulse.install.json_text import lookup

_NULL = "tag:yaml.org,2002:null"


def parse(text: str) -> dict[str, Any]:
    try:
        settings = yaml.safe_load(text)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)  # The error's own text quotes the file, keys and all.
        raise ValueError(f"not valid YAML at line {mark.line + 1}" if mark else "not valid YAML") from None
    if not isinstance(settings, dict | None):
        raise ValueError("not a YAML mapping")
    return settings or {}


def listed(text: str, section: str, key: str) -> list[Any]:
    """The list at `section.key`, which is empty if there is none."""
    settings = parse(text)
    items = lookup(settings, section, key)
    if not isinstance(settings.get(section), dict | None) or not isinstance(items, list | None):
        raise ValueError(f"{section}.{key} must be a list")
    return items or []


def add(text: str, section: str, key: str, word: str) -> str:
    """Put a plain word first in the list at `section.key`, unless it is there."""
    items = listed(text, section, key)
    if word in items:
        return text
    return _checked(text, _with_word(text, section, key, word), section, key, [word, *items])


def discard(text: str, section: str, key: str, word: str) -> str:
    while word in (items := listed(text, section, key)):
        index = items.index(word)
        sequence = _member(_member(yaml.compose(text, yaml.SafeLoader), section), key)
        edited = _without_item(text, sequence, index) if sequence else text
        text = _checked(text, edited, section, key, items[:index] + items[index + 1 :])
    return text


def _with_word(text: str, section: str, key: str, word: str) -> str:
    root = yaml.compose(text, yaml.SafeLoader)
    outer = _member(root, section)
    if outer is None and getattr(root, "flow_style", False):
        return _put_first(text, root, f"{json.dumps(section)}: {json.dumps({key: [word]})}")
    if outer is None:
        indent = " " * root.start_mark.column if root and root.tag != _NULL else ""
        lines = (f"{section}:", f"  {key}:", f"    - {word}")
        return (text and text.removesuffix("\n") + "\n") + "".join(f"{indent}{line}\n" for line in lines)
    if outer.tag == _NULL:
        return _replace(text, outer, f"{{{key}: [{word}]}}")
    inner = _member(outer, key)
    if inner is None:
        return _put_first(text, outer, f"{key}: [{word}]")
    if inner.tag == _NULL:
        return _replace(text, inner, f"[{word}]")
    return _put_first(text, inner, word if inner.flow_style else f"- {word}")


def _without_item(text: str, sequence: Any, index: int) -> str:
    item = sequence.value[index]
    head, tail = text[: item.start_mark.index], text[item.end_mark.index :]
    if not sequence.flow_style:
        return head[: head.rfind("\n") + 1] + tail.partition("\n")[2]
    if tail.lstrip().startswith(","):
        return head + tail.lstrip()[1:].lstrip(" ")
    return head.rstrip(" ").removesuffix(",") + tail


def _member(node: Any, key: str) -> Any:
    pairs = node.value if isinstance(node, yaml.MappingNode) else ()
    return {name.value: value for name, value in pairs if isinstance(name, yaml.ScalarNode)}.get(key)


def _put_first(text: str, collection: Any, entry: str) -> str:
    at = collection.start_mark.index
    if collection.flow_style:
        return f"{text[: at + 1]}{entry}{', ' if collection.value else ''}{text[at + 1 :]}"
    return f"{text[:at]}{entry}\n{' ' * collection.start_mark.column}{text[at:]}"


def _replace(text: str, null: Any, value: str) -> str:
    return f"{text[: null.start_mark.index].rstrip(' ')} {value}{text[null.end_mark.index :]}"


def _checked(text: str, edited: str, section: str, key: str, items: list[Any]) -> str:
    """An anchor or a merge key can make an edit in one place mean something in another."""
    wanted = parse(text)
    wanted[section] = {**(wanted.get(section) or {}), key: items}
    try:
        found = parse(edited)
        found[section] = {**(found.get(section) or {}), key: listed(edited, section, key)}
        if found == wanted:
            return edited
    except (ValueError, RecursionError):
        pass
    raise ValueError(f"{section}.{key} cannot be edited safely; write it as a plain list, without anchors")
