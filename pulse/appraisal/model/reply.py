"""Finds the appraisal in what a model wrote, holds it to our ranges and lists, and vets its status line."""

import json
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from pulse.appraisal.model.failure import ModelError
from pulse.appraisal.model.prompt import MASK, mask
from pulse.appraisal.offline import EncoderError, read
from pulse.mood import DIMENSIONS, POLES, clamp
from pulse.mood.personality import MAX_STATUS, TAGS
from pulse.mood.verdict import MAX_DELTA, MAX_NASTINESS, THEMES, Verdict

# The answer comes last, and is a few thousand characters at most.
_MAX_SEARCHED = 64 * 1024
_MAX_OBJECTS_TRIED = 1_000

_TAGS_AND_FENCES = re.compile(r"</?think>|```(?:json)?", re.IGNORECASE)
# What models write and JSON forbids: a plus before a number, and a comma before a closing bracket.
_JSON_MISTAKES = re.compile(r'(?<=":)\s{0,9}\+(?=\d)|,(?=\s{0,99}[}\]])')
_NOT_IN_A_KEY = re.compile(r"</?think>|\s")
_OBJECT_START = re.compile(r'\{\s{0,99}"')

# For each dimension, other names for less of it and for more of it.
_SYNONYMS = {
    "agreeableness": ("coldness hostility", "kindness agreeable agreeability friendliness 宜人性 随和"),
    "warmth": ("distance", "affection warm fondness 温暖 热情"),
    "snark": ("earnestness", "snarkiness snarky sarcasm sass playfulness humor humour 毒舌"),
    "energy": ("tiredness fatigue", "energetic enthusiasm excitement arousal 精力 活力"),
    "openness": ("guardedness", "open candor candour candidness 开放性 开放"),
    "focus": ("distraction", "focused attention concentration sharpness 专注"),
}
# The prompt names each dimension's poles, so models use those as keys too.
_DIMENSION_AND_SIGN = {
    word: (dimension, sign)
    for table in (POLES, _SYNONYMS)
    for dimension, ends in table.items()
    for sign, words in zip((-1, 1), ends, strict=True)
    for word in words.split()
}
_DECORATION = re.compile(r"^(?:delta|d)_|_(?:delta|change|shift)$")

_LINK_OR_MENTION = re.compile(r"://|\w[.。]\w\w|@|<[#:/a]|\]\(|(?<!\w)#\w")
_QUOTATION_MARKS = re.compile(r"""["“”«»「」『』`]|(?<!\w)['‘].+['’](?!\w)""")
_SWEARING_OR_INSULT = re.compile(
    r"fuck|shit|bitch|cunt|whore|slut|nigg|fagg|retard|asshole|bastard|\b(?:idiot|moron|stupid|dumb|loser|hate\b)"
)
# Joins the parts of an emoji, and is the one invisible character allowed.
_JOINER = "\u200d"
# This many words in a row from the chat make a quotation. In Chinese and Japanese a character is a word.
_QUOTED_RUN = 4
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")
# Anything ruder than mild criticism has no place in a status.
_MAX_NASTINESS = 2


class Reply(NamedTuple):
    """`verdicts` is by message id, with None for one that could not be read.

    Some models give one `shared` verdict for the whole batch instead.
    """

    verdicts: Mapping[int, Verdict | None]
    shared: Verdict | None
    status: str | None
    tag: str | None


def parse_reply(content: str) -> Reply:
    """The last object that has the expected keys. Raises ModelError."""
    unclosed = content.rfind("<think>") > content.rfind("</think>")
    thoughts, _, answer = (content[-_MAX_SEARCHED:] + "</think>" * unclosed).rpartition("</think>")
    thoughts, answer = (_JSON_MISTAKES.sub("", _TAGS_AND_FENCES.sub("", part)) for part in (thoughts, answer))
    # The closing tag may fall anywhere in the answer, even inside a word, and brings line breaks with it.
    thoughts, answer = thoughts.rstrip(), answer.lstrip()
    # An object that ends before the tag is a draft, unless nothing follows it.
    thinking_ends = len(thoughts) + 1 if answer else len(thoughts)
    objects = (fields for fields, end in _objects(thoughts + answer) if end >= thinking_ends)
    answers = [fields for fields in objects if "deltas" in fields or _entries(fields)]
    if not answers:
        raise ModelError("the reply held no appraisal in JSON")
    fields = answers[-1]
    verdicts: dict[int, Verdict | None] = {}
    for place, entry in enumerate(_entries(fields), 1):
        # A small model may run on, and make up a second verdict for the same message.
        verdicts.setdefault(int(_number(entry.get("id", place))), _verdict(entry))
    shared = None if verdicts else _verdict(fields)
    if not shared and not any(verdicts.values()):
        raise ModelError("the reply's deltas named no dimension that we know")
    status, tag = fields.get("discord_status"), str(fields.get("mood_tag")).strip().lower()
    status = status if isinstance(status, str) else None
    return Reply(verdicts, shared, status, tag if tag in TAGS else None)


