"""`pulse govern`: governs a loop written in any language, and lists and resets stored runs."""

import contextlib
import json
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from dataclasses import MISSING, fields
from typing import Any, TypeVar

from pulse.base.errors import InputError, PulseError, explain, print_error, printable
from pulse.base.message import MAX_ID
from pulse.cli import unattended_config
from pulse.cli.arguments import Parser
from pulse.config import Config, load_config
from pulse.config.hosts import HOSTS
from pulse.libraries.governor import Decision, FailureType, Observation, Run, Signals, lines
from pulse.store.document import DamagedError
from pulse.store.incidents import Incident, Incidents
from pulse.store.log import Log
from pulse.store.pruning import prune_a_little
from pulse.store.runs import Runs
from pulse.store.sessions import Sessions, has_run
from pulse.store.usage import DailyTokens
from pulse.turn import spending
from pulse.turn.notices import DAILY_TOKENS, tool_name

T = TypeVar("T", Signals, Observation)
Judge = Callable[[Run, dict[str, Any]], Decision]

HALTED = 3
_SIGNALS = tuple(field.name for field in fields(Signals))
_TEXT_FIELDS = ("action", "result", "error")
_ACTIONS = """step: JSON Lines of signals on stdin, or one step's as flags. observe: JSON Lines of tool calls
{"tool", "args", "result", "error"}, or of observations. Each line gets one line back. Exit 3 means halted.
list: recent warnings and halts. replay: try it on saved transcripts (see pulse govern replay --help)."""


def govern(argv: list[str]) -> int:
    if argv[:1] == ["replay"]:
        from pulse.cli.govern_reports import replay

        return replay(argv[1:])
    parser = _parser()
    args = parser.parse_args(argv)
    if args.action in ("list", "reset"):
        config = load_config(args.workspace, args.config)
    else:
        config = unattended_config(args.workspace, args.config, needs="nothing")
    flags = {name: value for name in _SIGNALS if (value := getattr(args, name)) is not None}
    if flags and args.action != "step":
        parser.error(f"--{next(iter(flags))} is for step")
    if args.action == "replay":
        parser.error("replay comes first, before any flag")
    if args.action == "list":
        from pulse.cli.govern_reports import print_list

        if args.session or args.host:
            parser.error("list shows every run, and takes no --session or --host")
        print_list(config, as_json=args.json)
        return 0
    if args.day:
        if args.action != "reset" or args.session or args.host:
            parser.error("--day is for reset, and takes no --session or --host")
        return _reset_day(config, args.reason)
    if not (args.session or "").strip():
        parser.error("--session is required, and must not be empty")

    try:
        if args.action in ("status", "reset"):
            return _status_or_reset(config, args)
        judge: Judge = _step if args.action == "step" else _observe
        code = _judge_all(config, args.session, args.host, judge, [("", flags)] if flags else _records())
    except DamagedError as damage:
        return _answer_damage(damage)
    with contextlib.suppress(PulseError, OSError):  # The verdict's exit code matters more.
        prune_a_little(config)
    return code


def _parser() -> Parser:
    parser = Parser("govern")
    actions = ("step", "observe", "status", "reset", "list", "replay")
    parser.add_argument("action", choices=actions, help=_ACTIONS)
    parser.add_argument("--session", metavar="ID", help="names the run")
    parser.add_argument("--host", choices=HOSTS, help="for a run that this host's hook governs")
    parser.add_argument("--day", action="store_true", help="for reset: allow today's token limit once more")
    parser.add_argument("--reason", default="by hand", help="for reset: why, for the log")
    parser.add_argument("--json", action="store_true", help="for list: a JSON array, oldest first")
    for name in _SIGNALS:
        parser.add_argument(f"--{name}", metavar="-1..1" if name == "reward" else "0..1", help="for step")
    return parser


def _reset_day(config: Config, reason: str) -> int:
    if config.limits.daily_tokens is None:
        raise InputError("governor.daily_tokens is not set, so there is no limit to reset")
    DailyTokens(config).reset()
    Incidents(config.paths).attend(lambda incident: incident.cause == DAILY_TOKENS)
    Log(config.paths.log).write(f"governor: the day's token limit was reset: {reason}")
    print(f"Agents may use {config.limits.daily_tokens:,} more tokens today.")
    return 0


def _reset_turn(config: Config, session: str, host: str) -> bool:
    """Begins the turn's count of tokens and sub-agents afresh. Returns whether it had any."""
    document = Sessions(config, host).document(session)
    if not document.path.exists():
        return False
    with document.locked():
        stored = document.load()
        if not (stored and (stored.tokens or stored.sub_agents)):
            return False
        document.write(spending.afresh(stored, time.time())._asdict())
    return True


def _status_or_reset(config: Config, args: Namespace) -> int:
    runs, resetting = Runs(config), args.action == "reset"
    had_turn = bool(resetting and args.host) and _reset_turn(config, args.session, args.host)
    had_warning = resetting and Incidents(config.paths).attend_session(args.session, args.host)
    found = had_turn or had_warning or has_run(config.paths, args.session, args.host)
    if not found:
        _say_not_found(config, args.session, resetting=resetting)
    elif resetting:
        runs.reset(args.session, args.host, reason=args.reason)
    run = runs.peek(args.session, args.host, strict=True).run
    return _answer(run, run.check(), found=found) if resetting else _answer(run, run.check())


def _judge_all(
    config: Config,
    session: str,
    host: str | None,
    judge: Judge,
    records: Iterable[tuple[str, dict[str, Any]]],
) -> int:
    runs = Runs(config)
    for where, record in records:
        tool = tool_name(record["tool"]) if isinstance(record.get("tool"), str) else None
        with runs.governing(session, host, strict=True, tool=tool) as run:
            was_halted = run.halted
            try:
                decision = judge(run, record)
            except ValueError as error:
                raise InputError(f"{where}{error}") from None
        if decision.action != "go" and not was_halted:
            name, file = session[:MAX_ID], runs.name_of(session, host)
            # It counts as seen, since the caller is told at once.
            incident = Incident(
                time.time(), decision.action, host, name, tool, run.cause or "", session=name, run=file
            )
            _record(config, incident)
        if _answer(run, decision) == HALTED:
            return HALTED
    return 0


def _record(config: Config, incident: Incident) -> None:
    """The caller must get its verdict even if the record of it cannot be written."""
    try:
        Incidents(config.paths).add(incident)
    except (PulseError, OSError) as error:
        print_error(f"this is missing from `pulse govern list`: {explain(error)}")


def _say_not_found(config: Config, session: str, *, resetting: bool) -> None:
    """On stderr, and with no effect on the exit code, since scripts reset a run before its first step."""
    from pulse.cli.govern_reports import runs_meant

    meant = runs_meant(config, session)
    hint = f"did you mean {', or '.join(meant)}?" if meant else "`pulse govern list` shows the halted ones"
    if resetting or meant:
        print_error(f"found no such run{', so nothing was reset' if resetting else ''}; {hint}")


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
    """A run that cannot be read may have been halted, and the caller relies on never passing a halt."""
    explanation = f"{printable(str(damage))}. The run counts as halted until `pulse govern reset`."
    print_error(explanation)
    decision = Decision("halt", "This run is halted. Call no more tools.", explanation, FailureType.EXTERNAL)
    blank = Run()
    budget = dict.fromkeys(blank.budget._fields, 0.0)
    return _answer(blank, decision, reason="damaged_state", mode="HALTED", steps=None, budget=budget)
