"""The fast layer of the mood. A message stirs an emotion at once, and it passes within an hour or two.

Emotions are kept by cause, and with the person who stirred them, so that one person's can be limited,
discounted or forgotten.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Annotated, NamedTuple

from pulse.base.clock import HOUR
from pulse.base.validate import number, table_of
from pulse.mood import Dims, magnitude
from pulse.mood.personality import TAGS, UPBEAT, Personality
from pulse.mood.verdict import Judged, Verdict, deltas, habituation


class Emotion(NamedTuple):
    """What a cause leads to: a `tag`, with the strength `weight` for one message.

    `noun` is what the person brought to the chat, and `because` is its entry in CAUSES.
    """

    tag: str
    weight: float
    noun: str
    because: str


# What comes up all day, such as a joke or a task, weighs less than what is rare and personal.
EMOTIONS = {
    "gratitude": Emotion("cheerful", 1.0, "gratitude", "someone has thanked {me}"),
    "praise": Emotion("cheerful", 1.0, "praise", "someone has said nice things to {me}"),
    "kindness": Emotion("cheerful", 0.6, "kindness", "the talk has been friendly"),
    "apology": Emotion("cheerful", 0.3, "an apology", "someone has said sorry"),
    "affection": Emotion("affectionate", 1.7, "affection", "someone has shown {me} affection"),
    "playfulness": Emotion("playful", 0.85, "jokes", "there has been some joking"),
    "excitement": Emotion("excited", 1.0, "excitement", "there has been something to be glad about"),
    "liveliness": Emotion("excited", 0.12, "lively talk", "the chat has been lively"),
    "curiosity": Emotion("curious", 1.1, "questions", "interesting questions have come up"),
    "collaboration": Emotion("focused", 0.8, "work", "there has been work to get on with"),
    "hurting": Emotion("tender", 1.2, "sorrow or worry", "the talk has touched on hard things"),
    "tiredness": Emotion("mellow", 1.0, "tiredness", "the talk has been sleepy"),
    "confusion": Emotion("thoughtful", 0.95, "confusion", "some things have needed untangling"),
    "frustration": Emotion("thoughtful", 0.95, "grumbling", "there has been some grumbling"),
    "criticism": Emotion("thoughtful", 1.0, "criticism", "{my} work has drawn some criticism"),
    "abuse": Emotion("guarded", 1.5, "insults", "someone has been rude to {me}"),
}
# Each cause of a mood, in words that follow "because". They must suit one person as well as a room. Anyone
# may be told them, so they never say that a person is hurting: that may have been said in private.
CAUSES = {
    **{cause: emotion.because for cause, emotion in EMOTIONS.items()},
    # Of the slow mood, once the emotions have passed.
    "earlier_harshness": "some of the earlier talk was harsh",
    "earlier_kindness": "the last while has been full of kindness",
    "earlier_joking": "there was a lot of joking earlier",
    "earlier_energy": "the chat was full of energy earlier",
    "earlier_work": "there has been a long stretch of work",
    "earlier_questions": "there has been a lot to think about",
    "earlier_weariness": "the earlier talk was low and slow",
    "earlier_wandering": "the talk has wandered all over",
    "earlier_seriousness": "the earlier talk was serious",
    # Of neither.
    "quiet": "nothing much has stirred {me} lately",
    "nature": "that is {my} nature",
    "owner": "{my} owner set {my} mood",
    "unknown": "of how the chat has gone",
}

Emotions = Annotated[Mapping[str, float], table_of(number(0, 1e9), known=EMOTIONS)]
"""The strength of each cause. One clear message, one to one, gives about 1."""

# Someone whose abuse is still felt this strongly is an offender. One insult stays above it for two hours.
OFFENDING = 0.3
# The strength at which a feeling gives half of its shifts.
_HALF_STRENGTH = 1.5

# Long enough to outlast a lull in a conversation, and short enough for a day to hold several moods.
HALF_LIFE = HOUR
_NEGLIGIBLE = 0.02
# The most that a whole room can stir, shared out among its people. It bounds how long an emotion lasts.
_MOST_IN_A_ROOM = 5.0
# However large the room, one person can still be felt.
_LEAST_SHARE = 1.5
# Within a beat, each further message from one person with the same cause counts this much of the last.
_FURTHER_MESSAGE = 0.6
# A person's next message keeps this share of their earlier abuse, by its cause. Other causes keep _MOVING_ON.
_AMENDS = {"apology": 0.25, "gratitude": 0.6, "praise": 0.6, "affection": 0.6, "criticism": 1.0, "abuse": 1.0}
_MOVING_ON = 0.8
# What a person's sorrow leaves of their own abuse: a trace, by which their outburst can still be forgiven.
_ABUSE_BESIDE_SORROW = 0.15
# What a person's own joke or good news leaves of their earlier sorrow.
_LIGHT_HEARTED, _CHEERING_UP = frozenset({"playfulness", "excitement"}), 0.55
# Grief or a crisis counts as this many sad messages, so that it is felt in a room too.
_DISTRESS = 2.0
# What someone's sorrow leaves of the high spirits that other people stirred.
_KEPT_BESIDE_SORROW = 0.6
# Up to this many messages in a beat are ordinary talk, and more are lively. A flood counts no further.
_ORDINARY_MESSAGES, _FLOOD = 5, 15

# A verdict without themes is given the cause whose deltas point most nearly the same way.
_TYPICAL_DELTAS = {
    "kindness": deltas({}, 1),
    "frustration": deltas({}, -1),
    "hurting": deltas({"sadness": 1}, 0),
    **{
        theme: deltas({theme: 1}, 0)
        for theme in ("playfulness", "excitement", "curiosity", "collaboration", "tiredness")
    },
}
# The sum of a themeless verdict's deltas that counts as one clear message.
_CLEAR_MAGNITUDE = 0.06
# The cosine below which deltas resemble no cause.
_LEAST_LIKENESS = 0.6

# Overheard words count this much.
_OVERHEARD_WEIGHT = 0.7
# Words that are overheard or addressed to someone else are not about the agent, so these causes are
# replaced, or with None dropped.
_WHEN_OVERHEARD = {
    **dict.fromkeys(("gratitude", "praise", "affection"), "kindness"),
    **dict.fromkeys(("abuse", "criticism", "apology")),
}


def causes_of(verdict: Verdict) -> dict[str, float]:
    """The causes in one message, each with how strongly it is there: 1 for one clear message."""
    # Real sorrow and real abuse are nearly always read without doubt, so a doubtful reading stirs far less.
    clarity = (1 - verdict.doubt) ** 3
    if verdict.is_hurting:
        return {"hurting": clarity * (_DISTRESS if "distress" in verdict.themes else 1.0)}
    if verdict.is_abuse:
        return {"abuse": clarity}
    if verdict.is_criticism:
        return {"criticism": 1.0}
    if named := [theme for theme in verdict.themes if theme in EMOTIONS]:
        return dict.fromkeys(named, 1.0)
    cause = max(_TYPICAL_DELTAS, key=lambda cause: _cosine(verdict.deltas, _TYPICAL_DELTAS[cause]))
    if _cosine(verdict.deltas, _TYPICAL_DELTAS[cause]) < _LEAST_LIKENESS:
        return {}
    return {cause: min(magnitude(verdict.deltas.values()) / _CLEAR_MAGNITUDE, 1.0)}


def stirred_by(
    messages: Iterable[Judged], theme_counts: Mapping[str, float], personality: Personality
) -> list[Emotions]:
    """What each of one person's messages in a beat stirs, after damping."""
    earlier: Counter[str] = Counter()
    stirred: list[Emotions] = []
    for message in messages:
        causes = causes_of(message.verdict)
        scale = message.weight * habituation(message.verdict.themes, theme_counts)
        if message.overheard or not message.to_agent:
            causes = {heard: c for cause, c in causes.items() if (heard := _WHEN_OVERHEARD.get(cause, cause))}
        if message.overheard:
            scale *= _OVERHEARD_WEIGHT
        stirred.append(
            {
                cause: _strength(cause, personality) * clarity * scale * _FURTHER_MESSAGE ** earlier[cause]
                for cause, clarity in causes.items()
            }
        )
        earlier.update(causes.keys())
    return stirred


