"""Times are seconds since the epoch in memory, and ISO 8601 in UTC in files."""

import re
import time
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from datetime import datetime

MINUTE = 60.0
HOUR = 60 * MINUTE
DAY = 24 * HOUR
BEAT = 5 * MINUTE
# Two beats can be missed to a reboot or a slow model; a third means that they have stopped.
STALE_AFTER = 3 * BEAT + 60

# The start of the year 9999: any later and a time zone could carry a date out of range.
_LATEST = 253_370_764_800
# Read as seconds this is past the year 5000, so such a number counts milliseconds.
_MILLISECONDS_FROM = 1e11
# Longer than any date with its weekday and zone written out.
_LONGEST = 80
# A date in numbers that does not begin with a year of four digits, and the orders that it may be in.
_NUMERIC_DATE = r"(?<![\d:./+-])(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d?)(?![\d:])"
_ORDERS = ("dmy", "mdy", "ymd")


def stamp(moment: float) -> str:
    seconds, milliseconds = divmod(int(moment * 1000 + 0.5), 1000)
    return time.strftime(f"%Y-%m-%dT%H:%M:%S.{milliseconds:03d}+00:00", time.gmtime(seconds))


def date_orders(values: Iterable[object]) -> Collection[str]:
    """The orders of day, month and year that fit every date of one file. If none does, each stands alone."""
    dates = (re.search(_NUMERIC_DATE, value[:_LONGEST]) for value in values if isinstance(value, str))
    distinct = {date[0]: date for date in dates if date}
    return set(_ORDERS).intersection(*map(_readings, distinct.values())) or _ORDERS


def parse_time(value: object, orders: Collection[str] = _ORDERS) -> float:
    """A date and time, in UTC unless it says otherwise, or a Unix time. Raises ValueError.

    `orders` are those that `date_orders` found for the file that it comes from.
    """
    moment = -1.0
    if isinstance(value, str):
        moment = _from_text(value.strip(), orders)
    elif isinstance(value, int | float) and not isinstance(value, bool) and value < _LATEST * 1000:
        moment = value / 1000 if value >= _MILLISECONDS_FROM else value
    if not 0 <= moment < _LATEST:
        raise ValueError(f"{value!r:.40} is not a time; write it like 2026-01-31T09:00:00Z")
    return moment


def _from_text(text: str, orders: Collection[str]) -> float:
    from datetime import UTC, datetime

    if len(text) > len("20260131") and text.replace(".", "", 1).isdecimal():
        return parse_time(float(text))
    try:
        try:
            moment = datetime.fromisoformat(text)  # All that Pulse stores, so no hook imports dateutil.
        except ValueError:
            moment = _from_spelling(text.upper(), orders)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return -1.0


def _from_spelling(text: str, orders: Collection[str]) -> "datetime":
    """Only a spelling with one reading: 01/02/2026 has two, and so has a zone such as CST."""
    from datetime import datetime

    from dateutil import parser

    def offset_of(zone: str | None, offset: int | None) -> int | None:
        if zone and offset is None:
            raise ValueError(zone)
        return offset

    def year_first(date: re.Match[str]) -> str:
        days = {order: day for order, day in _readings(date).items() if order in orders}
        if date[2] == "." and "dmy" in days:  # Those who write dots put the day first.
            return days["dmy"]
        if len(set(days.values())) != 1:
            raise ValueError(text)
        return days.popitem()[1]

    if len(text) > _LONGEST:
        raise ValueError(text)
    text = re.sub(_NUMERIC_DATE, year_first, text)
    if re.match(r"\d\d?[/-]\d", text):
        raise ValueError(text)
    return parser.parse(
        re.sub(r"(UTC|GMT)(?=[+-])", "", text),  # dateutil would read GMT+3 as three hours behind.
        default=datetime.min,  # A date without its year falls before 1970, and is refused.
        tzinfos=offset_of,
    )


def _readings(date: re.Match[str]) -> dict[str, str]:
    """The day, in ISO 8601, for each order in which these numbers make one."""
    from contextlib import suppress
    from datetime import datetime

    days = {}
    for order in _ORDERS:
        layout = " ".join(f"%{part}" for part in order).replace("y", "Y" if len(date[4]) == 4 else "y")
        with suppress(ValueError):
            days[order] = datetime.strptime(" ".join(date.group(1, 3, 4)), layout).date().isoformat()
    return days


def span(seconds: float) -> str:
    """A length of time, as a person would say it."""
    for unit, name in ((DAY, "day"), (HOUR, "hour"), (MINUTE, "minute")):
        if seconds >= 2 * unit:
            return f"{round(seconds / unit)} {name}s"
    return "a minute" if seconds >= MINUTE else "less than a minute"
