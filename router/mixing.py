"""Mix the router's own logits with the `mode_scores` that a caller's encoder gave the same message."""

from collections.abc import Mapping
from math import log

# The encoder's share of the mixed logits in a language that the router was trained on, and in any other.
_ENCODER_SHARE = 0.5
_ENCODER_SHARE_IF_FOREIGN = 0.9
# The share moves from the first value to the second as the share of known words falls through this range.
_FAMILIAR, _FOREIGN = 0.8, 0.55
# Added to the neutral logit. A higher value misroutes fewer plain turns, and finds fewer needs.
# docs/evaluation.md says how it was chosen.
_NEUTRAL_BIAS = -0.25
# Smaller probabilities count as this one, so the encoder alone cannot rule a mode out.
_MIN_PROBABILITY = 0.002


def mix(own: Mapping[str, float], encoder: Mapping[str, float], known_share: float) -> dict[str, float]:
    """Logits for each mode. `known_share` is the share of the message's words that the router knows."""
    foreignness = min(1.0, max(0.0, (_FAMILIAR - known_share) / (_FAMILIAR - _FOREIGN)))
    share = _ENCODER_SHARE + foreignness * (_ENCODER_SHARE_IF_FOREIGN - _ENCODER_SHARE)
    mixed = {
        mode: (1 - share) * own[mode] + share * log(max(encoder[mode], _MIN_PROBABILITY)) for mode in own
    }
    mixed["neutral"] += _NEUTRAL_BIAS
    return mixed
