"""A replay's summary, as text for a person."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from pulse.base.clock import parse_time
from pulse.base.errors import printable

Fields = Mapping[str, Any]

# Enough to see what each list is like, on about one screen. `--json` has more.
_STALLS_SHOWN, _COSTS_SHOWN = 5, 3
_TITLE_WIDTH = 60
_LIMITED = {"max_tokens": "turn", "daily_tokens": "day"}


def report(summary: Fields) -> str:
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
