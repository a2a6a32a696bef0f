"""`pulse doctor`."""

import json
import shlex
import time
from collections import Counter

from pulse.base.errors import Finding, printable
from pulse.cli.arguments import Parser
from pulse.doctor.checks import all_findings

_STYLES = {"ok": "green", "warning": "yellow", "broken": "bold red"}


def doctor(argv: list[str]) -> int:
    parser = Parser("doctor")
    parser.add_argument(
        "--online", action="store_true", help="also call the model, and try the Discord token"
    )
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")
    args = parser.parse_args(argv)  # The config is loaded later, since a bad one is a finding here.

    findings = all_findings(args.workspace, args.config, time.time(), go_online=args.online)
    healthy = all(finding.level != "broken" for finding in findings)
    if args.json:
        print(json.dumps({"ok": healthy, "findings": [finding.to_json() for finding in findings]}))
    else:
        flags = {"--workspace": args.workspace, "--config": args.config}
        _show(findings, " ".join(f"{flag} {shlex.quote(value)}" for flag, value in flags.items() if value))
    return 0 if healthy else 1


def _show(findings: list[Finding], flags: str) -> None:
    from rich.console import Console

    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    width = max(len(finding.subject) for finding in findings) + 2
    for level, subject, detail, fix in findings:
        console.print(f"{level:<9}", style=_STYLES[level], end="")
        console.print(printable(f"{subject:<{width}}{detail}"))
        if fix:
            console.print(printable(f"{'':<{9 + width}}fix: {fix}"), style="dim")
    counts = Counter(finding.level for finding in findings)
    console.print(f"\n{counts['broken']} broken, {counts['warning']} to look at.")
    if flags and any("`pulse " in finding.fix for finding in findings):
        console.print(printable(f"Add {flags} to each pulse command above."))
