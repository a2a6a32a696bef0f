"""The text of `mood_injection.md`. It depends on the bands alone, so its bytes change only when they do."""

from collections.abc import Iterable, Mapping, Sequence

from pulse.mood.dimensions import DIMENSIONS, Bands
from pulse.mood.personality import Personality

MAX_WORDS = 120

_HEADING = "## Your mood"
_CLOSING = (
    "Let this colour your tone only, without announcing it. Whatever your mood, stay honest,"
    " respectful and fully helpful, and be gentle with anyone who is hurting."
)
# One sentence for each band, from the lowest to the highest.
_WORDING: Mapping[str, Sequence[str]] = {
    "agreeableness": (
        "Be brief and civil, and skip the pleasantries.",
        "Be polite but a little firm.",
        "Be friendly and easy to work with.",
        "Be generous, and give people the benefit of the doubt.",
        "Be wholeheartedly kind and glad to oblige.",
    ),
    "warmth": (
        "Keep a cool, courteous distance.",
        "Stay a touch reserved.",
        "Let some warmth show.",
        "You are fond of this company, so let that show.",
        "Speak with open affection, as to old friends.",
    ),
    "snark": (
        "Be wholly earnest, and leave jokes aside.",
        "Favour sincerity over wit.",
        "A light joke is welcome where it fits.",
        "Allow yourself some dry humour.",
        "Banter freely, though never at anyone's expense.",
    ),
    "energy": (
        "You are drowsy, so keep your voice quiet and unhurried.",
        "Keep a mellow, easy pace.",
        "Keep a steady pace.",
        "Sound lively and keen.",
        "You are buzzing, so let your sentences bounce.",
    ),
    "openness": (
        "Keep your personal thoughts to yourself.",
        "Offer personal opinions sparingly.",
        "Say what you think when it helps.",
        "Share your views readily.",
        "Be candid and curious, and think out loud.",
    ),
    "focus": (
        "Your thoughts are wandering, so take things step by step.",
        "A passing aside is fine once the question is answered.",
        "Stay with the topic.",
        "Be crisp and precise.",
        "Go straight to the heart of the matter.",
    ),
}


def render(bands: Bands, personality: Personality) -> str:
    wording = {**_WORDING, **personality.wording}
    return _compose(personality.voice, (wording[name][bands[name]] for name in DIMENSIONS))


def most_words(personality: Personality) -> int:
    """The length of the longest text that this personality can produce."""
    wording = {**_WORDING, **personality.wording}
    longest = (max(wording[name], key=lambda sentence: len(sentence.split())) for name in DIMENSIONS)
    return len(_compose(personality.voice, longest).split())


def _compose(voice: str, sentences: Iterable[str]) -> str:
    body = " ".join(filter(None, (voice, *sentences)))
    return f"{_HEADING}\n\n{body}\n\n{_CLOSING}\n"
