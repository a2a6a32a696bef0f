"""Times are seconds since the epoch in memory, and ISO 8601 in UTC in files."""

import time

MINUTE = 60.0
HOUR = 60 * MINUTE
DAY = 24 * HOUR
BEAT = 5 * MINUTE

# The start of the year 9999: any later and a time zone could carry a date out of range.
_LATEST = 253_370_764_800
# Read as seconds this is past the year 5000, so such a number counts milliseconds.
_MILLISECONDS_FROM = 1e11
# Spellings with one possible reading. 01/02/2026 has two, so it is refused.
_SPELLINGS = (
    "%Y/%m/%d %H:%M:%S",
    "%Y/%m/%d %H:%M",
    "%Y-%m-%d %I:%M:%S %p",
    "%Y-%m-%d %I:%M %p",
    "%d.%m.%Y %H:%M:%S",
    "%d.%m.%Y %H:%M",
    "%d %b %Y %H:%M:%S",
    "%d %b %Y %H:%M",
    "%b %d, %Y %H:%M:%S",
    "%b %d, %Y %I:%M %p",
    "%a, %d %b %Y %H:%M:%S%z",
    "%a, %d %b %Y %H:%M:%S %z",
)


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
    text = text.upper().replace(" UTC", "Z").replace(" GMT", "Z")
    for spelling in (None, *_SPELLINGS):
        try:
            moment = datetime.strptime(text, spelling) if spelling else datetime.fromisoformat(text)
        except ValueError:
            continue
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return -1.0


def span(seconds: float) -> str:
    """A length of time, as a person would say it."""
    for unit, name in ((DAY, "day"), (HOUR, "hour"), (MINUTE, "minute")):
        if seconds >= 2 * unit:
            return f"{round(seconds / unit)} {name}s"
    return "a minute" if seconds >= MINUTE else "less than a minute"
