"""Replays the made-up day in chat.jsonl through the real mood engine, in memory and with no key."""

import json
import textwrap
from collections.abc import Iterator
from pathlib import Path

from pulse.appraisal.listening import Appraiser
from pulse.base.clock import parse_time
from pulse.base.message import Message
from pulse.mood.personality import DEFAULT_PRESET, load_preset
from pulse.mood.record import Record
from pulse.mood.state import Mood
from pulse.mood.wording import describe, injection_text
from pulse.replay.simulation import Simulation

WIDTH = 96


def read_day() -> list[tuple[float, Message]]:
    day = []
    for line in Path(__file__).with_name("chat.jsonl").read_text(encoding="utf-8").splitlines():
        fields = json.loads(line)
        at = parse_time(fields["at"])
        day.append((at, Message.new(fields["role"], fields["text"], now=at, author=fields.get("author"))))
    return day


def replay(preset: str) -> Iterator[tuple[Mood, Record]]:
    simulation = Simulation(load_preset(preset), Appraiser(), 0, lambda author, channel: False)
    return (beat for stretch in simulation.run(read_day()) for beat in stretch.beats)


def main() -> None:
    messages = [message for _, message in read_day()]
    moods = []
    print("A day in a small team's chat. Each arrow shows the agent's status, and how it says that it feels.")
    for mood, record in replay(DEFAULT_PRESET):
        if record.read:
            moods.append(mood)
            print()
            for message in messages[record.cursor - record.read : record.cursor]:
                print(f"{message.at[11:16]} {message.author or 'agent':>5}: {message.text}")
            print(f"{'→':>12} {mood.status} · {describe(mood, 'I')}")

    example = next((mood for mood in moods if mood.tag == "playful"), moods[-1])
    print(f"\nWhat the agent was told while it was {example.tag}:\n")
    for line in injection_text(example, load_preset(DEFAULT_PRESET)).splitlines():
        print(textwrap.fill(line, WIDTH, initial_indent="    ", subsequent_indent="    "))


if __name__ == "__main__":
    main()
