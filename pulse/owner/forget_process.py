"""Forgets a person in a process of its own, since that may wait for a beat for longer than a hook can."""

import sys
import tempfile
from collections.abc import Mapping
from typing import Literal

from pulse.base.errors import explain
from pulse.config import Config
from pulse.store.log import Log
from pulse.turn import background

Outcome = Literal["forgotten", "unknown", "unclear", "running", "failed"]

# Seconds to wait for the result: usually enough, and less than a hook's time limit for one job.
_WAIT = 1.4
_FAILED, _UNCLEAR, _NOTHING_STORED = 1, 2, 3
# By the process's exit code, which is None while it runs.
_OUTCOMES: Mapping[int | None, Outcome] = {
    0: "forgotten",
    _UNCLEAR: "unclear",
    _NOTHING_STORED: "unknown",
    None: "running",
}


def start(config: Config, author: str) -> tuple[Outcome, list[str]]:
    """How it went and, if that is `unclear`, who might be meant."""
    with tempfile.TemporaryFile() as output:
        code = background.start("forget", config, author.encode(), wait=_WAIT, output=output.fileno())
        output.seek(0)
        return _OUTCOMES.get(code, "failed"), output.read().decode().splitlines() if code == _UNCLEAR else []


def run_forget(config: Config, author: str) -> int:
    from pulse.owner.forgetting import UnclearError, forget

    try:
        return 0 if forget(config, author).removed else _NOTHING_STORED
    except UnclearError as error:  # Its message names people, who must stay out of the log.
        Log(config.paths.log).write("/pulse forget forgot nobody, since it was unclear who was meant")
        sys.stdout.buffer.write("\n".join(error.candidates).encode())
        return _UNCLEAR
    except Exception as error:
        Log(config.paths.log).warn(f"/pulse forget failed: {explain(error)}")
        return _FAILED
