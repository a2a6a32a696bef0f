"""Starts a job of `cli/background.py` as a process that outlives the hook, and that no host waits for."""

import subprocess
import sys
import threading

from pulse.config import Config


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
