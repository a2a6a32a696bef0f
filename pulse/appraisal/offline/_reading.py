"""Find the cues in a message, and work out whom each is about."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pulse.appraisal.offline._spelling import plain_words, unmask
from pulse.appraisal.offline._tables import Table, english, table_for
from router.linear import features
from router.text import clean, is_unspaced

# Feeling shows at the start and the end of a long message. Reading only those bounds the time taken.
_CHARS_AT_EACH_END = 700
_LONGEST_PHRASE = 9
_SHORTEST_STEM = 4
# A subject further off than this many unknown words is probably another verb's.
_REACH = 3

_CLAUSE_ENDS = str.maketrans(dict.fromkeys(".,!?;:()—。、", "\n"))
_SUBJECTS = frozenset({"you", "yours", "self", "mine", "other", "kin", "bot", "that", "thing"})
_DESCRIPTIONS = frozenset({"name", "slur", "scorn", "fault", "merit", "sex", "low", "harm"})
_UNSPOKEN = frozenset({"link", "not", "word", "denial", "report"})
_ATTACKS = frozenset({"curse", "threat", "lewd"})


class Reading(NamedTuple):
    """A cue is a kind ("thanks"), a kind and its target ("name@other") or a denied kind ("not-merit@you")."""

    words: Sequence[str]
    cues: frozenset[str]

    def features(self) -> dict[int, float]:
        return features(self.words, self.cues)


def read(text: str) -> Reading:
    text = clean(text)
    if len(text) > 2 * _CHARS_AT_EACH_END:
        text = f"{text[:_CHARS_AT_EACH_END]}\n{text[-_CHARS_AT_EACH_END:]}"
    clauses = [plain_words(clause) for clause in unmask(text).translate(_CLAUSE_ENDS).split("\n")]
    words = [word for clause in clauses for word in clause]
    table = table_for(words)

    faces = (face for face in {*text, *text.split()} if not face[0].isalnum())
    cues = {english()[face] for face in faces if face in english()}
    if any(table.get(word) == "damn" for word in words):
        cues.add("swear")
    topic = None
    for clause in clauses:
        for kinds in _split_at_but(_kinds(clause, table)):
            cues.update(_cues(kinds, topic))
            topic = next((kind for kind in kinds if kind in _SUBJECTS - {"mine"}), topic)
    return Reading(words, frozenset(cues))


def _kinds(clause: Sequence[str], table: Table) -> Iterator[str]:
    """The kind of each phrase in turn. The longest wins, so "garbage collector" hides "garbage"."""
    words = [word for word in clause if table.get(word) not in ("very", "damn")]
    start = 0
    while start < len(words):
        phrase, kind, length = "", _kind_by_stem(words[start], table), 1
        for count, word in enumerate(words[start : start + _LONGEST_PHRASE], start=1):
            phrase += word if not phrase or is_unspaced(phrase[-1]) else f" {word}"
            if phrase in table:
                kind, length = table[phrase], count
        yield "link" if kind == "very" else kind
        start += length


def _kind_by_stem(word: str, table: Table) -> str:
    stems = (f"{word[:size]}*" for size in range(_SHORTEST_STEM, len(word) + 1))
    return next((table[stem] for stem in stems if stem in table), "word")


def _split_at_but(kinds: Iterator[str]) -> list[list[str]]:
    parts: list[list[str]] = [[]]
    for kind in kinds:
        if kind == "but":
            parts.append([])
        else:
            parts[-1].append(kind)
    return parts


def _cues(kinds: Sequence[str], topic: str | None) -> Iterator[str]:
    for index, kind in enumerate(kinds):
        if kind in _UNSPOKEN:
            continue
        before, after = kinds[:index], kinds[index + 1 :]
        if kind in _SUBJECTS:
            if kind in ("you", "yours", "bot"):
                yield "you"
            continue
        if "report" in before and (kind in _DESCRIPTIONS or kind in _ATTACKS):
            cue = f"{kind}@other"
        elif kind in _DESCRIPTIONS:
            cue = f"{kind}@{_target(kind, before, after, topic)}"
        else:
            cue = kind
        yield f"not-{cue}" if _is_denied(before) else cue


def _is_denied(before: Sequence[str]) -> bool:
    nearest = next((kind for kind in reversed(before) if kind != "link"), None)
    return nearest == "not" or "denial" in before


def _target(kind: str, before: Sequence[str], after: Sequence[str], topic: str | None) -> str:
    """Whom a description is about: a kind of subject, or "work", "near", "hail", "bare" or "none"."""
    subject, gap = _subject(before)
    noun = next((later for later in after if later not in _DESCRIPTIONS and later != "mine"), None)
    is_name = kind in ("name", "slur")

    if kind == "harm" and "kin" in after[:3] and subject != "thing":
        return "kin"  # "I lost my dad"
    if noun == "bot" and subject not in ("mine", "other"):
        return "you"  # "useless bot"
    if subject == "you" and gap == 0 and (is_name or noun != "thing"):
        return "you"
    if noun in ("thing", "other") and not is_name:
        return "work" if subject in ("you", "yours") else noun  # "your stupid code", "stupid people"
    if subject == "yours":
        return "you" if gap == 0 and (is_name or noun != "word") else "work"  # "your an idiot"
    if subject is None and gap == 0 and "word" not in after:
        return "other" if topic in ("other", "kin") else "bare"  # "My boss rang. What an idiot."
    if is_name and not after and "link" not in before[-2:] and subject not in ("other", "kin", "mine"):
        return "hail"  # "fix it idiot"
    if subject is None or gap > _REACH:
        return "none"
    return "near" if subject == "you" else subject


def _subject(before: Sequence[str]) -> tuple[str | None, int]:
    """The nearest subject, and how many unknown words lie between."""
    gap = 0
    for index in reversed(range(len(before))):
        kind = before[index]
        if kind in ("thing", "bot") and "yours" in before[max(index - 2, 0) : index]:
            return "yours", gap + 1
        if kind == "bot" and index and before[index - 1] in ("mine", "you"):
            continue
        if kind in _SUBJECTS:
            return kind, gap
        gap += kind == "word"
    return None, gap
