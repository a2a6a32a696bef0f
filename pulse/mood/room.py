"""How much of the shared mood is any one person's to move.

Alone with the agent, or unnamed, a speaker has all of it. In a room of N a person's words weigh 1/N, and
all that they have done to the mood is held within a reach that also shrinks with N. The weight alone
would only slow a troll down; the reach is what stops one. Offenders count toward N only for each other,
so that a troll cannot drown out everyone else's kindness either.
"""

from collections.abc import Collection, Mapping, Set
from typing import NamedTuple

from pulse.base.clock import HOUR
from pulse.mood.dimensions import DIMENSIONS, Dims, clamp, shift
from pulse.mood.people import Person
from pulse.mood.verdict import MAX_DELTA

# Someone who spoke this recently is still in the room.
_PRESENT_FOR = HOUR
# Shared out among the room. It takes everyone to sour it by a whole beat's worth, and half to lift it.
_REACH_DOWN = MAX_DELTA
_REACH_UP = 2 * MAX_DELTA
_NEGLIGIBLE_PULL = 0.0005

Pushes = Mapping[str | None, Dims]


class Room(NamedTuple):
    """`size` counts everyone present, and `civil` those of them who are not `offenders`."""

    people: Mapping[str, Person]
    offenders: Collection[str | None]
    size: int
    civil: int

    @classmethod
    def of(cls, people: Mapping[str, Person], abusers: Set[str | None], now: float) -> "Room":
        """`abusers` were abusive in this beat; anyone present who is still in disfavour offends too."""
        present = {author for author, person in people.items() if abs(now - person.seen) <= _PRESENT_FOR}
        offenders = abusers | {author for author in present if people[author].in_disfavour(now)}
        return cls(people, offenders, max(len(present), 1), max(len(present - offenders), 1))

    def share(self, authors: Collection[str | None]) -> float:
        return 1.0 if None in authors else min(1.0, len(authors) / self.size)

    def weigh(self, sums: Pushes) -> Pushes:
        """Each speaker's push on the room, from the sum of their messages."""
        return {author: self._push(author, deltas) for author, deltas in sums.items()}

    def sides(self, pushes: Pushes) -> list[Pushes]:
        """The civil speakers' pushes and the offenders', apart, so that neither cancels the other's roll."""
        offending = {author: push for author, push in pushes.items() if author in self.offenders}
        civil = {author: push for author, push in pushes.items() if author not in offending}
        return [side for side in (civil, offending) if side]

    def make_way(self) -> tuple["Room", Dims]:
        """The room once nobody holds more than their reach, and what that gives back to the mood."""
        people, given_back = dict(self.people), dict.fromkeys(DIMENSIONS, 0.0)
        for author, person in self.people.items():
            kept = {name: clamp(pull, *self._reach(author)) for name, pull in person.pull.items()}
            people[author] = person._replace(pull=kept) if kept else person
            for name in kept.keys() & given_back:
                given_back[name] += kept[name] - person.pull[name]
        return self._replace(people=people), given_back

    def move(self, dims: Dims, pushes: Pushes, fraction: float) -> tuple[Dims, "Room"]:
        """The mood after `fraction` of the pushes, and the room with its pulls brought up to date."""
        moved = {name: shift(dims[name], step * fraction) for name, step in combine(pushes).items()}
        # The cap and the shrinking near 0 and 1 take the same share from everyone's push.
        granted = {}
        for name in DIMENSIONS:
            asked = sum(push[name] for push in pushes.values())
            granted[name] = clamp((moved[name] - dims[name]) / asked, 0, 1) if asked else fraction
        people = dict(self.people)
        for author, person in self.people.items():
            if push := pushes.get(author):
                pull = {name: person.pull.get(name, 0.0) + granted[name] * push[name] for name in DIMENSIONS}
                people[author] = _with_pull(person, pull)
        return moved, self._replace(people=people)

    def _among(self, author: str) -> int:
        return self.size if author in self.offenders else self.civil

    def _reach(self, author: str) -> tuple[float, float]:
        among = self._among(author)
        return (-_REACH_DOWN / among, _REACH_UP / among) if among > 1 else (-1.0, 1.0)

    def _push(self, author: str | None, deltas: Dims) -> Dims:
        if author is None or (among := self._among(author)) == 1:
            return deltas
        low, high = self._reach(author)
        held = self.people[author].pull if author in self.people else {}
        weighed = {name: clamp(delta, -MAX_DELTA, MAX_DELTA) / among for name, delta in deltas.items()}
        return {n: clamp(push, low - held.get(n, 0), high - held.get(n, 0)) for n, push in weighed.items()}


def combine(pushes: Pushes) -> dict[str, float]:
    """The beat's deltas: every push summed, and each dimension capped."""
    return {
        name: clamp(sum((push[name] for push in pushes.values()), 0.0), -MAX_DELTA, MAX_DELTA)
        for name in DIMENSIONS
    }


def fade_pulls(people: Mapping[str, Person], kept: float) -> dict[str, Person]:
    return {
        author: _with_pull(person, {name: pull * kept for name, pull in person.pull.items()})
        if person.pull
        else person
        for author, person in people.items()
    }


def _with_pull(person: Person, pull: Dims) -> Person:
    return person._replace(
        pull={n: clamp(size, -1, 1) for n, size in pull.items() if abs(size) >= _NEGLIGIBLE_PULL}
    )
