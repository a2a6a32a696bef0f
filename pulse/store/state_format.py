"""The fields of `pulse_state.json`. Only `dims` is required."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from pulse.base import validate
from pulse.base.clock import parse_time, stamp
from pulse.base.message import Place
from pulse.base.validate import Check, field
from pulse.mood.dimensions import BAND_COUNT, DEFAULTS, DIMENSIONS, Dims, bands_of
from pulse.mood.emotions import EMOTIONS
from pulse.mood.people import Person, Relationship
from pulse.mood.personality import STATUSES
from pulse.mood.record import Record, known_cause, rounded
from pulse.mood.state import Audience, Audiences, Mood, Undo, audiences_without
from pulse.store.migrations import upgrade_person

_UNIT = validate.number(0, 1)
_SIGNED = validate.number(-1, 1)
_COUNT = validate.number(0, 1e9)


class State(NamedTuple):
    """`cursor` is the number of the last message read, and `records` of the last record made."""

    mood: Mood
    cursor: int = 0
    records: int = 0
    last_beat: float | None = None
    last_record: Record | None = None
    undo: Undo | None = None
    audiences: Mapping[Place, Audience] = {}

    def without(self, author: str) -> "State":
        """The state with no trace of one person's id or name."""
        return self._replace(
            mood=self.mood.without(author),
            last_record=self.last_record and self.last_record.without(author),
            undo=self.undo and self.undo.without(author),
            audiences=audiences_without(self.audiences, author),
        )


def parse_state(fields: dict[str, Any]) -> State:
    mood = _mood(fields, themes_key="emotional_theme_counts")._replace(
        status=field(fields, "last_status", validate.text, STATUSES["neutral"][0]),
        status_at=field(fields, "status_at", parse_time, None),
        status_turns=field(fields, "status_turns", validate.table_of(validate.whole()), {}),
        status_since=field(fields, "status_since", parse_time, None),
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
        audiences=field(fields, "audiences", _audiences, {}),
    )


def parse_state_at(place: Place, fields: dict[str, Any]) -> State:
    """Only the public mood and that place's audience, since checking the rest is most of a hook's time."""
    stored = validate.list_of(validate.mapping)(fields.get("audiences") or [])
    audiences = [audience for audience in stored if place.may_be(_place(audience))]
    return parse_state({**fields, "audiences": audiences, "people": None, "undo": None, "last_record": None})


def dump_state(state: State, stored: Mapping[str, Any]) -> dict[str, Any]:
    """The fields for `state`. Unknown keys inside the `stored` dimensions and people are kept."""
    mood, stored_people = state.mood, stored.get("people") or {}
    return {
        "dims": {**stored.get("dims", {}), **rounded(mood.dims)},
        "last_status": mood.status,
        "last_updated": _stamp(mood.updated),
        "emotional_theme_counts": rounded(mood.themes),
        **_dump_feeling(mood),
        "status_at": _stamp(mood.status_at),
        "status_turns": mood.status_turns,
        "status_since": _stamp(mood.status_since),
        "paused": mood.paused,
        "cursor": state.cursor,
        "records": state.records,
        "last_beat": _stamp(state.last_beat),
        "last_record": state.last_record and state.last_record.to_json(),
        "undo": state.undo and _dump_undo(state.undo),
        "audiences": _dump_audiences(state.audiences),
        "people": {
            author: {
                **stored_people.get(author, {}),
                **_dump_person(person),
                "name": person.name,
            }
            for author, person in mood.people.items()
        },
    }


def _dump_feeling(mood: Mood) -> dict[str, Any]:
    return {
        "mood_tag": mood.tag,
        "cause": mood.cause,
        "bands": mood.bands,
        "emotions": rounded(mood.emotions),
        "emotion_shift": rounded(mood.emotion_shift),
        "rhythm": round(mood.rhythm, 6),
        "set_by_owner": list(mood.set_by_owner),
    }


def _dump_audiences(audiences: Audiences) -> list[dict[str, Any]]:
    return [
        {
            **place._asdict(),
            "heard": stamp(heard),
            "sorrows": {who: stamp(at) for who, at in sorrows.items()},
            "dims": rounded(mood.dims),
            "themes": rounded(mood.themes),
            **_dump_feeling(mood),
            "last_updated": _stamp(mood.updated),
            "people": {author: _dump_person(person) for author, person in mood.people.items()},
        }
        for place, (mood, heard, sorrows) in audiences.items()
    ]


