"""A large backlog, and an appraiser that costs nothing."""

import json
import sys

import pytest

from pulse.appraisal.batch import Batch
from pulse.base.message import Message
from pulse.mood.verdict import Verdict, deltas
from pulse.store.buffer import CAPACITY, Buffer
from pulse.store.document import Document
from pulse.store.files import file_lock, lock_beside

_INSULT = Verdict(deltas({"insult": 1.0}, -1.0), 4, ("insult",))
_THANKS = Verdict(deltas({"gratitude": 1.0}, 1.0), 0, ("gratitude",))


def judge_by_first_word(monkeypatch):
    """In place of the encoder, `idiot` is an insult and anything else is thanks."""
    monkeypatch.setattr(
        Batch, "offline_verdict", lambda _, message: _INSULT if message.text.startswith("idiot") else _THANKS
    )


def pile_up(config, count, message):
    """`message(number)` gives an author and a text. The overflow is written in one go, which is quicker."""
    config.paths.memory.mkdir(parents=True, exist_ok=True)
    with (config.paths.memory / "heartbeat-buffer.overflow.jsonl").open("w") as file:
        for number in range(count - CAPACITY):
            author, text = message(number)
            print(json.dumps({"seq": number + 1, "role": "user", "author": author, "text": text}), file=file)
    for author, text in map(message, range(count - CAPACITY, count)):
        Buffer(config).append(Message.new("user", text, now=0, author=author))


def drain(buffer, cursor=0, *, repair=False):
    """All of a buffer's batches as one."""
    return next(buffer.batches(cursor, sys.maxsize, repair=repair))


def leave_waiting(config, message):
    """Buffers a message while someone else holds the lock."""
    with file_lock(lock_beside(config.paths.heartbeat_buffer)), pytest.MonkeyPatch.context() as patch:
        patch.setattr(Document.locked, "__defaults__", (0.01,))
        Buffer(config).append(message)
