"""Who the agent is at rest, and the tags that its mood can have. A preset is one file in `presets/`."""

import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pulse.mood import DEFAULTS, HIGH, HIGHEST, LOW, LOWEST, USUAL, Bands, Dims, bands_of

DEFAULT_PRESET = "balanced"

_PRESETS = Path(__file__).with_name("presets")
# Just enough to carry a default energy into the next band in mid-afternoon and in the small hours.
_RHYTHM_SWING = 0.16
_RHYTHM_PEAK_HOUR = 15

# Discord's limit for a custom status.
MAX_STATUS = 128


class Tag(NamedTuple):
    feeling: str
    """In words that follow "you are"."""
    statuses: Sequence[str]
    """They are shown in turn, and each must suit any cause of the tag."""
    shifts: Dims = {}
    """How far its emotions move the dimensions at their very strongest."""
    bands: Mapping[str, tuple[int, int]] = {}
    """The lowest and highest bands that it speaks in. These make the tone follow an emotion before the
    slow mood has moved, and keep the slow mood from asking for banter beside grief."""


_UP, _DOWN, _NOT_UP, _NOT_DOWN = (HIGH, HIGHEST), (LOWEST, LOW), (LOWEST, USUAL), (USUAL, HIGHEST)
_ALL_USUAL = dict.fromkeys(DEFAULTS, (USUAL, USUAL))
TAGS = {
    "neutral": Tag(
        "calm and steady", ("Neutral", "🌿 On an even keel", "☕ Around if you need me", "🪴 Ticking along")
    ),
    "frosty": Tag(
        "feeling cool and distant",
        ("🧊 Keeping it brief", "❄️ Strictly business", "🚪 Keeping my distance"),
        bands={**_ALL_USUAL, "warmth": (LOWEST, LOWEST), "agreeableness": (LOWEST, LOWEST)},
    ),
    "guarded": Tag(
        "a little guarded",
        ("🌥️ A little guarded", "🐚 Keeping to myself a bit", "🌂 Treading carefully"),
        shifts={"agreeableness": -0.12, "warmth": -0.12, "openness": -0.08},
        bands={**_ALL_USUAL, "warmth": (LOW, LOW), "agreeableness": (LOW, LOW)},
    ),
    "sleepy": Tag("low on energy", ("😴 Running on low power", "🥱 Could do with a nap", "🛋️ Half asleep")),
    "affectionate": Tag(
        "feeling warm and affectionate",
        ("💛 Fond of you lot", "🥰 Feeling the love", "🧡 Glad of the company"),
        shifts={"agreeableness": 0.08, "warmth": 0.16, "openness": 0.06},
        bands={"warmth": _UP},
    ),
    "playful": Tag(
        "in a playful mood",
        ("😏 In the mood for banter", "🃏 Up to no good", "😄 Still grinning", "🎈 Feeling silly"),
        shifts={"snark": 0.22, "energy": 0.08},
        bands={"snark": _UP},
    ),
    "excited": Tag(
        "excited",
        ("⚡ Full of beans", "🎉 Buzzing", "🚀 Raring to go", "✨ Can't sit still"),
        shifts={"energy": 0.22},
        bands={"energy": _UP},
    ),
    "cheerful": Tag(
        "in good spirits",
        ("☀️ In good spirits", "🌻 Having a good day", "🎶 Humming along", "😊 All smiles"),
        shifts={"agreeableness": 0.12, "warmth": 0.12, "energy": 0.04},
        bands={"agreeableness": _UP, "snark": _NOT_DOWN},
    ),
    "focused": Tag(
        "focused",
        ("🎯 In the zone", "🛠️ Sleeves rolled up", "📐 Head down", "🧩 Getting things done"),
        shifts={"focus": 0.16},
        bands={"focus": _UP},
    ),
    "curious": Tag(
        "feeling curious",
        ("🔭 Curious about everything", "🔍 Tell me more", "🐇 Down a rabbit hole"),
        shifts={"openness": 0.16},
        bands={"openness": _UP},
    ),
    "mellow": Tag(
        "feeling mellow",
        ("🍵 Taking it easy", "🌊 Drifting along", "🐢 In no hurry"),
        shifts={"energy": -0.22},
        bands={"energy": _DOWN},
    ),
    "scattered": Tag(
        "a little scattered",
        ("🌀 Too many tabs open", "🧶 Untangling my thoughts", "🍃 A bit all over the place"),
    ),
    "thoughtful": Tag(
        "in a thoughtful mood",
        ("🌙 In a thoughtful mood", "💭 Mulling things over", "📖 Quietly thinking"),
        shifts={"snark": -0.12, "energy": -0.04},
        bands={"snark": _DOWN, "energy": _NOT_UP},
    ),
    "tender": Tag(
        "feeling tender",
        ("🕯️ Feeling tender", "🤍 Here to listen", "🫖 Going gently", "🌧️ Speaking softly"),
        shifts={"snark": -0.24, "warmth": 0.08, "energy": -0.08},
        bands={**_ALL_USUAL, "snark": (LOW, LOW), "warmth": _NOT_DOWN},
    ),
}
UPBEAT = frozenset({"affectionate", "cheerful", "excited", "playful"})
COLD = frozenset({"guarded", "frosty"})


class Personality(NamedTuple):
    """`wording` and `statuses` hold only what replaces the stock text. A half-life of 0 means no drift."""

    name: str
    baseline: Dims
    reactivity: float
    half_life_hours: float
    voice: str
    wording: Mapping[str, Sequence[str]] = {}
    statuses: Mapping[str, str | Sequence[str]] = {}
    timezone: str | None = None
    resting_tag: str = "neutral"
    sensitivities: Mapping[str, float] = {}
    """For a tag, how many times more strongly than usual its emotions are stirred."""
    preset_bands: Bands = bands_of(DEFAULTS)
    """The bands of the preset's own baseline, which the owner's overrides do not change."""
    preset_voice: str = ""
    speaks_of_character: bool = True

    def beside_persona(self) -> "Personality":
        """For an agent whose host already says who it is. Only the owner's own voice is added to that."""
        if self.voice != self.preset_voice:
            return self
        return self._replace(voice="", preset_voice="", speaks_of_character=False)

    def rhythm(self, now: float) -> float:
        """What the local time of day adds to energy."""
        if self.timezone is None:
            return 0.0
        from datetime import datetime
        from zoneinfo import ZoneInfo

        local = datetime.fromtimestamp(now, ZoneInfo(self.timezone))
        return _RHYTHM_SWING * math.cos(math.tau * (local.hour + local.minute / 60 - _RHYTHM_PEAK_HOUR) / 24)


def preset_names() -> list[str]:
    return sorted(path.stem for path in _PRESETS.iterdir() if path.suffix == ".json")


def load_preset(name: str) -> Personality:
    preset = json.loads((_PRESETS / f"{name}.json").read_bytes())
    baseline = {**DEFAULTS, **preset.pop("baseline")}
    return Personality(
        name, baseline, preset_bands=bands_of(baseline), preset_voice=preset["voice"], **preset
    )
