"""The chance that a beat really gets to the agent."""

from collections.abc import Iterable

from pulse.mood.dimensions import clamp

# The curve is cubic between these magnitudes: small talk never swings the mood, and a scene always does.
_NEVER_BELOW = 0.20
_ALWAYS_FROM = 0.50
_ABUSE_FLOOR = 0.8
# What a beat that does not trigger still applies, so that steady kindness adds up.
SEEP = 0.2


def magnitude(deltas: Iterable[float]) -> float:
    return sum(map(abs, deltas))


def probability(magnitude: float, abusive_share: float = 0.0) -> float:
    """`abusive_share` is how much of the room was abusive: all of it, one to one."""
    curve = clamp((magnitude - _NEVER_BELOW) / (_ALWAYS_FROM - _NEVER_BELOW), 0.0, 1.0) ** 3
    return max(curve, _ABUSE_FLOOR * abusive_share)
