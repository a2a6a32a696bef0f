"""Tells writes, waits and reads apart, and decides when two calls are the same call.

The owner's tables come first, then what the host says of a call, then the tables here.
"""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from ..inputs import as_text, shown

KINDS = ("read", "write", "wait")
# The kind of a call that nothing here recognises. It may read, and it may change something.
UNKNOWN = "unknown"
# Real tool names are under 100 characters.
_MAX_NAME = 256

Fields = Mapping[str, object]


def _set(text: str) -> frozenset[str]:
    return frozenset(entry.strip() for entry in text.split(","))


def _table(**groups: str) -> dict[str, str]:
    return {entry: group for group, entries in groups.items() for entry in _set(entries)}


# Whole tool names, in lower-case words, that the verbs below would get wrong or miss.
_TOOLS = _table(
    shell="""bash, sh, zsh, shell, exec, terminal, powershell, power shell, cmd, execute bash, exec command,
        shell command, local shell, unified exec, container exec, run command, run shell command,
        execute command, run terminal cmd, run shell, run bash, bash tool, shell tool""",
    write="""todo, memory, message, think, respond, reply, search replace, search and replace,
        find and replace""",
    wait="process, monitor, write stdin, read terminal, check job",
)
# The first of these in a tool's action or name, or in a program's subcommand, decides: "get_update" reads.
_VERBS = _table(
    read="""read, get, list, search, find, fetch, view, show, describe, query, lookup, grep, glob, check,
        count, inspect, extract, snapshot, screenshot, status, ls, cat, look, browse""",
    write="""write, edit, editor, patch, apply, create, update, delete, remove, insert, append, replace, save,
        set, add, put, post, send, move, rename, copy, upload, commit, push, merge, publish, spawn, kill,
        stop, cancel, close, book, react, install, modify, remember, submit, click, type, press, fill,
        scroll, drag, key, tap, swipe, hover, undo""",
    wait="wait, sleep, pause, poll, await, watch, yield, heartbeat, keepalive, alive, receive, listen",
)
# A program, then any words that must follow it somewhere: "sed -i" matches "sed -E -i.bak s/a/b/ f".
# The longest entry that matches wins.
_COMMANDS = _table(
    read="""cat, head, tail, less, wc, nl, ls, tree, stat, file, du, df, find, fd, grep, egrep, rg, ag, sed,
        awk, cut, sort, uniq, tr, jq, diff, cmp, which, type, ps, pgrep, lsof, pwd, cd, echo, printf, true,
        test, [, curl, done, fi, for, exit, git diff, git log, Get-Content, Get-ChildItem, Select-String""",
    write="""cp, mv, rm, mkdir, touch, ln, chmod, tee, patch, apply_patch, sed -i, perl -pi, find -delete,
        find -exec, Set-Content, Add-Content, Out-File""",
    unknown="curl -o, curl -O, curl -d, curl --data, curl -X",
    wait="sleep, wait, watch, tail -f, tail -F, gh checks, kubectl rollout status, squeue, Start-Sleep",
)
# What else a word of a tool's name, action or command says about the call.
_TRAITS = _table(
    # works a user interface, and may well have no effect
    gesture="click, tap, hover, drag, navigate, open",
    # does something more each time, even if it always answers the same
    step="""press, key, keys, scroll, swipe, undo, move, step, turn, rotate, up, down, forward,
        back, next, previous, skip, direction, roll, dice, random, flip, generate""",
    # the agent's note on its own work
    note="todo, todos, think, plan, card, kill, close",
    # returns a picture, of which we may be given only the caption
    picture="screenshot, image, zoom, photo, camera, png, jpg, jpeg, gif, webp",
    # asks how something is going
    status="status, check, progress, health, ps, pgrep, jobs, tasks, agents, tail, logs, log, inbox, output",
    job="process, job, task, agent, subagents, bash, shell, terminal, command, build, stdin",
    edit="write, edit, editor, patch, replace",
    search="search, grep, glob, lookup, select",
    message="message, send, reply, notify, say",
    test="test, tests, pytest, jest, vitest, mocha, rspec, phpunit, ctest, tox",
    browser="browser, playwright, computer",
    # a program that exits 1 to say no
    question="diff, cmp, egrep, rg, which, [",
)
# Words that may stand before a program without being it.
_PREFIXES = _set("sudo, env, time, nohup, nice, timeout, xargs, exec, do, then, else, if, while, until, !, {")