def _objects(text: str) -> Iterator[tuple[dict[str, Any], int]]:
    """Each outermost JSON object, with its keys cleaned and in lower case, and where it ends."""
    decoder = json.JSONDecoder(
        strict=False, object_pairs_hook=lambda kv: {_NOT_IN_A_KEY.sub("", k.lower()): v for k, v in kv}
    )
    end = 0
    for opening in islice(_OBJECT_START.finditer(text), _MAX_OBJECTS_TRIED):
        start = opening.start()
        # One that follows a key or a list item is a piece of an answer that broke off.
        is_piece = text[max(start - 99, 0) : start].rstrip().endswith(('":', '": [', '":[', "},"))
        if start >= end and not is_piece:
            with suppress(ValueError, RecursionError):
                fields, end = decoder.raw_decode(text, start)
                yield fields, end


def _entries(fields: dict[str, Any]) -> list[dict[str, Any]]:
    """The verdicts for single messages, under whatever name the model listed them."""
    lists = (value for value in fields.values() if isinstance(value, list))
    return [entry for entries in lists for entry in entries if isinstance(entry, dict) and "deltas" in entry]


def _verdict(fields: dict[str, Any]) -> Verdict | None:
    given, themes = fields["deltas"] or {}, fields.get("emotional_themes") or fields.get("themes")
    if not isinstance(given, dict):
        raise ModelError("the reply's deltas were not an object")
    if (deltas := _deltas(given)) is None:
        return None
    named = {str(theme).strip().lower() for theme in (themes if isinstance(themes, list) else [themes])}
    nastiness = int(clamp(_number(fields.get("nastiness")), 0, MAX_NASTINESS))
    return Verdict(deltas, nastiness, tuple(theme for theme in THEMES if theme in named))


def _deltas(given: Mapping[str, Any]) -> dict[str, float] | None:
    """Clamped shifts by dimension. None if the model asked for a shift, and none of it could be read."""
    by_name = {_DECORATION.sub("", key): value for key, value in given.items()}
    deltas = {name: shift for name in DIMENSIONS if (shift := _number(by_name.get(name)))}
    for word, value in by_name.items():
        if word in _DIMENSION_AND_SIGN and (shift := _number(value)):
            dimension, sign = _DIMENSION_AND_SIGN[word]
            deltas.setdefault(dimension, sign * shift)
    known = {*DIMENSIONS, *_DIMENSION_AND_SIGN}
    if not deltas and any(value for word, value in by_name.items() if word not in known):
        return None
    return {name: clamp(value, -MAX_DELTA, MAX_DELTA) for name, value in deltas.items()}


def _number(value: Any) -> float:
    """A number, quoted or not; null is zero. Raises ModelError."""
    with suppress(TypeError, ValueError, OverflowError):
        if math.isfinite(number := float(0 if value is None else value)):
            return number
    raise ModelError("the reply held NaN, or something else that is not a number")


def vet_status(status: str, chat: Iterable[str]) -> str | None:
    """The status, or None if it holds a link, a mention, abuse, a secret or words from the chat."""
    status = status.strip()
    plain = _normalised(status)
    unfit = (
        not status.strip(".…")  # The prompt's example has only dots, which a small model copies.
        or len(status) > MAX_STATUS
        or not status.replace(_JOINER, "").isprintable()
        or any(pattern.search(plain) for pattern in (_LINK_OR_MENTION, _QUOTATION_MARKS, _SWEARING_OR_INSULT))
        or MASK in mask(status)
        or _may_be_nasty(status)
        or any(_quotes(plain, _normalised(text)) for text in chat)
    )
    return None if unfit else status


def _may_be_nasty(status: str) -> bool:
    try:
        return read(status).verdict.nastiness > _MAX_NASTINESS
    except EncoderError:
        return True  # It cannot be checked, and the doctor reports the broken encoder.


def _normalised(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace(_JOINER, "")


def _quotes(status: str, message: str) -> bool:
    """Whether they share a run of words, or the whole of the shorter one if that is more than a word."""
    ours, theirs = _WORD.findall(status), _WORD.findall(message)
    run = max(min(_QUOTED_RUN, len(ours), len(theirs)), 2)
    return not _runs(ours, run).isdisjoint(_runs(theirs, run))


def _runs(words: list[str], length: int) -> set[tuple[str, ...]]:
    return {tuple(words[start : start + length]) for start in range(len(words) - length + 1)}
