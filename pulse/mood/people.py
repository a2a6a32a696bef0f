"""The agent's relationship with each author: slow, bounded and forgiving."""

from collections.abc import Mapping
from typing import Annotated, NamedTuple

from pulse.base.clock import DAY, parse_time
from pulse.base.errors import printable
from pulse.base.message import bare_id
from pulse.base.validate import number
from pulse.mood import emotions
from pulse.mood.dimensions import Dims, clamp, remaining

# Keeps the state file quick for a hook to read. As many again are kept who are known only in private.
MAX_PEOPLE = 500
# Discord's longest display name.
_MAX_NAME = 32
_NEGLIGIBLE_PULL = 0.0005

# A grudge fades in days, and fondness in weeks.
_GRUDGE_HALF_LIFE = 2 * DAY
_FONDNESS_HALF_LIFE = 30 * DAY
# Regard gained or lost for each unit of warmth and agreeableness in a person's messages.
_SENSITIVITY = 0.15
# One outburst is forgiven outright; it takes a few beats of abuse to be treated with reserve.
_MOST_LOST_IN_A_BEAT = 0.07
# Fondness cannot be farmed: however much a person flatters, about this much is earned in a day.
_DAILY_ALLOWANCE = 0.1

# Each standing, with the least regard that it takes.
_STANDINGS = ((0.45, "close"), (0.2, "friendly"), (-0.15, "neutral"), (-0.45, "wary"), (-1.0, "cool"))

_Seconds = Annotated[float, parse_time, round]
_Unit = Annotated[float, number(0, 1)]
Signed = Annotated[float, number(-1, 1)]


class Relationship(NamedTuple):
    """The fields of a `Person` that their words change."""

    seen: _Seconds = 0.0
    regard: Signed = 0.0
    earned: _Unit = 0.0


_NEVER_MET = Relationship()


class Person(NamedTuple):
    seen: float = 0.0
    regard: float = 0.0
    """From -1 to 1, as it stood when the person was last `seen`."""
    earned: float = 0.0
    """The regard gained lately, which counts against the daily allowance."""
    pull: Mapping[str, float] = {}
    """How far this person has moved the slow mood. It fades as that does."""
    emotions: Mapping[str, float] = {}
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

    def regard_at(self, now: float) -> float:
        half_life = _GRUDGE_HALF_LIFE if self.regard < 0 else _FONDNESS_HALF_LIFE
        return self.regard * remaining(now - self.seen, half_life)

    def standing(self, now: float) -> str:
        regard = self.regard_at(now)
        return next(name for least, name in _STANDINGS if regard >= least)

    def in_disfavour(self, now: float) -> bool:
        return self.standing(now) in ("wary", "cool")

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
        return person._replace(emotions=emotions.fade(self.emotions, emotions_kept))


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
        if person.in_public:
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
