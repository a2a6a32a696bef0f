import json
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import router
from pulse.base.clock import DAY
from pulse.store.conversations import ConversationStore
from pulse.store.identity import Identity
from pulse.turn.routing import Conversations
from support.lived_in import prune_at

NOW = 1_800_000_000.0
SWEARING = "put the damn title in the fucking header"


@pytest.fixture
def store(config):
    return ConversationStore(config)


@pytest.fixture
def say(config):
    return lambda session, message, now=NOW, **options: Conversations(config).route(
        session, {"message": message}, now, **options
    )


def stored(store):
    return sorted(path.name for path in store.folder.rglob("*.json"))


def test_each_session_remembers_its_own_last_outcome(say):
    say("a", "still broken")
    assert say("b", "still broken")["routing"]["verification_level"] == "high"
    assert say("a", "still broken")["routing"]["verification_level"] == "very_high"


def test_memory_expires(say):
    say("a", "works now, thanks")
    assert say("a", "ok", NOW + 60)["satisfaction_lock"]["active"]
    assert not say("a", "ok", NOW + DAY)["satisfaction_lock"]["active"]


def test_a_manner_follows_its_author_and_nobody_else(say):
    for _ in range(8):
        say("a", SWEARING, author="1")
    assert say("b", SWEARING, author="1")["mode"] == "neutral"
    assert say("a", SWEARING, author="2")["mode"] == "frustrated"


def test_batched_learning_ends_where_turn_by_turn_learning_does(say):
    carried = {}
    for message in ["thanks", *["add a row"] * 25, SWEARING, "still broken", "ok", "ok"]:
        memory = router.host({"message": message, **carried})["memory"]
        carried = {name: memory[f"proposed_{name}"] for name in ("calibration_state", "user_profile")}
        kept = say("a", message)["memory"]
    for name, manner in carried.items():
        assert kept[f"proposed_{name}"] == pytest.approx(manner, abs=0.001)


def test_the_usual_turn_does_not_wait_for_the_disk(say, monkeypatch):
    say("a", "add a row", author="1")
    synced = []
    monkeypatch.setattr(os, "fsync", synced.append)
    say("a", "add a column", author="1")
    assert synced == []


def test_neither_text_nor_ids_are_stored(say, workspace):
    say("../../zanzibar", "the zanzibar page is still broken", author="/zanzibar")
    paths = list(workspace.parent.rglob("*"))
    assert not any(
        "zanzibar" in path.name or (path.is_file() and "zanzibar" in path.read_text()) for path in paths
    )


def test_forgetting_removes_one_person(say, store):
    for session, author in [("a", "1"), ("b", "1"), ("a", "2")]:
        say(session, "ok", author=author)
    assert [store.forget(Identity({"1"})) for _ in range(2)] == [1, 0]
    assert stored(store) == ["calibration_state.json", "last_state.json", "user_profile.json"]
    assert say("a", "ok", author="2")["state"]["state_delta"]["available"]


@pytest.mark.parametrize(("days", "left"), [(29, 3), (31, 1), (181, 0)])
def test_old_conversations_are_pruned_before_profiles(say, store, config, days, left):
    say("a", "ok", author="1")
    for path in store.folder.rglob("*"):
        os.utime(path, (time.time() - days * DAY,) * 2)
    prune_at(config, time.time())
    assert len(stored(store)) == left


def test_a_damaged_file_is_set_aside_and_logged(say, store, config):
    say("a", "ok")
    (path,) = store.folder.rglob("last_state.json")
    path.write_text('{"setbacks": "x"}')
    assert say("a", "still broken")["mode"] == "frustrated"
    assert [aside.read_text() for aside in path.parent.glob("*.damaged-*")] == ['{"setbacks": "x"}']
    assert "last_state.json is damaged" in config.paths.log.read_text()


def test_unknown_keys_survive_a_rewrite(say, store):
    say("a", "ok")
    (path,) = store.folder.rglob("last_state.json")
    path.write_text(json.dumps({**json.loads(path.read_text()), "note": 1}))
    say("a", "ok")
    assert json.loads(path.read_text())["note"] == 1


def test_turns_at_the_same_moment_are_all_counted(say):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: say("a", "still broken"), range(12)))
    assert say("a", "still broken")["memory"]["proposed_last_state"]["setbacks"] == 13


def test_the_tally_counts_recent_days_and_drops_old_ones(say, store):
    say("a", "still broken", NOW - 40 * DAY)
    say("b", "prove it", NOW - DAY)
    say("c", "add a row")
    assert {mode: n for mode, n in store.tally.counts(NOW).items() if n} == {"skeptical": 1, "neutral": 1}
    store.tally.prune(NOW)
    assert not any(store.tally.counts(NOW - 40 * DAY, days=1).values())


def test_an_empty_placeholder_does_not_wipe_what_was_learned(config, say):
    for _ in range(6):
        say("a", SWEARING)
    placeholders = {"user_profile": {}, "calibration_state": {}, "last_state": {}}
    assert Conversations(config).route("a", {"message": SWEARING, **placeholders}, NOW)["mode"] == "neutral"


def test_a_time_among_the_counters_wins_over_the_clock(config, say):
    say("a", "works now, thanks")
    contract = Conversations(config).route("a", {"message": "ok", "runtime": {"now": NOW + DAY}}, NOW)
    assert not contract["satisfaction_lock"]["active"]
