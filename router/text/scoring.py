"""Score one message: one linear model weighs its cues, another its words, and their logits are mixed.

A model's weights are used straight from the bytes of its file. The file, little-endian, is the header, then
for each head a bias and a scale (float32), the features' hashes in ascending order (uint32), a row of one
weight a head for each feature (int8), and the heads' names, one a line. Only features seen in training are
stored, so an unknown word counts for nothing.
"""

import os
import struct
import sys
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise
from math import exp
from operator import mul
from zlib import crc32

from .cues import ParsedMessage
from .families import FAMILIES, MODES
from .phrases import Clause

# Raise this whenever the layout or `features` changes: old weights would score nonsense.
_VERSION = 1
_MAGIC = b"PLIN"
_HEADER = struct.Struct("<4sHHII")  # magic, version, heads, features, bytes of names
_LARGEST_WEIGHT = 127

# The shipped weights were fitted with this seed. Python's own hash() differs between processes.
_HASH_SEED = crc32(bytes([2]))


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


def features(names: Iterable[str]) -> dict[int, float]:
    """The hash of each name, mapped to one."""
    return dict.fromkeys({crc32(name.encode("utf-8", "surrogatepass"), _HASH_SEED) for name in names}, 1.0)


class Model:
    """Named heads that each weigh the same features. Raises ValueError for bytes it cannot use."""

    def __init__(self, data: bytes) -> None:
        if len(data) < _HEADER.size or not data.startswith(_MAGIC):
            raise ValueError("not a file of Pulse weights")
        _, version, heads, count, names = _HEADER.unpack_from(data)
        if version != _VERSION:
            raise ValueError(f"weights of version {version}, but this Pulse reads version {_VERSION}")
        keys_at = _HEADER.size + 8 * heads
        rows_at = keys_at + 4 * count
        names_at = rows_at + heads * count
        if len(data) != names_at + names:
            raise ValueError(f"damaged weights: {len(data)} bytes where {names_at + names} were written")

        view = memoryview(data)
        self.heads = tuple(data[names_at:].decode().split("\n"))
        self._biases_and_scales = list(struct.iter_unpack("<ff", view[_HEADER.size : keys_at]))
        self._rows = view[rows_at:names_at].cast("b")
        self._keys: Sequence[int] = (
            view[keys_at:rows_at].cast("I")
            if sys.byteorder == "little"
            else struct.unpack_from(f"<{count}I", data, keys_at)
        )

    @classmethod
    def load(cls, path: str) -> "Model":
        with open(path, "rb") as file:
            return cls(file.read())

    def __contains__(self, key: int) -> bool:
        """Whether the feature was seen in training."""
        index = bisect_left(self._keys, key)
        return index < len(self._keys) and self._keys[index] == key

    def score(self, found: Mapping[int, float]) -> dict[str, float]:
        """Each head's logit for the result of `features`."""
        keys, width = self._keys, len(self.heads)
        values, rows = [], []
        for key, value in found.items():
            index = bisect_left(keys, key)
            if index < len(keys) and keys[index] == key:
                values.append(value)
                rows.append(self._rows[index * width : (index + 1) * width])
        table = memoryview(b"".join(rows)).cast("b")
        heads = zip(self.heads, self._biases_and_scales, strict=True)
        return {
            head: bias + scale * sum(map(mul, values, table[column::width]))
            for column, (head, (bias, scale)) in enumerate(heads)
        }


def pack(biases: Mapping[str, float], weights: Mapping[int, Sequence[float]]) -> bytes:
    """The bytes of a Model. Each feature has one weight a head, in the order of `biases`."""
    keys = sorted(weights)
    scales = [
        max((abs(row[column]) for row in weights.values()), default=0) / _LARGEST_WEIGHT or 1.0
        for column in range(len(biases))
    ]
    rows = [round(weight / scale) for key in keys for weight, scale in zip(weights[key], scales, strict=True)]
    names = "\n".join(biases).encode()
    return b"".join(
        [
            _HEADER.pack(_MAGIC, _VERSION, len(biases), len(keys), len(names)),
            *(struct.pack("<ff", *line) for line in zip(biases.values(), scales, strict=True)),
            struct.pack(f"<{len(keys)}I{len(rows)}b", *keys, *rows),
            names,
        ]
    )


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
