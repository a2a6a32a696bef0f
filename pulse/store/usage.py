"""The tokens that the agents have used today, and what Pulse's own model has cost."""

import time
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, NamedTuple

from pulse.base.clock import stamp
from pulse.base.validate import Time, Tokens, number, record, record_json
from pulse.config import Config, Paths
from pulse.store.document import Document, StoredRecord
from pulse.store.log import Log

if TYPE_CHECKING:
    from pulse.store.identity import Identity

# The file is rewritten after every model request. A conversation that is dropped still counts in the total.
_MOST_SPENDERS = 40
# A host that sends an event again does so at once.
_KEYS_KEPT = 32

# Days for which the cost of the model is kept.
_DAYS_KEPT = 60


class Spender(NamedTuple):
    """A conversation or a schedule. `session` and `conversation` are untrusted, as in an `Incident`."""

    host: str
    session: str
    conversation: str
    tokens: Tokens
    scheduled: bool = False
    private: bool = False
    author: str | None = None
    """Who began its latest run."""


class Day(NamedTuple):
    date: str
    tokens: Tokens
    reset_at: Tokens = 0
    """What `tokens` was when the owner last reset the limit."""
    spenders: tuple[Spender, ...] = ()
    """The latest to spend comes first, and the others by their tokens."""
    keys: tuple[str, ...] = ()
    """Marks of the latest additions."""

    @property
    def counted(self) -> int:
        """What counts against the limit."""
        return self.tokens - self.reset_at

    def has_reached(self, limit: int | None) -> bool:
        return limit is not None and self.counted >= limit


_NO_DAY = Day("", 0)


class DailyTokens(StoredRecord):
    label = "name(s) in today's tokens"

    def __init__(self, config: Config) -> None:
        self._document = Document(config.paths.memory / "tokens.json", record(Day), Log(config.paths.log))
        self._timezone, self._limit = config.personality.timezone, config.limits.daily_tokens

    def today(self, now: float) -> Day:
        return self._if_today(self._document.peek(), now)

    def add(self, spender: Spender, key: str, now: float) -> Day:
        """The same `key` again adds nothing, unless it is empty."""
        with self._document.locked():
            day = self._if_today(self._document.load(), now)
            if key not in day.keys:
                keys = (*day.keys, key)[-_KEYS_KEPT:] if key else day.keys
                spenders = _with_spender(day.spenders, spender)
                day = day._replace(tokens=day.tokens + spender.tokens, spenders=spenders, keys=keys)
                self._document.write(record_json(day), durable=self._limit is not None)
        return day

    def reset(self) -> None:
        """Allow the whole limit once more. The day's total stays."""
        self._change(lambda day: day._replace(reset_at=day.tokens))

    def people(self) -> Iterator[tuple[str | None, str | None]]:
        return ((spender.author, None) for spender in (self._document.peek() or _NO_DAY).spenders)

    def forget(self, person: "Identity") -> int:
        """Their tokens stay in the total."""

        def without_them(day: Day) -> Day:
            kept = (
                one._replace(author=None) if person.has_id(one.author) else one
                for one in day.spenders
                if not (one.private and person.has_id(one.author))
                and not (person.is_named_in(one.session) or person.is_named_in(one.conversation))
            )
            return day._replace(spenders=tuple(kept))

        before, after = self._change(without_them)
        return len(set(before.spenders) - set(after.spenders))

    def drop_expired(self, now: float) -> None:
        self._change(lambda day: day if day.date >= self.date(now) else _NO_DAY)

    def date(self, now: float) -> str:
        """In the config's time zone, or else in UTC."""
        if self._timezone is None:
            return time.strftime("%Y-%m-%d", time.gmtime(now))
        from datetime import datetime
        from zoneinfo import ZoneInfo

        return datetime.fromtimestamp(now, ZoneInfo(self._timezone)).date().isoformat()

    def _if_today(self, day: Day | None, now: float) -> Day:
        date = self.date(now)
        return day if day and day.date == date else Day(date, 0)

    def _change(self, change: Callable[[Day], Day]) -> tuple[Day, Day]:
        """Returns the stored day, before and after."""
        if not self._document.path.exists():
            return _NO_DAY, _NO_DAY
        with self._document.locked():
            before = self._document.load() or _NO_DAY
            if (after := change(before)) != before:
                self._document.write(record_json(after))
        return before, after


def _with_spender(spenders: tuple[Spender, ...], new: Spender) -> tuple[Spender, ...]:
    others = {(one.host, one.session, one.scheduled): one for one in spenders}
    if earlier := others.pop((new.host, new.session, new.scheduled), None):
        new = new._replace(tokens=earlier.tokens + new.tokens)
    return (new, *sorted(others.values(), key=lambda one: -one.tokens))[:_MOST_SPENDERS]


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
    failed_at: Time | None = None
    last_error: str | None = None
    wait: Annotated[float, number(0, 1e6)] = 0.0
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
    """With `persist`, which needs the beat's lock, changes are saved. Otherwise they stay in memory."""

    def __init__(self, paths: Paths, *, persist: bool = False) -> None:
        self._document = Document(paths.memory / "model-usage.json", record(Usage), Log(paths.log))
        self._persist = persist
        self.usage = (self._document.load() if persist else self._document.peek()) or Usage()

    def record(self, usage: Usage) -> None:
        self.usage = usage
        if self._persist:
            self._document.write(record_json(usage))


def _date(now: float) -> str:
    return stamp(now).partition("T")[0]
