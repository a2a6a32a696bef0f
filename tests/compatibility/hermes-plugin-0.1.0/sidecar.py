"""Runs `pulse hook hermes`: one event in, one answer out. It never raises, and never holds a turn for long.

Pulse has its own interpreter, and Hermes puts no time limit on a hook, so Pulse is a process apart.
"""

import json
import logging
import subprocess
from concurrent.futures import ThreadPoolExecutor
from typing import Any

# Pulse gives up by itself before this, so only a process that is truly hung is killed.
_LIMIT = 5.0
# Once it has hung, events are still sent, but waited for only this long until one is answered.
_WARY = 0.5

_log = logging.getLogger(__name__)


class Sidecar:
    def __init__(self, command: list[str]) -> None:
        self._command = command
        self._pool = ThreadPoolExecutor(max_workers=16, thread_name_prefix="pulse")
        self._wary = False
        self._problem = ""

    def ask(self, event: str, **fields: object) -> dict[str, Any]:
        """Pulse's answer, or an empty one if it has none in time."""
        payload = json.dumps({"event": event, **fields}, default=str).encode()
        try:
            return self._pool.submit(self._run, payload).result(_WARY if self._wary else _LIMIT)
        except (RuntimeError, TimeoutError):  # The pool refuses work once Hermes has begun to exit.
            self._wary = True
            return {}

    def _run(self, event: bytes) -> dict[str, Any]:
        try:
            done = subprocess.run(self._command, input=event, capture_output=True, timeout=_LIMIT, check=True)
            answer = dict(json.loads(done.stdout))
        except (OSError, TypeError, ValueError, subprocess.SubprocessError) as error:
            problem = type(error).__name__
            if problem != self._problem:
                _log.warning("going on without Pulse (%s); run `pulse doctor`", problem)
            self._problem = problem
            return {}
        self._wary = False
        return answer
