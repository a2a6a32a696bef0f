"""Everything that the agent feels, at one moment."""

from collections.abc import Mapping
from typing import NamedTuple

from pulse.mood.dimensions import Bands, Dims, bands_of
from pulse.mood.people import Person
from pulse.mood.status import STATUSES


class Mood(NamedTuple):
    """`rhythm` is the part of energy owed to the time of day; `status_at` is when a model set the status."""

    dims: Dims
    bands: Bands
    themes: Mapping[str, float] = {}
    people: Mapping[str, Person] = {}
    tag: str = "neutral"
    status: str = STATUSES["neutral"]
    status_at: float | None = None
    rhythm: float = 0.0
    updated: float | None = None
    paused: bool = False

    @classmethod
    def at(cls, dims: Dims) -> "Mood":
        return cls(dims, bands_of(dims))
