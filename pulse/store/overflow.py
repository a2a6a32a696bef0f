"""Messages outside the buffer: those that no longer fit, those that met its lock, and a count of the lost."""

import contextlib
import heapq
import json
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from pulse.base.clock import DAY, MINUTE
from pulse.base.message import Message
from pulse.config import Paths
from pulse.store.document import Document, Journal
from pulse.store.files import names_after, open_private
from pulse.store.log import Log

# Inside a message's text the quotes are escaped, so this finds only the field.
_SEQ = rb'"seq":\s*(\d{1,16})'

# A temporary file this old was left by a writer that was killed before it acknowledged the message.
_ABANDONED_AFTER = 10 * MINUTE
# Long enough for an owner who looks once a week.
_LOSS_REPORTED_FOR = 7 * DAY


class Overflow(Journal[Message]):
    """The unread messages that fell out of the buffer. There may be any number, so they are streamed."""

    def __init__(self, buffer: Path, log: Log) -> None:
        super().__init__(buffer.with_name(f"{buffer.stem}.overflow.jsonl"), Message.from_json, log)

    def numbers(self) -> Iterator[int]:
        """The messages' sequence numbers, at a small part of the cost of parsing them."""
        return (int(found[1]) for found in map(re.compile(_SEQ).search, self.lines()) if found)

    def in_order(self, others: Iterable[Message]) -> tuple[Iterator[Message], bool]:
        """The messages here and the `others`, by number and each once; and whether any line is damaged.

        The file is in order but for a few lines, left by a crash or by messages that waited for the lock.
        A first pass collects those, so that the second can stream the rest.
        """
        stragglers, damaged = list(others), False
        for message, is_in_order in self._scan():
            if message is None:
                damaged = True
            elif not is_in_order:
                stragglers.append(message)
        by_number = attrgetter("seq")
        rest = (message for message, is_in_order in self._scan() if message and is_in_order)
        return _once_each(heapq.merge(sorted(stragglers, key=by_number), rest, key=by_number)), damaged

    def _scan(self) -> Iterator[tuple[Message | None, bool]]:
        highest = 0
        for message in self.entries():
            seq = message.seq if message else 0
            yield message, seq > highest
            highest = max(highest, seq)


def _once_each(messages: Iterable[Message]) -> Iterator[Message]:
    previous = 0
    for message in messages:
        if message.seq != previous:
            yield message
        previous = message.seq


def message_in(line: str) -> Message | None:
    """The message on one line of a damaged file, if that line is whole."""
    try:
        return Message.from_json(json.JSONDecoder().raw_decode(line.strip())[0])
    except (ValueError, RecursionError):
        return None


def stored_fields(message: Message) -> dict[str, Any]:
    """A message's fields, without the optional ones that are at their defaults."""
    defaults = Message._field_defaults
    return {key: value for key, value in message._asdict().items() if (key, value) not in defaults.items()}


class PendingMessages:
    """Messages that came while the buffer was locked. Each has a file of its own, so it needs no lock."""

    def __init__(self, buffer: Path, log: Log) -> None:
        self._folder, self._prefix, self._log = buffer.parent, f"{buffer.stem}.waiting-", log

    def add(self, message: Message) -> None:
        path = self._folder / f"{self._prefix}{time.time_ns()}-{os.urandom(4).hex()}.json"
        Document(path, _parse_pending, self._log).write(stored_fields(message._replace(seq=0)))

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
        return (Document(path, _parse_pending, self._log) for path in self.paths())

    def _named(self, prefix: str, suffix: str) -> list[Path]:
        names = names_after(self._folder)
        return [self._folder / name for name in names if name.startswith(prefix) and name.endswith(suffix)]


def _parse_pending(fields: dict[str, Any]) -> Message:
    """Unlike any other stored message, a pending one may have no number yet."""
    if fields.get("seq") == 0:
        return Message.from_json({**fields, "seq": 1})._replace(seq=0)
    return Message.from_json(fields)


class Losses(NamedTuple):
    """How many messages could not be stored. It is noted on a full disk too, where no log can be written.

    The note is a file without content, which needs no free block: its length is the count, and its time is
    that of the last loss.
    """

    messages: int
    last_at: float


def note_path(paths: Paths) -> Path:
    return paths.workspace / "messages-lost"


@contextlib.contextmanager
def counting_a_loss(paths: Paths) -> Iterator[None]:
    """Count one lost message if the disk refuses what is done inside. The error goes on to the caller."""
    try:
        yield
    except OSError:
        with contextlib.suppress(OSError):
            earlier = recent_losses(paths, time.time())
            with open(note_path(paths), "ab", opener=open_private) as note:
                os.ftruncate(note.fileno(), earlier.messages + 1 if earlier else 1)
                os.utime(note.fileno())
        raise


def recent_losses(paths: Paths, now: float) -> Losses | None:
    try:
        note = note_path(paths).stat()
    except FileNotFoundError:
        return None
    return (
        Losses(max(note.st_size, 1), note.st_mtime) if abs(now - note.st_mtime) < _LOSS_REPORTED_FOR else None
    )
