import json
import os
import time

import pytest

from pulse.store.document import DamagedError, NewerFormatError
from pulse.store.pruning import prune
from pulse.store.runs import TRACE_LENGTH, Runs


def record(runs, result="same", session="s", host="codex"):
    with runs.governing(session, host) as run:
        return run.record("ls", "", result).action


def stored_files(config):
    return sorted((config.paths.workspace / "governor").glob("*.json*"))


def test_a_halt_stays_in_force_for_its_own_run_until_reset(config):
    assert [record(Runs(config)) for _ in range(6)][2:] == ["go", "warn", "warn", "halt"]
    runs = Runs(config)
    assert record(runs, "news") == "halt"
    assert runs.peek("s", "codex").run.halted
    assert record(runs, host="hermes") == record(runs, session="t") == "go"
    runs.reset("s", "codex", reason="a new task")
    assert record(runs) == "go"
    log = config.paths.log.read_text()
    assert (log.count("halted at step 6"), log.count("reset: a new task")) == (1, 1)


def test_a_hosts_run_that_is_not_halted_leaves_no_file_when_it_is_reset(config):
    runs = Runs(config)
    assert [record(runs) for _ in range(4)][-1] == "warn"
    assert not runs.reset("s", "codex", reason="a new turn began")
    assert stored_files(config) == []
    assert record(runs) == "go"


def test_the_owners_settings_apply(configure):
    runs = Runs(configure(governor={"max_steps": 9, "tools": {"ls": "wait"}}))
    assert [record(runs) for _ in range(9)][5:] == ["go", "go", "warn", "halt"]


def test_a_hook_sets_damage_aside_and_goes_on_while_a_strict_caller_is_refused(config):
    runs = Runs(config)
    record(runs)
    stored_files(config)[0].write_text('{"version": 1, "run": {}}')
    with pytest.raises(DamagedError):
        runs.peek("s", "codex", strict=True)
    assert runs.recent() == []
    assert record(runs) == "go"
    assert len(stored_files(config)) == 2
    assert "is damaged" in config.paths.log.read_text()


def test_unknown_keys_survive_and_a_newer_format_is_left_alone(config):
    runs = Runs(config)
    record(runs)
    (path,) = stored_files(config)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"later": 1}))
    record(runs, "news")
    assert json.loads(path.read_text())["later"] == 1
    path.write_text('{"version": 2}')
    with pytest.raises(NewerFormatError):
        record(runs)


def test_recent_runs_carry_a_bounded_trace_that_ends_at_the_halt(config):
    runs = Runs(config)
    record(runs, session="older")
    os.utime(stored_files(config)[0], (0, 0))
    for result in [*range(TRACE_LENGTH), *["same"] * 20]:
        record(runs, result)
    newest, older = runs.recent()
    assert (newest.host, newest.run.halted, len(newest.trace)) == ("codex", True, TRACE_LENGTH)
    assert newest.trace[-3].effort > newest.trace[-1].effort == 0
    assert len(older.trace) == 1
    assert [stored.name for stored in runs.recent(1)] == [newest.name]


def test_old_runs_are_pruned_but_not_a_halt_that_is_still_asked_about(config):
    runs = Runs(config)
    for session in (*["s"] * 6, "forgotten"):
        record(runs, session=session)
    for path in (config.paths.workspace / "governor").iterdir():
        os.utime(path, (0, 0))
    assert record(runs) == "halt"
    prune(config, time.time())
    assert [stored.run.halted for stored in runs.recent()] == [True]


def test_neither_ids_nor_tool_text_reach_the_disk(config):
    for _ in range(3):
        record(Runs(config), "secret result", session="../secret")
    files = [path for path in config.paths.workspace.parent.rglob("*") if path.is_file()]
    assert files
    assert not any("secret" in path.name + path.read_text() for path in files)
