"""The example bot, with the real discord.py and openai clients, against stand-ins."""

import asyncio
import json
import runpy
import threading
from pathlib import Path

import discord
import pytest
import yarl

from pulse import Sidecar
from real_hosts.rig import AFRESH, LIMIT, LIMIT_NOTE
from real_hosts.stand_ins import WAIT_SECONDS, Discord, Model, until

EXAMPLE = Path(__file__).parents[3] / "examples/discord_bot.py"


@pytest.fixture
def model(monkeypatch):
    with Model() as model:
        monkeypatch.setenv("OPENAI_BASE_URL", model.url)
        monkeypatch.setenv("OPENAI_API_KEY", "unused")
        yield model


@pytest.fixture
def server(monkeypatch):
    with Discord() as server:
        monkeypatch.setattr(discord.http.Route, "BASE", server.url)
        gateway = yarl.URL(server.url).with_scheme("ws")
        monkeypatch.setattr(discord.gateway.DiscordWebSocket, "DEFAULT_GATEWAY", gateway)
        yield server


@pytest.fixture
def bot(workspace, model, server):
    """It runs in a thread of its own, and has had its first beat."""
    bot = runpy.run_path(str(EXAMPLE))["Bot"]("m1", guild_ready_timeout=0.05)
    thread = threading.Thread(target=bot.run, args=["unused"], kwargs={"log_handler": None}, daemon=True)
    thread.start()
    until(lambda: server.presences, "the first presence")
    for guild in (7, 17):
        server.join(guild)
    yield bot
    asyncio.run_coroutine_threadsafe(bot.close(), bot.loop)
    thread.join()


def chat(server, text, sender, guild=None):
    earlier = len(server.sent)
    server.say_in_guild(text, sender, guild) if guild else server.say(text, sender)
    return until(lambda: server.sent[earlier:], f"an answer to {text!r}")[0]


def test_the_example_bot_has_a_mood_guidance_and_a_brake(bot, server, model, buffered):
    model.scripts["rolling"] = lambda step: ("roll", {"sides": 1}) if step < 60 else "Gave up."

    assert chat(server, LIMIT, 42) == "Noted."
    assert AFRESH in chat(server, "Keep rolling.", 42)

    assert "Your mood" in model.requests[0].system
    assert LIMIT_NOTE in model.requests[0].turn
    assert "[Pulse] Warning" in model.requests[-1].results[-1]
    assert [(m.author, m.private, m.text) for m in buffered()[:2]] == [
        ("42", True, LIMIT),
        (None, True, "Noted."),
    ]


def test_answering_a_second_person_does_not_reset_the_first_ones_run(bot, server, model):
    def roll_while_another_chats(step):
        chat(server, "{agent} Hello.", 2, guild=7)
        return ("roll", {"sides": 1}) if step < 60 else "Gave up."

    model.scripts["rolling"] = roll_while_another_chats
    server.say_in_guild("{agent} Keep rolling.", 1)
    until(lambda: AFRESH in "".join(server.sent), "the halt")


def test_a_slow_beat_keeps_no_guild_waiting_and_each_guild_is_a_room(bot, server, model, monkeypatch):
    release, events, handle = threading.Event(), [], bot.pulse._pipeline.handle
    monkeypatch.setattr(bot.pulse._pipeline, "handle", lambda event: events.append(event) or handle(event))
    monkeypatch.setattr(bot.pulse, "beat", lambda: release.wait(WAIT_SECONDS) and None)
    slow_beat = asyncio.run_coroutine_threadsafe(bot.heartbeat(), bot.loop)

    assert chat(server, "{agent} Hello.", 1, guild=7) == "Noted."
    assert chat(server, "{agent} /mood", 2, guild=17).startswith("I ")

    assert not slow_beat.done()
    release.set()
    assert (events[0].room, events[0].private, events[-1].room) == ("7", False, "17")
    assert len(model.requests) == 1


def test_a_beat_moves_the_mood_and_the_status_shows_it(bot, server, workspace):
    def state():
        return json.loads((workspace / "pulse_state.json").read_text())

    before = state()
    chat(server, "{agent} Thank you so much, you are wonderful!", 1, guild=7)
    asyncio.run_coroutine_threadsafe(bot.heartbeat(), bot.loop).result()

    until(lambda: server.presences[1:], "the next presence")
    assert state()["dims"]["warmth"] > before["dims"]["warmth"]
    assert server.presences[-1]["activities"][0]["state"] == state()["last_status"]


def test_a_beat_that_fails_is_logged_and_does_not_raise(config):
    sidecar = Sidecar()
    config.paths.pulse_state.mkdir(parents=True)
    assert sidecar.beat() is None
    assert "beat: " in config.paths.log.read_text()
