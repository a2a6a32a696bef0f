"""Load the cue tables in `router/languages/`. To add a language, add one `.txt` file there.

    [lists]       name = words...       word lists, which a pattern refers to as `@name`
    [spelling]    typed = standard      contractions and short forms; commas separate entries
    [letters]     pairs of characters   the first of each pair is read as the second
    [FAMILY]      a pattern a line      the families are listed below, and the syntax is in phrases.py

These lists have a meaning of their own, and each may also be written as a section of plain words:

    filler            skipped at either end of a clause
    negator           cancels the cue after it
    condition         makes the cue after it hypothetical
    opener, closer    make a clause a question without a question mark
    mistyped          words to recognise despite a typo
    correct           real words that only look like a typo of a `mistyped` one

A file in `latin/`, `cyrillic/`, `han/` or `kana/` is read only for messages in that script, which saves
time. A file anywhere else in the folder is read for every message. German and French save time too: each
is used only for a message that has one of the common words in its [markers].
"""

import os
import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from ..fields import InputError
from .cleaning import split_words
from .phrases import Patterns, check_pattern, check_slot


class Family(NamedTuple):
    mode: str = "neutral"
    explicit: bool = False  # states the need outright, so the need is served whichever mode wins
    negatable: bool = False  # "not urgent" is no cue
    factual: bool = False  # "if it works" is no cue


# The kinds of cue. All languages share them, so a weight that is fitted in one works in the others.
FAMILIES = {
    "stop": Family("urgent", explicit=True, factual=True),
    "haste": Family("urgent", explicit=True, negatable=True),
    "deadline": Family("urgent", negatable=True, factual=True),
    "failed_again": Family("frustrated", explicit=True, factual=True),
    "blame": Family("frustrated", explicit=True, factual=True),
    "annoyance": Family("frustrated", negatable=True),
    "swearing": Family("frustrated"),
    "emphasis": Family("frustrated"),
    "rejection": Family("frustrated", factual=True),
    "complaint": Family("frustrated", negatable=True, factual=True),
    "reminder": Family("frustrated", factual=True),  # "I asked for ...", said without open blame
    "persistence": Family("frustrated", factual=True),
    "evidence": Family("skeptical", explicit=True, negatable=True),
    "doubt": Family("skeptical", explicit=True, negatable=True),
    "challenge": Family("skeptical"),
    "query": Family("skeptical"),  # the form of a challenge, which a plain question often shares
    "check": Family("skeptical", negatable=True),
    "boundary": Family("cautious", explicit=True),
    "approval": Family("cautious", explicit=True, negatable=True),
    "care": Family("cautious", negatable=True),
    "prohibition": Family("cautious"),  # any "don't", which as often describes the feature
    "restraint": Family("cautious"),
    "lost": Family("confused", explicit=True, negatable=True, factual=True),
    "meaning": Family("confused"),
    "puzzle": Family("confused"),
    "why": Family("confused"),
    "inference": Family("confused"),  # "so it only runs once?"
    "explanation": Family("confused"),
    "success": Family("satisfied", negatable=True, factual=True),
    "praise": Family("satisfied", negatable=True, factual=True),
    "cheer": Family("satisfied"),  # "Great!", which as often just opens the next task
    "thanks": Family("satisfied", negatable=True),
    "options": Family("exploratory", explicit=True, negatable=True),
    "opinion": Family("exploratory", negatable=True),
    "proposal": Family("exploratory"),
    "musing": Family("exploratory"),
    "stall": Family(negatable=True, factual=True),  # work has gone silent, or "are you still there?"
    "failure": Family(negatable=True, factual=True),
    "claim": Family(negatable=True, factual=True),  # the agent's word that it is fixed
    "calm": Family(),  # "no rush", "don't stop"
    "status": Family(),
    "assent": Family(),
    "request": Family(),
    "specification": Family(),
    "new_task": Family(negatable=True),
    "wrap_up": Family(),
    "contrast": Family(),
    # What the person tells the agent to leave out. These take constraints off the contract: see modes.py.
    "no_action": Family(negatable=True),
    "no_questions": Family(),
    "no_checks": Family(negatable=True),
    "no_explanation": Family(negatable=True),
}

FOLDER = os.path.join(os.path.dirname(os.path.dirname(__file__)), "languages")
_SCRIPT_RANGES = {"kana": ("ぁ", "ヺ"), "han": ("\u3400", "\u9fff"), "cyrillic": ("а", "я")}
_ENGLISH = "latin/en.txt"
_MARKED = ("latin/de.txt", "latin/fr.txt")
# The tests check these files, so each new process need not check and normalise them again.
_SHIPPED = _ENGLISH, *_MARKED, "latin/es.txt", "latin/pt.txt", "cyrillic/ru.txt", "han/zh.txt", "kana/ja.txt"
_SPECIAL_LISTS = {"filler", "negator", "condition", "opener", "closer", "mistyped", "correct"}
_SECTIONS = {"markers", "lists", "spelling", "letters", *_SPECIAL_LISTS, *FAMILIES}
_LIST_NAME = re.compile(r"@([^ |)]*)")


