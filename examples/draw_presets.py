"""Draws docs/presets.svg: the day in chat.jsonl, as four presets live it."""

import sys
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from demo import replay

from pulse.base.clock import BEAT, DAY, HOUR
from pulse.mood.personality import load_preset
from pulse.mood.state import Record

PRESETS = ("balanced", "dramatic", "stoic", "sardonic")
# What happens in the chat, by the hour.
SCENES = {
    8.9: "thanks",
    10.6: "one joke, then more",
    13.9: "a troll in company",
    15.75: "grief",
    18.75: "good news",
    21.6: "troll alone",
    22.9: "newcomer",
}
LINES = {"warmth": "#c2410c", "snark": "#7c3aed", "energy": "#0f766e"}
TAGS = {
    "cheerful": "#fde68a",
    "affectionate": "#fbcfe8",
    "playful": "#ddd6fe",
    "excited": "#99f6e4",
    "tender": "#bfdbfe",
    "guarded": "#cbd5e1",
    "frosty": "#94a3b8",
}
OTHER_TAG = "#e7e5e4"
WIDTH, LEFT, RIGHT, TOP, ROW, PLOT = 960, 110, 20, 40, 130, 118
FIRST_HOUR, LAST_HOUR = 8.5, 23.2
# A tag that holds for fewer pixels than this has no room for its name.
NARROWEST_LABEL = 40


def x_of(hour: float) -> float:
    return round(LEFT + (WIDTH - LEFT - RIGHT) * (hour - FIRST_HOUR) / (LAST_HOUR - FIRST_HOUR), 1)


def hour_of(at: float) -> float:
    return at % DAY / HOUR


def text(x: float, y: float, words: str, style: str = 'text-anchor="middle"') -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{words}</text>'


def row(preset: str, records: Sequence[Record], top: float) -> Iterator[str]:
    yield text(10, top + PLOT / 2 + 5, preset, 'font-size="15" font-weight="bold"')
    yield f'<rect x="{LEFT}" y="{top}" width="{WIDTH - LEFT - RIGHT}" height="{PLOT}" fill="#fafaf9"/>'
    yield text(LEFT - 8, top + 10, "1")
    yield text(LEFT - 8, top + PLOT, "0")
    for tag, group in groupby(records, key=lambda record: record.tag):
        beats = list(group)
        start, end = x_of(hour_of(beats[0].at)), x_of(hour_of(beats[-1].at + BEAT))
        if tag != "neutral":
            colour = TAGS.get(tag, OTHER_TAG)
            yield f'<rect x="{start}" y="{top}" width="{end - start:.1f}" height="{PLOT}" fill="{colour}"/>'
            if end - start >= NARROWEST_LABEL:
                yield text((start + end) / 2, top + PLOT - 5, tag)
    hours = [FIRST_HOUR, hour_of(records[0].at - BEAT), *(hour_of(record.at) for record in records)]
    dims = [load_preset(preset).baseline] * 2 + [record.dims for record in records]
    for name, colour in LINES.items():
        points = " ".join(
            f"{x_of(h)},{top + PLOT * (1 - d[name]):.1f}" for h, d in zip(hours, dims, strict=True)
        )
        yield f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="1.8"/>'


def picture() -> Iterator[str]:
    bottom = TOP + ROW * len(PRESETS)
    yield f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 40}"'
    yield ' font-family="sans-serif" font-size="11" fill="#1c1917">'
    yield '<rect width="100%" height="100%" fill="white"/>'
    for hour, scene in SCENES.items():
        yield text(x_of(hour), TOP - 18, scene)
        yield f'<path d="M{x_of(hour)} {TOP - 13}v10" stroke="#57534e"/>'
    for number, preset in enumerate(PRESETS):
        yield from row(preset, [beat.record for beat in replay(preset)], TOP + ROW * number)
    for hour in range(9, 23, 2):
        yield text(x_of(hour), bottom + 4, f"{hour:02}:00")
    for number, (name, colour) in enumerate(LINES.items()):
        yield text(LEFT + 90 * number, bottom + 28, f"— {name}", f'fill="{colour}" font-size="13"')
    yield text(WIDTH - RIGHT, bottom + 28, "Shading is the tag; none is neutral.", 'text-anchor="end"')
    yield "</svg>"


if __name__ == "__main__":
    target = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "docs" / "presets.svg"
    target.write_text("\n".join(picture()) + "\n", encoding="utf-8")
