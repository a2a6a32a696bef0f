"""What a replay found: stalls, the cost of each turn and day, and limits that would spare normal work.

It holds no message text, arguments or results.
"""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

from pulse.base.clock import stamp
from pulse.turn.notices import problem
from pulse.turn.turn import Ruling

# A history may have many thousands of turns.
_TURNS_LISTED = 20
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


class Stall:
    """A run that would have been warned, and perhaps then halted.

    `ruling`, `call`, `at` and what came `_after` are of its halt, or else of its first warning. The
    `stalled_` figures count from whichever came first. Both count up to the end of the run.
    """

    def __init__(self, place: Place, ruling: Ruling, call: int, at: float | None) -> None:
        self.place, self.ruling, self.call, self.at = place, ruling, call, at
        self.warned_at_call = call if ruling.action == "warn" else None
        self.calls_after = self.tokens_after = 0
        self.stalled_calls = self.stalled_tokens = self.stalled_seconds = 0
        self._began = at

    def halt(self, ruling: Ruling, call: int, at: float | None) -> None:
        self.ruling, self.call, self.at = ruling, call, at
        self.calls_after = self.tokens_after = 0

    def add(self, at: float | None, calls: int, tokens: int) -> None:
        self.calls_after += calls
        self.tokens_after += tokens
        self.stalled_calls += calls
        self.stalled_tokens += tokens
        if at and self._began:
            self.stalled_seconds = max(self.stalled_seconds, round(at - self._began))

    def to_json(self) -> dict[str, Any]:
        return {
            "action": self.ruling.action,
            "at": _stamp(self.at),
            **self.place._asdict(),
            "tool": self.ruling.tool,
            "cause": self.ruling.cause,
            "problem": problem(self.ruling.cause),
            "call": self.call,
            "warned_at_call": self.warned_at_call,
            "calls_after": self.calls_after,
            "tokens_after": self.tokens_after,
            "stalled_calls": self.stalled_calls,
            "stalled_tokens": self.stalled_tokens,
            "stalled_seconds": self.stalled_seconds,
        }


@dataclass
class Summary:
    conversations: Counter[str] = field(default_factory=Counter)
    """By host."""
    calls: int = 0
    tokens: int = 0
    damaged_lines: int = 0
    unreadable: list[str] = field(default_factory=list)
    """A line for each file that could not be read."""
    skipped: list[str] = field(default_factory=list)
    """The files that are named like transcripts, and are in no form that we know."""
    stalls: dict[Hashable, Stall] = field(default_factory=dict)
    """By the key of the call at which each was first flagged, which a fork repeats."""
    costs: Costs = field(default_factory=Costs)

    @cached_property
    def turns(self) -> list[Turn]:
        return self.costs.turns()

    def limits(self) -> dict[str, Limit | None]:
        """By the name of the setting. None where the transcripts give no tokens."""
        return {
            "max_tokens": _turn_limit(self.turns),
            "daily_tokens": _day_limit(list(self.costs.days.values())),
        }

    def runs(self, action: str) -> list[Stall]:
        """Oldest first."""
        runs = (run for run in self.stalls.values() if run.ruling.action == action)
        return sorted(runs, key=lambda run: run.at or 0)

    def to_json(self) -> dict[str, Any]:
        halts = self.runs("halt")
        return {
            "conversations": self.conversations.total(),
            "hosts": dict(self.conversations),
            "turns": len(self.turns),
            "calls": self.calls,
            "tokens": self.tokens,
            "calls_after_halts": sum(run.calls_after for run in halts),
            "tokens_after_halts": sum(run.tokens_after for run in halts),
            "halts": [run.to_json() for run in halts],
            "warnings": [run.to_json() for run in self.runs("warn")],
            "costliest_turns": [_turn_to_json(turn) for turn in self.turns[:_TURNS_LISTED]],
            "schedules": [schedule._asdict() for schedule in schedules(self.turns)],
            "limits": {name: limit and limit._asdict() for name, limit in self.limits().items()},
            "damaged_lines": self.damaged_lines,
            "unreadable": self.unreadable,
            "skipped": self.skipped,
        }


def _turn_to_json(turn: Turn) -> dict[str, Any]:
    return {
        "at": _stamp(turn.at),
        **turn.place._asdict(),
        "scheduled": turn.scheduled,
        "sub_agents": len(turn.sub_agents),
        "calls": turn.calls,
        "tokens": turn.tokens,
        "stalled_tokens": turn.stalled_tokens,
    }


def _stamp(at: float | None) -> str | None:
    return None if at is None else stamp(at)


def schedules(turns: Iterable[Turn]) -> list[Schedule]:
    """Costliest first."""
    found = [
        Schedule(host, name, len(runs), sum(run.calls for run in runs), sum(run.tokens for run in runs))
        for (host, name), runs in _by_kind(turns).items()
        if name is not None
    ]
    return sorted(found, key=lambda schedule: (schedule.tokens, schedule.calls), reverse=True)


def _turn_limit(turns: list[Turn]) -> Limit | None:
    """Each kind of turn has its own normal, so that many small heartbeats do not set a person's limit."""
    return _limit(max(map(_normal, _by_kind(turns).values()), default=0), turns)


def _day_limit(days: list[Spent]) -> Limit | None:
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
