"""The mood as one person's turn should meet it."""

from typing import TYPE_CHECKING

from pulse.base.message import Place
from pulse.config import Config
from pulse.store.injection import read_injection

if TYPE_CHECKING:
    from pulse.store.state_format import State

BESIDE_SORROW = (
    "Someone else here has shared something painful, so make no joke at their expense,"
    " and otherwise answer as usual."
)


def mood_text(config: Config, place: Place | None, author: str | None, *, has_persona: bool) -> str:
    """The text for `author` in a place. With no place it is that of the public mood."""
    if place is None and not has_persona:
        return read_injection(config)

    from pulse.store.state import StateStore

    return text_in(
        config, StateStore(config).peek_at(place or Place()), place, author, has_persona=has_persona
    )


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
    is_public_text = text == injection_text(state.mood, config.personality)
    return read_injection(config) if is_public_text else text.strip()
