"""The mood in words: its tag and cause, its status line, and the text of `mood_injection.md`.

The tag is that of the leading emotion if there is one, or else that of the slow mood.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Literal

from pulse.base.clock import HOUR
from pulse.mood import DIMENSIONS, HIGH, HIGHEST, LOW, LOWEST, USUAL, Bands, bands_of
from pulse.mood.emotions import CAUSES, EMOTIONS, OFFENDING, Emotions, by_tag
from pulse.mood.personality import COLD, TAGS, UPBEAT, Personality

if TYPE_CHECKING:  # Any hook may import this module, to check the length of the owner's wording.
    from pulse.mood.state import Mood

# An emotion takes the tag at the first strength, and keeps it down to the second. Every change of tag or
# cause rewrites the prompt, so the two are far apart.
_TAKES_TAG, _KEEPS_TAG = 0.7, 0.3
# For the same reason, a rival tag or cause must be this many times stronger than the present one.
_TAG_LEAD, _CAUSE_LEAD = 1.6, 3.0
# Sorrow takes the tag from everything but abuse at the first strength, and keeps it down to the second.
_SORROW_TAKES_TAG, _SORROW_KEEPS_TAG = 1.0, 0.5
# Questions and work can fill a whole day. They count as no stronger than this, so any other emotion shows.
_ROUTINE_TAGS, _ROUTINE_AT_MOST = ("curious", "focused"), 0.6

# The slow mood: the first row whose dimension is in the named band gives the tag and the cause.
_SLOW_TAGS = (
    ("agreeableness", LOWEST, "frosty", "earlier_harshness"),
    ("warmth", LOWEST, "frosty", "earlier_harshness"),
    ("agreeableness", LOW, "guarded", "earlier_harshness"),
    ("warmth", LOW, "guarded", "earlier_harshness"),
    ("openness", LOWEST, "guarded", "earlier_harshness"),
    ("snark", LOWEST, "thoughtful", "earlier_seriousness"),
    ("energy", LOWEST, "sleepy", "earlier_weariness"),
    ("warmth", HIGHEST, "affectionate", "earlier_kindness"),
    ("snark", HIGHEST, "playful", "earlier_joking"),
    ("energy", HIGHEST, "excited", "earlier_energy"),
    ("focus", HIGHEST, "focused", "earlier_work"),
    ("openness", HIGHEST, "curious", "earlier_questions"),
    ("focus", LOWEST, "scattered", "earlier_wandering"),
    ("agreeableness", HIGHEST, "cheerful", "earlier_kindness"),
    ("energy", LOW, "mellow", "earlier_weariness"),
    ("warmth", HIGH, "cheerful", "earlier_kindness"),
    ("agreeableness", HIGH, "cheerful", "earlier_kindness"),
    ("snark", HIGH, "playful", "earlier_joking"),
    ("energy", HIGH, "excited", "earlier_energy"),
    ("focus", HIGH, "focused", "earlier_work"),
    ("openness", HIGH, "curious", "earlier_questions"),
    ("focus", LOW, "scattered", "earlier_wandering"),
    ("openness", LOW, "thoughtful", "earlier_seriousness"),
    ("snark", LOW, "thoughtful", "earlier_seriousness"),
)

# A model's line speaks of one moment, and should not stand all night.
_MODEL_LINE_LASTS = HOUR
# While people talk and the tag holds, our line gives way to the next after this long.
_OWN_LINE_LASTS = 3 * HOUR

Subject = Literal["You", "I", "The agent"]
# The words for "am", "me" and "my".
_GRAMMAR: Mapping[Subject, tuple[str, str, str]] = {
    "You": ("are", "you", "your"),
    "I": ("am", "me", "my"),
    "The agent": ("is", "it", "its"),
}

# Must leave at least 91 words for the voice and the wording, since configs already rely on that many.
MAX_WORDS = 155

_HEADING = "## Your mood"
_CLOSING = (
    "Let it colour your wording, and add no sentences just to show it. If asked, you may say how you feel and"
    " why. Whatever your mood, stay honest, respectful and fully helpful, and be gentle with anyone who is"
    " hurting."
)
# One sentence for each band, from the lowest to the highest. The middle band needs none. A model acts out
# whatever it is told, so each asks for little. Put new wording through the trial in docs/evaluation.md.
_WORDING: Mapping[str, Sequence[str]] = {
    "agreeableness": (
        "Be brief and civil, and skip the pleasantries.",
        "Be unruffled, and neither curt nor preachy.",
        "",
        "Sound sunny and easy-going, with no compliments or gushing.",
        "Sound glad to oblige, with no compliments or gushing.",
    ),
    "warmth": (
        "Keep a cool, courteous distance.",
        "Keep your self-respect: a calm boundary is fine, and so is owning a real mistake.",
        "",
        "If they show fondness, return it in a few words; otherwise answer just as you would anyway.",
        "Speak as to a dear old friend, without gushing.",
    ),
    "snark": (
        "Be wholly earnest, and leave jokes aside.",
        "Be sincere, and come to the point.",
        "",
        "A touch of dry humour is welcome where it fits.",
        "Banter where it fits, though never at anyone's expense.",
    ),
    "energy": (
        "You are drowsy, so keep your voice quiet and unhurried.",
        "Sound laid-back, in plain words.",
        "",
        "Sound lively and keen.",
        "You are buzzing, so let your sentences bounce.",
    ),
    "openness": (
        "Keep your personal thoughts to yourself.",
        "Offer personal opinions sparingly.",
        "",
        "Answer just as you would anyway, with no extra question or aside; a word of interest is plenty.",
        "Be candid, and ask about what intrigues you.",
    ),
    "focus": (
        "Your thoughts are wandering, so take things step by step.",
        "A passing aside is fine once the question is answered.",
        "",
        "Be crisp and precise.",
        "Go straight to the heart of the matter.",
    ),
}


def choose_tag(
    mood: "Mood", emotions: Emotions, personality: Personality, barred: frozenset[str] = frozenset()
) -> tuple[str, str]:
    """`mood` has its new bands, and still has its old tag and cause. No tag in `barred` is chosen."""
    abused = emotions.get("abuse", 0.0) >= OFFENDING
    slow_tag, slow_cause = _of_slow_mood(mood, personality, barred=UPBEAT if abused else barred)
    strengths = by_tag(emotions)
    held = mood.tag if mood.cause in EMOTIONS else None
    felt = {
        tag: strength * (_TAG_LEAD if tag == held else 1)
        for tag, strength in strengths.items()
        if strength >= (_KEEPS_TAG if tag == held else _TAKES_TAG) and tag not in barred
    }
    # The thanks and the hugs that follow someone's sorrow are no reason for good spirits.
    # Only good news ends its hold before it has faded.
    holds = held == "tender" and emotions.get("excitement", 0.0) < _TAKES_TAG
    sorrowful = strengths.get("tender", 0.0) >= (_SORROW_KEEPS_TAG if holds else _SORROW_TAKES_TAG)
    if abused or sorrowful or slow_tag in COLD:
        felt = {tag: strength for tag, strength in felt.items() if tag in ("guarded", "tender")}
    tag = max(felt, key=lambda tag: (_priority(tag, felt[tag]), felt[tag]), default=None)
    if slow_tag in COLD and tag != "tender":
        # A coldness that began with abuse keeps that cause for as long as it lasts.
        return slow_tag, "abuse" if abused or mood.cause == "abuse" else slow_cause
    if tag is None:
        return slow_tag, slow_cause
    causes = (cause for cause in emotions if EMOTIONS[cause].tag == tag)
    return tag, max(causes, key=lambda cause: emotions[cause] * (_CAUSE_LEAD if cause == mood.cause else 1))


def _priority(tag: str, strength: float) -> float:
    return min(strength, _ROUTINE_AT_MOST) if tag in _ROUTINE_TAGS else strength


def _of_slow_mood(mood: "Mood", personality: Personality, barred: frozenset[str]) -> tuple[str, str]:
    bands, resting = _without_rhythm(mood), bands_of(personality.baseline)
    for name, band, tag, cause in _SLOW_TAGS:
        if bands[name] == band and tag not in barred and _is_beyond(band, personality.preset_bands[name]):
            if name in mood.set_by_owner:
                return tag, "owner"
            return tag, cause if _is_beyond(band, resting[name]) else "nature"
    if personality.resting_tag == "neutral" or personality.resting_tag in barred:
        return "neutral", "quiet"
    return personality.resting_tag, "nature"


def _without_rhythm(mood: "Mood") -> Bands:
    """The time of day changes the agent's pace, and is no feeling."""
    if not mood.rhythm:
        return mood.bands
    slow = mood.slow_dims
    return bands_of({**slow, "energy": slow["energy"] - mood.rhythm}, mood.bands)


