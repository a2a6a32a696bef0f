"""Keeps each job of an event apart, so that one that fails or hangs costs nothing but itself."""

import signal
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress

from pulse.base.errors import PulseError, explain
from pulse.base.validate import ValidationError
from pulse.config import Config
from pulse.store.log import Log
from pulse.store.sessions import Sessions

# A job takes milliseconds, so this is a lock held by a stuck process, or a disk that has stopped.
JOB_SECONDS = 2.0
# What each job gets once the event's deadline has passed.
_LATE_JOB_SECONDS = 0.25


class Jobs:
    """Jobs have time limits only with a `deadline`, by `time.monotonic`. That needs the main thread."""

    def __init__(self, config: Config, host: str, deadline: float | None = None) -> None:
        self._config, self._host, self._deadline = config, host, deadline

    @contextmanager
    def attempt(self, name: str, seconds: float | None = JOB_SECONDS) -> Iterator[None]:
        """If the block fails or takes too long, that is reported, and the code after the block goes on."""
        try:
            with self._time_limit(seconds):
                yield
        except Exception as error:
            self.report(name, error)

    def report(self, name: str, error: Exception) -> None:
        """Tell the log and `pulse doctor`, as far as the fault itself allows."""
        problem = f"{name}: {error if isinstance(error, ValidationError) else explain(error)}"
        with suppress(Exception), self._time_limit(JOB_SECONDS):
            Log(self._config.paths.log).warn(f"{self._host} hook: {problem}")
            Sessions(self._config, self._host).record_failure(problem, time.time())

    def _time_limit(self, seconds: float | None) -> AbstractContextManager[None]:
        if seconds is None or self._deadline is None:
            return nullcontext()
        return time_limit(min(seconds, max(self._deadline - time.monotonic(), _LATE_JOB_SECONDS)))


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Raises PulseError in a block that takes longer."""

    def give_up(*_: object) -> None:
        raise PulseError(f"gave up after {seconds:.2g} s")

    previous = signal.signal(signal.SIGALRM, give_up)
    pending = signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *pending)
        signal.signal(signal.SIGALRM, previous)
