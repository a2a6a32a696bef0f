"""The example bot, with the real discord.py and openai clients, against stand-ins."""

import asyncio
import runpy
from pathlib import Path
from types import SimpleNamespace as Fields

import discord
import yarl

from real_hosts.rig import AFRESH, LIMIT, LIMIT_NOTE
from real_hosts.stand_ins import Discord, Model, until

EXAMPLE = Path(__file__).parents[3] / "examples/discord_bot.py"


def test_the_example_bot_has_a_mood_guidance_and_a_brake(buffered, monkeypatch):
    def talk():
        until(lambda: server.logins, "the login")
        server.say(LIMIT, sender=42)
        until(lambda: server.sent, "an answer")
        server.say("Keep rolling.", sender=42)
        until(lambda: server.sent[1:], "a second answer")

    async def run_bot():
        async with runpy.run_path(str(EXAMPLE))["Bot"]("m1", guild_ready_timeout=0.05) as bot:
            await bot.login("unused")
            connection = asyncio.create_task(bot.connect())
            await asyncio.to_thread(talk)
        await connection

    with Model() as model, Discord() as server:
        model.scripts["rolling"] = lambda step: ("roll", {"sides": 1}) if step < 60 else "Gave up."
        monkeypatch.setenv("OPENAI_BASE_URL", model.url)
        monkeypatch.setenv("OPENAI_API_KEY", "unused")
        monkeypatch.setattr(discord.http.Route, "BASE", server.url)
        gateway = yarl.URL(server.url).with_scheme("ws")
        monkeypatch.setattr(discord.gateway.DiscordWebSocket, "DEFAULT_GATEWAY", gateway)
        asyncio.run(run_bot())

    assert "Your mood" in model.requests[0].system
    assert LIMIT_NOTE in model.requests[0].turn
    assert "[Pulse] Warning" in model.requests[-1].results[-1]
    assert server.sent[0] == "Noted."
    assert AFRESH in server.sent[1]
    assert [(m.author, m.private, m.text) for m in buffered()[:2]] == [
        ("42", True, LIMIT),
        (None, True, "Noted."),
    ]


def test_answering_a_second_person_does_not_reset_the_first_ones_run(workspace, monkeypatch):
    def message(number, text, sender):
        author, channel = Fields(id=sender, display_name=f"User{sender}"), Fields(id=8)
        return Fields(id=number, clean_content=text, author=author, channel=channel, guild=Fields(id=7))

    def roll_while_another_chats(step):
        bot.take_turn(message(100 + step, "Hello.", sender=2))
        return ("roll", {"sides": 1}) if step < 60 else "Gave up."

    with Model() as model:
        monkeypatch.setenv("OPENAI_BASE_URL", model.url)
        monkeypatch.setenv("OPENAI_API_KEY", "unused")
        bot = runpy.run_path(str(EXAMPLE))["Bot"]("m1")
        monkeypatch.setattr(type(bot), "user", Fields(name="agent"))
        model.scripts["rolling"] = roll_while_another_chats
        assert AFRESH in bot.take_turn(message(1, "Keep rolling.", sender=1))
