"""Care for someone who is hurting lasts until they have clearly moved on. Pure."""

from pulse.base.clock import HOUR
from pulse.store.care import Care
from pulse.turn.understanding import Understanding

# Without a word from them, care lapses after this long: an evening for a bad day, and a day after a crisis.
_LASTS = {False: 6 * HOUR, True: 24 * HOUR}
# It ends sooner after this many messages that are clearly about something else.
_MESSAGES_TO_MOVE_ON = {False: 3, True: 6}
# "ok" or "lol yeah" does not show that someone feels better. Chinese needs fewer characters to say as much.
_LEAST_BYTES = 24
_GLAD = frozenset({"excitement", "playfulness"})
# Talk that is neither glad nor work may still be about the same trouble, so it counts for little.
_PLAIN_TALK = 0.25


def after(care: Care | None, message: Understanding, now: float) -> Care | None:
    """The care that a person is owed once they have written `message`."""
    if care and abs(now - care.hurt_at) > _LASTS[care.crisis]:
        care = None
    if message.is_hurting:
        return Care(now, crisis=message.crisis or bool(care and care.crisis))
    if care is None:
        return None
    moved_on = care.moved_on + _sign_of_moving_on(message)
    return care._replace(moved_on=moved_on) if moved_on < _MESSAGES_TO_MOVE_ON[care.crisis] else None


def _sign_of_moving_on(message: Understanding) -> float:
    if message.may_be_hurting or len(message.text.encode(errors="replace")) < _LEAST_BYTES:
        return 0.0
    return 1.0 if message.is_plainly_work or _GLAD.intersection(message.themes) else _PLAIN_TALK
