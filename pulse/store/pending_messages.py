"""Messages that came while the buffer was locked. Each has a file of its own, and so needs no lock."""

import contextlib
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pulse.base.message import Message
from pulse.store.document import Document
from pulse.store.journal import Journal
from pulse.store.log import Log

# Seconds. A temporary file this old has lost its writer, who never acknowledged the message.
_ABANDONED = 600


class PendingMessages:
    def __init__(self, buffer: Path, log: Log) -> None:
        self._folder, self._prefix, self._log = buffer.parent, f"{buffer.stem}.waiting-", log

    def add(self, message: Message) -> None:
        path = self._folder / f"{self._prefix}{time.time_ns()}-{os.urandom(4).hex()}.json"
        Document(path, _parse, self._log).write(message._replace(seq=0)._asdict())

    def empty_into(self, overflow: Journal[Message], take_number: Callable[[], int]) -> None:
        """The caller holds the buffer's lock.

        A message is numbered in its own file first, so that one moved twice after a crash is read once.
        """
        for path in sorted(self._folder.iterdir()):
            if path.name.startswith(self._prefix) and path.suffix == ".json":
                document = Document(path, _parse, self._log)
                if message := document.load():
                    if not message.seq:
                        document.write({"seq": take_number()})
                    overflow.append([document.stored])
                    path.unlink()
            elif path.name.startswith(f".{self._prefix}"):
                with contextlib.suppress(FileNotFoundError):
                    if time.time() - path.stat().st_mtime > _ABANDONED:
                        path.unlink()


def _parse(fields: dict[str, Any]) -> Message:
    """Here alone a message may have no number yet."""
    if fields.get("seq") == 0:
        return Message.from_json({**fields, "seq": 1})._replace(seq=0)
    return Message.from_json(fields)
