"""Tells writes, waits and reads apart, and decides when two calls are the same call."""

import json
import re
from collections.abc import Mapping
from typing import NamedTuple

from . import vocabulary
from .checks import shown
from .fingerprint import as_text

KINDS = ("read", "write", "wait")
# Real tool names are under 100 characters.
MAX_NAME = 256
# A tool's name and its action come within this many characters of a call's text.
_OPENING = 80


class Call(NamedTuple):
    kind: str  # read, write or wait
    text: str  # the tool and its arguments, less whatever is cosmetic

    @property
    def asks_status(self) -> bool:
        return self.kind == "read" and "status" in self.text.partition(" ")[0].lower()

    @property
    def nudges(self) -> bool:
        return self.kind == "write" and any(cue in self.text[:_OPENING].lower() for cue in vocabulary.NUDGES)


class Kinds:
    """The shipped tables, under an owner's own entries."""

    def __init__(self, tools: Mapping[str, str] | None, commands: Mapping[str, str] | None) -> None:
        self._own_tools = {_words(name): kind for name, kind in _checked(tools, (*KINDS, "shell")).items()}
        self._own_commands = _checked(commands, KINDS)

    def identify(self, tool: str, arguments: object, hint: str | None = None) -> Call:
        tool = tool[:MAX_NAME]
        arguments = _decoded(arguments)
        fields = arguments if isinstance(arguments, dict) else {}
        kind = self._of_tool(tool, fields, hint) or _of_arguments(arguments, fields)
        if kind != "shell":
            if fields and kind != "write":
                arguments = {k: v for k, v in fields.items() if k not in vocabulary.INCIDENTAL_KEYS}
            text = as_text(arguments)
            return Call(kind, f"{tool} {text if kind == 'write' else ' '.join(text.split())}")

        from . import shell  # compiles a pattern that other tools do not need

        key = next((key for key in vocabulary.COMMAND_KEYS if key in fields), None)
        command = fields[key] if key else arguments
        line = shell.joined(command) if isinstance(command, list) else as_text(command)
        parsed = shell.parse(line)
        kinds = {self._of_command(words) for words in set(map(tuple, parsed.commands))}
        kinds.add("write" if parsed.redirects else _of_script(line))
        if not line and fields.get("is_input") in (True, "true"):  # typing nothing, to see more output
            kinds.add("wait")
        rest = {k: v for k, v in fields.items() if k != key and k not in vocabulary.INCIDENTAL_KEYS}
        kind = "write" if "write" in kinds else "wait" if "wait" in kinds else "read"
        return Call(kind, f"{tool} {parsed.canonical} {as_text(rest)}")

    def _of_tool(self, tool: str, fields: Mapping[str, object], hint: str | None) -> str | None:
        name = _words(tool.rpartition("__")[2])  # MCP tools arrive as mcp__server__tool
        if own := self._own_tools.get(_words(tool)) or self._own_tools.get(name) or hint:
            return own
        kind = vocabulary.TOOLS.get(name) or _of_verb(name)
        if kind != "shell":
            for key in vocabulary.ACTION_KEYS:
                if isinstance(action := fields.get(key), str) and action.replace("-", "_").isidentifier():
                    return _of_verb(_words(action[:MAX_NAME])) or kind
        return kind

    def _of_command(self, words: tuple[str, ...]) -> str:
        for table in (self._own_commands, vocabulary.COMMANDS):
            if entries := [entry for entry in table if words[0] in entry and _matches(entry, words)]:
                return table[max(entries, key=len)]
        return "read"


def _checked(table: Mapping[str, str] | None, kinds: tuple[str, ...]) -> dict[str, str]:
    entries = dict(table or {})
    for name, kind in entries.items():
        if not isinstance(name, str):
            raise ValueError(f"a tool or command is named by text, not {shown(name)}")
        if kind not in kinds:
            raise ValueError(f"the kind of {shown(name)} must be one of {', '.join(kinds)}")
    return entries


def _matches(entry: str, words: tuple[str, ...]) -> bool:
    program, *needed = entry.split()
    return program.rpartition("/")[2] == words[0] and all(
        any(word == need or (need[0] == "-" and word.startswith(need)) for word in words[1:])
        for need in needed
    )


def _words(name: str) -> str:
    return " ".join(re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])", name)).lower() or name


def _of_verb(name: str) -> str | None:
    return next((vocabulary.VERBS[word] for word in name.split() if word in vocabulary.VERBS), None)


def _of_arguments(arguments: object, fields: Mapping[str, object]) -> str:
    """The kind of a tool whose name says nothing."""
    if any(isinstance(line := fields.get(key), str) and " " in line for key in ("command", "cmd")):
        return "shell"
    return _of_script(as_text(arguments)) if vocabulary.PAYLOAD_KEYS.isdisjoint(fields) else "write"


def _of_script(script: str) -> str:
    script = script.lower()
    return next((kind for cue, kind in vocabulary.SCRIPT_CUES.items() if cue in script), "read")


def _decoded(arguments: object) -> object:
    """Models hand arguments over as JSON text, whose spacing and order of keys mean nothing."""
    if isinstance(arguments, str) and arguments.lstrip()[:1] == "{":
        try:
            return json.loads(arguments)
        except (ValueError, RecursionError):
            return arguments
    return dict(arguments) if isinstance(arguments, Mapping) else arguments
