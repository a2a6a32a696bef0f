"""Forgets a person in a process of its own, since that may wait for a beat for longer than a hook can."""

import subprocess
import sys
import threading
from typing import Literal

from pulse.base.errors import explain
from pulse.cli.arguments import Parser
from pulse.config import Config
from pulse.store.log import Log

Outcome = Literal["forgotten", "unknown", "running", "failed"]

# Seconds. Usually enough to give the result, and inside the two that a hook allows.
_WAIT = 1.4
_NOTHING_STORED = 3


def start(config: Config, author: str) -> Outcome:
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, *config.flags],
        stdin=subprocess.PIPE,  # An argument would show the id to everyone who lists processes.
        stdout=subprocess.DEVNULL,  # A host waits for the hook's own streams to close.
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    assert process.stdin
    with process.stdin:
        process.stdin.write(author.encode())
    waiter = threading.Thread(target=process.wait, daemon=True)  # A resident hook must leave no zombie.
    waiter.start()
    waiter.join(_WAIT)
    outcomes: dict[int | None, Outcome] = {0: "forgotten", _NOTHING_STORED: "unknown", None: "running"}
    return outcomes.get(process.returncode, "failed")


def _run(config: Config, author: str) -> int:
    from pulse.owner.forgetting import forget

    try:
        return 0 if any(forget(config, author)) else _NOTHING_STORED
    except Exception as error:
        Log(config.paths.log).warn(f"/pulse forget failed: {explain(error)}")
        return 1


if __name__ == "__main__":
    sys.exit(_run(Parser("forget").read(sys.argv[1:])[1], sys.stdin.buffer.read().decode()))
