"""`python -m router`."""

import argparse
import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn

from .contract import explain, host
from .fields import InputError, read_json, read_payload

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
        args = _parser().parse_args(list(_with_message_attached(argv)))
        if args.output:
            _refuse_to_overwrite_input(args)
        answer = host if args.command == "host" else explain
        indent = 2 if args.pretty or args.command == "explain" else None
        return _write(json.dumps(answer(_payload(args)), ensure_ascii=False, indent=indent), args.output)
    except InputError as error:
        return _fail(str(error), 2)
    except KeyboardInterrupt:
        return 130


def _parser() -> _Parser:
    # With a fixed width, argparse does not import shutil to measure the terminal.
    formatter = partial(argparse.HelpFormatter, width=100, max_help_position=28)
    parser = _Parser(prog="python -m router", formatter_class=formatter, allow_abbrev=False)
    add = parser.add_argument
    add(
        "command",
        choices=("host", "explain"),
        metavar="host|explain",
        help="print the contract for a user's turn, or the words and signals that decided it",
    )
    add("--message", metavar="TEXT", help="the user's turn; stdin is then left alone")
    add("--input", metavar="FILE", help="the whole payload as JSON; - or no flag reads stdin")
    for field, flag in _FILE_FLAGS.items():
        add(flag, dest=field, metavar="FILE", help=f"the payload's {field}")
    add("--now", metavar="TIME", help="the time that last_state expires against")
    add("--include-raw-emotion", action="store_true", help="add diagnostics.internal")
    add("--output", metavar="FILE", help="write here in place of stdout")
    add("--pretty", action="store_true", help="indent the JSON")
    return parser


def _with_message_attached(argv: Sequence[str]) -> Iterator[str]:
    """Write `--message TEXT` as `--message=TEXT`, or argparse would take chat such as `-_-` for a flag."""
    words = iter(argv)
    for word in words:
        text = next(words, None) if word == "--message" else None
        yield word if text is None else f"{word}={text}"


def _refuse_to_overwrite_input(args: argparse.Namespace) -> None:
    """The state and calibration files may be replaced, since the contract holds their next values."""
    payload = "-" if args.input is None and args.message is None else args.input
    for path in filter(None, (payload, args.history, args.runtime)):
        with suppress(OSError):
            read = os.stat(0 if path == "-" else os.path.expanduser(path))
            if os.path.samestat(read, os.stat(os.path.expanduser(args.output))):
                raise InputError(f"--output {args.output} is a file being read; name another")


def _payload(args: argparse.Namespace) -> dict[str, Any]:
    message = "--" if args.message == [] else args.message  # before 3.13, argparse turns "--" into []
    payload = read_payload(args.input, message)
    for field in _FILE_FLAGS:
        if (path := getattr(args, field)) is not None:
            payload[field] = _field_from(read_json(path), field)
    if args.now is not None:
        payload["now"] = args.now
    if args.include_raw_emotion:
        payload["include_raw_emotion"] = True
    return payload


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


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
