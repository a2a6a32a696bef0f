"""Forgets a person in a process of its own, since that may wait for a beat for longer than a hook can."""

import sys
from collections.abc import Mapping
from typing import Literal

from pulse.base.errors import InputError, explain
from pulse.cli.arguments import Parser
from pulse.config import Config
from pulse.owner import background
from pulse.store.log import Log

Outcome = Literal["forgotten", "unknown", "ambiguous", "running", "failed"]

# Seconds to wait for the result: usually enough, and less than a hook's time limit for one job.
_WAIT = 1.4
_FAILED, _AMBIGUOUS, _NOTHING_STORED = 1, 2, 3
# By the process's exit code, which is None while it runs.
_OUTCOMES: Mapping[int | None, Outcome] = {
    0: "forgotten",
    _AMBIGUOUS: "ambiguous",
    _NOTHING_STORED: "unknown",
    None: "running",
}


def start(config: Config, author: str) -> Outcome:
    return _OUTCOMES.get(background.start(__name__, config, author.encode(), wait=_WAIT), "failed")


def _run(config: Config, author: str) -> int:
    from pulse.owner.forgetting import forget

    try:
        return 0 if forget(config, author) else _NOTHING_STORED
    except Exception as error:
        if type(error) is InputError:  # Its message lists ids, which must stay out of the log.
            return _AMBIGUOUS
        Log(config.paths.log).warn(f"/pulse forget failed: {explain(error)}")
        return _FAILED


if __name__ == "__main__":
    sys.exit(_run(Parser("forget").read(sys.argv[1:])[1], sys.stdin.buffer.read().decode()))
