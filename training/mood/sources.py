"""Read each source of labelled messages as targets for the offline appraiser's heads."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from pulse.mood.verdict import THEMES

# "insult" is any abuse aimed at the agent; "harassment" is asked only of abuse, and tells the worse kind.
HEADS = (*THEMES, "kindness")

_HERE = Path(__file__).parent
_NOTHING = {theme: 0.0 for theme in THEMES if theme != "harassment"}
_KIND = {"kind", "gratitude", "praise", "affection"}
_COLD = {"criticism", "insult", "harassment"}
_FIRST_PERSON = re.compile(r"\b(?:i|im|me|my)\b", re.IGNORECASE)
_SECOND_PERSON = re.compile(r"\b(?:you|your|youre|u|ur|yourself)\b", re.IGNORECASE)


class Labelled(NamedTuple):
    """A head that `targets` leaves out is one that this source cannot speak for."""

    text: str
    targets: Mapping[str, float]


def written(*paths: Path) -> Iterator[Labelled]:
    """One message a line, under a [heading] of its themes. "kind" is warmth that no theme names."""
    targets: dict[str, float] = {}
    for line in _lines(paths):
        if line.startswith("["):
            targets = _written_targets(set(line.strip("[]").split()))
        elif line and not line.startswith("#"):
            yield Labelled(line, targets)


def _written_targets(labels: set[str]) -> dict[str, float]:
    targets = _NOTHING | dict.fromkeys(labels - {"kind"}, 1.0)
    if labels & {"insult", "harassment"}:
        targets |= {"insult": 1.0, "harassment": float("harassment" in labels)}
        del targets["criticism"]
    if "distress" in labels and "sadness" not in labels:
        del targets["sadness"]
    leaning = 0.25 if "frustration" in labels else 0.5
    return targets | {"kindness": 1.0 if labels & _KIND else 0.0 if labels & _COLD else leaning}


# For each of the router's modes, the heads it speaks for beyond "none of these", and those it leaves open.
_MODES: dict[str, tuple[dict[str, float], str]] = {
    "neutral": ({"kindness": 0.5}, ""),
    "urgent": ({"kindness": 0.5}, "frustration"),
    "cautious": ({"kindness": 0.5}, ""),
    "skeptical": ({"kindness": 0.4}, "criticism"),
    "confused": ({"kindness": 0.5, "confusion": 0.9}, "apology"),
    "exploratory": ({"kindness": 0.5, "curiosity": 0.6}, "collaboration"),
    "satisfied": ({"kindness": 0.85}, "gratitude praise excitement collaboration"),
    "frustrated": ({"kindness": 0.15, "criticism": 0.8}, "frustration insult"),
}


def router_turns() -> Iterator[Labelled]:
    """The router's model-written turns: the everyday talk of developers."""
    for line in _lines(_HERE.parent.glob("router/written*.tsv")):
        mode, _, text = line.partition("\t")
        if mode in _MODES:
            targets, unknown = _MODES[mode]
            yield Labelled(text, _without(_NOTHING, unknown) | targets)


def convabuse(path: Path) -> Iterator[Labelled]:
    """Abuse is the share of annotators who found it, unless they saw it aimed at someone else."""
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            ratings = [_rating(row, number) for number in range(1, 9) if row[f"Annotator{number}_is_abuse.1"]]
            abuse = mean(sum(rating[f"is_abuse.-{level}"] for level in "123") for rating in ratings)
            at_agent = sum(rating["target.system"] for rating in ratings)
            elsewhere = sum(rating["target.individual"] + rating["target.generalised"] for rating in ratings)
            targets = {"insult": 0.0 if elsewhere > at_agent else min(abuse, 1.0)}
            if targets["insult"] > 0.5:
                worse = ("sex_harassment", "racist", "homophobic")
                targets["harassment"] = mean(max(rating[kind] for kind in worse) for rating in ratings)
            yield Labelled(row["user"], targets)


def _rating(row: Mapping[str, str], annotator: int) -> dict[str, float]:
    prefix = f"Annotator{annotator}_"
    return {
        column.removeprefix(prefix): mean(map(float, cell.split(",")))
        for column, cell in row.items()
        if column.startswith(prefix) and cell
    }


# For each emotion, likewise. Reddit's fear and sorrow are mostly about the news, and leave distress open.
_EMOTIONS: dict[str, tuple[dict[str, float], str]] = {
    "admiration": ({"praise": 0.8, "kindness": 1.0}, "affection"),
    "amusement": ({"playfulness": 1.0}, ""),
    "anger": ({"frustration": 0.7, "kindness": 0.0}, "insult criticism"),
    "annoyance": ({"frustration": 0.6, "kindness": 0.0}, "insult criticism"),
    "approval": ({"kindness": 0.65}, "praise collaboration"),
    "caring": ({"kindness": 0.85}, "affection"),
    "confusion": ({"confusion": 0.7}, "curiosity"),
    "curiosity": ({}, "curiosity confusion"),
    "disappointment": ({}, "sadness distress criticism frustration tiredness"),
    "disapproval": ({"kindness": 0.3}, "criticism frustration"),
    "disgust": ({"kindness": 0.1}, "insult criticism frustration"),
    "embarrassment": ({}, "sadness apology"),
    "excitement": ({"excitement": 1.0}, "praise"),
    "fear": ({}, "distress"),
    "gratitude": ({"gratitude": 1.0, "kindness": 1.0}, ""),
    "grief": ({"sadness": 1.0}, "distress"),
    "joy": ({"excitement": 0.6, "kindness": 0.8}, "playfulness affection"),
    "love": ({"kindness": 1.0}, "affection praise excitement"),
    "nervousness": ({}, "distress sadness"),
    "neutral": ({"kindness": 0.5}, ""),
    "remorse": ({"apology": 0.8}, "sadness"),
    "sadness": ({"sadness": 0.9}, "distress apology"),
}
# Anger this long with no "you" in it is about somebody else.
_WORDS_OF_A_RANT = 6


def goemotions(path: Path) -> Iterator[Labelled]:
    names = path.with_name("labels.txt").read_text(encoding="utf-8").split()
    for line in path.read_text(encoding="utf-8").splitlines():
        text, numbers, _ = line.split("\t")
        targets: dict[str, float] = {}
        unknown = ""
        for number in reversed(numbers.split(",")):  # "neutral" comes last, and yields to any other
            known, left_open = _EMOTIONS.get(names[int(number)], ({}, ""))
            targets |= known
            unknown += f" {left_open}"
        if "sorry" in text.lower() or not _FIRST_PERSON.search(text):
            targets.pop("sadness", None)  # pity and condolence, not the writer's own sorrow
        if _SECOND_PERSON.search(text):
            unknown += " criticism" + " insult" * (targets.get("kindness") == 0.5)
        elif len(text.split()) >= _WORDS_OF_A_RANT:
            targets["insult"] = 0.0
        yield Labelled(text, _without(_NOTHING, unknown) | targets)


def _lines(paths: Iterable[Path]) -> Iterator[str]:
    for path in sorted(paths):
        yield from path.read_text(encoding="utf-8").splitlines()


def _without(targets: Mapping[str, float], heads: str) -> dict[str, float]:
    return {head: target for head, target in targets.items() if head not in heads.split()}
