import os
import re
import signal
import socket
import subprocess
import time
from urllib.request import urlopen

import pytest

from pulse.heartbeat import beat
from support.sample_day import contents, live_a_day, stuck, take_turn


@pytest.fixture
def interruptible():
    """A suite started in a shell's background ignores SIGINT, and its children would too."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_it_prints_its_address_serves_and_stops_quietly(config, workspace, interruptible):
    command = config.command("dashboard", "--port", "0")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/[0-9a-f]{32}/", process.stdout.readline())[0]
            with urlopen(address) as response:
                assert b"Mood over time" in response.read()
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60) == ("", "")
        finally:
            process.kill()
    assert process.returncode == 0
    assert not workspace.exists()


def test_a_port_in_use_is_one_line_with_the_fix(pulse):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = pulse("dashboard", "--port", taken.getsockname()[1])
    assert (result.code, result.err.count("\n")) == (1, 1)
    assert "in use; --port 0" in result.err


@pytest.mark.parametrize("port", ["-1", "65536", "80.5", "http", ""])
def test_a_bad_port_is_refused(pulse, port):
    assert pulse("dashboard", f"--port={port}").refused("--port")


def test_a_saved_page_is_private_and_leaves_the_workspace_alone(pulse, config, workspace, scratch_home):
    beat(config)
    before = contents(workspace)
    assert pulse("dashboard", "--output", "~/pulse.html").code == 0
    assert (scratch_home / "pulse.html").stat().st_mode & 0o777 == 0o600
    assert "connect-src 'none'" in (scratch_home / "pulse.html").read_text(encoding="utf-8")
    assert contents(workspace) == before


def test_a_page_saved_over_a_readable_file_is_private_too(pulse, tmp_path):
    (tmp_path / "pulse.html").write_text("old")
    (tmp_path / "pulse.html").chmod(0o644)
    assert pulse("dashboard", "--output", tmp_path / "pulse.html").code == 0
    assert (tmp_path / "pulse.html").stat().st_mode & 0o777 == 0o600


def test_a_place_that_cannot_be_written_is_refused(pulse, tmp_path):
    assert pulse("dashboard", "--output", tmp_path / "no" / "x.html").refused("--output", "No such file")
    assert pulse("dashboard", "--output", tmp_path).refused("--output", "Is a directory")
    assert pulse("dashboard", "--output", "").refused("needs a file name")
    assert pulse("dashboard", "--output", tmp_path / "x.html", "--port", 0).refused("not allowed with")


@pytest.mark.parametrize("name", ["pulse_state.json", ".env", "memory/history.jsonl"])
def test_the_page_never_replaces_a_stored_file(pulse, config, workspace, name):
    beat(config)
    before = contents(workspace)
    assert pulse("dashboard", "--output", workspace / name).refused("Pulse's own files")
    assert contents(workspace) == before
    assert pulse("dashboard", "--output", workspace / "page.html").code == 0


def test_all_that_the_page_is_made_from_is_private_whatever_the_umask(pulse, config, workspace, hook):
    before = os.umask(0)
    try:
        live_a_day(config, time.time(), hours=1, chance=lambda: 0.0)
        take_turn(config, "Zelda", stuck(50))
        hook("generic", event="message", session="s", text="I want to die", author=1, name="Zelda")
        pulse("dashboard", "--output", workspace / "page.html")
    finally:
        os.umask(before)
    modes = {path.name: path.stat().st_mode & 0o077 for path in workspace.rglob("*")}
    assert {"page.html", "history.jsonl", "incidents.jsonl"} <= set(modes)
    assert [name for name, mode in modes.items() if mode] == []
