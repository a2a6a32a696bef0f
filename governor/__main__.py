"""`python -m governor replay FILE`: where would each recorded run have been halted?"""

import argparse
import gzip
import json
import os
import sys
import zlib
from collections.abc import Sequence
from functools import partial
from typing import Any, NoReturn

from . import core, lines
from .run import Run

_GZIP_MARK = b"\x1f\x8b"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"governor: {message} (see --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    parser = _Parser(
        prog="python -m governor", description="Find where recorded runs would have been halted."
    )
    parser.add_argument("command", choices=["replay"])
    parser.add_argument("file", help='JSON Lines of {"id", "steps"}, plain or gzipped; - reads stdin')
    parser.add_argument("--profile", type=str.lower, choices=list(core.SHIPPED), default="balanced")
    args = parser.parse_args(argv)
    try:
        with open(0 if args.file == "-" else os.path.expanduser(args.file), "rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP_MARK) else file
            for verdict in lines.answers(stream, partial(_replay, args.profile)):
                print(verdict)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader has gone, as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ValueError, OSError, EOFError, zlib.error) as error:
        print(f"governor: {args.file}: {getattr(error, 'strerror', None) or error}", file=sys.stderr)
        return 2
    return 0


def _replay(profile: str, recorded: dict[str, Any], line: int) -> str:
    if not isinstance(steps := recorded.get("steps"), list):
        raise ValueError('a run needs "steps", a list of tool calls')
    run = Run(profile)
    for number, call in enumerate(steps, 1):
        try:
            lines.record_call(run, call)
        except ValueError as error:
            raise ValueError(f"step {number}: {error}") from None
    halted_at, failure = (run.step_count, run.check().failure.name) if run.halted else (None, None)
    verdict = {"id": recorded.get("id", line), "halted_at": halted_at, "failure": failure}
    return json.dumps(verdict, allow_nan=False)


if __name__ == "__main__":
    sys.exit(main())
