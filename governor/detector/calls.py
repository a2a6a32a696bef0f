"""Tells writes, waits and reads apart, and decides when two calls are the same call."""

import json
import re
from collections.abc import Mapping
from typing import NamedTuple

from ..checks import shown
from . import vocabulary
from .fingerprint import as_text

KINDS = ("read", "write", "wait")
# The kind of a call that nothing here recognises. It may read, and it may change something.
UNKNOWN = "unknown"
# Real tool names are under 100 characters.
MAX_NAME = 256

Fields = Mapping[str, object]


class Call(NamedTuple):
    kind: str  # one of KINDS, or UNKNOWN
    text: str  # the tool and its arguments, less whatever is cosmetic
    words: frozenset[str]  # those that say what it does: of its name and action, or of its command
    runs_code: bool = False  # it is a shell command or a script
    path: str = ""  # the one file that it replaces whole, or that it only shows
    recipient: str = ""  # if it sends a message, the call less the text of that message
    searches: bool = False  # it is given words to look for, which can be put in many ways
    labels: tuple[str, ...] = ()  # headings that a command prints around its real output

    def has(self, words: frozenset[str]) -> bool:
        return not self.words.isdisjoint(words)

    @property
    def is_edit(self) -> bool:
        names_edit = self.has(vocabulary.EDITS) and not self.has(vocabulary.JOBS)  # a job is written to, too
        return self.kind == "write" and not self.runs_code and names_edit

    @property
    def shows_picture(self) -> bool:
        is_picture_file = self.path.lower().endswith(vocabulary.PICTURE_FILES)
        return self.has(vocabulary.PICTURES) or (self.kind == "read" and is_picture_file)

    @property
    def is_gesture(self) -> bool:
        return self.kind == "write" and self.has(vocabulary.GESTURES)

    @property
    def is_step(self) -> bool:
        return self.kind in ("write", UNKNOWN) and not self.runs_code and self.has(vocabulary.STEPS)

    @property
    def is_random(self) -> bool:
        return not self.runs_code and self.has(vocabulary.CHANCE_WORDS)

    @property
    def measures_time(self) -> bool:
        return self.has(vocabulary.TIMING_WORDS) and (self.runs_code or self.kind != "write")

    @property
    def is_housekeeping(self) -> bool:
        """Whether it is the agent's note on its own work, or closes a job or a tab."""
        closes = self.has(vocabulary.CLOSING) and self.has(vocabulary.CLOSABLE)
        return self.kind == "write" and not self.runs_code and (closes or self.has(vocabulary.NOTES))


class Classifier:
    """Decides a call's kind. The owner's tables come first, then the host's hint, then the shipped tables."""

    def __init__(self, tools: Mapping[str, str] | None, commands: Mapping[str, str] | None) -> None:
        self._own_tools = {_words(name): kind for name, kind in _checked(tools, (*KINDS, "shell")).items()}
        self._own_commands = _checked(commands, KINDS)

    def classify(self, tool: str, arguments: object, hint: str | None = None) -> Call:
        tool = tool[:MAX_NAME]
        name = _words(tool.rpartition("__")[2])  # MCP tools arrive as mcp__server__tool
        arguments = _decoded(arguments)
        fields = arguments if isinstance(arguments, dict) else {}
        action = _action(fields)
        words = frozenset(f"{name} {action}".split())
        words |= set() if vocabulary.STEP_KEYS.isdisjoint(fields) else {"step"}
        stated = self._own_tools.get(_words(tool)) or self._own_tools.get(name) or hint
        known = stated or _kind_of_name(name, action)
        kind = known or _kind_of_arguments(arguments, fields)

        code = _first_text(fields, vocabulary.CODE_KEYS)
        if code and (kind == UNKNOWN or (kind == "shell" and "code" in fields)):
            return _script_call(tool, words, code, fields)
        if kind == "shell":
            return self._shell_call(tool, arguments, fields)

        if kind == "write":
            return _write_call(tool, words, arguments, fields)
        if not stated and any(fields.get(key) for key in vocabulary.BLOCKING_KEYS):
            kind = "wait"
        incidental = vocabulary.INCIDENTAL_KEYS
        if not (known or _first_text(fields, vocabulary.COMMAND_KEYS)):
            incidental -= vocabulary.PROSE_KEYS
        essential = _without(fields, incidental)
        text = as_text(essential if essential or (fields and kind != UNKNOWN) else arguments)
        words |= {"select"} if _is_select(text) else set()
        words |= {"scroll"} if any(cue in text for cue in vocabulary.SCROLL_CUES) else set()
        path = _first_text(fields, vocabulary.PATH_KEYS) if kind == "read" else ""
        has_query = not vocabulary.QUERY_KEYS.isdisjoint(fields)
        searches = has_query or "select" in words or not (fields or words.isdisjoint(vocabulary.SEARCHES))
        return Call(kind, " ".join([tool, *text.split()]), words, path=path, searches=searches)

    def _shell_call(self, tool: str, arguments: object, fields: Fields) -> Call:
        from . import shell  # compiles a pattern that other tools do not need

        key = next((key for key in vocabulary.COMMAND_KEYS if key in fields), "")
        command = fields[key] if key else arguments
        if isinstance(command, list):
            parts = [as_text(part) for part in command]
            command = "\n".join(parts) if key == "commands" else shell.joined(parts)
        line = as_text(command)
        parsed = shell.parse(line)
        kinds = {self._kind_of_command(words) for words in set(map(tuple, parsed.commands))}
        if parsed.writes:
            kinds.add("write")
        if (scripted := _kind_of_script(line)) in ("write", "wait"):
            kinds.add(scripted)
        if not line.strip():  # typing nothing, to see more of a running command's output
            kinds.add("wait")
        kind = next((kind for kind in ("write", "wait", UNKNOWN) if kind in kinds), "read")
        rest = as_text(_without(fields, vocabulary.INCIDENTAL_KEYS | {key}))
        return Call(
            kind,
            f"{tool} {parsed.canonical} {rest}",
            frozenset(_words(parsed.heads).split()) | ({"timing"} if parsed.is_timed else set()),
            runs_code=True,
            path=parsed.replaced if kind == "write" else parsed.shown if kind == "read" else "",
            searches=any(words[0] in vocabulary.SEARCH_PROGRAMS for words in parsed.commands[:1]),
            labels=parsed.labels,
        )

    def _kind_of_command(self, words: tuple[str, ...]) -> str:
        for table in (self._own_commands, vocabulary.COMMANDS):
            if entries := [entry for entry in table if words[0] in entry and _matches(entry, words)]:
                return table[max(entries, key=lambda entry: (len(entry), entry))]
        return UNKNOWN if vocabulary.GESTURE_SUBCOMMANDS.isdisjoint(words[1:2]) else "write"


