"""The mood as one person's turn should meet it."""

from pulse.config import Config
from pulse.mood.feelings import COLD
from pulse.store.injection import read_injection
from pulse.store.state import StateStore


def mood_text(config: Config, author: str | None, now: float) -> str:
    """The text of `mood_injection.md`, except that nobody meets a coldness that someone else caused.

    A beat lifts that coldness when they join the room, but their first reply comes before any beat.
    """
    if author and (mood := StateStore(config).peek().mood).tag in COLD:
        from pulse.mood.engine import as_met_by
        from pulse.mood.injection import injection_text

        met = as_met_by(mood, author, config.personality, now)
        if met.tag != mood.tag:
            return injection_text(met, config.personality).strip()
    return read_injection(config)
