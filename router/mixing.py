"""Mix the router's own logits with the `mode_scores` that a caller's encoder gave the same message."""

from collections.abc import Mapping
from math import log

from .text.cues import ParsedMessage
from .text.scoring import known_share, stated_modes

# The encoder's share of the mixed logits in a language that the router was trained on, and in any other.
_ENCODER_SHARE = 0.5
_ENCODER_SHARE_IF_FOREIGN = 0.9
# The share moves from the first value to the second as the share of known words falls through this range.
_FAMILIAR, _FOREIGN = 0.8, 0.55
# Added to the neutral logit. A higher value misroutes fewer plain turns, and finds fewer needs. Outside
# English both models learnt mostly from written examples, and are too sure of a need that is only implied.
_NEUTRAL_BIAS, _NEUTRAL_BIAS_OUTSIDE_ENGLISH = 0.1, 1.8
# A message in Latin script is taken for English when this share of its words is known.
_ENGLISH = 0.7
# Smaller probabilities count as this one, so the encoder alone cannot rule a mode out.
_MIN_PROBABILITY = 0.002


def mix(own: Mapping[str, float], encoder: Mapping[str, float], parsed: ParsedMessage) -> dict[str, float]:
    """Logits for each mode."""
    known = known_share(parsed)
    foreignness = min(1.0, max(0.0, (_FAMILIAR - known) / (_FAMILIAR - _FOREIGN)))
    share = _ENCODER_SHARE + foreignness * (_ENCODER_SHARE_IF_FOREIGN - _ENCODER_SHARE)
    mixed = {
        mode: (1 - share) * own[mode] + share * log(max(encoder[mode], _MIN_PROBABILITY)) for mode in own
    }
    is_english = parsed.script == "latin" and known >= _ENGLISH
    mixed["neutral"] += _NEUTRAL_BIAS if is_english or stated_modes(parsed) else _NEUTRAL_BIAS_OUTSIDE_ENGLISH
    return mixed
