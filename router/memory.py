"""What a caller stores between turns: the last state, and the person's habits.

Habits are learned so that someone who always swears is not always read as frustrated. Both records hold
numbers and our own names, never the person's words. Reading a damaged one raises InputError.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple
from zlib import crc32

from .fields import Fields
from .modes import NON_NEUTRAL, SETTINGS, mode_named
from .text.families import TROUBLE

_VERSION = 1  # of both stored forms
# Half an hour: long enough for the user to try a fix and report back.
DEFAULT_TTL_SECONDS = 1800
# Emotion Skill's state has no lock, but this much satisfaction implies one.
_LOCKING_LEVEL = 0.6

RECENT_TURNS = 3
# A sketch is one byte from each of 12 min-hashes of a message's words. That is enough to recognise a
# repeated message, and too little to recover its text.
_SKETCH_BYTES = 12
_ALIKE_BYTES = 8
# Shorter messages, such as "go on" and "run the tests", are repeated when nothing is wrong.
_SKETCHED_WORDS = 4

# The stored name of each cue family that can be a mere habit.
_HABITS = {"swearing": "strong_language", "emphasis": "emphasis", "haste": "pace", "thanks": "courtesy"}

# How many turns each record averages over: one conversation, and a few weeks of them.
SPANS = {"calibration_state": 20, "user_profile": 200}
PROFILE_KEYS = tuple(SPANS)
# The long-term profile counts as this many turns, so a long conversation outweighs it.
_PROFILE_WEIGHT = 10
# Everyone starts with this many turns that show no habit, so it takes three in a row to form one.
_PRIOR_TURNS = 4
_HABITUAL_SHARE = 0.4


class State(NamedTuple):
    mode: str = "neutral"
    levels: Mapping[str, float] = {}  # each mode's strength, 0 to 1
    locked: bool = False
    setbacks: int = 0  # how many times the present trouble has been reported
    recent: tuple[str, ...] = ()  # sketches of the latest messages
    at: float | None = None
    ttl_seconds: float = DEFAULT_TTL_SECONDS
    age_seconds: float = 0  # from a caller that keeps an age in place of times

    @classmethod
    def from_json(cls, fields: Fields) -> "State":
        """Read our own `proposed_last_state`, or Emotion Skill's, which has `emotion_vector`."""
        fields.require_version(_VERSION)
        needs, emotions = fields.child("needs"), fields.child("emotion_vector") or fields.child("vector")
        levels = {mode: needs.share(p.need, emotions.share(p.axis)) for mode, p in NON_NEUTRAL.items()}
        says_lock = fields.get("locked") is not None
        return cls(
            mode=mode_named(fields.text("posture")) or "neutral",
            levels=levels,
            locked=fields.flag("locked") if says_lock else levels["satisfied"] >= _LOCKING_LEVEL,
            setbacks=int(fields.number("setbacks")),
            recent=tuple(one for one in fields.items("recent")[-RECENT_TURNS:] if isinstance(one, str)),
            at=fields.time("at", "updated_at", "timestamp", "saved_at", "created_at"),
            ttl_seconds=fields.number("ttl_seconds", DEFAULT_TTL_SECONDS),
            age_seconds=fields.number("age_seconds"),
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "version": _VERSION,
            "at": self.at,
            "ttl_seconds": self.ttl_seconds,
            "posture": SETTINGS[self.mode].need,
            "needs": {p.need: round(self.levels.get(mode, 0), 2) for mode, p in NON_NEUTRAL.items()},
            "locked": self.locked,
            "setbacks": self.setbacks,
            "recent": list(self.recent),
        }

    def is_fresh(self, now: float | None, waited: float) -> bool:
        """Without both times, the state is at least as old as the person has `waited` for a reply."""
        age = max(self.age_seconds, waited) if now is None or self.at is None else abs(now - self.at)
        return age < self.ttl_seconds

    def repeats(self, new: str) -> int:
        """How many recent messages said nearly what the one with this sketch says."""
        places = range(0, len(new), 2)
        return sum(
            sum(old[i : i + 2] == new[i : i + 2] for i in places) >= _ALIKE_BYTES for old in self.recent
        )


def sketch(words: Sequence[str]) -> str:
    """Empty for a message too short to count as a repeat."""
    hashes = {crc32(word.encode("utf-8", "surrogatepass")) for word in words}
    if len(hashes) < _SKETCHED_WORDS:
        return ""
    orders = (crc32(bytes([seed])) | 1 for seed in range(_SKETCH_BYTES))
    return bytes(min(one * order % 2**32 for one in hashes) >> 8 & 0xFF for order in orders).hex()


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


def check_state(stored: Mapping[str, Any]) -> None:
    """Refuse a `last_state` that the router cannot read."""
    State.from_json(Fields(stored, "last_state"))


def check_profile(stored: Mapping[str, Any]) -> None:
    """Refuse a `calibration_state` or `user_profile` that the router cannot read."""
    Profile.from_json(Fields(stored, "profile"))


def age_profile(stored: Mapping[str, Any], key: str, plain_turns: int) -> dict[str, Any]:
    """The profile after this many turns that showed no habit. `key` is one of PROFILE_KEYS."""
    profile = Profile.from_json(Fields(stored, key))
    for _ in range(plain_turns):
        profile = profile.after((), SPANS[key])
    return profile.to_json()
