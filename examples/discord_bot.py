"""A Discord bot with all three of Pulse's jobs, and one tool for the governor to watch.

    DISCORD_TOKEN=... OPENAI_API_KEY=... BOT_MODEL=... python examples/discord_bot.py

It answers direct messages, mentions and `/mood`, runs its own heartbeat, and shows the mood as its status.
OPENAI_BASE_URL chooses another compatible server.
"""

import json
import os
import random
import re
from asyncio import to_thread

import discord
from discord.ext import tasks
from openai import AsyncOpenAI

from pulse import Sidecar

PERSONA = "You are a helpful member of this Discord server."
ROLL = {
    "name": "roll",
    "description": "Roll a die.",
    "parameters": {"type": "object", "properties": {"sides": {"type": "integer"}}, "required": ["sides"]},
}
DISCORD_LIMIT = 2000


def roll(arguments: str) -> str:
    try:
        return str(random.randint(1, json.loads(arguments)["sides"]))
    except (KeyError, TypeError, ValueError):
        return "error: sides must be a positive whole number"


class Bot(discord.Client):
    """Pulse's methods block, so each is called through `to_thread`, and no guild waits for another."""

    def __init__(self, model: str, **options) -> None:
        intents = discord.Intents(guilds=True, messages=True)
        super().__init__(intents=intents, allowed_mentions=discord.AllowedMentions.none(), **options)
        self.model, self.llm, self.pulse = model, AsyncOpenAI(), Sidecar()

    async def on_ready(self) -> None:
        if not self.heartbeat.is_running():  # Each new login is followed by `on_ready`.
            self.heartbeat.start()

    @tasks.loop(minutes=5)
    async def heartbeat(self) -> None:
        """The mood moves only on a beat."""
        if shown := await to_thread(self.pulse.beat):
            # Kept on the client, which sends them itself whenever it has to log in again.
            self.status, self.activity = discord.Status(shown.status), discord.CustomActivity(shown.text)
            await self.change_presence(status=self.status, activity=self.activity)

    async def on_message(self, message: discord.Message) -> None:
        if message.author.bot or (message.guild and self.user not in message.mentions):
            return
        words = re.sub(rf"^<@!?{self.user.id}>", "", message.content).strip()
        if re.match(r"/(mood|pulse)(\s|$)", words):
            answer = await to_thread(self.pulse.command, words, **origin(message))
            reply = answer.notice
        else:
            reply = await self.take_turn(message)
        await message.channel.send(reply[:DISCORD_LIMIT] or "...")

    async def take_turn(self, message: discord.Message) -> str:
        # People's turns run side by side, so each has a session, and a reply to one ends no other's run.
        session = f"{message.channel.id}:{message.author.id}"
        turn = await to_thread(
            self.pulse.message,
            session,
            message.clean_content,
            id=message.id,
            name=message.author.display_name,
            agent_names=[self.user.name],
            **origin(message),
        )
        chat = [
            {"role": "system", "content": f"{PERSONA}\n\n{turn.mood}"},
            {"role": "user", "content": f"{message.clean_content}\n\n{turn.guidance}"},
        ]
        said, tokens = await self.ask_model(chat)
        while said.tool_calls:
            asked_at = len(chat)  # Calls that were asked for together share a round.
            chat.append(said)
            for call in said.tool_calls:
                tool, step = call.function, await to_thread(self.pulse.before_tool, session)
                if step.action != "halt":
                    result = roll(tool.arguments)
                    done = (session, tool.name, tool.arguments, result)
                    step = await to_thread(self.pulse.after_tool, *done, round=asked_at, tokens=tokens)
                    tokens = 0  # They belong to the round, and count once.
                if step.action == "halt":
                    await to_thread(self.pulse.reply, session, "", tokens=tokens)
                    return step.notice
                chat.append(
                    {"role": "tool", "tool_call_id": call.id, "content": f"{result}\n{step.instruction}"}
                )
            said, tokens = await self.ask_model(chat)
        reply = said.content or ""
        place = {"channel": message.channel.id, "private": message.guild is None}
        await to_thread(self.pulse.reply, session, reply, tokens=tokens, **place)
        return reply

    async def ask_model(self, chat: list):
        tools = [{"type": "function", "function": ROLL}]
        answer = await self.llm.chat.completions.create(model=self.model, messages=chat, tools=tools)
        return answer.choices[0].message, answer.usage.total_tokens if answer.usage else 0


def origin(message: discord.Message) -> dict:
    """Who wrote, and where. Each guild is a room with emotions of its own, and so is each direct chat."""
    return {
        "author": message.author.id,
        "channel": message.channel.id,
        "room": message.guild and message.guild.id,
        "private": message.guild is None,
    }


if __name__ == "__main__":
    Bot(os.environ["BOT_MODEL"]).run(os.environ["DISCORD_TOKEN"])
