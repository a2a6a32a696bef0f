"""Score one message: one linear model weighs its cues, another its words, and their logits are mixed."""

import os
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from itertools import pairwise
from math import exp

from .cues import ParsedMessage
from .families import FAMILIES, MODES
from .linear import Model, features
from .phrases import Clause

WEIGHTS = os.path.join(os.path.dirname(os.path.dirname(__file__)), "weights")

# The constants below were chosen by cross-validation: see training/fit_router.py.
# Each model's share of the logits. In a single model, the words would overfit and the cues get no weight.
_SHARES = {"cues": 0.45, "words": 0.55}
# Added to the logit of a mode that a phrase states outright. It works even in an untrained language.
_STATED_BONUS = 2.5
# Added to neutral, which is more common in real turns than in the training turns.
_NEUTRAL_BONUS = 0.3
# Added to neutral instead when there are no words to judge: a bare paste, or only "are you still there?"
_NO_WORDS_BONUS = 4.0

# Word features are divided by their count to this power. At 0 a long message scores high by length alone,
# and at 0.5 the one sentence that matters in it counts for too little.
_LENGTH_EXPONENT = 0.25

# The training turns hold the common words of these scripts, but too few examples to learn from.
_BARELY_TRAINED_SCRIPTS = ("kana", "cyrillic")


def features_of(parsed: ParsedMessage) -> dict[str, dict[int, float]]:
    """What each of the two models sees."""
    grams = features({gram for clause in parsed.clauses for gram in _grams(clause)})
    scaled = dict.fromkeys(grams, max(1, len(grams)) ** -_LENGTH_EXPONENT)
    return {"cues": features(parsed.families), "words": scaled}


def _grams(clause: Clause) -> Iterator[str]:
    """Words, pairs and triples. They mark the clause's start, and whether it is a question."""
    words = ("^", *clause.words[clause.first :], "?" if clause.asks else "$")
    yield from clause.words
    yield from map(" ".join, pairwise(words))
    for first, middle, last in zip(words, words[1:], words[2:], strict=False):
        yield f"{first} {middle} {last}"
        yield f"{first} _ {last}"
    if clause.asks:
        yield from (f"?{word}" for word in clause.words)


def logits(parsed: ParsedMessage, models: Mapping[str, Model] | None = None) -> dict[str, float]:
    """How strongly the message alone speaks for each mode."""
    scores = dict.fromkeys(MODES, 0.0) | dict.fromkeys(stated_modes(parsed), _STATED_BONUS)
    scores["neutral"] = _NEUTRAL_BONUS if _has_words_to_judge(parsed) else _NO_WORDS_BONUS
    for name, found in features_of(parsed).items():
        for mode, score in (models or _shipped_models())[name].score(found).items():
            scores[mode] += _SHARES[name] * score
    return scores


def _has_words_to_judge(parsed: ParsedMessage) -> bool:
    if "stall" in parsed.families and not stated_modes(parsed):
        # Its "still" and "are you" would read as complaint or doubt. One more word may be a name or "hey".
        return len(without(parsed, {"stall"}).words) > 1
    return bool(parsed.words or parsed.cues)


def known_share(parsed: ParsedMessage) -> float:
    """The share of the message's words that were seen in training. It is low in another language."""
    if parsed.script in _BARELY_TRAINED_SCRIPTS:
        return 0.0
    words = features(parsed.words)
    return sum(word in _shipped_models()["words"] for word in words) / max(1, len(words))


def stated_modes(parsed: ParsedMessage) -> set[str]:
    return {FAMILIES[name].mode for name in parsed.families if FAMILIES[name].explicit}


def without(parsed: ParsedMessage, families: Collection[str]) -> ParsedMessage:
    """The message as if the words of these cues had not been typed."""
    ignored = [cue for cue in parsed.cues if cue.family in families]
    # Words in capitals still mean what they say, so ignoring emphasis removes no word.
    removed = {(cue.clause, word) for cue in ignored if cue.family != "emphasis" for word in cue.words}
    clauses = [
        clause._replace(words=tuple(word for word in clause.words if (number, word) not in removed))
        for number, clause in enumerate(parsed.clauses)
    ]
    return parsed._replace(clauses=clauses, cues=[cue for cue in parsed.cues if cue.family not in families])


def softmax(scores: Mapping[str, float]) -> dict[str, float]:
    top = max(scores.values())
    odds = {mode: exp(score - top) for mode, score in scores.items()}
    total = sum(odds.values())
    return {mode: value / total for mode, value in odds.items()}


@cache
def _shipped_models() -> dict[str, Model]:
    return {name: Model.load(os.path.join(WEIGHTS, f"{name}.bin")) for name in _SHARES}
