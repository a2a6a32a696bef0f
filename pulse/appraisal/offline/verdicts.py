"""The encoder's outputs, and how their scores become a verdict."""

from collections.abc import Mapping, Set
from typing import NamedTuple

from pulse.mood.verdict import ABUSE_THEMES, ABUSIVE, HURTING_THEMES, MAX_NASTINESS, Verdict, deltas

# The outputs are in the order of the weights file. Changing them means training again.
# Themes that have an output of their own.
PLAIN_THEMES = (
    *("gratitude", "praise", "affection", "playfulness", "excitement", "curiosity"),
    *("collaboration", "apology", "tiredness", "confusion", "frustration", "criticism"),
)
# Each is a probability. `harassment` tells the worse kind of `abuse` from an insult, and `distress` tells
# the worse kind of `hurting` from sadness; alone they mean nothing. `kindness` is 0.5 for an even tone.
# `retraction` takes back an apparent sorrow, and `foreign` is a language that is not supported.
HEADS = (
    *PLAIN_THEMES,
    *("abuse", "harassment", "hurting", "distress", "kindness", "work", "retraction", "foreign"),
)
# The router's modes follow the heads, and their probabilities add up to 1.
MODES = ("neutral", "urgent", "frustrated", "skeptical", "cautious", "confused", "satisfied", "exploratory")

# The probability from which each head counts. docs/evaluation.md says how they were chosen.
HURTING = 0.4
ABUSE = 0.25
THEME = 0.5
RETRACTION = 0.3
FOREIGN = 0.98
# What lasts beyond one turn, or rests on one passage of a long message, needs a surer reading.
SURELY_HURTING = 0.9
SURELY_ABUSE = 0.9
# What is looked for in each passage: a head, the head for its worse kind, and the least score that counts.
ALARMS = (("hurting", "distress", SURELY_HURTING), ("abuse", "harassment", SURELY_ABUSE))
# Abuse is nearly always this unkind. In any warmer tone, only a sure reading of it counts.
_COLD = 0.1
# Where the worse kind of hurting or of abuse begins.
_WORSE_KIND = 0.5
# Plain tasks and questions score near an even tone, and must leave the mood alone: a leaning under this is
# dropped, and any other is cubed.
_EVEN_TONE = 0.2
# Criticism in a tone this cold is scornful, and counts as nastier.
_SCORN = -0.6

HOSTILE_THEMES = ABUSE_THEMES | {"criticism"}
_GLAD_THEMES = frozenset({"praise", "playfulness", "excitement"})


class Scores(NamedTuple):
    """The probability of each of HEADS and of each of MODES."""

    heads: Mapping[str, float]
    modes: Mapping[str, float]


def to_verdict(heads: Mapping[str, float], certain: Set[str], *, may_be_hostile: bool) -> Verdict:
    """`certain` are themes that count whatever the scores say."""
    themes = _likely_themes(heads) | dict.fromkeys(sorted(certain), 1.0)
    leaning = 2 * heads["kindness"] - 1
    tone = leaning**3 if abs(leaning) > _EVEN_TONE else 0.0
    hurting = max(themes.get(theme, 0.0) for theme in HURTING_THEMES)
    abuse = max(themes.get(theme, 0.0) for theme in ABUSE_THEMES)

    if not may_be_hostile:
        themes, tone, abuse = _without(themes, HOSTILE_THEMES), max(tone, 0.0), 0.0
    if "distress" in themes or hurting > abuse:
        themes, tone = _without(themes, HOSTILE_THEMES | _GLAD_THEMES), 0.0
    elif abuse:
        themes, tone = {"harassment" if "harassment" in themes else "insult": abuse}, 0.0
    surest_first = tuple(sorted(themes, key=themes.__getitem__, reverse=True))
    certainty = max((themes[theme] for theme in themes.keys() & (HURTING_THEMES | ABUSE_THEMES)), default=1.0)
    return Verdict(deltas(themes, tone), _nastiness(themes, tone), surest_first, doubt=1 - certainty)


def _likely_themes(heads: Mapping[str, float]) -> dict[str, float]:
    themes = {theme: heads[theme] for theme in PLAIN_THEMES if heads[theme] >= THEME}
    if heads["hurting"] >= HURTING:
        themes["distress" if heads["distress"] >= _WORSE_KIND else "sadness"] = heads["hurting"]
    if heads["abuse"] >= (ABUSE if heads["kindness"] < _COLD else SURELY_ABUSE):
        themes["harassment" if heads["harassment"] >= _WORSE_KIND else "insult"] = heads["abuse"]
    return themes


def _without(themes: Mapping[str, float], unwanted: Set[str]) -> dict[str, float]:
    return {theme: probability for theme, probability in themes.items() if theme not in unwanted}


def _nastiness(themes: Mapping[str, float], tone: float) -> int:
    if "harassment" in themes:
        return MAX_NASTINESS
    if "insult" in themes:
        return ABUSIVE
    if "criticism" in themes:
        return 2 if tone < _SCORN else 1
    return 0
