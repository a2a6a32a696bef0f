"""`pulse govern list` and `pulse govern replay`, and the hint for a run that cannot be found."""

import json
import shlex
import sys
import time
from collections.abc import Sequence
from difflib import get_close_matches
from itertools import groupby
from pathlib import Path

from pulse.base.errors import print_error, printable
from pulse.base.names import is_host_id
from pulse.cli.arguments import Parser
from pulse.cli.output import say
from pulse.config import Config
from pulse.config.hosts import HOSTS
from pulse.doctor import with_workspace
from pulse.owner.halts import HaltReport, recent_reports
from pulse.store.incidents import KEEP_DAYS, Incidents
from pulse.store.sessions import has_run

# About two screens. `--json` has them all.
_MOST_LISTED = 20
_MOST_SUGGESTED = 3


def print_list(config: Config, *, as_json: bool) -> None:
    reports = recent_reports(config, time.time())
    if as_json:
        print("[" + ",\n".join(json.dumps(report.to_json()) for report in reversed(reports)) + "]")
        return
    if not reports:
        print(f"No warnings or halts in the last {KEEP_DAYS} days.")
    entries = [list(alike) for _, alike in groupby(reports, _same_warning)]
    # Halts are chosen first, and of them those in force, so that nothing less crowds one out.
    listed = sorted(entries, key=lambda entry: (not entry[0].is_halt, not entry[0].in_force))[:_MOST_LISTED]
    if len(entries) > len(listed):
        print(f"{len(entries) - len(listed)} more are left out; --json has them all.\n")
    for entry in sorted(listed, key=lambda entry: entry[0].incident.at):
        _print_entry(config, entry)


def _same_warning(report: HaltReport) -> object:
    """Equal for warnings that differ only in their time."""
    return report.incident if report.is_halt else report.incident._replace(at=0)


def _print_entry(config: Config, alike: Sequence[HaltReport]) -> None:
    report = alike[0]
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(report.incident.at))
    notes = report.outcome + (f" {len(alike)} times" if len(alike) > 1 else "")
    if report.incident.watched:
        notes += ", only watched"
    if report.incident.is_unseen_halt:
        notes += ", unseen"
    print(f"{when}  {report.host or 'pulse govern'}  {report.conversation}  ({notes})")
    say(f"  {report.tool or 'The run'}: {report.problem}.")
    for advice in filter(None, (report.allow, report.lift)):
        print(f"  {with_workspace(advice, config)}")  # Not wrapped, so that it can be copied.


def runs_meant(config: Config, session: str) -> list[str]:
    """The flags of stored runs that are like this one: its session in another host, or a similar name."""
    incidents = Incidents(config.paths).recent(time.time())
    called = {
        name.casefold(): (incident.session, incident.host)
        for incident in incidents
        for name in (incident.conversation, incident.run, incident.session)
    }
    typed = session.casefold()
    similar = get_close_matches(typed[:256], called, _MOST_SUGGESTED)
    similar += [name for name in called if typed in name]
    candidates = [*((session, other) for other in (None, *HOSTS)), *(called[name] for name in similar)]
    return [
        f"{f'--host {other} ' if other else ''}--session={shlex.quote(name)}"
        for name, other in dict.fromkeys(candidates)
        if (name == session or is_host_id(name)) and has_run(config.paths, name, other)
    ][:_MOST_SUGGESTED]


def replay(argv: list[str]) -> int:
    from pulse.replay import judging
    from pulse.replay.report import report
    from pulse.replay.summary import summarise

    parser = Parser("govern")
    parser.prog += " replay"
    parser.description = (
        "Show where saved conversations stalled, what they cost, and limits to suit them. It changes nothing."
    )
    where = "a transcript or a folder (default: each host's own)"
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help=where)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    args, config = parser.read(argv)

    try:
        found = judging.replay([path.expanduser() for path in args.paths], config.governor, _show_progress)
    finally:
        _show_progress("")
    summary, left_out = summarise(found), found.unreadable or found.skipped
    folders = ", ".join(printable(str(folder)) for folder in judging.usual_folders())
    none_found = f"No transcripts in {folders}. If yours are elsewhere, give their path."
    is_empty = not (args.paths or summary["conversations"] or left_out)
    if args.json:
        print(json.dumps(summary))
        if is_empty:
            print_error(none_found)
    else:
        say(none_found if is_empty else report(summary))
    return 1 if left_out and not summary["conversations"] else 0


def _show_progress(line: str) -> None:
    """Rewrites one line on a terminal's stderr."""
    if sys.stderr.isatty():
        print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
