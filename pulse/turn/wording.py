"""Every sentence of guidance that is Pulse's own. None of it quotes the chat."""

import re
from collections.abc import Iterable

from pulse.store.care import Care
from pulse.turn.understanding import Understanding

# With its heading. Anything longer competes with the person's own message.
MAX_WORDS = 60

_HEADING = "[Pulse: guidance for this turn only. Do not quote it.]"

# Short enough to stand beside the note of a halt.
_IN_CRISIS = (
    "Their recent words may be about harming themselves. Unless clearly quotation, fiction or hyperbole, "
    "take it seriously: ask if they are safe and gently point them to help, like a crisis line. "
    "Whatever your mood, be warm and do not joke."
)
_IF_AT_RISK = "If they hint at harming themselves, ask if they are safe and gently point them to help."
_IN_DISTRESS = (
    "They seem to be hurting: whatever your mood, listen first and answer gently, with no jokes. "
    f"{_IF_AT_RISK}"
)
_SAD = (
    "They seem to be hurting: whatever your mood, listen first and answer gently and warmly, with no jokes."
)
_STILL_CARING = "They were having a hard time earlier: whatever your mood, answer gently, with no teasing."
_AFTER_DISTRESS = f"{_STILL_CARING} {_IF_AT_RISK}"
_DISCREETLY = "Whatever your mood, answer this person gently and sincerely, with no teasing."
_NEVER_CUT = (_IN_CRISIS, _IN_DISTRESS, _AFTER_DISTRESS, _DISCREETLY)

_COMPOSED = "Keep this reply calm, brief and self-respecting, and still help in full."
# The first of these themes that a message has chooses the tone.
_TO_THEME = {
    "apology": "If they are apologising to you, accept it graciously and start afresh.",
    "gratitude": "They are grateful: answer with a touch of extra warmth.",
    "affection": "They are being affectionate: answer warmly.",
    "praise": "They are being appreciative: let a little pleasure show.",
    # A crisis that is put cheerfully can read as either of these, so each leaves the judgement to the agent.
    "excitement": "They sound pleased: if it really is good news, be glad with them.",
    "playfulness": "They sound playful: if it is harmless fun, feel free to play along.",
}
_HIGH_SPIRITS = ("excitement", "playfulness")
_TO_FRIEND = {
    "close": "You and this person go back a long way: speak with easy familiarity.",
    "friendly": "You get on well with this person: be a little warmer than usual.",
}
_TO_OFFENDER = {
    "wary": "With this person, stay polite and a little reserved, and help in full.",
    "cool": "With this person, stay brief and businesslike, and help in full.",
}


def for_care(care: Care, message: Understanding, *, private: bool = True) -> str:
    """The note of a crisis is the same on every turn. A public room gets no hint of what was private."""
    if not care:
        return ""
    is_secret = care.private and not private
    if care.crisis and not is_secret:
        return _IN_CRISIS
    if is_secret and care.also_public and (care.crisis or care.signs):
        return _IN_DISTRESS
    if message.is_hurting:
        return _IN_DISTRESS if care.crisis or care.signs else _SAD
    if is_secret:
        return _DISCREETLY
    return _AFTER_DISTRESS if care.signs else _STILL_CARING


def for_tone(message: Understanding, standing: str | None, *, hushed: bool = False) -> str:
    """One sentence, or none for a plain message from a stranger. In a `hushed` room, fun is not joined."""
    if message.is_abuse:
        return _COMPOSED
    if standing in _TO_OFFENDER and "apology" not in message.themes:
        return _TO_OFFENDER[standing]
    # A compliment or a joke in passing is no reason to colour the answer to a task.
    themes = () if message.is_work else message.themes
    if hushed:
        themes = tuple(theme for theme in themes if theme not in _HIGH_SPIRITS)
    to_theme = (sentence for theme, sentence in _TO_THEME.items() if theme in themes)
    return next(to_theme, _TO_FRIEND.get(standing or "", ""))


def guidance(parts: Iterable[str]) -> str:
    """The heading and as many whole sentences of `parts` as fit in MAX_WORDS, in order.

    Room is set aside first for a note about someone who may be at risk.
    """
    parts = [part for part in parts if part]
    room = MAX_WORDS - len(_HEADING.split()) - sum(len(part.split()) for part in parts if part in _NEVER_CUT)
    kept: list[str] = []
    for part in parts:
        if part in _NEVER_CUT:
            kept.append(part)
            continue
        for sentence in re.split(r"(?<=\.) ", part):
            room -= len(sentence.split())
            if room >= 0:
                kept.append(sentence)
    return f"{_HEADING}\n{' '.join(kept)}" if kept else ""
