"""Counts a person's days of talk, and finds what is news when they arrive: new, a regular, or long away."""

from typing import TYPE_CHECKING

from pulse.base.clock import DAY, HOUR
from pulse.base.validate import record_json
from pulse.config import Config
from pulse.mood.verdict import MOST_TEASES
from pulse.store.people import Familiarity, FamiliarityStore, Visits
from pulse.store.pruning import KEEP_DAYS
from pulse.turn import care, notes
from pulse.turn.care import Understanding

if TYPE_CHECKING:
    from pulse.mood.people import Person

# An evening that runs past midnight is one visit.
_BETWEEN_VISITS = 12 * HOUR
# Longer than a week's holiday.
_LONG_AWAY = 14 * DAY
# Just after an install everyone is new to Pulse, though the agent may have known them for years.
_SETTLING_IN = 3 * DAY
_WARM = frozenset({"gratitude", "praise", "affection"})


def meet(
    config: Config, author: str, message: Understanding, now: float, *, private: bool
) -> list[notes.Note]:
    """Put the message on its author's record, and return what the agent is to be told of them."""
    store = FamiliarityStore(config.paths)
    document = store.document(author)
    with document.locked():
        stored = document.load()
        person = _relationship(config, author) if stored is None or message.verdict.is_abuse else None
        # The mood does not say whether it met them in private, so only a private chat learns when.
        old = stored or (Familiarity(Visits(person.seen), known_before=True) if person else Familiarity())
        known_here = person if private or person is None else person.as_seen_in_public
        is_close = known_here is not None and known_here.standing(now) == "close"
        before = old.visits(private=private)
        here = _after(before, message, now, is_close=is_close)

        told = []
        if before is None:
            is_settled = now - store.kept_since(now) >= _SETTLING_IN
            told = notes.of_newcomer() if is_settled and not old.known_before else []
        elif here.seen != before.seen:
            told = _on_return(before, here)
            here = here._replace(introduced=before.introduced or (here.is_regular and bool(told)))

        if private:
            new = old._replace(anywhere=here)
        else:
            new = old._replace(anywhere=_after(old.anywhere, message, now, is_close=is_close), in_public=here)
        if new != stored:
            document.write(record_json(new), durable=False)  # A power cut costs a day's count at most.
    return told


def _relationship(config: Config, author: str) -> "Person | None":
    from pulse.mood.people import stored_id
    from pulse.store.state import StateStore

    people = StateStore(config).peek().mood.people
    return people.get(stored_id(people, author))


def _on_return(before: Visits, visit: Visits) -> list[notes.Note]:
    away = visit.seen - before.seen
    if not 0 < away <= KEEP_DAYS["familiarity"] * DAY:  # No record is kept so long: the clock has jumped.
        return []
    if away >= _LONG_AWAY:
        return notes.of_return(before, away)
    if visit.is_regular and not before.introduced:
        return notes.of_regular(visit.days, before.parting)
    # A good parting is no news by itself.
    return notes.of_parting(before.parting) if before.parting != "warm" else []


def _after(visits: Visits | None, message: Understanding, now: float, *, is_close: bool) -> Visits:
    if visits is None:
        visits = Visits(now)
    elif now // DAY != visits.seen // DAY and abs(now - visits.seen) >= _BETWEEN_VISITS:
        visits = Visits(now, visits.days, introduced=visits.introduced)

    if not message.verdict.is_abuse:
        return visits._replace(parting=_parting(visits.parting, message))
    may_tease = (is_close or visits.is_friend) and not visits.abusive and visits.insults < MOST_TEASES
    if may_tease and message.verdict.may_be_teasing:
        return visits._replace(insults=visits.insults + 1)
    return visits._replace(abusive=True, parting="hostile" if message.is_surely_abuse else None)


def _parting(so_far: str | None, message: Understanding) -> str | None:
    """A bare "bye" leaves a parting as it was, and "thanks" does not show that someone feels better."""
    if message.is_surely_hurting:
        return "hurting"
    if care.sign_of_moving_on(message) == 1 or (so_far == "hostile" and "apology" in message.themes):
        so_far = None
    if so_far == "hurting":
        return so_far
    if message.may_be_hurting or message.verdict.nastiness:
        return None if so_far == "warm" else so_far
    return "warm" if _WARM.intersection(message.themes) else so_far
