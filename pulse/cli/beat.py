"""`pulse beat`."""

import json
import sys

from pulse import heartbeat
from pulse.base.errors import PulseError
from pulse.cli import split_flags, unattended_config
from pulse.config import load_config
from pulse.store.files import LockBusyError
from pulse.store.log import Log


def beat(argv: list[str]) -> int:
    flags, words = split_flags(argv)
    workspace, file, as_json, dry_run = flags.get("--workspace"), flags.get("--config"), False, False
    if words:
        from pulse.cli.arguments import Parser

        parser = Parser("beat")
        parser.add_argument("--json", action="store_true", help="print the beat's record")
        parser.add_argument(
            "--dry-run", action="store_true", help="show what would happen, and write nothing"
        )
        args = parser.parse_args(argv)
        as_json, dry_run = args.json, args.dry_run

    if dry_run:
        record = heartbeat.dry_run(load_config(workspace, file))
    else:
        config = unattended_config(workspace, file)
        with Log(config.paths.log).failures_of("beat", OSError, LockBusyError):
            record = heartbeat.beat(config)

    if as_json:
        print(json.dumps(record.to_json()))
    elif dry_run or sys.stdout.isatty():  # Under cron, stdout is the log, which has this line already.
        print(record.describe())
    if record.outcome == "idle" and record.fallback:
        fix = f"messages wait unread until Pulse and its dependencies are installed for {sys.executable}"
        raise PulseError(f"{record.fallback}; {fix}")
    return 0
