"""The data of the cards about the mood. It reads no file, so it also serves a simulation."""

from collections.abc import Sequence
from typing import Any

from pulse.dashboard.timeline import timeline
from pulse.mood.dimensions import DIMENSIONS, POLES
from pulse.mood.people import display_name
from pulse.mood.personality import Personality
from pulse.mood.reasons import reasons
from pulse.mood.record import Record
from pulse.mood.state import Mood
from pulse.mood.verdict import THEMES

# What every page needs to label its charts.
LABELS = {"dimensions": DIMENSIONS, "meanings": THEMES}


def simulated_snapshot(personality: Personality, mood: Mood, records: Sequence[Record]) -> dict[str, Any]:
    end = records[-1].at
    return {
        **LABELS,
        "now": end,
        "simulated": personality.name,
        "findings": [],
        "mood": mood_card(mood, personality, reasons(mood, records, personality, end)),
        "timeline": timeline(records),
        "people": people_card(mood, end),
    }


def mood_card(
    mood: Mood, personality: Personality, sentences: Sequence[str], stopped_at: float | None = None
) -> dict[str, Any]:
    return {
        "tag": mood.tag,
        "status": mood.status,
        "preset": personality.name,
        "paused": mood.paused,
        "stopped_at": stopped_at,
        "dims": [
            {"name": name, "value": mood.dims[name], "baseline": personality.baseline[name], "poles": poles}
            for name, poles in POLES.items()
        ],
        "themes": sorted(mood.themes, key=mood.themes.__getitem__, reverse=True),
        "reasons": sentences,
    }


def people_card(mood: Mood, now: float) -> list[dict[str, Any]]:
    """The strongest feelings first, whether warm or cool."""
    return [
        {
            "id": author,
            "name": display_name(author, person.name),
            "regard": round(person.regard_at(now), 2) + 0.0,
            "standing": person.standing(now),
            "seen": person.seen,
        }
        for author, person in sorted(mood.people.items(), key=lambda entry: -abs(entry[1].regard_at(now)))
    ]
