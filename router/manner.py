"""Learn a person's usual manner, so that only a departure from it counts."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from .families import TROUBLE
from .fields import Fields

_VERSION = 1
# The stored name of each cue family that can be a mere habit.
_HABITS = {"swearing": "strong_language", "emphasis": "emphasis", "haste": "pace", "thanks": "courtesy"}

# How many turns each record averages over: a sitting, and a few weeks.
SPANS = {"calibration_state": 20, "user_profile": 200}
# The profile speaks for this many turns, so it leads a new conversation and yields to a long one.
_PROFILE_VOICE = 10
# Imagined turns without the habit. With these, it takes three turns running to make one.
_BENEFIT_OF_DOUBT = 4
_HABITUAL_SHARE = 0.4


class Manner(NamedTuple):
    """For each habit, the share of `turns` that showed it."""

    turns: int
    shares: Mapping[str, float]

    @classmethod
    def from_json(cls, fields: Fields) -> "Manner":
        fields.require_version(_VERSION)
        shares = {family: fields.share(name) for family, name in _HABITS.items()}
        # Shares with no count were written by someone who knows the person.
        turns = fields.number("turns", default=_PROFILE_VOICE if any(shares.values()) else 0)
        return cls(int(min(turns, max(SPANS.values()))), shares)

    def to_json(self) -> dict[str, Any]:
        shares = {name: round(self.shares[family], 4) for family, name in _HABITS.items()}
        return {"version": _VERSION, "turns": self.turns, **shares}

    def after(self, families: Collection[str], span: int) -> "Manner":
        """Learn from one more turn, unless it was a complaint: a bad hour is not a person's manner."""
        if not TROUBLE.isdisjoint(families):
            return self
        turns = min(self.turns + 1, span)
        shares = {name: share + ((name in families) - share) / turns for name, share in self.shares.items()}
        return Manner(turns, shares)


def habits(conversation: Manner, profile: Manner) -> set[str]:
    """The cue families that say nothing about this person's present turn."""
    # The profile has seen this conversation too; only what it knows beyond that is news.
    voice = min(max(0, profile.turns - conversation.turns), _PROFILE_VOICE)
    return {
        family
        for family in _HABITS
        if conversation.shares[family] * conversation.turns + profile.shares[family] * voice
        >= _HABITUAL_SHARE * (conversation.turns + voice + _BENEFIT_OF_DOUBT)
    }
