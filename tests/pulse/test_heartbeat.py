import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import pulse as package
from pulse.base.clock import BEAT, DAY
from pulse.base.message import Message
from pulse.heartbeat import beat
from pulse.mood import DEFAULTS
from pulse.store.buffer import Buffer
from pulse.store.state import StateStore
from support.backlog import judge_by_first_word
from support.model_server import verdict

SCRIPTS = Path(package.__file__).parent


def script(name, *args, **options):
    return subprocess.run([sys.executable, SCRIPTS / name, *args], capture_output=True, text=True, **options)


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_scripts_work_from_any_directory_and_are_silent(workspace, tmp_path):
    for ran in (
        script("buffer_message.py", "user", "-", input="you are a useless idiot", cwd=tmp_path),
        script("heartbeat_runner.py", cwd="/"),
    ):
        assert (ran.returncode, ran.stdout, ran.stderr) == (0, "", "")
    state = json.loads((workspace / "pulse_state.json").read_text())
    assert state["dims"]["agreeableness"] < 0.65
    assert state["emotional_theme_counts"] == {"insult": 1}
    assert workspace.stat().st_mode & 0o777 == 0o700
    assert list(tmp_path.iterdir()) == [workspace]


def test_no_module_beside_the_scripts_shadows_another():
    names = {path.stem for path in SCRIPTS.iterdir() if not path.name.startswith("__")}
    others = {"router", "governor", "discord", "openai", "dotenv", "rich", "watchdog", "mcp"}
    assert names.isdisjoint(sys.stdlib_module_names | others)


def test_an_idle_beat_does_not_import_the_sdk(workspace, model):
    ran = script("heartbeat_runner.py", env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    assert "pulse.heartbeat" in ran.stderr
    assert "openai" not in ran.stderr


def test_a_first_beat_has_a_whole_record(pulse):
    record = pulse("beat", "--json").json()
    assert record["dims"] == DEFAULTS
    assert (record["read"], record["appraiser"], record["triggered"]) == (0, None, False)
    assert {"at", "deltas", "magnitude", "nastiness", "probability"} <= set(record)


def test_every_beat_rewrites_both_files_and_logs_one_line(config):
    beat(config)
    files = (config.paths.pulse_state, config.paths.mood_injection)
    text = files[1].read_bytes()
    for path in files:
        os.utime(path, (0, 0))
    beat(config)
    assert all(path.stat().st_mtime > 0 for path in files)
    assert files[1].read_bytes() == text
    assert len(config.paths.log.read_text().splitlines()) == 2


def test_message_text_stays_in_the_buffer(pulse, workspace):
    for number in range(25):
        pulse("buffer", "user", f"xyzzy, you idiot {number}")
    pulse("beat")
    assert [path.name for path, data in snapshot(workspace).items() if b"xyzzy" in data] == [
        "heartbeat-buffer.json"
    ]


def test_a_dry_run_changes_nothing(pulse, workspace, model):
    pulse("buffer", "user", "hello")
    before = snapshot(workspace)
    assert pulse("beat", "--dry-run", "--json").json()["appraiser"] == "model"
    assert snapshot(workspace) == before


def test_while_a_beat_waits_on_the_model_nothing_else_does(pulse, config, model):
    asked, release = threading.Event(), threading.Event()
    model.script(lambda handler: (asked.set(), release.wait(60), verdict({"warmth": 0.1})(handler)))
    pulse("buffer", "user", "first")
    slow = threading.Thread(target=beat, args=(config,))
    slow.start()
    assert asked.wait(60)
    assert pulse("buffer", "user", "second").code == 0
    assert pulse("mood", "set", "snark=0.9").code == 0
    assert pulse("beat", "--json").json()["outcome"] == "busy"
    release.set()
    slow.join()
    state = StateStore(config).peek()
    assert (state.last_record.read, state.mood.dims["snark"]) == (1, 0.9)
    assert beat(config).read == 1


def test_a_beat_killed_in_mid_call_leaves_its_messages_unread(pulse, model):
    pulse("buffer", "user", "hello")
    model.script(lambda _: doomed.kill(), verdict())
    doomed = subprocess.Popen([sys.executable, "-m", "pulse", "beat"])
    assert doomed.wait() == -signal.SIGKILL
    assert [pulse("beat", "--json").json()["read"] for _ in range(2)] == [1, 0]


def test_twenty_processes_buffering_while_beats_run_lose_nothing(config):
    writer = "from pulse.cli import main\nfor n in range(15): assert main(['buffer', 'user', str(n)]) == 0"
    writers = [subprocess.Popen([sys.executable, "-c", writer]) for _ in range(20)]
    read = 0
    while any(process.poll() is None for process in writers):
        read += beat(config).read
    assert [process.returncode for process in writers] == [0] * 20
    assert read + beat(config).read == 300
    assert sum(record.read for record in StateStore(config).records()) == 300


def test_the_daemon_beats_at_once_runs_alone_and_stops_cleanly(pulse, config, model):
    asked = threading.Event()
    model.script(lambda handler: (asked.set(), verdict()(handler)))
    pulse("buffer", "user", "hello")
    with subprocess.Popen([sys.executable, SCRIPTS / "heartbeat_runner.py", "--daemon"]) as daemon:
        try:
            assert asked.wait(BEAT / 3)
            second = pulse("run")
        finally:
            daemon.terminate()
    assert (second.code, "already running" in second.err) == (1, True)
    assert daemon.returncode == 0
    assert StateStore(config).peek().last_record.read == 1


def test_the_daemon_keeps_beating(pulse, model):
    asked = threading.Semaphore(0)
    model.script(lambda handler: (asked.release(), verdict()(handler)))
    with subprocess.Popen([sys.executable, "-m", "pulse", "run", "--interval", "0.2"]) as daemon:
        try:
            for text in ("one", "two"):
                pulse("buffer", "user", text)
                assert asked.acquire(timeout=100)
        finally:
            daemon.terminate()


@pytest.mark.parametrize("command", [["beat"], ["run"], ["buffer", "user", "hi"]])
def test_a_bad_path_with_no_good_config_before_it_changes_nothing(pulse, workspace, command):
    workspace.mkdir()
    (workspace / "config.json").write_text('{"pathes": {}}')
    assert pulse(*command).refused("pathes", "nearest is paths")
    assert [path.name for path in workspace.iterdir()] == ["config.json"]


def test_a_beat_ten_years_ahead_keeps_what_a_speaker_had_earned(pulse, config):
    now = time.time()
    pulse("buffer", "user", "thank you so much", "--author", "ada")
    beat(config, now=now)
    earned = StateStore(config).peek().mood.people["ada"].regard
    pulse("buffer", "user", "what time is it", "--author", "ada")
    beat(config, now=now + 3650 * DAY)

    ada = StateStore(config).peek().mood.people["ada"]
    assert ada.regard == pytest.approx(earned, rel=0.1)
    assert (earned > 0, ada.seen) == (True, pytest.approx(now, abs=DAY))


@pytest.mark.parametrize(("public_days", "private_days"), [(0, 9), (9, 0)])
def test_private_talk_does_not_date_public_talk(config, monkeypatch, public_days, private_days):
    judge_by_first_word(monkeypatch)
    now = 1_800_000_000
    written = {"ada": now - public_days * DAY, "bo": now - private_days * DAY}
    for author, at in written.items():
        Buffer(config).append(Message.new("user", "thanks", now=at, author=author, private=author == "bo"))
    Buffer(config).append(Message.new("assistant", "welcome", now=written["bo"]))
    beat(config, now=now)
    assert {author: one.seen for author, one in StateStore(config).peek().mood.people.items()} == written
