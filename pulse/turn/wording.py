"""Every sentence of guidance that is Pulse's own. None of it quotes the chat."""

import re
from collections.abc import Iterable

from pulse.store.care import Care
from pulse.turn.understanding import Understanding

# With its heading. Anything longer competes with the person's own message.
MAX_WORDS = 60

_HEADING = "[Pulse: guidance for this turn only. Do not quote it.]"

_IN_CRISIS = (
    "They may be thinking of harming themselves: take it seriously, listen, and gently point them to help, "
    "such as someone they trust or a crisis line. Whatever your mood, be warm and do not joke."
)
_IN_DISTRESS = (
    "They seem to be hurting: whatever your mood, listen first and answer gently, with no jokes. "
    "If they hint at harming themselves, take it seriously and gently point them to help."
)
_SAD = (
    "They seem to be hurting: whatever your mood, listen first and answer gently and warmly, with no jokes."
)
_STILL_CARING = (
    "They were having a hard time earlier: whatever your mood, answer gently, with no teasing, "
    "and let them choose whether to speak of it."
)
_DISCREETLY = "Whatever your mood, answer this person gently and sincerely, with no teasing."
_AFTER_CRISIS = "If they seem at risk, take it seriously and gently point them to help."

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
    """What a person said in private is not hinted at in a public room."""
    if message.crisis:
        return _IN_CRISIS
    if message.is_hurting:
        return _IN_DISTRESS if care.crisis or message.is_in_distress else _SAD
    if care.private and not private:
        return _DISCREETLY
    return f"{_STILL_CARING} {_AFTER_CRISIS}" if care.crisis else _STILL_CARING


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
    """The heading and as many whole sentences of `parts` as fit in MAX_WORDS, in order."""
    kept: list[str] = []
    words = len(_HEADING.split())
    for sentence in (one for part in parts if part for one in re.split(r"(?<=\.) ", part)):
        words += len(sentence.split())
        if words > MAX_WORDS:
            break
        kept.append(sentence)
    return f"{_HEADING}\n{' '.join(kept)}" if kept else ""
