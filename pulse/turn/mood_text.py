"""The mood as one person's turn should meet it."""

import contextlib
from typing import TYPE_CHECKING

from pulse.base.message import Place
from pulse.base.validate import decode
from pulse.config import Config

if TYPE_CHECKING:
    from pulse.mood.state import State

BESIDE_SORROW = (
    "Someone else here has shared something painful, so make no joke at their expense,"
    " and otherwise answer as usual."
)
# Several times the longest mood that Pulse writes, and within what every host takes from a hook.
_MAX_BYTES = 4_000


def mood_text(config: Config, place: Place | None, author: str | None, *, has_persona: bool) -> str:
    """The text for `author` in a place. With no place it is that of the public mood."""
    if place is None and not has_persona and (text := _read_injection(config)):
        return text

    from pulse.store.state import StateStore

    state = StateStore(config).peek_at(place or Place())
    return text_in(config, state, place, author, has_persona=has_persona)


def text_in(
    config: Config, state: "State", place: Place | None, author: str | None, *, has_persona: bool
) -> str:
    from pulse.mood.audiences import mood_in
    from pulse.mood.wording import injection_text

    personality = config.personality.beside_persona() if has_persona else config.personality
    mood, beside_sorrow = state.mood, False
    if place is not None:
        mood, beside_sorrow = mood_in(place, state.mood, state.audiences, personality, author)
    text = injection_text(mood, personality)
    if beside_sorrow:
        return f"{text.strip()} {BESIDE_SORROW}"
    # Whoever meets the public mood is given its file, which the owner may have edited.
    if text == injection_text(state.mood, config.personality):
        text = _read_injection(config) or text
    return text.strip()


def _read_injection(config: Config) -> str | None:
    """`mood_injection.md` as it is now, unless it is missing or damaged."""
    with contextlib.suppress(FileNotFoundError), config.paths.mood_injection.open("rb") as file:
        data = file.read(_MAX_BYTES)
        text = decode(data, errors="replace").strip()
        # A crash leaves a file empty or zeroed. Its last character may be broken only by our own cut.
        if b"\0" not in data and "\N{REPLACEMENT CHARACTER}" not in text[:-1]:
            return text
    return None
