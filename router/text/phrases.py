"""Match phrase patterns against the words of one clause.

A pattern is slots separated by spaces:

    still|again     one of these words; `no_longer` is two words, and so is 不行
    fail*           any word with this beginning (three letters or more)
    @trouble        a word list that the language defines
    (really|so)     optional
    ..  ...         a short or a long gap
    !yet  <not      not followed by, not preceded by
    ^  $            the start or end of the clause, fillers aside
    ^^  $$          the start or end of the whole message, fillers aside
    ?  .            the clause is a question, or is not

Nothing is compiled until a message reaches it, because every hook is a new process.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from .cleaning import is_unspaced
from .cleaning import words as split_words

# Wide enough for an adverb or two, and for a noun phrase. Bounded gaps keep matching linear.
_GAPS = {"..": 3, "...": 9}
# Patterns are filed under this many letters of their first word, so that `fail*` can be found.
KEY_LENGTH = 3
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


class Matcher:
    """Matches patterns that may refer to the given word lists."""

    def __init__(self, lists: Mapping[str, Sequence[str]]) -> None:
        self._lists = lists
        self._keys: dict[str, set[str]] = {}
        self._slots: dict[str, dict[str, list[tuple[str, ...]]]] = {}

    def keys(self, pattern: str) -> set[str]:
        """How the first word of any match begins. Each new process runs this on every pattern."""
        slot, _, rest = pattern.removeprefix("^ ").partition(" ")
        if slot[0] in "^<":
            return self.keys(rest)
        if slot[0] == "(":
            return self.keys(slot[1:-1]) | self.keys(rest)
        if slot not in self._keys:
            self._keys[slot] = {
                (choice.partition("_")[0] if choice.isascii() else _first_word(choice))[:KEY_LENGTH]
                for choice in self._choices(slot)
            }
        return self._keys[slot]

    def match(self, pattern: str, clause: Clause, at: int) -> int | None:
        """Where the shortest match that starts at word `at` ends, if there is one."""
        if (pattern[0] == "^" and at > clause.first) or (pattern[-1] == "?" and not clause.asks):
            return None
        places = {at}
        for slot in pattern.split():
            places = {after for place in places for after in self._steps(slot, clause, place)}
            if not places:
                return None
        return min(places)

    def ends(self, slot: str, words: tuple[str, ...], at: int) -> list[int]:
        """The end of each of the slot's choices that starts at word `at`."""
        key = words[at][:KEY_LENGTH] if at < len(words) else "\n"
        if key not in slot and "@" not in slot:
            return []  # most slots are ruled out here, and so are never compiled
        choices = self._compiled(slot).get(key, ())
        return [at + len(choice) for choice in choices if _matches(choice, words[at : at + len(choice)])]

    def precedes(self, slot: str, words: tuple[str, ...], at: int, within: int = 1) -> bool:
        """Whether one of the slot's choices ends fewer than `within` words before word `at`."""
        starts = range(max(0, at - within - 3), at)
        return any(at - within < end <= at for start in starts for end in self.ends(slot, words, start))

    def _steps(self, slot: str, clause: Clause, at: int) -> Sequence[int]:
        words = clause.words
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
                return range(at, min(at + _GAPS[slot], len(words)) + 1)
            case "!":
                holds = not self.ends(slot[1:], words, at)
            case "<":
                holds = not self.precedes(slot[1:], words, at)
            case "(":
                return [*self.ends(slot[1:-1], words, at), at]
            case _:
                return self.ends(slot, words, at)
        return [at] if holds else []

    def _choices(self, slot: str) -> list[str]:
        choices = slot.split("|")
        if "@" not in slot:
            return choices
        return [
            word for one in choices for word in (self._lists.get(one[1:], ()) if one[0] == "@" else [one])
        ]

    def _compiled(self, slot: str) -> dict[str, list[tuple[str, ...]]]:
        if slot not in self._slots:
            choices: dict[str, list[tuple[str, ...]]] = {}
            for choice in self._choices(slot):
                words = _split(choice)
                choices.setdefault(words[0][:KEY_LENGTH], []).append(words)
            self._slots[slot] = choices
        return self._slots[slot]


def check_pattern(pattern: str, lists: Collection[str]) -> None:
    """Raise ValueError, with the cause, for a pattern that a Matcher cannot use."""
    slots = pattern.split()
    for slot in slots:
        if slot not in ("^", "^^", "$", "$$", "?", ".", *_GAPS):
            is_optional = slot[0] + slot[-1] == "()"
            choices = slot[1:-1] if is_optional else slot[1:] if slot[0] in "!<" else slot
            check_list(choices.split("|"), lists)
    if next((slot for slot in slots if slot[0] not in "^<("), "$")[0] in "$?.!":
        raise ValueError("a pattern must begin with a word that is not optional")


def check_list(choices: Sequence[str], lists: Collection[str]) -> None:
    """Raise ValueError unless each choice is a word, or `@` and the name of one of `lists`."""
    for choice in choices:
        if choice.startswith("@"):
            if choice[1:] not in lists:
                raise ValueError(f"the list {choice[:40]} is not defined before it is used")
        elif not re.fullmatch(_CHOICE, choice) or not split_words(choice):
            raise ValueError(f"{choice[:40]!r} is not a word; join words with _, and leave out punctuation")


def _split(choice: str) -> tuple[str, ...]:
    parts = choice.split("_")
    if choice.isascii():
        return tuple(parts)
    found = split_words(" ".join(parts))
    return (*found[:-1], f"{found[-1]}*") if choice.endswith("*") else tuple(found)


def _first_word(choice: str) -> str:
    return choice[0] if is_unspaced(choice[0]) else _split(choice)[0]


def _matches(choice: tuple[str, ...], words: tuple[str, ...]) -> bool:
    if choice == words:
        return True
    return len(choice) == len(words) and all(
        word == wanted or (wanted[-1] == "*" and word.startswith(wanted[:-1]))
        for wanted, word in zip(choice, words, strict=True)
    )
