"""The agent's relationship with each author, and the limits on how far any of them can move a shared mood.

A relationship is slow, bounded and forgiving. Alone with the agent, or unnamed, a speaker has all of the
mood. In a room of N, a person's words weigh 1/N in the slow mood. That alone would only slow a troll down,
so there is also a limit on their `pull`: the sum of all that they have done to it. Whatever is over the
limit is refunded when other people speak.
"""

from collections.abc import Iterator, Mapping, Set
from typing import Annotated, NamedTuple

from pulse.base.clock import DAY, HOUR, parse_time
from pulse.base.errors import printable
from pulse.base.message import bare_id
from pulse.base.validate import number, table_of
from pulse.mood import DIMENSIONS, Dims, clamp, remaining, shift
from pulse.mood.emotions import OFFENDING, Emotions, fade
from pulse.mood.verdict import MAX_DELTA

# Keeps the state file quick for a hook to read. As many again are kept who are known only in private.
MAX_PEOPLE = 500
# Discord's longest display name.
_MAX_NAME = 32
_NEGLIGIBLE_PULL = 0.0005

# A grudge fades in days, and fondness in months.
_GRUDGE_HALF_LIFE = 2 * DAY
_FONDNESS_HALF_LIFE = 30 * DAY
# Regard gained or lost for each unit of warmth and agreeableness in a person's messages.
_SENSITIVITY = 0.15
# One outburst is forgiven outright; it takes a few beats of abuse to be treated with reserve.
_MOST_LOST_IN_A_BEAT = 0.07
# Fondness cannot be farmed: however much a person flatters, about this much is earned in a day.
_DAILY_ALLOWANCE = 0.1

# The least regard that each standing takes. Below neutral, a person is in disfavour.
_STANDINGS = {"close": 0.45, "friendly": 0.2, "neutral": -0.15, "wary": -0.45, "cool": -1.0}

# Someone who spoke this shortly before the latest speaker is still in the room.
_PRESENT_FOR = HOUR
# The limits on a pull, which are shared out among the people in the room.
_MOST_DOWN, _MOST_UP = MAX_DELTA, 0.3
# Lowering these is what makes a mood cold.
COLD_DIMENSIONS = ("agreeableness", "warmth", "openness")
# The most that one person can lower them in a civil room: too little to change a band.
_MOST_COLD_AMONG_OTHERS = 0.05

# What each civil beat leaves of the coldness from a person's outburst.
_KEPT_ON_MOVING_ON = 0.7

_Seconds = Annotated[float, parse_time, round]
_Unit = Annotated[float, number(0, 1)]
Signed = Annotated[float, number(-1, 1)]
Shifts = Annotated[Dims, table_of(number(-1, 1), known=DIMENSIONS)]
Pushes = Mapping[str | None, Dims]


class Relationship(NamedTuple):
    """The fields of a `Person` that their words change."""

    seen: _Seconds = 0.0
    regard: Signed = 0.0
    earned: _Unit = 0.0


_NEVER_MET = Relationship()


class Person(NamedTuple):
    """Their own `seen`, `regard` and `earned` come from all their talk. Rooms go by `as_seen_in_public`."""

    seen: _Seconds = 0.0
    regard: Signed = 0.0
    """From -1 to 1, as it stood when the person was last `seen`."""
    earned: _Unit = 0.0
    """The regard gained lately, which counts against the daily allowance."""
    pull: Shifts = {}
    """How far this person has moved the slow mood. It fades as that does."""
    emotions: Emotions = {}
    """What this person has stirred, by cause."""
    name: str | None = None
    """Their display name. They chose it, so it must never reach a prompt."""
    platform_unknown: bool = False
    """Stored by version 0.1.0, whose ids had no platform."""
    in_public: Relationship | None = None
    """What their public talk alone has made, if they have talked in private too."""

    @property
    def relationship(self) -> Relationship:
        return Relationship(self.seen, self.regard, self.earned)

    @property
    def as_seen_in_public(self) -> "Person":
        return self._replace(**self.in_public._asdict(), in_public=None) if self.in_public else self

    @property
    def was_lately_abusive(self) -> bool:
        return self.emotions.get("abuse", 0.0) >= OFFENDING

    def regard_at(self, now: float) -> float:
        half_life = _GRUDGE_HALF_LIFE if self.regard < 0 else _FONDNESS_HALF_LIFE
        return self.regard * remaining(now - self.seen, half_life)

    def standing(self, now: float) -> str:
        regard = self.regard_at(now)
        return next(name for name, least in _STANDINGS.items() if regard >= least)

    def in_disfavour(self, now: float) -> bool:
        return self.regard_at(now) < _STANDINGS["neutral"]

    def after(self, deltas: Dims, now: float) -> "Person":
        """This person, after messages whose deltas add up to `deltas`."""
        regard = self.regard_at(now)
        earned = self.earned * remaining(now - self.seen, DAY)
        change = _SENSITIVITY * (deltas.get("warmth", 0.0) + deltas.get("agreeableness", 0.0))
        # Only what goes beyond neutral draws on the allowance, so that making amends is always possible.
        amends = clamp(min(change, -regard), 0, _MOST_LOST_IN_A_BEAT)
        change = clamp(change - amends, -_MOST_LOST_IN_A_BEAT, max(_DAILY_ALLOWANCE - earned, 0))
        regard += amends
        if change * regard > 0:
            change *= 1 - abs(regard)
        in_public = self.in_public and self.as_seen_in_public.after(deltas, now).relationship
        return self._replace(
            seen=now, regard=regard + change, earned=earned + max(change, 0), in_public=in_public
        )

    def with_pull(self, pull: Dims) -> "Person":
        return self._replace(
            pull={name: clamp(size, -1, 1) for name, size in pull.items() if abs(size) >= _NEGLIGIBLE_PULL}
        )

    def faded(self, pull_kept: float, emotions_kept: float) -> "Person":
        if not self.pull and not self.emotions:
            return self
        person = self.with_pull({name: size * pull_kept for name, size in self.pull.items()})
        return person._replace(emotions=fade(self.emotions, emotions_kept))


