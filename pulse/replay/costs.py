"""What each turn, schedule and day cost, and the limits that would have spared the normal ones."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

# Normal work is all but the costliest hundredth, so with under a hundred turns or days it is all of them.
_NORMAL_SHARE = 0.99
# A limit leaves this much room above normal work, since the future holds larger tasks than the past.
_HEADROOM = 2


class Place(NamedTuple):
    """Where the owner finds a conversation."""

    host: str
    conversation: str
    session: str
    sub_agent: bool
    path: str


@dataclass
class Spent:
    calls: int = 0
    tokens: int = 0
    stalled_tokens: int = 0
    """Those of `tokens` that came after a warning."""

    def add(self, calls: int, tokens: int, stalled_tokens: int) -> None:
        self.calls += calls
        self.tokens += tokens
        self.stalled_tokens += stalled_tokens


class Turn(Spent):
    """The work on one message or one run of a schedule."""

    def __init__(self, place: Place, at: float | None, scheduled: bool) -> None:
        super().__init__()
        self.place, self.at, self.scheduled = place, at, scheduled
        self.sub_agents: set[str] = set()


class Schedule(NamedTuple):
    host: str
    conversation: str
    turns: int
    calls: int
    tokens: int


class Limit(NamedTuple):
    """A limit on the tokens of a turn or a day, and what it would have done."""

    limit: int
    of: int
    stopped: int
    stopped_stalls: int
    """Those of `stopped` that held a stall."""
    tokens_over: int


class Costs:
    """Conversations are known here by `Conversation.name`."""

    def __init__(self) -> None:
        self.parents: dict[str, str] = {}
        """The conversation that began each sub-agent."""
        self.days: defaultdict[date, Spent] = defaultdict(Spent)
        self._turns: defaultdict[str, list[Turn]] = defaultdict(list)
        self._by_key: dict[int, Turn] = {}

    def begin(self, conversation: str, turn: Turn, key: Hashable) -> Turn:
        """Returns the turn to add to, which for a copy of another conversation's turn is that one."""
        first = turn if key is None else self._by_key.setdefault(hash(key), turn)
        turn = turn if first.place is turn.place else first
        self._turns[conversation].append(turn)
        return turn

    def add(self, turn: Turn, at: float, calls: int, tokens: int, *, stalled: bool) -> None:
        turn.add(calls, tokens, tokens * stalled)
        if at and tokens:
            self.days[date.fromtimestamp(at)].add(calls, tokens, tokens * stalled)

    def turns(self) -> list[Turn]:
        """Costliest first, each with its sub-agents. Call it once, when all is read."""
        for turns in self._turns.values():
            turns.sort(key=_start)
        own: dict[int, Turn] = {}
        for conversation, turns in self._turns.items():
            for turn in turns:
                if (owner := self._owner(conversation, turn)) is turn:
                    own[id(turn)] = turn
                elif turn.calls or turn.tokens:
                    owner.add(turn.calls, turn.tokens, turn.stalled_tokens)
                    owner.sub_agents.add(conversation)
                    turn.calls = turn.tokens = turn.stalled_tokens = 0
        worked = (turn for turn in own.values() if turn.calls or turn.tokens)
        return sorted(worked, key=lambda turn: (turn.tokens, turn.calls), reverse=True)

    def _owner(self, conversation: str, turn: Turn) -> Turn:
        """For a sub-agent's turn, the one that was under way in its topmost parent. Else the turn itself."""
        passed = {conversation}
        while (conversation := self.parents.get(conversation, "")) and conversation not in passed:
            passed.add(conversation)
            turns = self._turns.get(conversation, [])
            if earlier := bisect_right(turns, _start(turn), key=_start):
                turn = turns[earlier - 1]
        return turn


def schedules(turns: Iterable[Turn]) -> list[Schedule]:
    """Costliest first."""
    found = [
        Schedule(host, name, len(runs), sum(run.calls for run in runs), sum(run.tokens for run in runs))
        for (host, name), runs in _by_kind(turns).items()
        if name is not None
    ]
    return sorted(found, key=lambda schedule: (schedule.tokens, schedule.calls), reverse=True)


def turn_limit(turns: list[Turn]) -> Limit | None:
    """Each kind of turn has its own normal, so that many small heartbeats do not set a person's limit."""
    return _limit(max(map(_normal, _by_kind(turns).values()), default=0), turns)


def day_limit(days: list[Spent]) -> Limit | None:
    return _limit(_normal(days), days)


def _by_kind(turns: Iterable[Turn]) -> dict[tuple[str, str | None], list[Turn]]:
    """By host and schedule, which is None for the turns that no schedule began."""
    kinds = defaultdict(list)
    for turn in turns:
        kinds[turn.place.host, turn.place.conversation if turn.scheduled else None].append(turn)
    return kinds


def _normal(work: Iterable[Spent]) -> int:
    amounts = sorted(spent.tokens - spent.stalled_tokens for spent in work)
    return amounts[math.ceil(_NORMAL_SHARE * len(amounts)) - 1] if amounts else 0


def _limit(normal: int, work: Iterable[Spent]) -> Limit | None:
    if not normal:
        return None
    step = 10 ** max(len(str(normal)) - 2, 0)  # Rounds up to a figure that is easy to type.
    limit = math.ceil(normal * _HEADROOM / step) * step
    counted = [spent for spent in work if spent.tokens]
    over = [spent for spent in counted if spent.tokens > limit]
    stalls = sum(spent.stalled_tokens > 0 for spent in over)
    return Limit(limit, len(counted), len(over), stalls, sum(spent.tokens - limit for spent in over))


def _start(turn: Turn) -> float:
    return turn.at or 0