def _write_call(tool: str, words: frozenset[str], arguments: object, fields: Fields) -> Call:
    path = recipient = ""
    # A number or a flag beside the content, such as a line or `append`, means that only a part is written.
    is_partial = any(value and isinstance(value, int) for value in fields.values())
    adds = not words.isdisjoint(vocabulary.ADDITIONS) or fields.get("mode") in ("a", "append")
    if not (is_partial or adds or vocabulary.CONTENT_KEYS.isdisjoint(fields)):
        path = _first_text(fields, vocabulary.PATH_KEYS)
    if not (words.isdisjoint(vocabulary.SENDING) or vocabulary.MESSAGE_KEYS.isdisjoint(fields)):
        recipient = f"{tool} {as_text(_without(fields, vocabulary.MESSAGE_KEYS))}"
    return Call("write", f"{tool} {as_text(arguments)}", words, path=path, recipient=recipient)


def _script_call(tool: str, words: frozenset[str], code: str, fields: Fields) -> Call:
    """A script is the same script whatever its title and comments say."""
    lines = (line for line in code.splitlines() if line.strip() and not line.lstrip().startswith(("#", "//")))
    rest = _without(fields, vocabulary.INCIDENTAL_KEYS | {*vocabulary.CODE_KEYS, "title", "command"})
    return Call(_kind_of_script(code), "\n".join([tool, *lines, as_text(rest)]), words, runs_code=True)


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


def _action(fields: Fields) -> str:
    """The job that a tool with several is asked for, as words. It may be one level down, in a request."""
    nested = [
        value for key in ("request", "action", "operation") if isinstance(value := fields.get(key), dict)
    ]
    values = [fields.get(key) for key in vocabulary.ACTION_KEYS]
    values += [inner.get(key) for inner in nested for key in ("kind", "type")]
    names = (value for value in values if isinstance(value, str) and len(value) < MAX_NAME)
    return " ".join(_words(name) for name in names if name.replace("-", "_").isidentifier())


def _kind_of_name(name: str, action: str) -> str | None:
    listed = vocabulary.TOOLS.get(name)
    if listed == "shell":
        return listed
    words = f"{name} {action}".split()
    if words and words[-1] in vocabulary.JOB_OUTPUTS:
        name = " ".join(word for word in name.split() if word not in vocabulary.JOB_VERBS)
    kind = _kind_of_verb(action) or listed or _kind_of_verb(name)
    follows_job = not (vocabulary.JOBS.isdisjoint(words) or vocabulary.JOB_OUTPUTS.isdisjoint(words))
    return "wait" if follows_job and kind != "write" else kind


def _kind_of_verb(name: str) -> str | None:
    for word in name.split():
        if kind := vocabulary.VERBS.get(word) or ("wait" if word.endswith(vocabulary.JOINED_VERBS) else None):
            return kind
    return None


def _kind_of_arguments(arguments: object, fields: Fields) -> str:
    """The kind of a tool whose name says nothing."""
    if " " in _first_text(fields, ("command", "cmd")):
        return "shell"
    if not vocabulary.PAYLOAD_KEYS.isdisjoint(fields):
        return "write"
    if _first_text(fields, vocabulary.CODE_KEYS):
        return UNKNOWN
    if fields and vocabulary.DURATION_KEYS.issuperset(fields):
        return "wait"
    kind = _kind_of_script(as_text(arguments))
    asks = "url" in fields or not vocabulary.QUERY_KEYS.isdisjoint(fields)
    return "read" if kind == UNKNOWN and asks else kind


def _kind_of_script(script: str) -> str:
    script = script.lower()
    cued = (kind for cue, kind in vocabulary.SCRIPT_CUES.items() if cue in script)
    return next(cued, "read" if _is_select(script) else UNKNOWN)


def _is_select(text: str) -> bool:
    """Whether this is an SQL query, bare or as an argument's value."""
    return '"select ' in f'"{text[:MAX_NAME].lstrip().lower()}'


def _first_text(fields: Fields, keys: tuple[str, ...]) -> str:
    return next((as_text(value) for key in keys if isinstance(value := fields.get(key), str)), "")


def _without(fields: Fields, keys: frozenset[str]) -> dict[str, object]:
    return {key: value for key, value in fields.items() if key not in keys}


def _decoded(arguments: object) -> object:
    """Models hand arguments over as JSON text, whose spacing and order of keys mean nothing."""
    if isinstance(arguments, str) and arguments[:MAX_NAME].lstrip().startswith("{"):
        try:
            return json.loads(arguments)
        except (ValueError, RecursionError):
            return arguments
    return dict(arguments) if isinstance(arguments, Mapping) else arguments
