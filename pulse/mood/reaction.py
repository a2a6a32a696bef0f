"""The tone of the very next reply: who is speaking, and what they just said.

It only chooses words. The mood and the relationship move once, when a beat reads the message.
"""

from pulse.mood.people import Person
from pulse.mood.verdict import ABUSIVE, Verdict

_HURTING = frozenset({"distress", "sadness"})
_GENTLE = (
    "Whatever your mood, answer this person gently, warmly and sincerely. Listen first,"
    " and leave all jokes and banter aside."
)
_COMPOSED = "Keep this reply calm, brief and self-respecting, and still help in full."
# The first theme that the message has chooses the reaction.
_TO_THEME = {
    "apology": "Accept their words graciously and start afresh.",
    "affection": "They are being kind to you: let your reply show that it is welcome.",
    "praise": "They appreciate your work: let a little pleasure show.",
    "gratitude": "They are thanking you: answer with a touch of extra warmth.",
    "playfulness": "They are being playful: feel free to play along.",
}
_TO_STANDING = {
    "close": "You and this person go back a long way: speak with easy familiarity.",
    "friendly": "You get on well with this person: be a little warmer than usual.",
    "wary": "With this person, stay polite and a little reserved, and help in full.",
    "cool": "With this person, stay brief and businesslike, and help in full.",
}


def reaction(verdict: Verdict, speaker: Person | None, now: float) -> list[str]:
    """Our own sentences for this turn; none for a plain message from a stranger."""
    if _HURTING.intersection(verdict.themes):
        return [_GENTLE]
    if verdict.nastiness >= ABUSIVE:
        return [_COMPOSED]
    to_speaker = _TO_STANDING.get(speaker.standing(now)) if speaker else None
    to_message = next((sentence for theme, sentence in _TO_THEME.items() if theme in verdict.themes), None)
    return [sentence for sentence in (to_speaker, to_message) if sentence]
