"""The history of the mood, thinned to the points that the chart draws."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from math import dist, inf
from typing import Any

from pulse.base.clock import DAY, HOUR, STALE_AFTER
from pulse.mood import DIMENSIONS
from pulse.mood.people import display_name
from pulse.mood.reasons import contribution
from pulse.mood.state import BEAT_OUTCOMES, Record

# The ranges to choose from. Each ends at the last record, so there is a chart even if beats have stopped.
RANGES = {"6 hours": 6 * HOUR, "24 hours": DAY, "7 days": 7 * DAY, "All": inf}
# How many points a range is thinned to: one for three pixels of the widest chart. A day has fewer beats.
SLICES = 320
# A beat in which people moved the lines this far shows as a step, and the reader will ask who it was.
_VISIBLE_STEP = 0.03


def timeline(records: Sequence[Record]) -> dict[str, Any]:
    """The history thinned to one list of points for every range, with each range's unthinned totals."""
    if not records:
        return {"points": [], "ranges": []}
    end = records[-1].at
    # Records dated after the last one were made by a clock that has since been put right.
    records = sorted((record for record in records if record.at <= end), key=lambda record: record.at)
    resumed = {i for i, (a, b) in enumerate(pairwise(records), 1) if b.at - a.at > STALE_AFTER}
    events = {i for i, record in enumerate(records) if record.triggered or _is_by_owner(record)}
    steps = _steps(records)

    kept, ranges = {len(records) - 1}, []
    for name, length in RANGES.items():
        first = next(i for i, record in enumerate(records) if end - record.at <= length)
        kept.update(_representatives(records, first))
        events.update([i for i in steps if i >= first][:SLICES])
        ranges.append({"name": name, "start": int(records[first].at), **_totals(records[first:])})
    # The record before each is kept too, so that a jump is drawn as a jump and not as a slope.
    kept.update(max(i - back, 0) for i in resumed | events for back in (0, 1))
    return {"points": [_point(records[i], i in resumed, i in events) for i in sorted(kept)], "ranges": ranges}


def _steps(records: Sequence[Record]) -> list[int]:
    """The indexes of the beats in which people visibly moved the mood: the harsh first, and then by size."""
    sizes = {i: dist(_values(a), _values(b)) for i, (a, b) in enumerate(pairwise(records), 1) if b.moved}
    return sorted(
        (i for i, size in sizes.items() if size >= _VISIBLE_STEP),
        key=lambda i: (not any(mover.is_harsh for mover in records[i].movers.values()), -sizes[i]),
    )


def _representatives(records: Sequence[Record], first: int) -> Iterator[int]:
    """One record's index for each slice of time: the furthest from the last one kept, so peaks survive."""
    start = records[first].at
    width = (records[-1].at - start) / SLICES or 1.0
    chosen = first
    yield chosen
    for _, within in groupby(range(first + 1, len(records)), lambda i: (records[i].at - start) // width):
        before = _values(records[chosen])
        _, chosen = max((dist(before, _values(records[i])), i) for i in within)
        yield chosen


def _totals(records: Sequence[Record]) -> dict[str, Any]:
    return {
        "beats": sum(not _is_by_owner(record) for record in records),
        "triggered": sum(record.triggered for record in records),
        "read": sum(record.read for record in records),
        "themes": Counter(theme for record in records for theme in record.themes).most_common(),
    }


def _point(record: Record, resumed: bool, notable: bool) -> dict[str, Any]:
    """What is false or empty is left out, since most points are idle beats."""
    notes = {
        "triggered": record.triggered,
        "owner": _is_by_owner(record) and record.outcome,
        "resumed": resumed,
        "notable": notable,
        "read": record.read,
        "themes": record.themes,
        "movers": _who_did_what(record),
    }
    return {
        "at": int(record.at),
        "values": [round(value, 3) for value in _values(record)],
        **{key: note for key, note in notes.items() if note},
    }


def _who_did_what(record: Record) -> list[tuple[str, list[str]]]:
    names: dict[str, list[str]] = {}
    for author, mover in sorted(record.movers.items(), key=lambda entry: not entry[1].is_harsh):
        names.setdefault(contribution(mover).capitalize(), []).append(display_name(author, mover.name))
    return list(names.items())


def _values(record: Record) -> list[float]:
    return [record.dims[name] for name in DIMENSIONS]


def _is_by_owner(record: Record) -> bool:
    return record.outcome not in BEAT_OUTCOMES
