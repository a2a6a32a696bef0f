"""Turns any argument or result into a text of bounded length, and a text into its words."""

import json
import re
import zlib

# Only this many characters at each end of a text are read, which bounds the cost. The middle is replaced by
# its digest, so a difference there always makes the text a new one.
KEPT_END = 4096
# The middle is digested in pieces of this size, so that a huge text is never copied whole.
_PIECE = 2**20
# Items kept at each end of a long list, in the same way.
_KEPT_ITEMS = 1000
# A marker that a host puts around untrusted text, with a new random id each time: <<<CONTENT id="9f6a">>>.
_WRAPPER = r"<<<\w{1,64} id=[\\\"\w-]{1,80}>>>"
# Leaves only letters, digits and spaces. A byte of another script becomes a capital, so its words are words.
_PLAIN = bytes(65 + byte % 26 if byte > 127 else byte if chr(byte).isalnum() else 32 for byte in range(256))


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


def tokens(text: str) -> list[bytes]:
    """The words and numbers of a text, which must be in lower case."""
    if not text.isascii():  # Chinese puts no space around a number
        text = " ".join(re.split(r"([^\0-\x7f]+)", text))
    return text.encode("utf-8", "replace").translate(_PLAIN).split()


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
        middle = digest(without_wrappers(text[at : min(at + _PIECE, stop)]), middle)
    return f"{text[:start]} {_in_letters(middle)} {text[stop:]}"


def _in_letters(number: int) -> str:
    """A digest spelt as a word, so that it is not taken for a counter."""
    return str(number).translate(str.maketrans("0123456789", "ghijklmnop"))


def without_wrappers(text: str) -> str:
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


_json = json.JSONEncoder(sort_keys=True, ensure_ascii=False, default=_plain).encode
