"""What a replay found, as JSON and as text: stalls, costs, and limits that would spare normal work."""

import math
import time
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

from pulse.base.clock import parse_time, stamp
from pulse.base.errors import printable
from pulse.replay.judging import Findings, Flag, Step, Turn
from pulse.turn.notices import problem

Fields = Mapping[str, Any]

# A history may have many thousands of turns.
_TURNS_LISTED = 20
# Normal work is all but the costliest hundredth, so with under a hundred turns or days it is all of them.
_NORMAL_SHARE = 0.99
# A limit leaves this much room above normal work, since the future holds larger tasks than the past.
_HEADROOM = 2
# Enough to see what each list is like, on about one screen. `--json` has more.
_STALLS_SHOWN, _COSTS_SHOWN = 5, 3
_TITLE_WIDTH = 60
_LIMITED = {"max_tokens": "turn", "daily_tokens": "day"}


class Cost(NamedTuple):
    calls: int
    tokens: int
    stalled_tokens: int


def summarise(found: Findings) -> dict[str, Any]:
    """What `pulse govern replay --json` prints. Stalls come oldest first, and the rest costliest first."""
    stalls = [_stall_json(flags) for flags in sorted(found.stalls.values(), key=lambda flags: flags[-1].at)]
    halts = [stall for stall in stalls if stall["action"] == "halt"]
    steps = _steps_by_turn(found)
    costs = {turn: _cost(steps[turn]) for turn in steps if steps[turn]}
    turns = sorted(costs, key=lambda turn: (costs[turn].tokens, costs[turn].calls), reverse=True)
    # By host and schedule, which is None for the turns that no schedule began.
    kinds = defaultdict(list)
    for turn in turns:
        kinds[turn.place.host, turn.place.conversation if turn.scheduled else None].append(costs[turn])
    schedules = [_schedule_json(host, name, runs) for (host, name), runs in kinds.items() if name is not None]
    return {
        "conversations": found.conversations.total(),
        "hosts": dict(found.conversations),
        "turns": len(turns),
        "calls": found.calls,
        "tokens": _cost(found.steps).tokens,
        "calls_after_halts": sum(halt["calls_after"] for halt in halts),
        "tokens_after_halts": sum(halt["tokens_after"] for halt in halts),
        "halts": halts,
        "warnings": [stall for stall in stalls if stall["action"] == "warn"],
        "costliest_turns": [_turn_json(turn, steps[turn]) for turn in turns[:_TURNS_LISTED]],
        "schedules": sorted(schedules, key=lambda one: (one["tokens"], one["calls"]), reverse=True),
        "limits": {"max_tokens": _limit(*kinds.values()), "daily_tokens": _limit(_days(found.steps))},
        "damaged_lines": found.damaged_lines,
        "unreadable": found.unreadable,
        "skipped": found.skipped,
    }


def _cost(steps: Sequence[Step]) -> Cost:
    return Cost(
        sum(step.calls for step in steps),
        sum(step.tokens for step in steps),
        sum(step.tokens for step in steps if step.stalled),
    )


def _steps_by_turn(found: Findings) -> dict[Turn, list[Step]]:
    """A sub-agent's steps go to the turn that was under way in its topmost parent."""
    for turns in found.turns.values():
        turns.sort(key=lambda turn: turn.at)
    owners = {turn: _owner(turn, found) for turns in found.turns.values() for turn in turns}
    steps: dict[Turn, list[Step]] = {turn: [] for turn in owners}
    for step in found.steps:
        if step.calls or step.tokens:
            steps[owners[step.turn]].append(step)
    return steps


def _owner(turn: Turn, found: Findings) -> Turn:
    name, passed = turn.name, {turn.name}
    while (name := found.parents.get(name, "")) and name not in passed:
        passed.add(name)
        turns = found.turns.get(name, [])
        if earlier := bisect_right(turns, turn.at, key=lambda turn: turn.at):
            turn = turns[earlier - 1]
    return turn


def _days(steps: Iterable[Step]) -> list[Cost]:
    days = defaultdict(list)
    for step in steps:
        if step.at and step.tokens:
            days[date.fromtimestamp(step.at)].append(step)
    return list(map(_cost, days.values()))


def _stall_json(flags: Sequence[Flag]) -> dict[str, Any]:
    first, last = flags[0], flags[-1]
    steps = [step for flag in flags for step in flag.steps]
    after, stalled = _cost(last.steps), _cost(steps)
    ended = max([first.at, *(step.at for step in steps)])
    return {
        "action": last.ruling.action,
        "at": stamp(last.at) if last.at else None,
        **first.place._asdict(),
        "tool": last.ruling.tool,
        "cause": last.ruling.cause,
        "problem": problem(last.ruling.cause),
        "call": last.call,
        "warned_at_call": first.call if first.ruling.action == "warn" else None,
        "calls_after": after.calls,
        "tokens_after": after.tokens,
        "stalled_calls": stalled.calls,
        "stalled_tokens": stalled.tokens,
        "stalled_seconds": round(ended - first.at) if first.at else 0,
    }


