"""Keeps each job of a hook apart, so that one that fails or hangs costs nothing but itself."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import TypeVar

from pulse.base.errors import explain
from pulse.config import Config
from pulse.store.log import Log
from pulse.store.sessions import Sessions

T = TypeVar("T")


class Jobs:
    """`time_limit` makes the context in which one job runs."""

    def __init__(
        self, config: Config, host: str, time_limit: Callable[[], AbstractContextManager[None]] = nullcontext
    ) -> None:
        self._config, self._host, self._time_limit = config, host, time_limit

    def attempt(self, name: str, job: Callable[[], T], otherwise: T) -> T:
        try:
            with self._time_limit():
                return job()
        except Exception as error:
            self.report(name, error)
            return otherwise

    def report(self, name: str, error: Exception) -> None:
        """Tell the log and `pulse doctor`, as far as the fault itself allows."""
        problem = f"{name}: {explain(error)}"
        with suppress(Exception), self._time_limit():
            Log(self._config.paths.log).warn(f"{self._host} hook: {problem}")
            Sessions(self._config, self._host).fail(problem, time.time())
