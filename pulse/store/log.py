"""`pulse.log`: one readable line an event."""

import contextlib
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from pulse.base.errors import PulseError, explain, print_error, printable
from pulse.store.files import file_lock, lock_beside, make_directory, open_private, replace_file

# About three weeks of beats. One older file of this size is kept.
MAX_BYTES = 1024 * 1024
_MAX_LINE = 1_000


class Log:
    """A log that cannot be written raises nothing, since that must not undo the work being logged."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.older = path.with_name(f"{path.name}.1")

    def write(self, event: str) -> None:
        try:
            self._append(event)
        except (OSError, PulseError) as error:
            print_error(f"cannot write the log ({explain(error)})")

    def warn(self, problem: str) -> None:
        """Log a problem, and print it on stderr."""
        with contextlib.suppress(OSError, PulseError):
            self._append(f"warning: {problem}")
        self.show(problem)

    def show(self, problem: str) -> None:
        """Print on stderr a problem that the log has already."""
        if not self._is_stderr():
            print_error(problem)

    @contextlib.contextmanager
    def failures_of(self, work: str, *kinds: type[Exception]) -> Iterator[None]:
        """Log a failure of these kinds on its way out to the command line, which prints it."""
        try:
            yield
        except kinds as error:
            if not self._is_stderr():
                with contextlib.suppress(OSError, PulseError):
                    self._append(f"{work} failed: {explain(error)}")
            raise

    def _append(self, event: str) -> None:
        line = f"{time.strftime('%Y-%m-%dT%H:%M:%SZ', time.gmtime())} {printable(event[:_MAX_LINE])}\n"
        make_directory(self.path.parent)
        with open(self.path, "ab", opener=open_private) as file:
            if file.tell() >= MAX_BYTES:
                self._rotate()
            file.write(line.encode())

    def _is_stderr(self) -> bool:
        """Whether stderr is the log, as it is under cron. A line sent to both would appear twice."""
        try:
            return os.path.samestat(os.fstat(sys.stderr.fileno()), self.path.stat())
        except (AttributeError, OSError, ValueError):
            return False

    def _rotate(self) -> None:
        """Copy and truncate, so that `tail -f` and cron's `>>` keep the file they have open."""
        with file_lock(lock_beside(self.path), wait=1), self.path.open("r+b") as file:
            if file.seek(0, os.SEEK_END) >= MAX_BYTES:
                file.seek(0)
                replace_file(self.older, file.read())
                written_meanwhile = file.read()
                file.truncate(0)
                with self.path.open("ab") as fresh:
                    fresh.write(written_meanwhile)
