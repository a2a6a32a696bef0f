"""What a replay finds, and its sums: stalls, costs, and limits that would spare normal work."""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import asdict, dataclass
from datetime import date
from itertools import chain
from typing import Any, NamedTuple

from pulse.base.clock import stamp
from pulse.turn.notices import Ruling, problem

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


@dataclass(frozen=True)
class Cost:
    calls: int = 0
    tokens: int = 0
    stalled_tokens: int = 0
    """Those that came after a warning or a halt."""

    def __add__(self, other: "Cost") -> "Cost":
        stalled_tokens = self.stalled_tokens + other.stalled_tokens
        return Cost(self.calls + other.calls, self.tokens + other.tokens, stalled_tokens)


@dataclass(eq=False)
class Turn:
    """The work on one message or one run of a schedule. `at` is 0 if it is not known."""

    place: Place
    name: str
    """The `Conversation.name` in which it was first read."""
    at: float
    scheduled: bool
    cost: Cost = Cost()


@dataclass
class Flag:
    """A run's first warning, or its halt. A stall is a list of either, or of both."""

    place: Place
    ruling: Ruling
    call: int
    at: float
    after: Cost = Cost()
    """All that followed, up to the end of the run."""
    seconds_after: float = 0


class Findings:
    """It holds no text of any conversation. Conversations are known here by `Conversation.name`."""

    def __init__(self) -> None:
        self.conversations_by_host: Counter[str] = Counter()
        self.calls = self.damaged_lines = 0
        self.turns: defaultdict[str, list[Turn]] = defaultdict(list)
        self.parents: dict[str, str] = {}
        self.days: defaultdict[date, Cost] = defaultdict(Cost)
        # A line for each file that could not be read, and those that are in no form that we know.
        self.unreadable: list[str] = []
        self.skipped: list[str] = []
        # By an entry's key, which a fork repeats: where it was read, and the turn or stall that it began.
        self.places: dict[Hashable, Place] = {}
        self.first_turns: dict[Hashable, Turn] = {}
        self.stalls: dict[Hashable, list[Flag]] = {}


def summarise(found: Findings) -> dict[str, Any]:
    """What `pulse govern replay --json` prints. Stalls come oldest first, and the rest costliest first."""
    stalls = [_stall_json(flags) for flags in sorted(found.stalls.values(), key=lambda flags: flags[-1].at)]
    halts = [stall for stall in stalls if stall["action"] == "halt"]
    parts = _parts_of_turns(found)
    costs = {turn: sum((part.cost for part in parts[turn]), Cost()) for turn in parts}
    turns = sorted(costs, key=lambda turn: (costs[turn].tokens, costs[turn].calls), reverse=True)
    # By host and schedule, which is None for the turns that no schedule began.
    kinds = defaultdict(list)
    for turn in turns:
        kinds[turn.place.host, turn.place.conversation if turn.scheduled else None].append(costs[turn])
    schedules = [_schedule_json(host, name, runs) for (host, name), runs in kinds.items() if name is not None]
    return {
        "conversations": found.conversations_by_host.total(),
        "hosts": dict(found.conversations_by_host),
        "turns": len(turns),
        "calls": found.calls,
        "tokens": sum(cost.tokens for cost in costs.values()),
        "calls_after_halts": sum(halt["calls_after"] for halt in halts),
        "tokens_after_halts": sum(halt["tokens_after"] for halt in halts),
        "halts": halts,
        "warnings": [stall for stall in stalls if stall["action"] == "warn"],
        "costliest_turns": [_turn_json(turn, parts[turn], costs[turn]) for turn in turns[:_TURNS_LISTED]],
        "schedules": sorted(schedules, key=lambda one: (one["tokens"], one["calls"]), reverse=True),
        "limits": {"max_tokens": _limit(*kinds.values()), "daily_tokens": _limit([*found.days.values()])},
        "damaged_lines": found.damaged_lines,
        "unreadable": found.unreadable,
        "skipped": found.skipped,
    }


def _parts_of_turns(found: Findings) -> dict[Turn, list[Turn]]:
    """A sub-agent's turn is a part of the one that was under way in its topmost parent."""
    for turns in found.turns.values():
        turns.sort(key=lambda turn: turn.at)
    parts = defaultdict(list)
    for turn in dict.fromkeys(chain(*found.turns.values())):  # A fork lists its original's turns again.
        if turn.cost != Cost():
            parts[_owner(turn, found)].append(turn)
    return parts


def _owner(turn: Turn, found: Findings) -> Turn:
    name, passed = turn.name, {turn.name}
    while (name := found.parents.get(name, "")) and name not in passed:
        passed.add(name)
        turns = found.turns.get(name, [])
        if earlier := bisect_right(turns, turn.at, key=lambda turn: turn.at):
            turn = turns[earlier - 1]
    return turn


def _stall_json(flags: Sequence[Flag]) -> dict[str, Any]:
    first, last = flags[0], flags[-1]
    return {
        "action": last.ruling.action,
        "at": stamp(last.at) if last.at else None,
        **first.place._asdict(),
        "tool": last.ruling.tool,
        "cause": last.ruling.cause,
        "problem": problem(last.ruling.cause),
        "call": last.call,
        "warned_at_call": first.call if first.ruling.action == "warn" else None,
        "calls_after": last.after.calls,
        "tokens_after": last.after.tokens,
        "stalled_calls": first.after.calls,
        "stalled_tokens": first.after.tokens,
        "stalled_seconds": round(first.seconds_after) if first.at else 0,
    }


def _turn_json(turn: Turn, parts: Sequence[Turn], cost: Cost) -> dict[str, Any]:
    return {
        "at": stamp(turn.at) if turn.at else None,
        **turn.place._asdict(),
        "scheduled": turn.scheduled,
        "sub_agents": len({part.name for part in parts if part is not turn}),
        **asdict(cost),
    }


def _schedule_json(host: str, name: str, turns: Sequence[Cost]) -> dict[str, Any]:
    calls, tokens = sum(turn.calls for turn in turns), sum(turn.tokens for turn in turns)
    return {"host": host, "conversation": name, "turns": len(turns), "calls": calls, "tokens": tokens}


def _limit(*kinds: Sequence[Cost]) -> dict[str, int] | None:
    """A limit on the tokens of a turn or a day, and what it would have done. None if there are no tokens.

    Each kind of work has its own normal, so that many small heartbeats do not set a person's limit.
    """
    normal = max(map(_normal, kinds), default=0)
    if not normal:
        return None
    unit = 10 ** max(len(str(normal)) - 2, 0)  # Rounds up to a figure that is easy to type.
    limit = math.ceil(normal * _HEADROOM / unit) * unit
    counted = [cost for costs in kinds for cost in costs if cost.tokens]
    over = [cost for cost in counted if cost.tokens > limit]
    return {
        "limit": limit,
        "of": len(counted),
        "stopped": len(over),
        "stopped_stalls": sum(cost.stalled_tokens > 0 for cost in over),
        "tokens_over": sum(cost.tokens - limit for cost in over),
    }


def _normal(costs: Sequence[Cost]) -> int:
    amounts = sorted(cost.tokens - cost.stalled_tokens for cost in costs)
    return amounts[math.ceil(_NORMAL_SHARE * len(amounts)) - 1] if amounts else 0
