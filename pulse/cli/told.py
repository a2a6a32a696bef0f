"""`pulse told`."""

import json
import textwrap
import time

from pulse.base.clock import stamp
from pulse.cli.arguments import Parser
from pulse.cli.prose import say
from pulse.owner.told import ToldReport, whereabouts

# About two screens. `--json` has them all.
_MOST_LISTED = 10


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
    for entry in entries[-_MOST_LISTED:]:
        say(f"{time.strftime('%Y-%m-%d %H:%M', time.localtime(entry['at']))}  {whereabouts(entry)}")
        say(_quoted(entry["words"]))
        for note in entry["notes"]:
            say(f"  {note['kind']}: {note['reading']} {note['turn_off']}")
        print()
    if len(entries) > _MOST_LISTED:
        say(f"Those are the latest {_MOST_LISTED} of {len(entries)}; --json gives them all.")
    say(report.summary)
    return 0


def _quoted(words: str) -> str:
    """Marked as a quotation, since an agent that runs this command should not take it for a new note."""
    return textwrap.indent(words, "  > ", lambda _: True)
