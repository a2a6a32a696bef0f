"""`pulse govern`: governs a loop written in any language, and lists and resets stored runs."""

import contextlib
import json
import sys
import time
from argparse import Namespace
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
from pulse.store.sessions import Session, Sessions, has_run
from pulse.store.usage import DailyTokens
from pulse.turn import spending
from pulse.turn.notices import DAILY_TOKENS, tool_name

T = TypeVar("T", Signals, Observation)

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
    args = _arguments(argv)
    if args.action in ("list", "reset"):
        config = load_config(args.workspace, args.config)
    else:
        config = unattended_config(args.workspace, args.config, needs="nothing")
    if args.action == "list":
        from pulse.cli.govern_reports import print_list

        print_list(config, as_json=args.json)
        return 0
    if args.day:
        return _reset_day(config, args.reason)
    try:
        if args.action == "reset":
            return _reset(config, args)
        return _status(config, args) if args.action == "status" else _judge_all(config, args)
    except DamagedError as damage:
        return _answer_damage(damage)


def _arguments(argv: list[str]) -> Namespace:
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
    args = parser.parse_args(argv)
    args.signals = {name: value for name in _SIGNALS if (value := getattr(args, name)) is not None}

    if args.action == "replay":
        parser.error("replay comes first, before any flag")
    if args.signals and args.action != "step":
        parser.error(f"--{next(iter(args.signals))} is for step")
    if args.day and args.action != "reset":
        parser.error("--day is for reset")
    if args.day or args.action == "list":
        if args.session or args.host:
            parser.error(f"{'--day' if args.day else 'list'} covers every run: give no --session or --host")
    elif not (args.session or "").strip():
        parser.error("--session is required, and must not be empty")
    return args


def _reset_day(config: Config, reason: str) -> int:
    if config.limits.daily_tokens is None:
        raise InputError("governor.daily_tokens is not set, so there is no limit to reset")
    DailyTokens(config).reset()
    Incidents(config.paths).attend(lambda incident: incident.cause == DAILY_TOKENS)
    Log(config.paths.log).write(f"governor: the day's token limit was reset: {reason}")
    print(f"Agents may use {config.limits.daily_tokens:,} more tokens today.")
    return 0


def _status(config: Config, args: Namespace) -> int:
    if not has_run(config.paths, args.session, args.host) and (hint := _did_you_mean(config, args.session)):
        print_error(f"found no such run; {hint}")
    run = Runs(config).peek(args.session, args.host, strict=True).run
    return _answer(run, run.check())


def _reset(config: Config, args: Namespace) -> int:
    """Finding nothing has no effect on the exit code, since scripts reset a run before its first step."""
    had_turn = bool(args.host) and _reset_turn(config, args.session, args.host)
    had_warning = Incidents(config.paths).attend_session(args.session, args.host)
    if found := had_turn or had_warning or has_run(config.paths, args.session, args.host):
        Runs(config).reset(args.session, args.host, reason=args.reason)
    else:
        hint = _did_you_mean(config, args.session) or "`pulse govern list` shows the halted ones"
        print_error(f"found no such run, so nothing was reset; {hint}")
    run = Run()
    return _answer(run, run.check(), found=found)


def _reset_turn(config: Config, session: str, host: str) -> bool:
    """Begins the turn's count of tokens and sub-agents afresh. Returns whether the session has had a run.

    A host's run is deleted once the next turn begins, so its file cannot tell.
    """
    document = Sessions(config, host).document(session)
    if not document.path.exists():
        return False
    with document.locked():
        stored = document.load() or Session()
        if has_spent := bool(stored.tokens or stored.sub_agents):
            document.write(spending.afresh(stored, time.time())._asdict())
    return has_spent or bool(stored.worked_at)


def _did_you_mean(config: Config, session: str) -> str:
    from pulse.cli.govern_reports import runs_meant

    meant = runs_meant(config, session)
    return f"did you mean {', or '.join(meant)}?" if meant else ""


def _judge_all(config: Config, args: Namespace) -> int:
    """Judges the step in the flags, or else each line of stdin up to a halt."""
    code = None
    try:
        if args.signals:
            code = _judge(config, args, args.signals)
        elif sys.stdin and not sys.stdin.isatty():
            for code in lines.answers(sys.stdin.buffer, lambda record, _: _judge(config, args, record)):
                if code == HALTED:
                    break
    except ValueError as error:
        raise InputError(str(error)) from None
    if code is None:
        raise InputError("nothing to judge: send one JSON object a line on stdin (see pulse govern --help)")
    with contextlib.suppress(PulseError, OSError):  # The verdict's exit code matters more.
        prune_a_little(config)
    return code


def _judge(config: Config, args: Namespace, record: dict[str, Any]) -> int:
    runs = Runs(config)
    tool = tool_name(record["tool"]) if isinstance(record.get("tool"), str) else None
    with runs.governing(args.session, args.host, strict=True, tool=tool) as run:
        was_halted = run.halted
        if args.action == "step":
            spent = {key: lines.unquoted(record.pop(key)) for key in ("tokens", "seconds") if key in record}
            decision = run.step(_build(Signals, record), **spent)
        elif "action" in record and "tool" not in record:
            decision = run.observe(_build(Observation, record))
        else:
            decision = lines.record_call(run, record)
    if decision.action != "go" and not was_halted:
        name, file = args.session[:MAX_ID], runs.name_of(args.session, args.host)
        # It counts as seen, since the caller is told at once.
        incident = Incident(
            time.time(), decision.action, args.host, name, tool, run.cause or "", session=name, run=file
        )
        try:
            Incidents(config.paths).add(incident)
        except (PulseError, OSError) as error:  # The caller must still get its verdict.
            print_error(f"this is missing from `pulse govern list`: {explain(error)}")
    return _answer(run, decision)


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
