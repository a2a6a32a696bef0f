"""Find the appraisal in what a model wrote, and hold it to our ranges and lists."""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from pulse.appraisal.model.deltas import read_deltas, read_number
from pulse.appraisal.model.failure import ModelError
from pulse.mood.dimensions import clamp
from pulse.mood.status import STATUSES
from pulse.mood.verdict import MAX_NASTINESS, THEMES, Verdict

# The answer comes last, and is a few thousand characters at most.
_MAX_SEARCHED = 64 * 1024
_MAX_OBJECTS_TRIED = 1_000

_TAGS_AND_FENCES = re.compile(r"</?think>|```(?:json)?", re.IGNORECASE)
# What models write and JSON forbids: a plus before a number, and a comma before a closing bracket.
_JSON_MISTAKES = re.compile(r'(?<=":)\s{0,9}\+(?=\d)|,(?=\s{0,99}[}\]])')
_NOT_IN_A_KEY = re.compile(r"</?think>|\s")
_OBJECT_START = re.compile(r'\{\s{0,99}"')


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
    answers = [
        fields for fields, end in _objects(thoughts + answer) if end >= thinking_ends and _is_answer(fields)
    ]
    if not answers:
        raise ModelError("the reply held no appraisal in JSON")
    fields = answers[-1]
    verdicts: dict[int, Verdict | None] = {}
    for place, entry in enumerate(_entries(fields), 1):
        # A small model may run on, and make up a second verdict for the same message.
        verdicts.setdefault(_id(entry, place), _verdict(entry))
    shared = None if verdicts else _verdict(fields)
    if not shared and not any(verdicts.values()):
        raise ModelError("the reply's deltas named no dimension that we know")
    status, tag = fields.get("discord_status"), str(fields.get("mood_tag")).strip().lower()
    return Reply(
        verdicts=verdicts,
        shared=shared,
        status=status if isinstance(status, str) else None,
        tag=tag if tag in STATUSES else None,
    )


def _objects(text: str) -> Iterator[tuple[dict[str, Any], int]]:
    """Each outermost JSON object, with its keys cleaned and in lower case, and where it ends."""
    decoder = json.JSONDecoder(
        strict=False, object_pairs_hook=lambda kv: {_NOT_IN_A_KEY.sub("", k.lower()): v for k, v in kv}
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
    return int(read_number(entry.get("id", place)))


def _verdict(fields: dict[str, Any]) -> Verdict | None:
    given, themes = fields["deltas"] or {}, fields.get("emotional_themes") or fields.get("themes")
    if not isinstance(given, dict):
        raise ModelError("the reply's deltas were not an object")
    if (deltas := read_deltas(given)) is None:
        return None
    named = {str(theme).strip().lower() for theme in (themes if isinstance(themes, list) else [themes])}
    return Verdict(
        deltas,
        int(clamp(read_number(fields.get("nastiness")), 0, MAX_NASTINESS)),
        tuple(theme for theme in THEMES if theme in named),
    )
