"""Finds the limits that a person has set on the agent, so that they can be given back after a compaction.

The router's cues say which sentences set a limit. Whether a later sentence lifts one is left to the agent:
the later words on the same subject are quoted too.
"""

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from pulse.libraries.router.text.cleaning import is_unspaced, own_words
from pulse.libraries.router.text.cues import Cue, ParsedMessage, parse

# Then what has been found is given, and the oldest prompts of a very long conversation go unread.
READING_SECONDS = 2.0
# In UTF-8, which follows tokens in any script. Codex cuts a hook's context at about 2,500 tokens.
MAX_BYTES = 2400
MAX_SENTENCES = 12
# A longer sentence is left out whole, because a cut could lose its "unless".
MAX_SENTENCE_BYTES = 500
# People type before or after a paste, so only this much of each end of a prompt is read.
_END_CHARACTERS = 4000

_SENTENCE = re.compile(r"\S.*?(?:[。！？]+|(?<!e\.g)(?<!i\.e)[.!?]+(?=\s)|$)", re.MULTILINE)
_LIST = re.compile(r"(?:\s*\n *(?:[-*•]|\d+[.)]) .*)+")
_FOR_NOW = re.compile(r"\b(?:yet|for now|until)\b|先|暂|暫", re.IGNORECASE)
_PERMISSION = re.compile(
    r"\b(?:can|may|go ahead|feel free|allowed|fine|ok|okay|now)\b|可以|允许|允許|随便|隨便|吧", re.IGNORECASE
)
# These may lift a limit without naming its subject.
_LIFTS_ANY = re.compile(
    r"\byou (?:can|may)\b.*\bnow\b|\bnow,? you (?:can|may)\b|\bnever ?mind\b|\bchanged my mind\b"
    r"|\b(?:forget|ignore|scratch|lift|drop)\b.*\b(?:i said|restrictions?|limits|rules?|constraints?)\b"
    r"|\b(?:scratch|forget) that\b|\bwhatever you (?:want|need|like)\b"
    r"|你可以.*了|[现現]在可以|(?:取消|解除|忽略|不用管).*(?:限制|[说說]的)|[随隨]便改",
    re.IGNORECASE,
)
# Words that name no subject. A limit made of these alone, as "don't write code yet" is, holds for one turn.
_GENERAL_WORDS = """
    about action actually all alone also am an and any anything are as ask at avoid be before but by can
    change changes changing code coding command commands do does doing don't dont edit edits else ever
    explain file files first for from further go have i'd i'm if implement implementation in into is it its
    just leave let let's make making me modify more must my need never no not nothing now of ok okay on only
    or other please proceed run should so start take that the them then these this those to touch touching
    until up us use want was we will with without work write writing yes yet you your
"""
_GENERAL_HAN = (
    r"不需要|不要|不用|不能|不准|不许|禁止|暂时|暫時|修改|改动|代码|代碼|程式|文件"
    r"|任何|其他|可以|需要|希望|注意|但是|动手|直接"
    r"|[先别別不只请請你我们們的了吧把改动動写寫碰做这這那个個是]"
)


class _Sentence(NamedTuple):
    """Sorts in the order of the conversation."""

    turn: int
    """The latest prompt is 0, and the one before it is -1."""
    start: int
    text: str
    subjects: frozenset[str]
    agrees: bool
    may_lift_any: bool


def limits_in(prompts: Iterable[str]) -> tuple[str, ...]:
    """The sentences to quote, oldest first. `prompts` come newest first, so a limit's sequel is known."""
    deadline = time.monotonic() + READING_SECONDS
    firm: list[list[_Sentence]] = []
    loose: list[list[_Sentence]] = []
    later: list[_Sentence] = []
    for age, prompt in enumerate(prompts):
        if time.monotonic() > deadline:
            break
        for start, text in reversed(list(_typed_sentences(prompt))):
            parsed = parse(text.partition("\n")[0])  # The items of a list are read on their own.
            agrees, lifts = "assent" in parsed.families, bool(_LIFTS_ANY.search(text[:MAX_SENTENCE_BYTES]))
            sentence = _Sentence(-age, start, text, _subjects(text), agrees, lifts)
            if cues := [cue for cue in parsed.cues if _sets_limit(cue, parsed)]:
                subjects = _subjects_of_limit(text, [parsed.clauses[cue.clause].words for cue in cues])
                if not _has_lapsed(sentence, subjects, later):
                    is_firm = any(cue.family != "prohibition" for cue in cues)
                    (firm if is_firm else loose).append([sentence, *_sequel(sentence, subjects, later)])
            later.append(sentence)
    return _as_many_as_fit([*firm, *loose])


