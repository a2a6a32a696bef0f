"""The fields of `pulse_state.json`. Only `dims` is required."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from pulse.base import validate
from pulse.base.clock import parse_time, stamp
from pulse.base.validate import field
from pulse.mood.dimensions import BAND_COUNT, DEFAULTS, DIMENSIONS, Dims, bands_of
from pulse.mood.people import Person
from pulse.mood.record import Record, rounded
from pulse.mood.state import Mood
from pulse.mood.status import STATUSES

_UNIT = validate.number(0, 1)
_SIGNED = validate.number(-1, 1)
_PULL = validate.table_of(_SIGNED)
_THEMES = validate.table_of(validate.number(0, 1e9))


class Undo(NamedTuple):
    """The mood before its last change, which was made `at`."""

    at: float
    dims: Dims
    themes: Mapping[str, float]
    rhythm: float

    @classmethod
    def of(cls, mood: Mood, now: float) -> "Undo":
        return cls(now, rounded(mood.dims), rounded(mood.themes), round(mood.rhythm, 6))


class State(NamedTuple):
    """`cursor` is the number of the last message read, and `records` of the last record made."""

    mood: Mood
    cursor: int = 0
    records: int = 0
    last_beat: float | None = None
    last_record: Record | None = None
    undo: Undo | None = None


def parse_state(fields: dict[str, Any]) -> State:
    dims = validate.under("dims", _dims, fields.get("dims"))
    tag = field(fields, "mood_tag", validate.text, "neutral")
    mood = Mood(
        dims=dims,
        bands=bands_of(
            dims, field(fields, "bands", validate.table_of(validate.whole(0, BAND_COUNT - 1)), None)
        ),
        themes=field(fields, "emotional_theme_counts", _THEMES, {}),
        people=field(fields, "people", validate.table_of(_person), {}),
        tag=tag if tag in STATUSES else "neutral",
        status=field(fields, "last_status", validate.text, STATUSES["neutral"]),
        status_at=field(fields, "status_at", parse_time, None),
        rhythm=field(fields, "rhythm", _SIGNED, 0.0),
        updated=field(fields, "last_updated", parse_time, None),
        paused=field(fields, "paused", validate.flag, False),
    )
    return State(
        mood,
        cursor=field(fields, "cursor", validate.whole(), 0),
        records=field(fields, "records", validate.whole(), 0),
        last_beat=field(fields, "last_beat", parse_time, None),
        last_record=field(fields, "last_record", Record.from_json, None),
        undo=field(fields, "undo", _undo, None),
    )


def dump_state(state: State, stored: Mapping[str, Any]) -> dict[str, Any]:
    """The fields for `state`. Unknown keys inside the `stored` dimensions and people are kept."""
    mood, stored_people = state.mood, stored.get("people") or {}
    return {
        "dims": {**stored.get("dims", {}), **rounded(mood.dims)},
        "last_status": mood.status,
        "last_updated": _stamp(mood.updated),
        "emotional_theme_counts": rounded(mood.themes),
        "mood_tag": mood.tag,
        "bands": mood.bands,
        "status_at": _stamp(mood.status_at),
        "rhythm": round(mood.rhythm, 6),
        "paused": mood.paused,
        "cursor": state.cursor,
        "records": state.records,
        "last_beat": _stamp(state.last_beat),
        "last_record": state.last_record and state.last_record.to_json(),
        "undo": state.undo and {**state.undo._asdict(), "at": stamp(state.undo.at)},
        "people": {
            author: {
                **stored_people.get(author, {}),
                "seen": round(person.seen),
                **rounded({"regard": person.regard, "earned": person.earned}),
                "pull": rounded(person.pull),
            }
            for author, person in mood.people.items()
        },
    }


def _dims(value: Any) -> Dims:
    return {name: field(validate.mapping(value), name, _UNIT, DEFAULTS[name]) for name in DIMENSIONS}


def _person(value: Any) -> Person:
    fields = validate.mapping(value)
    return Person(
        seen=field(fields, "seen", parse_time, 0.0),
        regard=field(fields, "regard", _SIGNED, 0.0),
        earned=field(fields, "earned", _UNIT, 0.0),
        pull=field(fields, "pull", _PULL, {}),
    )


def _undo(value: Any) -> Undo:
    fields = validate.mapping(value)
    return Undo(
        at=validate.under("at", parse_time, fields.get("at")),
        dims=validate.under("dims", _dims, fields.get("dims")),
        themes=field(fields, "themes", _THEMES, {}),
        rhythm=field(fields, "rhythm", _SIGNED, 0.0),
    )


def _stamp(moment: float | None) -> str | None:
    return None if moment is None else stamp(moment)
