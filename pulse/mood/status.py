"""The mood in a word, as a status line, and as a Discord presence."""

from typing import Literal

from pulse.mood.dimensions import HIGH, HIGHEST, LOW, LOWEST, Bands, Dims, bands_of

# Discord's limit for a custom status.
MAX_STATUS = 128

# The closed list of tags, each with our own status for it.
STATUSES = {
    "neutral": "Neutral",
    "frosty": "🧊 Keeping it brief",
    "guarded": "🌥️ A little guarded",
    "sleepy": "😴 Running on low power",
    "affectionate": "💛 Fond of you lot",
    "playful": "😏 In the mood for banter",
    "excited": "⚡ Full of beans",
    "cheerful": "☀️ In good spirits",
    "focused": "🎯 In the zone",
    "curious": "🔭 Curious about everything",
    "mellow": "🍵 Taking it easy",
    "scattered": "🌀 Too many tabs open",
    "thoughtful": "🌙 In a thoughtful mood",
    "tender": "🕯️ Feeling tender",
}
# The first row whose dimension is in the named band gives the tag.
_TAGS = (
    ("frosty", "agreeableness", LOWEST),
    ("frosty", "warmth", LOWEST),
    ("guarded", "agreeableness", LOW),
    ("guarded", "warmth", LOW),
    ("guarded", "openness", LOWEST),
    ("sleepy", "energy", LOWEST),
    ("affectionate", "warmth", HIGHEST),
    ("playful", "snark", HIGHEST),
    ("excited", "energy", HIGHEST),
    ("focused", "focus", HIGHEST),
    ("curious", "openness", HIGHEST),
    ("scattered", "focus", LOWEST),
    ("cheerful", "agreeableness", HIGHEST),
    ("mellow", "energy", LOW),
    ("cheerful", "warmth", HIGH),
    ("cheerful", "agreeableness", HIGH),
    ("playful", "snark", HIGH),
    ("excited", "energy", HIGH),
    ("focused", "focus", HIGH),
    ("curious", "openness", HIGH),
    ("scattered", "focus", LOW),
    ("thoughtful", "openness", LOW),
    ("thoughtful", "snark", LOWEST),
    ("thoughtful", "snark", LOW),
)


def tag_of(bands: Bands) -> str:
    return next((tag for tag, name, band in _TAGS if bands[name] == band), "neutral")


def presence(dims: Dims) -> Literal["online", "idle", "dnd"]:
    """Do-not-disturb when the agent has gone cold, idle when it is tired, and otherwise online."""
    bands = bands_of(dims)
    if LOWEST in (bands["agreeableness"], bands["warmth"]):
        return "dnd"
    return "idle" if bands["energy"] <= LOW else "online"
