"""Bring words to the one spelling that cues and weights are written in."""

from collections.abc import Sequence
from itertools import groupby

from .language import Language

# In a word this long, a wrong letter rarely makes another real word. "still" is one letter from "skill".
_LONG_WORD = 8


def standard_spelling(word: str, languages: Sequence[Language]) -> list[str]:
    """The word with contractions expanded and typos corrected: "doesnt" gives "does" and "not"."""
    for language in languages:
        if spelled := language.spelling.get(word) or language.spelling.get(word.replace("'", "")):
            return spelled.split()
    if "'" in word:
        return word.replace("'", " ").split()
    if len(word) > 3:
        for language in languages:
            for meant in language.lists.get("mistyped", ()):
                if meant[0] == word[0] and _is_typo(word, meant) and not _is_correct(word, languages):
                    return language.spelling.get(meant, meant).split()
    return [word]


def _is_correct(word: str, languages: Sequence[Language]) -> bool:
    return any(word in language.lists.get("correct", ()) for language in languages)


def _is_typo(typed: str, meant: str) -> bool:
    """Whether letters were repeated, two swapped, one left out, or (in a long word) one wrong or extra."""
    if len(typed) > len(meant) and _without_repeats(typed) == _without_repeats(meant):
        return True
    if abs(len(typed) - len(meant)) > 1 or typed == meant:
        return False
    at = next((i for i, (a, b) in enumerate(zip(typed, meant, strict=False)) if a != b), None)
    if at is None or at == len(meant) - 1:
        return False  # another ending is another word: "work" and "works", "prove" and "proven"
    typed, meant, is_long = typed[at:], meant[at:], len(meant) >= _LONG_WORD
    if typed in (meant[1:], meant[1] + meant[0] + meant[2:]):
        return True
    return is_long and typed[1:] in (meant, meant[1:])


def _without_repeats(word: str) -> str:
    return "".join(letter for letter, _ in groupby(word))
