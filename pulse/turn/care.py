"""Care for someone who is hurting lasts until they have clearly moved on, and signs of risk add up. Pure."""

from pulse.appraisal.crisis import shows_risk
from pulse.base.clock import HOUR
from pulse.store.people import Care
from pulse.turn.understanding import Understanding

# With no sign either way, care lapses after an evening, or a day after a crisis.
_LASTS, _LASTS_AFTER_CRISIS = 6 * HOUR, 24 * HOUR
# Care ends sooner after this many messages that are clearly about something else.
_MESSAGES, _MESSAGES_AFTER_CRISIS = 3, 6
# People take a crisis back with a joke or a change of subject, so for this long neither counts.
_HELD_AFTER_CRISIS = 3 * HOUR
# "ok" or "lol yeah" does not show that someone feels better. Chinese needs fewer characters to say as much.
_LEAST_BYTES = 24
_GLAD = frozenset({"excitement", "playfulness"})
# Talk that is neither glad nor work may still be about the same trouble, so it counts for little.
_PLAIN_TALK = 0.25
# More than a person writes in during one evening.
_CONVERSATIONS_KEPT = 20


def after(
    care: Care | None, message: Understanding, now: float, *, private: bool = False, is_new: bool = True
) -> Care | None:
    """A person's record once they have written `message`. An edit is no sign of moving on."""
    if care is not None and has_lapsed(care, now):
        care = None
    if message.is_surely_hurting or message.signs:
        return _renewed(Care(now, hurting=False) if care is None else care, message, now, private=private)
    if not care or not is_new or (care.crisis and abs(now - care.hurt_at) < _HELD_AFTER_CRISIS):
        return care
    moved_on = care.moved_on + (_MESSAGES if message.retracts else sign_of_moving_on(message))
    if moved_on < (_MESSAGES_AFTER_CRISIS if care.crisis else _MESSAGES):
        return care._replace(moved_on=moved_on)
    # A lone sign is remembered until it lapses, in case another follows.
    return care._replace(hurting=False) if care.signs and not care.crisis else None


def shared_with(care: Care | None, conversation: str, *, private: bool) -> Care | None:
    """The record once this conversation knows of it too. A public one never learns what was private."""
    if not care or conversation in care.known_in or (care.private and not private):
        return care
    return care._replace(known_in=(*care.known_in, conversation)[-_CONVERSATIONS_KEPT:])


def has_lapsed(care: Care, now: float) -> bool:
    return abs(now - care.hurt_at) > (_LASTS_AFTER_CRISIS if care.crisis else _LASTS)


def _renewed(care: Care, message: Understanding, now: float, *, private: bool) -> Care:
    signs = message.signs.union(care.signs)
    crisis = care.crisis or shows_risk(signs)
    is_public_crisis = (message.crisis and not private) or (care.crisis and not care.private)
    return Care(
        now,
        crisis=crisis,
        private=(private or care.private) and not is_public_crisis,
        also_public=care.also_public or (not private and (message.is_surely_hurting or crisis)),
        hurting=care.hurting or message.is_surely_hurting or crisis,
        signs=tuple(sorted(signs)),
        known_in=care.known_in,
    )


def sign_of_moving_on(message: Understanding) -> float:
    if message.may_be_hurting or len(message.text.encode(errors="replace")) < _LEAST_BYTES:
        return 0.0
    return 1.0 if message.is_plainly_work or _GLAD.intersection(message.themes) else _PLAIN_TALK
