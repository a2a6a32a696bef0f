"""What is kept of a mood so that the owner can take back its last change."""

from typing import NamedTuple

from pulse.mood.dimensions import bands_of
from pulse.mood.people import Person
from pulse.mood.state import Audiences, Mood, audiences_without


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
