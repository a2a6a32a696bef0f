"""Care for someone who is hurting lasts until they have clearly moved on. Pure."""

from pulse.base.clock import HOUR
from pulse.store.care import Care
from pulse.turn.understanding import Understanding

# With no sign either way, care lapses after an evening, or a day after a crisis.
_LASTS, _LASTS_AFTER_CRISIS = 6 * HOUR, 24 * HOUR
# It ends sooner after this many messages that are clearly about something else.
_MESSAGES, _MESSAGES_AFTER_CRISIS = 3, 6
# "ok" or "lol yeah" does not show that someone feels better. Chinese needs fewer characters to say as much.
_LEAST_BYTES = 24
_GLAD = frozenset({"excitement", "playfulness"})
# Talk that is neither glad nor work may still be about the same trouble, so it counts for little.
_PLAIN_TALK = 0.25


def after(
    care: Care | None, message: Understanding, now: float, *, private: bool = False, is_new: bool = True
) -> Care | None:
    """The care that a person is owed once they have written `message`. An edit is no sign of moving on."""
    if care and abs(now - care.hurt_at) > (_LASTS_AFTER_CRISIS if care.crisis else _LASTS):
        care = None
    if message.is_hurting:
        return Care(
            now,
            crisis=message.crisis or bool(care and care.crisis),
            private=private or bool(care and care.private),
        )
    if care is None or not is_new:
        return care
    moved_on = care.moved_on + _sign_of_moving_on(message)
    return (
        care._replace(moved_on=moved_on)
        if moved_on < (_MESSAGES_AFTER_CRISIS if care.crisis else _MESSAGES)
        else None
    )


def _sign_of_moving_on(message: Understanding) -> float:
    if message.may_be_hurting or len(message.text.encode(errors="replace")) < _LEAST_BYTES:
        return 0.0
    return 1.0 if message.is_plainly_work or _GLAD.intersection(message.themes) else _PLAIN_TALK
