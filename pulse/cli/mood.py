"""Shows and steers the mood: `pulse status`, `why`, `history`, `told`, `mood` and `forget`."""

import contextlib
import json
import select
import sys
import textwrap
import time
from io import BufferedReader, UnsupportedOperation
from typing import cast

from pulse.base import validate
from pulse.base.clock import HOUR, span, stamp
from pulse.base.errors import Finding, InputError, PulseError, print_error, printable
from pulse.base.message import clean_id
from pulse.cli.arguments import Parser, checked
from pulse.cli.hook import one_object, parse_event
from pulse.cli.output import say, sparklines
from pulse.config import load_config
from pulse.doctor.checks import routine_findings, with_workspace
from pulse.mood.dimensions import DIMENSIONS, POLES
from pulse.owner import forgetting
from pulse.owner.mood import MoodReport, record_json
from pulse.owner.status import HOW_TO_RESET, TokensReport, status_line
from pulse.owner.steering import Steering
from pulse.owner.told import ToldReport, whereabouts
from pulse.store.state import StateStore

_BAR_WIDTH = 24
# Seconds to wait for a host's description of its session. Any other caller may leave stdin open and silent.
_INPUT_WAIT = 0.3
# About two screens. `--json` has them all.
_MOST_TOLD = 10
_VERBS = {"reset": Steering.reset, "undo": Steering.undo, "pause": Steering.pause, "resume": Steering.resume}


def status(argv: list[str]) -> int:
    parser = Parser("status")
    form = parser.add_mutually_exclusive_group()
    form.add_argument(
        "--json", action="store_true", help="print the mood, the tokens and the warnings as JSON"
    )
    form.add_argument("--line", action="store_true", help="print one short line, for a status bar")
    args, now = parser.parse_args(argv), time.time()

    if args.line:
        try:
            print(status_line(load_config(args.workspace, args.config), _session(), now))
        except (PulseError, OSError):  # A status bar shows neither stderr nor an exit code.
            print("Pulse: not working, see pulse doctor")
        return 0
    config = load_config(args.workspace, args.config)
    report, findings = MoodReport(config, now), routine_findings(config, now)
    tokens = TokensReport(config, now)
    if tokens.is_spent:
        fix = with_workspace(HOW_TO_RESET, config)
        findings.append(Finding("warning", "tokens", "today's limit is reached", fix))
    if args.json:
        warnings = [str(finding) for finding in findings if finding.level != "ok"]
        print(json.dumps({**report.to_json(), "tokens_today": tokens.to_json(), "warnings": warnings}))
    else:
        _show_status(report, tokens, findings)
    return 0


def _session() -> str | None:
    """The `session_id` that Claude Code passes to a status line's command on stdin."""
    if not sys.stdin or sys.stdin.isatty():
        return None
    with contextlib.suppress(UnsupportedOperation):
        if not select.select([sys.stdin], [], [], _INPUT_WAIT)[0]:
            return None
    try:
        event = parse_event(one_object(cast(BufferedReader, sys.stdin.buffer)))
        return validate.field(event, "session_id", validate.identifier, None)
    except (InputError, ValueError):
        return None


def _show_status(report: MoodReport, tokens: TokensReport, findings: list[Finding]) -> None:
    from rich.console import Console

    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    console.print(printable(f"{report.status}  ({report.mood.tag})"), style="bold")
    console.print(report.feeling)
    for name, value in report.mood.dims.items():
        low, high = POLES[name]
        filled = round(value * _BAR_WIDTH)
        console.print(f"{name:<14}{value:.2f} {low:>10} ", end="")
        console.print("█" * filled + "░" * (_BAR_WIDTH - filled), style="cyan", end="")
        console.print(f" {high}")
    if report.themes:
        console.print(f"themes: {', '.join(report.themes)}")
    for line in (*report.audience_lines(), *tokens.lines()):
        console.print(printable(line))
    for finding in findings:
        if finding.level == "ok":
            console.print(printable(f"{finding.subject}: {finding.detail}"), style="dim")
        else:
            console.print(printable(f"warning: {finding}"), style="yellow")


def why(argv: list[str]) -> int:
    _, config = Parser("why").read(argv)
    now = time.time()
    report = MoodReport(config, now)
    for sentence in (*report.why(StateStore(config).records(print_error)), *report.audience_lines()):
        say(sentence)
    for finding in routine_findings(config, now):
        if finding.level != "ok":
            print(printable(f"warning: {finding}"))
    return 0


