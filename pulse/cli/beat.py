"""`pulse beat` and `pulse run`."""

import json
import sys
from pathlib import Path

from pulse import heartbeat
from pulse.base import validate
from pulse.base.clock import BEAT, DAY
from pulse.base.errors import PulseError
from pulse.cli.arguments import Parser, checked, unattended_config
from pulse.config import load_config
from pulse.config.credentials import model_endpoint
from pulse.store.daemons import daemon_lock
from pulse.store.files import LockBusyError, file_lock
from pulse.store.log import Log


def beat(argv: list[str]) -> int:
    parser = Parser("beat")
    parser.add_argument("--json", action="store_true", help="print the beat's record")
    parser.add_argument("--dry-run", action="store_true", help="show what would happen, and write nothing")
    args = parser.parse_args(argv)
    config = load_config(args.workspace, args.config) if args.dry_run else unattended_config(args)

    if args.dry_run:
        record = heartbeat.dry_run(config)
    else:
        with Log(config.paths.log).failures_of("beat", OSError, LockBusyError):
            record = heartbeat.beat(config)

    if args.json:
        print(json.dumps(record.to_json()))
    elif args.dry_run or sys.stdout.isatty():  # Under cron, stdout is the log, which has this line already.
        print(record.describe())
    if record.outcome == "idle" and record.fallback:
        fix = f"messages wait unread until Pulse and its dependencies are installed for {sys.executable}"
        raise PulseError(f"{record.fallback}; {fix}")
    return 0


def run(argv: list[str]) -> int:
    from pulse.cli.daemon import run_beats

    parser = Parser("run")
    parser.add_argument(
        "--interval",
        type=checked(validate.number(0.1, DAY)),
        default=BEAT,
        metavar="SECONDS",
        help=f"between beats (default: {BEAT:g})",
    )
    args = parser.parse_args(argv)
    config = unattended_config(args)
    model_endpoint(config)  # Refuse a bad setting now, rather than in every beat.
    # By path, which also works from a checkout that was never installed.
    command = [
        sys.executable,
        "-P",
        str(Path(heartbeat.__file__).with_name("heartbeat_runner.py")),
        *config.flags,
    ]

    try:
        with file_lock(daemon_lock(config.paths), wait=0):
            run_beats(command, args.interval, Log(config.paths.log))
    except LockBusyError:
        raise PulseError(f"pulse run is already running for {config.paths.workspace}") from None
    return 0
