"""The newest messages, and the overflow, which takes the unread ones that fall off their end.

Every message has a sequence number, and the state holds the number of the last one read. A message may be
stored twice after a crash, but it has one number, so it is read once. The buffer also remembers a digest of
each recent message that had an id, in the same write as the message, so a host's resend is dropped.

A writer that cannot get the lock leaves its message in a file of its own, for the lock's next holder to add.
"""

import contextlib
import heapq
import json
import os
import re
import time
from collections.abc import Iterator
from itertools import chain, pairwise
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from pulse.base import validate
from pulse.base.clock import DAY
from pulse.base.errors import PulseError
from pulse.base.message import Message
from pulse.base.names import digest
from pulse.config import Config, Paths
from pulse.store.document import MAX_BYTES, DamagedError, Document, Journal, NewerFormatError, StoredRecord
from pulse.store.files import names_in, open_private
from pulse.store.identity import Addressees, Identity, numbers_of
from pulse.store.log import Log

CAPACITY = 20
# A host sends a message again within seconds of a crash, long before this many others have come.
_DELIVERIES_KEPT = 200
# Inside a message's text the quotes are escaped, so this finds only the field.
_SEQ = rb'"seq":\s*(\d{1,16})'
# Long enough for an owner who looks once a week.
_LOSS_REPORTED_FOR = 7 * DAY

_Fields = dict[str, Any]


class UnreadBatch(NamedTuple):
    """`cursor` is the number to commit once `unread` has been read."""

    unread: list[Message]
    recent: list[Message]
    """The buffer itself, read or not."""
    cursor: int
    is_last: bool = True


