"""The ways a model call fails, and how long to leave the server alone after each.

A failure is told in our own words and the server's numeric code. The server's text may echo the key or
the chat, so it is matched against but never repeated.
"""

import re
from enum import Enum
from typing import Any

from pulse.base.clock import BEAT, HOUR


class Kind(Enum):
    """Each value is the first back-off in seconds, and the longest."""

    PASSING = (BEAT, HOUR)
    CONFIGURATION = (3 * BEAT, 2 * HOUR)
    QUOTA = (HOUR, 6 * HOUR)
    # The server is well and the batch is not sent again, so there is nothing to wait for.
    FILTERED = (0.0, 0.0)


class ModelError(Exception):
    def __init__(self, reason: str, kind: Kind = Kind.PASSING) -> None:
        super().__init__(reason)
        self.kind = kind

    def back_off(self, failures: int) -> float:
        """The wait after this many failures in a row. One passing fault earns none."""
        first, longest = self.kind.value
        doublings = failures - (2 if self.kind is Kind.PASSING else 1)
        return 0.0 if doublings < 0 else float(min(first * 2 ** min(doublings, 10), longest))


class RefusedParameterError(ModelError):
    def __init__(self, parameter: str) -> None:
        super().__init__(f"the server refused the parameter {parameter}", Kind.CONFIGURATION)
        self.parameter = parameter


_BAD_KEY = (Kind.CONFIGURATION, "the key was refused; check it, and that the URL is for its region")
_NO_BALANCE = (Kind.CONFIGURATION, "the account has no balance; top it up")
_BAD_REQUEST = (Kind.CONFIGURATION, "the request was refused; check PULSE_MODEL")
_RATE_LIMITED = (Kind.PASSING, "the server is limiting our rate")
_FAULT = (Kind.PASSING, "the server had a fault")
_QUOTA = (Kind.QUOTA, "the plan's quota is used up")
_FILTERED = (Kind.FILTERED, "the content filter refused the batch")
_WRONG_URL = (
    Kind.CONFIGURATION,
    "the server knows no such URL or model; check PULSE_BASE_URL and PULSE_MODEL",
)

# HTTP statuses and MiniMax's own codes, which do not overlap.
_BY_CODE = {
    **dict.fromkeys((401, 403, 1004, 2049), _BAD_KEY),
    **dict.fromkeys((402, 1008), _NO_BALANCE),
    **dict.fromkeys((400, 422, 2013), _BAD_REQUEST),
    **dict.fromkeys((301, 302, 303, 307, 308, 404, 405), _WRONG_URL),
    **dict.fromkeys((429, 1002), _RATE_LIMITED),
    **dict.fromkeys((1000, 1001, 1024, 1033), _FAULT),
    **dict.fromkeys((1026, 1027), _FILTERED),
    2056: _QUOTA,
}
_BY_WORD = {
    "insufficient_quota": _QUOTA,
    **dict.fromkeys(("content_filter", "content_policy", "moderation"), _FILTERED),
}
# MiniMax's code: a field of its own, or the end of an error's message.
_MINIMAX_CODE = re.compile(r"""(?:status_code['"]: |\(|\b)([12]0\d\d)\)?(?=['",}]|$)""")
_WORDS_FOR_PARAMETER = {"response_format": ("json_schema", "structured output")}


def server_error(status: int, body: Any, parameters: tuple[str, ...]) -> ModelError:
    """Name an error from its HTTP status and body. `parameters` are those that could be done without."""
    text = str(body)[:4_000].lower()
    codes = [int(code) for code in _MINIMAX_CODE.findall(text)]
    code = next((code for code in reversed(codes) if code in _BY_CODE), status)
    known = next((known for word, known in _BY_WORD.items() if word in text), _BY_CODE.get(code, _FAULT))
    if known is _BAD_REQUEST or (status == 400 and known is not _FILTERED):
        for parameter in parameters:
            if any(word in text for word in (parameter, *_WORDS_FOR_PARAMETER.get(parameter, ()))):
                return RefusedParameterError(parameter)
    kind, reason = known
    return ModelError(f"{reason} (code {code})", kind)


def filtered() -> ModelError:
    kind, reason = _FILTERED
    return ModelError(reason, kind)
