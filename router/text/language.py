"""Load the cue tables in `router/languages/`. To add a language, add one `.txt` file there.

    [lists]       name = words...       word lists, which a pattern refers to as `@name`
    [spelling]    typed = standard      contractions and short forms; commas separate entries
    [letters]     pairs of characters   the first of each pair is read as the second
    [FAMILY]      a pattern a line      the families are in families.py, and the syntax in phrases.py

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
from collections.abc import Collection, Mapping
from functools import cache
from typing import NamedTuple

from ..fields import InputError
from .families import FAMILIES
from .phrases import Matcher, check_list, check_pattern

FOLDER = os.path.join(os.path.dirname(os.path.dirname(__file__)), "languages")
_SCRIPT_RANGES = {"kana": ("ぁ", "ヺ"), "han": ("\u3400", "\u9fff"), "cyrillic": ("а", "я")}
_SCRIPTS = {"latin", *_SCRIPT_RANGES}
_ENGLISH = "latin/en.txt"
_MARKED = ("latin/de.txt", "latin/fr.txt")
# The tests check the patterns of these files, so each new process need not check them again.
_SHIPPED = {
    _ENGLISH,
    "latin/es.txt",
    "latin/pt.txt",
    "cyrillic/ru.txt",
    "han/zh.txt",
    "kana/ja.txt",
    *_MARKED,
}
_SPECIAL_LISTS = {"filler", "negator", "condition", "opener", "closer", "mistyped", "correct"}
_SECTIONS = {"markers", "lists", "spelling", "letters", *_SPECIAL_LISTS, *FAMILIES}


class Language(NamedTuple):
    lists: dict[str, list[str]]
    spelling: dict[str, str]
    letters: dict[int, str]
    matcher: Matcher
    patterns: dict[str, list[tuple[str, str]]]  # family and pattern, by how the first word begins


def script_of(cleaned: str) -> str:
    """Any kana means Japanese. Otherwise Han, then Cyrillic, win over the Latin terms mixed into them."""
    chars = () if cleaned.isascii() else set(cleaned)
    ranges = _SCRIPT_RANGES.items()
    return next((name for name, (low, high) in ranges if any(low <= c <= high for c in chars)), "latin")


def unmarked(words: Collection[str]) -> tuple[str, ...]:
    """The files that a message with these words does not need."""
    return tuple(name for name in _MARKED if _markers(name) and _markers(name).isdisjoint(words))


@cache
def _markers(name: str) -> set[str]:
    lines = _sections(os.path.join(FOLDER, name)).get("markers", ())
    return {word for _, line in lines for word in line.split()}


@cache
def languages_of(script: str, skipped: tuple[str, ...] = ()) -> tuple[Language, ...]:
    """The languages to read a script in. English is always one, as programmers mix it into the rest.

    Raises InputError, naming the file and line, if a file cannot be used.
    """
    unused = (*skipped, *(f"{other}/" for other in _SCRIPTS - {script}))
    names = dict.fromkeys([*(name for name in _file_names() if not name.startswith(unused)), _ENGLISH])
    shipped = [_load(name) for name in names if name in _SHIPPED]
    # The shipped [letters] change every message, as "ü" to "u". An added file must be changed to match.
    letters = {typed: standard for language in shipped for typed, standard in language.letters.items()}
    return (*shipped, *(_load(name, letters) for name in names if name not in _SHIPPED))


def _file_names() -> list[str]:
    return sorted(
        os.path.join(folder, name)[len(FOLDER) + 1 :].replace(os.sep, "/")
        for folder, _, names in os.walk(FOLDER)
        for name in names
        if name.lower().endswith(".txt") and not name.startswith(".")
    )


def _load(name: str, other_letters: Mapping[int, str] = {}) -> Language:
    path, is_added = os.path.join(FOLDER, name), name not in _SHIPPED
    lists: dict[str, list[str]] = {}
    language = Language(lists, {}, {}, Matcher(lists), {})
    sections = _sections(path)
    # Letters first and patterns last, since each kind of line depends on those before it.
    for section in sorted(sections, key=lambda name: (name != "letters", name in FAMILIES)):
        add = _add_pattern if section in FAMILIES else _add_definition
        for number, line in sections[section]:
            try:
                if is_added and section != "letters":
                    line = _as_messages_are_read(line, other_letters, language.letters)
                add(language, section, line, is_added)
            except ValueError as error:
                raise InputError(f"{path}, line {number}: {error}") from None
    return language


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
                raise InputError(f"{path}, line {number}: unknown section {line[:40]}; see text/families.py")
            lines = sections.setdefault(section, [])
        elif lines is None:
            raise InputError(f"{path}, line {number}: a [section] must come before this line")
        else:
            lines.append((number, line))
    return sections


def _as_messages_are_read(line: str, *letters: Mapping[int, str]) -> str:
    import unicodedata

    line = " ".join(unicodedata.normalize("NFKC", line).casefold().split())
    for table in letters:
        line = line.translate(table)
    return line


def _add_pattern(language: Language, family: str, pattern: str, check: bool) -> None:
    if check:
        check_pattern(pattern, language.lists)
    entry = (family, pattern)
    for key in language.matcher.keys(pattern):
        language.patterns.setdefault(key, []).append(entry)


def _add_definition(language: Language, section: str, line: str, check: bool) -> None:
    if section == "letters":
        if any(len(pair) != 2 for pair in line.split()):
            raise ValueError("letters come in pairs, such as áa")
        language.letters.update({ord(pair[0]): pair[1] for pair in line.split()})
    elif section == "spelling":
        language.spelling.update(_sides(entry, "typed = standard") for entry in line.split(","))
    else:
        name, members = _sides(line, "name = words") if section == "lists" else (section, line)
        if check:
            check_list(members.split(), language.lists)
        listed = language.lists.setdefault(name, [])
        for member in members.split():
            listed.extend(language.lists[member[1:]] if member[0] == "@" else (member,))


def _sides(entry: str, form: str) -> tuple[str, str]:
    left, _, right = entry.partition("=")
    if not left.strip() or not right.strip():
        raise ValueError(f"expected `{form}`")
    return left.strip(), right.strip()
