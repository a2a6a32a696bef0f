"""The status line: our own lines for each tag, and when a model's line may stand in for them."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from pulse.base.clock import HOUR
from pulse.mood.feelings import COLD, UPBEAT
from pulse.mood.personality import Personality

if TYPE_CHECKING:
    from pulse.mood.state import Mood

# Discord's limit for a custom status.
MAX_STATUS = 128
# A model's line speaks of one moment, and should not stand all night.
_MODEL_LINE_LASTS = HOUR
# While people talk and the tag holds, our line gives way to the next after this long.
_OWN_LINE_LASTS = 3 * HOUR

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


def own_status(mood: "Mood", personality: Personality) -> str:
    """Our line for the mood, or the owner's. It is never a model's, so it may reach a prompt."""
    lines = personality.statuses.get(mood.tag, STATUSES[mood.tag])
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
