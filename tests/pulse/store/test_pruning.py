import os
import time

import pytest

from pulse.base.clock import DAY
from pulse.base.names import digest
from pulse.heartbeat import beat
from pulse.store.conversations import ConversationStore
from pulse.store.files import file_lock
from pulse.store.incidents import Incidents
from pulse.store.pruning import prune, prune_a_little
from pulse.store.sessions import RunFiles
from support.lived_in import live_in

NOW = time.time()


def write_aged(path, days):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("{}")
    os.utime(path, (NOW - days * DAY,) * 2)
    return path


def profiles(folder, count, days):
    return [write_aged(folder / digest(f"{days} {n}") / "user_profile.json", days) for n in range(count)]


def left(paths):
    return sum(path.exists() for path in paths)


@pytest.fixture
def router(config):
    return ConversationStore(config).folder


def test_a_beat_prunes_every_record_once_a_day(config, router):
    old = [*profiles(router, 2, 200), write_aged(RunFiles(config.paths, dict).of("s", None).path, 40)]
    fresh = profiles(router, 2, 100)
    beat(config)
    assert (left(old), left(fresh)) == (0, 2)

    old = profiles(router, 1, 200)
    beat(config)
    assert left(old) == 1
    prune(config, time.time() + DAY)
    assert left(old) == 0


def test_small_steps_go_on_past_what_is_kept_until_all_is_pruned(config, router, monkeypatch):
    monkeypatch.setattr("pulse.store.pruning._HOOK_SHARE", 40)
    old, fresh = profiles(router, 100, 200), profiles(router, 100, 1)
    prune_a_little(config, NOW)
    assert 60 < left(old) < 100  # What is kept counts toward a hook's share too.
    for _ in range(4):
        prune_a_little(config, NOW)
    assert (left(old), left(fresh)) == (0, 100)


def test_small_steps_go_through_every_folder_and_the_next_pass_starts_over(config, workspace, monkeypatch):
    monkeypatch.setattr("pulse.store.pruning._HOOK_SHARE", 2)
    folders = ("care", "familiarity", "governor", "hosts/codex", "hosts/codex-notes")
    for now in (NOW, NOW + 3 * DAY):
        old = [write_aged(workspace / folder / f"{digest(n)}.json", 500) for folder in folders for n in "abc"]
        for remaining in (13, 11, 9, 7, 5, 3, 1, 0):
            prune_a_little(config, now)
            assert left(old) == remaining


def test_a_hook_leaves_the_pruning_to_beats_that_are_running(config, router):
    prune(config, NOW)
    old = profiles(router, 1, 200)
    prune_a_little(config, NOW + 1.5 * DAY)
    assert left(old) == 1
    prune_a_little(config, NOW + 2.5 * DAY)
    assert left(old) == 0


def test_a_step_does_not_wait_for_another_pruner(config, router):
    old = profiles(router, 1, 200)
    with file_lock(config.paths.memory / "pruning.json.lock"):
        prune_a_little(config, NOW)
    assert left(old) == 1


def test_route_prunes_a_store_of_its_own(pulse, tmp_path):
    old = profiles(tmp_path / "store", 1, 200)
    their_own = [
        write_aged(tmp_path / "store" / name, 200) for name in (f"{digest()}.json", digest(), "a/b.json")
    ]
    assert pulse("route", "--store-dir", tmp_path / "store", "--message", "hi").code == 0
    assert (left(old), left(their_own)) == (0, 3)


@pytest.mark.parametrize("has_pruned_before", [False, True])
def test_one_beat_ten_years_ahead_deletes_nothing(pulse, config, workspace, monkeypatch, has_pruned_before):
    live_in(pulse)
    if not has_pruned_before:
        (config.paths.memory / "pruning.json").unlink()
    kept = [
        path for name in ("care", "governor", "hosts", "router") for path in (workspace / name).rglob("*")
    ]
    incidents = Incidents(config.paths).recent(NOW)
    with monkeypatch.context() as ahead:
        ahead.setattr(time, "time", lambda: NOW + 3650 * DAY)
        beat(config)
    assert incidents
    assert (left(kept), Incidents(config.paths).recent(NOW)) == (len(kept), incidents)

    old = profiles(workspace / "router", 1, 200)
    beat(config)
    assert (left(kept), left(old)) == (len(kept), 0)


def test_after_a_long_absence_the_second_pass_prunes(config, router):
    files = profiles(router, 1, 0)
    prune(config, NOW)
    prune(config, NOW + 365 * DAY)
    assert left(files) == 1
    prune(config, NOW + 366 * DAY)
    assert left(files) == 0
