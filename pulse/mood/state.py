"""Everything that the agent feels at one moment, and what is kept so that the owner can undo a change."""

from collections.abc import Mapping
from typing import NamedTuple

from pulse.base.message import Place
from pulse.mood.dimensions import Bands, Dims, bands_of, clamp
from pulse.mood.people import Person, stored_id


class Mood(NamedTuple):
    dims: Dims
    """The slow mood plus `emotion_shift`."""
    bands: Bands
    """Those of the slow mood."""
    themes: Mapping[str, float] = {}
    people: Mapping[str, Person] = {}
    tag: str = "neutral"
    cause: str = "quiet"
    emotions: Mapping[str, float] = {}
    """Those that belong to nobody in `people`: from unnamed speakers, overheard talk and a lively room."""
    emotion_shift: Mapping[str, float] = {}
    rhythm: float = 0.0
    """The part of energy that comes from the time of day."""
    set_by_owner: tuple[str, ...] = ()
    """The dimensions that the owner set, until they are back at rest."""
    status: str = "Neutral"
    """It may be a model's words, so it must never reach a prompt. See `tagging.own_status`."""
    status_at: float | None = None
    """When a model wrote `status`; None if it is our own."""
    status_turns: Mapping[str, int] = {}
    """For each tag, how many of its lines have had their turn."""
    status_since: float | None = None
    """When the present line's turn began."""
    updated: float | None = None
    paused: bool = False

    @classmethod
    def at(cls, dims: Dims) -> "Mood":
        return cls(dims, bands_of(dims))

    @property
    def slow_dims(self) -> Dims:
        return {name: clamp(v - self.emotion_shift.get(name, 0.0), 0, 1) for name, v in self.dims.items()}

    def person(self, author: str | None) -> Person | None:
        """The relationship with `author`, also while it is still stored under their bare id."""
        return None if author is None else self.people.get(stored_id(self.people, author))

    def without(self, author: str) -> "Mood":
        return self._replace(people={other: p for other, p in self.people.items() if other != author})


class Audience(NamedTuple):
    """`mood` is what the audience's own talk alone has made. `audiences.mood_in` gives what it is told."""

    mood: Mood
    heard: float
    """When it last spoke."""
    sorrows: Mapping[str, float] = {}
    """When each person there last spoke of their sorrow, if that was lately."""


Audiences = Mapping[Place, Audience]
"""The latest to speak comes last."""


def audiences_without(audiences: Audiences, author: str) -> Audiences:
    """Without the person, and without any place where nobody else has spoken."""
    return {
        place: Audience(
            mood.without(author), heard, {who: at for who, at in sorrows.items() if who != author}
        )
        for place, (mood, heard, sorrows) in audiences.items()
        if place.author != author and mood.people.keys() != {author}
    }


class Undo(NamedTuple):
    """The mood `before` a change that was made `at`. Its people have only their pulls and emotions."""

    at: float
    before: Mood
    audiences: Audiences
    """Those that the change touched, as they were."""

    @classmethod
    def of(cls, mood: Mood, now: float, audiences: Audiences) -> "Undo":
        people = {
            author: Person(0, pull=person.pull, emotions=person.emotions)
            for author, person in mood.people.items()
            if person.pull or person.emotions
        }
        return cls(now, mood._replace(people=people), audiences)

    def applied_to(self, mood: Mood) -> Mood:
        """`mood` as it was before the change, and as of that time. Relationships stay as they are."""
        before, people = self.before, {}
        for author, person in mood.people.items():
            then = before.people.get(author, Person(0))
            people[author] = person._replace(pull=then.pull, emotions=then.emotions)
        return mood._replace(
            dims=before.dims,
            bands=bands_of(before.slow_dims, before.bands),
            themes=before.themes,
            people=people,
            tag=before.tag,
            cause=before.cause,
            emotions=before.emotions,
            emotion_shift=before.emotion_shift,
            rhythm=before.rhythm,
            set_by_owner=before.set_by_owner,
            status_at=None,
            updated=self.at,
        )

    def without(self, author: str) -> "Undo":
        return self._replace(
            before=self.before.without(author), audiences=audiences_without(self.audiences, author)
        )
