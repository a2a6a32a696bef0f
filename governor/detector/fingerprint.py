"""Reduces a call or a result to what matters in it, ignoring what changes by itself: times and ids.

Patterns are kept as text and compiled on first use, since a hook is a new process that may need none of them.
"""

import json
import re
import zlib

# Only this many characters at each end of a text are read, which bounds the cost. The middle is replaced by
# its digest, so a difference there always makes the text a new one.
KEPT_END = 8192
# The middle is digested in pieces of this size, so that a huge text is never copied whole.
_PIECE = 2**20
# Items kept at each end of a long list, in the same way.
_KEPT_ITEMS = 1000
MASK = "#"

# Labels whose number changes by itself.
_CLOCKS = "elapsed|duration|took|latency|uptime|runtime|time|waited|slept"
_COUNTERS = "attempt|retry|try|poll|ts|seed|pytest|call_?count"
# Each pattern is tried only where a word starts, which keeps the search linear.
_NOISE = (
    r"\d{4}[-/]\d\d[-/]\d\d[t ]\d\d:\d\d[\d:.,]*z?",  # 2026-01-02T03:04:05.678Z
    r"20\d{6}[-t_]\d{6}z?",  # 20260102-030405
    r"\d\d?:\d\d:\d\d(?:[.,]\d+)?",  # 03:04:05
    r"1[6-9]\d{8}(?:\d{3}|\.\d+)?",  # Unix time, in seconds or milliseconds
    r"(?:pt)?(?:\d{1,9}(?:\.\d+)?(?:m| ?(?:[nµum]?s|h|(?:milli)?sec(?:ond)?s?|min(?:ute)?s?|hours?))){1,3}",
    r"\d[\d.]{0,16}(?= ?毫?秒)",  # the same in Chinese
    rf"(?:(?:{_CLOCKS})\w{{0,12}}|{_COUNTERS})[\"':=# -]{{1,4}}\d[\d.]*",  # "durationMs": 12, attempt 3
    r"0x[0-9a-f]{8,16}",  # the address of an object
    r"tmp[a-z0-9_]{8}|tmp\.\w{10}",  # a temporary file
    r"(?:request|req|trace)(?:[_ -]?id[\"':=# ]{1,4}|(?:[_-]| (?=[\w-]{8}))(?=[a-z-]{0,64}\d))[\w-]{1,64}",
    r"chunk id: \w{1,16}",  # the head of a shell's output
    r"(?<=\[)ref[=_]\w{1,12}",  # an element of a page, numbered afresh in each snapshot
    r"uid=\d{1,6}_\d{1,6}",  # the same, where the first number counts the snapshots
)
# Unlike the noise above, an id is news when a call that has not been made before returns it.
_IDS = (
    r"\w{8}(?:-\w{4}){3}-\w{12}",  # a UUID
    r"(?=(?:[a-z]{0,16}\d{1,9}[a-z]){2})[0-9a-z]{20,64}",  # a random token, such as a ULID
    r"(?<=at )\d\d?:\d\d|\d\d?:\d\d ?[ap]m",  # at 3:04, which may be a clock or an appointment
    r"(?=[a-f]{0,64}\d)(?=\d{0,64}[a-f])[0-9a-f]{7,64}",  # a hash
    r"(?:msg|call|run|job|txn)(?:[_-]| #)(?=[a-z]{0,64}\d)\w{3,64}",  # job_8fK2, job #4711
    r"(?:\w{0,16}_|message|session|p)?id[\"':=# ]{1,4}(?=[a-z_-]{0,64}\d)[\w-]{1,64}",  # "id": 17
)
# ASCII word boundaries, because Chinese and Japanese put no space before a number.
_VOLATILE = rf"(?a)\b(?:(?P<noise>{'|'.join(_NOISE)})|{'|'.join(_IDS)})\b"
# A marker that a host puts around untrusted text, with a new random id each time: <<<CONTENT id="9f6a">>>.
_WRAPPER = r"<<<\w{1,64} id=[\\\"\w-]{1,80}>>>"
# A size as `du -h` prints it. In lower case, 120M would read as minutes.
_SIZE = r"\b(\d[\d.]{0,8}[MG])\b"
# A host's own figures about a call, as a field of a JSON result.
_TELEMETRY = r'"telemetry": ?\{(?:[^{}]|\{[^{}]{0,200}\}){0,400}\}'

