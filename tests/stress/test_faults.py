"""Bad disks, damaged files and wrong clocks."""

import json
import os
import random
import shutil
import subprocess
import sys
import time
import tracemalloc

import pytest

from pulse.base.clock import BEAT, DAY
from pulse.config import load_config
from pulse.heartbeat import beat
from pulse.mood import DEFAULTS
from pulse.store.state import StateStore
from support.backlog import judge_by_first_word, pile_up
from support.lived_in import TOOL, live_in
from support.scale import FULL, scaled

# In a new conversation, since the end of an old run would free some space.
MESSAGE = {"event": "message", "session": "new", "author": "ada", "text": "Prove it. Show me the evidence."}


def attempt(*words, wrapper=(), stdin=""):
    command = [*wrapper, sys.executable, "-B", "-m", "pulse", *words]
    return subprocess.run(command, input=stdin, capture_output=True, text=True)


def assert_it_fails_plainly_and_the_host_goes_on(cause, wrapper=()):
    for words in (["buffer", "user", "never acknowledged"], ["beat"], ["mood", "reset"]):
        ran = attempt(*words, wrapper=wrapper)
        assert (ran.returncode, ran.stderr.count("\n"), cause in ran.stderr) == (1, 1, True), ran.stderr
    hook = attempt("hook", "generic", wrapper=wrapper, stdin=json.dumps(MESSAGE))
    assert (hook.returncode, json.loads(hook.stdout)["action"], cause in hook.stderr) == (0, "go", True)
    assert "mood" in json.loads(hook.stdout)
    assert attempt("status", wrapper=wrapper).returncode == 0


def test_a_full_disk(pulse, config, workspace, tmp_path):
    """A small tmpfs, mounted in a namespace that a waiting process keeps open."""
    live_in(pulse)
    shutil.move(workspace, tmp_path / "before")
    workspace.mkdir()
    script = 'mount -t tmpfs -o size=1m none "$0" && cp -a "$1/." "$0" && echo ready && exec cat'
    if not shutil.which("unshare"):
        pytest.skip("needs Linux")
    holder = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, workspace, tmp_path / "before"]
    with subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as mounted:
        if not mounted.stdout.readline():
            pytest.skip("this system gives a user no mount namespace")
        inside = ["nsenter", f"--target={mounted.pid}", "--user", "--mount", "--preserve-credentials"]
        subprocess.run([*inside, "cp", "/dev/zero", workspace / "filler"], capture_output=True)
        assert_it_fails_plainly_and_the_host_goes_on("No space left", inside)
        subprocess.run([*inside, "rm", workspace / "filler"], check=True)
        recovered = attempt("beat", "--json", wrapper=inside)
        assert "2 message(s) were lost" in attempt("status", wrapper=inside).stdout
    assert (json.loads(recovered.stdout)["read"], recovered.stderr) == (22, "")


def test_a_read_only_workspace(pulse, config, workspace):
    live_in(pulse)
    # Root ignores permissions until it gives up the capability to.
    wrapper = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * (os.geteuid() == 0)
    subprocess.run(["chmod", "-R", "a-w", workspace], check=True)
    assert_it_fails_plainly_and_the_host_goes_on("Permission denied", wrapper)
    subprocess.run(["chmod", "-R", "u+w", workspace], check=True)
    assert beat(config).read == 22


def truncated(data, rng):
    return data[: rng.randrange(max(len(data) - 2, 1))]


def garbled(data, rng):
    start = rng.randrange(max(len(data) - 8, 1))
    return data[:start] + b"\xff\0" + rng.randbytes(6) + data[start + 8 :]


