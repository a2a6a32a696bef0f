"""`pulse govern`: the governor against the store, for a loop in any language."""

import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import MISSING, fields
from typing import Any, TypeVar

from pulse.base.errors import InputError, print_error, printable
from pulse.cli.arguments import Parser
from pulse.hosts import HOSTS
from pulse.libraries.governor import Decision, FailureType, Observation, Run, Signals, lines
from pulse.store.document import DamagedError
from pulse.store.runs import Runs

T = TypeVar("T", Signals, Observation)
Judge = Callable[[Run, dict[str, Any]], Decision]

HALTED = 3
_SIGNALS = tuple(field.name for field in fields(Signals))
_TEXT_FIELDS = ("action", "result", "error")
_ACTIONS = """step: JSON Lines of signals on stdin, or one step's as flags. observe: JSON Lines of tool calls
{"tool", "args", "result", "error"}, or of observations. Each line gets one line back. Exit 3 means halted."""


def govern(argv: list[str]) -> int:
    if argv[:1] == ["replay"]:
        from pulse.cli.replay import replay

        return replay(argv[1:])
    parser = Parser("govern")
    parser.add_argument("action", choices=("step", "observe", "status", "reset"), help=_ACTIONS)
    parser.add_argument("--session", metavar="ID", required=True, help="names the run")
    parser.add_argument("--host", choices=HOSTS, help="for a run that this host's hook governs")
    parser.add_argument("--reason", default="by hand", help="for reset: why, for the log")
    for name in _SIGNALS:
        parser.add_argument(f"--{name}", metavar="0..1", help="for step")
    args, config = parser.read(argv)
    flags = {name: value for name in _SIGNALS if (value := getattr(args, name)) is not None}
    if not args.session.strip():
        parser.error("--session is empty")
    if flags and args.action != "step":
        parser.error(f"--{next(iter(flags))} is for step")

    runs = Runs(config)
    try:
        if args.action == "reset":
            runs.reset(args.session, args.host, reason=args.reason)
        if args.action in ("status", "reset"):
            run = runs.peek(args.session, args.host, strict=True).run
            return _answer(run, run.check())
        judge: Judge = _step if args.action == "step" else _observe
        for where, record in [("", flags)] if flags else _records():
            with runs.governing(args.session, args.host, strict=True) as run:
                try:
                    decision = judge(run, record)
                except ValueError as error:
                    raise InputError(f"{where}{error}") from None
            if _answer(run, decision) == HALTED:
                return HALTED
        return 0
    except DamagedError as damage:
        return _answer_damage(damage)


def _records() -> Iterator[tuple[str, dict[str, Any]]]:
    number = 0
    try:
        if sys.stdin and not sys.stdin.isatty():
            for number, record in lines.objects(sys.stdin.buffer):
                yield f"line {number}: ", record
    except (lines.LineError, UnicodeError) as error:
        raise InputError(str(error)) from None
    if not number:
        raise InputError("nothing to judge: send one JSON object a line on stdin (see pulse govern --help)")


def _step(run: Run, record: dict[str, Any]) -> Decision:
    spent = {key: lines.unquoted(record.pop(key)) for key in ("tokens", "seconds") if key in record}
    return run.step(_build(Signals, record), **spent)


def _observe(run: Run, record: dict[str, Any]) -> Decision:
    if "action" in record and "tool" not in record:
        return run.observe(_build(Observation, record))
    return lines.record_call(run, record)


def _build(kind: type[T], record: dict[str, Any]) -> T:
    """A misspelt key is refused, since a signal that silently read as 0 would change the verdict."""
    known = {field.name: field.default is MISSING for field in fields(kind)}
    if unknown := [key for key in record if key not in known]:
        raise ValueError(f"{unknown[0]!r:.40} is not one of {', '.join(known)}")
    if missing := [key for key, required in known.items() if required and key not in record]:
        raise ValueError(f"{missing[0]} is missing")
    return kind(
        **{key: value if key in _TEXT_FIELDS else lines.unquoted(value) for key, value in record.items()}
    )


def _answer(run: Run, decision: Decision, **overrides: object) -> int:
    answer = {
        "decision": decision.action,
        "halted": decision.halted,
        "failure": decision.failure.name if decision.halted else None,
        "reason": run.reason,
        "mode": run.mode.name,
        "steps": run.step_count,
        "budget": {name: round(value, 4) for name, value in run.budget._asdict().items()},
        "message": decision.message,
        "explanation": decision.explanation,
    }
    print(json.dumps(answer | overrides), flush=True)
    return HALTED if decision.halted else 0


def _answer_damage(damage: DamagedError) -> int:
    """The caller asked for a hard boundary, and a run that cannot be read may have been halted."""
    explanation = f"{printable(str(damage))}. The run counts as halted until `pulse govern reset`."
    print_error(explanation)
    decision = Decision("halt", "This run is halted. Call no more tools.", explanation, FailureType.EXTERNAL)
    blank = Run()
    budget = dict.fromkeys(blank.budget._fields, 0.0)
    return _answer(blank, decision, reason="damaged_state", mode="HALTED", steps=None, budget=budget)