def _turn_json(turn: Turn, steps: Sequence[Step]) -> dict[str, Any]:
    return {
        "at": stamp(turn.at) if turn.at else None,
        **turn.place._asdict(),
        "scheduled": turn.scheduled,
        "sub_agents": len({step.turn.name for step in steps if step.turn is not turn}),
        **_cost(steps)._asdict(),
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


def report(summary: Fields) -> str:
    """What `summarise` gave, as text for a person."""
    hosts = Counter[str](summary["hosts"]).most_common()
    opening = f"Replayed {_count(summary['calls'], 'tool call')}"
    opening += f" in {_count(summary['conversations'], 'conversation')}"
    if hosts:
        opening += f" ({', '.join(f'{host} {count:,}' for host, count in hosts)})"
    install = f"pulse install {hosts[0][0]}" if hosts else "pulse install"
    closing = [*_left_out(summary), f"Nothing was changed. To have Pulse do this as it happens: {install}"]
    sections = (_turns(summary), _schedules(summary), _limits(summary), closing)
    return "\n\n".join(filter(None, [f"{opening}.", *_stalls(summary), *map("\n".join, sections)]))


def _stalls(summary: Fields) -> Iterator[str]:
    halts, warnings = summary["halts"], summary["warnings"]
    if not (halts or warnings):
        yield "No run stalled: Pulse would have warned of nothing and halted nothing."
    also = "It would also have warned" if halts else "Pulse would have halted nothing, and warned"
    for lead, runs in (("Pulse would have halted", halts), (also, warnings)):
        if runs:
            some = f"; the costliest {_STALLS_SHOWN} are" if len(runs) > _STALLS_SHOWN else ""
            yield f"{lead} {_count(len(runs), 'run')}{some}:"
            runs = sorted(runs, key=lambda run: (run["stalled_tokens"], run["stalled_calls"]), reverse=True)
            yield from map(_describe, runs[:_STALLS_SHOWN])
    if calls := sum(run["stalled_calls"] for run in halts + warnings):
        tokens = sum(run["stalled_tokens"] for run in halts + warnings)
        total = f"In all, {_spent(calls, tokens)} came after a warning"
        if stopped := summary["calls_after_halts"]:
            total += f", and {_spent(stopped, summary['tokens_after_halts'])} after a halt"
        yield f"{total}."


def _describe(run: Fields) -> str:
    steps = [f"warned at call {run['warned_at_call']}"] if run["warned_at_call"] else []
    steps += [f"halted at call {run['call']}"] if run["action"] == "halt" else []
    after = "It ended there."
    if run["stalled_calls"]:
        minutes = round(run["stalled_seconds"] / 60)
        lasted = f", over {_count(minutes, 'minute')}" if minutes else ""
        since = " after the warning" if len(steps) == 2 else ""
        after = f"It went on for {_spent(run['stalled_calls'], run['stalled_tokens'])}{since}{lasted}."
    return (
        f"  {_where(run)}\n"
        f"    {run['tool'] or 'A tool'}: {run['problem']}.\n"
        f"    {', '.join(steps).capitalize()}. {after}"
    )


def _turns(summary: Fields) -> Iterator[str]:
    if summary["tokens"]:
        yield f"{_count(summary['turns'], 'turn')} took {_count(summary['tokens'], 'token')}. The costliest:"
        for turn in summary["costliest_turns"][:_COSTS_SHOWN]:
            helped = f", with {_count(turn['sub_agents'], 'sub-agent')}" if turn["sub_agents"] else ""
            yield f"  {_where(turn)}\n    {_spent(turn['calls'], turn['tokens'])}{helped}."


def _schedules(summary: Fields) -> Iterator[str]:
    if schedules := summary["schedules"]:
        yield f"{_count(len(schedules), 'schedule')} ran. The costliest:"
    for schedule in schedules[:_COSTS_SHOWN]:
        cost = f"{_spent(schedule['calls'], schedule['tokens'])} in {_count(schedule['turns'], 'turn')}"
        yield f"  {_short(schedule['conversation'])}  ({schedule['host']}): {cost}."


def _limits(summary: Fields) -> Iterator[str]:
    if limits := {name: limit for name, limit in summary["limits"].items() if limit}:
        yield 'Limits that would have spared your normal work, for "governor" in config.json:'
    for name, limit in limits.items():
        stopped = f"{limit['stopped']:,}" if limit["stopped"] else "none"
        effect = f"{stopped} of {_count(limit['of'], _LIMITED[name])}"
        if limit["stopped"]:
            saved = _count(limit["tokens_over"], "token")
            effect += f" ({limit['stopped_stalls']:,} with a stall), saving {saved}"
        yield f'  "{name}": {limit["limit"]} would have stopped {effect}.'


def _left_out(summary: Fields) -> Iterator[str]:
    if summary["damaged_lines"]:
        yield f"Skipped {_count(summary['damaged_lines'], 'damaged line')}."
    if skipped := summary["skipped"]:
        files = _count(len(skipped), "file")
        yield f"Skipped {files} in no form that Pulse knows, such as {printable(skipped[0])}."
    yield from (f"Could not read {printable(why)}" for why in summary["unreadable"])


def _where(work: Fields) -> str:
    at = work["at"]
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(parse_time(at))) if at else "(no date)"
    whose = "a sub-agent of " * work["sub_agent"]
    return f"{when}  {_short(work['conversation'])}  ({whose}{work['host']} {_short(work['session'])})"


def _spent(calls: int, tokens: int) -> str:
    return _count(calls, "call") + (f" and {_count(tokens, 'token')}" if tokens else "")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _short(name: str) -> str:
    return printable(name[:_TITLE_WIDTH])
