"""Replays the made-up day in chat.jsonl through the real mood engine, in memory and with no key."""

import tempfile
import textwrap
from collections.abc import Iterator
from pathlib import Path

from pulse.config import load_config
from pulse.mood.personality import DEFAULT_PRESET, load_preset
from pulse.mood.wording import describe
from pulse.replay.chat_log import read_chat
from pulse.replay.simulation import Beat, Simulation

WIDTH = 96
CHAT = read_chat(str(Path(__file__).with_name("chat.jsonl")), asked=(), days=None)


def replay(preset: str) -> Iterator[Beat]:
    with tempfile.TemporaryDirectory() as empty_workspace:
        config = load_config(empty_workspace)._replace(personality=load_preset(preset))
    return Simulation(config, None, seed=0).run(CHAT)


def main() -> None:
    messages = [message for _, message in CHAT]
    beats = [beat for beat in replay(DEFAULT_PRESET) if beat.record.read]
    print("A day in a small team's chat. Each arrow shows the agent's status, and how it says that it feels.")
    for beat in beats:
        print()
        for message in messages[beat.record.cursor - beat.record.read : beat.record.cursor]:
            print(f"{message.at[11:16]} {message.author or 'agent':>5}: {message.text}")
        print(f"{'→':>12} {beat.mood.status} · {describe(beat.mood, 'I')}")

    example = next((beat for beat in beats if beat.mood.tag == "playful"), beats[-1])
    print(f"\nWhat the agent was told while it was {example.mood.tag}:\n")
    for line in example.injection.splitlines():
        print(textwrap.fill(line, WIDTH, initial_indent="    ", subsequent_indent="    "))


if __name__ == "__main__":
    main()
