"""A mood for each audience: a room, or one private chat.

The engine runs once on all public talk, which gives the public mood, and once for each audience on its own
talk. An audience is told the public slow mood with its own emotions. A private chat moves nothing public, so
it adds a slow part of its own.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from pulse.base.clock import DAY, HOUR
from pulse.base.message import Place
from pulse.mood import HYSTERESIS, USUAL, Dims, bands_of, clamp, emotions, shift
from pulse.mood.engine import at_rest, drift, feel, felt_emotions, settle, with_emotions
from pulse.mood.people import COLD_DIMENSIONS, Person, Room, meet_in_private
from pulse.mood.personality import UPBEAT, Personality
from pulse.mood.state import Audience, Audiences, Mood, Record, State, Undo
from pulse.mood.verdict import Appraisal, Judged
from pulse.mood.wording import choose_tag

# This many rooms are kept, and this many private chats, so that the state file is quick for a hook to read.
MAX_AUDIENCES = 100
# By then nothing is left of an audience's emotions, and next to nothing of its slow part.
_KEPT_FOR = 2 * DAY
# How long a room is kept from joking after someone's sorrow, which is about as long as that emotion lasts.
_SORROW_LASTS = 2 * HOUR
# A more doubtful reading than this is not taken for sorrow.
_CLEAR_SORROW = 0.5
# Stands for whoever was overheard or has no id, since nobody is remembered for that.
_SOMEONE = ""
# The causes that are felt only toward the person who stirred them.
_PERSONAL = ("abuse", "hurting")


class Talk(NamedTuple):
    """What one beat heard."""

    public: Appraisal = Appraisal()
    private: Mapping[Place, Appraisal] = {}


class LocalMood(NamedTuple):
    """The mood in one place, toward one person. `beside_sorrow`: someone else there has been hurting."""

    mood: Mood
    beside_sorrow: bool = False


def advance(
    state: State,
    talk: Talk,
    personality: Personality,
    now: float,
    die: float,
    said_at: Mapping[Place | None, float | None] = {},
) -> tuple[State, Record]:
    """One beat: every mood settles, and then feels its own talk. The record tells of public talk only.

    `die` and `said_at` are as for `feel`. There is a `said_at` for each private chat, and None is the public.
    """
    before = settle(state.mood, personality, now)
    audiences = _settled(state.audiences, personality, now, paused=before.paused)
    public, record = feel(before, talk.public, personality, now, die, said_at=said_at.get(None))
    if public.paused:
        return state._replace(mood=public, audiences=audiences), record

    touched, private_chats = {}, 0
    for place, appraisal in {**_by_room(talk.public.judged), **talk.private}.items():
        audience = audiences.pop(place, None) or Audience(drift(at_rest(personality), personality, now), now)
        touched[place] = audience
        mood = _with_relationships(audience.mood, place, public if place.private else before, appraisal)
        seen = said_at.get(place if place.private else None)
        mood, own_record = feel(mood, Appraisal(appraisal.judged), personality, now, die, said_at=seen)
        if place.private:
            private_chats += own_record.moved
            for author in own_record.people:
                public = public._replace(people=meet_in_private(public.people, author, mood.people[author]))
        sorrows = {**audience.sorrows, **dict.fromkeys(_hurting(appraisal.judged), now)}
        audiences[place] = Audience(_as_kept(mood), now, sorrows)

    record = _with_appraiser_usage(record._replace(private_chats=private_chats), talk)
    undo = Undo(now, before, _latest(touched)) if record.moved else state.undo
    return state._replace(mood=public, audiences=_latest(audiences), undo=undo), record


def mood_in(
    place: Place, public: Mood, audiences: Audiences, personality: Personality, author: str | None = None
) -> LocalMood:
    """The mood that `author` meets in a place or, with no author, that of the place as a whole."""
    audience = _find(place, audiences) or Audience(Mood.at(personality.baseline), 0.0)
    own, rest = audience.mood, personality.baseline
    felt, beside_sorrow = felt_emotions(own), False
    earned = {name: value - rest[name] for name, value in own.slow_dims.items()}
    earned["energy"] -= own.rhythm
    if author and not place.private:
        person = own.person(author) or Person()
        felt = {
            **{cause: strength for cause, strength in felt.items() if cause not in _PERSONAL},
            **{cause: strength for cause, strength in person.emotions.items() if cause in _PERSONAL},
        }
        earned, beside_sorrow = dict(person.pull), bool(audience.sorrows.keys() - {author})

    slow = _no_colder_than(public, rest, {} if place.private else earned)
    held = dict(public.bands)
    if place.private:
        slow = {name: shift(value, earned[name]) for name, value in slow.items()}
        held.update({name: own.bands[name] for name in slow if abs(earned[name]) > HYSTERESIS})
    bands = bands_of(slow, held)
    if beside_sorrow:
        bands["snark"] = min(bands["snark"], USUAL)
    mood = with_emotions(public._replace(bands=bands, tag=own.tag, cause=own.cause), slow, personality, felt)
    tag, cause = choose_tag(mood, felt, personality, barred=UPBEAT if beside_sorrow else frozenset())
    return LocalMood(
        mood._replace(tag=tag, cause=cause, themes=own.themes), beside_sorrow and tag != "tender"
    )


def _settled(
    audiences: Audiences, personality: Personality, now: float, *, paused: bool
) -> dict[Place, Audience]:
    """The audiences as a beat finds them, without those that have long been silent."""
    return {
        place: audience._replace(
            mood=settle(audience.mood._replace(paused=paused), personality, now),
            sorrows={who: at for who, at in audience.sorrows.items() if abs(now - at) < _SORROW_LASTS},
        )
        for place, audience in audiences.items()
        if paused or abs(now - audience.heard) < _KEPT_FOR
    }


def _latest(audiences: Audiences) -> Audiences:
    """Without those longest silent. Rooms are counted apart, so that private talk cannot push one out."""
    rooms = [place for place in audiences if not place.private]
    chats = [place for place in audiences if place.private]
    dropped = {*rooms[:-MAX_AUDIENCES], *chats[:-MAX_AUDIENCES]}
    return {place: audience for place, audience in audiences.items() if place not in dropped}


def _no_colder_than(public: Mood, rest: Dims, earned: Dims) -> Dims:
    """The public slow mood, no colder or graver than was `earned`, or than the owner set."""
    slow = dict(public.slow_dims)
    for name in (*COLD_DIMENSIONS, "snark"):
        if name not in public.set_by_owner:
            slow[name] = max(slow[name], clamp(rest[name] + earned.get(name, 0.0), 0, rest[name]))
    return slow


def _find(place: Place, audiences: Audiences) -> Audience | None:
    """A host may name a private chat by its person alone, or by its channel alone, if that is unambiguous."""
    if place in audiences or not place.private:
        return audiences.get(place)
    alike = [audience for other, audience in audiences.items() if place.may_be(other)]
    return alike[0] if len(alike) == 1 else None


def _by_room(judged: Iterable[Judged]) -> dict[Place, Appraisal]:
    rooms: dict[Place, list[Judged]] = defaultdict(list)
    for message in judged:
        rooms[Place(message.room)].append(message)
    return {place: Appraisal(tuple(messages)) for place, messages in rooms.items()}


def _with_relationships(mood: Mood, place: Place, public: Mood, appraisal: Appraisal) -> Mood:
    """An audience's mood with its speakers' relationships, which are kept once, in the public mood."""
    people = dict(mood.people)
    for message in appraisal.judged:
        if (author := message.author) and not message.overheard:
            known, here = public.person(author) or Person(), people.get(author, Person())
            known = known if place.private else known.as_seen_in_public
            people[author] = known._replace(pull=here.pull, emotions=here.emotions, in_public=None)
    return mood._replace(people=people)


def _as_kept(mood: Mood) -> Mood:
    """An audience's mood without names, or anyone who has left and is no longer felt."""
    present = Room.of(mood.people).present
    people = {
        author: person._replace(name=None)
        for author, person in mood.people.items()
        if author in present or person.pull or person.emotions
    }
    return mood._replace(people=people)


def _hurting(judged: Iterable[Judged]) -> list[str]:
    return [
        _SOMEONE if message.overheard else message.author or _SOMEONE
        for message in judged
        if emotions.causes_of(message.verdict).get("hurting", 0.0) >= _CLEAR_SORROW
    ]


def _with_appraiser_usage(record: Record, talk: Talk) -> Record:
    """The record with who did the appraising, at what cost and with what trouble, private talk included."""
    done = [appraisal for appraisal in (talk.public, *talk.private.values()) if appraisal.judged]
    if not done:
        return record
    return record._replace(
        outcome="appraised",
        appraiser="model" if any(one.appraiser == "model" for one in done) else done[0].appraiser,
        fallback=next((one.fallback for one in done if one.fallback), None),
        tokens=sum(one.tokens for one in done),
    )