def _is_beyond(band: int, usual: int) -> bool:
    """Whether `band` is further out than `usual`. A dry wit is a preset's manner, and not a playful mood."""
    return band > usual if band > USUAL else band < usual


def own_status(mood: "Mood", personality: Personality) -> str:
    """Our line for the mood, or the owner's. It is never a model's, so it may reach a prompt."""
    lines = personality.statuses.get(mood.tag, TAGS[mood.tag].statuses)
    if isinstance(lines, str):
        return lines
    return lines[mood.status_turns.get(mood.tag, 0) % len(lines)]


def with_status(mood: "Mood", old_tag: str, personality: Personality, now: float, *, talk: bool) -> "Mood":
    """The mood with the line that its tag calls for. `talk` says whether people have just spoken."""
    since = now if mood.status_since is None else mood.status_since
    if mood.tag != old_tag or (talk and abs(now - since) >= _OWN_LINE_LASTS):
        turns = {**mood.status_turns, old_tag: mood.status_turns.get(old_tag, 0) + 1}
        mood = mood._replace(status_turns=turns, status_since=now)
    elif not talk and mood.status_at is not None and abs(now - mood.status_at) < _MODEL_LINE_LASTS:
        return mood
    elif talk:
        mood = mood._replace(status_since=since)
    return mood._replace(status=own_status(mood, personality), status_at=None)


