"""The commands that keep running: `pulse run`, `pulse presence`, `pulse dashboard` and `pulse mcp`.

Each imports its own library when it starts, so that it does not hold the others' in memory.
"""

import contextlib
import json
import logging
import shlex
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pulse
from pulse.base import validate
from pulse.base.clock import BEAT, DAY, MINUTE
from pulse.base.errors import InputError, PulseError, explain, print_error, printable
from pulse.cli import unattended_config
from pulse.cli.arguments import Parser, checked
from pulse.config import load_config
from pulse.config.credentials import discord_token, model_endpoint
from pulse.presence import Appearance
from pulse.store.daemons import daemon_lock
from pulse.store.files import LockBusyError, process_lock
from pulse.store.log import Log
from pulse.store.working_config import working_config

# Past the longest deadline that a model can be given, with time to spare for a large backlog.
_LONGEST_BEAT = 15 * MINUTE
# APScheduler sleeps on a clock that stands still in a suspend, so it is woken to look at the real one.
_CLOCK_CHECK = 30.0
# PULS on a telephone's keys.
_DASHBOARD_PORT = 7857


def run(argv: list[str]) -> int:
    parser = Parser("run")
    parser.add_argument(
        "--interval",
        type=checked(validate.number(0.1, DAY)),
        default=BEAT,
        metavar="SECONDS",
        help=f"between beats (default: {BEAT:g})",
    )
    args = parser.parse_args(argv)
    config = unattended_config(args.workspace, args.config)
    model_endpoint(config)  # Refuse a bad setting now, rather than in every beat.
    # By path, which also works from a checkout that was never installed.
    script = Path(pulse.__file__).with_name("heartbeat_runner.py")
    command = [sys.executable, "-P", str(script), *config.flags]

    try:
        with process_lock(daemon_lock(config.paths)):
            run_beats(command, args.interval, Log(config.paths.log))
    except LockBusyError:
        raise PulseError(f"pulse run is already running for {config.paths.workspace}") from None
    return 0


def run_beats(command: Sequence[str], interval: float, log: Log) -> None:
    """Run `command` now and every `interval` seconds, until SIGTERM or SIGINT. A running beat finishes.

    Each beat is a process of its own. The daemon then stays small, never holds the model's SDK, outlives any
    one beat's failure, and needs no restart when the settings change.
    """
    from apscheduler.schedulers.background import BackgroundScheduler

    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    logging.getLogger("apscheduler").setLevel(logging.ERROR)

    scheduler = BackgroundScheduler(timezone=UTC)
    job = scheduler.add_job(
        _run_beat,
        "interval",
        args=(command, log),
        seconds=interval,
        next_run_time=datetime.now(UTC),
        misfire_grace_time=None,  # Otherwise a beat more than a second late is dropped.
        coalesce=True,
    )
    log.write(f"heartbeat daemon started; a beat every {interval:g} s")
    scheduler.start()
    while not stop.wait(min(interval, _CLOCK_CHECK)):
        now = datetime.now(UTC)
        if scheduler.get_job(job.id).next_run_time > now + timedelta(seconds=2 * interval):
            scheduler.modify_job(job.id, next_run_time=now)  # The clock was set back.
        scheduler.wakeup()
    scheduler.shutdown()
    log.write("heartbeat daemon stopped")


def _run_beat(command: Sequence[str], log: Log) -> None:
    try:
        # Its own session keeps the terminal's Ctrl-C from cutting it short.
        ended = subprocess.run(
            command, stdin=subprocess.DEVNULL, timeout=_LONGEST_BEAT, start_new_session=True
        )
    except subprocess.TimeoutExpired:
        log.warn("a beat took too long and was ended; the next goes on from where it stopped")
    except OSError as error:
        log.warn(f"a beat could not start: {explain(error)}")
    else:
        if ended.returncode:
            log.write(f"a beat ended with status {ended.returncode}; `pulse doctor` tells why")


def presence(argv: list[str]) -> int:
    from pulse.presence.updates import Throttle, run_until_signalled, watch

    parser = Parser("presence")
    parser.add_argument(
        "--dry-run", action="store_true", help="print each update instead, until Ctrl-C; needs no token"
    )
    args = parser.parse_args(argv)
    config = unattended_config(args.workspace, args.config)

    if args.dry_run:
        throttle = Throttle()
        run_until_signalled(watch(config, throttle.offer, print_error), throttle.deliver(_print_update))
        return 0
    if config.presence_via == "openclaw":
        raise InputError(
            'presence.via is "openclaw", so its plugin sends presence and a second connection would conflict;'
            ' set it to "discord" to use this bridge'
        )
    if not (token := discord_token(config)):
        dotenv = config.paths.workspace / ".env"
        raise InputError(f"there is no Discord token; put DISCORD_TOKEN=... in {dotenv}, or try --dry-run")
    from pulse.presence.bridge import run_bridge

    with Log(config.paths.log).failures_of("presence", OSError, PulseError):
        run_bridge(config, token)
    return 0


async def _print_update(appearance: Appearance) -> None:
    escaped = sys.stdout.encoding.lower() != "utf-8"
    print(json.dumps(appearance._asdict(), ensure_ascii=escaped), flush=True)


def dashboard(argv: list[str]) -> int:
    from pulse.dashboard.page import write_page
    from pulse.dashboard.server import Server
    from pulse.dashboard.snapshot import Snapshots

    parser = Parser("dashboard")
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--port",
        type=checked(validate.whole(0, 65535)),
        help=f"default: {_DASHBOARD_PORT}; 0 picks a free one",
    )
    where.add_argument("--output", metavar="FILE", help="write the page as one self-contained file, and exit")
    args, config = parser.read(argv)
    snapshots = Snapshots(lambda: load_config(args.workspace, args.config))

    if args.output is not None:
        write_page(args.output, config, snapshots.take(time.time()))
        print(printable(f"Wrote {args.output}"))
        return 0
    with (
        Server(snapshots, _DASHBOARD_PORT if args.port is None else args.port) as server,
        contextlib.suppress(KeyboardInterrupt),
    ):
        print(f"The dashboard is at {server.url} (Ctrl-C stops it)", flush=True)
        server.serve_forever()
    return 0


def mcp(argv: list[str]) -> int:
    args = Parser("mcp").parse_args(argv)
    try:
        from pulse.mcp_server import build_server
    except ImportError as error:
        if (error.name or "").partition(".")[0] != "mcp":
            raise
        install = f"{shlex.quote(sys.executable)} -m pip install '.[mcp]'"
        raise InputError(
            f"version 2 of the MCP SDK is missing; in your clone of Pulse, run: {install}"
        ) from None
    if sys.stdin and sys.stdin.isatty():
        print_error("waiting for an MCP client on stdin (Ctrl-C stops it)")
    # The SDK reads stdin in a thread that KeyboardInterrupt would wait on. The store survives a kill.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    build_server(lambda: working_config(args.workspace, args.config)).run("stdio")
    return 0
