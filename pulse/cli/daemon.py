"""Runs beats on APScheduler.

Each beat is a process of its own. The daemon then stays small, never holds the model's SDK, outlives any
one beat's failure, and needs no restart when the settings change.
"""

import logging
import signal
import subprocess
import threading
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from apscheduler.schedulers.background import BackgroundScheduler

from pulse.base.clock import MINUTE
from pulse.base.errors import explain
from pulse.store.log import Log

# Past the longest deadline that a model can be given, with time to spare for a large backlog.
_LONGEST_BEAT = 15 * MINUTE
# APScheduler sleeps on a clock that stands still in a suspend, so it is woken to look at the real one.
_CLOCK_CHECK = 30.0


def run_beats(command: Sequence[str], interval: float, log: Log) -> None:
    """Run `command` now and every `interval` seconds, until SIGTERM or SIGINT. A running beat finishes."""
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
