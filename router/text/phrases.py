"""Match phrase patterns against the words of one clause.

A pattern is slots separated by spaces:

    still|again     one of these words; `no_longer` is two words, and so is 不行
    fail*           any word with this beginning (three letters or more)
    @trouble        a word list, which language.py replaces with its words
    (really|so)     optional
    ..  ...         a short or a long gap
    !yet  <not      not followed by, not preceded by
    ^  $            the start or end of the clause, fillers aside
    ^^  $$          the start or end of the whole message, fillers aside
    ?  .            the clause is a question, or is not

Nothing is compiled until a message reaches it, because every hook is a new process.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from .cleaning import is_unspaced, split_words

# Wide enough for an adverb or two, and for a noun phrase. Bounded gaps keep matching linear.
_GAPS = {"..": 3, "...": 9}
# A word's key is this many of its first letters, so that "failed" has the key of `fail*`.
_KEY_LENGTH = 3
# `precedes` looks for choices of up to this many words.
_LONGEST_CHOICE = 4
# A slot that begins with one of these may match without a word.
_OPERATORS = "^$?.!<("
_LETTERS = r"(?:[a-z0-9]|[^\x00-\x7f])+"
# One word, or several joined by "_". The last may end in "*".
_CHOICE = rf"{_LETTERS}(?:_{_LETTERS})*(?:(?<=[^_]{{3}})\*)?"


class Clause(NamedTuple):
    words: tuple[str, ...]
    asks: bool
    first: int  # where the words begin and end once fillers are set aside
    last: int
    opens: bool = True  # only fillers come before it in the message
    closes: bool = True  # only fillers come after it

    def without(self, omitted: Collection[str]) -> "Clause":
        return self._replace(words=tuple(word for word in self.words if word not in omitted))


class Patterns:
    """Named patterns, filed under the key of each word that a match can begin with."""

    def __init__(self) -> None:
        self._by_key: dict[str, list[tuple[str, str]]] = {}

    def add(self, name: str, pattern: str) -> None:
        for key in _first_keys(pattern):
            self._by_key.setdefault(key, []).append((name, pattern))

    def find(self, clause: Clause, starts: int | None = None) -> Iterator[tuple[str, int, int]]:
        """The name, start and end of each match. With `starts`, it begins within that many words."""
        keys = [word[:_KEY_LENGTH] for word in clause.words]
        absent = set(keys).isdisjoint
        for start, key in enumerate(keys[:starts]):
            for name, pattern in self._by_key.get(key, ()):
                if any(map(absent, _required_keys(pattern))):
                    continue  # this only saves time, by ruling out most patterns
                if end := _match(pattern, clause, start):
                    yield name, start, end


def _match(pattern: str, clause: Clause, at: int) -> int | None:
    """Where the shortest match that starts at word `at` ends, if there is one."""
    places = {at}
    for slot in pattern.split():
        places = {after for place in places for after in _steps(slot, clause, place)}
        if not places:
            return None
    return min(places)


def _steps(slot: str, clause: Clause, at: int) -> Iterable[int]:
    """The places that one slot can lead to from word `at`."""
    if slot[0] not in _OPERATORS:
        return ends(slot, clause.words, at)
    match slot[0]:
        case "^":
            holds = at <= clause.first and (slot == "^" or clause.opens)
        case "$":
            holds = at >= clause.last and (slot == "$" or clause.closes)
        case "?":
            holds = clause.asks
        case "." if slot == ".":
            holds = not clause.asks
        case ".":
            return range(at, min(at + _GAPS[slot], len(clause.words)) + 1)
        case "!":
            holds = not ends(slot[1:], clause.words, at)
        case "<":
            holds = not precedes(slot[1:], clause.words[:at])
        case "(":
            return [*ends(slot[1:-1], clause.words, at), at]
    return [at] if holds else []


def ends(slot: str, words: tuple[str, ...], at: int) -> list[int]:
    """The end of each of the slot's choices that starts at word `at`."""
    if at >= len(words) or (key := words[at][:_KEY_LENGTH]) not in slot:
        return []  # most slots are ruled out here, and so are never compiled
    return [
        at + length
        for length, text in _compiled(slot).get(key, ())
        if (" ".join(words[at : at + length]) + " ").startswith(text)
    ]


def precedes(slot: str, words: tuple[str, ...], within: int = 1) -> bool:
    """Whether one of the slot's choices ends among the last `within` of the words."""
    starts = range(max(0, len(words) - within - _LONGEST_CHOICE + 1), len(words))
    return any(end > len(words) - within for start in starts for end in ends(slot, words, start))


@cache
def _compiled(slot: str) -> dict[str, list[tuple[int, str]]]:
    """Each choice's number of words and its text, by key. The text ends in a space unless it had a `*`."""
    choices: dict[str, list[tuple[int, str]]] = {}
    for choice in slot.split("|"):
        words = _words_of(choice)
        text = " ".join(words) + ("" if choice.endswith("*") else " ")
        choices.setdefault(words[0][:_KEY_LENGTH], []).append((len(words), text))
    return choices


def _words_of(choice: str) -> list[str]:
    return choice.removesuffix("*").split("_") if choice.isascii() else split_words(choice)


def _first_keys(pattern: str) -> Collection[str]:
    """Each new process runs this on every pattern, so it reads no more of one than it must."""
    slot, _, rest = pattern.removeprefix("^ ").partition(" ")
    if slot[0] in "^<":
        return _first_keys(rest)
    if slot[0] == "(":
        return {*_keys(slot[1:-1]), *_first_keys(rest)}
    return _keys(slot)


@cache
def _required_keys(pattern: str) -> list[set[str]]:
    """The keys of each slot that must match a word."""
    return [_keys(slot) for slot in pattern.split() if slot[0] not in _OPERATORS]


@cache
def _keys(slot: str) -> set[str]:
    """The key of each choice's first word, found faster than `_compiled` would."""
    choices = slot.split("|")
    if slot.isascii():
        return {choice.partition("_")[0][:_KEY_LENGTH] for choice in choices}
    return {choice[0] if is_unspaced(choice[0]) else _words_of(choice)[0][:_KEY_LENGTH] for choice in choices}


def check_pattern(pattern: str) -> None:
    """Raise ValueError, with the cause, for a pattern that cannot be used."""
    slots = pattern.split()
    for slot in slots:
        if slot not in ("^", "^^", "$", "$$", "?", ".", *_GAPS):
            is_optional = slot[0] + slot[-1] == "()"
            check_slot(slot[1:-1] if is_optional else slot[1:] if slot[0] in "!<" else slot)
    if next((slot for slot in slots if slot[0] not in "^<("), "$")[0] in _OPERATORS:
        raise ValueError("a pattern must begin with a word that is not optional")


def check_slot(slot: str) -> None:
    for choice in slot.split("|"):
        if not re.fullmatch(_CHOICE, choice) or not split_words(choice):
            raise ValueError(f"{choice[:40]!r} is not a word; join words with _, and leave out punctuation")