def meet(
    people: Mapping[str, Person],
    sums: Mapping[str | None, Dims],
    names: Mapping[str | None, str | None],
    now: float,
) -> dict[str, Person]:
    """Everyone known, after this beat's public speakers have been heard. The most recent come last."""
    known = dict(people)
    for author, deltas in sums.items():
        if author is not None:
            old_id = stored_id(known, author)
            person = known.pop(old_id, Person(now)).after(deltas, now)
            known[author] = person._replace(
                name=_shortened(names.get(author) or "") or person.name,
                platform_unknown=person.platform_unknown and old_id == author,
            )
    return _bounded(known)


def meet_in_private(people: Mapping[str, Person], author: str, met: Person) -> dict[str, Person]:
    """Everyone known, with the relationship that a private chat has made. Their order does not change."""
    old_id = stored_id(people, author)
    old = people.get(old_id, Person())
    known = {author if other == old_id else other: person for other, person in people.items()}
    known[author] = old._replace(
        **met.relationship._asdict(),
        name=met.name,
        platform_unknown=old.platform_unknown and old_id == author,
        in_public=old.in_public or old.relationship,
    )
    return _bounded(known)


def _bounded(people: dict[str, Person]) -> dict[str, Person]:
    """Forget those longest unseen. Public and private are counted apart, so neither pushes the other out."""
    in_public = [author for author, person in people.items() if person.in_public != _NEVER_MET]
    for author in in_public[:-MAX_PEOPLE]:
        person = people.pop(author)
        if person.in_public:  # They have talked in private too, and are still known there.
            people[author] = person._replace(in_public=_NEVER_MET, pull={}, emotions={})
    only_in_private = [author for author, person in people.items() if person.in_public == _NEVER_MET]
    for author in sorted(only_in_private, key=lambda author: people[author].seen)[:-MAX_PEOPLE]:
        del people[author]
    return people


def stored_id(people: Mapping[str, Person], author: str) -> str:
    """`author`, or their bare id if version 0.1.0 stored a relationship there that nobody has taken over."""
    bare = bare_id(author)
    return bare if author not in people and bare in people and people[bare].platform_unknown else author


def display_name(author: str, name: str | None) -> str:
    """What to call a person in front of the owner: their name, or their id if the host gave none."""
    return _shortened(name or "") or printable(author)


def _shortened(name: str) -> str:
    return " ".join(printable(name).split())[:_MAX_NAME]


