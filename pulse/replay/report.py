"""What a replay found, as text for a person."""

import time
from collections.abc import Iterator

from pulse.base.errors import printable
from pulse.replay.summary import Limit, Place, Stall, Summary, Turn, schedules
from pulse.turn.notices import problem

# Enough to see what each list is like, on about one screen. `--json` has more.
_STALLS_SHOWN, _COSTS_SHOWN = 5, 3
_TITLE_WIDTH = 60
_LIMITED = {"max_tokens": "turn", "daily_tokens": "day"}


def report(summary: Summary) -> str:
    hosts = ", ".join(f"{host} {count:,}" for host, count in summary.conversations.most_common())
    conversations = _count(summary.conversations.total(), "conversation")
    read = f"Replayed {_count(summary.calls, 'tool call')} in {conversations}"
    opening = f"{read} ({hosts})." if hosts else f"{read}."
    sections = (_turns(summary), _schedules(summary), _limits(summary), _closing(summary))
    return "\n\n".join(filter(None, [opening, *_stalls(summary), *map("\n".join, sections)]))


def _stalls(summary: Summary) -> Iterator[str]:
    halts, warnings = summary.runs("halt"), summary.runs("warn")
    if not summary.stalls:
        yield "No run stalled: Pulse would have warned of nothing and halted nothing."
    also = "It would also have warned" if halts else "Pulse would have halted nothing, and warned"
    for lead, runs in (("Pulse would have halted", halts), (also, warnings)):
        if runs:
            some = f"; the costliest {_STALLS_SHOWN} are" if len(runs) > _STALLS_SHOWN else ""
            yield f"{lead} {_count(len(runs), 'run')}{some}:"
            runs.sort(key=lambda run: (run.stalled_tokens, run.stalled_calls), reverse=True)
            yield from map(_describe, runs[:_STALLS_SHOWN])
    if calls := sum(run.stalled_calls for run in halts + warnings):
        tokens = sum(run.stalled_tokens for run in halts + warnings)
        total = f"In all, {_spent(calls, tokens)} came after a warning"
        if stopped := sum(run.calls_after for run in halts):
            total += f", and {_spent(stopped, sum(run.tokens_after for run in halts))} after a halt"
        yield f"{total}."


def _describe(run: Stall) -> str:
    steps = [f"warned at call {run.warned_at_call}"] if run.warned_at_call else []
    steps += [f"halted at call {run.call}"] if run.ruling.action == "halt" else []
    after = "It ended there."
    if run.stalled_calls:
        minutes = round(run.stalled_seconds / 60)
        lasted = f", over {_count(minutes, 'minute')}" if minutes else ""
        since = " after the warning" if len(steps) == 2 else ""
        after = f"It went on for {_spent(run.stalled_calls, run.stalled_tokens)}{since}{lasted}."
    return (
        f"  {_where(run.place, run.at)}\n"
        f"    {run.ruling.tool or 'A tool'}: {problem(run.ruling.cause)}.\n"
        f"    {', '.join(steps).capitalize()}. {after}"
    )


def _turns(summary: Summary) -> Iterator[str]:
    if summary.tokens:
        yield f"{_count(len(summary.turns), 'turn')} took {_count(summary.tokens, 'token')}. The costliest:"
        for turn in summary.turns[:_COSTS_SHOWN]:
            yield f"  {_where(turn.place, turn.at)}\n    {_cost(turn)}."


def _cost(turn: Turn) -> str:
    helped = f", with {_count(len(turn.sub_agents), 'sub-agent')}" if turn.sub_agents else ""
    return _spent(turn.calls, turn.tokens) + helped


def _schedules(summary: Summary) -> Iterator[str]:
    if found := schedules(summary.turns):
        yield f"{_count(len(found), 'schedule')} ran. The costliest:"
    for host, name, turns, calls, tokens in found[:_COSTS_SHOWN]:
        yield f"  {_short(name)}  ({host}): {_spent(calls, tokens)} in {_count(turns, 'turn')}."


def _limits(summary: Summary) -> Iterator[str]:
    if limits := {name: limit for name, limit in summary.limits().items() if limit}:
        yield 'Limits that would have spared your normal work, for "governor" in config.json:'
    for name, limit in limits.items():
        yield f'  "{name}": {limit.limit} would have stopped {_stopped(limit, _LIMITED[name])}.'


def _stopped(limit: Limit, noun: str) -> str:
    if not limit.stopped:
        return f"none of {_count(limit.of, noun)}"
    return (
        f"{limit.stopped:,} of {_count(limit.of, noun)} ({limit.stopped_stalls:,} with a stall), "
        f"saving {_count(limit.tokens_over, 'token')}"
    )


def _closing(summary: Summary) -> Iterator[str]:
    if summary.damaged_lines:
        yield f"Skipped {_count(summary.damaged_lines, 'damaged line')}."
    if summary.skipped:
        files = _count(len(summary.skipped), "file")
        yield f"Skipped {files} in no form that Pulse knows, such as {printable(summary.skipped[0])}."
    yield from (f"Could not read {printable(why)}" for why in summary.unreadable)
    host = next((f"pulse install {host}" for host, _ in summary.conversations.most_common()), "pulse install")
    yield f"Nothing was changed. To have Pulse do this as it happens: {host}"


def _where(place: Place, at: float | None) -> str:
    when = "(no date)" if at is None else time.strftime("%Y-%m-%d %H:%M", time.localtime(at))
    whose = "a sub-agent of " * place.sub_agent
    return f"{when}  {_short(place.conversation)}  ({whose}{place.host} {_short(place.session)})"


def _spent(calls: int, tokens: int) -> str:
    return _count(calls, "call") + (f" and {_count(tokens, 'token')}" if tokens else "")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _short(name: str) -> str:
    return printable(name[:_TITLE_WIDTH])
