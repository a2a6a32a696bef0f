"""Failures and health findings. Each is one line that names the cause and, if there is one, the fix."""

import contextlib
import os
import sys
from typing import Literal, NamedTuple


class PulseError(Exception):
    """Something failed at run time."""

    exit_code = 1


class InputError(PulseError):
    """Input or configuration was refused, and nothing was changed."""

    exit_code = 2


def explain(error: BaseException) -> str:
    """One line for any failure. An unforeseen one is named by type alone: its text may hold chat or a key."""
    if isinstance(error, PulseError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return f"unexpected {type(error).__name__}"


def printable(text: str) -> str:
    """`text` on one line, with nothing that a terminal would obey."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def discard_stdout() -> None:
    """For when its reader has gone. Later writes, and the last flush at exit, then raise nothing."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def print_error(problem: str) -> None:
    """One line on stderr, if there is a stderr to write to."""
    with contextlib.suppress(OSError, ValueError):
        print(f"pulse: {printable(problem)}", file=sys.stderr)


class Finding(NamedTuple):
    """Anything but an `ok` finding comes with its fix."""

    level: Literal["ok", "warning", "broken"]
    subject: str
    detail: str
    fix: str = ""

    def to_json(self) -> dict[str, str]:
        """`pulse doctor --json` was released with the fix under the key `mend`."""
        return {"level": self.level, "subject": self.subject, "detail": self.detail, "mend": self.fix}

    def __str__(self) -> str:
        return f"{self.subject}: {self.detail}" + (f" ({self.fix})" if self.fix else "")
