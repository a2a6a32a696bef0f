"""Keeps each job of a hook apart, so that one that fails or hangs costs nothing but itself."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from pulse.base.errors import explain
from pulse.base.validate import ValidationError
from pulse.config import Config
from pulse.store.log import Log
from pulse.store.sessions import Sessions

T = TypeVar("T")
P = ParamSpec("P")
TimeLimit = Callable[[float], AbstractContextManager[object]]

# A job takes milliseconds, so this is a lock held by a stuck process, or a disk that has stopped.
JOB_SECONDS = 2.0
# A new process must first load the encoder, which takes a small machine a few seconds.
ENCODER_SECONDS = 3.0


class Jobs:
    """`time_limit` makes the context in which a job may run for so many seconds. The default has no limit."""

    def __init__(self, config: Config, host: str, time_limit: TimeLimit = nullcontext) -> None:
        self._config, self._host, self._time_limit = config, host, time_limit

    def attempt(
        self, name: str, job: Callable[[], T], otherwise: T, seconds: float | None = JOB_SECONDS
    ) -> T:
        try:
            with self._time_limit(seconds) if seconds else nullcontext():
                return job()
        except Exception as error:
            self.report(name, error)
            return otherwise

    def report(self, name: str, error: Exception) -> None:
        """Tell the log and `pulse doctor`, as far as the fault itself allows."""
        problem = f"{name}: {error if isinstance(error, ValidationError) else explain(error)}"
        with suppress(Exception), self._time_limit(JOB_SECONDS):
            Log(self._config.paths.log).warn(f"{self._host} hook: {problem}")
            Sessions(self._config, self._host).record_failure(problem, time.time())


def job(name: str) -> Callable[[Callable[Concatenate[Any, P], T]], Callable[Concatenate[Any, P], T | None]]:
    """Runs a method through `self.jobs.attempt`. If it fails, that is reported and it gives None."""

    def decorate(method: Callable[Concatenate[Any, P], T]) -> Callable[Concatenate[Any, P], T | None]:
        @wraps(method)
        def attempt(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T | None:
            jobs: Jobs = self.jobs
            return jobs.attempt(name, lambda: method(self, *args, **kwargs), None)

        return attempt

    return decorate