def liveliness(messages: float, personality: Personality) -> Emotions:
    """What the sheer number of messages in a beat stirs."""
    extra = min(messages, _FLOOD) - _ORDINARY_MESSAGES
    return {"liveliness": _strength("liveliness", personality) * extra} if extra > 0 else {}


def add(held: Emotions, stirred: Iterable[Emotions], among: int) -> Emotions:
    """One person's emotions after their messages, in a room of `among` people."""
    emotions = dict(held)
    for new in stirred:
        # Someone who has turned from jokes to sorrow, or to abuse, is no longer joking.
        if "hurting" in new:
            emotions = {**fade(_only(emotions, "abuse"), _ABUSE_BESIDE_SORROW), **_only(emotions, "hurting")}
        elif "abuse" in new:
            emotions = _only(emotions, "abuse", "hurting")
        elif "hurting" in emotions and not _LIGHT_HEARTED.isdisjoint(new):
            emotions["hurting"] *= _CHEERING_UP
        if "abuse" in emotions:
            emotions["abuse"] *= min((_AMENDS[c] for c in new if c in _AMENDS), default=_MOVING_ON)
        for cause, strength in new.items():
            # Dividing by the size itself would leave nothing of a busy room, where most words are plain.
            emotions[cause] = emotions.get(cause, 0.0) + strength / math.sqrt(among)
    most = max(_MOST_IN_A_ROOM / among, _LEAST_SHARE)
    return fade(emotions, most / max(sum(emotions.values()), most))


