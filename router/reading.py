"""Score one message: the linear model weighs its words and its cues together."""

import os
from collections.abc import Collection, Mapping
from functools import cache
from math import exp

from router.cues import Parse
from router.families import FAMILIES
from router.linear import Model, features

WEIGHTS = os.path.join(os.path.dirname(__file__), "weights.bin")

# Logits. Both were chosen by cross-validation over authors: see training/fit_router.py.
# Training turns are richer in feeling than real traffic, of which three turns in four are neutral.
_NEUTRAL_LEAD = 0.5
# A phrase that states a need outright holds for authors and languages that the model never met.
_FIRM_LEAD = 1.5

# The scorer reads 400 words; a longer message gives it both ends.
_WORDS_FROM_EACH_END = 200


def features_of(parse: Parse) -> dict[int, float]:
    words = [word for clause in parse.clauses for word in (*clause.words, *"?" * clause.asks)]
    if len(words) > 2 * _WORDS_FROM_EACH_END:
        words = words[:_WORDS_FROM_EACH_END] + words[-_WORDS_FROM_EACH_END:]
    return features(words, parse.families)


def logits(parse: Parse, model: Model | None = None) -> dict[str, float]:
    """How strongly the message alone speaks for each mode."""
    scores = (model or _shipped_model()).score(features_of(parse))
    scores["neutral"] += _NEUTRAL_LEAD
    for mode in stated_modes(parse):
        scores[mode] += _FIRM_LEAD
    return scores


def stated_modes(parse: Parse) -> set[str]:
    return {FAMILIES[name].mode for name in parse.families if FAMILIES[name].firm}


def without(parse: Parse, families: Collection[str]) -> Parse:
    """The message as if the words of these cues had not been typed."""
    muted = [cue for cue in parse.cues if cue.family in families]
    # Capitals are a way of typing words, so emphasis takes none away.
    unsaid = {(cue.clause, word) for cue in muted if cue.family != "emphasis" for word in cue.words}
    clauses = [
        clause._replace(words=tuple(word for word in clause.words if (number, word) not in unsaid))
        for number, clause in enumerate(parse.clauses)
    ]
    return parse._replace(clauses=clauses, cues=[cue for cue in parse.cues if cue.family not in families])


def softmax(scores: Mapping[str, float]) -> dict[str, float]:
    top = max(scores.values())
    odds = {mode: exp(score - top) for mode, score in scores.items()}
    total = sum(odds.values())
    return {mode: value / total for mode, value in odds.items()}


@cache
def _shipped_model() -> Model:
    return Model.load(WEIGHTS)
