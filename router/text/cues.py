"""Find the cues in a message: the phrases by which people show what they need."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from .cleaning import is_unspaced, own_words, words
from .families import FAMILIES, Family
from .language import Language, languages_of, script_of, unmarked
from .phrases import KEY_LENGTH, Clause

# How much of each end of the person's own words is read: about 300 words, which bounds a turn's time.
_SPACED_CHARS = 1500
_DENSE_CHARS = 600
# How many words back a negator or a condition applies.
# "not really working" is negated; "not sure why but it works" is not.
_NEGATION_REACH = 3
_CONDITION_REACH = 12
# The longest interjection that can come before an order to stop: "wait", "hold on", 等一下.
_INTERJECTION_WORDS = 3
# Shouting is several words in capitals, not a few acronyms among small letters.
_SHOUTED_WORDS = 2
_SHOUTED_SHARE = 0.4
_EMOJI = {"praise": "👍🎉👌🥳💯", "thanks": "🙏", "annoyance": "😡😠🤬😤🤦🙄", "puzzle": "🤔😕🤷"}

_PUNCTUATION = re.compile(r"([?!\n。;]+|\.+(?!\w)|\.\.+|[,:()—]| -+ )")


# In a word this long, a wrong letter rarely makes another real word. "still" is one letter from "skill".
_LONG_WORD = 8


class Cue(NamedTuple):
    family: str
    words: tuple[str, ...]
    clause: int


class ParsedMessage(NamedTuple):
    """A message as clauses of standard words, with its cues. `dismissed` were negated or hypothetical."""

    script: str
    clauses: list[Clause]
    cues: list[Cue]
    dismissed: list[Cue]

    @property
    def families(self) -> set[str]:
        return {cue.family for cue in self.cues}

    @property
    def words(self) -> list[str]:
        return [word for clause in self.clauses for word in clause.words]


def parse(message: str) -> ParsedMessage:
    typed = own_words(message)
    text = typed.casefold()
    script = script_of(text)
    languages = languages_of(script, unmarked(words(text.replace("'", " "))) if script == "latin" else ())
    if not text.isascii():
        for language in languages:
            text = text.translate(language.letters)

    clauses = _with_places(list(_clauses(_start_and_end(text, script), languages)))
    cues = [*_typographic_cues(typed), *_opening_stop(clauses, languages)]
    # The message as sent, since a question mark that is left of a paste asks about the paste.
    if "?" in typed and not message.strip().strip("?？¿!！ "):
        cues.append(Cue("stall", ("?",), 0))
    dismissed: list[Cue] = []
    for number, clause in enumerate(clauses):
        for language in languages:
            for family, start, end in _matches(language, clause):
                # An interrupt is costly, so "if it fails, stop" is read with the clause before it.
                lead = clauses[number - 1].words if family == "stop" and number else ()
                is_dismissed = _is_dismissed(FAMILIES[family], language, lead + clause.words[:start])
                (dismissed if is_dismissed else cues).append(Cue(family, clause.words[start:end], number))
    return ParsedMessage(script, clauses, list(dict.fromkeys(cues)), list(dict.fromkeys(dismissed)))


def _start_and_end(text: str, script: str) -> str:
    each = _DENSE_CHARS if script in ("han", "kana") else _SPACED_CHARS
    return text if len(text) <= 2 * each else f"{text[:each]}\n{text[-each:]}"


def _clauses(text: str, languages: Sequence[Language]) -> Iterator[Clause]:
    pieces = _PUNCTUATION.split(_with_commas(text))
    spelled: dict[str, list[str]] = {}
    for piece, mark in zip(pieces[::2], [*pieces[1::2], ""], strict=True):
        found: list[str] = []
        for word in words(piece):
            if word not in spelled:
                spelled[word] = _standard_spelling(word, languages)
            found += spelled[word]
        if found:
            yield _clause(tuple(found), "?" in mark, languages)


def _with_places(clauses: Sequence[Clause]) -> list[Clause]:
    """Mark the clauses that open and close the message."""
    said = [number for number, clause in enumerate(clauses) if clause.first < clause.last]
    first, last = min(said, default=len(clauses)), max(said, default=0)
    return [one._replace(opens=number <= first, closes=number >= last) for number, one in enumerate(clauses)]


def _with_commas(text: str) -> str:
    """Between two Chinese or Japanese characters, a space does the work of a comma."""
    if text.isascii():
        return text
    runs = text.replace("、", ",").split(" ")
    return runs[0] + "".join(
        ("," if is_unspaced(before[-1:]) and is_unspaced(run[:1]) else " ") + run
        for before, run in pairwise(runs)
    )


def _clause(found: tuple[str, ...], has_question_mark: bool, languages: Sequence[Language]) -> Clause:
    matchers = [language.matcher for language in languages]
    first, last = 0, len(found)
    while ends := [end for matcher in matchers for end in matcher.ends("@filler", found, first)]:
        first = max(ends)
    while last > first and any(last in matcher.ends("@filler", found, last - 1) for matcher in matchers):
        last -= 1
    asks = has_question_mark or any(
        matcher.ends("@opener", found, first) or matcher.precedes("@closer", found, len(found))
        for matcher in matchers
    )
    return Clause(found, asks, first, last)


def _matches(language: Language, clause: Clause) -> Iterator[tuple[str, int, int]]:
    for start, word in enumerate(clause.words):
        for family, pattern in language.patterns.get(word[:KEY_LENGTH], ()):
            if (end := language.matcher.match(pattern, clause, start)) is not None:
                yield family, start, end


def _opening_stop(clauses: Sequence[Clause], languages: Sequence[Language]) -> Iterator[Cue]:
    """An order to stop is often split by a comma, as in "wait, don't push", so the two are read as one."""
    if len(clauses) < 2 or len(clauses[0].words) > _INTERJECTION_WORDS:
        return
    interjection, order = clauses[:2]
    last = len(interjection.words) + order.last
    joined = Clause(interjection.words + order.words, order.asks, 0, last, closes=order.closes)
    for language in languages:
        for family, pattern in language.patterns.get(interjection.words[0][:KEY_LENGTH], ()):
            end = language.matcher.match(pattern, joined, 0) if family == "stop" else None
            if end and end > len(interjection.words):
                yield Cue(family, joined.words[:end], 0)


def _is_dismissed(family: Family, language: Language, before: tuple[str, ...]) -> bool:
    precedes = language.matcher.precedes
    if family.negatable and precedes("@negator", before, len(before), _NEGATION_REACH):
        return True
    return family.factual and precedes("@condition", before, len(before), _CONDITION_REACH)


def _typographic_cues(typed: str) -> Iterator[Cue]:
    """Cues that are the same in every language: capitals, piled-up punctuation and emoji."""
    long_words = [word for word in words(typed) if len(word) > 3]
    shouted = [word.casefold() for word in long_words if word.isupper()]
    if len(shouted) >= max(_SHOUTED_WORDS, _SHOUTED_SHARE * len(long_words)):
        yield Cue("emphasis", tuple(shouted[:_SHOUTED_WORDS]), 0)
    yield from (Cue("emphasis", (mark,), 0) for mark in ("!!", "?!", "???") if mark in typed)
    for family, emoji in _EMOJI.items():
        yield from (Cue(family, (one,), 0) for one in emoji if one in typed)


def _standard_spelling(word: str, languages: Sequence[Language]) -> list[str]:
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
