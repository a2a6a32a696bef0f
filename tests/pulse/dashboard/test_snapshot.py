import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from pulse.base.clock import BEAT, DAY
from pulse.base.message import Message
from pulse.config import load_config
from pulse.dashboard.snapshot import Snapshots
from pulse.heartbeat import beat
from pulse.owner.forgetting import forget
from pulse.owner.steering import Steering
from pulse.store.buffer import Buffer
from pulse.store.files import aside_name
from pulse.store.runs import TRACE_LENGTH
from pulse.store.sessions import Sessions
from pulse.store.state import StateStore
from pulse.turn.routing import Conversations
from support.sample_day import contents, govern, progress, stuck, take_turn

NOW = 1_800_000_000


def hear(config, text, author, now=NOW):
    Buffer(config).append(Message.new("user", text, now=now, author=author))
    beat(config, now=now, chance=lambda: 0.0)


def take(now=NOW):
    return Snapshots(load_config).take(now)


def faults(snapshot):
    return " | ".join(f"{f['subject']}: {f['detail']}" for f in snapshot["findings"] if f["level"] != "ok")


@pytest.fixture
def used(config):
    hear(config, "thank you, great work", "fan", NOW - BEAT)
    hear(config, "you are a useless idiot", "troll")
    Conversations(config).route("chat", {"message": "this is urgent, hurry!"}, NOW)
    govern(config, "loop", stuck(50))
    return config


def test_a_missing_workspace_shows_the_baseline_and_is_not_created(workspace):
    snapshot = take()
    assert all(dim["value"] == dim["baseline"] for dim in snapshot["mood"]["dims"])
    assert "no beat has run yet" in faults(snapshot)
    assert not workspace.exists()


def test_it_shows_what_the_engine_stored_and_no_chat(used):
    snapshot = take()
    assert {d["name"]: d["value"] for d in snapshot["mood"]["dims"]} == StateStore(used).peek().mood.dims
    regard = {person["name"]: person["regard"] for person in snapshot["people"]}
    assert regard["troll"] < 0 < regard["fan"]
    assert snapshot["routed"]["modes"][0] == ("urgent", 1)
    assert not faults(snapshot)
    assert "idiot" not in json.dumps(snapshot)


def test_model_calls_are_counted_by_day_and_the_key_is_not_shown(config, model):
    hear(config, "hello", "a", NOW - DAY)
    hear(config, "hello again", "a", NOW - BEAT)
    hear(config, "and once more", "a")
    snapshot = take()
    assert [(d["calls"], d["tokens"]) for d in snapshot["usage"]["days"][-3:]] == [(0, 0), (1, 321), (2, 642)]
    assert model.key not in json.dumps(snapshot)


def test_a_long_runs_budgets_end_at_its_halt(config):
    run = govern(config, "long", progress(TRACE_LENGTH) + stuck(50))
    [shown] = take()["runs"]
    effort = shown["budgets"]["effort"]
    assert shown["first_step"] + len(effort) - 1 == shown["steps"] == run.step_count
    assert (effort[0], effort[-1]) == (1, 0)
    assert shown["halt"] == {"reason": run.reason, "explanation": run.check().explanation}


@pytest.mark.parametrize("damage", [b"", b'{"dims": {"war', b"\xff\x00[[", b"[]", b'{"version": 99}'])
def test_it_survives_damage_to_any_file_and_changes_none(used, workspace, damage):
    for path in [path for path in workspace.rglob("*") if path.is_file()]:
        sound = path.read_bytes()
        path.write_bytes(damage)
        before = contents(workspace)
        snapshot = take()
        assert snapshot["mood"] or path.name in faults(snapshot)
        assert contents(workspace) == before
        path.write_bytes(sound)


def test_a_damaged_state_is_said_and_the_last_good_one_shown(used):
    sound = take()["mood"]
    used.paths.pulse_state.write_text("{")
    snapshot = take()
    assert snapshot["mood"] == sound
    assert "pulse_state.json is damaged" in faults(snapshot)


@pytest.mark.parametrize(
    "pattern", ["governor/*.json", "hosts/generic/*.json", "memory/incidents.jsonl", "memory/history.jsonl"]
)
def test_a_damaged_file_raises_an_alert_and_so_does_its_copy_once_set_aside(used, workspace, pattern):
    take_turn(used, "chat", stuck(50))
    assert not faults(take())
    path = next(workspace.glob(pattern))
    path.write_text("{")
    assert path.name in faults(take())
    path.rename(aside_name(path))
    assert "set aside" in faults(take())


def test_an_agents_own_files_in_memory_are_not_taken_for_damage(used):
    (used.paths.memory / "notes.json").write_text("[1, 2]")
    assert not faults(take())


def test_a_failing_hook_raises_an_alert(used):
    Sessions(used, "hermes").record_failure("buffer: No space left on device", NOW - 60)
    assert faults(take()) == "hermes: a hook failed a minute ago: buffer: No space left on device"


def test_the_owners_change_is_not_taken_for_a_beat(config):
    Steering(config, NOW).set({"warmth": 0.2})
    assert "no beat has run yet" in faults(take())


def test_a_part_that_cannot_be_read_is_reported_once_and_the_rest_shows(used):
    used.paths.pulse_state.write_text('{"version": 99}')
    snapshot = take()
    assert (snapshot["mood"], len(snapshot["runs"])) == (None, 1)
    assert faults(snapshot).count("upgrade Pulse") == 1


def test_the_history_is_parsed_once_a_beat(used, monkeypatch):
    reads = []
    monkeypatch.setattr(
        StateStore, "records", lambda s, warn, real=StateStore.records: reads.append(s) or real(s)
    )
    snapshots = Snapshots(load_config)
    assert [len(snapshots.take(NOW + n)["timeline"]["points"]) for n in range(3)] == [2, 2, 2]
    beat(used, now=NOW + BEAT)
    assert len(snapshots.take(NOW + BEAT)["timeline"]["points"]) == 3
    assert len(reads) == 2


def test_requests_that_come_together_share_one_parse(used, monkeypatch):
    reads, second_read = [], threading.Event()

    def records(store, warn, real=StateStore.records):
        reads.append(store)
        if len(reads) > 1:
            second_read.set()
        second_read.wait(0.3)
        return real(store, warn)

    monkeypatch.setattr(StateStore, "records", records)
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(Snapshots(load_config).take, (NOW, NOW))
    assert first == second
    assert len(reads) == 1


def test_a_forgotten_person_is_gone_at_the_next_refresh(used):
    snapshots = Snapshots(load_config)
    assert "fan" in json.dumps(snapshots.take(NOW))
    forget(used, "fan")
    assert "fan" not in json.dumps(snapshots.take(NOW))


def test_an_edited_config_shows_and_a_broken_one_is_reported(configure, workspace):
    snapshots = Snapshots(load_config)
    configure(preset="stoic")
    assert snapshots.take(NOW)["mood"]["preset"] == "stoic"
    (workspace / "config.json").write_text("{")
    snapshot = snapshots.take(NOW)
    assert snapshot["mood"]["preset"] == "stoic"
    assert "config.json: not valid JSON" in faults(snapshot)
