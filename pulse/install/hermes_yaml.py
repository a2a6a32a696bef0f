"""Reads Hermes's `config.yaml`, and edits its lists of plugins. Each function raises ValueError.

The file is read as nodes and not as values, so aliases are never expanded however deeply they nest. An edit
rewrites the lines of one entry, because a round trip of the whole file would respell the owner's settings.
"""

import io
import textwrap
import warnings
from collections.abc import Callable
from typing import Any

from ruamel.yaml import YAML, MappingNode, ScalarNode, SequenceNode
from ruamel.yaml.error import ReusedAnchorWarning, YAMLError

_PLUGINS = "plugins"


def scalar(text: str, *path: str) -> str | None:
    """The setting at `path`, as it is spelled."""
    node = _find(_compose(text), *path)
    return str(node.value) if isinstance(node, ScalarNode) else None


def plugins(text: str, key: str) -> list[str]:
    """The names under `plugins.KEY`."""
    section = _find(_compose(text), _PLUGINS)
    names = _find(section, key)
    if not isinstance(section, MappingNode | None) or not isinstance(names, SequenceNode | None):
        raise ValueError(f"{_PLUGINS}.{key} must be a list")
    return [item.value for item in names.value if isinstance(item, ScalarNode)] if names else []


def add_plugin(text: str, key: str, name: str) -> str:
    return text if name in plugins(text, key) else _edit(text, key, lambda names: names.insert(0, name))


def remove_plugin(text: str, key: str, name: str) -> str:
    def remove(names: list[Any]) -> None:
        while name in names:
            names.remove(name)

    return _edit(text, key, remove) if name in plugins(text, key) else text


def _edit(text: str, key: str, change: Callable[[list[Any]], None]) -> str:
    lines = [f"{line}\n" for line in text.removesuffix("\n").split("\n") if text]
    root = _compose("".join(lines))
    section = _find(root, _PLUGINS)
    mapping, path = (section, [key]) if _is_block(section) else (root, [_PLUGINS, key])
    new_entry_line = section.start_mark.line if _is_block(section) else len(lines)
    start, end = _span(mapping, path[0], lines) or (new_entry_line, new_entry_line)
    expected = plugins(text, key)
    change(expected)
    try:
        if not (_is_shared(root, _PLUGINS, text) or _is_shared(section, key, text)):
            first_line = lines[mapping.value[0][0].start_mark.line] if _is_block(mapping) else ""
            indent = first_line.removesuffix(first_line.lstrip())
            entry = textwrap.indent(_round_trip("".join(lines[start:end]), path, change), indent)
            edited = "".join(lines[:start]) + entry + text[len("".join(lines[:end])) :]
            if plugins(edited, key) == expected:
                return edited
    except (YAMLError, ValueError, RecursionError):
        pass
    raise ValueError(f"{_PLUGINS}.{key} cannot be edited safely; write it as a plain list, without anchors")


def _round_trip(entry: str, path: list[str], change: Callable[[list[Any]], None]) -> str:
    yaml, output = YAML(), io.StringIO()
    yaml.preserve_quotes, yaml.width = True, 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    entry = textwrap.dedent(entry)
    document: Any = yaml.load(entry) or {}
    parent = document
    for key in path:
        if parent.get(key) is None:
            parent[key] = [] if key == path[-1] else {}
        parent = parent[key]
    change(parent)
    if not parent:
        parent.fa.set_flow_style()  # An empty list can only be written as [].
    yaml.dump(document, output)
    # ruamel.yaml ties a comment to the item above it, and drops the two together.
    comments = (line for line in entry.split("\n") if line.lstrip().startswith("#"))
    return output.getvalue() + "".join(f"{c}\n" for c in comments if c.strip() not in output.getvalue())


def _span(mapping: Any, key: str, lines: list[str]) -> tuple[int, int] | None:
    """The lines of an entry, less the comments after it. In a `{...}` mapping, those of the whole mapping."""
    if mapping is None:
        return None
    if not _is_block(mapping):
        return mapping.start_mark.line, mapping.end_mark.line + 1
    starts = [name.start_mark.line for name, _ in mapping.value] + [mapping.end_mark.line]
    index = {str(name.value): index for index, (name, _) in enumerate(_entries(mapping))}.get(key)
    if index is None:
        return None
    start, end = starts[index : index + 2]
    while lines[end - 1].lstrip()[:1] in ("", "#"):
        end -= 1
    return start, end


def _is_block(node: Any) -> bool:
    return isinstance(node, MappingNode) and not node.flow_style


def _is_shared(mapping: Any, key: str, text: str) -> bool:
    """Whether an alias or a merge key makes this value some other setting's too."""
    node = _find(mapping, key)
    if node is None:
        return False
    is_merged_in = all(value is not node for _, value in mapping.value)
    return is_merged_in or bool(node.anchor and f"*{node.anchor}" in text)


def _compose(text: str) -> Any:
    try:
        with warnings.catch_warnings(action="ignore", category=ReusedAnchorWarning):
            root = YAML(typ="safe", pure=True).compose(text)
    except (YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)  # The error's own text quotes the file, keys and all.
        raise ValueError(f"not valid YAML at line {mark.line + 1}" if mark else "not valid YAML") from None
    if not isinstance(_find(root), MappingNode | None):
        raise ValueError("not a YAML mapping")
    return _find(root)


def _find(node: Any, *path: str) -> Any:
    """The node at `path`, or None if it is missing or null."""
    for key in path:
        node = _value_of(node, key)
    return None if node is None or node.tag == "tag:yaml.org,2002:null" else node


def _value_of(mapping: Any, key: str) -> Any:
    """As Hermes reads it: the last of a repeated key wins, and `<<` brings in the keys of other mappings."""
    waiting, seen = [mapping], set()
    while waiting:
        if (node := waiting.pop()) in seen:
            continue
        seen.add(node)
        values = {name.value: value for name, value in _entries(node)}
        if key in values:
            return values[key]
        if merged := values.get("<<"):
            waiting += reversed(merged.value) if isinstance(merged, SequenceNode) else [merged]
    return None


def _entries(node: Any) -> list[tuple[Any, Any]]:
    entries = node.value if isinstance(node, MappingNode) else []
    if not all(isinstance(name, ScalarNode) for name, _ in entries):
        raise ValueError(f"a key near line {node.start_mark.line + 1} is not plain text")
    return list(entries)