def history(argv: list[str]) -> int:
    parser = Parser("history")
    parser.add_argument("--json", action="store_true", help="print the records as a JSON array, oldest first")
    parser.add_argument(
        "--hours",
        type=checked(validate.number(0, 1e6)),
        help="how far back from the last beat (default: 24, or all with --json)",
    )
    args, config = parser.read(argv)

    records = StateStore(config).records(print_error)
    hours = 24 if args.hours is None and not args.json else args.hours
    if hours is not None:
        records = [record for record in records if records[-1].at - record.at <= hours * HOUR]

    if args.json:
        print("[" + ",\n".join(json.dumps(record_json(record)) for record in records) + "]")
    elif records:
        first, last = records[0].at, records[-1].at
        print(f"{len(records)} record(s) over {span(last - first)}, up to {span(time.time() - last)} ago\n")
        print(sparklines(records))
    else:
        print("No beat has run yet; `pulse beat` runs one.")
    return 0


def told(argv: list[str]) -> int:
    parser = Parser("told")
    parser.add_argument("--json", action="store_true", help="print every entry as JSON")
    args, config = parser.read(argv)
    report = ToldReport(config, time.time())
    entries = report.entries()
    if args.json:
        stamped = [{**entry, "at": stamp(entry["at"])} for entry in entries]
        print(json.dumps({"told": stamped, "moods": report.moods(), "turns": report.turns}))
        return 0

    for mood in report.moods():
        say(f"The mood text for {'; '.join(mood['audiences'])}:")
        say(f"{_quoted(mood['text'])}\n")
    for entry in entries[-_MOST_TOLD:]:
        say(f"{time.strftime('%Y-%m-%d %H:%M', time.localtime(entry['at']))}  {whereabouts(entry)}")
        say(_quoted(entry["words"]))
        for note in entry["notes"]:
            say(f"  {note['kind']}: {note['reading']} {note['turn_off']}")
        print()
    if len(entries) > _MOST_TOLD:
        say(f"Those are the latest {_MOST_TOLD} of {len(entries)}; --json gives them all.")
    say(report.summary)
    return 0


def _quoted(words: str) -> str:
    """Marked as a quotation, since an agent that runs this command should not take it for a new note."""
    return textwrap.indent(words, "  > ", lambda _: True)


def mood(argv: list[str]) -> int:
    parser = Parser("mood")
    parser.add_argument("verb", choices=("set", *_VERBS))
    parser.add_argument(
        "values", nargs="*", default=[], metavar="DIMENSION=VALUE", help="for set, such as warmth=0.8"
    )
    args, config = parser.read(argv)
    if bool(args.values) != (args.verb == "set"):
        parser.error("set, and only set, takes values such as warmth=0.8")

    steering = Steering(config, time.time())
    record = steering.set(_dims(args.values)) if args.verb == "set" else _VERBS[args.verb](steering)
    print(record.describe())
    if args.verb == "pause":
        print("Until `pulse mood resume`, the mood holds still and chat is read without being appraised.")
    return 0


def forget(argv: list[str]) -> int:
    parser = Parser("forget")
    parser.add_argument(
        "author", metavar="AUTHOR", help="their id, such as telegram:1001 or 1001, or their whole name"
    )
    args, config = parser.read(argv)
    author = clean_id("author", args.author)
    if author is None:
        raise InputError("the author is empty")

    who, removed = forgetting.forget(config, author)
    if removed:
        print(printable(f"Forgot {who}: {forgetting.summary(removed)}."))
    else:
        print(printable(f"Nothing is stored about {who}. If Pulse was never told that name, give their id."))
    return 0


def _dims(values: list[str]) -> dict[str, float]:
    """From `warmth=0.8`, or `warmth 0.8`."""
    words = " ".join(values).replace("=", " ").split()
    if not words or len(words) % 2:
        raise InputError("give each dimension with its value, such as warmth=0.8")
    try:
        return {
            validate.under("a dimension", validate.one_of(DIMENSIONS), name): validate.under(
                name, validate.number(0, 1), value
            )
            for name, value in zip(words[::2], words[1::2], strict=True)
        }
    except ValueError as error:
        raise InputError(str(error)) from None
