"""Finds the answer in what a model wrote, and bounds it."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from pulse.appraisal.model.failure import ModelError
from pulse.mood.dimensions import DIMENSIONS, clamp
from pulse.mood.status import STATUSES
from pulse.mood.verdict import MAX_DELTA, MAX_NASTINESS, THEMES, Verdict

# The answer comes last, and is a few thousand characters at most.
_MAX_SEARCHED = 64 * 1024
_MAX_OBJECTS_TRIED = 1_000

_WRAPPING = re.compile(r"</?think>|```(?:json)?", re.IGNORECASE)
# What models write and JSON forbids: a plus before a number, and a comma before a closing bracket.
_SLIPS = re.compile(r'(?<=":)\s{0,9}\+(?=\d)|,(?=\s{0,99}[}\]])')
_OBJECT_START = re.compile(r'\{\s{0,99}"')


class Reply(NamedTuple):
    """`verdicts` is by message id. `shared` is one verdict for the whole batch, given instead."""

    verdicts: Mapping[int, Verdict]
    shared: Verdict | None
    status: str | None
    tag: str | None


def parse_reply(content: str) -> Reply:
    """The last object that has the expected keys. Raises ModelError."""
    unclosed = content.rfind("<think>") > content.rfind("</think>")
    thoughts, _, answer = (content[-_MAX_SEARCHED:] + "</think>" * unclosed).rpartition("</think>")
    thoughts, answer = (_SLIPS.sub("", _WRAPPING.sub("", part)) for part in (thoughts, answer))
    # The answer may begin before the closing tag, or lie just before it. Anything earlier is a draft.
    thinking_ends = len(thoughts) + 1 if answer.strip() else len(thoughts.rstrip())
    answers = [
        fields for fields, end in _objects(thoughts + answer) if end >= thinking_ends and _is_answer(fields)
    ]
    if not answers:
        raise ModelError("the reply held no appraisal in JSON")
    fields = answers[-1]
    verdicts = {_id(entry, place): _verdict(entry) for place, entry in enumerate(_entries(fields), 1)}
    status, tag = fields.get("discord_status"), str(fields.get("mood_tag")).strip().lower()
    return Reply(
        verdicts=verdicts,
        shared=None if verdicts else _verdict(fields),
        status=status if isinstance(status, str) else None,
        tag=tag if tag in STATUSES else None,
    )


def _objects(text: str) -> Iterator[tuple[dict[str, Any], int]]:
    """Each outermost JSON object, with its keys in lower case, and where it ends."""
    decoder = json.JSONDecoder(
        strict=False, object_pairs_hook=lambda kv: {k.strip().lower(): v for k, v in kv}
    )
    end = 0
    for start in islice(_OBJECT_START.finditer(text), _MAX_OBJECTS_TRIED):
        # One that follows a key or a list item is a piece of an answer that broke off.
        is_piece = (
            text[max(start.start() - 99, 0) : start.start()].rstrip().endswith(('":', '": [', '":[', "},"))
        )
        if start.start() >= end and not is_piece:
            try:
                fields, end = decoder.raw_decode(text, start.start())
            except (ValueError, RecursionError):
                continue
            yield fields, end


def _is_answer(fields: dict[str, Any]) -> bool:
    return bool(_entries(fields)) or "deltas" in fields


def _entries(fields: dict[str, Any]) -> list[dict[str, Any]]:
    """The verdicts for single messages, under whatever name the model listed them."""
    lists = (value for value in fields.values() if isinstance(value, list))
    return [entry for entries in lists for entry in entries if isinstance(entry, dict) and "deltas" in entry]


def _id(entry: dict[str, Any], place: int) -> int:
    return int(_number(entry.get("id", place)))


def _verdict(fields: dict[str, Any]) -> Verdict:
    deltas, themes = fields["deltas"] or {}, fields.get("emotional_themes")
    if not isinstance(deltas, dict):
        raise ModelError("the reply's deltas were not an object")
    named = {str(theme).strip().lower() for theme in (themes if isinstance(themes, list) else [themes])}
    return Verdict(
        {name: clamp(_number(deltas[name]), -MAX_DELTA, MAX_DELTA) for name in DIMENSIONS if name in deltas},
        int(clamp(_number(fields.get("nastiness")), 0, MAX_NASTINESS)),
        tuple(theme for theme in THEMES if theme in named),
    )


def _number(value: Any) -> float:
    try:
        if math.isfinite(number := float(0 if value is None else value)):
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise ModelError("the reply held NaN, or something else that is not a number")
