import contextlib
import errno
import itertools
import json
import os
import threading
import time

import pytest

from pulse.base.clock import DAY
from pulse.base.message import Message
from pulse.doctor import lost_messages
from pulse.heartbeat import beat
from pulse.store.buffer import CAPACITY, Buffer
from pulse.store.document import Document
from pulse.store.files import SHORT_WAIT, file_lock, lock_beside
from support.backlog import drain, leave_waiting


@pytest.fixture
def while_locked(config):
    return lambda text, **fields: leave_waiting(config, Message.new("user", text, now=0, **fields))


def waiting(config):
    return sorted(config.paths.memory.glob("*.waiting-*"))


def test_waiting_messages_are_read_whole_and_in_order(config, while_locked):
    while_locked("one", author="ada", private=True)
    while_locked("two")
    unread = drain(Buffer(config), 0, repair=True).unread
    assert [(m.text, m.author, m.private) for m in unread] == [("one", "ada", True), ("two", None, False)]
    assert not waiting(config)


@pytest.mark.parametrize("call", ["replace", "fsync", "unlink"])
def test_a_crash_at_any_step_leaves_it_to_be_read_once(config, pulse, while_locked, call):
    beat(config)
    while_locked("hello")

    def crash(*_, **__):
        raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch, contextlib.suppress(KeyboardInterrupt):
        patch.setattr(os, call, crash)
        beat(config)
    assert waiting(config)

    for number in range(CAPACITY + 1):
        pulse("buffer", "user", f"message {number}")
    assert [beat(config).read for _ in range(2)] == [CAPACITY + 2, 0]


def test_forgetting_a_person_takes_their_waiting_message(config, pulse, while_locked):
    while_locked("a secret", author="ada")
    while_locked("hello", author="bob")
    assert pulse("forget", "ada").code == 0
    assert not [path for path in config.paths.memory.iterdir() if b"secret" in path.read_bytes()]
    assert beat(config).read == 1


def test_a_damaged_one_is_kept_aside_and_the_rest_are_read(config, while_locked):
    while_locked("one")
    while_locked("two")
    waiting(config)[0].write_text('{"text": "on')
    assert [beat(config).read for _ in range(2)] == [1, 0]
    assert [path.read_text() for path in waiting(config)] == ['{"text": "on']


@pytest.mark.parametrize("kill_at", range(8))
def test_a_long_queue_takes_few_writes_and_survives_a_kill_at_any(config, while_locked, monkeypatch, kill_at):
    texts = [f"message {number}" for number in range(3 * CAPACITY + 1)]
    with monkeypatch.context() as quick:
        quick.setattr(os, "fsync", lambda _: None)
        for text in texts:
            while_locked(text)
    writes = itertools.count()

    def fsync(_):
        if next(writes) == kill_at:
            raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", fsync)
    with contextlib.suppress(KeyboardInterrupt):
        drain(Buffer(config), repair=True)
    assert [message.text for message in drain(Buffer(config), repair=True).unread] == texts
    assert next(writes) < 10


def test_after_a_full_disk_the_owner_is_told_for_a_week(pulse, hook, config, monkeypatch):
    def no_space(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    pulse("buffer", "user", "kept")
    assert "were lost" not in pulse("status").out
    with monkeypatch.context() as full:
        full.setattr(os, "fsync", no_space)
        assert pulse("buffer", "user", "lost").code == 1
        hook("generic", event="message", session="s", text="lost too")

    assert "2 message(s) were lost" in pulse("status").out
    assert "2 message(s) were lost" in pulse("doctor").out
    assert not list(lost_messages(config, time.time() + 8 * DAY))


def test_one_that_the_last_release_left_waiting_is_read(config):
    config.paths.memory.mkdir(parents=True)
    fields = {"version": 1, "seq": 0, "at": "2027-01-02T10:00:00+00:00", "role": "user", "text": "thanks"}
    (config.paths.memory / "heartbeat-buffer.waiting-1-ab.json").write_text(json.dumps(fields))
    assert [beat(config).read for _ in range(2)] == [1, 0]


def test_a_stuck_holder_does_not_use_up_a_resident_process(config, monkeypatch):
    monkeypatch.setattr(Document.locked, "__defaults__", (0.01,))
    threads = threading.active_count()
    with file_lock(lock_beside(config.paths.heartbeat_buffer)):
        for number in range(10):
            Buffer(config).append(Message.new("user", f"message {number}", now=0))
        assert threading.active_count() <= threads + 1
    monkeypatch.setattr(Document.locked, "__defaults__", (SHORT_WAIT,))
    assert len(drain(Buffer(config), repair=True).unread) == 10
