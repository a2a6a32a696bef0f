"""Turn the model's scores into a verdict, with a few rules where a mistake would cost most."""

import os
from collections.abc import Mapping
from functools import cache
from math import tanh

from pulse.appraisal.offline._effects import deltas
from pulse.appraisal.offline._reading import Reading, read
from pulse.mood.verdict import ABUSIVE, MAX_NASTINESS, THEMES, Verdict
from router.linear import Model

WEIGHTS = os.path.join(os.path.dirname(__file__), "weights.bin")

_LIKELY = 0.5
# Teasing someone who is hurting costs more than needless gentleness.
_LIKELY_HURT = 0.25
# With a rude word near the agent less will do for abuse; with nothing but "you" to go on, it takes more.
# In cross-validation on ConvAbuse, lower bars than these bought false alarms and next to no recall.
_LIKELY_IF_RUDE = 0.2
_LIKELY_IF_POLITE = 0.4
# What a rule's finding counts for when the model is less sure.
_RULED = 0.85
# Plain tasks and questions score near an even tone, and must leave the mood alone: a leaning under this
# is dropped, and any other is cubed.
_EVEN_TONE = 0.15

# Menaces, insults and crises count whatever the model says. Rude cues only lower its bar.
_MENACES = frozenset({"threat", "lewd", "blow@self", "blow@bare", "slur@you", "slur@bare", "slur@hail"})
_INSULTS = _MENACES | {"curse", "name@you", "name@bare", "scorn@you"}
_RUDE = _INSULTS | {
    *("unprovoked", "belittled", "jibe@you", "jibe@bare", "not-wit@you", "not-fond"),
    *("smut@self", "smut@mine", "smut@it"),
    *(f"{kind}@{at}" for kind in ("name", "scorn") for at in ("near", "bot", "bare", "hail")),
    *(f"{kind}@{at}" for kind in ("slur", "sex", "smut") for at in ("you", "near", "work", "bare", "none")),
}
# "You magnificent bastard" and "shut up lol, that's amazing" are left to the model.
_BANTER = frozenset({"laugh", "bravo", "fond", "sorry", "merit@you", "wit@you", "merit@that"})
_CRISES = frozenset({"crisis", "harm@kin"})

_ABUSE = ("insult", "harassment")
_HURT = ("distress", "sadness")
_GLAD = ("praise", "playfulness", "excitement")


def judge(text: str) -> Verdict:
    """Appraise one message from a user. Any string will do, and takes a bounded time."""
    reading = read(text)
    if not reading.words and not reading.cues:
        return Verdict({})
    logits = _model().score(reading.features())
    chances = {head: (1 + tanh(logit / 2)) / 2 for head, logit in logits.items()}  # the sigmoid
    themes = _themes(chances, reading)
    tone = _tone(chances["kindness"], themes, reading.cues)
    surest_first = tuple(sorted(themes, key=themes.__getitem__, reverse=True))
    return Verdict(deltas(themes, tone), _nastiness(themes, reading.cues), surest_first)


@cache
def _model() -> Model:
    return Model.load(WEIGHTS)


def _themes(chances: Mapping[str, float], reading: Reading) -> dict[str, float]:
    cues = reading.cues
    themes = {
        theme: chances[theme]
        for theme in THEMES
        if theme not in _ABUSE and chances[theme] >= (_LIKELY_HURT if theme in _HURT else _LIKELY)
    }
    if cues & _CRISES:
        themes["distress"] = max(chances["distress"], _RULED)
    if any(theme in themes for theme in _HURT):
        themes = {theme: chance for theme, chance in themes.items() if theme not in _GLAD}

    if abuse := _abuse(chances["insult"], reading):
        is_menace = cues & _MENACES or chances["harassment"] >= _LIKELY
        themes = {theme: chance for theme, chance in themes.items() if theme in _HURT}
        themes["harassment" if is_menace else "insult"] = abuse
    return themes


def _abuse(chance: float, reading: Reading) -> float:
    """How sure it is that the agent itself is abused, or 0. N-grams alone never convict."""
    cues = reading.cues
    is_banter = cues & _BANTER and "complaint" not in cues
    if cues & _MENACES or (cues & _INSULTS and not is_banter):
        return max(chance, _RULED)
    if "swear" in cues and len(reading.words) == 1:
        return 0.0  # a stubbed toe
    if cues & _RUDE or {"swear", "you"} <= cues:
        return chance if chance >= _LIKELY_IF_RUDE else 0.0
    return chance if "you" in cues and chance >= _LIKELY_IF_POLITE else 0.0


def _tone(kindness: float, themes: Mapping[str, float], cues: frozenset[str]) -> float:
    if any(theme in themes for theme in (*_ABUSE, *_HURT)):
        return 0.0
    lean = 2 * kindness - 1
    if "courtesy" in cues and lean > _EVEN_TONE:
        return 1.0
    return lean**3 if abs(lean) > _EVEN_TONE else 0.0


def _nastiness(themes: Mapping[str, float], cues: frozenset[str]) -> int:
    if "harassment" in themes:
        return MAX_NASTINESS
    if "insult" in themes:
        return ABUSIVE
    if "criticism" in themes:
        return 1 + ("swear" in cues) + any(cue.startswith("scorn@") for cue in cues)
    return 0
