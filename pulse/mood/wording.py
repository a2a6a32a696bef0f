"""The mood in words: the feeling and its cause, and the text of `mood_injection.md`, which adds the tone."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal

from pulse.mood.dimensions import DIMENSIONS, HIGH, HIGHEST, LOW, LOWEST, USUAL, Bands
from pulse.mood.personality import Personality
from pulse.mood.state import Mood

# Each tag, in words that follow "you are".
FEELINGS = {
    "neutral": "calm and steady",
    "frosty": "feeling cool and distant",
    "guarded": "a little guarded",
    "sleepy": "low on energy",
    "affectionate": "feeling warm and affectionate",
    "playful": "in a playful mood",
    "excited": "excited",
    "cheerful": "in good spirits",
    "focused": "focused",
    "curious": "feeling curious",
    "mellow": "feeling mellow",
    "scattered": "a little scattered",
    "thoughtful": "in a thoughtful mood",
    "tender": "feeling tender",
}

# Each cause, in words that follow "because". They must suit one person as well as a room. Anyone may be told
# them, so they never say that a person is hurting: that may have been said in private.
CAUSES = {
    # Of an emotion.
    "gratitude": "someone has thanked {me}",
    "praise": "someone has said nice things to {me}",
    "kindness": "the talk has been friendly",
    "apology": "someone has said sorry",
    "affection": "someone has shown {me} affection",
    "playfulness": "there has been some joking",
    "excitement": "there has been something to be glad about",
    "liveliness": "the chat has been lively",
    "curiosity": "interesting questions have come up",
    "collaboration": "there has been work to get on with",
    "hurting": "the talk has touched on hard things",
    "tiredness": "the talk has been sleepy",
    "confusion": "some things have needed untangling",
    "frustration": "there has been some grumbling",
    "criticism": "{my} work has drawn some criticism",
    "abuse": "someone has been rude to {me}",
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
_UP, _DOWN, _USUAL, _COLDEST = (HIGH, HIGHEST), (LOWEST, LOW), (USUAL, USUAL), (LOWEST, LOWEST)
_NOT_UP, _NOT_DOWN = (LOWEST, USUAL), (USUAL, HIGHEST)
# The bands that each feeling allows. They make the tone follow an emotion before the slow mood has moved,
# and keep the slow mood from asking for banter beside grief.
_ALLOWED_BANDS: Mapping[str, Mapping[str, tuple[int, int]]] = {
    "cheerful": {"agreeableness": _UP, "snark": _NOT_DOWN},
    "affectionate": {"warmth": _UP},
    "playful": {"snark": _UP},
    "excited": {"energy": _UP},
    "curious": {"openness": _UP},
    "focused": {"focus": _UP},
    "mellow": {"energy": _DOWN},
    "thoughtful": {"snark": _DOWN, "energy": _NOT_UP},
    "tender": {**dict.fromkeys(DIMENSIONS, _USUAL), "snark": (LOW, LOW), "warmth": _NOT_DOWN},
    "guarded": {**dict.fromkeys(DIMENSIONS, _USUAL), "warmth": (LOW, LOW), "agreeableness": (LOW, LOW)},
    "frosty": {**dict.fromkeys(DIMENSIONS, _USUAL), "warmth": _COLDEST, "agreeableness": _COLDEST},
}


def describe(mood: Mood, subject: Subject = "The agent") -> str:
    """The feeling and its cause. Every word is our own, and it names nobody."""
    return _sentence(mood.tag, mood.cause, subject)


def _sentence(tag: str, cause: str, subject: Subject) -> str:
    verb, me, my = _GRAMMAR[subject]
    return f"{subject} {verb} {FEELINGS[tag]}, because {CAUSES[cause].format(me=me, my=my)}."


def injection_text(mood: Mood, personality: Personality) -> str:
    """It depends on the tag, the cause and the bands alone, so its bytes change only when they do."""
    if mood.cause == "nature" and not personality.speaks_of_character:
        mood = mood._replace(tag="neutral", cause="quiet")
    return _compose(describe(mood, "You"), personality.voice, _tone(tone_bands(mood), personality))


def tone_bands(mood: Mood) -> Bands:
    """The bands that the agent speaks in: those of the slow mood, within what its feeling allows."""
    bands = dict(mood.bands)
    if mood.cause not in ("nature", "owner", "unknown"):
        for name, (low, high) in _ALLOWED_BANDS.get(mood.tag, {}).items():
            bands[name] = max(low, min(high, bands[name]))
    return bands


def most_words(personality: Personality) -> int:
    """A bound on the length of any text that this personality can produce."""
    wording = {**_WORDING, **personality.wording}
    opening = _sentence(_longest(FEELINGS), _longest(CAUSES), "You")
    tone = (max(wording[name], key=_word_count) for name in DIMENSIONS)
    return _word_count(_compose(opening, personality.voice, tone))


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


def _longest(phrases: Mapping[str, str]) -> str:
    return max(phrases, key=lambda key: _word_count(phrases[key]))


def _word_count(text: str) -> int:
    return len(text.split())
