import errno
import itertools
import json
import os
import shutil

import pytest

from pulse.heartbeat import beat
from pulse.store.state import StateStore


def say(pulse, count, start=0):
    for number in range(start, start + count):
        assert pulse("buffer", "user", f"thank you, number {number}", "--author", "ada").code == 0


def aside(workspace):
    return [path.read_bytes() for path in workspace.rglob("*.damaged-*")]


def test_a_file_with_only_four_keys_opens_and_unknown_keys_survive(config):
    config.paths.workspace.mkdir()
    dims = {"agreeableness": 0.3, "warmth": 0.4, "snark": 0.5, "energy": 0.6, "openness": 0.7, "focus": 0.8}
    fields = {
        "last_status": "Neutral",
        "last_updated": None,
        "emotional_theme_counts": {"own": 2},
        "mine": [1],
    }
    config.paths.pulse_state.write_text(json.dumps({"dims": {**dims, "zest": 1}, **fields}), "utf-8-sig")
    assert beat(config).dims == pytest.approx(dims)
    state = json.loads(config.paths.pulse_state.read_text())
    assert (state["mine"], state["dims"]["zest"], state["emotional_theme_counts"]) == ([1], 1, {"own": 1.4})


@pytest.mark.parametrize("name", ["pulse_state.json", "memory/heartbeat-buffer.json"])
def test_a_newer_format_is_refused_by_name_and_left_alone(pulse, workspace, name):
    say(pulse, 1)
    (workspace / name).write_text('{"version": 7}')
    assert pulse("beat").refused(name, "version 7", "upgrade")
    assert (workspace / name).read_text() == '{"version": 7}'


@pytest.mark.parametrize(
    "damage", [b"", b'{"dims": {"war', b"\xff\xfe\xfd", b"[]", b'{"dims": {"warmth": NaN}}', b"[" * 100_000]
)
def test_a_damaged_state_is_kept_aside_and_the_last_good_one_restored(pulse, config, damage):
    say(pulse, 3)
    good = beat(config)
    config.paths.pulse_state.write_bytes(damage)
    result = pulse("beat", "--json")
    assert (result.code, result.json()["read"]) == (0, 0)
    assert result.json()["dims"] == pytest.approx(good.dims, abs=1e-3)
    assert "ada" in StateStore(config).peek().mood.people
    assert aside(config.paths.workspace) == [damage]
    assert "damaged" in result.err
    assert "damaged" in config.paths.log.read_text()
    assert "set aside" in pulse("status").out


def test_with_the_state_and_its_spare_lost_the_history_gives_the_mood_and_the_cursor(pulse, config):
    say(pulse, 3)
    unmarked = config.paths.heartbeat_buffer.read_bytes()
    good = beat(config)
    config.paths.heartbeat_buffer.write_bytes(unmarked)
    config.paths.pulse_state.unlink()
    (config.paths.memory / "last-good-state.json").unlink()
    record = beat(config)
    assert (record.read, record.dims) == (0, pytest.approx(good.dims, abs=1e-3))


def test_an_old_state_put_back_does_not_move_the_cursor_back(pulse, config):
    beat(config)
    old = config.paths.pulse_state.read_bytes()
    say(pulse, 3)
    beat(config)
    config.paths.pulse_state.write_bytes(old)
    assert beat(config).read == 0
    assert [record.number for record in StateStore(config).records()] == [1, 2, 3]


def test_the_whole_messages_of_a_damaged_buffer_are_still_read_once(pulse, config):
    say(pulse, 2)
    beat(config)
    say(pulse, 25, start=2)
    whole = config.paths.heartbeat_buffer.read_bytes()
    cut = whole[: whole.index(b"number 26")]
    config.paths.heartbeat_buffer.write_bytes(cut)
    assert "damaged" in pulse("buffer", "user", "one more").err
    assert aside(config.paths.workspace) == [cut]
    assert [beat(config).read for _ in range(2)] == [25, 0]


def test_messages_after_a_deleted_buffer_are_read(pulse, config):
    say(pulse, 30)
    beat(config)
    config.paths.heartbeat_buffer.unlink()
    say(pulse, 2)
    assert beat(config).read == 2


@pytest.mark.parametrize("by_hand", [None, b'{"messages": [], "odd": NaN}'], ids=["put back", "emptied"])
def test_messages_after_a_buffer_changed_by_hand_are_read(pulse, config, by_hand):
    say(pulse, 1)
    old = config.paths.heartbeat_buffer.read_bytes()
    say(pulse, 5)
    beat(config)
    config.paths.heartbeat_buffer.write_bytes(by_hand or old)
    say(pulse, 1)
    assert beat(config).read == 1


def test_damage_that_no_beat_has_met_yet_is_told(pulse, config):
    for _ in range(3):
        beat(config)
    history = config.paths.memory / "history.jsonl"
    history.write_bytes(history.read_bytes()[5:])
    config.paths.heartbeat_buffer.write_text("{oops")
    config.paths.mood_injection.unlink()
    assert "damaged lines" in pulse("history").err
    damaged, stale = pulse("status", "--json").json()["warnings"]
    assert ("heartbeat-buffer.json is damaged" in damaged, "mood_injection.md" in stale) == (True, True)


def test_a_torn_line_in_the_overflow_costs_no_other_message(pulse, config):
    say(pulse, 25)
    with (config.paths.memory / "heartbeat-buffer.overflow.jsonl").open("ab") as overflow:
        overflow.write(b'{"seq": 9')
    say(pulse, 5, start=25)
    assert beat(config).read == 30
    assert len(aside(config.paths.workspace)) == 1


def test_a_torn_history_is_mended_from_the_state(config):
    beat(config)
    beat(config)
    history = config.paths.memory / "history.jsonl"
    history.write_bytes(history.read_bytes()[:-20])
    beat(config)
    assert [json.loads(line)["number"] for line in history.read_text().splitlines()] == [1, 2, 3]


class Crash(BaseException):
    pass


@pytest.mark.parametrize("command", [["beat"], ["buffer", "user", "late"]], ids=["beat", "buffer"])
@pytest.mark.parametrize("call", ["fsync", "replace"])
@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left on device"), Crash()], ids=repr)
def test_a_fault_at_any_write_loses_nothing_and_counts_nothing_twice(
    pulse, config, tmp_path, monkeypatch, command, call, fault
):
    workspace, start = config.paths.workspace, tmp_path / "start"
    beat(config)
    say(pulse, 22)
    shutil.copytree(workspace, start)

    real = getattr(os, call)
    for fatal in itertools.count():
        calls = itertools.count()

        def faulty(*args, calls=calls, fatal=fatal):
            if next(calls) == fatal:
                raise fault
            return real(*args)

        with monkeypatch.context() as patch:
            patch.setattr(os, call, faulty)
            try:
                result = pulse(*command)
            except Crash:
                result = None
        done = result is not None and result.code == 0
        assert done or result is None or (result.code, "No space" in result.err) == (1, True)

        beat(config)
        total = sum(record.read for record in StateStore(config).records())
        assert total == 22 + (done and command[0] == "buffer")
        assert aside(workspace) == []
        if done:
            break
        shutil.rmtree(workspace)
        shutil.copytree(start, workspace)
    assert fatal > 0
