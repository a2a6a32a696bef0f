"""Messages that came while the buffer was locked. Each has a file of its own, and so needs no lock."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from pulse.base.clock import MINUTE
from pulse.base.message import Message
from pulse.store.document import Document
from pulse.store.files import names_after
from pulse.store.journal import Journal
from pulse.store.log import Log

# A temporary file this old was left by a writer that was killed before it acknowledged the message.
_ABANDONED_AFTER = 10 * MINUTE


def stored_fields(message: Message) -> dict[str, Any]:
    """A message's fields, without the optional ones that are at their defaults."""
    defaults = Message._field_defaults
    return {key: value for key, value in message._asdict().items() if (key, value) not in defaults.items()}


class PendingMessages:
    def __init__(self, buffer: Path, log: Log) -> None:
        self._folder, self._prefix, self._log = buffer.parent, f"{buffer.stem}.waiting-", log

    def add(self, message: Message) -> None:
        path = self._folder / f"{self._prefix}{time.time_ns()}-{os.urandom(4).hex()}.json"
        Document(path, _parse, self._log).write(stored_fields(message._replace(seq=0)))

    def paths(self) -> list[Path]:
        """Oldest first."""
        return self._named(self._prefix, ".json")

    def peek(self) -> Iterator[Message | None]:
        return (document.peek() for document in self._documents())

    def edit(self, message: Message) -> None:
        """Replace the text of any that has this message's key. The caller holds the buffer's lock."""
        for document in self._documents():
            if (old := document.peek()) and old.key == message.key:
                document.write({"text": message.text})

    def empty_into(self, overflow: Journal[Message], take_number: Callable[[Message], int]) -> None:
        """The caller holds the buffer's lock.

        A message is numbered in its own file first, so that one moved twice after a crash is read once.
        """
        for document in self._documents():
            if message := document.load():
                if not message.seq:
                    document.write({"seq": take_number(message)})
                overflow.append([document.stored])
                document.path.unlink()
        for path in self._named(f".{self._prefix}", ".tmp"):
            with contextlib.suppress(FileNotFoundError):
                if time.time() - path.stat().st_mtime > _ABANDONED_AFTER:
                    path.unlink()

    def _documents(self) -> Iterator[Document[Message]]:
        return (Document(path, _parse, self._log) for path in self.paths())

    def _named(self, prefix: str, suffix: str) -> list[Path]:
        names = names_after(self._folder)
        return [self._folder / name for name in names if name.startswith(prefix) and name.endswith(suffix)]


def _parse(fields: dict[str, Any]) -> Message:
    """Unlike any other stored message, a pending one may have no number yet."""
    if fields.get("seq") == 0:
        return Message.from_json({**fields, "seq": 1})._replace(seq=0)
    return Message.from_json(fields)
