"""How the agent feels and why, in words that may reach a prompt."""

from collections.abc import Callable, Sequence
from typing import Any

from pulse.base.clock import STALE_AFTER, span, stamp
from pulse.base.message import Place
from pulse.base.names import person_name, short_name, shown_id
from pulse.config import Config
from pulse.doctor.mood import last_beat_time, unread_count
from pulse.mood.audiences import mood_in
from pulse.mood.reasons import reasons
from pulse.mood.record import Record, rounded
from pulse.mood.state import Mood
from pulse.mood.tagging import own_status
from pulse.mood.verdict import THEMES
from pulse.mood.wording import FEELINGS, describe
from pulse.store.state import StateStore

# What to call a person, given their id and display name.
Naming = Callable[[str, str | None], str]
# How many audiences a view lists. With these a chat message stays under Discord's limit.
_MOST_AUDIENCES = 5


class MoodReport:
    """The stored mood at one moment. Raises NewerFormatError for a workspace that a later release wrote."""

    def __init__(self, config: Config, now: float) -> None:
        self._config, self._now = config, now
        self._state = StateStore(config).peek()
        self.mood = self._state.mood
        self.status = own_status(self.mood, config.personality)
        self.feeling = describe(self.mood)

    @property
    def themes(self) -> list[str]:
        """The strongest first. A hand-made state file may hold others, which a model named."""
        counts = self.mood.themes
        return sorted((theme for theme in counts if theme in THEMES), key=lambda theme: -counts[theme])

    @property
    def stopped_at(self) -> float | None:
        """When the mood last changed, if beats have since stopped and so its figures are old."""
        last_beat, updated = last_beat_time(self._state), self.mood.updated
        if last_beat is None or updated is None or self._now - max(last_beat, updated) <= STALE_AFTER:
            return None
        return max(last_beat, updated)

    def mood_in(self, place: Place | None) -> Mood:
        """The mood of a place as a whole. With no place it is the public mood."""
        if place is None:
            return self.mood
        return mood_in(place, self.mood, self._state.audiences, self._config.personality).mood

    def audiences(self) -> list[dict[str, Any]]:
        """Those that spoke last, newest first. For the owner only, since private chats are among them."""
        rows = []
        for place, audience in list(reversed(list(self._state.audiences.items())))[:_MOST_AUDIENCES]:
            mood, person = self.mood_in(place), self.mood.person(place.author)
            name = place.name and shown_id(place.name)
            rows.append(
                {
                    "name": person_name(place.author, person and person.name) if place.author else name,
                    "private": place.private,
                    "mood_tag": mood.tag,
                    "feeling": describe(mood),
                    "dims": rounded(mood.dims),
                    "last_heard": stamp(audience.heard),
                }
            )
        return rows

    def audience_lines(self, shown: Callable[[str], str] = str) -> list[str]:
        """A sentence for each of `audiences`, unless there is just one room, with the public mood."""
        rows = self.audiences()
        if len(rows) == 1 and not rows[0]["private"] and rows[0]["feeling"] == self.feeling:
            return []
        return [
            f"In {'private' if row['private'] else 'public'}"
            f"{f' ({shown(name)})' if (name := row['name']) else ''}: {row['feeling']}"
            for row in rows
        ]

    def why(self, records: Sequence[Record], naming: Naming | None = person_name) -> list[str]:
        """With no `naming`, everyone is "one person"."""
        mood = self.mood
        if naming:
            people = {author: p._replace(name=naming(author, p.name)) for author, p in mood.people.items()}
            mood, records = mood._replace(people=people), [_renamed(record, naming) for record in records]
        sentences = reasons(mood, records, self._config.personality, self._now, name_people=bool(naming))
        if stopped_at := self.stopped_at:
            ago, feeling = span(self._now - stopped_at), FEELINGS[mood.tag]
            return [
                f"Beats have stopped. The agent was {feeling} {ago} ago, and the rest is as of then.",
                *sentences,
            ]
        return sentences

    def to_json(self) -> dict[str, Any]:
        mood = self.mood
        return {
            "dims": rounded(mood.dims),
            "last_status": self.status,
            "last_updated": None if mood.updated is None else stamp(mood.updated),
            "emotional_theme_counts": rounded({theme: mood.themes[theme] for theme in self.themes}),
            "mood_tag": mood.tag,
            "feeling": self.feeling,
            "audiences": self.audiences(),
            "preset": self._config.personality.name,
            "paused": mood.paused,
            "unread": unread_count(self._config, self._state),
        }


def record_json(record: Record) -> dict[str, Any]:
    """A record of the history, with its people's ids and names cut down."""
    return record._replace(
        people={shown_id(author): regard for author, regard in record.people.items()},
        movers={
            shown_id(author): mover._replace(name=short_name(mover.name or "") or None)
            for author, mover in record.movers.items()
        },
    ).to_json()


def _renamed(record: Record, naming: Naming) -> Record:
    if not record.movers:
        return record
    movers = {author: m._replace(name=naming(author, m.name)) for author, m in record.movers.items()}
    return record._replace(movers=movers)
