"""The agent's relationship with each author: slow, bounded and forgiving."""

from collections.abc import Mapping
from typing import NamedTuple

from pulse.base.clock import DAY
from pulse.mood.dimensions import Dims, clamp, remaining

# Keeps the state file quick for a hook to read. Those longest unseen are forgotten first.
MAX_PEOPLE = 500

# A grudge fades in days, and fondness in weeks.
_GRUDGE_HALF_LIFE = 2 * DAY
_FONDNESS_HALF_LIFE = 30 * DAY
# Regard gained or lost for each unit of warmth and agreeableness that a person stirs.
_SENSITIVITY = 0.15
# One outburst is forgiven outright; it takes a few beats of abuse to be treated with reserve.
_MOST_LOST_IN_A_BEAT = 0.07
# Fondness cannot be farmed: however much a person flatters, about this much is earned in a day.
_DAILY_ALLOWANCE = 0.1

# The first row that a regard reaches names it.
_STANDINGS = ((0.45, "close"), (0.2, "friendly"), (-0.15, "neutral"), (-0.45, "wary"), (-1.0, "cool"))


class Person(NamedTuple):
    """`regard` (-1..1) and `earned` (its recent gains) are as they stood when the person was last `seen`.

    `pull` is how far this person has moved the room's mood, and fades as the mood does.
    """

    seen: float
    regard: float = 0.0
    earned: float = 0.0
    pull: Mapping[str, float] = {}

    def regard_at(self, now: float) -> float:
        half_life = _GRUDGE_HALF_LIFE if self.regard < 0 else _FONDNESS_HALF_LIFE
        return self.regard * remaining(now - self.seen, half_life)

    def standing(self, now: float) -> str:
        regard = self.regard_at(now)
        return next(name for least, name in _STANDINGS if regard >= least)

    def in_disfavour(self, now: float) -> bool:
        return self.standing(now) in ("wary", "cool")

    def after(self, deltas: Dims, now: float) -> "Person":
        """This person, having just stirred `deltas`."""
        regard = self.regard_at(now)
        earned = self.earned * remaining(now - self.seen, DAY)
        change = _SENSITIVITY * (deltas["warmth"] + deltas["agreeableness"])
        # Making amends is never rationed; only what goes beyond neutral draws on the allowance.
        amends = clamp(min(change, -regard), 0, _MOST_LOST_IN_A_BEAT)
        change = clamp(change - amends, -_MOST_LOST_IN_A_BEAT, max(_DAILY_ALLOWANCE - earned, 0))
        regard += amends
        if change * regard > 0:
            change *= 1 - abs(regard)
        return Person(now, regard + change, earned + max(change, 0), self.pull)


def meet(people: Mapping[str, Person], sums: Mapping[str | None, Dims], now: float) -> dict[str, Person]:
    """Everyone known, after this beat's speakers have been heard. The most recent come last."""
    known = dict(people)
    for author, deltas in sums.items():
        if author is not None:
            known[author] = known.pop(author, Person(now)).after(deltas, now)
    return dict(list(known.items())[-MAX_PEOPLE:])
