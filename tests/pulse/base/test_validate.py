import json
from collections.abc import Mapping
from typing import Annotated, NamedTuple

import pytest

from pulse.base.validate import Key, Time, number, one_of, record, record_json


class Stop(NamedTuple):
    at: Time
    town: str | None


class Trip(NamedTuple):
    by: Annotated[str, one_of(("bus", "train"))]
    stops: tuple[Stop, ...] = ()
    fares: Mapping[str, int] = {}
    ended: Time | None = None


def test_a_record_is_read_back_as_it_was_written():
    trip = Trip("bus", (Stop(1.5, "Porto"),), {"adult": 3}, ended=60)
    stored = json.loads(json.dumps(record_json(trip)))
    assert stored["ended"] == "1970-01-01T00:01:00.000+00:00"
    assert record(Trip)(stored) == trip


def test_absent_and_null_fields_get_their_defaults_and_unknown_ones_are_ignored():
    stored = {"stops": [{"at": 1}], "fares": None, "later": 1}
    assert record(Trip, by="train")(stored) == Trip("train", (Stop(1, None),))


@pytest.mark.parametrize(
    ("stored", "problem"),
    [
        ({}, "by is missing"),
        ({"by": "air"}, "by must be one of"),
        ({"by": "bus", "stops": [{"at": 1, "town": 5}]}, "stops.0.town must be text"),
        ({"by": "bus", "fares": {"adult": -1}}, "fares.adult must be a number"),
    ],
)
def test_a_bad_field_is_named(stored, problem):
    with pytest.raises(ValueError, match=problem):
        record(Trip)(stored)


class Ticket(NamedTuple):
    sold: Annotated[Time, Key("sold_at")] | None
    miles: Annotated[float, number(0, 100), round]
    fees: Mapping[str, float]


def test_a_field_can_name_its_key_and_how_it_is_written():
    stored = record_json(Ticket(60, 2.6, {"card": 0.126}), places=2)
    assert stored == {"sold_at": "1970-01-01T00:01:00.000+00:00", "miles": 3, "fees": {"card": 0.13}}
    assert record(Ticket)(stored) == Ticket(60, 3, {"card": 0.13})
    with pytest.raises(ValueError, match="sold_at"):
        record(Ticket)({**stored, "sold_at": "soon"})