_ACTION_KEYS = ("action", "command", "operation", "kind")
_COMMAND_KEYS = ("command", "cmd", "script", "commands", "input")
_PATH_KEYS = ("path", "file_path", "filePath", "filepath", "filename", "file")
_CONTENT_KEYS = _set("content, contents, file_text, text, message, body")
_CHANGE_KEYS = _set(
    "content, contents, file_text, new_string, new_str, new_text, newText, edits, patch, diff"
)
_QUERY_KEYS = _set("query, q, pattern, keyword, keywords")
_BLOCKING_KEYS = _set("wait_seconds, waitSeconds, wait_time_seconds, WaitTimeSeconds, long_poll")
# Arguments of a read or a command that say why or for how long, and not what.
_INCIDENTAL_KEYS = _set("""description, thought, reason, reasoning, rationale, explanation, justification,
    timeout, timeout_ms, timeoutMs, yield_time_ms, yieldMs, max_output_tokens""")

# Patterns are compiled on first use, since a hook is a new process that may need none of them.
# The parts of a command line that name no program: here-documents, quoted text and comments.
_INERT = r"""(?s)<<-?\ ?['"]?(\w+)['"]?([^\n]*)\n.*?(?:\n\1\b|$)|'[^']*'|"[^"]*"|\ \#[^\n]*"""
# A redirect into a file.
_REDIRECT = r"(>>?) ?(?!/dev/|\$null)([^\s&;|>]+)"
# A heading that the agent prints before or after the real output.
_LABEL = r"^echo [^;&|>$`\n]*(?:;|&&|\n)|; ?echo [^;&|>$`\n]*$"


class Call(NamedTuple):
    kind: str  # one of KINDS, or UNKNOWN
    text: str  # the tool and its arguments, less whatever is cosmetic
    traits: frozenset[str]  # groups of _TRAITS, and those that `classify` adds
    target: str = ""  # the file that it reads or replaces whole, or the recipient of its message
    label: str = ""  # a heading that it prints itself