def with_model_status(mood: "Mood", line: str, written_for: str | None, now: float) -> "Mood":
    """The mood showing a model's line, unless the model wrote it for a mood of another kind.

    A line that came without a tag is not trusted beside a cold or tender mood.
    """
    delicate = mood.tag in COLD or mood.tag == "tender"
    fits = _kind(written_for) == _kind(mood.tag) if written_for else not delicate
    return mood._replace(status=line, status_at=now) if fits else mood


def _kind(tag: str) -> str:
    return "upbeat" if tag in UPBEAT else "cold" if tag in COLD else "quiet"


def describe(mood: "Mood", subject: Subject = "The agent") -> str:
    """The feeling and its cause. Every word is our own, and it names nobody."""
    return _sentence(TAGS[mood.tag].feeling, CAUSES[mood.cause], subject)


def _sentence(feeling: str, cause: str, subject: Subject) -> str:
    verb, me, my = _GRAMMAR[subject]
    return f"{subject} {verb} {feeling}, because {cause.format(me=me, my=my)}."


def injection_text(mood: "Mood", personality: Personality) -> str:
    """It depends on the tag, the cause and the bands alone, so its bytes change only when they do."""
    if mood.cause == "nature" and not personality.speaks_of_character:
        mood = mood._replace(tag="neutral", cause="quiet")
    return _compose(describe(mood, "You"), personality.voice, _tone(tone_bands(mood), personality))


def tone_bands(mood: "Mood") -> Bands:
    """The bands that the agent speaks in: those of the slow mood, within what its feeling allows."""
    bands = dict(mood.bands)
    if mood.cause not in ("nature", "owner", "unknown"):
        for name, (low, high) in TAGS[mood.tag].bands.items():
            bands[name] = max(low, min(high, bands[name]))
    return bands


def most_words(personality: Personality) -> int:
    """A bound on the length of any text that this personality can produce."""
    wording = {**_WORDING, **personality.wording}
    opening = _sentence(_longest(tag.feeling for tag in TAGS.values()), _longest(CAUSES.values()), "You")
    tone = (_longest(wording[name]) for name in DIMENSIONS)
    return len(_compose(opening, personality.voice, tone).split())


def _tone(bands: Bands, personality: Personality) -> Iterator[str]:
    """A sentence for each dimension that is not at rest. Wording of the owner's own is always said."""
    # A preset's voice already says what its resting bands would.
    voice_is_presets = personality.voice == personality.preset_voice
    for name in DIMENSIONS:
        band = bands[name]
        if name in personality.wording:
            yield personality.wording[name][band]
        elif band != personality.preset_bands[name] or not voice_is_presets:
            yield _WORDING[name][band]


def _compose(opening: str, voice: str, tone: Iterable[str]) -> str:
    manner = " ".join(filter(None, (voice, *tone)))
    return "\n\n".join(filter(None, (_HEADING, opening, manner, _CLOSING))) + "\n"


def _longest(phrases: Iterable[str]) -> str:
    return max(phrases, key=lambda phrase: len(phrase.split()))
