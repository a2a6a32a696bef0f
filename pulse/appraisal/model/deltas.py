"""Read a model's `deltas`, whichever words it used for the dimensions."""

import math
import re
from collections.abc import Mapping
from typing import Any

from pulse.appraisal.model.failure import ModelError
from pulse.mood.dimensions import DIMENSIONS, POLES, clamp
from pulse.mood.verdict import MAX_DELTA

# For each dimension, other names for less of it and for more of it.
_SYNONYMS = {
    "agreeableness": ("coldness hostility", "kindness agreeable agreeability friendliness 宜人性 随和"),
    "warmth": ("distance", "affection warm fondness 温暖 热情"),
    "snark": ("earnestness", "snarkiness snarky sarcasm sass playfulness humor humour 毒舌"),
    "energy": ("tiredness fatigue", "energetic enthusiasm excitement arousal 精力 活力"),
    "openness": ("guardedness", "open candor candour candidness 开放性 开放"),
    "focus": ("distraction", "focused attention concentration sharpness 专注"),
}
# The prompt names each dimension's poles, so models use those as keys too.
_DIMENSION_AND_SIGN = {
    word: (dimension, sign)
    for table in (POLES, _SYNONYMS)
    for dimension, ends in table.items()
    for sign, words in zip((-1, 1), ends, strict=True)
    for word in words.split()
}
_DECORATION = re.compile(r"^(?:delta|d)_|_(?:delta|change|shift)$")


def read_deltas(given: Mapping[str, Any]) -> dict[str, float] | None:
    """Clamped shifts by dimension. None if the model asked for a shift, and none of it could be read."""
    by_name = {_DECORATION.sub("", key): value for key, value in given.items()}
    deltas = {name: shift for name in DIMENSIONS if (shift := read_number(by_name.get(name)))}
    for word, value in by_name.items():
        if word in _DIMENSION_AND_SIGN and (shift := read_number(value)):
            dimension, sign = _DIMENSION_AND_SIGN[word]
            deltas.setdefault(dimension, sign * shift)
    known = {*DIMENSIONS, *_DIMENSION_AND_SIGN}
    if not deltas and any(value for word, value in by_name.items() if word not in known):
        return None
    return {name: clamp(value, -MAX_DELTA, MAX_DELTA) for name, value in deltas.items()}


def read_number(value: Any) -> float:
    """A number, quoted or not; null is zero. Raises ModelError."""
    try:
        if math.isfinite(number := float(0 if value is None else value)):
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise ModelError("the reply held NaN, or something else that is not a number")
