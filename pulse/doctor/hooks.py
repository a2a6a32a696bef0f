"""Whether a host's hooks have failed lately. A failing hook tells its host nothing."""

from collections.abc import Iterator

from pulse.base.clock import DAY, span
from pulse.base.finding import Finding
from pulse.config import Config
from pulse.store.sessions import Sessions


def last_failure(config: Config, host: str, now: float) -> Iterator[Finding]:
    failure = Sessions(config, host).last_failure()
    if failure and (age := now - failure.at) < DAY:
        detail = f"a hook failed {span(age)} ago: {failure.problem}"
        yield Finding("warning", host, detail, f"see {config.paths.log}; the turn went on without that part")
