"""The ways a model call fails, and how long to wait after each.

A failure is described in our own words, with the server's numeric code. The server's text may echo the key
or the chat, so it is searched but never logged.
"""

import re
from enum import Enum
from typing import Any

from pulse.base.clock import BEAT, HOUR


class Kind(Enum):
    """Each value is the first back-off in seconds, and the longest."""

    TRANSIENT = (BEAT, HOUR)
    CONFIGURATION = (3 * BEAT, 2 * HOUR)
    QUOTA = (HOUR, 6 * HOUR)
    # The server is working and the batch is not sent again, so there is nothing to wait for.
    FILTERED = (0.0, 0.0)


class ModelError(Exception):
    def __init__(self, reason: str, kind: Kind = Kind.TRANSIENT) -> None:
        super().__init__(reason)
        self.kind = kind
        self.requested_wait = 0.0  # the seconds that the server itself asked us to wait

    def back_off(self, failures: int) -> float:
        """The wait after this many failures in a row. A single transient failure needs none."""
        first, longest = self.kind.value
        doublings = failures - (2 if self.kind is Kind.TRANSIENT else 1)
        own = 0.0 if doublings < 0 else float(min(first * 2 ** min(doublings, 10), longest))
        return max(own, self.requested_wait)


class RefusedParameterError(ModelError):
    def __init__(self, parameter: str) -> None:
        super().__init__(f"the server refused the parameter {parameter}", Kind.CONFIGURATION)
        self.parameter = parameter


_BAD_KEY = (Kind.CONFIGURATION, "the key was refused; check it, and that the URL is for its region")
_NO_BALANCE = (Kind.CONFIGURATION, "the account has no balance; top it up")
_BAD_REQUEST = (Kind.CONFIGURATION, "the request was refused; check PULSE_MODEL")
_NOT_IN_PLAN = (Kind.CONFIGURATION, "the plan lacks this model; set PULSE_MODEL to one that it has")
_RATE_LIMITED = (Kind.TRANSIENT, "the server is limiting our rate")
_FAULT = (Kind.TRANSIENT, "the server had a fault")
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
    2061: _NOT_IN_PLAN,
}
# These decide before the code does, as services send them with a code that means something else, often 400.
_BY_PHRASE = {
    "insufficient_quota": _QUOTA,
    "credit balance is too low": _NO_BALANCE,  # Anthropic
    **dict.fromkeys(("api key not valid", "api_key_invalid"), _BAD_KEY),  # Gemini
    **dict.fromkeys(("content_filter", "content_policy", "moderation", "invalid_prompt"), _FILTERED),
    "content exists risk": _FILTERED,  # DeepSeek
    **dict.fromkeys(("data_inspection_failed", "datainspectionfailed"), _FILTERED),  # Alibaba
    **dict.fromkeys(("'code': '1301'", "'code': 1301"), _FILTERED),  # Zhipu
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


def server_error(status: int, body: Any, optional: tuple[str, ...]) -> ModelError:
    """Name an error from its HTTP status and body. `optional` lists the parameters that can be dropped."""
    text = str(body)[:_MAX_SEARCHED].lower()
    codes = [int(code) for code in _MINIMAX_CODE.findall(text)]
    code = next((code for code in reversed(codes) if code in _BY_CODE), status)
    cause = next((cause for phrase, cause in _BY_PHRASE.items() if phrase in text), None)
    if cause is None:
        cause = _BY_CODE.get(code, _FAULT)
        # A limit in the text of a 400, as in "at most 1024", can look like one of MiniMax's codes.
        is_bad_request = cause is _BAD_REQUEST or (status == 400 and cause is not _FILTERED)
        if is_bad_request and (parameter := _parameter_named(text, optional)):
            return RefusedParameterError(parameter)
    kind, reason = cause
    return ModelError(f"{reason} (code {code})", kind)


def _parameter_named(text: str, parameters: tuple[str, ...]) -> str | None:
    for parameter in parameters:
        if any(phrase in text for phrase in (parameter, *_PARAMETER_PHRASES.get(parameter, ()))):
            return parameter
    return None


def filtered_error() -> ModelError:
    kind, reason = _FILTERED
    return ModelError(reason, kind)
