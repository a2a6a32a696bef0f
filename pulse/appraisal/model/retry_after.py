"""How long a server asked us to wait before the next call."""

import re
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz

from pulse.base.clock import DAY

_NUMBER = r"\d{1,15}(?:\.\d{1,15})?"
# Gemini gives the wait in the error's body, as "retryDelay": "41s".
_RETRY_DELAY = re.compile(rf"""retryDelay['"]: ?['"]({_NUMBER})s""")


def requested_wait(headers: Mapping[str, str], body: object, now: float) -> float:
    """Seconds, or 0 if it asked for none. A day at most, so that a wrong value cannot turn the model off."""
    milliseconds, retry_after = (headers.get(name, "").strip() for name in ("retry-after-ms", "retry-after"))
    if re.fullmatch(_NUMBER, milliseconds):
        wait = float(milliseconds) / 1000
    elif re.fullmatch(_NUMBER, retry_after):
        wait = float(retry_after)
    elif (moment := _http_date(retry_after)) is not None:
        wait = moment - now
    else:
        wait = float(delay[1]) if (delay := _RETRY_DELAY.search(str(body))) else 0.0
    return min(max(wait, 0.0), DAY)


def _http_date(text: str) -> float | None:
    try:
        return mktime_tz(parts) if (parts := parsedate_tz(text)) else None
    except (ValueError, OverflowError):
        return None
