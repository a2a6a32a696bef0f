"""The terminal's views of Pulse, which change nothing: `pulse status`, `why`, `history` and `told`."""

import contextlib
import json
import os
import select
import shlex
import sys
import textwrap
import time
from argparse import Namespace
from collections.abc import Iterator
from io import BufferedReader, UnsupportedOperation
from typing import cast

from pulse.base import validate
from pulse.base.clock import DAY, HOUR, span, stamp
from pulse.base.errors import Finding, InputError, PulseError, print_error, printable
from pulse.base.names import short_name, shown_id
from pulse.cli.arguments import Parser, checked
from pulse.cli.output import say, sparklines
from pulse.config import default_workspace, load_config
from pulse.config.hosts import HOSTS
from pulse.doctor import last_failure, routine_findings, unread_count, unseen_halts, with_workspace
from pulse.mood import POLES
from pulse.mood.state import Record, rounded
from pulse.mood.wording import describe, own_status
from pulse.owner.account import Account, Json, quoted, told_in_words
from pulse.owner.halts import HaltReport, recent_reports
from pulse.store.state import StateStore

_BAR_WIDTH = 24
# Seconds to wait for a host's description of its session. Any other caller may leave stdin open and silent.
_INPUT_WAIT = 0.3
# About two screens of notes, and a few lines of tokens. `--json` has them all.
_MOST_TOLD = 10
_MOST_SPENDERS = 5


def status(argv: list[str]) -> int:
    parser = Parser("status")
    form = parser.add_mutually_exclusive_group()
    form.add_argument(
        "--json", action="store_true", help="print the mood, the tokens and the warnings as JSON"
    )
    form.add_argument("--line", action="store_true", help="print one short line, for a status bar")
    args = parser.parse_args(argv)
    if args.line:
        print(printable(f"Pulse: {_status_line(args)}"))
        return 0

    config = load_config(args.workspace, args.config)
    account = Account(config, time.time())
    findings, tokens = routine_findings(config, account.now), account.tokens()
    if tokens["limit_reached"]:
        fix = with_workspace("run `pulse govern reset --day` to let tools run again today", config)
        findings.append(Finding("warning", "tokens", "today's limit is reached", fix))
    if args.json:
        warnings = [str(finding) for finding in findings if finding.level != "ok"]
        print(json.dumps({**_mood_json(account), "tokens_today": tokens, "warnings": warnings}))
    else:
        _show_status(account, tokens, findings)
    return 0


def _mood_json(account: Account) -> Json:
    mood, personality = account.mood(), account.config.personality
    return {
        "dims": rounded(mood.dims),
        "last_status": own_status(mood, personality),
        "last_updated": None if mood.updated is None else stamp(mood.updated),
        "emotional_theme_counts": rounded({theme: mood.themes[theme] for theme in account.themes()}),
        "mood_tag": mood.tag,
        "feeling": describe(mood),
        "audiences": account.audiences(),
        "preset": personality.name,
        "paused": mood.paused,
        "unread": unread_count(account.config, account.state),
    }


def _show_status(account: Account, tokens: Json, findings: list[Finding]) -> None:
    from rich.console import Console

    mood, console = account.mood(), Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    console.print(printable(f"{own_status(mood, account.config.personality)}  ({mood.tag})"), style="bold")
    console.print(describe(mood))
    for name, value in mood.dims.items():
        low, high = POLES[name]
        filled = round(value * _BAR_WIDTH)
        console.print(f"{name:<14}{value:.2f} {low:>10} ", end="")
        console.print("█" * filled + "░" * (_BAR_WIDTH - filled), style="cyan", end="")
        console.print(f" {high}")
    if themes := account.themes():
        console.print(f"themes: {', '.join(themes)}")
    for line in (*account.audience_lines(), *_token_lines(tokens)):
        console.print(printable(line))
    for finding in findings:
        if finding.level == "ok":
            console.print(printable(f"{finding.subject}: {finding.detail}"), style="dim")
        else:
            console.print(printable(f"warning: {finding}"), style="yellow")


def _token_lines(tokens: Json) -> Iterator[str]:
    total, counted, limit = tokens["total"], tokens["counted"], tokens["limit"]
    if limit:
        since_reset = f"; since the reset, {counted:,}" if counted != total else ""
        yield f"tokens today: {total:,}{since_reset} of {limit:,}"
    elif total:
        yield f"tokens today: {total:,}"
    for one in tokens["conversations"][:_MOST_SPENDERS]:
        kind = ", scheduled" if one["scheduled"] else ""
        yield f"{one['tokens']:>13,}  {one['conversation']} ({one['host']}{kind})"


