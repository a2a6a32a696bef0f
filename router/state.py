"""What one turn hands to the next. It holds numbers and our own names, never the person's words."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from zlib import crc32

from .fields import Fields
from .modes import NON_NEUTRAL, SETTINGS, mode_named

_VERSION = 1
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
