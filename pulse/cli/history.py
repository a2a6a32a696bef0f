"""`pulse history`."""

import json
import time

from pulse.base import validate
from pulse.base.clock import HOUR, span
from pulse.base.errors import print_error
from pulse.cli.arguments import Parser, checked
from pulse.cli.charts import sparklines
from pulse.owner.mood import record_json
from pulse.store.state import StateStore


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
