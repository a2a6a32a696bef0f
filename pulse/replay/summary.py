"""What a replay found, as JSON and as text for a person. Neither holds message text, arguments or results."""

import time
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

from pulse.base.clock import stamp
from pulse.base.errors import printable
from pulse.turn.notices import problem

# Enough to see what the warnings are like. All halts are shown, and `--json` has everything.
_WARNINGS_SHOWN = 10
_TITLE_WIDTH = 60


@dataclass
class FlaggedRun:
    """A run that would have been warned, and perhaps then halted."""

    action: str
    """`warn` or `halt`. The fields below are those of the halt, or else of the first warning."""
    at: float | None
    host: str
    conversation: str
    session: str
    sub_agent: bool
    path: str
    tool: str | None
    """None if its name is not a short identifier."""
    cause: str
    call: int
    """Counted from the start of the run."""
    warned_at_call: int | None
    key: Hashable
    """Stands for the call at which it was first flagged. A forked session's transcript repeats that call."""
    calls_after: int = 0
    """Up to the end of the run."""
    tokens_after: int = 0

    def to_json(self) -> dict[str, Any]:
        at = None if self.at is None else stamp(self.at)
        fields = {name: value for name, value in vars(self).items() if name != "key"}
        return {**fields, "at": at, "problem": problem(self.cause)}


@dataclass
class Summary:
    conversations: Counter[str] = field(default_factory=Counter)
    """By host."""
    calls: int = 0
    tokens: int = 0
    damaged_lines: int = 0
    unreadable: list[str] = field(default_factory=list)
    """A line for each file that could not be read."""
    flagged: dict[Hashable, FlaggedRun] = field(default_factory=dict)

    def add(self, run: FlaggedRun) -> None:
        """A halt takes the place of its run's warning. A copy of a halted run is left out."""
        if run.key not in self.flagged or self.flagged[run.key].action == "warn":
            self.flagged[run.key] = run

    def runs(self, action: str) -> list[FlaggedRun]:
        """Oldest first."""
        return sorted(
            (run for run in self.flagged.values() if run.action == action), key=lambda run: run.at or 0
        )

    def to_json(self) -> dict[str, Any]:
        halts = self.runs("halt")
        return {
            "conversations": self.conversations.total(),
            "hosts": dict(self.conversations),
            "calls": self.calls,
            "tokens": self.tokens,
            "calls_after_halts": sum(run.calls_after for run in halts),
            "tokens_after_halts": sum(run.tokens_after for run in halts),
            "halts": [run.to_json() for run in halts],
            "warnings": [run.to_json() for run in self.runs("warn")],
            "damaged_lines": self.damaged_lines,
            "unreadable": self.unreadable,
        }

    def to_text(self) -> str:
        halts, warnings = self.runs("halt"), self.runs("warn")
        hosts = ", ".join(f"{host} {count:,}" for host, count in self.conversations.most_common())
        conversations = _count(self.conversations.total(), "conversation")
        read = f"Replayed {_count(self.calls, 'tool call')} in {conversations}"
        parts = [f"{read} ({hosts})." if hosts else f"{read}."]
        if halts:
            parts += [f"Pulse would have halted {_count(len(halts), 'run')}:", *map(_describe, halts)]
        if warnings:
            lead = "It would also have warned" if halts else "Pulse would have halted nothing, and warned"
            shown = f"; the latest {_WARNINGS_SHOWN} are" if len(warnings) > _WARNINGS_SHOWN else ""
            parts += [
                f"{lead} {_count(len(warnings), 'run')}{shown}:",
                *map(_describe, warnings[-_WARNINGS_SHOWN:]),
            ]
        if not self.flagged:
            parts.append("Pulse would have warned of nothing and halted nothing.")
        return "\n\n".join([*parts, "\n".join(self._closing(halts))])

    def _closing(self, halts: list[FlaggedRun]) -> list[str]:
        lines = []
        if calls := sum(run.calls_after for run in halts):
            spent = _spent(calls, sum(run.tokens_after for run in halts))
            lines.append(f"In all, {spent} came after a point where Pulse would have stopped the agent.")
        if self.damaged_lines:
            lines.append(f"Skipped {_count(self.damaged_lines, 'damaged line')}.")
        lines += [f"Could not read {printable(why)}" for why in self.unreadable]
        host = next(
            (f"pulse install {host}" for host, _ in self.conversations.most_common()), "pulse install"
        )
        return [*lines, f"Nothing was changed. To have Pulse do this as it happens: {host}"]


def _describe(run: FlaggedRun) -> str:
    when = "(no date)" if run.at is None else time.strftime("%Y-%m-%d %H:%M", time.localtime(run.at))
    whose = "a sub-agent of " * run.sub_agent
    steps = [f"warned at call {run.warned_at_call}"] if run.warned_at_call else []
    steps += [f"halted at call {run.call}"] if run.action == "halt" else []
    after = (
        f"It went on for {_spent(run.calls_after, run.tokens_after)}."
        if run.calls_after
        else "It ended there."
    )
    return (
        f"  {when}  {_short(run.conversation)}  ({whose}{run.host} {_short(run.session)})\n"
        f"    {run.tool or 'A tool'}: {problem(run.cause)}.\n"
        f"    {', '.join(steps).capitalize()}. {after}"
    )


def _spent(calls: int, tokens: int) -> str:
    return _count(calls, "call") + (f" and {_count(tokens, 'token')}" if tokens else "")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _short(name: str) -> str:
    return printable(name[:_TITLE_WIDTH])
