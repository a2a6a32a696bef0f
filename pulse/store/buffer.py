"""The newest messages, and the unread ones that fell off the end.

Every message has a sequence number, and the state holds the number of the last one read. A message may be
stored twice after a crash, but it has one number, so it is read once. The numbers of the latest messages that
had an id are remembered, in the same write as the message, so one that a host sends again is known too.
"""

import json
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from pulse.base import validate
from pulse.base.errors import PulseError
from pulse.base.message import Message
from pulse.base.names import digest
from pulse.base.validate import decode
from pulse.config import Config
from pulse.store.document import MAX_BYTES, DamagedError, Document, NewerFormatError, StoredRecord
from pulse.store.identity import Addressees, numbers_of
from pulse.store.log import Log
from pulse.store.overflow import Overflow, PendingMessages, counting_a_loss, message_in, stored_fields

if TYPE_CHECKING:
    from pulse.store.identity import Identity

CAPACITY = 20
# A host sends a message again within seconds of a crash, long before this many others have come.
_DELIVERIES_KEPT = 200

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

    def number_of(self, message: Message) -> int | None:
        """The number that this message got, if it has been delivered before."""
        return self.delivered.get(_delivery(message))

    def numbering(self, message: Message) -> "_Window":
        """The window once `message` has taken the next number, which is then `last_seq`."""
        # Never behind the clock, so that a buffer emptied or put back by hand reuses no number.
        seq = max(self.last_seq + 1, time.time_ns() // 1_000_000)
        delivered = {**self.delivered, _delivery(message): seq} if message.key else self.delivered
        return self._replace(last_seq=seq, delivered=dict(list(delivered.items())[-_DELIVERIES_KEPT:]))


class Buffer(StoredRecord):
    label = "message(s)"

    def __init__(self, config: Config) -> None:
        self._config = config
        path, self._log = config.paths.heartbeat_buffer, Log(config.paths.log)
        self._document = Document(path, _parse, self._log)
        self._overflow = Overflow(path, self._log)
        self._pending = PendingMessages(path, self._log)

    def append(self, message: Message) -> None:
        """Once this returns the message is on disk. It costs the same whatever the backlog.

        A message with the key and text of a recent one is dropped.
        """
        with counting_a_loss(self._config.paths):
            self._append(message)

    def _append(self, message: Message) -> None:
        try:
            with self._document.locked():
                window = self._load()
                if window.number_of(message):
                    return
                window = window.numbering(message)
                message = message._replace(seq=window.last_seq)
                if message.role == "assistant":
                    message = message._replace(answers=Addressees(window.recent).follow(message))
                self._push(window, message)
        except NewerFormatError:
            raise
        except PulseError as error:
            # The wait for the lock ran out, or a hook's alarm went off, perhaps after the message was saved.
            if message not in self._peek().recent:
                self._pending.add(message)
                self._log.warn(
                    f"the buffer is locked or slow ({error}); a message was kept for the next beat"
                )

    def edit(self, message: Message) -> None:
        """Give the unread message that has this one's key its text. If there is none, nothing happens."""
        if message.key is None:
            return
        with self._document.locked():
            window = self._load()

            def edited(old: Message, fields: _Fields) -> _Fields:
                is_target = old.key == message.key and old.seq > window.read_through
                return {**fields, "text": message.text} if is_target else fields

            messages = [(old, edited(old, fields)) for old, fields in window.messages]
            if messages != window.messages:
                self._save(window._replace(messages=messages))
            self._pending.edit(message)
            key = json.dumps(message.key, ensure_ascii=False).encode()
            if any(key in line for line in self._overflow.lines()):
                self._overflow.rewrite(edited, containing=key)

    def count_unread(self, cursor: int) -> int:
        """How many messages come after the state's `cursor`. It takes no lock, and parses no overflow."""
        window = self._peek()
        cursor = max(cursor, window.read_through)
        in_window = {message.seq for message in window.recent if message.seq > cursor}
        fallen = sum(seq > cursor and seq not in in_window for seq in self._overflow.numbers())
        return len(in_window) + fallen + len(self._pending.paths())

    def batches(self, cursor: int, size: int, *, repair: bool = False) -> Iterator[UnreadBatch]:
        """All that comes after `cursor`, in order, `size` at a time. Nothing is removed until `mark_read`.

        The last batch always comes, even if empty, and may be up to CAPACITY messages over `size`.
        With `repair`, which needs the beat's lock, pending messages are taken in and damage is set aside.
        """
        if repair:
            with self._document.locked():
                self._pending.empty_into(self._overflow, self._take_number)
                window = self._load()
        else:
            window = self._peek()
        # Whatever fell off before that snapshot is in the overflow by now, so it can be read unlocked.
        recent, cursor = window.recent, max(cursor, window.read_through)
        messages, damaged = self._overflow.in_order(recent)
        if damaged and repair:
            with self._document.locked():
                self._overflow.rewrite(lambda _, fields: fields)

        batch: list[Message] = []
        # The buffer's own messages all go into the last batch, so no batch starts after the first of them.
        latest_start = recent[0].seq if recent else window.last_seq
        for message in messages:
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
        with self._document.locked():
            window = self._load()
            if cursor > window.read_through:
                self._save(window._replace(last_seq=max(window.last_seq, cursor), read_through=cursor))
            last, damaged = self._overflow.last()
            if last and last.seq <= cursor and not damaged:
                self._overflow.path.unlink()  # The usual case, and no need to parse it under the lock.
            elif last or damaged:
                self._overflow.rewrite(lambda message, fields: fields if message.seq > cursor else None)

    def people(self) -> Iterator[tuple[str | None, str | None]]:
        for messages in (self._overflow.entries(), self._peek().recent, self._pending.peek()):
            for message in filter(None, messages):
                yield message.author, message.name
                yield message.answers or message.author, message.channel if message.private else None

    def forget(self, person: "Identity") -> int:
        """Their messages and the replies to them go. Hold the beat's lock."""
        with self._document.locked():
            self._pending.empty_into(self._overflow, self._take_number)
            window = self._load()
            theirs = numbers_of(person, self._overflow.in_order(window.recent)[0])

            def kept(message: Message, fields: _Fields) -> _Fields | None:
                if message.seq in theirs:
                    return None
                if message.private and message.channel and person.is_named_in(message.channel):
                    return {**fields, "channel": person.redact(message.channel)}
                return fields

            self._overflow.rewrite(kept)
            messages = [(message, new) for message, old in window.messages if (new := kept(message, old))]
            self._save(window._replace(messages=messages))
        return len(theirs)

    def _push(self, window: _Window, message: Message) -> None:
        messages = [*window.messages, (message, stored_fields(message))]
        if fallen := [fields for old, fields in messages[:-CAPACITY] if old.seq > window.read_through]:
            self._overflow.append(fallen)
        self._save(window._replace(messages=messages[-CAPACITY:]))

    def _take_number(self, message: Message) -> int:
        window = self._load()
        if earlier := window.number_of(message):
            return earlier
        self._save(window := window.numbering(message))
        return window.last_seq

    def _peek(self) -> _Window:
        return self._document.peek() or self._fresh_window()

    def _load(self) -> _Window:
        try:
            return self._document.read() or self._fresh_window()
        except DamagedError as damage:
            self._overflow.append(map(stored_fields, sorted(self._salvage(), key=lambda found: found.seq)))
            self._document.set_aside(damage)
            return self._fresh_window()

    def _salvage(self) -> Iterator[Message]:
        """The messages of a damaged buffer whose own lines are whole."""
        with self._document.path.open("rb") as file:
            lines = decode(file.read(MAX_BYTES), errors="replace").split("\n")
        return filter(None, map(message_in, lines))

    def _fresh_window(self) -> _Window:
        """An empty buffer in place of a lost one.

        It skips CAPACITY numbers, which the lost one may have used, in case the clock has gone back.
        """
        from pulse.store.state import StateStore

        cursor = StateStore(self._config).peek().cursor
        return _Window([], max(cursor, max(self._overflow.numbers(), default=0)) + CAPACITY, cursor, {})

    def _save(self, window: _Window) -> None:
        self._document.write({**window._asdict(), "messages": [fields for _, fields in window.messages]})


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


def _delivery(message: Message) -> str:
    return digest(message.key, message.text)[:16] if message.key else ""
