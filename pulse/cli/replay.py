"""`pulse govern replay`: what the governor would have done in a host's own saved transcripts."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pulse.base.errors import print_error, printable
from pulse.cli.arguments import Parser
from pulse.cli.prose import say
from pulse.replay.judging import replay_all
from pulse.replay.report import report
from pulse.replay.sources import Search


def replay(argv: list[str]) -> int:
    parser = Parser("govern")
    parser.prog += " replay"
    parser.description = (
        "Show where saved conversations stalled, what they cost, and limits to suit them. It changes nothing."
    )
    parser.add_argument(
        "paths",
        nargs="*",
        type=Path,
        metavar="PATH",
        help="a transcript or a folder (default: each host's own)",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    args, config = parser.read(argv)

    search = Search()
    sources = search.find([path.expanduser() for path in args.paths])
    with _progress(len(sources)) as show:
        summary = replay_all(sources, config.governor, show)
    summary.unreadable += search.problems
    summary.skipped += search.skipped
    if args.json:
        print(json.dumps(summary.to_json()))
    if not (sources or summary.unreadable or summary.skipped):
        folders = ", ".join(printable(str(folder)) for folder in search.usual_folders())
        (print_error if args.json else say)(
            f"No transcripts in {folders}. If yours are elsewhere, give their path."
        )
    elif not args.json:
        say(report(summary))
    return 1 if (summary.unreadable or summary.skipped) and not summary.conversations else 0


@contextmanager
def _progress(files: int) -> Iterator[Callable[[int, int], None]]:
    """One line on a terminal's stderr, rewritten as the replay goes and wiped at its end."""

    def write(line: str) -> None:
        if sys.stderr.isatty():
            print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)

    try:
        yield lambda file, calls: write(f"Reading file {file:,} of {files:,}: {calls:,} calls so far")
    finally:
        write("")
