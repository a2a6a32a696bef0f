"""Writers, resident hooks and beats run in processes of their own, and are killed at random."""

import itertools
import json
import multiprocessing
import random
import subprocess
import sys
import time
from collections import Counter

import pytest

from pulse import heartbeat
from pulse.cli import main
from pulse.heartbeat import beat
from pulse.store.buffer import Buffer
from pulse.store.document import Document
from pulse.store.state import StateStore
from support.backlog import judge_by_first_word
from support.scale import scaled

WRITERS, MESSAGES, KILLS = scaled((10, 600, 30), (50, 10_000, 200))
BEATERS = 2
# Writers below this number send through `pulse hook --serve`, and kill it after every so many messages.
SERVED_WRITERS, SERVER_LIFE = 2, 20
RESENT_MESSAGES, RESIDENT_KILLS = scaled((120, 20), (1_200, 200))
FORK = multiprocessing.get_context("fork")


def note(path, value):
    with open(path, "ab", buffering=0) as file:
        file.write(f"\n{json.dumps(value)}\n".encode())


def notes(path):
    lines = path.read_text().split("\n") if path.exists() else []
    return [json.loads(line) for line in lines if line.endswith("]")]  # A kill can cut a note short.


def has_more(writer, acknowledged, next_kill):
    """Waits while a kill is long overdue, or the writers could finish before all the kills have fallen."""
    while sum(acknowledged) > next_kill.value + MESSAGES // 50:
        time.sleep(0.01)
    return acknowledged[writer] < MESSAGES // WRITERS


def write(folder, writer, sent, acknowledged, next_kill):
    """A message that was being sent when the writer died is never sent again, so no text repeats."""
    if writer % 2:  # These hardly wait for the lock, so many of their messages are left for its next holder.
        Document.locked.__defaults__ = (0.001,)
    while has_more(writer, acknowledged, next_kill):
        sent[writer] += 1
        text = f"{writer}-{sent[writer]}"
        if main(["buffer", "user", text, "--author", f"writer {writer}"]) == 0:
            note(folder / "acknowledged", [text])
            acknowledged[writer] += 1


def write_through_server(folder, writer, sent, acknowledged, next_kill):
    """The server is killed with a message in hand. If this writer dies first, it ends with its stdin."""
    command = [sys.executable, "-m", "pulse", "hook", "generic", "--serve"]
    rng = random.Random(writer)
    while has_more(writer, acknowledged, next_kill):
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as server:
            for left in reversed(range(SERVER_LIFE + 1)):
                sent[writer] += 1
                text = f"{writer}-{sent[writer]}"
                event = {"event": "message", "session": "s", "author": f"writer {writer}", "text": text}
                server.stdin.write(f"{json.dumps(event)}\n".encode())
                if left:
                    assert json.loads(server.stdout.readline())["action"] == "go"
                    note(folder / "acknowledged", [text])
                    acknowledged[writer] += 1
            time.sleep(rng.uniform(0, 0.005))
            server.kill()


def beat_on_record(config, folder, now):
    """Notes each batch. The beat's time names it, so the history tells how far it committed."""
    batches = Buffer.batches

    def noting(self, *args, **kwargs):
        for batch in batches(self, *args, **kwargs):
            note(folder / "drained", [now, batch.cursor, " ".join(message.text for message in batch.unread)])
            yield batch

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Buffer, "batches", noting)
        return beat(config, now=now)


def keep_beating(config, folder, first):
    for now in itertools.count(first):
        if beat_on_record(config, folder, now).read == 0:
            time.sleep(0.02)  # Paces idle beats, so that the history holds them all.