def _dump_person(person: Person) -> dict[str, Any]:
    return {
        "seen": round(person.seen),
        **rounded({"regard": person.regard, "earned": person.earned}),
        **_dump_influence(person),
        "platform_unknown": person.platform_unknown,
        "in_public": validate.record_json(person.in_public, 6),
    }


def _dump_influence(person: Person) -> dict[str, Any]:
    return {"pull": rounded(person.pull), "emotions": rounded(person.emotions)}


def _dump_undo(undo: Undo) -> dict[str, Any]:
    return {
        "at": stamp(undo.at),
        "dims": rounded(undo.before.dims),
        "themes": rounded(undo.before.themes),
        **_dump_feeling(undo.before),
        "people": {author: _dump_influence(person) for author, person in undo.before.people.items()},
        "audiences": _dump_audiences(undo.audiences),
    }


def _mood(fields: Mapping[str, Any], themes_key: str) -> Mood:
    """The fields that the state, its `undo` and its audiences have in common."""
    tag = field(fields, "mood_tag", validate.text, "neutral")
    tag = tag if tag in STATUSES else "neutral"
    mood = Mood(
        dims=validate.under("dims", _dims, fields.get("dims")),
        bands=field(fields, "bands", validate.table_of(validate.whole(0, BAND_COUNT - 1)), {}),
        themes=field(fields, themes_key, validate.table_of(_COUNT), {}),
        people=field(fields, "people", validate.table_of(_person), {}),
        tag=tag,
        cause=field(fields, "cause", known_cause, "quiet" if tag == "neutral" else "unknown"),
        emotions=field(fields, "emotions", _emotions, {}),
        emotion_shift=field(fields, "emotion_shift", _shifts, {}),
        rhythm=field(fields, "rhythm", _SIGNED, 0.0),
        set_by_owner=field(fields, "set_by_owner", validate.list_of(validate.one_of(DIMENSIONS)), ()),
    )
    # The dimensions may have been edited by hand since the bands were stored.
    return mood._replace(bands=bands_of(mood.slow_dims, mood.bands))


def _dims(value: Any) -> Dims:
    return {name: field(validate.mapping(value), name, _UNIT, DEFAULTS[name]) for name in DIMENSIONS}


def _known(keys: Collection[str], check: Check[float]) -> Check[dict[str, float]]:
    """A table of numbers, without any key that only a later release knows."""
    table = validate.table_of(check)
    return lambda value: {key: number for key, number in table(value).items() if key in keys}


_emotions = _known(EMOTIONS, _COUNT)
_shifts = _known(DIMENSIONS, _SIGNED)


def _person(value: Any) -> Person:
    fields = upgrade_person(validate.mapping(value))
    return Person(
        seen=field(fields, "seen", parse_time, 0.0),
        regard=field(fields, "regard", _SIGNED, 0.0),
        earned=field(fields, "earned", _UNIT, 0.0),
        pull=field(fields, "pull", _shifts, {}),
        emotions=field(fields, "emotions", _emotions, {}),
        name=field(fields, "name", validate.text, None),
        platform_unknown=field(fields, "platform_unknown", validate.flag, False),
        in_public=field(fields, "in_public", validate.record(Relationship), None),
    )


def _place(fields: Mapping[str, Any]) -> Place:
    name, author = (field(fields, key, validate.text, None) for key in ("name", "author"))
    return Place(name, field(fields, "private", validate.flag, False), author)


def _audiences(value: Any) -> Audiences:
    return {
        _place(fields): Audience(
            _mood(fields, themes_key="themes")._replace(
                updated=field(fields, "last_updated", parse_time, None)
            ),
            field(fields, "heard", parse_time, 0.0),
            field(fields, "sorrows", validate.table_of(parse_time), {}),
        )
        for fields in validate.list_of(validate.mapping)(value)
    }


def _undo(value: Any) -> Undo:
    fields = validate.mapping(value)
    return Undo(
        validate.under("at", parse_time, fields.get("at")),
        _mood(fields, themes_key="themes"),
        field(fields, "audiences", _audiences, {}),
    )


def _stamp(moment: float | None) -> str | None:
    return None if moment is None else stamp(moment)
