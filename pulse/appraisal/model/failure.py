"""The ways a model call fails, and how long to wait after each.

A failure is described in our own words, with the server's numeric code. The server's text may echo the key
or the chat, so it is searched but never logged.
"""

import re
from collections.abc import Iterable
from enum import Enum

from pulse.base.clock import BEAT, HOUR


class Kind(Enum):
    """Each value is the first back-off in seconds, and the longest."""

    TRANSIENT = (BEAT, HOUR)
    CONFIGURATION = (3 * BEAT, 2 * HOUR)
    QUOTA = (HOUR, 6 * HOUR)
    # The server is working and the batch is not sent again, so there is nothing to wait for.
    FILTERED = (0.0, 0.0)


class ModelError(Exception):
    """`parameter` is an optional one that the server refused, so that a call without it may work."""

    def __init__(self, reason: str, kind: Kind = Kind.TRANSIENT, parameter: str | None = None) -> None:
        super().__init__(reason)
        self.kind, self.parameter = kind, parameter
        self.requested_wait = 0.0  # the seconds that the server itself asked us to wait

    def back_off(self, failures: int) -> float:
        """The wait after this many failures in a row. A single transient failure needs none."""
        first, longest = self.kind.value
        doublings = failures - (2 if self.kind is Kind.TRANSIENT else 1)
        own = 0.0 if doublings < 0 else float(min(first * 2 ** min(doublings, 10), longest))
        return max(own, self.requested_wait)


_BAD_KEY = ("the key was refused; check it, and that the URL is for its region", Kind.CONFIGURATION)
_NO_BALANCE = ("the account has no balance; top it up", Kind.CONFIGURATION)
_BAD_REQUEST = ("the request was refused; check PULSE_MODEL", Kind.CONFIGURATION)
_NOT_IN_PLAN = ("the plan lacks this model; set PULSE_MODEL to one that it has", Kind.CONFIGURATION)
_WRONG_URL = ("there is no such URL or model; check PULSE_BASE_URL and PULSE_MODEL", Kind.CONFIGURATION)
_RATE_LIMITED = ("the server is limiting our rate", Kind.TRANSIENT)
_FAULT = ("the server had a fault", Kind.TRANSIENT)
_QUOTA = ("the plan's quota is used up", Kind.QUOTA)
FILTERED = ("the content filter refused the batch", Kind.FILTERED)

# HTTP statuses and MiniMax's own codes, which do not overlap.
_BY_CODE = {
    **dict.fromkeys((401, 403, 1004, 2049), _BAD_KEY),
    **dict.fromkeys((402, 1008), _NO_BALANCE),
    **dict.fromkeys((400, 422, 2013), _BAD_REQUEST),
    **dict.fromkeys((301, 302, 303, 307, 308, 404, 405), _WRONG_URL),
    **dict.fromkeys((429, 1002), _RATE_LIMITED),
    **dict.fromkeys((1000, 1001, 1024, 1033), _FAULT),
    **dict.fromkeys((1026, 1027), FILTERED),
    2056: _QUOTA,
    2061: _NOT_IN_PLAN,
}
# These decide before the code does, as services send them with a code that means something else, often 400.
_BY_PHRASE = {
    "insufficient_quota": _QUOTA,
    "credit balance is too low": _NO_BALANCE,  # Anthropic
    **dict.fromkeys(("api key not valid", "api_key_invalid"), _BAD_KEY),  # Gemini
    **dict.fromkeys(("content_filter", "content_policy", "moderation", "invalid_prompt"), FILTERED),
    "content exists risk": FILTERED,  # DeepSeek
    **dict.fromkeys(("data_inspection_failed", "datainspectionfailed"), FILTERED),  # Alibaba
    **dict.fromkeys(("'code': '1301'", "'code': 1301"), FILTERED),  # Zhipu
}
# MiniMax's code: a field of its own, or the end of an error's message.
_MINIMAX_CODE = re.compile(r"""(?:status_code['"]: |\(|\b)([12]0\d\d)\)?(?=['",}]|$)""")
# How servers speak of a parameter that they refuse, other than by its name.
_PARAMETER_PHRASES = {
    "response_format": ("json_schema", "structured output"),
    "reasoning_effort": ("reasoning effort", "reasoning value", "think value", "thinking"),
}
# An error's cause comes near its start, and an echo of the request may follow it.
_MAX_SEARCHED = 4_000


def server_error(status: int, body: object, optional: Iterable[str]) -> ModelError:
    """Name an error from its HTTP status and body. `optional` lists the parameters that can be dropped."""
    text = str(body)[:_MAX_SEARCHED].lower()
    codes = [int(code) for code in _MINIMAX_CODE.findall(text)]
    code = next((code for code in reversed(codes) if code in _BY_CODE), status)
    named = next((cause for phrase, cause in _BY_PHRASE.items() if phrase in text), None)
    reason, kind = cause = named or _BY_CODE.get(code, _FAULT)
    # A limit in the text of a 400, as in "at most 1024", can look like one of MiniMax's codes.
    if not named and (cause is _BAD_REQUEST or (status == 400 and cause is not FILTERED)):
        for parameter in optional:
            if any(phrase in text for phrase in (parameter, *_PARAMETER_PHRASES.get(parameter, ()))):
                reason = f"the server refused the parameter {parameter}"
                return ModelError(reason, Kind.CONFIGURATION, parameter)
    return ModelError(f"{reason} (code {code})", kind)
