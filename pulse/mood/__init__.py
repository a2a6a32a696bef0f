"""The six dimensions of the mood, and the ways they move.

All of this package is pure functions, which are handed their time and their random numbers.
"""

from bisect import bisect
from collections.abc import Iterable, Mapping

Dims = Mapping[str, float]
Bands = Mapping[str, int]

DEFAULTS: Dims = {
    "agreeableness": 0.65,
    "warmth": 0.65,
    "snark": 0.50,
    "energy": 0.60,
    "openness": 0.65,
    "focus": 0.65,
}
DIMENSIONS = tuple(DEFAULTS)
POLES = {
    "agreeableness": ("cold", "kind"),
    "warmth": ("distant", "affectionate"),
    "snark": ("earnest", "teasing"),
    "energy": ("tired", "wired"),
    "openness": ("guarded", "candid"),
    "focus": ("scattered", "sharp"),
}

# Steps are whole until they come this close to 0 or 1.
_MARGIN = 0.2
# Inside the margin a step shrinks with this power of the gap left: steep enough that the drift
# outweighs the strongest possible push before 0.92, so neither flattery nor abuse pins a dimension.
_STIFFNESS = 6

LOWEST, LOW, USUAL, HIGH, HIGHEST = range(5)
BAND_COUNT = 5
# Where the bands meet, measured from a dimension's default. There is less room above than below.
_BAND_EDGES = (-0.30, -0.12, 0.09, 0.19)
# How far past an edge a dimension must go to change band, so that wavering does not rewrite the prompt.
HYSTERESIS = 0.03


def clamp(value: float, low: float, high: float) -> float:
    return max(low, min(high, value))


def magnitude(deltas: Iterable[float]) -> float:
    return sum(map(abs, deltas))


def shift(value: float, step: float) -> float:
    """`value` moved by `step`, which shrinks as it nears 0 or 1."""
    if step < 0:
        return 1 - shift(1 - value, -step)
    gap = 1 - value
    outside_margin = clamp(gap - _MARGIN, 0, step)
    gap, step = gap - outside_margin, step - outside_margin
    # This solves d(gap)/d(step) = -(gap / margin) ** stiffness, so two half steps equal one whole step.
    power = _STIFFNESS - 1
    squeeze = 1 + power * step / _MARGIN * (min(gap, _MARGIN) / _MARGIN) ** power
    return 1 - gap / float(squeeze ** (1 / power))


def remaining(elapsed: float, half_life: float) -> float:
    """The share that is left after `elapsed`. A half-life of 0, or time run backward, keeps all of it."""
    return float(0.5 ** (max(elapsed, 0) / half_life)) if half_life else 1.0


def bands_of(dims: Dims, before: Bands | None = None) -> dict[str, int]:
    """The band of each dimension. One that has barely left its band in `before` is still in it."""
    bands = {}
    for name in DIMENSIONS:
        offset = dims[name] - DEFAULTS[name]
        held = (before or {}).get(name, -1)
        stays = bisect(_BAND_EDGES, offset - HYSTERESIS) <= held <= bisect(_BAND_EDGES, offset + HYSTERESIS)
        bands[name] = held if stays else bisect(_BAND_EDGES, offset)
    return bands