@pytest.mark.timeout(1800)
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_every_acknowledged_message_is_counted_exactly_once_and_no_file_is_torn(
    configure, tmp_path, monkeypatch
):
    config = configure(hosts={"generic": {"encoder": False, "router": False}})
    judge_by_first_word(monkeypatch)
    monkeypatch.setattr(heartbeat, "BATCH_SIZE", 5)  # So that beats are killed between batches too.
    rng, lives = random.Random(0), itertools.count(10**6, 10**6)
    sent, acknowledged = FORK.RawArray("i", WRITERS), FORK.RawArray("i", WRITERS)
    kill_at = sorted(rng.sample(range(MESSAGES * 9 // 10), KILLS), reverse=True)
    next_kill = FORK.RawValue("i", kill_at[-1])

    def start(slot):
        work = (
            write_through_server if slot < SERVED_WRITERS else write,
            (tmp_path, slot, sent, acknowledged, next_kill),
        )
        target, args = work if slot < WRITERS else (keep_beating, (config, tmp_path, next(lives)))
        process = FORK.Process(target=target, args=args, daemon=True)
        process.start()
        return process

    beat(config, now=0)
    assert main(["buffer", "assistant", "start"]) == 0
    processes = [start(slot) for slot in range(WRITERS + BEATERS)]
    try:
        while writing := [slot for slot in range(WRITERS) if processes[slot].is_alive()]:
            assert json.loads(config.paths.pulse_state.read_bytes())["dims"]
            assert json.loads(config.paths.heartbeat_buffer.read_bytes())["messages"]
            assert config.paths.mood_injection.read_bytes().endswith(b".\n")
            if kill_at and sum(acknowledged) >= kill_at[-1]:
                kill_at.pop()
                slot = rng.choice(rng.choice([writing, range(WRITERS, WRITERS + BEATERS)]))
                assert processes[slot].exitcode in (None, 0)
                processes[slot].kill()
                processes[slot].join()
                processes[slot] = start(slot)
                next_kill.value = kill_at[-1] if kill_at else 2 * MESSAGES
            time.sleep(0.001)
        assert [process.exitcode for process in processes] == [0] * WRITERS + [None] * BEATERS
    finally:
        for process in processes:
            process.kill()
            process.join()

    beat_on_record(config, tmp_path, next(lives))
    records = StateStore(config).records()
    committed = {record.at: record.cursor for record in records}
    batches = notes(tmp_path / "drained")
    counted = Counter(
        text for now, cursor, texts in batches if cursor <= committed.get(now, 0) for text in texts.split()
    )
    promised = {text for [text] in notes(tmp_path / "acknowledged")}
    assert (kill_at, len(promised) >= MESSAGES) == ([], True)
    assert "kept for later" in config.paths.log.read_text()
    assert promised <= set(counted)
    assert set(counted.values()) == {1}
    assert sum(record.read for record in records) == len(counted)
    assert list(config.paths.workspace.rglob("*.damaged-*")) == []


@pytest.mark.timeout(1800)
def test_a_message_that_is_sent_until_it_is_answered_is_read_exactly_once(configure, tmp_path, monkeypatch):
    """As a plugin does. Each kill falls at a random moment of an event, and a beat may precede the resend."""
    config = configure(hosts={"generic": {"encoder": False}})
    judge_by_first_word(monkeypatch)
    command = [sys.executable, "-m", "pulse", "hook", "generic", "--serve"]
    rng, times = random.Random(0), itertools.count(1)
    events = [
        {"event": "reply" if number % 2 else "message", "session": "s", "id": number, "text": f"m{number}"}
        for number in range(RESENT_MESSAGES)
    ]
    unanswered, life = list(events), RESENT_MESSAGES // RESIDENT_KILLS
    while unanswered:
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as server:
            for event in unanswered[:life]:
                began = time.monotonic()
                server.stdin.write(f"{json.dumps(event)}\n".encode())
                assert json.loads(server.stdout.readline())["action"] == "go"
                took = time.monotonic() - began
                unanswered.remove(event)
            server.stdin.writelines(f"{json.dumps(event)}\n".encode() for event in unanswered[:1])
            time.sleep(rng.uniform(0, took))
            server.kill()
        if rng.random() < 0.5:
            beat_on_record(config, tmp_path, next(times))

    beat_on_record(config, tmp_path, next(times))
    read = [text for _, _, texts in notes(tmp_path / "drained") for text in texts.split()]
    assert read == [event["text"] for event in events]
