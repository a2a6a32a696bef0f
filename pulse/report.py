"""The mood as JSON, for `pulse status --json`."""

from typing import Any

from pulse.clock import stamp
from pulse.config import Config
from pulse.health import mood_findings
from pulse.mood.record import rounded
from pulse.store.buffer import Buffer
from pulse.store.state import StateStore


def mood_report(config: Config, now: float) -> dict[str, Any]:
    state = StateStore(config).peek()
    mood = state.mood
    return {
        "dims": rounded(mood.dims),
        "last_status": mood.status,
        "last_updated": None if mood.updated is None else stamp(mood.updated),
        "emotional_theme_counts": rounded(mood.themes),
        "mood_tag": mood.tag,
        "preset": config.personality.name,
        "paused": mood.paused,
        "unread": len(Buffer(config).drain(state.cursor).unread),
        "warnings": [str(finding) for finding in mood_findings(config, now) if finding.level != "ok"],
    }