def _status_line(args: Namespace) -> str:
    """A status bar shows neither stderr nor an exit code, so even a failure is said in the line."""
    # A hint must name this workspace. The flags come from the arguments, since the config may be broken.
    workspace, flags = default_workspace(args.workspace), ""
    if workspace != default_workspace():
        flags += f" --workspace {shlex.quote(str(workspace))}"
    if args.config:
        flags += f" --config {shlex.quote(os.path.abspath(os.path.expanduser(args.config)))}"
    try:
        account = Account(load_config(args.workspace, args.config), time.time())
        return " · ".join(_line_parts(account, _session(), flags)) or "not halted"
    except (PulseError, OSError):
        return f"not working, see pulse doctor{flags}"


def _line_parts(account: Account, session: str | None, flags: str) -> Iterator[str]:
    """`session` is the conversation that the line is drawn in, if a host asked for it."""
    config, now = account.config, account.now
    hosts = [name for name, host in HOSTS.items() if session is None or "status_line" in host.switches]
    if any(config.hosts[host].mood for host in hosts):
        # A coding host's talk is the private chat of the terminal.
        mood = account.mood(config.place(None, None, None, private=True) if session else None)
        yield f"{own_status(mood, config.personality)} ({mood.tag})"
        if account.mood().paused:
            yield "paused"
        if account.stopped_at():
            yield "beats have stopped"
    if session:
        yield from _halt_part([one for one in recent_reports(config, now, session) if one.host in hosts], now)
    if account.tokens()["limit_reached"]:
        yield "today's token limit is reached"
    # One hint at most, since its flags may be long. The doctor tells of unseen halts too.
    has_failed = any(finding for host in hosts for finding in last_failure(config, host, now))
    if unseen := unseen_halts(config, now):
        hint = "" if has_failed else f", see pulse govern list{flags}"
        yield f"{len(unseen)} unseen halt(s){hint}"
    if has_failed:
        yield f"a hook failed, see pulse doctor{flags}"


def _halt_part(reports: list[HaltReport], now: float) -> Iterator[str]:
    """For one conversation's halts, newest first."""
    if stopped := [report for report in reports if report.in_force and not report.is_sub_agent]:
        yield f"halted at {stopped[0].tool}" if stopped[0].tool else "halted"
    elif today := [report.incident for report in reports if now - report.incident.at < DAY]:
        yield f"{len(today)} loop(s) {'seen' if today[0].watched else 'stopped'} here"


def _session() -> str | None:
    """The `session_id` that Claude Code passes to a status line's command on stdin."""
    from pulse.cli.hook import one_object, parse_event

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


def why(argv: list[str]) -> int:
    _, config = Parser("why").read(argv)
    account = Account(config, time.time())
    for sentence in (*account.why(StateStore(config).records(print_error)), *account.audience_lines()):
        say(sentence)
    for finding in routine_findings(config, account.now):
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
        print("[" + ",\n".join(json.dumps(_record_json(record)) for record in records) + "]")
    elif records:
        first, last = records[0].at, records[-1].at
        print(f"{len(records)} record(s) over {span(last - first)}, up to {span(time.time() - last)} ago\n")
        print(sparklines(records))
    else:
        print("No beat has run yet; `pulse beat` runs one.")
    return 0


def _record_json(record: Record) -> Json:
    """With its people's ids and names cut down."""
    people = {shown_id(author): regard for author, regard in record.people.items()}
    movers = {
        shown_id(author): mover._replace(name=short_name(mover.name or "") or None)
        for author, mover in record.movers.items()
    }
    return record._replace(people=people, movers=movers).to_json()


def told(argv: list[str]) -> int:
    parser = Parser("told")
    parser.add_argument("--json", action="store_true", help="print every entry as JSON")
    args, config = parser.read(argv)
    account = Account(config, time.time())
    entries, texts = account.told(), account.mood_texts()
    if args.json:
        stamped = [{**entry, "at": stamp(entry["at"])} for entry in entries]
        print(json.dumps({"told": stamped, "moods": texts, "turns": account.turns()}))
        return 0

    for one in texts:
        _say_under(f"The mood text for {'; '.join(one['audiences'])}:", quoted(one["text"]))
    for entry in entries[-_MOST_TOLD:]:
        where, what = told_in_words(entry)
        _say_under(f"{time.strftime('%Y-%m-%d %H:%M', time.localtime(entry['at']))}  {where}", what)
    if len(entries) > _MOST_TOLD:
        say(f"Those are the latest {_MOST_TOLD} of {len(entries)}; --json gives them all.")
    say(account.turns_in_words())
    return 0


def _say_under(heading: str, body: str) -> None:
    say(f"{heading}\n{textwrap.indent(body, '  ')}\n")
