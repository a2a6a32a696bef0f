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
        # People's turns run side by side, so each has a session, and a reply to one ends no other's run.
        session = f"{channel}:{message.author.id}"
        turn = self.pulse.message(
            session,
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
        said, tokens = self.ask_model(chat)
        while said.tool_calls:
            asked_at = len(chat)  # Calls that were asked for together share a round.
            chat.append(said)
            for call in said.tool_calls:
                tool, step = call.function, self.pulse.before_tool(session)
                if step.action != "halt":
                    result = roll(tool.arguments)
                    step = self.pulse.after_tool(
                        session, tool.name, tool.arguments, result, round=asked_at, tokens=tokens
                    )
                    tokens = 0  # They belong to the round, and count once.
                if step.action == "halt":
                    self.pulse.reply(session, "", tokens=tokens)
                    return step.notice
                chat.append(
                    {"role": "tool", "tool_call_id": call.id, "content": f"{result}\n{step.instruction}"}
                )
            said, tokens = self.ask_model(chat)
        reply = said.content or "..."
        self.pulse.reply(session, reply, channel=channel, private=message.guild is None, tokens=tokens)
        return reply

    def ask_model(self, chat: list):
        tools = [{"type": "function", "function": ROLL}]
        answer = self.llm.chat.completions.create(model=self.model, messages=chat, tools=tools)
        return answer.choices[0].message, answer.usage.total_tokens if answer.usage else 0


if __name__ == "__main__":
    Bot(os.environ["BOT_MODEL"]).run(os.environ["DISCORD_TOKEN"])
