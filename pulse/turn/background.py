"""Jobs of `cli/background.py`, such as `governor.on_halt`: processes that no hook or host waits for."""

import json
import subprocess
import sys
import threading

from pulse.base.errors import PulseError, explain
from pulse.config import Config
from pulse.store.incidents import Incident
from pulse.turn.jobs import Jobs

# Ample for sending a mail or calling a webhook.
_LONGEST_SECONDS = 60


def start(
    job: str, config: Config, data: bytes, *, wait: float = 0.0, output: int = subprocess.DEVNULL
) -> int | None:
    """`data`, which must fit a pipe's buffer, is its stdin. Gives its exit code if it ends in `wait` s.

    `output` is the descriptor of a file for its stdout.
    """
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "pulse.cli.background", job, *config.flags],
        stdin=subprocess.PIPE,  # An argument would be shown to everyone who lists processes.
        stdout=output,  # A host waits for the hook's own streams to close.
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    assert process.stdin
    with process.stdin:
        process.stdin.write(data)
    waiter = threading.Thread(target=process.wait, daemon=True)  # A resident hook must leave no zombie.
    waiter.start()
    waiter.join(wait)
    return process.returncode


def start_on_halt(config: Config, incident: Incident) -> None:
    """Runs the owner's command for a halt that no person saw."""
    start("on_halt", config, json.dumps(incident.to_json()).encode() + b"\n")


def run_on_halt(config: Config, record: bytes) -> None:
    try:
        status = subprocess.run(config.on_halt, input=record, timeout=_LONGEST_SECONDS).returncode
        problem = f"it ended with status {status}" if status else None
    except subprocess.TimeoutExpired:
        problem = f"it was ended after {_LONGEST_SECONDS} s"
    except OSError as error:
        problem = explain(error)
    if problem:
        Jobs(config, json.loads(record)["host"]).report("governor.on_halt", PulseError(problem))
