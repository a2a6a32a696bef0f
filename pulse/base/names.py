"""Safe stand-ins for what a stranger chose: a digest, or a name cut too short to hold an instruction."""

import re
from _blake2 import blake2b  # The one in hashlib, which would first load OpenSSL on every hook.

# Sizes are in UTF-8 bytes, since Chinese says as much in 8 characters as English does in 24.
_PERSON_WORDS, _PERSON_BYTES = 2, 24
_CONVERSATION_WORDS, _CONVERSATION_BYTES = 3, 40
# An id as hosts make them, such as `telegram:1001`, a UUID, or `agent:main:cron:nightly`.
_HOST_ID = r"[\w#@+-][\w:#@+./-]{0,127}"
# Some hosts let people choose their own id. Room for an e-mail address, whose parts are words too.
_MOST_LETTERS_IN_ID = 32
_PUNCTUATION_KEPT = "'-_:#"


def short_name(name: str) -> str:
    return _shortened(name, _PERSON_WORDS, _PERSON_BYTES)


def is_host_id(text: str) -> bool:
    return re.fullmatch(_HOST_ID, text, re.ASCII) is not None and "//" not in text


def shown_id(stored: str) -> str:
    """An id as it is, unless it reads as prose. Then a digest keeps it apart from others that start alike."""
    letters = sum(len(word) for word in re.split(r"[\W_]", stored) if word.isalpha())
    if (is_host_id(stored) and letters <= _MOST_LETTERS_IN_ID) or short_name(stored) == stored:
        return stored
    return f"{short_name(stored)} {digest(stored)[:6]}".strip()


def person_name(author: str, name: str | None) -> str:
    """The display name, or the id if the host gave none that can be shown."""
    return short_name(name or "") or shown_id(author)


def conversation_name(title: str, session: str) -> str:
    if title == session and is_host_id(session):
        return session
    return _shortened(title, _CONVERSATION_WORDS, _CONVERSATION_BYTES) or "an unnamed conversation"


def for_chat(name: str) -> str:
    """A name from above, without the marks by which chat services find a mention, a link or a command."""
    return " ".join(re.sub(r"[@#./+]", " ", name).split()) or "unnamed"


def _shortened(text: str, most_words: int, most_bytes: int) -> str:
    from unicodedata import category

    letters = (c if category(c)[0] in "LMN" or c in _PUNCTUATION_KEPT else " " for c in text)
    plain = " ".join("".join(letters).split())
    # Words joined by punctuation count apart, and numbers do not count.
    ends = [word.end() for word in re.finditer(r"[^ _:#-]+", plain) if not word[0].isdigit()]
    kept = plain[: ends[most_words - 1]] if len(ends) > most_words else plain
    kept = kept.encode()[:most_bytes].decode(errors="ignore").rstrip()
    return kept if kept == plain else f"{kept}…"


def digest(*parts: str) -> str:
    """Safe as a file name. The parts cannot be read back from it."""
    return blake2b("\0".join(parts).encode(errors="surrogatepass"), digest_size=16).hexdigest()