class _Window(NamedTuple):
    """The buffer's own file. Each message is paired with its stored fields, so that unknown ones survive."""

    messages: list[tuple[Message, _Fields]]
    last_seq: int
    read_through: int
    delivered: dict[str, int]
    """The numbers of the latest messages that had a key, by a digest of key and text."""

    @property
    def recent(self) -> list[Message]:
        return [message for message, _ in self.messages]

    def numbered(self, message: Message) -> Message:
        """The message as the buffer's next one. A reply also learns whom it answers."""
        if message.role == "assistant":
            message = message._replace(answers=Addressees(self.recent).follow(message))
        # Never behind the clock, so that a buffer emptied or put back by hand reuses no number.
        return message._replace(seq=max(self.last_seq + 1, time.time_ns() // 1_000_000))

    def adding(self, message: Message) -> "_Window":
        """With a numbered message at its end, unless that has been delivered before."""
        delivery = message.key and digest(message.key, message.text)[:16]
        if delivery in self.delivered:
            return self
        delivered = {**self.delivered, delivery: message.seq} if delivery else self.delivered
        return self._replace(
            messages=[*self.messages, (message, _stored_fields(message))],
            last_seq=message.seq,
            delivered=dict(list(delivered.items())[-_DELIVERIES_KEPT:]),
        )


class Buffer(StoredRecord):
    label = "message(s)"

    def __init__(self, config: Config) -> None:
        self._config = config
        path, self._log = config.paths.heartbeat_buffer, Log(config.paths.log)
        self._document = Document(path, _parse, self._log)
        self._overflow = Journal(path.with_name(f"{path.stem}.overflow.jsonl"), Message.from_json, self._log)
        self._folder, self._waiting_prefix = path.parent, f"{path.stem}.waiting-"

    def append(self, message: Message) -> None:
        """Once this returns the message is on disk. It costs the same whatever the backlog.

        A message with the key and text of a recent one is dropped.
        """
        with _counting_a_loss(self._config.paths):
            try:
                with self._locked() as window:
                    message = window.numbered(message)
                    self._save(window.adding(message))
            except NewerFormatError:
                raise
            except PulseError as error:
                # The wait for the lock ran out, or a hook's alarm went off, perhaps after the save.
                if message not in self._peek().recent:
                    self._leave_waiting(message)
                    self._log.warn(f"the buffer is locked or slow ({error}); a message was kept for later")

    def edit(self, message: Message) -> None:
        """Give the unread message that has this one's key its text. If there is none, nothing happens."""
        if message.key is None:
            return
        with self._locked() as window:

            def edited(old: Message, fields: _Fields) -> _Fields:
                is_target = old.key == message.key and old.seq > window.read_through
                return {**fields, "text": message.text} if is_target else fields

            messages = [(old, edited(old, fields)) for old, fields in window.messages]
            if messages != window.messages:
                self._save(window._replace(messages=messages))
            key = message.key.encode()
            if any(key in line for line in self._overflow.lines()):
                self._overflow.rewrite(edited, containing=key)

    def count_unread(self, cursor: int) -> int:
        """How many messages come after the state's `cursor`. It takes no lock, and parses no overflow."""
        window = self._peek()
        cursor = max(cursor, window.read_through)
        in_window = {message.seq for message in window.recent if message.seq > cursor}
        fallen = sum(seq > cursor and seq not in in_window for seq in self._overflow_numbers())
        return len(in_window) + fallen + len(self._waiting())

    def batches(self, cursor: int, size: int, *, repair: bool = False) -> Iterator[UnreadBatch]:
        """All that comes after `cursor`, in order, `size` at a time. Nothing is removed until `mark_read`.

        The last batch always comes, even if empty, and may be up to CAPACITY messages over `size`.
        With `repair`, waiting messages are taken in and damage is set aside.
        """
        with self._locked() if repair else contextlib.nullcontext(self._peek()) as window:
            recent, cursor = window.recent, max(cursor, window.read_through)
        if repair and None in self._overflow.entries():
            with self._locked():
                self._overflow.rewrite(lambda _, fields: fields)

        batch: list[Message] = []
        # The buffer's own messages all go into the last batch, so no batch starts after the first of them.
        latest_start = recent[0].seq if recent else window.last_seq
        # Whatever fell off before that snapshot is in the overflow by now, so it can be read unlocked.
        for message in self._in_order(window):
            if cursor < message.seq <= window.last_seq:
                if len(batch) >= size and message.seq <= latest_start:
                    yield UnreadBatch(batch, recent, cursor, is_last=False)
                    batch = []
                batch.append(message)
                cursor = message.seq
        yield UnreadBatch(batch, recent, cursor)

    def check(self) -> None:
        """Raises DamagedError if the file is damaged."""
        self._document.read()

    def mark_read(self, cursor: int) -> None:
        """Delete the overflow up to the last batch's `cursor`, which the state has committed."""
        with self._locked() as window:
            if cursor > window.read_through:
                self._save(window._replace(last_seq=max(window.last_seq, cursor), read_through=cursor))
            # Hooks wait for this lock, so nothing is parsed. `batches` has set any damage aside.
            self._overflow.replace(line for line in self._overflow.lines() if _number_in(line) > cursor)

    def people(self) -> Iterator[tuple[str | None, str | None]]:
        waiting = (document.peek() for document in self._waiting())
        for message in filter(None, chain(self._in_order(self._peek()), waiting)):
            yield message.author, message.name
            yield message.answers or message.author, message.channel if message.private else None

    def forget(self, person: Identity) -> int:
        """Their messages and the replies to them go. Hold the beat's lock."""
        with self._locked() as window:
            theirs = numbers_of(person, self._in_order(window))

            def kept(message: Message, fields: _Fields) -> _Fields | None:
                if message.seq in theirs:
                    return None
                if message.private and message.channel:
                    return {**fields, "channel": person.redact(message.channel)}
                return fields

            self._overflow.rewrite(kept)
            messages = [(message, new) for message, old in window.messages if (new := kept(message, old))]
            self._save(window._replace(messages=messages))
        return len(theirs)

    @contextlib.contextmanager
    def _locked(self) -> Iterator[_Window]:
        """The buffer under its lock, once the waiting messages have been added."""
        with self._document.locked():
            waiting = self._waiting()
            # More at once would put some into the overflow before their numbers are saved.
            for start in range(0, len(waiting), CAPACITY):
                self._take_in(waiting[start : start + CAPACITY])
            yield self._load()

    def _take_in(self, waiting: list[Document[Message]]) -> None:
        window = self._load()
        for document in waiting:
            if message := document.load():
                # With a key, it is added once even if we are killed before its file is deleted.
                message = message._replace(key=message.key or digest(document.path.name))
                window = window.adding(window.numbered(message))
        self._save(window)
        for document in waiting:
            document.path.unlink(missing_ok=True)

    def _leave_waiting(self, message: Message) -> None:
        path = self._folder / f"{self._waiting_prefix}{time.time_ns()}-{os.urandom(4).hex()}.json"
        Document(path, _parse_waiting, self._log).write(_stored_fields(message))

    def _waiting(self) -> list[Document[Message]]:
        """Oldest first."""
        names = (name for name in names_in(self._folder, self._waiting_prefix) if name.endswith(".json"))
        return [Document(self._folder / name, _parse_waiting, self._log) for name in names]

    def _in_order(self, window: _Window) -> Iterator[Message]:
        """Every stored message by its number, perhaps twice. The overflow may be huge, so it is streamed."""
        overflow, by_number = filter(None, self._overflow.entries()), attrgetter("seq")
        if any(earlier > later for earlier, later in pairwise(self._overflow_numbers())):
            # A person has edited the file, or an earlier release has put a waiting message into it.
            return iter(sorted(chain(overflow, window.recent), key=by_number))
        return heapq.merge(overflow, window.recent, key=by_number)

    def _overflow_numbers(self) -> Iterator[int]:
        return filter(None, map(_number_in, self._overflow.lines()))

    def _peek(self) -> _Window:
        return self._document.peek() or self._fresh_window()

    def _load(self) -> _Window:
        try:
            return self._document.read() or self._fresh_window()
        except DamagedError as damage:
            self._overflow.append(map(_stored_fields, sorted(self._salvage(), key=lambda found: found.seq)))
            self._document.set_aside(damage)
            return self._fresh_window()

    def _salvage(self) -> Iterator[Message]:
        """The messages of a damaged buffer whose own lines are whole."""
        with self._document.path.open("rb") as file:
            lines = validate.decode(file.read(MAX_BYTES), errors="replace").split("\n")
        return filter(None, map(message_in, lines))

    def _fresh_window(self) -> _Window:
        """An empty buffer in place of a lost one.

        It skips CAPACITY numbers, which the lost one may have used, in case the clock has gone back.
        """
        from pulse.store.state import StateStore

        cursor = StateStore(self._config).peek().cursor
        return _Window([], max(cursor, max(self._overflow_numbers(), default=0)) + CAPACITY, cursor, {})

    def _save(self, window: _Window) -> None:
        """The unread messages that no longer fit go to the overflow first."""
        if fallen := [fields for old, fields in window.messages[:-CAPACITY] if old.seq > window.read_through]:
            self._overflow.append(fallen)
        messages = [fields for _, fields in window.messages[-CAPACITY:]]
        self._document.write({**window._asdict(), "messages": messages})


def _parse(fields: _Fields) -> _Window:
    messages = validate.under("messages", validate.list_of(Message.from_json), fields.get("messages"))
    read_through = validate.field(fields, "read_through", validate.whole(), 0)
    last_seq = validate.field(fields, "last_seq", validate.whole(), 0)
    return _Window(
        list(zip(messages, fields["messages"], strict=True)),
        max(last_seq, read_through, *(message.seq for message in messages)),
        read_through,
        validate.field(fields, "delivered", validate.table_of(validate.whole()), {}),
    )


def _parse_waiting(fields: _Fields) -> Message:
    """It gets its real number when it is added."""
    return Message.from_json({**fields, "seq": 1})


def message_in(line: str) -> Message | None:
    """The message on one line of a damaged file, if that line is whole."""
    with contextlib.suppress(ValueError, RecursionError):
        return Message.from_json(json.JSONDecoder().raw_decode(line.strip())[0])
    return None


def _number_in(line: bytes) -> int:
    """The `seq` on a line of the overflow, or 0, at a small part of the cost of parsing it."""
    found = re.search(_SEQ, line)
    return int(found[1]) if found else 0


def _stored_fields(message: Message) -> _Fields:
    """Without the optional fields that are at their defaults."""
    defaults = Message._field_defaults
    return {key: value for key, value in message._asdict().items() if (key, value) not in defaults.items()}


def note_path(paths: Paths) -> Path:
    """Counts the messages that could not be stored, even on a full disk, where no log can be written.

    The file has no content, so it needs no free block. Its length is the count, and its time the last loss.
    """
    return paths.workspace / "messages-lost"


class Losses(NamedTuple):
    messages: int
    last_at: float


def recent_losses(paths: Paths, now: float) -> Losses | None:
    with contextlib.suppress(FileNotFoundError):
        note = note_path(paths).stat()
        if abs(now - note.st_mtime) < _LOSS_REPORTED_FOR:
            return Losses(max(note.st_size, 1), note.st_mtime)
    return None


@contextlib.contextmanager
def _counting_a_loss(paths: Paths) -> Iterator[None]:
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
