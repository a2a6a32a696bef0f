"""The newest messages, and the unread ones that fell off the end.

Every message has a sequence number, and the state holds the number of the last one read. A message may be
stored twice after a crash, but it has one number, so it is read once.
"""

import contextlib
import json
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from pulse.base import validate
from pulse.base.decoding import decode
from pulse.base.errors import PulseError
from pulse.base.message import Message
from pulse.config import Config
from pulse.store.document import MAX_BYTES, DamagedError, Document
from pulse.store.journal import Journal
from pulse.store.log import Log
from pulse.store.pending_messages import PendingMessages

CAPACITY = 20


class Drained(NamedTuple):
    """`recent` is the buffer itself, read or not. `cursor` is where reading stands once `unread` is done."""

    unread: list[Message]
    recent: list[Message]
    cursor: int


class _Window(NamedTuple):
    """`messages` pairs each message with its stored fields, so that unknown ones survive."""

    messages: list[tuple[Message, dict[str, Any]]]
    last_seq: int
    read_through: int

    def next_seq(self) -> int:
        """Never behind the clock, so that a buffer emptied or put back by hand reuses no number."""
        return max(self.last_seq + 1, time.time_ns() // 1_000_000)


class Buffer:
    def __init__(self, config: Config) -> None:
        self._config = config
        path, log = config.paths.heartbeat_buffer, Log(config.paths.log)
        self._document = Document(path, _parse, log)
        self._overflow = Journal(path.with_name(f"{path.stem}.overflow.jsonl"), Message.from_json, log)
        self._pending, self._log = PendingMessages(path, log), log

    def append(self, message: Message) -> None:
        """Once this returns the message is on disk. It costs the same whatever the backlog."""
        with contextlib.ExitStack() as held:
            try:
                held.enter_context(self._document.locked())
            except PulseError as error:  # The lock's time limit, or a hook's shorter one.
                self._pending.add(message)
                self._log.warn(f"the buffer is locked ({error}); a message was kept for the next beat")
                return
            window = self._load()
            message = message._replace(seq=window.next_seq())
            messages = [*window.messages, (message, message._asdict())]
            if fallen := [fields for old, fields in messages[:-CAPACITY] if old.seq > window.read_through]:
                self._overflow.append(fallen)
            self._save(window._replace(messages=messages[-CAPACITY:], last_seq=message.seq))

    def drain(self, cursor: int, *, repair: bool = False) -> Drained:
        """All that comes after `cursor`, in order. Nothing is removed until `mark_read`."""
        if repair:
            with self._document.locked():
                self._pending.empty_into(self._overflow, self._take_number)
                window = self._load()
        else:
            window = self._document.peek() or self._fresh_window()
        # Whatever fell off before that snapshot is in the overflow by now, so a long one is read unlocked.
        fallen, damaged = self._overflow.read()
        if damaged and repair:
            with self._document.locked():
                self._overflow.rewrite(lambda _, fields: fields)
        cursor = max(cursor, window.read_through)
        recent = [message for message, _ in window.messages]
        unread = {m.seq: m for m in (*fallen, *recent) if cursor < m.seq <= window.last_seq}
        return Drained([unread[seq] for seq in sorted(unread)], recent, max(unread, default=cursor))

    def check(self) -> None:
        """Raises DamagedError if the file is damaged."""
        self._document.read()

    def mark_read(self, cursor: int) -> None:
        """Let go of what the state has committed as read."""
        with self._document.locked():
            window = self._load()
            if cursor > window.read_through:
                self._save(window._replace(last_seq=max(window.last_seq, cursor), read_through=cursor))
            last, damaged = self._overflow.last()
            if last and last.seq <= cursor and not damaged:
                self._overflow.path.unlink()  # The usual case, and no need to parse it under the lock.
            elif last or damaged:
                self._overflow.rewrite(lambda message, fields: fields if message.seq > cursor else None)

    def remove(self, choose: Callable[[list[Message]], set[int]]) -> int:
        """Delete the messages whose numbers `choose` picks from all that are stored. Returns how many."""
        with self._document.locked():
            self._pending.empty_into(self._overflow, self._take_number)
            window = self._load()
            stored = {m.seq: m for m in (*self._overflow.read()[0], *(m for m, _ in window.messages))}
            doomed = choose([stored[seq] for seq in sorted(stored)])
            self._overflow.rewrite(lambda message, fields: None if message.seq in doomed else fields)
            self._save(
                window._replace(messages=[pair for pair in window.messages if pair[0].seq not in doomed])
            )
        return len(doomed)

    def _take_number(self) -> int:
        window = self._load()
        seq = window.next_seq()
        self._save(window._replace(last_seq=seq))
        return seq

    def _load(self) -> _Window:
        try:
            return self._document.read() or self._fresh_window()
        except DamagedError as damage:
            self._overflow.append(message._asdict() for message in sorted(self._salvage(), key=_seq))
            self._document.set_aside(damage)
            return self._fresh_window()

    def _salvage(self) -> Iterator[Message]:
        """The messages of a damaged buffer whose own lines are whole."""
        with self._document.path.open("rb") as file:
            lines = decode(file.read(MAX_BYTES), errors="replace").split("\n")
        for line in lines:
            with contextlib.suppress(ValueError, RecursionError):
                yield Message.from_json(json.JSONDecoder().raw_decode(line.strip())[0])

    def _fresh_window(self) -> _Window:
        """If the clock is behind, a lost buffer held at most CAPACITY numbers beyond those still known."""
        from pulse.store.state import StateStore

        cursor = StateStore(self._config).peek().cursor
        known = max((message.seq for message in self._overflow.read()[0]), default=0)
        return _Window([], max(cursor, known) + CAPACITY, cursor)

    def _save(self, window: _Window) -> None:
        self._document.write({**window._asdict(), "messages": [fields for _, fields in window.messages]})


def _seq(message: Message) -> int:
    return message.seq


def _parse(fields: dict[str, Any]) -> _Window:
    messages = validate.under("messages", validate.list_of(Message.from_json), fields.get("messages"))
    read_through = validate.field(fields, "read_through", validate.whole(), 0)
    last_seq = validate.field(fields, "last_seq", validate.whole(), 0)
    return _Window(
        list(zip(messages, fields["messages"], strict=True)),
        max(last_seq, read_through, *(message.seq for message in messages)),
        read_through,
    )
