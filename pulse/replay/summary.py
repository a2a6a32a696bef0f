"""What a replay found, and its form as JSON. It holds no message text, arguments or results."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pulse.base.clock import stamp
from pulse.replay import costs
from pulse.replay.costs import Costs, Limit, Place, Turn
from pulse.turn.notices import problem
from pulse.turn.turn import Ruling

# A history may have many thousands of turns.
_TURNS_LISTED = 20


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
            "max_tokens": costs.turn_limit(self.turns),
            "daily_tokens": costs.day_limit(list(self.costs.days.values())),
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
            "schedules": [schedule._asdict() for schedule in costs.schedules(self.turns)],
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
