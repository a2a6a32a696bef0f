"""`pulse status`."""

import contextlib
import json
import select
import sys
import time
from io import BufferedReader, UnsupportedOperation
from typing import cast

from pulse.base import validate
from pulse.base.errors import Finding, InputError, PulseError, printable
from pulse.cli.arguments import Parser
from pulse.cli.hook_input import one_object, parse_event
from pulse.config import load_config
from pulse.doctor.checks import routine_findings, with_workspace
from pulse.mood.dimensions import POLES
from pulse.owner.mood import MoodReport
from pulse.owner.status import HOW_TO_RESET, TokensReport, status_line

_BAR_WIDTH = 24
# Seconds to wait for a host's description of its session. Any other caller may leave stdin open and silent.
_INPUT_WAIT = 0.3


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
        _show(report, tokens, findings)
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


def _show(report: MoodReport, tokens: TokensReport, findings: list[Finding]) -> None:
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
