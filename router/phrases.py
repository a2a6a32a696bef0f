"""Match phrase patterns against the words of one clause.

A pattern is slots separated by spaces:

    still|again     one of these words; `no_longer` is two words, and so is 不行
    fail*           any word with this beginning (three letters or more)
    @trouble        a word list that the language defines
    (really|so)     optional
    ..  ...         a short or a long gap
    !yet  <not      not followed by, not preceded by
    ^  $            the start or end of the clause, fillers aside
    ?  .            the clause is a question, or is not

Nothing is compiled until a message reaches it, because every hook is a new process.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from .text import is_unspaced

# Wide enough for an adverb or two, and for a noun phrase. Bounded gaps keep matching linear.
_GAPS = {"..": 3, "...": 9}
# Patterns are filed under this many letters of their first word, so that `fail*` can be found.
KEY_LENGTH = 3


class Clause(NamedTuple):
    words: tuple[str, ...]
    asks: bool
    first: int  # where the words begin and end once fillers are set aside
    last: int


class Matcher:
    """Matches patterns that may refer to the given word lists."""

    def __init__(self, lists: Mapping[str, Sequence[str]]) -> None:
        self._lists = lists
        self._slots: dict[str, dict[str, list[tuple[str, ...]]]] = {}

    def keys(self, pattern: str) -> set[str]:
        """How the first word of any match begins."""
        slot, _, rest = pattern.partition(" ")
        if slot[0] in "^<":
            return self.keys(rest)
        if slot[0] == "(":
            return self.keys(slot[1:-1]) | self.keys(rest)
        return {
            choice[0] if choice[0] >= "\u3040" else choice.partition("_")[0][:KEY_LENGTH]
            for choice in self._choices(slot)
        }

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
        return [at + len(choice) for choice in choices if _fits(choice, words[at : at + len(choice)])]

    def precedes(self, slot: str, words: tuple[str, ...], at: int, within: int = 1) -> bool:
        """Whether one of the slot's choices ends fewer than `within` words before word `at`."""
        starts = range(max(0, at - within - 3), at)
        return any(at - within < end <= at for start in starts for end in self.ends(slot, words, start))

    def _steps(self, slot: str, clause: Clause, at: int) -> Sequence[int]:
        words = clause.words
        match slot[0]:
            case "^":
                holds = at <= clause.first
            case "$":
                holds = at >= clause.last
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

    def _choices(self, slot: str) -> Iterator[str]:
        for choice in slot.split("|"):
            if choice[0] == "@":
                for listed in self._lists.get(choice[1:], ()):
                    yield from self._choices(listed) if listed[0] == "@" else (listed,)
            else:
                yield choice

    def _compiled(self, slot: str) -> dict[str, list[tuple[str, ...]]]:
        if slot not in self._slots:
            choices: dict[str, list[tuple[str, ...]]] = {}
            for choice in self._choices(slot):
                words = _split(choice)
                choices.setdefault(words[0][:KEY_LENGTH], []).append(words)
            self._slots[slot] = choices
        return self._slots[slot]


def _split(choice: str) -> tuple[str, ...]:
    parts = choice.split("_")
    if choice.isascii():
        return tuple(parts)
    return tuple(word for part in parts for word in (part if is_unspaced(part[0]) else [part]))


def _fits(choice: tuple[str, ...], words: tuple[str, ...]) -> bool:
    if choice == words:
        return True
    return len(choice) == len(words) and all(
        word == wanted or (wanted[-1] == "*" and word.startswith(wanted[:-1]))
        for wanted, word in zip(choice, words, strict=True)
    )
