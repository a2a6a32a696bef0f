"""Learn a person's habits, so that someone who always swears is not always read as frustrated."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from .fields import Fields
from .text.families import TROUBLE

_VERSION = 1
# The stored name of each cue family that can be a mere habit.
_HABITS = {"swearing": "strong_language", "emphasis": "emphasis", "haste": "pace", "thanks": "courtesy"}

# How many turns each record averages over: one conversation, and a few weeks of them.
SPANS = {"calibration_state": 20, "user_profile": 200}
# The long-term profile counts as this many turns, so a long conversation outweighs it.
_PROFILE_WEIGHT = 10
# Everyone starts with this many turns that show no habit, so it takes three in a row to form one.
_PRIOR_TURNS = 4
_HABITUAL_SHARE = 0.4


class Profile(NamedTuple):
    """For each habit, the share of `turns` that showed it."""

    turns: int
    shares: Mapping[str, float]

    @classmethod
    def from_json(cls, fields: Fields) -> "Profile":
        fields.require_version(_VERSION)
        shares = {family: fields.share(name) for family, name in _HABITS.items()}
        # Shares with no `turns` were declared by the host, and count in full.
        turns = fields.number("turns", default=_PROFILE_WEIGHT if any(shares.values()) else 0)
        return cls(int(min(turns, max(SPANS.values()))), shares)

    def to_json(self) -> dict[str, Any]:
        shares = {name: round(self.shares[family], 4) for family, name in _HABITS.items()}
        return {"version": _VERSION, "turns": self.turns, **shares}

    def after(self, families: Collection[str], span: int) -> "Profile":
        """Learn from one more turn, unless it reports trouble: swearing at a failure is not a habit."""
        if not TROUBLE.isdisjoint(families):
            return self
        turns = min(self.turns + 1, span)
        shares = {name: share + ((name in families) - share) / turns for name, share in self.shares.items()}
        return Profile(turns, shares)


def habits(conversation: Profile, profile: Profile) -> set[str]:
    """The cue families that this person uses so often that they should be ignored."""
    # The profile includes this conversation, so count only its turns from other conversations.
    weight = min(max(0, profile.turns - conversation.turns), _PROFILE_WEIGHT)
    return {
        family
        for family in _HABITS
        if conversation.shares[family] * conversation.turns + profile.shares[family] * weight
        >= _HABITUAL_SHARE * (conversation.turns + weight + _PRIOR_TURNS)
    }