# A number that says how far a job has come: 40%, 3/7, 3 of 7, 120 rows, epoch 4, a date.
_PROGRESS = (
    r"\d ?(?:%|/ ?\d|of \d|[kmg]i?b\b|(?:row|item|file|record|byte|line|test|page)s\b|done|pass|complet)"
    r"|\b(?:progress|percent|processed|completed|done|epoch|step|page|offset|cursor|level|score|size|bytes"
    r"|rows|block|height|\w{2,5}loaded|indexed|copied|written|synced)\w{0,12}\W{1,4}\d"
    r"|\b20\d\d-\d\d-\d\d\b"
)
# What a program makes up: a word with a digit in it, or words joined into a name such as calm-pond.
_GENERATED = r"\b(?:[a-z]+[-_][\w-]+|[a-z]*\d\w*)"
# Where a result divides into parts. The first and last lines of a JSON field's text are parts like the rest.
_PART_END = r'"?\s?[\n,;{}\[\]]\s?|(?:text|output|stdout|content|result|value)": ?"'
_DIGITS_AS_LETTERS = str.maketrans("0123456789", "ghijklmnop")


def digest(text: str, start: int = 0) -> int:
    """32 bits are enough: a collision costs a working run one stalled step, and hashlib is slow to import."""
    return zlib.crc32(text.encode("utf-8", "backslashreplace"), start)


def as_text(value: object) -> str:
    """Any value as a text of bounded length. Equal values give equal texts."""
    if value is None or isinstance(value, str):
        return _abridged(value or "")
    try:
        text = _json(_abridged_copy(value))
    except (TypeError, ValueError, RecursionError):  # keys that do not sort, or a cycle
        try:
            text = repr(value)
        except RecursionError:
            raise ValueError("a tool's arguments or result are nested too deeply to read") from None
    return _abridged(text)


def normalise(text: str) -> tuple[str, list[str]]:
    """The text in lower case with plain spacing and its times and ids masked; and the ids that it had."""
    text = text.replace("\\n", "\n").replace('\\"', '"')  # a result may be JSON text
    text = re.sub(_TELEMETRY, "", text) if '"telemetry"' in text else text
    has_digits = any(digit in text for digit in "0123456789")
    text = re.sub(_SIZE, r"\1B", text) if has_digits and ("M" in text or "G" in text) else text
    lines = (" ".join(line.split()) for line in _without_wrappers(text).lower().split("\n"))
    text = "\n".join(filter(None, lines))
    ids: list[str] = []

    def mask(token: re.Match[str]) -> str:
        if not token["noise"]:
            ids.append(token[0])
        return MASK

    return re.sub(_VOLATILE, mask, text) if has_digits else text, ids


def outline(text: str, *, order_only: bool) -> tuple[int, int]:
    """A digest of a normalised text that ignores the order of its parts, counters and generated names.

    With it comes the sum of the text's numbers, which rises when a counter does. With `order_only`,
    numbers and names are kept.
    """
    numbers = re.findall(r"\b\d{1,9}\b", text)
    if len(numbers) > len(re.findall(r"[^\W\d]{2,}", text)):  # the numbers are the content
        return digest(text), 0
    parts = re.split(_PART_END, text)
    kept = (
        part if order_only or re.search(_PROGRESS, part) else re.sub(_GENERATED, MASK, part) for part in parts
    )
    return digest("\n".join(sorted(kept))), sum(map(int, numbers)) % 2**32


def _abridged(text: str) -> str:
    if len(text) <= 3 * KEPT_END:
        return text
    # Cut at line ends where there are any, so that a longer duration near the top does not shift the middle.
    ends = ("\n", "\\n", ",")
    start = next((at for end in ends if (at := text.rfind(end, KEPT_END // 2, KEPT_END)) > 0), KEPT_END)
    stop = next((at for end in ends if (at := text.find(end, -KEPT_END, -KEPT_END // 2)) > 0), None)
    stop = stop or len(text) - KEPT_END
    middle = 0
    for at in range(start, stop, _PIECE):
        middle = digest(_without_wrappers(text[at : min(at + _PIECE, stop)]), middle)
    return f"{text[:start]} {_in_letters(middle)} {text[stop:]}"


def _in_letters(number: int) -> str:
    """A digest spelt so that it is not masked as an id."""
    return str(number).translate(_DIGITS_AS_LETTERS)


def _json(value: object) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False, default=_plain)


def _without_wrappers(text: str) -> str:
    return re.sub(_WRAPPER, "", text) if "<<<" in text else text


def _abridged_copy(value: object) -> object:
    """A copy with its long texts and long lists abridged, so that writing it out takes little memory."""
    if isinstance(value, list) and len(value) > 3 * _KEPT_ITEMS:
        middle, stop = 0, len(value) - _KEPT_ITEMS
        for at in range(_KEPT_ITEMS, stop, _KEPT_ITEMS):
            middle = digest(_json(value[at : min(at + _KEPT_ITEMS, stop)]), middle)
        value = [*value[:_KEPT_ITEMS], _in_letters(middle), *value[stop:]]
    if isinstance(value, dict):
        return {key: _abridged_copy(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_abridged_copy, value))
    return _abridged(value) if isinstance(value, str) else value


def _plain(value: object) -> object:
    """An object's content. The default repr is only an address, and a set's order changes by process."""
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    has_repr = type(value).__repr__ is not object.__repr__
    return repr(value) if has_repr else getattr(value, "__dict__", None) or repr(value)
