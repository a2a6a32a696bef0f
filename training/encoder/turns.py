"""Reads the router's turns, real and written, as targets for the encoder's heads."""

import json
from collections.abc import Iterator
from pathlib import Path

from training.encoder.example import Example, absent

_WRITTEN = Path(__file__).parents[1] / "router"

# For each mode, the targets that it sets and the heads that it leaves unknown.
_MODES: dict[str, tuple[dict[str, float], str]] = {
    "neutral": ({"kindness": 0.5}, "collaboration curiosity gratitude praise"),
    "urgent": ({"kindness": 0.45}, "frustration collaboration"),
    "cautious": ({"kindness": 0.5}, "collaboration"),
    "skeptical": ({"kindness": 0.4}, "criticism confusion"),
    "confused": ({"kindness": 0.5, "confusion": 0.9}, "apology curiosity"),
    "exploratory": ({"kindness": 0.55, "curiosity": 0.6}, "collaboration"),
    "satisfied": ({"kindness": 0.85}, "gratitude praise excitement collaboration"),
    "frustrated": ({"kindness": 0.2, "criticism": 0.7}, "frustration"),
}
# A turn this short, such as "perfect, thanks", could as well be small talk.
_SHORT_BYTES = 25


def real_turns(path: Path) -> Iterator[Example]:
    for row in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        yield _turn(row["text"], row["mode"], "real", row["source"].partition("/")[0])


def written_turns() -> Iterator[Example]:
    for path in sorted(_WRITTEN.glob("*.tsv")):
        for line in path.read_text(encoding="utf-8").splitlines():
            mode, _, text = line.partition("\t")
            yield _turn(text.replace("\\n", "\n"), mode, "written", path.stem)


def _turn(text: str, mode: str, kind: str, source: str) -> Example:
    known, unknown = _MODES[mode]
    targets = absent(unknown=unknown) | known | {"work": 1.0}
    if len(text.encode()) <= _SHORT_BYTES:
        targets["work"] = 0.5 if mode == "satisfied" else 0.8
    if mode == "frustrated":
        targets["abuse"] = 0.05  # a few do insult the agent
    return Example(text, targets, f"{kind} turns/{'neutral' if mode == 'neutral' else 'other'}", source, mode)
