"""What the model has cost, and how it has been failing. Hold the beat's lock to write it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from pulse.base import validate
from pulse.base.clock import parse_time, stamp
from pulse.base.validate import field
from pulse.config import Paths
from pulse.store.document import Document
from pulse.store.log import Log

_DAYS_KEPT = 60


class Spend(NamedTuple):
    calls: int = 0
    tokens: int = 0


class Usage(NamedTuple):
    """`days` is by UTC date. The rest is about `endpoint`, a digest of the URL, the model and the key.

    `failures` counts failed calls in a row, `wait` is the back-off in seconds from `failed_at`, and
    `refused` lists the request parameters that the server does not take. Messages up to the number
    `filtered_through` were refused by its content filter.
    """

    days: Mapping[str, Spend] = {}
    endpoint: str = ""
    failures: int = 0
    failed_at: float | None = None
    last_error: str | None = None
    wait: float = 0.0
    refused: tuple[str, ...] = ()
    filtered_through: int = 0

    def today(self, now: float) -> Spend:
        return self.days.get(_date(now), Spend())

    def spending(self, now: float, *, calls: int = 0, tokens: int = 0) -> "Usage":
        spent = self.today(now)
        days = {**self.days, _date(now): Spend(spent.calls + calls, spent.tokens + tokens)}
        return self._replace(days=dict(list(days.items())[-_DAYS_KEPT:]))

    def wait_left(self, now: float) -> float:
        """Seconds until the next call. A clock set back ends the wait rather than stretching it."""
        if self.failed_at is None or now < self.failed_at:
            return 0.0
        return max(self.failed_at + self.wait - now, 0.0)


class UsageStore:
    """With `persist` off it starts from the stored usage and keeps any change in memory."""

    def __init__(self, paths: Paths, *, persist: bool = False) -> None:
        self._document = Document(paths.memory / "model-usage.json", _parse, Log(paths.log))
        self._persist = persist
        self.usage = (self._document.load() if persist else self._document.peek()) or Usage()

    def record(self, usage: Usage) -> None:
        self.usage = usage
        if self._persist:
            days = {date: spend._asdict() for date, spend in usage.days.items()}
            failed_at = None if usage.failed_at is None else stamp(usage.failed_at)
            self._document.write({**usage._asdict(), "days": days, "failed_at": failed_at})


def _date(now: float) -> str:
    return stamp(now).partition("T")[0]


def _spend(value: Any) -> Spend:
    return Spend(*(field(validate.mapping(value), key, validate.whole(), 0) for key in Spend._fields))


def _parse(fields: dict[str, Any]) -> Usage:
    return Usage(
        days=field(fields, "days", validate.table_of(_spend), {}),
        endpoint=field(fields, "endpoint", validate.text, ""),
        failures=field(fields, "failures", validate.whole(), 0),
        failed_at=field(fields, "failed_at", parse_time, None),
        last_error=field(fields, "last_error", validate.text, None),
        wait=field(fields, "wait", validate.number(0, 1e6), 0.0),
        refused=field(fields, "refused", validate.list_of(validate.text), ()),
        filtered_through=field(fields, "filtered_through", validate.whole(), 0),
    )
