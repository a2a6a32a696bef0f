"""Who the agent is at rest, and its tags and status lines. A preset is one file in `presets/`."""

import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pulse.mood.dimensions import DEFAULTS, Bands, Dims, bands_of

DEFAULT_PRESET = "balanced"

_PRESETS = Path(__file__).with_name("presets")
# Just enough to carry a default energy into the next band in mid-afternoon and in the small hours.
_RHYTHM_SWING = 0.16
_RHYTHM_PEAK_HOUR = 15

# Discord's limit for a custom status.
MAX_STATUS = 128

# The closed list of tags. Each shows its lines in turn, and any line must suit any cause of its tag.
STATUSES: Mapping[str, Sequence[str]] = {
    "neutral": ("Neutral", "🌿 On an even keel", "☕ Around if you need me", "🪴 Ticking along"),
    "frosty": ("🧊 Keeping it brief", "❄️ Strictly business", "🚪 Keeping my distance"),
    "guarded": ("🌥️ A little guarded", "🐚 Keeping to myself a bit", "🌂 Treading carefully"),
    "sleepy": ("😴 Running on low power", "🥱 Could do with a nap", "🛋️ Half asleep"),
    "affectionate": ("💛 Fond of you lot", "🥰 Feeling the love", "🧡 Glad of the company"),
    "playful": ("😏 In the mood for banter", "🃏 Up to no good", "😄 Still grinning", "🎈 Feeling silly"),
    "excited": ("⚡ Full of beans", "🎉 Buzzing", "🚀 Raring to go", "✨ Can't sit still"),
    "cheerful": ("☀️ In good spirits", "🌻 Having a good day", "🎶 Humming along", "😊 All smiles"),
    "focused": ("🎯 In the zone", "🛠️ Sleeves rolled up", "📐 Head down", "🧩 Getting things done"),
    "curious": ("🔭 Curious about everything", "🔍 Tell me more", "🐇 Down a rabbit hole"),
    "mellow": ("🍵 Taking it easy", "🌊 Drifting along", "🐢 In no hurry"),
    "scattered": ("🌀 Too many tabs open", "🧶 Untangling my thoughts", "🍃 A bit all over the place"),
    "thoughtful": ("🌙 In a thoughtful mood", "💭 Mulling things over", "📖 Quietly thinking"),
    "tender": ("🕯️ Feeling tender", "🤍 Here to listen", "🫖 Going gently", "🌧️ Speaking softly"),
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
