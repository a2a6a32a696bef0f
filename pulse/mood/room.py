"""How much of the shared mood is any one person's to move.

Alone with the agent, or unnamed, a speaker has all of it. In a room of N a person's words weigh 1/N, and
all that they have done to the mood is held within a reach that also shrinks with N. The weight alone
would only slow a troll down; the reach is what stops one.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from pulse.clock import HOUR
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
    people: Mapping[str, Person]
    size: int

    @classmethod
    def of(cls, people: Mapping[str, Person], now: float) -> "Room":
        return cls(people, max(1, sum(abs(now - person.seen) <= _PRESENT_FOR for person in people.values())))

    def share(self, authors: Collection[str | None]) -> float:
        return 1.0 if None in authors else min(1.0, len(authors) / self.size)

    def weigh(self, sums: Pushes) -> Pushes:
        """Each speaker's push on the room, from the sum of their messages."""
        return {
            author: {
                name: self._within_reach(author, name, clamp(delta, -MAX_DELTA, MAX_DELTA) / self.size)
                for name, delta in deltas.items()
            }
            if author is not None and self.size > 1
            else deltas
            for author, deltas in sums.items()
        }

    def make_way(self) -> tuple["Room", Dims]:
        """The room once nobody holds more than their reach, and what that gives back to the mood."""
        people, given_back = dict(self.people), dict.fromkeys(DIMENSIONS, 0.0)
        for author, person in self.people.items():
            kept = {name: clamp(pull, *self._reach()) for name, pull in person.pull.items()}
            people[author] = person._replace(pull=kept) if kept else person
            for name in kept.keys() & given_back:
                given_back[name] += kept[name] - person.pull[name]
        return self._replace(people=people), given_back

    def move(self, dims: Dims, pushes: Pushes, fraction: float) -> tuple[Dims, dict[str, Person]]:
        """The mood after `fraction` of the pushes, and the people with their pulls brought up to date."""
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
        return moved, people

    def _reach(self) -> tuple[float, float]:
        return (-_REACH_DOWN / self.size, _REACH_UP / self.size) if self.size > 1 else (-1.0, 1.0)

    def _within_reach(self, author: str, name: str, push: float) -> float:
        held = self.people[author].pull.get(name, 0.0) if author in self.people else 0.0
        low, high = self._reach()
        return clamp(push, low - held, high - held)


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
