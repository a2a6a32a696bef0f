"""How a mood appears on Discord. `updates` follows and paces it, and `bridge` sends it."""

import unicodedata
from typing import NamedTuple

from pulse.mood import LOW, LOWEST
from pulse.mood.personality import MAX_STATUS, TAGS
from pulse.mood.state import Mood
from pulse.mood.wording import tone_bands

# Controls, invisible formatting, and halves of a character that cannot be encoded.
_UNSAFE = ("Cc", "Cf", "Cs")
# Invisible too, but emoji and Persian are spelled with them.
_JOINERS = "\u200c\u200d"


class Appearance(NamedTuple):
    """`status` is online, idle or dnd, and `text` is the custom status."""

    status: str
    text: str

    @classmethod
    def of(cls, mood: Mood) -> "Appearance":
        """Anyone may have written the state file, and discord.py sends whatever it is given."""
        start = mood.status.strip()[: 8 * MAX_STATUS]
        safe = "".join(" " if unicodedata.category(c) in _UNSAFE and c not in _JOINERS else c for c in start)
        text = " ".join(safe.split())[:MAX_STATUS].strip(f" {_JOINERS}")
        return cls(_availability(mood), text or TAGS[mood.tag].statuses[0])


def _availability(mood: Mood) -> str:
    """Do-not-disturb when the agent has gone cold, and idle when it is tired."""
    bands = tone_bands(mood)
    if LOWEST in (bands["agreeableness"], bands["warmth"]):
        return "dnd"
    return "idle" if bands["energy"] <= LOW else "online"