def _typed_sentences(prompt: str) -> Iterator[tuple[int, str]]:
    """Each sentence that is not pasted or quoted, with where it starts. A list stays with its heading."""
    own = own_words(prompt)
    for match in _SENTENCE.finditer(prompt):
        if _END_CHARACTERS < match.start() < len(prompt) - _END_CHARACTERS:
            continue
        text = match[0].rstrip()
        if (words := own_words(text)) and words in own:
            items = _LIST.match(prompt, match.end()) if text.endswith((":", "：")) else None
            yield match.start(), match[0] + items[0] if items else text


def _sets_limit(cue: Cue, parsed: ParsedMessage) -> bool:
    """A bare "don't" counts only as an order: in mid-clause it mostly describes how something behaves."""
    if cue.family not in ("boundary", "approval", "prohibition"):
        return False
    clause = parsed.clauses[cue.clause]
    if clause.asks and clause.words[clause.first :][1:2] != ("you",):  # "Could you ...?" is a request.
        return False
    if cue.family == "prohibition":
        opening = "".join(clause.words[clause.first :]).removeprefix("你")
        return cue.words[0] != "i" and opening.startswith("".join(cue.words))
    return True


def _subjects_of_limit(text: str, clauses: Iterable[tuple[str, ...]]) -> frozenset[str]:
    """Those of the limit's own clauses and its list, and the paths and names that the router leaves out."""
    heading = text.partition("\n")[0]
    named = _subjects(text) - _subjects(own_words(heading))
    return named.union(*(_subjects(" ".join(words)) for words in clauses))


def _subjects(text: str) -> frozenset[str]:
    """Rough stems, so that "committing" meets "commit". Chinese and Japanese give pairs of characters."""
    text = text.casefold().replace("’", "'")
    words = set(re.findall(r"[a-zà-ÿа-я][a-zà-ÿа-я0-9']+", text)).difference(_GENERAL_WORDS.split())
    stems = frozenset(re.sub(r"(?<=...)(?:ing|ed|es|e|s)$", "", word)[:6] for word in words)
    if text.isascii():
        return stems
    characters = re.sub(_GENERAL_HAN, " ", text.replace(" ", ""))
    return stems | {a + b for a, b in pairwise(characters) if all(map(is_unspaced, (a, b)))}


def _has_lapsed(limit: _Sentence, subjects: frozenset[str], later: Iterable[_Sentence]) -> bool:
    """A limit with no subject ends with its turn, and one that is "for now" ends with a go-ahead."""
    if not subjects:
        return limit.turn < 0
    return bool(_FOR_NOW.search(limit.text)) and any(one.agrees and one.turn > limit.turn for one in later)


def _sequel(limit: _Sentence, subjects: frozenset[str], later: Sequence[_Sentence]) -> set[_Sentence]:
    """Of what was said after a limit, the last word on its subject, and the last that may have lifted it."""
    related = [one for one in later if subjects & one.subjects]
    mentions = [one for one in related if one.turn > limit.turn]
    permissions = [one for one in related if _PERMISSION.search(one.text)]
    return {*mentions[:1], *permissions[:1], *[one for one in later if one.may_lift_any][:1]}


def _as_many_as_fit(limits: Iterable[list[_Sentence]]) -> tuple[str, ...]:
    """A limit is quoted with all of its sequel, or not at all. One that was repeated is quoted once."""
    kept: set[_Sentence] = set()
    for limit, *sequel in limits:
        if any(limit.text.casefold() in sentence.text.casefold() for sentence in kept):
            continue
        sizes = [len(sentence.text.encode(errors="replace")) for sentence in {*kept, limit, *sequel}]
        if len(sizes) <= MAX_SENTENCES and max(sizes) <= MAX_SENTENCE_BYTES and sum(sizes) <= MAX_BYTES:
            kept.update([limit, *sequel])
    return tuple(sentence.text for sentence in sorted(kept))
