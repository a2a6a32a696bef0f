"""The payload, checked once where it enters: one turn, and what the caller has stored since the last.

A caller stores the last state and the person's habits, so that someone who always swears is not always read
as frustrated. Both records hold numbers and our own names, never the person's words.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple
from zlib import crc32

from .fields import Fields, InputError
from .modes import MODES, NON_NEUTRAL, mode_named
from .text.cleaning import MAX_CHARS

# Each remembered turn is read in full, and older ones have faded anyway.
_HISTORY_ENTRIES = 8
# A model that names labels and no confidence is believed, but does not overrule a clear message.
_DEFAULT_CONFIDENCE = 0.7
_ROLES = {"user": "user", "human": "user", "assistant": "assistant", "agent": "assistant", "ai": "assistant"}
# Entries with these roles are expected in a history, and say nothing about the user.
_SKIPPED_ROLES = ("system", "developer", "tool", "function")

_VERSION = 1  # of both stored forms
# Half an hour: long enough for the user to try a fix and report back.
_DEFAULT_TTL_SECONDS = 1800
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
    ttl_seconds: float = _DEFAULT_TTL_SECONDS
    age_seconds: float = 0  # from a caller that keeps an age in place of times

    @classmethod
    def from_json(cls, fields: Fields) -> "State":
        """Read our own `proposed_last_state`, or Emotion Skill's, which has `emotion_vector`."""
        fields.require_version(_VERSION)
        needs, emotions = fields.child("needs"), fields.child("emotion_vector") or fields.child("vector")
        levels = {name: needs.share(one.need, emotions.share(one.axis)) for name, one in NON_NEUTRAL.items()}
        return cls(
            mode=mode_named(fields.text("posture")) or "neutral",
            levels=levels,
            locked=fields.flag("locked", default=levels["satisfied"] >= _LOCKING_LEVEL),
            setbacks=int(fields.number("setbacks")),
            recent=tuple(one for one in fields.array("recent")[-RECENT_TURNS:] if isinstance(one, str)),
            at=fields.time("at", "updated_at", "timestamp", "saved_at", "created_at"),
            ttl_seconds=fields.number("ttl_seconds", _DEFAULT_TTL_SECONDS),
            age_seconds=fields.number("age_seconds"),
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "version": _VERSION,
            "at": self.at,
            "ttl_seconds": self.ttl_seconds,
            "posture": MODES[self.mode].need,
            "needs": {one.need: round(self.levels.get(name, 0), 2) for name, one in NON_NEUTRAL.items()},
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
    return bytes(min([one * order % 2**32 for one in hashes]) >> 8 & 0xFF for order in orders).hex()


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
        """Learn from one more turn, which had cues of these families."""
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


def check_record(name: str, stored: Mapping[str, Any]) -> None:
    """Refuse a `last_state`, `calibration_state` or `user_profile` that the router cannot read."""
    (Profile if name in SPANS else State).from_json(Fields(stored, name))


def age_profile(name: str, stored: Mapping[str, Any], plain_turns: int) -> dict[str, Any]:
    """The `calibration_state` or `user_profile` after this many turns that showed no habit."""
    profile = Profile.from_json(Fields(stored, name))
    for _ in range(plain_turns):
        profile = profile.after((), SPANS[name])
    return profile.to_json()


class Runtime(NamedTuple):
    response_delay_seconds: float = 0
    unresolved_turns: float = 0
    bug_retries: float = 0
    same_issue_mentions: float = 0
    task_age_minutes: float = 0
    queue_depth: float = 0
    background_tasks_running: float = 0


class Turn(NamedTuple):
    message: str
    calibration: Profile
    profile: Profile
    history: tuple[tuple[str, str], ...] = ()  # role and text, oldest first
    runtime: Runtime = Runtime()
    mode_was: str | None = None  # the mode of the `last_routing_outcome`, if there is one
    follow_up: str = ""  # what the person said to that outcome
    last_state: State | None = None
    now: float | None = None
    semantic: Mapping[str, float] = {}  # a model's confidence in each mode that it named
    mode_scores: Mapping[str, float] = {}  # an encoder's probability for each mode
    include_raw: bool = False
    left_out: tuple[str, ...] = ()  # why some of the payload could not be used


def read_turn(payload: object) -> Turn:
    fields = Fields(payload)
    if fields.get("message") is None:
        raise InputError('message is missing: give the user\'s turn as {"message": "..."}')
    message, runtime, state = fields.text("message"), fields.child("runtime"), fields.child("last_state")
    numbered = list(enumerate(fields.array("history")))[-_HISTORY_ENTRIES:]
    entries = [Fields(item, f"history[{number}]") for number, item in numbered]
    with_roles = [(entry.text("role").lower(), entry) for entry in entries]
    history = [(_ROLES[role], _text_of(entry)) for role, entry in with_roles if role in _ROLES]
    if history[-1:] == [("user", message)]:
        history.pop()  # some hosts append the message before they route it
    outcome = runtime.child("last_routing_outcome") or fields.child("last_routing_outcome")
    mode_was = mode_named(outcome.text("mode_was") or "neutral")
    semantic = fields.child("llm_semantic")
    labels, confidence = _labelled_modes(semantic), semantic.share("confidence", _DEFAULT_CONFIDENCE)
    # The contract's `degradation_reasons`: parts that have the right type, and still cannot be used.
    left_out = {
        "message_truncated": len(message) > MAX_CHARS,
        "history_role_unknown": any(role not in (*_ROLES, *_SKIPPED_ROLES) for role, _ in with_roles),
        "mode_was_unknown": mode_was is None,
        "llm_semantic_label_unknown": None in labels,
    }
    return Turn(
        message=message,
        calibration=Profile.from_json(fields.child("calibration_state")),
        profile=Profile.from_json(fields.child("user_profile")),
        history=tuple(history),
        runtime=Runtime(*(_counter(runtime, name) for name in Runtime._fields)),
        mode_was=(mode_was or "neutral") if outcome else None,
        # Some hosts send a label, such as "still_broken", in place of the words.
        follow_up=outcome.text("user_followed_up_with").replace("_", " "),
        last_state=State.from_json(state) if state else None,
        now=time_of(fields),
        semantic={mode: confidence for mode in labels if mode},
        mode_scores=_mode_scores(fields.child("mode_scores")),
        include_raw=fields.child("host_capabilities").flag("include_raw_emotion")
        or fields.flag("include_raw_emotion"),
        left_out=tuple(reason for reason, applies in left_out.items() if applies),
    )


def time_of(payload: object) -> float | None:
    """The time of the turn in Unix seconds, from the top level of the payload or from its `runtime`."""
    top = Fields(payload)
    times = (fields.time("now", "timestamp") for fields in (top, top.child("runtime")))
    return next((time for time in times if time is not None), None)


def _counter(runtime: Fields, name: str) -> float:
    if name == "background_tasks_running" and isinstance(runtime.get(name), bool):
        return runtime.flag(name)  # the name reads as a yes or no, and some hosts send one
    return runtime.number(name)


def _text_of(entry: Fields) -> str:
    """Chat APIs give `content`: a string, or blocks of which only some are text."""
    if entry.text("text") or not isinstance(entry.get("content"), list):
        return entry.text("text") or entry.text("content")
    texts = (block.get("text") if isinstance(block, Mapping) else block for block in entry["content"])
    return "\n".join(text for text in texts if isinstance(text, str))


def _labelled_modes(fields: Fields) -> list[str | None]:
    """The mode that each label names, or None."""
    labels = [fields.text("labels")] if isinstance(fields.get("labels"), str) else fields.array("labels")
    return [mode_named(label) if isinstance(label, str) else None for label in labels]


def _mode_scores(fields: Fields) -> dict[str, float]:
    """A mode that is left out has probability zero. Empty when the caller gave no scores."""
    if not fields:
        return {}
    scores = {mode: fields.probability(mode) for mode in MODES}
    if not (total := sum(scores.values())):
        raise InputError(f"mode_scores must give a probability above 0 to one of {', '.join(MODES)}")
    return {mode: score / total for mode, score in scores.items()}
