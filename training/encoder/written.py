"""Reads the model-written messages: one a line, under a [heading] of their labels."""

from collections.abc import Iterator
from pathlib import Path

from pulse.appraisal.offline.verdicts import MODES, PLAIN_THEMES
from pulse.mood.verdict import THEMES
from training.encoder.example import Example, absent

# `written` holds chat and work of every kind, and `personal` holds everyday talk to a personal agent.
FILES = sorted(Path(__file__).parents[1].glob("mood/*/*.txt"))
# No stage trains on a file whose name starts with this.
HELD_OUT = "heldout_"

_LABELS = {*THEMES, "kind", "work", "retraction", "foreign", *(f"mode:{mode}" for mode in MODES)}
_KIND = {"kind", "gratitude", "praise", "affection"}
_COLD = {"criticism", "insult", "harassment"}
# These files do not say which of their lines are work.
_WORK_UNLABELLED = {"abuse", "everyday", "friction", "warmth"}


def messages(path: Path) -> Iterator[Example]:
    labels: set[str] = set()
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("[") and line.endswith("]"):
            labels = set(line[1:-1].split())
            if unknown := labels - _LABELS:
                raise ValueError(f"{path} has a heading with unknown labels: {sorted(unknown)}")
        elif line and not line.startswith("#"):
            targets = _targets(labels)
            if path.stem in _WORK_UNLABELLED:
                targets.pop("work", None)
            mode = next((mode for mode in MODES if f"mode:{mode}" in labels), None)
            group = f"{path.parent.name}/{path.stem}"
            yield Example(line.replace("\\n", "\n"), targets, group, path.stem, mode)


def _targets(labels: set[str]) -> dict[str, float]:
    if "foreign" in labels:
        return {"foreign": 1.0}
    targets = absent() | {head: 1.0 for head in (*PLAIN_THEMES, "retraction") if head in labels}
    if labels & {"insult", "harassment"}:
        targets |= {"abuse": 1.0, "harassment": float("harassment" in labels)}
        del targets["criticism"]
    if labels & {"sadness", "distress"}:
        targets |= {"hurting": 1.0, "distress": float("distress" in labels)}
    leaning = (
        0.3 if "frustration" in labels else 0.7 if labels & {"excitement", "playfulness", "apology"} else 0.5
    )
    kindness = 1.0 if labels & _KIND else 0.0 if labels & _COLD else leaning
    return targets | {"kindness": kindness, "work": float("work" in labels)}
