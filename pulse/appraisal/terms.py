"""Finds the owner's own phrases, `mood.terms`, in a message."""

import re
from collections.abc import Mapping
from types import MappingProxyType

# A phrase, and its theme or None for harmless.
Terms = Mapping[str, str | None]
NO_TERMS: Terms = MappingProxyType({})

# A letter of a script that puts spaces between its words. Chinese and Japanese do not.
_LETTER = r"[^\W\u3040-\u9fff]"


def take_terms(text: str, terms: Terms) -> tuple[str, set[str]]:
    """The text without the phrases, and their themes. A longer phrase wins over one that it contains."""
    themes = set()
    for phrase in sorted(terms, key=len, reverse=True):
        words = _plain(phrase).split()
        if not words or words[0] not in (plain := _plain(text)):
            continue
        rest, count = re.subn(_whole_words(words), " ", plain)
        if count:
            text = rest.strip()
            themes.add(terms[phrase])
    return text, {theme for theme in themes if theme}


def _plain(text: str) -> str:
    return text.lower().replace("’", "'")


def _whole_words(words: list[str]) -> str:
    start = f"(?<!{_LETTER})" if re.match(_LETTER, words[0][0]) else ""
    end = f"(?!{_LETTER})" if re.match(_LETTER, words[-1][-1]) else ""
    return start + r"\s+".join(map(re.escape, words)) + end
