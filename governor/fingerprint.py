"""Reduces a call or a result to a digest, ignoring what changes by itself: times, durations and ids."""

import json
import re
import zlib

from . import vocabulary

# Only this many characters at each end of a result are cleaned, which bounds the cost. The middle is
# digested as it is, so a difference there is always news.
CLEANED_END = 8192
# A result with more ids than this is a listing, and its ids are the content.
FEW_IDS = 4
# An answer shorter than this ("ok", a count, "0 rows") comes back often in honest work.
SHORT = 60
# An answer shorter than this is a message, not content.
MESSAGE = 300

# Labels whose number changes by itself.
_CLOCKS = "elapsed|duration|took|latency|uptime|time|waited|slept"
_COUNTERS = "attempt|retry|try|poll|ts|seed|pytest"
# Each pattern is tried only where a word starts, which keeps the search linear.
_NOISE = (
    r"\d{4}[-/]\d\d[-/]\d\d[t ]\d\d:\d\d[\d:.,]*z?",  # 2026-01-02T03:04:05.678Z
    r"20\d{6}[-t_]\d{6}z?",  # 20260102-030405
    r"\d\d?:\d\d:\d\d(?:[.,]\d+)?|(?<=at )\d\d?:\d\d|\d\d?:\d\d ?[ap]m",  # 03:04:05, at 3:04
    r"1[6-9]\d{8}(?:\d{3}|\.\d+)?",  # Unix time, in seconds or milliseconds
    r"(?:pt)?(?:\d{1,9}(?:\.\d+)? ?(?:[nµum]?s|[mh]|(?:milli)?sec(?:ond)?s?|min(?:ute)?s?|hours?)){1,3}",
    r"\d[\d.]{0,16}(?= ?毫?秒)",  # the same in Chinese
    rf"(?:(?:{_CLOCKS})\w{{0,12}}|{_COUNTERS})[\"':=# -]{{1,4}}\d[\d.]*",  # "durationMs": 12, attempt 3
    r"0x[0-9a-f]{8,16}",  # the address of an object
    r"tmp[a-z0-9_]{8}|tmp\.\w{10}",  # a temporary file
    r"(?:request|req|trace)(?:[_ -]?id[\"':=# ]{1,4}|(?:[_-]| (?=[\w-]{8}))(?=[a-z-]{0,64}\d))[\w-]{1,64}",
)
# Unlike the noise above, an id is news when a call that has not been made before returns it.
_IDS = (
    r"\w{8}(?:-\w{4}){3}-\w{12}",  # a UUID
    r"(?=(?:[a-z]{0,16}\d{1,9}[a-z]){2})[0-9a-z]{20,64}",  # a random token, such as a ULID
    r"\d\d?/\d\d?/20\d\d|20\d\d-\d\d-\d\d",  # a date
    r"(?=[a-f]{0,64}\d)(?=\d{0,64}[a-f])[0-9a-f]{7,64}",  # a hash
    r"(?:msg|call|run|job|txn)(?:[_-]| #)(?=[a-z]{0,64}\d)\w{3,64}",  # job_8fK2, job #4711
    r"(?:\w{0,16}_|message|session|p)?id[\"':=# ]{1,4}(?=[a-z_-]{0,64}\d)[\w-]{1,64}",  # "id": 17
)
_MASK = "#"
_NO_PUNCTUATION = str.maketrans(dict.fromkeys("\"'([<>:=_", " "))
# ASCII word boundaries, because Chinese and Japanese put no space before a number.
_VOLATILE = rf"(?a)\b(?:(?P<noise>{'|'.join(_NOISE)})|{'|'.join(_IDS)})\b"


def digest(text: str) -> int:
    """32 bits are enough: a collision costs a working run one stalled step, and hashlib is slow to import."""
    return zlib.crc32(text.encode("utf-8", "backslashreplace"))


def as_text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    try:
        return json.dumps(value, sort_keys=True, ensure_ascii=False, default=_plain)
    except (TypeError, ValueError, RecursionError):  # keys that do not sort, or a cycle
        try:
            return repr(value)
        except RecursionError:
            raise ValueError("a tool's arguments or result are nested too deeply to read") from None


def _plain(value: object) -> object:
    """An object's content. The default repr is only an address, and a set's order changes by process."""
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    has_repr = type(value).__repr__ is not object.__repr__
    return repr(value) if has_repr else getattr(value, "__dict__", None) or repr(value)


def gist(result: str) -> tuple[str, str]:
    """What `result` says without its spacing, times, durations and ids; and, apart, the ids."""
    ids: list[str] = []
    if len(result) <= 2 * CLEANED_END:
        said = _cleaned(result, ids)
    else:
        # Cut at line ends, so that a longer duration near the top does not shift the middle.
        start = result.rfind("\n", 0, CLEANED_END) + 1 or CLEANED_END
        end = max(result.find("\n", -CLEANED_END), len(result) - CLEANED_END)
        said = _cleaned(result[:start], ids) + result[start:end] + _cleaned(result[end:], ids)
    if len(set(ids)) > FEW_IDS:
        return " ".join([said, *ids]), ""
    if mentions(said, vocabulary.EMPTY_PHRASES):
        return said, ""
    # A time or a duration that is the whole answer was asked for, and is kept as an id is.
    return said, result.strip() if said == _MASK else " ".join(ids)


def looks_failed(result: str) -> bool:
    return opens_with_error(result) or any(mark in result[-MESSAGE:] for mark in vocabulary.ERROR_ENDINGS)


def opens_with_error(result: str) -> bool:
    return result[:MESSAGE].lstrip().lower().startswith(vocabulary.ERROR_OPENINGS)


def is_slight(said: str, failed: bool) -> bool:
    """Whether an answer says so little that unrelated calls may share it."""
    if mentions(said, vocabulary.MISSED_PAGES) if failed else len(said) < SHORT:
        return True
    return mentions(said, vocabulary.EMPTY_PHRASES) or (
        len(said) < MESSAGE and vocabulary.EMPTY_WORDS.issuperset(re.findall(r"[^\W\d]+", said.lower()))
    )


def mentions(said: str, phrases: tuple[str, ...]) -> bool:
    """Whether `said` is a message, not content, and has a word that starts one of the phrases."""
    if len(said) >= MESSAGE:
        return False
    words = f" {said.lower().translate(_NO_PUNCTUATION)}"
    return any(f" {phrase}" in words for phrase in phrases)


def without_echo(said: str, call: str) -> str:
    """A message less the words it quotes from the call, which makes "a: denied" like "b: denied"."""
    if len(said) >= MESSAGE:
        return said
    quoted = set(re.findall(r"\w+", call[:MESSAGE].lower()))
    return " ".join(word for word in re.findall(r"\w+", said.lower()) if word not in quoted)


def _cleaned(text: str, ids: list[str]) -> str:
    text = " ".join(text.replace("\\n", " ").replace('\\"', '"').split())  # a result may be JSON text
    if not any(digit in text for digit in "0123456789"):
        return text

    def mask(token: re.Match[str]) -> str:
        if not token["noise"]:
            ids.append(token[0])
        return _MASK

    return re.sub(_VOLATILE, mask, text.lower())
