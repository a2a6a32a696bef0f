import json
import os

import pytest

from pulse.base.errors import PulseError
from pulse.base.message import Message
from pulse.store.buffer import CAPACITY, Buffer
from pulse.store.document import Journal
from support.backlog import drain, leave_waiting


def said(text, **details):
    return Message.new("user", text, now=0, **details)


def fill(buffer, count):
    for number in range(count):
        buffer.append(said(f"filler {number}"))


@pytest.mark.parametrize("later", [0, CAPACITY + 1])
def test_an_edit_replaces_the_unread_text_wherever_it_is(config, later):
    buffer = Buffer(config)
    buffer.append(said("teh", key="k"))
    fill(buffer, later)
    buffer.edit(said("the", key="k"))
    unread = drain(buffer, 0).unread
    assert (unread[0].text, len(unread)) == ("the", later + 1)


def test_an_edit_reaches_a_message_that_waits_for_the_lock(config):
    leave_waiting(config, said("teh", key="k"))
    Buffer(config).edit(said("the", key="k"))
    assert [message.text for message in drain(Buffer(config), 0, repair=True).unread] == ["the"]


@pytest.mark.parametrize("key", ["read", "unknown", None])
def test_any_other_edit_changes_nothing(config, key):
    buffer = Buffer(config)
    buffer.append(said("old", key="read"))
    buffer.mark_read(drain(buffer, 0).cursor)
    buffer.append(said("without a key"))
    before = config.paths.heartbeat_buffer.read_bytes()
    buffer.edit(said("new", key=key))
    assert config.paths.heartbeat_buffer.read_bytes() == before


def test_a_plain_message_is_stored_with_only_the_released_fields(config):
    Buffer(config).append(said("hi"))
    [stored] = json.loads(config.paths.heartbeat_buffer.read_text())["messages"]
    assert list(stored) == ["seq", "at", "role", "author", "channel", "private", "text"]


def test_unread_messages_are_counted_without_parsing_the_overflow(config, monkeypatch):
    buffer = Buffer(config)
    buffer.append(said('a trap: "seq": 1'))
    fill(buffer, 29)
    third = drain(buffer, 0).unread[2].seq
    monkeypatch.setattr("pulse.store.document.Journal.entries", pytest.fail)
    assert (buffer.count_unread(0), buffer.count_unread(third)) == (30, 27)


def test_batches_are_in_order_though_the_overflow_is_not(config):
    buffer, overflow = Buffer(config), config.paths.memory / "heartbeat-buffer.overflow.jsonl"
    fill(buffer, CAPACITY + 9)
    lines = overflow.read_text().splitlines(keepends=True)
    overflow.write_text("".join(lines[5:] + lines[:5]))
    batches = list(buffer.batches(0, 3))
    numbers = [message.seq for batch in batches for message in batch.unread]
    assert (len(numbers), numbers) == (29, sorted(set(numbers)))
    assert [(len(batch.unread), batch.is_last) for batch in batches] == [(3, False)] * 3 + [(20, True)]


@pytest.mark.parametrize("was_saved", [False, True])
def test_a_hooks_time_limit_in_mid_write_neither_loses_nor_doubles_a_message(config, monkeypatch, was_saved):
    def slow_replace(source, target):
        monkeypatch.setattr(os, "replace", replace)
        if was_saved:
            replace(source, target)
        raise PulseError("gave up after 2 s")

    replace = os.replace
    monkeypatch.setattr(os, "replace", slow_replace)
    Buffer(config).append(said("hi"))
    assert [message.text for message in drain(Buffer(config), 0, repair=True).unread] == ["hi"]


def test_an_edit_and_marking_as_read_do_not_parse_a_backlog_under_the_lock(config, monkeypatch):
    buffer, parsed, parse = Buffer(config), [], Journal._entry
    buffer.append(said("teh", key="the key"))
    fill(buffer, CAPACITY + 9)
    third = drain(buffer, 0).unread[2].seq
    with monkeypatch.context() as patch:
        patch.setattr(Journal, "_entry", lambda self, line: parsed.append(line) or parse(self, line))
        buffer.edit(said("the", key="the key"))
        buffer.mark_read(third)
    assert (len(parsed), len(drain(buffer, 0).unread)) == (1, CAPACITY + 7)
