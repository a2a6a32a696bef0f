"""The chance that a beat shifts the slow mood by the whole of its deltas."""

from pulse.mood.dimensions import clamp

# The curve is cubic between these magnitudes: small talk never triggers, and an outburst always does.
_NEVER_BELOW = 0.20
_ALWAYS_FROM = 0.50
_ABUSE_FLOOR = 0.8
# The share of its deltas that a beat applies when the roll fails, so that steady kindness adds up.
UNTRIGGERED_SHARE = 0.3


def probability(magnitude: float, abusive_share: float = 0.0) -> float:
    """`abusive_share` is how much of the room was abusive: all of it, one to one."""
    curve = clamp((magnitude - _NEVER_BELOW) / (_ALWAYS_FROM - _NEVER_BELOW), 0.0, 1.0) ** 3
    return max(curve, _ABUSE_FLOOR * abusive_share)
