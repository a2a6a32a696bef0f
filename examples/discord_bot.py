"""A Discord bot with all three of Pulse's jobs, and one tool for the governor to watch.

    DISCORD_TOKEN=... OPENAI_API_KEY=... BOT_MODEL=... python examples/discord_bot.py

It answers direct messages and mentions. OPENAI_BASE_URL chooses another compatible server.
"""

import asyncio
import json
import os
import random

import discord
from openai import OpenAI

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
    def __init__(self, model: str, **options) -> None:
        intents = discord.Intents(messages=True)
        super().__init__(intents=intents, allowed_mentions=discord.AllowedMentions.none(), **options)
        self.model, self.llm, self.pulse = model, OpenAI(), Sidecar()

    async def on_message(self, message: discord.Message) -> None:
        if not message.author.bot and (message.guild is None or self.user in message.mentions):
            # Pulse and the model client both block, so the turn runs off the event loop.
            reply = await asyncio.to_thread(self.take_turn, message)
            await message.channel.send(reply[:DISCORD_LIMIT])

    def take_turn(self, message: discord.Message) -> str:
        channel = str(message.channel.id)
        turn = self.pulse.message(
            channel,
            message.clean_content,
            id=str(message.id),
            author=str(message.author.id),
            channel=channel,
            private=message.guild is None,
            name=message.author.display_name,
            agent_names=[self.user.name],
        )
        chat = [
            {"role": "system", "content": f"{PERSONA}\n\n{turn.mood}"},
            {"role": "user", "content": f"{message.clean_content}\n\n{turn.guidance}"},
        ]
        while (said := self.ask_model(chat)).tool_calls:
            asked_at = len(chat)  # Calls that were asked for together share a round.
            chat.append(said)
            for call in said.tool_calls:
                result = roll(call.function.arguments)
                tool = call.function
                step = self.pulse.after_tool(channel, tool.name, tool.arguments, result, round=asked_at)
                if step.action == "halt":
                    return step.notice
                chat.append(
                    {"role": "tool", "tool_call_id": call.id, "content": f"{result}\n{step.instruction}"}
                )
        reply = said.content or "..."
        self.pulse.reply(channel, reply, channel=channel, private=message.guild is None, to=message.author.id)
        return reply

    def ask_model(self, chat: list):
        tools = [{"type": "function", "function": ROLL}]
        return (
            self.llm.chat.completions.create(model=self.model, messages=chat, tools=tools).choices[0].message
        )


if __name__ == "__main__":
    Bot(os.environ["BOT_MODEL"]).run(os.environ["DISCORD_TOKEN"])
