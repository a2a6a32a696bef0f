"""Load the cue tables in `languages/<script>/<language>.txt`. Adding a language is adding one file.

    [lists]       name = words...       word lists; `phrases` says how patterns use them
    [spelling]    typed = standard      contractions and short forms; commas separate entries
    [letters]     pairs of characters   the first of each pair is read as the second
    [FAMILY]      a pattern a line      see `families`

These lists have a meaning of their own: `filler` (skipped at either end of a clause), `negator`,
`condition` (what follows is not a fact), `opener` and `closer` (make a question with no question mark),
and `mistyped` (words recognised through a slip of the fingers, unless the slip is `correct`).
"""

import os
from functools import cache
from typing import NamedTuple

from .phrases import Matcher

_FOLDER = os.path.join(os.path.dirname(__file__), "languages")
_SCRIPTS = {"kana": ("ぁ", "ヺ"), "han": ("\u3400", "\u9fff"), "cyrillic": ("а", "я")}
_ENGLISH = ("latin", "en.txt")


class Language(NamedTuple):
    lists: dict[str, list[str]]
    spelling: dict[str, str]
    letters: dict[int, str]
    matcher: Matcher
    patterns: dict[str, list[tuple[str, str]]]  # family and pattern, by how the first word begins


def script_of(cleaned: str) -> str:
    """Any kana means Japanese. Otherwise Han, then Cyrillic, win over the Latin terms mixed into them."""
    chars = () if cleaned.isascii() else set(cleaned)
    found = (script for script, (first, last) in _SCRIPTS.items() if any(first <= c <= last for c in chars))
    return next(found, "latin")


@cache
def languages_of(script: str) -> tuple[Language, ...]:
    """The languages written in a script. English is always one, as programmers mix it into the rest."""
    names = sorted(name for name in os.listdir(os.path.join(_FOLDER, script)) if name.endswith(".txt"))
    return tuple(_load(*place) for place in dict.fromkeys([*((script, name) for name in names), _ENGLISH]))


@cache
def _load(script: str, name: str) -> Language:
    with open(os.path.join(_FOLDER, script, name), encoding="utf-8") as file:
        sections = _sections(file.read())

    lists: dict[str, list[str]] = {}
    for line in sections.pop("lists", ()):
        label, _, *members = line.split()
        lists.setdefault(label, []).extend(members)
    entries = (entry.split(" = ") for line in sections.pop("spelling", ()) for entry in line.split(", "))
    spelling = dict(entries)
    letters = {ord(pair[0]): pair[1] for line in sections.pop("letters", ()) for pair in line.split()}

    matcher = Matcher(lists)
    patterns: dict[str, list[tuple[str, str]]] = {}
    for family, lines in sections.items():
        for pattern in lines:
            for key in matcher.keys(pattern):
                patterns.setdefault(key, []).append((family, pattern))
    return Language(lists, spelling, letters, matcher, patterns)


def _sections(table: str) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    lines: list[str] = []
    for line in table.splitlines():
        if line.startswith("["):
            lines = sections.setdefault(line.strip("[]"), [])
        elif line and not line.startswith("#"):
            lines.append(line)
    return sections
