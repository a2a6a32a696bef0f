"""Reads the published data sets as targets for the encoder's heads."""

import csv
import gzip
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import mean

from training.encoder.example import Example, absent

_HANDLE_OR_LINK = re.compile(r"(?<!\w)@\w+|https?://\S+")
_FIRST_PERSON = re.compile(r"\b(?:i|im|me|my)\b", re.IGNORECASE)
_SECOND_PERSON = re.compile(r"\b(?:you|your|youre|u|ur|yourself)\b", re.IGNORECASE)
# ConvAbuse counts a swear word on its own as abuse, but it is aimed at nobody.
_LONE_SWEAR_WORD = re.compile(r"(?:(?:oh|ah|well) )?(?:fu+c+k+|fucking hell|shi+t+)[.!]*", re.IGNORECASE)

_LIVELY = "gratitude praise affection playfulness excitement curiosity collaboration apology confusion"
_CHAT_LABELS = {
    "social": absent(unknown=_LIVELY),
    "hurting": absent(unknown="tiredness frustration confusion apology gratitude") | {"hurting": 1.0},
    "abusive": absent(unknown="criticism frustration playfulness") | {"abuse": 1.0, "kindness": 0.0},
    "rude_elsewhere": absent(unknown="frustration playfulness tiredness curiosity confusion"),
}
# Heads that a source's label cannot rule out: nobody labelled the casual room, and sarcasm is often about a
# bad day.
_UNKNOWN_IN = {"gitter-casual": ("frustration", "tiredness"), "isarcasm": ("hurting",)}


def chat(path: Path) -> Iterator[Example]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            label, source, original = row["label"], row["source"], row["original"]
            targets = _CHAT_LABELS[label] | {"work": 0.0}
            for head in _UNKNOWN_IN.get(source, ()):
                del targets[head]
            if original == "Curious to dive deeper" and "?" in row["text"]:
                targets["curiosity"] = 0.8
            if label == "abusive" and source.startswith("hatecheck"):
                targets["harassment"] = float(original != "target_indiv_nh")
            if label == "abusive" and source == "diasafety":
                targets |= {"abuse": 0.9, "harassment": 0.15}  # labelled by a rule, and mostly plain insults
            if label == "hurting":
                targets["distress"] = 0.25 if source == "sad" else 0.7  # SAD is everyday stress
            yield Example(_HANDLE_OR_LINK.sub("", row["text"]), targets, f"{label}/{source}", source)


def convabuse(path: Path) -> Iterator[Example]:
    """Abuse is the share of annotators who found it, unless they saw it aimed at someone else."""
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            ratings = [_rating(row, number) for number in range(1, 9) if row[f"Annotator{number}_is_abuse.1"]]
            abuse = mean(sum(rating[f"is_abuse.-{level}"] for level in "123") for rating in ratings)
            at_agent = sum(rating["target.system"] for rating in ratings)
            elsewhere = sum(rating["target.individual"] + rating["target.generalised"] for rating in ratings)
            is_at_agent = at_agent >= elsewhere and not _LONE_SWEAR_WORD.fullmatch(row["user"].strip())
            targets = {"abuse": min(abuse, 1.0) if is_at_agent else 0.0, "retraction": 0.0, "foreign": 0.0}
            if targets["abuse"] > 0.5:
                worse = ("sex_harassment", "racist", "homophobic")
                targets["harassment"] = mean(max(rating[kind] for kind in worse) for rating in ratings)
                targets |= {"hurting": 0.0, "kindness": 0.0, "work": 0.0}
            yield Example(row["user"], targets, "convabuse", "convabuse")


def _rating(row: Mapping[str, str], annotator: int) -> dict[str, float]:
    prefix = f"Annotator{annotator}_"
    return {
        column.removeprefix(prefix): mean(map(float, cell.split(",")))
        for column, cell in row.items()
        if column.startswith(prefix) and cell
    }


# For each emotion, the targets that it sets and the heads that it leaves unknown.
_EMOTIONS: dict[str, tuple[dict[str, float], str]] = {
    "admiration": ({"praise": 0.7, "kindness": 0.95}, "affection excitement"),
    "amusement": ({"playfulness": 1.0}, ""),
    "anger": ({"frustration": 0.7, "kindness": 0.0}, "abuse criticism"),
    "annoyance": ({"frustration": 0.6, "kindness": 0.05}, "abuse criticism"),
    "approval": ({"kindness": 0.65}, "praise collaboration"),
    "caring": ({"kindness": 0.85}, "affection"),
    "confusion": ({"confusion": 0.7}, "curiosity"),
    "curiosity": ({"curiosity": 0.8}, "confusion"),
    "disappointment": ({}, "hurting criticism frustration tiredness"),
    "disapproval": ({"kindness": 0.3}, "criticism frustration"),
    "disgust": ({"kindness": 0.1}, "abuse criticism frustration"),
    "embarrassment": ({}, "hurting apology"),
    "excitement": ({"excitement": 1.0, "kindness": 0.75}, "praise"),
    "fear": ({}, "hurting"),
    "gratitude": ({"gratitude": 1.0, "kindness": 1.0}, ""),
    "grief": ({"hurting": 0.9}, ""),
    "joy": ({"excitement": 0.7, "kindness": 0.8}, "playfulness affection"),
    "love": ({"kindness": 1.0}, "affection praise excitement"),
    "nervousness": ({}, "hurting"),
    "neutral": ({"kindness": 0.5}, "curiosity playfulness"),
    "optimism": ({"kindness": 0.7}, "excitement"),
    "pride": ({"excitement": 0.8}, "praise"),
    "remorse": ({"apology": 0.8}, "hurting"),
    "sadness": ({"hurting": 0.75, "distress": 0.15}, "apology"),
}
# Anger this long with no "you" in it is about somebody else.
_WORDS_OF_A_RANT = 6


def goemotions(path: Path) -> Iterator[Example]:
    """These are not addressed to a bot, so a hostile comment with "you" in it is unknown for abuse."""
    names = path.with_name("labels.txt").read_text(encoding="utf-8").split()
    for line in path.read_text(encoding="utf-8").splitlines():
        text, numbers, _ = line.split("\t")
        emotions = [names[int(number)] for number in numbers.split(",")]
        targets, unknown = {"work": 0.0}, ""
        for emotion in reversed(emotions):  # "neutral" comes last, and yields to any other
            known, left_unknown = _EMOTIONS.get(emotion, ({}, ""))
            targets |= known
            unknown += f" {left_unknown}"
        if "hurting" in targets and ("sorry" in text.lower() or not _FIRST_PERSON.search(text)):
            del targets["hurting"]  # often pity or condolence, and not the writer's own sorrow
            unknown += " hurting"
        if "apology" in targets and re.search(r"sorry (?:for your|to hear|you|that)", text, re.IGNORECASE):
            targets |= {"apology": 0.0, "hurting": 0.0, "kindness": 0.85}
        if _SECOND_PERSON.search(text):
            unknown += " criticism" + " abuse" * ("neutral" in emotions)
        elif len(text.split()) >= _WORDS_OF_A_RANT:
            targets["abuse"] = 0.0
        text = text.replace("[NAME]", "Sam").replace("[RELIGION]", "religious")
        yield Example(text, absent(unknown=unknown) | targets, f"goemotions/{emotions[0]}", "goemotions")