def fade(emotions: Emotions, kept: float) -> Emotions:
    return {cause: strength * kept for cause, strength in emotions.items() if strength * kept >= _NEGLIGIBLE}


def subdued(emotions: Emotions) -> Emotions:
    """The emotions after someone else has spoken of their sorrow."""
    return {
        c: strength * (_KEPT_BESIDE_SORROW if EMOTIONS[c].tag in UPBEAT else 1)
        for c, strength in emotions.items()
    }


def total(sources: Iterable[Emotions]) -> Emotions:
    strengths: dict[str, float] = {}
    for emotions in sources:
        for cause, strength in emotions.items():
            strengths[cause] = strengths.get(cause, 0.0) + strength
    return strengths


def by_tag(emotions: Emotions) -> Mapping[str, float]:
    return total({EMOTIONS[cause].tag: strength} for cause, strength in emotions.items())


def shifts(emotions: Emotions, reactivity: float) -> Dims:
    """How far the emotions move the dimensions from the slow mood. A reactive agent shows them more."""
    strengths = by_tag(emotions)
    scale = reactivity / (sum(strengths.values()) + _HALF_STRENGTH)
    return total(
        {name: most * strength * scale for name, most in TAGS[tag].shifts.items()}
        for tag, strength in strengths.items()
    )


def _strength(cause: str, personality: Personality) -> float:
    emotion = EMOTIONS[cause]
    return emotion.weight * personality.reactivity * personality.sensitivities.get(emotion.tag, 1.0)


def _only(emotions: Emotions, *causes: str) -> dict[str, float]:
    return {cause: strength for cause, strength in emotions.items() if cause in causes}


def _cosine(one: Dims, other: Dims) -> float:
    lengths = math.hypot(*one.values()) * math.hypot(*other.values())
    return sum(size * other.get(name, 0.0) for name, size in one.items()) / lengths if lengths else 0.0