@pytest.mark.parametrize("seed", range(scaled(1, 4)))
@pytest.mark.parametrize("damage", [truncated, garbled])
def test_each_stored_file_damaged_in_turn(pulse, workspace, tmp_path, model, monkeypatch, damage, seed):
    monkeypatch.setattr(os, "fsync", lambda _: None)  # Nothing crashes here, and it takes most of the time.
    live_in(pulse)
    shutil.copytree(workspace, tmp_path / "sound")
    files = sorted(path for path in workspace.rglob("*") if path.is_file() and path.stat().st_size)
    assert len(files) >= 20
    assert {"incidents.jsonl", "pruning.json", "scheduled.json"} <= {path.name for path in files}
    assert "care" in {path.parent.name for path in files}
    rng = random.Random(seed)
    for path in files:
        path.write_bytes(damage(path.read_bytes(), rng))
        for words in (["status"], ["why"], ["history"], ["dashboard", "--output", tmp_path / "page.html"]):
            assert pulse(*words).code == 0, (path, words)
        record = pulse("beat", "--json", "--dry-run").json()
        assert record["dims"]["snark"] > 0.75, path
        assert record["read"] == 22 or ("heartbeat-buffer" in path.name and record["read"] < 22), path
        hook = pulse("hook", "generic", stdin=json.dumps(MESSAGE))
        assert ("mood" in hook.json(), "generic hook:" in hook.err) == (True, False), (path, hook.err)
        assert pulse("hook", "generic", stdin=json.dumps(TOOL)).json()["action"] == "go", path
        assert pulse("govern", "step", "--session", "s", "--reward", 1).code in (0, 3), path
        assert pulse("route", "--session", "s", "--message", "hi", "--ignore-bad-store").code == 0, path
        assert [pulse("beat", "--json").json()["read"] > 0 for _ in range(2)] == [True, False], path
        assert pulse("forget", "ada").code == 0, path
        shutil.rmtree(workspace)
        shutil.copytree(tmp_path / "sound", workspace)


@pytest.mark.parametrize("jump", [7 * DAY, 3650 * DAY, -DAY, -3650 * DAY])
def test_a_clock_that_jumps_and_comes_back_or_a_weeks_suspend(pulse, config, jump):
    live_in(pulse)
    now = time.time()
    away = beat(config, now=now + jump)
    assert away.read == 22
    assert away.dims["snark"] == pytest.approx(DEFAULTS["snark"] if jump > 0 else 0.8, abs=0.01)
    pulse("buffer", "user", "thank you so much", "--author", "ada")
    back = beat(config, now=now + BEAT)
    assert (back.read, back.deltas["warmth"] > 0) == (1, True)
    assert pulse("status", "--json").json()["warnings"] == []
    assert len(StateStore(config).records()) == 4


@pytest.mark.skipif(not FULL, reason="takes a minute; the rotations that it relies on have short tests")
@pytest.mark.timeout(3600)
def test_months_of_beats_stay_under_11_mib(pulse, config, workspace, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)  # Changes no file's size, and saves most of the time.
    judge_by_first_word(monkeypatch)
    rng, largest = random.Random(0), 0
    for number in range(70 * 288):  # Long enough for the history and the log to reach their full size.
        if number % 4 == 0:
            text = rng.choice(["thank you!", "idiot", "what is the time?"])
            pulse("buffer", "user", text, "--author", rng.randrange(10**17, 10**17 + 20))
        beat(config, now=number * BEAT)
        if number % 288 == 0:
            largest = max(largest, sum(path.stat().st_size for path in workspace.rglob("*")))
    print(f"largest: {largest / 2**20:.1f} MiB")
    assert (config.paths.memory / "history.1.jsonl").exists()
    assert config.paths.log.with_name("pulse.log.1").exists()
    assert largest < 11 * 2**20


@pytest.mark.skipif(not FULL, reason="takes a minute; tests/pulse/test_backlog.py has the short tests")
def test_a_backlog_drains_in_flat_memory(tmp_path, monkeypatch):
    judge_by_first_word(monkeypatch)
    peaks = []
    for count in (25_000, 100_000):
        config = load_config(tmp_path / str(count))
        pile_up(config, count, lambda number: (f"user {number % 50}", f"thanks {number} {'and so on ' * 20}"))
        tracemalloc.start()
        assert beat(config).read == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    print(f"peaks: {[round(peak / 2**20, 1) for peak in peaks]} MiB")
    assert peaks[1] < 1.5 * peaks[0]
