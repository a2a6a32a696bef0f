"""Score one message: one linear model weighs its cues, another its words, and their logits are mixed."""

import os
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from itertools import pairwise
from math import exp

from .cues import Parse
from .families import FAMILIES, MODES
from .linear import Model, features
from .phrases import Clause

WEIGHTS = os.path.join(os.path.dirname(__file__), "weights")

# The shares, the leads and the dilution were chosen by cross-validation: see training/fit_router.py.
# Fitted as one model, the words memorise their authors and leave the cues nothing to learn.
_SHARES = {"cues": 0.45, "words": 0.55}
# Logits. A phrase that states a need outright holds for authors and languages the models never met.
_FIRM_LEAD = 2.5
# The training turns hold far more stance than real ones do, and a needless instruction has a cost.
_NEUTRAL_LEAD = 0.3
# With no words of the person's own, as in a bare paste, there is nothing to read.
_SILENCE_LEAD = 3.0

# One telling sentence should count in a long message, yet length alone should not: halfway between
# leaving the features as they are (0) and scaling them to unit length (0.5).
_DILUTION = 0.25

# The training turns hold the common words of these scripts, but too few examples to learn from.
_BARELY_TRAINED_SCRIPTS = ("kana", "cyrillic")


def features_of(parse: Parse) -> dict[str, dict[int, float]]:
    """What each of the two models sees."""
    grams = features((), {gram for clause in parse.clauses for gram in _grams(clause)})
    diluted = dict.fromkeys(grams, max(1, len(grams)) ** -_DILUTION)
    return {"cues": features((), parse.families), "words": diluted}


def _grams(clause: Clause) -> Iterator[str]:
    """Stance lies in how a clause opens and whether it asks, far more than in its topic."""
    words = ("^", *clause.words[clause.first :], "?" if clause.asks else "$")
    yield from clause.words
    yield from map(" ".join, pairwise(words))
    for first, middle, last in zip(words, words[1:], words[2:], strict=False):
        yield f"{first} {middle} {last}"
        yield f"{first} _ {last}"
    if clause.asks:
        yield from (f"?{word}" for word in clause.words)


def logits(parse: Parse, models: Mapping[str, Model] | None = None) -> dict[str, float]:
    """How strongly the message alone speaks for each mode."""
    scores = dict.fromkeys(MODES, 0.0) | dict.fromkeys(stated_modes(parse), _FIRM_LEAD)
    scores["neutral"] = _NEUTRAL_LEAD if parse.words or parse.cues else _SILENCE_LEAD
    for name, found in features_of(parse).items():
        for mode, score in (models or _shipped_models())[name].score(found).items():
            scores[mode] += _SHARES[name] * score
    return scores


def known_share(parse: Parse) -> float:
    """The share of the message's words that were seen in training. It is low in another language."""
    if parse.script in _BARELY_TRAINED_SCRIPTS:
        return 0.0
    words = features((), parse.words)
    return sum(word in _shipped_models()["words"] for word in words) / max(1, len(words))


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
def _shipped_models() -> dict[str, Model]:
    return {name: Model.load(os.path.join(WEIGHTS, f"{name}.bin")) for name in _SHARES}
