"""`python -m governor replay FILE`: where would each recorded run have been halted?"""

import argparse
import gzip
import json
import os
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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
        with _opened(args.file) as file:
            for number, recorded in lines.objects(file):
                try:
                    print(json.dumps(_replay(recorded, args.profile, number), allow_nan=False))
                except ValueError as error:
                    raise lines.LineError(number, error) from None
                except RecursionError:
                    raise lines.LineError(number, lines.TOO_DEEP) from None
                del recorded  # it may be huge, and the next line needs the room
        sys.stdout.flush()
    except BrokenPipeError:  # the reader has gone, as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (lines.LineError, OSError, EOFError, UnicodeError, zlib.error) as error:
        print(f"governor: {args.file}: {getattr(error, 'strerror', None) or error}", file=sys.stderr)
        return 2
    return 0


@contextmanager
def _opened(name: str) -> Iterator[Any]:
    with open(0 if name == "-" else os.path.expanduser(name), "rb") as file:
        yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP_MARK) else file


def _replay(recorded: dict[str, Any], profile: str, line: int) -> dict[str, Any]:
    if not isinstance(steps := recorded.get("steps"), list):
        raise ValueError('a run needs "steps", a list of tool calls')
    run = Run(profile)
    for number, call in enumerate(steps, 1):
        try:
            lines.record_call(run, call)
        except ValueError as error:
            raise ValueError(f"step {number}: {error}") from None
    return {
        "id": recorded.get("id", line),
        "halted_at": run.step_count if run.halted else None,
        "failure": run.check().failure.name if run.halted else None,
    }


if __name__ == "__main__":
    sys.exit(main())
