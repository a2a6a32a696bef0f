"""What a message shows of its writer, and the two records of them that follow from it.

Care for someone who is hurting lasts until they have clearly moved on, and signs of risk add up. Their days
of talk say what is news when they arrive: that they are new, a regular, or have been long away.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from pulse.appraisal.crisis import DESPAIR, shows_risk, signs_in
from pulse.appraisal.speech import without_context
from pulse.base.clock import DAY, HOUR
from pulse.base.names import digest
from pulse.base.validate import record_json
from pulse.config import Config
from pulse.mood.verdict import HURTING_THEMES, MOST_TEASES, Verdict
from pulse.store.people import Care, CareStore, Familiarity, FamiliarityStore, Visits
from pulse.store.pruning import KEEP_DAYS
from pulse.turn import notes
from pulse.turn.events import Incoming

if TYPE_CHECKING:
    from pulse.appraisal.offline import Reading
    from pulse.mood.people import Person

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

# How sure the encoder must be that a message is work. Just after the agent has used a tool, work is likely.
_WORK_WHEN_COLD = 0.7
_WORK_AFTER_WORK = 0.15
# A hostile parting is remembered, so it needs a surer reading than a passing emotion does.
_SURELY_ABUSE = 0.7
# Short of being found hurting, but too close to it to count as having moved on.
_MAY_BE_HURTING = 0.2

# An evening that runs past midnight is one visit.
_BETWEEN_VISITS = 12 * HOUR
# Longer than a week's holiday.
_LONG_AWAY = 14 * DAY
# Just after an install everyone is new to Pulse, though the agent may have known them for years.
_SETTLING_IN = 3 * DAY
_WARM = frozenset({"gratitude", "praise", "affection"})


class Understanding(NamedTuple):
    text: str
    """The speaker's own words."""
    is_work: bool
    is_plainly_work: bool
    """It is work even without the hint that the agent has just used a tool."""
    signs: frozenset[str]
    """The kinds of sign of suicide or self-harm in all that was typed."""
    verdict: Verdict = Verdict({})
    may_be_hurting: bool = False
    is_sure: bool = False
    """The encoder is sure that they are hurting. What lasts beyond one turn needs that."""
    retracts: bool = False
    """They take back what sounded like sorrow, as in "I meant in the game"."""
    mode_scores: Mapping[str, float] = {}

    @property
    def themes(self) -> tuple[str, ...]:
        return self.verdict.themes

    @property
    def crisis(self) -> bool:
        return shows_risk(self.signs)

    @property
    def is_hurting(self) -> bool:
        return self.crisis or not HURTING_THEMES.isdisjoint(self.themes)

    @property
    def is_surely_hurting(self) -> bool:
        return self.crisis or (self.is_hurting and self.is_sure)


def understand(
    typed: str, words: str, reading: "Reading | None", *, only_work: bool, after_work: bool
) -> Understanding:
    """`typed` is the whole message, and `words` are the speaker's own words in it.

    With no `reading`, because the encoder is off or broken, only the context and the crisis phrases remain.
    """
    signs = signs_in(without_context(typed))
    if reading is None:
        return Understanding(words, only_work or after_work, only_work, signs)
    from pulse.appraisal.offline.verdicts import RETRACTION, SURELY_HURTING

    is_sure = reading.hurting >= SURELY_HURTING
    # Where a phrase was found, the encoder may have read the same words, and they must not count twice.
    if not signs and "distress" in reading.verdict.themes and is_sure:
        signs = frozenset({DESPAIR})
    return Understanding(
        words,
        is_work=only_work or reading.work >= (_WORK_AFTER_WORK if after_work else _WORK_WHEN_COLD),
        is_plainly_work=reading.work >= _WORK_WHEN_COLD,
        signs=signs,
        verdict=reading.verdict,
        may_be_hurting=reading.hurting >= _MAY_BE_HURTING,
        is_sure=is_sure,
        retracts=reading.retraction >= RETRACTION,
        mode_scores=reading.modes,
    )