class Room(NamedTuple):
    """`offenders` are those of `present` who were lately abusive, or are in disfavour."""

    people: Mapping[str, Person]
    present: Set[str]
    offenders: Set[str]

    @classmethod
    def of(cls, people: Mapping[str, Person], abusers: Set[str | None] = frozenset()) -> "Room":
        """The room as it was when someone last spoke. `abusers` were abusive just then."""
        in_public = {author: person.as_seen_in_public for author, person in people.items()}
        heard = {author: person for author, person in in_public.items() if person.seen}
        # By their order and not their times, since the clock may have been put back.
        latest = next((person.seen for person in reversed(heard.values())), 0.0)
        present = {author for author, person in heard.items() if abs(latest - person.seen) <= _PRESENT_FOR}
        offenders = {
            author
            for author in present
            if author in abusers or heard[author].was_lately_abusive or heard[author].in_disfavour(latest)
        }
        return cls(people, present, offenders)

    @property
    def is_hostile(self) -> bool:
        return 2 * len(self.offenders) > len(self.present)

    def share(self, authors: Set[str | None]) -> float:
        return 1.0 if None in authors else min(1.0, len(authors) / max(len(self.present), 1))

    def among(self, author: str | None) -> int:
        """How many people `author` shares the mood with. A troll does not dilute everyone else's kindness."""
        if author is None:
            return 1
        return max(len(self.present) - (0 if author in self.offenders else len(self.offenders)), 1)

    def emotions(self) -> Iterator[Emotions]:
        """What counts of each person's emotions.

        Abuse counts only while offenders have the room to themselves or outnumber the rest. Beside it only
        an abuser's sorrow counts, so that taunts are not taken for jokes.
        """
        for author, person in self.people.items():
            felt = dict(person.emotions)
            if person.was_lately_abusive:
                felt = {cause: strength for cause, strength in felt.items() if cause in ("abuse", "hurting")}
            if not (self.is_hostile and author in self.present):
                felt.pop("abuse", None)
            yield felt

    def push(self, author: str | None, deltas: Dims) -> Dims:
        """A speaker's push on the slow mood, from the sum of their messages."""
        if author is None:
            return deltas
        person, among = self.people.get(author), self.among(author)
        if person and person.was_lately_abusive:
            deltas = {**deltas, "snark": min(deltas["snark"], 0), "energy": min(deltas["energy"], 0)}
        if among == 1:
            return deltas
        push = {}
        for name, delta in deltas.items():
            held = person.pull.get(name, 0.0) if person else 0.0
            low, high = self._limits(author, name) if person else (0.0, 0.0)
            push[name] = clamp(clamp(delta, -MAX_DELTA, MAX_DELTA) / among, low - held, high - held)
        return push

    def sides(self, pushes: Pushes) -> list[Pushes]:
        """The civil speakers' pushes and the offenders', apart, so that neither cancels the other's roll."""
        offending = {author: push for author, push in pushes.items() if author in self.offenders}
        civil = {author: push for author, push in pushes.items() if author not in offending}
        return [side for side in (civil, offending) if side]

    def refund_excess_influence(self, civil: Set[str | None]) -> tuple["Room", Dims]:
        """The room with every pull inside its limits, and the shifts that this returns to the slow mood.

        `civil` have just spoken without hostility. If they had only an outburst, part of it is forgiven.
        """
        people, refund = dict(self.people), dict.fromkeys(DIMENSIONS, 0.0)
        for author, person in self.people.items():
            if person.pull:
                kept = {n: clamp(person.pull.get(n, 0.0), *self._limits(author, n)) for n in DIMENSIONS}
                public = person.as_seen_in_public
                if author in civil and "abuse" in person.emotions and not public.in_disfavour(public.seen):
                    kept = {name: max(pull, pull * _KEPT_ON_MOVING_ON) for name, pull in kept.items()}
                people[author] = person.with_pull(kept)
                refund = {n: refund[n] + kept[n] - person.pull.get(n, 0.0) for n in DIMENSIONS}
        return self._replace(people=people), refund

    def move(self, dims: Dims, pushes: Pushes, fraction: float) -> tuple[Dims, "Room"]:
        """The slow mood after `fraction` of the pushes, and the room with its pulls brought up to date."""
        moved = {name: shift(dims[name], step * fraction) for name, step in combine(pushes).items()}
        # The cap, and the shrinking of steps near 0 and 1, take the same share from everyone's push.
        granted = {}
        for name in DIMENSIONS:
            asked = sum(push[name] for push in pushes.values())
            granted[name] = clamp((moved[name] - dims[name]) / asked, 0, 1) if asked else fraction
        people = dict(self.people)
        for author, person in self.people.items():
            if push := pushes.get(author):
                pull = {name: person.pull.get(name, 0.0) + granted[name] * push[name] for name in DIMENSIONS}
                people[author] = person.with_pull(pull)
        return moved, self._replace(people=people)

    def _limits(self, author: str, name: str) -> tuple[float, float]:
        among = self.among(author)
        low, high = (-_MOST_DOWN / among, _MOST_UP / among) if among > 1 else (-1.0, 1.0)
        if author not in self.present:
            # Whoever has left takes their coldness with them, and someone unwelcome takes all that they did.
            if self.people[author].as_seen_in_public.regard < 0:
                return 0.0, 0.0
            return (0.0 if name in COLD_DIMENSIONS else low), high
        if among > 1 and not self.is_hostile and (name in COLD_DIMENSIONS or author in self.offenders):
            low = max(low, -_MOST_COLD_AMONG_OTHERS)
        return low, high


def combine(pushes: Pushes) -> dict[str, float]:
    """The beat's deltas: every push summed, and each dimension capped."""
    return {
        name: clamp(sum((push[name] for push in pushes.values()), 0.0), -MAX_DELTA, MAX_DELTA)
        for name in DIMENSIONS
    }
