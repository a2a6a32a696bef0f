"""What each theme does to the six dimensions."""

from collections.abc import Mapping

from pulse.mood.dimensions import DIMENSIONS, Dims, clamp
from pulse.mood.verdict import HURTING_THEMES, MAX_DELTA, Verdict

# The shifts for a theme that is beyond doubt. Those of everyday work are small, since they come all day.
# fmt: off
_EFFECTS = {
    #                 agree   warmth  snark  energy   open   focus
    "gratitude":     ( 0.04,   0.05,   0.00,  0.01,   0.01,   0.00),
    "praise":        ( 0.05,   0.07,   0.00,  0.02,   0.02,   0.01),
    "affection":     ( 0.05,   0.09,  -0.01,  0.01,   0.03,   0.00),
    "playfulness":   ( 0.01,   0.015,  0.06,  0.02,   0.01,  -0.01),
    "excitement":    ( 0.01,   0.02,   0.00,  0.06,   0.02,  -0.01),
    "curiosity":     ( 0.00,   0.00,   0.00,  0.005,  0.015,  0.005),
    "collaboration": ( 0.005,  0.00,   0.00,  0.00,   0.00,   0.015),
    "apology":       ( 0.06,   0.04,  -0.02,  0.00,   0.03,   0.00),
    "sadness":       ( 0.01,   0.02,  -0.06, -0.03,   0.01,   0.00),
    "distress":      ( 0.02,   0.03,  -0.10, -0.02,   0.01,   0.01),
    "tiredness":     ( 0.00,   0.00,  -0.01, -0.05,   0.00,  -0.02),
    "confusion":     ( 0.00,   0.00,  -0.01,  0.00,   0.00,  -0.03),
    "frustration":   (-0.015, -0.005,  0.00, -0.01,   0.00,   0.01),
    "criticism":     (-0.04,  -0.03,   0.00, -0.01,  -0.02,   0.02),
    "insult":        (-0.18,  -0.15,  -0.04,  0.00,  -0.08,  -0.02),
    "harassment":    (-0.21,  -0.19,  -0.06, -0.03,  -0.15,  -0.03),
}
# Kindness or coldness that no theme names, such as "have a nice day".
_TONE =              ( 0.03,   0.045,  0.00,  0.00,   0.00,   0.00)
# fmt: on

# "Thanks, great work, love you" is one kind remark and not three. The largest shift of a dimension counts
# whole, and the others in its direction count this much.
_SECONDARY_SHARE = 0.4
# A theme that only just fired moves the mood by this share of its effect.
_LEAST_SHARE = 0.6


def deltas(themes: Mapping[str, float], tone: float) -> dict[str, float]:
    """`themes` maps those that fired to their probability; `tone` runs from -1 (cold) to 1 (kind)."""
    causes = [(_EFFECTS[theme], _LEAST_SHARE + (1 - _LEAST_SHARE) * p) for theme, p in themes.items()]
    causes.append((_TONE, tone))
    shifts = {}
    for column, dimension in enumerate(DIMENSIONS):
        parts = [effect[column] * share for effect, share in causes]
        if dimension == "snark" and not HURTING_THEMES.isdisjoint(themes):
            parts = [min(part, 0) for part in parts]
        largest = max(0, *parts) + min(0, *parts)
        shift = round(largest + _SECONDARY_SHARE * (sum(parts) - largest), 4)
        if shift:
            shifts[dimension] = clamp(shift, -MAX_DELTA, MAX_DELTA)
    return shifts


def lasting_deltas(verdict: Verdict) -> Dims:
    """What a verdict may do to the slow mood. Whoever judged it, abuse and grief never leave a good mood."""
    if verdict.is_hurting:
        return {name: min(verdict.deltas.get(name, 0.0), 0.0) for name in ("snark", "energy")}
    if verdict.is_abuse:
        return {name: min(delta, 0.0) for name, delta in verdict.deltas.items()}
    if verdict.is_criticism:
        return {name: delta if name == "focus" else min(delta, 0.0) for name, delta in verdict.deltas.items()}
    return verdict.deltas
