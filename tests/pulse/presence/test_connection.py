import asyncio
import threading
import time

import discord.http
import pytest
import yarl
from discord.gateway import DiscordWebSocket, KeepAliveHandler

from pulse.presence import Appearance, bridge, updates
from pulse.presence.bridge import RefusedError
from pulse.presence.updates import until_one_ends
from pulse.store.daemons import LOGIN_BURST, LOGIN_REFILL, BridgeState, BridgeStore
from pulse.store.log import Log
from support.discord_server import DiscordServer


@pytest.fixture
def server(monkeypatch):
    with DiscordServer() as server:
        monkeypatch.setattr(discord.http.Route, "BASE", server.api)
        monkeypatch.setattr(DiscordWebSocket, "DEFAULT_GATEWAY", yarl.URL(server.gateway))
        yield server


class Harness:
    """Holds a connection while a scenario plays in a thread. Its pauses are noted, and not waited out."""

    def __init__(self, config, server):
        self.config, self.server, self.pauses = config, server, []
        self.throttle, self.on_pause = updates.Throttle(), lambda: None
        self.throttle.offer(Appearance("online", "first"))

    def run(self, scenario=None, token=DiscordServer.token):
        async def pause(seconds):
            self.pauses.append(seconds)
            await asyncio.to_thread(self.on_pause)

        async def both():
            self.loop, paths = asyncio.get_running_loop(), self.config.paths
            held = bridge.Connection(
                token, self.throttle, BridgeStore(paths), Log(paths.log), pause
            ).keep_connected()
            await until_one_ends(held, asyncio.to_thread(scenario) if scenario else asyncio.sleep(30))

        asyncio.run(both())
        for thread in threading.enumerate():
            if isinstance(thread, KeepAliveHandler):
                thread.join(10)  # A stopped one ends at once, and a leaked one sleeps for 41 s.
                assert not thread.is_alive(), "a keep-alive thread outlived its connection"

    def until_connected(self):
        self.run(lambda: self.server.until_showing("first"))

    def show(self, status, text):
        self.loop.call_soon_threadsafe(self.throttle.offer, Appearance(status, text))
        self.server.until_showing(text)

    def interrupted(self, how):
        def scenario():
            self.server.until_showing("first")
            self.show("dnd", "second")
            self.server.interrupt(how)
            self.server.until(lambda: len(self.server.presences) == 3)

        self.run(scenario)


@pytest.fixture
def harness(config, server, monkeypatch):
    monkeypatch.setattr(updates, "MIN_INTERVAL", 0)
    return Harness(config, server)


def test_updates_share_one_connection_with_no_intents(harness, server):
    def scenario():
        server.until_showing("first")
        harness.show("idle", "second")
        harness.show("dnd", "third")

    server.open()
    harness.run(scenario)
    assert server.shown == [("online", "first"), ("idle", "second"), ("dnd", "third")]
    assert server.presences[0]["activities"] == [{"type": 4, "name": "Custom Status", "state": "first"}]
    assert [identify["intents"] for identify in server.identifies] == [0]
    assert server.dialled == ["/"]


@pytest.mark.parametrize("how", [4000, 1000, 1001, "reconnect"])
def test_a_dropped_connection_is_resumed_and_sent_the_mood_again(harness, server, how):
    server.open()
    harness.interrupted(how)
    assert server.shown[-1] == ("dnd", "second")
    assert (len(server.identifies), server.dialled) == (1, ["/", "/resume"])
    assert [(resume["session_id"], resume["seq"]) for resume in server.resumes] == [("s1", 1)]


def test_an_invalid_session_logs_in_again_with_the_current_mood(harness, server):
    server.open()
    harness.interrupted("invalid")
    presence = server.identifies[1]["presence"]
    assert (presence["status"], presence["game"]["state"]) == server.shown[-1] == ("dnd", "second")
    assert server.dialled == ["/", "/"]


def test_a_second_login_waits_for_discords_five_seconds(harness, server, monkeypatch):
    monkeypatch.setattr(bridge, "LOGIN_GAP", 5_000)
    server.open()
    harness.interrupted("invalid")
    assert harness.pauses[-1] == pytest.approx(5_000, abs=60)


def test_a_session_that_cannot_be_resumed_is_given_up(harness, server):
    server.open().on_resume.extend([4000] * 100)
    harness.interrupted(4000)
    assert (len(server.resumes), len(server.identifies)) == (4, 2)


def test_reconnects_back_off_to_a_ceiling_and_are_logged_once(harness, server, config):
    server.open().gateway_faults = 10
    harness.until_connected()
    for pause, longest in zip(harness.pauses, [1, 2, 4, 8, 16, 32, 64, 120, 120, 120], strict=True):
        assert 0.75 * longest <= pause <= longest
    assert config.paths.log.read_text().count("HTTP 503") == 1
    assert BridgeStore(config.paths).state.refilled_at <= time.time() + LOGIN_REFILL  # One login was spent.


@pytest.mark.parametrize(("steady_after", "third_pause"), [(60, 4), (0, 1)])
def test_only_a_connection_that_lasted_resets_the_back_off(
    harness, server, monkeypatch, steady_after, third_pause
):
    def scenario():
        for count in (1, 2, 3):
            server.until(lambda count=count: len(server.presences) == count)
            server.interrupt(4000)
        server.until(lambda: len(server.presences) == 4)

    monkeypatch.setattr(bridge, "_STABLE_AFTER", steady_after)
    server.open()
    harness.run(scenario)
    assert 0.75 * third_pause <= harness.pauses[2] <= third_pause


def test_discord_being_down_at_start_is_waited_out(harness, server, config):
    harness.on_pause = lambda: len(harness.pauses) == 3 and server.open()
    harness.until_connected()
    assert "Discord could not be reached" in config.paths.log.read_text()
    assert BridgeStore(config.paths).state.condition == "connected"


def test_a_spent_budget_is_waited_for_before_dialling(harness, server, config):
    BridgeStore(config.paths).record(BridgeState(refilled_at=time.time() + LOGIN_BURST * LOGIN_REFILL))
    dialled_early = []
    harness.on_pause = lambda: dialled_early.extend(server.dialled)
    server.open()
    harness.until_connected()
    assert (harness.pauses, dialled_early) == ([pytest.approx(LOGIN_REFILL, abs=60)], [])


def test_there_is_no_login_that_could_not_be_counted(harness, server, config):
    obstacle, identified_early = config.paths.memory / ".presence.json.tmp", []
    obstacle.mkdir(parents=True)

    def clear_up():
        if obstacle.exists():
            identified_early.extend(server.identifies)
            obstacle.rmdir()

    harness.on_pause = clear_up
    server.open()
    harness.until_connected()
    assert (identified_early, len(server.identifies)) == ([], 1)
    assert "the login budget cannot be saved" in config.paths.log.read_text()


@pytest.mark.parametrize("code", [4004, 4010, 4011, 4012, 4013, 4014])
def test_a_fatal_close_code_is_not_retried(harness, server, code):
    server.open().on_identify.append(code)
    with pytest.raises(RefusedError, match=f"code {code}"):
        harness.run()
    assert (len(server.dialled), harness.pauses) == (1, [])


def test_a_bad_token_never_reaches_the_gateway(harness, server, config):
    server.open()
    with pytest.raises(RefusedError, match="token"):
        harness.run(token="wrong")
    assert (server.dialled, BridgeStore(config.paths).state.condition) == ([], "refused")
