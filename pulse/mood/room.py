"""Limits how far any one person can move the shared mood.

Alone with the agent, or unnamed, a speaker has all of it. In a room of N, a person's words weigh 1/N in the
slow mood. That alone would only slow a troll down, so there is also a limit on their `pull`: the sum of all
that they have done to it. Whatever is over the limit is refunded when other people speak.
"""

from collections.abc import Iterator, Mapping, Set
from typing import NamedTuple

from pulse.base.clock import HOUR
from pulse.mood.dimensions import DIMENSIONS, Dims, clamp, shift
from pulse.mood.people import Person
from pulse.mood.verdict import MAX_DELTA

# Someone whose abuse is still felt this strongly is an offender. One insult stays above it for two hours.
OFFENDING = 0.3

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

Pushes = Mapping[str | None, Dims]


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
            if author in abusers or _lately_abusive(heard[author]) or heard[author].in_disfavour(latest)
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

    def emotions(self) -> Iterator[Mapping[str, float]]:
        """What counts of each person's emotions.

        Abuse counts only while offenders have the room to themselves or outnumber the rest. Beside it only
        an abuser's sorrow counts, so that taunts are not taken for jokes.
        """
        for author, person in self.people.items():
            abuse_counts = self.is_hostile and author in self.present
            yield {
                cause: strength
                for cause, strength in person.emotions.items()
                if (abuse_counts if cause == "abuse" else cause == "hurting" or not _lately_abusive(person))
            }

    def weigh(self, sums: Pushes) -> Pushes:
        """Each speaker's push on the slow mood, from the sum of their messages."""
        return {author: self._push(author, deltas) for author, deltas in sums.items()}

    def sides(self, pushes: Pushes) -> list[Pushes]:
        """The civil speakers' pushes and the offenders', apart, so that neither cancels the other's roll."""
        offending = {author: push for author, push in pushes.items() if author in self.offenders}
        civil = {author: push for author, push in pushes.items() if author not in offending}
        return [side for side in (civil, offending) if side]

    def refund_excess_influence(self, civil: Set[str | None] = frozenset()) -> tuple["Room", Dims]:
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

    def _push(self, author: str | None, deltas: Dims) -> Dims:
        if author is None:
            return deltas
        person, among = self.people.get(author), self.among(author)
        if person and _lately_abusive(person):
            deltas = {**deltas, "snark": min(deltas["snark"], 0), "energy": min(deltas["energy"], 0)}
        if among == 1:
            return deltas
        push = {}
        for name, delta in deltas.items():
            held = person.pull.get(name, 0.0) if person else 0.0
            low, high = self._limits(author, name) if person else (0.0, 0.0)
            push[name] = clamp(clamp(delta, -MAX_DELTA, MAX_DELTA) / among, low - held, high - held)
        return push


def combine(pushes: Pushes) -> dict[str, float]:
    """The beat's deltas: every push summed, and each dimension capped."""
    return {
        name: clamp(sum((push[name] for push in pushes.values()), 0.0), -MAX_DELTA, MAX_DELTA)
        for name in DIMENSIONS
    }


def _lately_abusive(person: Person) -> bool:
    return person.emotions.get("abuse", 0.0) >= OFFENDING