class Classifier:
    def __init__(self, tools: Mapping[str, str] | None, commands: Mapping[str, str] | None) -> None:
        self._own_tools = {_words(name): kind for name, kind in _checked(tools, (*KINDS, "shell")).items()}
        self._own_commands = _by_program(_checked(commands, KINDS))

    def classify(self, tool: str, arguments: object, hint: str | None = None) -> Call:
        tool = tool[:_MAX_NAME]
        name = _words(tool.rpartition("__")[2])  # MCP tools arrive as mcp__server__tool
        arguments = _decoded(arguments)
        fields = arguments if isinstance(arguments, dict) else {}
        named, traits = _by_name(name, _action(fields), "direction" in fields)
        owners = self._own_tools.get(_words(tool)) or self._own_tools.get(name)
        kind = owners or hint or named or _kind_of_arguments(fields)
        if owners == "wait":
            traits |= {"pause"}  # so that a wait which the owner asked for passes without a word

        if kind in ("shell", UNKNOWN) and isinstance(fields.get("code"), str):
            return _script_call(tool, as_text(fields["code"]))
        if kind == "shell":
            return self._shell_call(tool, arguments, fields)
        if kind == "write":
            return Call(kind, f"{tool} {as_text(arguments)}", traits, _written(name, traits, fields))

        text = as_text(_without(fields, _INCIDENTAL_KEYS) if fields and kind != UNKNOWN else arguments)
        path = _first_text(fields, _PATH_KEYS)
        if "." in path:
            traits |= _traits(path.lower().rpartition(".")[2:]) & {"picture", "status"}
        if '"select ' in f'"{text[:_MAX_NAME].lstrip().lower()}' and kind == UNKNOWN:
            kind, traits = "read", traits | {"search"}
        if not (owners or hint or _BLOCKING_KEYS.isdisjoint(fields)):
            kind = "wait"
        if ".scrollBy(" in text:
            traits |= {"step"}
        if name == "session status":
            traits |= {"own usage"}
        return Call(kind, " ".join([tool, *text.split()]), traits, "" if "search" in traits else path)

    def _shell_call(self, tool: str, arguments: object, fields: Fields) -> Call:
        key = next((key for key in _COMMAND_KEYS if key in fields), "")
        line = _command_line(fields[key] if key else arguments, key)
        label = "".join(re.findall(_LABEL, line)) if "echo " in line else ""
        line = re.sub(_LABEL, "", line) if label else line
        bare = re.sub(_INERT, r" \2", line)
        commands = [words for part in re.split(r"[;&|()\n]+", bare) if (words := _unwrapped(part.split()))]
        files = re.findall(_REDIRECT, bare) if ">" in bare else []

        kinds = {"write"} if files else set(map(self._kind_of_command, commands))
        if not line.strip() or "time.sleep(" in line:  # an empty command asks for more of a running one
            kinds.add("wait")
        kind = next((kind for kind in ("write", "wait", UNKNOWN) if kind in kinds), "read")
        programs = {words[0] for words in commands}
        subcommands = [word for words in commands if words[0] not in _SHIPPED for word in words[1:3]]
        traits = {"code", *_traits([*programs, *re.findall(r"[a-z]+", " ".join(subcommands))]) & _OF_COMMANDS}
        if "grep" in programs:
            traits.add("question")
        if "curl" in programs:
            traits.add("url")
        if programs == {"echo"} and kind == "read" and "$" not in line:
            traits.add("idle")
        replaces = len(files) == 1 and files[0][0] == ">" and programs <= {"cat", "echo", "printf", "cd"}

        if "\n" not in line:  # in a script, spacing may be the very thing that changed
            line = " ".join(line.partition(" #")[0].replace("'", "").replace('"', "").rstrip("; ").split())
        rest = _without(fields, _INCIDENTAL_KEYS | {key})
        text = f"{tool} {line} {as_text(rest or None)}"
        return Call(kind, text, frozenset(traits), files[0][1] if replaces else "", label)

    def _kind_of_command(self, words: list[str]) -> str:
        for table in (self._own_commands, _SHIPPED):
            for needed, kind in table.get(words[0], ()):
                if all(any(_matches(word, need) for word in words[1:]) for need in needed):
                    return kind
        # A script's own "check" or "status" may do anything, so it is not taken for a read.
        verb = _kind_of_verb(words[1:3])
        return UNKNOWN if verb == "read" and words[0] not in ("git", "kubectl") else verb or UNKNOWN


def _by_program(commands: Mapping[str, str]) -> dict[str, list[tuple[list[str], str]]]:
    """For each program, the words that each of its entries needs and that entry's kind, longest first."""
    table: dict[str, list[tuple[list[str], str]]] = {}
    for entry in sorted(commands, key=lambda entry: (len(entry), entry), reverse=True):
        program, *needed = entry.split() or [""]
        table.setdefault(program.rpartition("/")[2], []).append((needed, commands[entry]))
    return table


_SHIPPED = _by_program(_COMMANDS)
_OF_COMMANDS = {"step", "status", "question", "picture", "gesture", "test"}


@lru_cache(256)
def _by_name(name: str, action: str, has_direction: bool) -> tuple[str | None, frozenset[str]]:
    """The kind and the traits that a tool's name and action show."""
    words, listed = f"{name} {action}".split(), _TOOLS.get(name)
    traits = _traits([*words, "direction"] if has_direction else words)
    if listed == "shell":
        return listed, traits
    kind = _kind_of_verb(action.split()) or listed or _kind_of_verb(name.split())
    if words[-1:] == ["status"] and not {"set", "update"} & {*words}:  # "upload_status" only asks
        kind = "wait" if kind == "wait" else "read"
    # Some hosts join a namespace to a name with nothing between, as in "clocksleep".
    if any(word.endswith(("sleep", "wait")) for word in words):
        return kind or "wait", traits | {"pause"}
    follows_job = kind != "write" and "job" in traits and ("status" in traits or "list" in words)
    return "wait" if follows_job else kind, traits


def _traits(words: list[str] | tuple[str, ...]) -> frozenset[str]:
    return frozenset(_TRAITS[word] for word in words if word in _TRAITS)


