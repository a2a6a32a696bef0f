"""Reads `mood_injection.md` for a prompt."""

from pulse.base.decoding import decode
from pulse.config import Config

# Several times the longest mood that Pulse writes, and within what every host takes from a hook.
_MAX_BYTES = 4_000


def read_injection(config: Config) -> str:
    """The file as it is now. Before the first beat has written it, what that beat would write."""
    try:
        with config.paths.mood_injection.open("rb") as file:
            return decode(file.read(_MAX_BYTES), errors="replace").strip()
    except FileNotFoundError:
        from pulse.mood.injection import injection_text
        from pulse.store.state import StateStore

        return injection_text(StateStore(config).peek().mood, config.personality).strip()


def injection_lag(config: Config) -> float:
    """Seconds by which the file is older than the state that it follows from; infinite if it is missing."""
    state, injection = config.paths.pulse_state, config.paths.mood_injection
    if not state.is_file():
        return 0.0
    return state.stat().st_mtime - injection.stat().st_mtime if injection.is_file() else float("inf")
