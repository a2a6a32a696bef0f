"""The unread messages that no longer fit in the buffer. There may be any number, so they are streamed."""

import heapq
import re
from collections.abc import Iterable, Iterator
from operator import attrgetter
from pathlib import Path

from pulse.base.message import Message
from pulse.store.journal import Journal
from pulse.store.log import Log

# Inside a message's text the quotes are escaped, so this finds only the field.
_SEQ = rb'"seq":\s*(\d{1,16})'


class Overflow(Journal[Message]):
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