def look_after(
    store: CareStore, event: Incoming, host: str, message: Understanding, now: float, *, is_new: bool
) -> tuple[Care | None, bool]:
    """Put the message on its author's record. Returns that, and whether it is news in this conversation.

    Where the host names no author, the conversation stands for the person.
    """
    conversation = f"{host}\0{event.session}"
    document = store.document(event.author or conversation)
    if care_after(None, message, now) is None and not document.path.exists():
        return None, False  # Most messages touch no file.
    with document.locked():
        old = document.load()
        new = care_after(old, message, now, private=event.private, is_new=is_new)
        record = _shared_with(new, digest(conversation), private=event.private)
        if record is not None:
            document.write(record._asdict())
        elif old is not None and not _has_lapsed(old, now):  # If it has, it may be the clock that is wrong.
            document.path.unlink()
    return record, record != new and not message.is_hurting


def care_after(
    care: Care | None, message: Understanding, now: float, *, private: bool = False, is_new: bool = True
) -> Care | None:
    """A person's record once they have written `message`. An edit is no sign of moving on."""
    if care is not None and _has_lapsed(care, now):
        care = None
    if message.is_surely_hurting or message.signs:
        return _renewed(Care(now, hurting=False) if care is None else care, message, now, private=private)
    if not care or not is_new or (care.crisis and abs(now - care.hurt_at) < _HELD_AFTER_CRISIS):
        return care
    moved_on = care.moved_on + (_MESSAGES if message.retracts else _sign_of_moving_on(message))
    if moved_on < (_MESSAGES_AFTER_CRISIS if care.crisis else _MESSAGES):
        return care._replace(moved_on=moved_on)
    # A lone sign is remembered until it lapses, in case another follows.
    return care._replace(hurting=False) if care.signs and not care.crisis else None


def _shared_with(care: Care | None, conversation: str, *, private: bool) -> Care | None:
    """The record once this conversation knows of it too. A public one never learns what was private."""
    if not care or conversation in care.known_in or (care.private and not private):
        return care
    return care._replace(known_in=(*care.known_in, conversation)[-_CONVERSATIONS_KEPT:])


def _has_lapsed(care: Care, now: float) -> bool:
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


def _sign_of_moving_on(message: Understanding) -> float:
    if message.may_be_hurting or len(message.text.encode(errors="replace")) < _LEAST_BYTES:
        return 0.0
    return 1.0 if message.is_plainly_work or _GLAD.intersection(message.themes) else _PLAIN_TALK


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
        here = _visits_after(before, message, now, is_close)

        told = []
        if before is None:
            is_settled = now - store.kept_since(now) >= _SETTLING_IN
            told = [notes.of_newcomer()] if is_settled and not old.known_before else []
        elif here.seen != before.seen:
            told = _on_return(before, here)
            here = here._replace(introduced=before.introduced or (here.is_regular and bool(told)))

        new = old._replace(anywhere=here)
        if not private:
            new = old._replace(anywhere=_visits_after(old.anywhere, message, now, is_close), in_public=here)
        if new != stored:
            document.write(record_json(new), durable=False)  # A power cut costs a day's count at most.
    return told


def _relationship(config: Config, author: str) -> "Person | None":
    from pulse.store.state import StateStore

    return StateStore(config).peek().mood.person(author)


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


def _visits_after(visits: Visits | None, message: Understanding, now: float, is_close: bool) -> Visits:
    if visits is None:
        visits = Visits(now)
    elif now // DAY != visits.seen // DAY and abs(now - visits.seen) >= _BETWEEN_VISITS:
        visits = Visits(now, visits.days, introduced=visits.introduced)

    if not message.verdict.is_abuse:
        return visits._replace(parting=_parting(visits.parting, message))
    may_tease = (is_close or visits.is_friend) and not visits.abusive and visits.insults < MOST_TEASES
    if may_tease and message.verdict.may_be_teasing:
        return visits._replace(insults=visits.insults + 1)
    is_sure = 1 - message.verdict.doubt >= _SURELY_ABUSE
    return visits._replace(abusive=True, parting="hostile" if is_sure else None)


def _parting(so_far: str | None, message: Understanding) -> str | None:
    """A bare "bye" leaves a parting as it was, and "thanks" does not show that someone feels better."""
    if message.is_surely_hurting:
        return "hurting"
    if _sign_of_moving_on(message) == 1 or (so_far == "hostile" and "apology" in message.themes):
        so_far = None
    if so_far == "hurting":
        return so_far
    if message.may_be_hurting or message.verdict.nastiness:
        return None if so_far == "warm" else so_far
    return "warm" if _WARM.intersection(message.themes) else so_far