def _kind_of_verb(words: list[str]) -> str | None:
    return next((_VERBS[word] for word in words if word in _VERBS), None)


def _kind_of_arguments(fields: Fields) -> str:
    if " " in _first_text(fields, ("command", "cmd")):
        return "shell"
    if not _CHANGE_KEYS.isdisjoint(fields):
        return "write"
    return "read" if "url" in fields or not _QUERY_KEYS.isdisjoint(fields) else UNKNOWN


def _script_call(tool: str, code: str) -> Call:
    """A script is the same script whatever its title and comments say."""
    lines = (line for line in code.splitlines() if line.strip() and not line.lstrip().startswith(("#", "//")))
    kind = "wait" if ".sleep(" in code or "setTimeout(" in code else UNKNOWN
    return Call(kind, "\n".join([tool, *lines]), frozenset({"code"}))


def _written(name: str, traits: frozenset[str], fields: Fields) -> str:
    """The recipient of a message, or the file that a write replaces whole."""
    if _CONTENT_KEYS.isdisjoint(fields):
        return ""
    if "message" in traits:
        return as_text(_without(fields, _CONTENT_KEYS))
    # Any further argument, such as a line or `append`, may mean that only a part is written.
    return _first_text(fields, _PATH_KEYS) if "write" in name.split() and len(fields) == 2 else ""


def _command_line(command: object, key: str) -> str:
    """The command as one line; for `bash -lc SCRIPT`, the script."""
    if not isinstance(command, list):
        line = as_text(command)
        wrapped = re.fullmatch(r"""(?s)\S*sh -l?c (['"])(.*)\1""", line) if "sh -" in line else None
        return wrapped[2] if wrapped else line
    parts = [as_text(part) for part in command]
    if len(parts) == 3 and parts[0].endswith("sh") and parts[1].startswith("-"):
        return parts[2]
    quoted = (f"'{part}'" if " " in part else part for part in parts)
    return as_text("\n".join(parts) if key == "commands" else " ".join(quoted))


def _unwrapped(words: list[str]) -> list[str]:
    """`sudo A=1 timeout 5 /bin/rm x` runs `rm x`."""
    for index, word in enumerate(words):
        if not (word in _PREFIXES or "=" in word or word[0] in "-#0123456789"):
            return [word.rpartition("/")[2], *words[index + 1 :]]
    return []


def _matches(word: str, need: str) -> bool:
    return word == need or (need[0] == "-" and word.startswith(need))


def _checked(table: Mapping[str, str] | None, kinds: tuple[str, ...]) -> dict[str, str]:
    entries = dict(table or {})
    for name, kind in entries.items():
        if not isinstance(name, str):
            raise ValueError(f"a tool or command is named by text, not {shown(name)}")
        if kind not in kinds:
            raise ValueError(f"the kind of {shown(name)} must be one of {', '.join(kinds)}")
    return entries


@lru_cache(256)
def _words(name: str) -> str:
    return " ".join(re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])", name)).lower() or name


def _action(fields: Fields) -> str:
    """The job that a tool with several is asked for, as words. It may be one level down, in a request."""
    values = [fields[key] for key in _ACTION_KEYS if key in fields]
    if isinstance(request := fields.get("request"), dict):
        values.append(request.get("kind"))
    names = (value for value in values if isinstance(value, str) and len(value) < _MAX_NAME)
    return " ".join(_words(name) for name in names if name.replace("-", "_").isidentifier())


def _first_text(fields: Fields, keys: tuple[str, ...]) -> str:
    return next((as_text(value) for key in keys if isinstance(value := fields.get(key), str)), "")


def _without(fields: Fields, keys: frozenset[str]) -> dict[str, object]:
    return {key: value for key, value in fields.items() if key not in keys}


def _decoded(arguments: object) -> object:
    """Models hand arguments over as JSON text, whose spacing and order of keys mean nothing."""
    if isinstance(arguments, str) and arguments[:_MAX_NAME].lstrip().startswith("{"):
        try:
            return json.loads(arguments)
        except (ValueError, RecursionError):
            return arguments
    return dict(arguments) if isinstance(arguments, Mapping) else arguments
