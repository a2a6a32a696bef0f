"""`python -m router`, and the flags and files that `pulse route` shares with it."""

import argparse
import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn

from .contract import explain, host
from .fields import InputError

# Far above a long conversation with its pasted logs.
_MAX_BYTES = 16 * 1024 * 1024
# The payload field that each flag reads from a file of its own.
_FILE_FLAGS = {
    "history": "--history-file",
    "runtime": "--runtime-file",
    "last_state": "--state-file",
    "calibration_state": "--calibration-file",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def main(argv: Sequence[str]) -> int:
    try:
        args = parse_arguments(_parser(), argv)
        if args.output:
            _refuse_to_overwrite_input(args)
        payload = read_payload(args)
        for field in _FILE_FLAGS:
            if (path := getattr(args, field)) is not None:
                payload[field] = _field_from(_read_json(path), field)
        if args.now is not None:
            payload["now"] = args.now
        answer = host(payload) if args.command == "host" else explain(payload)
        indent = 2 if args.pretty or args.command == "explain" else None
        return _write(json.dumps(answer, ensure_ascii=False, indent=indent), args.output)
    except InputError as error:
        return _fail(str(error), 2)
    except KeyboardInterrupt:
        return 130


def _parser() -> _Parser:
    # With a fixed width, argparse does not import shutil to measure the terminal.
    formatter = partial(argparse.HelpFormatter, width=100, max_help_position=28)
    parser = _Parser(prog="python -m router", formatter_class=formatter, allow_abbrev=False)
    add = parser.add_argument
    summary = "print the contract for a user's turn, or the words and signals that decided it"
    add("command", choices=("host", "explain"), metavar="host|explain", help=summary)
    add("--input", metavar="FILE", help="the whole payload as JSON; - or no flag reads stdin")
    for field, flag in _FILE_FLAGS.items():
        add(flag, dest=field, metavar="FILE", help=f"the payload's {field}")
    add("--now", metavar="TIME", help="the time that last_state expires against")
    add("--output", metavar="FILE", help="write here in place of stdout")
    return parser


def parse_arguments(parser: argparse.ArgumentParser, argv: Sequence[str]) -> argparse.Namespace:
    """Add the flags that both commands have, and parse. The parser must have an `--input` already."""
    parser.add_argument("--message", metavar="TEXT", help="the user's turn; stdin is then left alone")
    parser.add_argument("--include-raw-emotion", action="store_true", help="add diagnostics.internal")
    parser.add_argument("--pretty", action="store_true", help="indent the JSON")
    # Write `--message TEXT` as `--message=TEXT`, or argparse would take chat such as `-_-` for a flag.
    words, attached = iter(argv), []
    for word in words:
        text = next(words, None) if word == "--message" else None
        attached.append(word if text is None else f"{word}={text}")
    args = parser.parse_args(attached)
    if args.message == []:  # before 3.13, argparse turns "--" into this
        args.message = "--"
    if args.input is None and args.message is None:
        if sys.stdin and sys.stdin.isatty():
            raise InputError("message is missing: pass --message TEXT, or a JSON payload on stdin")
        args.input = "-"
    return args


def read_payload(args: argparse.Namespace) -> dict[str, Any]:
    """The payload in `--input`, with the shared flags laid over it."""
    payload = {} if args.input is None else _read_json(args.input)
    if not isinstance(payload, dict):
        raise InputError('the payload must be a JSON object, such as {"message": "..."}')
    if args.message is not None:
        payload["message"] = args.message
    if args.include_raw_emotion:
        payload["include_raw_emotion"] = True
    return payload


def _read_json(path: str) -> Any:
    """A file, or stdin for `-`, in UTF-8, UTF-16 or UTF-32, with or without a byte-order mark."""
    try:
        if path == "-":
            data = sys.stdin.buffer.read(_MAX_BYTES + 1) if sys.stdin else b""
        else:
            with open(os.path.expanduser(path), "rb") as file:
                data = file.read(_MAX_BYTES + 1)
        if len(data) > _MAX_BYTES:
            raise ValueError(f"larger than {_MAX_BYTES >> 20} MiB")
        if not data.strip():
            raise ValueError('empty, where JSON such as {"message": "..."} was expected')
        return json.loads(data, strict=False)  # a message pasted into a file often keeps its line breaks
    except OSError as error:
        problem = error.strerror
    except UnicodeDecodeError:
        problem = "not UTF-8 or UTF-16 text; save it as UTF-8"
    except json.JSONDecodeError as error:
        problem = f"not valid JSON at line {error.lineno}, column {error.colno}: {_cause(error)}"
    except RecursionError:
        problem = "nested too deeply to read"
    except ValueError as error:
        problem = str(error)
    raise InputError(f"{'stdin' if path == '-' else path}: {problem}")


def _cause(error: json.JSONDecodeError) -> str:
    """Name the usual mistakes in a typed or pasted file, which `json` reports only as "Expecting value"."""
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if rest.startswith("```"):
        return "remove the Markdown fence"
    if rest.startswith(("//", "/*", "#")):
        return "JSON allows no comments"
    if before.endswith(",") and rest.startswith(("}", "]")):
        return "a trailing comma comes before this"
    return error.msg.removesuffix(" at")


def _refuse_to_overwrite_input(args: argparse.Namespace) -> None:
    """The state and calibration files may be replaced, since the contract holds their next values."""
    for path in filter(None, (args.input, args.history, args.runtime)):
        with suppress(OSError):
            read = os.stat(0 if path == "-" else os.path.expanduser(path))
            if os.path.samestat(read, os.stat(os.path.expanduser(args.output))):
                raise InputError(f"--output {args.output} is a file being read; name another")


def _field_from(saved: Any, field: str) -> Any:
    """The file holds either the field itself, or a whole contract from `--output` that proposes it."""
    memory = saved.get("memory") if isinstance(saved, dict) else None
    return memory.get(f"proposed_{field}", saved) if isinstance(memory, dict) else saved


def _write(text: str, path: str | None) -> int:
    """Write UTF-8, whatever the locale, and return the exit code."""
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
