"""Find the cues in a message, and work out whom each is about."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pulse.appraisal.offline._spelling import plain_words, unmask, without_markup
from pulse.appraisal.offline._tables import Table, english, table_for
from router.linear import features
from router.text import clean, is_unspaced

# Feeling shows at the start and the end of a long message. Reading only those bounds the time taken.
_CHARS_AT_EACH_END = 700
_LONGEST_PHRASE = 9
_SHORTEST_STEM = 4
# A subject further off than this many unknown words is probably another verb's.
_REACH = 3
# Nothing further from a cue than this many phrases bears on it, even where no one used a full stop.
_SPAN = 12
# A cue is better evidence than any one n-gram, so the fit may lean on it harder.
_CUE_VALUE = 2.0

_CLAUSE_ENDS = str.maketrans(dict.fromkeys(".,!?;:()—。、", "\n"))
_ADDRESSES = frozenset({"you", "ask", "yours", "bot"})
_THIRD_PERSONS = frozenset({"other", "kin"})
_SUBJECTS = _ADDRESSES | _THIRD_PERSONS | {"self", "mine", "machine", "that", "it", "thing"}
_QUALITIES = frozenset({"name", "slur", "scorn", "jibe", "fault", "merit", "wit"})
_DESCRIPTIONS = _QUALITIES | {"sex", "smut", "low", "bleak", "harm", "mishap", "blow"}
# These count even inside a longer phrase, or when skipped.
_ANYWHERE = {"damn": "swear", "you": "you", "yours": "you"}
# Any of these pairs in one clause belittles the agent with no rude word: "a brick would do better".
_BELITTLING = ({"sneer", "you"}, {"dud", "rival"})
_UNSPOKEN = frozenset({"link", "not", "word", "denial", "report"})
_ATTACKS = frozenset({"curse", "threat", "lewd"})
# Foul language with nothing else in the message to be about is likely meant for the listener.
_FOUL = frozenset({"swear", "name", "slur", "scorn", "sex", "smut"})
_OCCASIONS = (_SUBJECTS - _ADDRESSES - {"self", "machine"}) | {
    *(
        "not",
        "denial",
        "report",
        "merit",
        "wit",
        "bravo",
        "thanks",
        "fond",
        "sorry",
        "cheer",
        "low",
        "crisis",
    ),
    *("name@self", "scorn@self"),
}


class Reading(NamedTuple):
    """A cue is a kind ("thanks"), a kind and its target ("name@other") or a denied kind ("not-merit@you")."""

    words: Sequence[str]
    cues: frozenset[str]

    def features(self) -> dict[int, float]:
        kinds = {cue.partition("@")[0] for cue in self.cues}  # something to go on when the target is rare
        return features(self.words) | dict.fromkeys(features((), self.cues | kinds), _CUE_VALUE)


def read(text: str) -> Reading:
    text = clean(without_markup(text))
    if len(text) > 2 * _CHARS_AT_EACH_END:
        text = f"{text[:_CHARS_AT_EACH_END]}\n{text[-_CHARS_AT_EACH_END:]}"
    clauses = [plain_words(clause) for clause in unmask(text).translate(_CLAUSE_ENDS).split("\n")]
    words = [word for clause in clauses for word in clause]
    table = table_for(words)

    faces = (face for face in {*text, *text.split()} if not face[0].isalnum())
    cues = {english()[face] for face in faces if face in english()}
    gossip, seen = False, set[str]()
    for clause in clauses:
        found = {_ANYWHERE[kind] for word in clause if (kind := table.get(word, "")) in _ANYWHERE}
        for kinds in _split_at_but(_kinds(clause, table)):
            found.update(_cues(kinds, gossip))
            seen.update(kinds)
            if _SUBJECTS.intersection(kinds):
                gossip = bool(_THIRD_PERSONS.intersection(kinds))
        cues |= (found | {"belittled"}) if any(pair <= found for pair in _BELITTLING) else found
    if (seen | cues) & _FOUL and not (seen | cues) & _OCCASIONS:
        cues.add("unprovoked")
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


def _cues(kinds: Sequence[str], gossip: bool) -> Iterator[str]:
    """The cues of one clause. `gossip` says that the talk so far was of a third person."""
    for index, kind in enumerate(kinds):
        if kind in _ADDRESSES:
            yield "you"
        if kind in _UNSPOKEN or kind in _SUBJECTS:
            continue
        before, after = kinds[max(index - _SPAN, 0) : index], kinds[index + 1 : index + _SPAN]
        if kind in _ATTACKS:
            cue = f"{kind}@other" if "report" in before or _subject(before)[0] in _THIRD_PERSONS else kind
        elif kind in _DESCRIPTIONS:
            cue = f"{kind}@{'other' if 'report' in before else _target(kind, before, after, gossip)}"
        else:
            cue = kind
        yield f"not-{cue}" if _is_denied(before) else cue


def _is_denied(before: Sequence[str]) -> bool:
    nearest = next((kind for kind in reversed(before) if kind != "link"), None)
    return nearest == "not" or "denial" in before


def _target(kind: str, before: Sequence[str], after: Sequence[str], gossip: bool) -> str:
    """Whom a description is about: a kind of subject, or "work", "near", "hail", "bare" or "none"."""
    rest = [later for later in after if later not in _DESCRIPTIONS and later != "mine"]
    if kind in _QUALITIES and _ends_in_degree(before) and not {"thing", "other", "word"} & {*rest[:1]}:
        before = before[:-1]
    subject, gap = _subject(before)
    is_name = kind in ("name", "slur")
    noun = None if is_name or not rest else rest[0]
    if noun in ("bot", "machine") and rest[1:2] == ["thing"]:
        noun = "thing"  # "a useless AI library"

    if kind in ("harm", "mishap") and "kin" in rest[:2] and subject != "thing":
        return "kin"  # "I lost my dad"
    if kind in ("low", "bleak") and {"thing", "that"} & {*rest[: _REACH + 1]}:
        return "thing"  # "I'm scared to touch this code"
    if gap == 0 and ((subject == "you" and noun != "thing") or (subject == "bot" and not rest)):
        return "you"
    if rest[-2:] == ["link", "you"] and len(rest) <= _REACH:
        return "you"  # "an idiot like you"
    if kind in _QUALITIES and rest == ["you", "link"]:
        return "you"  # "how useless you are"
    if noun in ("bot", "machine") and subject != "mine":
        return "you" if subject is None and gap == 0 and "word" not in rest else "bot"  # "useless bot"
    if noun in ("thing", "other"):
        return "work" if subject in ("you", "yours") else noun  # "your stupid code", "stupid people"
    if subject == "yours" or (subject == "you" and not is_name and {"word", "thing"} & {*rest}):
        return "you" if gap == 0 and noun != "word" else "work"  # "your an idiot"
    if subject is None and gap == 0 and "word" not in rest:
        if rest and rest[0] in _SUBJECTS:
            return rest[0]  # "what a fool I am"
        return "other" if gossip else "bare"  # "My boss rang. What an idiot."
    if is_name and not after and subject not in _THIRD_PERSONS and _may_hail(before):
        return "you" if subject == "you" else "hail"  # "you filthy pig", "fix it idiot"
    if subject is None or gap > _REACH:
        return "none"
    return "near" if subject == "you" else subject


def _ends_in_degree(before: Sequence[str]) -> bool:
    """Whether a closing "this" or "that" means "so", as in "are you always this dumb"."""
    if len(before) < 2 or before[-1] != "that":
        return False
    subject, gap = _subject(before[:-1])
    return subject in ("you", "self") and gap == 0


def _may_hail(before: Sequence[str]) -> bool:
    """Not in "met an idiot" or "that idiot", nor where a language says "I idiot" with no verb."""
    return not {"link", "that"} & {*before[-2:]} and before != ["self"]


def _subject(before: Sequence[str]) -> tuple[str | None, int]:
    """The nearest subject, and how many unknown words lie between."""
    gap = 0
    for index in reversed(range(len(before))):
        kind, owners = before[index], before[max(index - 2, 0) : index]
        if kind == "ask":
            return "you", gap + (index == len(before) - 1)  # in "can you trash it" the next word is a verb
        if kind in ("thing", "bot", "machine") and "yours" in owners:
            return "yours", gap + 1
        if kind in ("bot", "machine") and ("mine" in owners or "you" in owners):
            continue
        if kind in _SUBJECTS:
            return kind, gap
        gap += kind == "word"
    return None, gap
