"""The whole daemon, as a process."""

import json
import shutil
import signal
import time

import pytest

from pulse.store.daemons import LOGIN_BURST, LOGIN_REFILL, BridgeState, BridgeStore, bridge_lock
from pulse.store.files import file_lock
from support.bridge_process import bridge_process, write_state
from support.discord_server import DiscordServer


@pytest.fixture
def server(workspace):
    write_state(workspace, "first")
    with DiscordServer() as server:
        yield server.open()


def ending(process):
    _, err = process.communicate(timeout=30)
    return process.returncode, err


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_it_follows_the_state_and_closes_cleanly(server, workspace, config, stop):
    with bridge_process(server, workspace) as process:
        server.until_showing("first")
        write_state(workspace, "cold\n" + "x" * 200, warmth=0.02)
        server.until(lambda: len(server.presences) == 2)
        process.send_signal(stop)
        assert ending(process) == (0, "")
    server.until(lambda: server.closes == [1000])
    assert server.shown == [("online", "first"), ("dnd", "cold " + "x" * 123)]
    assert config.paths.log.read_text().endswith("presence: stopped\n")


def test_a_real_beat_reaches_discord(server, workspace, pulse):
    with bridge_process(server, workspace):
        server.until_showing("first")
        pulse("beat")
        server.until_showing("Neutral")


def test_it_stops_promptly_while_discord_is_down(workspace):
    with DiscordServer() as closed, bridge_process(closed, workspace, hurried=False) as process:
        assert "could not be reached" in process.stderr.readline()
        process.terminate()
        assert ending(process)[0] == 0


def test_a_bad_token_is_one_line_and_exit_2(server, workspace):
    with bridge_process(server, workspace, token="wrong.token") as process:
        code, err = ending(process)
    assert (code, err.count("\n")) == (2, 1)
    assert "DISCORD_TOKEN" in err
    stored = "".join(path.read_text() for path in workspace.rglob("*") if path.is_file())
    assert "refused" in stored
    assert "wrong.token" not in stored + err


def test_a_fatal_close_in_mid_session_is_one_line_and_exit_2(server, workspace):
    with bridge_process(server, workspace) as process:
        server.until_showing("first")
        server.interrupt(4004)
        code, err = ending(process)
    assert (code, err.count("\n"), len(server.dialled)) == (2, 1, 1)
    assert "code 4004" in err


def test_the_login_budget_survives_a_crash_loop(server, workspace, config):
    two_left = time.time() + (LOGIN_BURST - 2) * LOGIN_REFILL
    BridgeStore(config.paths).record(BridgeState(refilled_at=two_left))
    for count in (1, 2):
        with bridge_process(server, workspace):  # Leaving this kills it.
            server.until(lambda count=count: len(server.identifies) == count)
    with bridge_process(server, workspace) as process:
        assert "login budget is spent" in process.stderr.readline()
    assert len(server.dialled) == 2


def test_one_bridge_runs_for_a_workspace(server, workspace):
    with bridge_process(server, workspace):
        server.until_showing("first")
        with bridge_process(server, workspace) as second:
            assert ending(second) == (1, f"pulse: pulse presence is already running for {workspace}\n")
    assert len(server.dialled) == 1


def test_it_outlives_its_workspace_on_the_same_connection(server, workspace):
    with bridge_process(server, workspace) as process:
        server.until_showing("first")
        process.send_signal(signal.SIGSTOP)
        shutil.rmtree(workspace)
        write_state(workspace, "second")
        process.send_signal(signal.SIGCONT)
        server.until_showing("second")
    assert len(server.dialled) == 1


def test_it_gives_way_to_a_bridge_that_took_a_recreated_workspace(server, workspace, config):
    with bridge_process(server, workspace) as process:
        server.until_showing("first")
        process.send_signal(signal.SIGSTOP)
        shutil.rmtree(workspace)
        with file_lock(bridge_lock(config.paths), wait=0):
            process.send_signal(signal.SIGCONT)
            code, err = ending(process)
    assert code == 1
    assert "already running" in err


def test_a_dry_run_prints_each_update_with_no_token_and_writes_nothing(server, workspace):
    with bridge_process(server, workspace, "--dry-run", token="") as process:
        assert json.loads(process.stdout.readline()) == {"status": "online", "text": "first"}
        write_state(workspace, "😴 tired", energy=0.05)
        assert json.loads(process.stdout.readline()) == {"status": "idle", "text": "😴 tired"}
        process.terminate()
        assert ending(process) == (0, "")
    assert (server.dialled, [path.name for path in workspace.iterdir()]) == ([], ["pulse_state.json"])


def test_it_is_refused_without_a_token(pulse):
    pulse("init")
    assert pulse("presence").refused("DISCORD_TOKEN", ".env")


def test_it_declines_when_openclaw_sends_presence(pulse, configure):
    configure(token="some.token", presence={"via": "openclaw"})
    assert pulse("presence").refused("openclaw", "plugin sends presence")