class Language:
    """One file's tables. Raises InputError, naming the file and line, if it cannot be used."""

    def __init__(self, name: str, earlier: Sequence["Language"]) -> None:
        self.lists = dict.fromkeys(_SPECIAL_LISTS, "")  # each is a slot, such as "not|never"
        self.spelling: dict[str, str] = {}
        self.letters: dict[int, str] = {}
        self.patterns = Patterns()
        self._is_added = name not in _SHIPPED
        path = os.path.join(FOLDER, name)
        sections = _sections(path)
        # Letters first and patterns last, since each kind of line depends on those before it.
        for section in sorted(sections, key=lambda name: (name != "letters", name in FAMILIES)):
            for number, line in sections[section]:
                if self._is_added and section != "letters":
                    line = _as_messages_are_read(line, [*earlier, self])
                try:
                    self._add(section, line)
                except ValueError as error:
                    raise InputError(f"{path}, line {number}: {error}") from None

    def _add(self, section: str, line: str) -> None:
        if section in FAMILIES:
            pattern = _LIST_NAME.sub(self._listed, line) if "@" in line else line
            if self._is_added:
                check_pattern(pattern)
            self.patterns.add(section, pattern)
        elif section == "letters":
            if any(len(pair) != 2 for pair in line.split()):
                raise ValueError("letters come in pairs, such as áa")
            self.letters.update({ord(pair[0]): pair[1] for pair in line.split()})
        elif section == "spelling":
            self.spelling.update(_sides(entry, "typed = standard") for entry in line.split(","))
        else:
            name, members = _sides(line, "name = words") if section == "lists" else (section, line)
            slot = _LIST_NAME.sub(self._listed, "|".join(members.split()))
            if self._is_added:
                check_slot(slot)
            self.lists[name] = f"{self.lists[name]}|{slot}" if self.lists.get(name) else slot

    def _listed(self, reference: re.Match[str]) -> str:
        if not (slot := self.lists.get(reference[1])):
            raise ValueError(f"the list {reference[0][:40]} is not defined before it is used")
        return slot


def script_of(cleaned: str) -> str:
    """Any kana means Japanese. Otherwise Han, then Cyrillic, win over the Latin terms mixed into them."""
    chars = () if cleaned.isascii() else set(cleaned)
    ranges = _SCRIPT_RANGES.items()
    return next((name for name, (low, high) in ranges if any(low <= c <= high for c in chars)), "latin")


def languages_of(cleaned: str, script: str) -> tuple[Language, ...]:
    """The languages to read a message in. English is always one, as programmers mix it into the rest."""
    skipped = [f"{other}/" for other in ("latin", *_SCRIPT_RANGES) if other != script]
    if script == "latin":
        words = split_words(cleaned.replace("'", " "))
        skipped += [name for name in _MARKED if _markers(name) and _markers(name).isdisjoint(words)]
    return _load_all_but(tuple(skipped))


@cache
def _markers(name: str) -> set[str]:
    lines = _sections(os.path.join(FOLDER, name)).get("markers", ())
    return {word for _, line in lines for word in line.split()}


@cache
def _load_all_but(skipped: tuple[str, ...]) -> tuple[Language, ...]:
    found = sorted(
        os.path.join(folder, name)[len(FOLDER) + 1 :].replace(os.sep, "/")
        for folder, _, names in os.walk(FOLDER)
        for name in names
        if name.lower().endswith(".txt") and not name.startswith(".")
    )
    names = dict.fromkeys([*(name for name in found if not name.startswith(skipped)), _ENGLISH])
    languages: list[Language] = []
    for name in sorted(names, key=lambda name: name not in _SHIPPED):
        languages.append(Language(name, languages))
    return tuple(languages)


def _sections(path: str) -> dict[str, list[tuple[int, str]]]:
    """Each section's numbered lines, without blanks and comments."""
    try:
        with open(path, encoding="utf-8") as file:
            text = file.read().removeprefix("\ufeff")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    sections: dict[str, list[tuple[int, str]]] = {}
    lines = None
    for number, line in enumerate(map(str.strip, text.split("\n")), start=1):
        if not line or line[0] == "#":
            continue
        if line[0] == "[":
            if (section := line.strip("[ ]").lower()) not in _SECTIONS:
                raise InputError(f"{path}, line {number}: unknown section {line[:40]}; see text/language.py")
            lines = sections.setdefault(section, [])
        elif lines is None:
            raise InputError(f"{path}, line {number}: a [section] must come before this line")
        else:
            lines.append((number, line))
    return sections


def _as_messages_are_read(line: str, languages: Sequence[Language]) -> str:
    """Every language's [letters] change a message, as "ü" to "u", so an added file must change to match."""
    import unicodedata

    line = " ".join(unicodedata.normalize("NFKC", line).casefold().split())
    for language in languages:
        line = line.translate(language.letters)
    return line


def _sides(entry: str, form: str) -> tuple[str, str]:
    left, _, right = entry.partition("=")
    if not left.strip() or not right.strip():
        raise ValueError(f"expected `{form}`")
    return left.strip(), right.strip()
