"""`python -m router`. Flags are read from a table here: importing argparse costs as much as a routed turn."""

import json
import os
import sys
from collections.abc import Sequence
from typing import Any

from .contract import host
from .explanation import explain
from .fields import InputError
from .files import read_json, read_payload

_COMMANDS = {
    "host": "read a user's turn and print the contract",
    "explain": "show which words and signals decided",
}
# Each flag's value, or "" for a switch, and its help.
_FLAGS = {
    "--message": ("TEXT", "the user's turn; stdin is then left alone"),
    "--input": ("FILE", "the whole payload as JSON; - or no flag reads stdin"),
    "--history-file": ("FILE", "the payload's history"),
    "--runtime-file": ("FILE", "the payload's runtime"),
    "--state-file": ("FILE", "the payload's last_state"),
    "--calibration-file": ("FILE", "the payload's calibration_state"),
    "--now": ("TIME", "the time that last_state expires against"),
    "--include-raw-emotion": ("", "add diagnostics.internal"),
    "--output": ("FILE", "write here in place of stdout"),
    "--pretty": ("", "indent the JSON"),
    "--help": ("", "show this"),
}
_PARTS = {
    "--history-file": "history",
    "--runtime-file": "runtime",
    "--state-file": "last_state",
    "--calibration-file": "calibration_state",
}


def main(argv: Sequence[str]) -> int:
    try:
        command, flags = _read_arguments(argv)
        if "--help" in flags:
            return _emit(_usage(), None)
        answer = (host if command == "host" else explain)(_payload(flags))
        is_for_people = "--pretty" in flags or command == "explain"
        text = json.dumps(answer, ensure_ascii=False, indent=2 if is_for_people else None)
        return _emit(text, flags.get("--output"))
    except InputError as error:
        return _fail(str(error), 2)
    except KeyboardInterrupt:
        return 130


def _read_arguments(argv: Sequence[str]) -> tuple[str, dict[str, str]]:
    command, flags, words = "", {}, iter(argv)
    for word in words:
        name, equals, attached = ("--help" if word == "-h" else word).partition("=")
        if word in _COMMANDS and not command:
            command = word
        elif name not in _FLAGS or (equals and not _FLAGS[name][0]):
            raise InputError(f"{word[:40]!r} is not a command or flag (see python -m router --help)")
        elif (value := attached if equals or not _FLAGS[name][0] else next(words, None)) is None:
            raise InputError(f"{name} needs a value: {name} {_FLAGS[name][0]}")
        else:
            flags[name] = value
    if not command and "--help" not in flags:
        raise InputError("name a command: host or explain (see python -m router --help)")
    return command, flags


def _payload(flags: dict[str, str]) -> dict[str, Any]:
    payload = read_payload(flags.get("--input"), flags.get("--message"))
    payload |= {
        field: _part(read_json(flags[flag]), field) for flag, field in _PARTS.items() if flag in flags
    }
    if "--now" in flags:
        payload["now"] = flags["--now"]
    if "--include-raw-emotion" in flags:
        payload["include_raw_emotion"] = True
    return payload


def _part(saved: Any, field: str) -> Any:
    """A whole contract, as `--output` saves it, stands for what it proposed."""
    memory = saved.get("memory") if isinstance(saved, dict) else None
    return memory.get(f"proposed_{field}", saved) if isinstance(memory, dict) else saved


def _emit(text: str, path: str | None) -> int:
    """Always UTF-8, whatever the locale."""
    try:
        if path:
            path = os.path.expanduser(path)
            os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        with open(path or 1, "wb", closefd=bool(path)) as file:
            file.write(f"{text}\n".encode(errors="replace"))
    except BrokenPipeError:
        pass  # the reader has gone, as with `| head`
    except OSError as error:
        return _fail(f"cannot write {path or 'stdout'}: {error.strerror}", 1)
    return 0


def _fail(problem: str, code: int) -> int:
    print("router:", "".join(char if char.isprintable() else " " for char in problem), file=sys.stderr)
    return code


def _usage() -> str:
    rows = {**_COMMANDS, "": "", **{f"{name} {value}": text for name, (value, text) in _FLAGS.items()}}
    lines = (f"  {name:<26}{text}".rstrip() for name, text in rows.items())
    return "\n".join(["usage: python -m router host|explain [FLAGS]", "", *lines])
