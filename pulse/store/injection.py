"""Reads `mood_injection.md` for a prompt."""

import contextlib

from pulse.base.validate import decode
from pulse.config import Config

# Several times the longest mood that Pulse writes, and within what every host takes from a hook.
_MAX_BYTES = 4_000


def read_injection(config: Config) -> str:
    """The file as it is now. If it is missing or damaged, what the next beat would put in its place."""
    with contextlib.suppress(FileNotFoundError), config.paths.mood_injection.open("rb") as file:
        data = file.read(_MAX_BYTES)
        text = decode(data, errors="replace").strip()
        # A crash leaves a file empty or zeroed. Its last character may be broken only by our own cut.
        if text and b"\0" not in data and "\N{REPLACEMENT CHARACTER}" not in text[:-1]:
            return text

    from pulse.mood.wording import injection_text
    from pulse.store.state import StateStore

    return injection_text(StateStore(config).peek().mood, config.personality).strip()


def injection_lag(config: Config) -> float:
    """Seconds by which the file is older than the state that it follows from; infinite if it is missing."""
    state, injection = config.paths.pulse_state, config.paths.mood_injection
    if not state.is_file():
        return 0.0
    return state.stat().st_mtime - injection.stat().st_mtime if injection.is_file() else float("inf")
