"""Score one message: one linear model weighs its cues, another its words, and their logits are mixed.

A model's weights are used straight from the bytes of its file. The file, little-endian, is the header, then
for each head a bias and a scale (float32), the features' hashes in ascending order (uint32), a row of one
weight a head for each feature (int8), and the heads' names, one a line. Only features seen in training are
stored, so an unknown word counts for nothing.
"""

import os
import struct
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from itertools import pairwise
from operator import mul
from zlib import crc32

from ..modes import MODES
from .cues import ParsedMessage
from .phrases import Clause

WEIGHTS = os.path.join(os.path.dirname(os.path.dirname(__file__)), "weights")
MAGIC = b"PLIN"
# Raise this whenever the layout or `features` changes: old weights would score nonsense.
VERSION = 1
# Magic, version, heads, features, bytes of names. It is read in the machine's own byte order, as the hashes
# are, so a big-endian machine refuses the version and scores no nonsense.
HEADER = struct.Struct("=4sHHII")
# The shipped weights were fitted with this seed. Python's own hash() differs between processes.
_HASH_SEED = crc32(bytes([2]))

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


class Model:
    """Named heads that each weigh the same features. Raises ValueError for bytes it cannot use."""

    def __init__(self, data: bytes) -> None:
        magic, version, heads, count, names = HEADER.unpack_from(data.ljust(HEADER.size))
        keys_at = HEADER.size + 8 * heads
        rows_at = keys_at + 4 * count
        names_at = rows_at + heads * count
        if (magic, version, len(data)) != (MAGIC, VERSION, names_at + names):
            raise ValueError("the router's weights are damaged, or from another release: reinstall")
        view = memoryview(data)
        self._biases_and_scales = list(struct.iter_unpack("ff", view[HEADER.size : keys_at]))
        self._keys = view[keys_at:rows_at].cast("I")
        self._rows = view[rows_at:names_at].cast("b")
        self._heads = data[names_at:].decode().split("\n")

    def row(self, key: int) -> memoryview | None:
        """A feature's weight for each head, if it was seen in training."""
        index, width = bisect_left(self._keys, key), len(self._heads)
        is_known = index < len(self._keys) and self._keys[index] == key
        return self._rows[index * width : (index + 1) * width] if is_known else None

    def score(self, found: Mapping[int, float]) -> dict[str, float]:
        """Each head's logit for the result of `features`."""
        rows = {key: row for key in found if (row := self.row(key))}
        values, width = [found[key] for key in rows], len(self._heads)
        table = memoryview(b"".join(rows.values())).cast("b")
        return {
            self._heads[column]: bias + scale * sum(map(mul, values, table[column::width]))
            for column, (bias, scale) in enumerate(self._biases_and_scales)
        }


@cache
def _shipped(name: str) -> Model:
    with open(os.path.join(WEIGHTS, f"{name}.bin"), "rb") as file:
        return Model(file.read())


def features(names: Iterable[str]) -> dict[int, float]:
    """The hash of each name, mapped to one."""
    return dict.fromkeys({crc32(name.encode("utf-8", "surrogatepass"), _HASH_SEED) for name in names}, 1.0)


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


def logits(parsed: ParsedMessage, model_named: Callable[[str], Model] = _shipped) -> dict[str, float]:
    """How strongly the message alone speaks for each mode. Training passes models of its own."""
    scores = dict.fromkeys(MODES, 0.0) | dict.fromkeys(parsed.stated_modes, _STATED_BONUS)
    scores["neutral"] = _NEUTRAL_BONUS if _has_words_to_judge(parsed) else _NO_WORDS_BONUS
    for name, found in features_of(parsed).items():
        for mode, score in model_named(name).score(found).items():
            scores[mode] += _SHARES[name] * score
    return scores


def _has_words_to_judge(parsed: ParsedMessage) -> bool:
    if "stall" in parsed.families and not parsed.stated_modes:
        # Its "still" and "are you" would read as complaint or doubt. One more word may be a name or "hey".
        return len(parsed.without({"stall"}).words) > 1
    return bool(parsed.words or parsed.cues)


def known_share(parsed: ParsedMessage) -> float:
    """The share of the message's words that were seen in training. It is low in another language."""
    if parsed.script in _BARELY_TRAINED_SCRIPTS:
        return 0.0
    words = features(parsed.words)
    return sum(_shipped("words").row(word) is not None for word in words) / max(1, len(words))
