"""Find the cues in a message: the phrases by which people show what they need."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from .cleaning import is_unspaced, own_words, split_words
from .language import FAMILIES, Language, languages_of, script_of
from .phrases import Clause, ends, precedes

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
# In a word this long, a wrong letter rarely makes another real word. "still" is one letter from "skill".
_LONG_WORD = 8
_EMOJI = {"praise": "👍🎉👌🥳💯", "thanks": "🙏", "annoyance": "😡😠🤬😤🤦🙄", "puzzle": "🤔😕🤷"}
_PUNCTUATION = re.compile(r"([?!\n。;]+|\.+(?!\w)|\.\.+|[,:()—]| -+ )")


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

    @property
    def stated_modes(self) -> set[str]:
        """The modes whose need a cue states outright."""
        return {FAMILIES[cue.family].mode for cue in self.cues if FAMILIES[cue.family].explicit}

    def without(self, families: Collection[str]) -> "ParsedMessage":
        """The message as if the words of these cues had not been typed."""
        clauses = list(self.clauses)
        for cue in self.cues:
            # Words in capitals still mean what they say, so ignoring emphasis removes no word.
            if clauses and cue.family in families and cue.family != "emphasis":
                clauses[cue.clause] = clauses[cue.clause].without(cue.words)
        return self._replace(clauses=clauses, cues=[cue for cue in self.cues if cue.family not in families])


def parse(message: str) -> ParsedMessage:
    typed = own_words(message)
    text = typed.casefold()
    script = script_of(text)
    languages = languages_of(text, script)
    if not text.isascii():
        for language in languages:
            text = text.translate(language.letters)
    each_end = _DENSE_CHARS if script in ("han", "kana") else _SPACED_CHARS
    if len(text) > 2 * each_end:
        text = f"{text[:each_end]}\n{text[-each_end:]}"

    clauses = _clauses(text, languages)
    cues = [*_typographic_cues(typed), *_opening_stop(clauses, languages)]
    # The message as sent, since a question mark that is left of a paste asks about the paste.
    if "?" in typed and not message.strip().strip("?？¿!！ "):
        cues.append(Cue("stall", ("?",), 0))
    dismissed: list[Cue] = []
    for number, clause in enumerate(clauses):
        for language in languages:
            for family, start, end in language.patterns.find(clause):
                # An interrupt is costly, so "if it fails, stop" is read with the clause before it.
                lead = clauses[number - 1].words if family == "stop" and number else ()
                is_dismissed = _is_dismissed(family, language, lead + clause.words[:start])
                (dismissed if is_dismissed else cues).append(Cue(family, clause.words[start:end], number))
    return ParsedMessage(script, clauses, list(dict.fromkeys(cues)), list(dict.fromkeys(dismissed)))


def _clauses(text: str, languages: tuple[Language, ...]) -> list[Clause]:
    pieces = _PUNCTUATION.split(_with_commas(text))
    clauses = []
    for piece, mark in zip(pieces[::2], [*pieces[1::2], ""], strict=True):
        if words := tuple(word for typed in split_words(piece) for word in _spelled(typed, languages)):
            clauses.append(_clause(words, "?" in mark, languages))
    said = [number for number, clause in enumerate(clauses) if clause.first < clause.last]
    first, last = min(said, default=len(clauses)), max(said, default=0)
    return [one._replace(opens=number <= first, closes=number >= last) for number, one in enumerate(clauses)]


def _clause(words: tuple[str, ...], has_question_mark: bool, languages: tuple[Language, ...]) -> Clause:
    fillers, openers, closers = (_joined(name, languages) for name in ("filler", "opener", "closer"))
    first, last = 0, len(words)
    while found := ends(fillers, words, first):
        first = max(found)
    while last > first and last in ends(fillers, words, last - 1):
        last -= 1
    asks = has_question_mark or bool(ends(openers, words, first)) or precedes(closers, words)
    return Clause(words, asks, first, last)


def _joined(name: str, languages: tuple[Language, ...]) -> str:
    """One slot with the words that any of the languages lists under this name."""
    return "|".join(language.lists[name] for language in languages if language.lists[name])


def _with_commas(text: str) -> str:
    """Between two Chinese or Japanese characters, a space does the work of a comma."""
    if text.isascii():
        return text
    runs = text.replace("、", ",").split(" ")
    return runs[0] + "".join(
        ("," if is_unspaced(before[-1:]) and is_unspaced(run[:1]) else " ") + run
        for before, run in pairwise(runs)
    )


def _opening_stop(clauses: list[Clause], languages: tuple[Language, ...]) -> Iterator[Cue]:
    """An order to stop is often split by a comma, as in "wait, don't push", so the two are read as one."""
    if len(clauses) < 2 or len(clauses[0].words) > _INTERJECTION_WORDS:
        return
    interjection, order = clauses[0].words, clauses[1]
    last = len(interjection) + order.last
    joined = Clause(interjection + order.words, order.asks, 0, last, closes=order.closes)
    for language in languages:
        for family, _, end in language.patterns.find(joined, starts=1):
            if family == "stop" and end > len(interjection):
                yield Cue(family, joined.words[:end], 0)


def _is_dismissed(family: str, language: Language, before: tuple[str, ...]) -> bool:
    if FAMILIES[family].negatable and precedes(language.lists["negator"], before, _NEGATION_REACH):
        return True
    return FAMILIES[family].factual and precedes(language.lists["condition"], before, _CONDITION_REACH)


def _typographic_cues(typed: str) -> Iterator[Cue]:
    """Cues that are the same in every language: capitals, piled-up punctuation and emoji."""
    long_words = [word for word in split_words(typed) if len(word) > 3]
    shouted = [word.casefold() for word in long_words if word.isupper()]
    if len(shouted) >= max(_SHOUTED_WORDS, _SHOUTED_SHARE * len(long_words)):
        yield Cue("emphasis", tuple(shouted[:_SHOUTED_WORDS]), 0)
    yield from (Cue("emphasis", (mark,), 0) for mark in ("!!", "?!", "???") if mark in typed)
    for family, emoji in _EMOJI.items():
        yield from (Cue(family, (one,), 0) for one in emoji if one in typed)


@lru_cache(maxsize=1024)
def _spelled(word: str, languages: tuple[Language, ...]) -> list[str]:
    """The word with contractions expanded and typos corrected: "doesnt" gives "does" and "not"."""
    for language in languages:
        if spelled := language.spelling.get(word) or language.spelling.get(word.replace("'", "")):
            return spelled.split()
    if "'" in word or len(word) <= 3 or word in _joined("correct", languages).split("|"):
        return word.split("'")
    for language in languages:
        for meant in language.lists["mistyped"].split("|"):
            if meant[:1] == word[0] and _is_typo(word, meant):
                return language.spelling.get(meant, meant).split()
    return [word]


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
