"""Times are seconds since the epoch in memory, and ISO 8601 in UTC in files."""

import re
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from datetime import datetime

MINUTE = 60.0
HOUR = 60 * MINUTE
DAY = 24 * HOUR
BEAT = 5 * MINUTE

# The start of the year 9999: any later and a time zone could carry a date out of range.
_LATEST = 253_370_764_800
# Read as seconds this is past the year 5000, so such a number counts milliseconds.
_MILLISECONDS_FROM = 1e11
# Longer than any date with its weekday and zone written out.
_LONGEST = 80


def stamp(moment: float) -> str:
    seconds, milliseconds = divmod(int(moment * 1000 + 0.5), 1000)
    return time.strftime(f"%Y-%m-%dT%H:%M:%S.{milliseconds:03d}+00:00", time.gmtime(seconds))


def parse_time(value: object) -> float:
    """A date and time, in UTC unless it says otherwise, or a Unix time. Raises ValueError."""
    moment = -1.0
    if isinstance(value, str):
        moment = _from_text(value.strip())
    elif isinstance(value, int | float) and not isinstance(value, bool) and value < _LATEST * 1000:
        moment = value / 1000 if value >= _MILLISECONDS_FROM else value
    if not 0 <= moment < _LATEST:
        raise ValueError(f"{value!r:.40} is not a time; write it like 2026-01-31T09:00:00Z")
    return moment


def _from_text(text: str) -> float:
    from datetime import UTC, datetime

    if len(text) > len("20260131") and text.replace(".", "", 1).isdecimal():
        return parse_time(float(text))
    try:
        try:
            moment = datetime.fromisoformat(text)  # All that Pulse stores, so no hook imports dateutil.
        except ValueError:
            moment = _from_spelling(text.upper())
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return -1.0


def _from_spelling(text: str) -> "datetime":
    """Only a spelling with one reading: 01/02/2026 has two, and so has a zone such as CST."""
    from datetime import datetime

    from dateutil import parser

    def offset_of(zone: str | None, offset: int | None) -> int | None:
        if zone and offset is None:
            raise ValueError(zone)
        return offset

    if len(text) > _LONGEST or re.match(r"\d\d?[/-]\d", text):
        raise ValueError(text)
    return parser.parse(
        re.sub(r"(UTC|GMT)(?=[+-])", "", text),  # dateutil would read GMT+3 as three hours behind.
        default=datetime.min,  # A date without its year falls before 1970, and is refused.
        dayfirst=bool(re.match(r"\d\d?\.", text)),
        tzinfos=offset_of,
    )


def span(seconds: float) -> str:
    """A length of time, as a person would say it."""
    for unit, name in ((DAY, "day"), (HOUR, "hour"), (MINUTE, "minute")):
        if seconds >= 2 * unit:
            return f"{round(seconds / unit)} {name}s"
    return "a minute" if seconds >= MINUTE else "less than a minute"
