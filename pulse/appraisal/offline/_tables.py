"""The cue tables in `cues/`: a file for each language, with comma-separated phrases under a `[kind]`.

Who is meant:    you, ask ("can you"), yours, self, mine, other, kin, bot, machine, that, it, thing
Grammar:         link (carries no meaning), very and damn (skipped), not, but (starts a clause),
                 denial ("I don't think ..."), report ("he told me ..."),
                 word (holds a cue, and means nothing of the kind)
Said of someone: name ("idiot"), slur, scorn ("useless"), jibe ("boring"), fault ("wrong"), merit,
                 wit ("clever"), sex, smut, low ("lonely"), bleak (hints at despair: "no point"),
                 harm ("died"), mishap ("lost"), blow ("punch you")
Comparisons:     rival ("than you"), dud ("a brick")
Whole remarks:   curse, sneer ("excuse for"), threat, lewd, swear, thanks, bravo, fond, courtesy, sorry,
                 laugh, cheer, wonder, team, sorrow, crisis, weary, puzzled, complaint, vexed

Comments go at the top of a file. A single word that ends in * stands for every word that starts so.
"""

import os
from collections.abc import Mapping, Sequence
from functools import cache

from router.text import is_unspaced

Table = Mapping[str, str]

_FOLDER = os.path.join(os.path.dirname(__file__), "cues")
_OTHER_LATIN = ("latin", "portuguese", "spanish")
# Any English sentence has one of these, while its insults are plain words elsewhere ("en retard").
_GRAMMAR = frozenset({"you", "yours", "self", "mine", "that", "it", "link", "not", "but", "damn"})


def english() -> Table:
    return _read("english")


def table_for(words: Sequence[str]) -> Table:
    """The cues of the languages that these words may be in. Other scripts' files are not opened."""
    own, others = english(), _merged(*_OTHER_LATIN)
    for_english = sum(own.get(word) in _GRAMMAR and word not in others for word in words)
    against = sum(word in others and word not in own for word in words)
    languages = [*_OTHER_LATIN] if against > for_english else [*_OTHER_LATIN, "english"]

    initials = {word[0] for word in words if not word.isascii()}
    if any("а" <= letter <= "я" for letter in initials):
        languages.append("russian")
    if any("ぁ" <= letter <= "ヿ" for letter in initials):
        languages.append("japanese")
    elif any(map(is_unspaced, initials)):
        languages.append("chinese")
    return _merged(*languages)


@cache
def _merged(*languages: str) -> Table:
    """Where two languages spell a word alike, the later one has it."""
    table: dict[str, str] = {}
    for language in languages:
        table |= _read(language)
    return table


@cache
def _read(language: str) -> Table:
    with open(os.path.join(_FOLDER, f"{language}.txt"), "rb") as file:
        _, *sections = file.read().split(b"\n[")
    table: dict[str, str] = {}
    for section in sections:  # decoded apart, since one emoji makes a whole string four times as wide
        heading, *lines = section.decode().strip().splitlines()
        table |= dict.fromkeys(", ".join(lines).split(", "), heading.rstrip("]"))
    return table
