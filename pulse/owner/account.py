"""The one account of Pulse: its mood, what the agent was told, today's tokens and the halts.

The terminal, chat, the dashboard and MCP only choose from it and print it.
"""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

from pulse.base.clock import STALE_AFTER, span, stamp
from pulse.base.errors import printable
from pulse.base.message import Place
from pulse.base.names import conversation_name, for_chat, person_name, shown_id
from pulse.config import Config
from pulse.config.hosts import HOSTS
from pulse.config.schema import NOTE_SWITCHES
from pulse.doctor import last_beat_time
from pulse.mood.audiences import mood_in
from pulse.mood.people import display_name
from pulse.mood.personality import TAGS
from pulse.mood.reasons import reasons
from pulse.mood.state import Mood, Record, State, rounded
from pulse.mood.verdict import THEMES
from pulse.mood.wording import describe
from pulse.owner.halts import HaltReport, recent_reports
from pulse.store.sessions import Sessions
from pulse.store.state import StateStore
from pulse.store.told import KEEP_DAYS, Told, ToldStore, turn_tally
from pulse.store.usage import DailyTokens
from pulse.turn.mood_text import text_in

Json = dict[str, Any]

# How many audiences a view lists. With these a chat message stays under Discord's limit.
_MOST_AUDIENCES = 5
# No host can send this as an id, so it stands for a person or a room that the mood does not know.
_STRANGER = "\0"
_WITHOUT_A_SWITCH = {
    "crisis": "It is always on.",
    "stop": "To halt nothing, set `hosts.{host}.governor` to `watch`.",
    "repeat": "It stops when the notes that it repeats are off.",
}


class Names(NamedTuple):
    """How a view shows the names that other people chose."""

    person: Callable[[str, str | None], str]
    """Takes an id and a display name."""
    conversation: Callable[[str, str], str]
    """Takes a title and a session."""
    room: Callable[[str], str]


# Too short to hold an instruction, since the reader may be an agent.
SHORT = Names(person_name, conversation_name, shown_id)
# As short, and unable to ping or link.
IN_CHAT = Names(
    lambda author, name: for_chat(person_name(author, name)),
    lambda title, session: for_chat(conversation_name(title, session)),
    lambda room: for_chat(shown_id(room)),
)
# For the dashboard, which only the owner reads.
WHOLE = Names(display_name, lambda title, session: printable(title), printable)


class Account:
    """A workspace at one moment. It reads only the files that it is asked about, and changes none."""

    def __init__(self, config: Config, now: float, names: Names = SHORT) -> None:
        self.config, self.now, self._names = config, now, names

    @cached_property
    def state(self) -> State:
        """Raises NewerFormatError for a workspace that a later release wrote."""
        return StateStore(self.config).peek()

    @cached_property
    def halts(self) -> list[HaltReport]:
        """With the warnings, newest first."""
        return recent_reports(self.config, self.now)

    def mood(self, place: Place | None = None) -> Mood:
        """The mood of a place as a whole. With no place it is the public mood."""
        if place is None:
            return self.state.mood
        return mood_in(place, self.state.mood, self.state.audiences, self.config.personality).mood

    def themes(self) -> list[str]:
        """The strongest first. A hand-made state file may hold others, which a model named."""
        counts = self.mood().themes
        return sorted((theme for theme in counts if theme in THEMES), key=lambda theme: -counts[theme])

    def stopped_at(self) -> float | None:
        """When the mood last changed, if beats have since stopped and so its figures are old."""
        last_beat, updated = last_beat_time(self.state), self.mood().updated
        if last_beat is None or updated is None or self.now - max(last_beat, updated) <= STALE_AFTER:
            return None
        return max(last_beat, updated)

    def why(self, records: Sequence[Record], *, name_people: bool = True) -> list[str]:
        """Sentences. Without `name_people`, everyone is "one person"."""
        mood, naming = self.mood(), self._names.person if name_people else None
        sentences = reasons(mood, records, self.config.personality, self.now, naming)
        if stopped_at := self.stopped_at():
            then = f"The agent was {TAGS[mood.tag].feeling} {span(self.now - stopped_at)} ago"
            return [f"Beats have stopped. {then}, and the rest is as of then.", *sentences]
        return sentences

    def audiences(self) -> list[Json]:
        """Those that spoke last, newest first. For the owner only, since private chats are among them."""
        rows = []
        for place, audience in list(self.state.audiences.items())[::-1][:_MOST_AUDIENCES]:
            mood = self.mood(place)
            rows.append(
                {
                    "name": self._person(place.author) or (place.name and self._names.room(place.name)),
                    "private": place.private,
                    "mood_tag": mood.tag,
                    "feeling": describe(mood),
                    "dims": rounded(mood.dims),
                    "last_heard": stamp(audience.heard),
                }
            )
        return rows

    def audience_lines(self) -> Iterator[str]:
        """A sentence for each of `audiences`, unless there is just one room, with the public mood."""
        rows = self.audiences()
        if len(rows) == 1 and not rows[0]["private"] and rows[0]["feeling"] == describe(self.mood()):
            return
        for row in rows:
            name = f" ({row['name']})" if row["name"] else ""
            yield f"In {'private' if row['private'] else 'public'}{name}: {row['feeling']}"

    def tokens(self) -> Json:
        """Today's, and the conversations that took them, the costliest first."""
        day, limit = DailyTokens(self.config).today(self.now), self.config.limits.daily_tokens
        return {
            "date": day.date,
            "total": day.tokens,
            "counted": day.counted,
            "limit": limit,
            "limit_reached": day.has_reached(limit),
            "conversations": [
                {
                    "host": one.host,
                    "conversation": self._names.conversation(one.conversation, one.session),
                    "scheduled": one.scheduled,
                    "tokens": one.tokens,
                }
                for one in sorted(day.spenders, key=lambda one: -one.tokens)
                if one.host in HOSTS
            ],
        }

    def told(self) -> list[Json]:
        """The recent notes and warnings, oldest first."""
        return [
            {
                "at": told.at,
                "host": shown_id(told.host),
                "conversation": self._title(told.conversation),
                "private": told.private,
                "person": self._person(told.author, told.name),
                "words": "\n".join(map(printable, told.words.split("\n"))),
                "notes": self._notes(told),
            }
            for told in ToldStore(self.config.paths).recent(self.now)
        ]

    def turns(self) -> dict[str, int]:
        """How many began with a note, and how many with nothing."""
        return turn_tally(self.config.paths).counts(self.now, KEEP_DAYS)

    def turns_in_words(self) -> str:
        turns = self.turns()
        return (
            f"In the last {KEEP_DAYS} days, {turns['nothing']:,} of {sum(turns.values()):,} turn(s) got no"
            " note at the start. What came later, such as a warning, is not counted."
        )

    def personas(self) -> list[bool]:
        """Whether the hosts in use have a persona of their own, which leaves a preset's voice out."""
        config = self.config
        in_use = (name for name in HOSTS if config.hosts[name].mood and Sessions(config, name).last_heard())
        personas = sorted({HOSTS[name].has_persona for name in in_use}) or [False]
        return personas if config.personality.voice else personas[:1]

    def mood_texts(self) -> list[Json]:
        """Each different mood text, with the audiences that get it. It is empty if no host takes the mood."""
        if not any(settings.mood for settings in self.config.hosts.values()):
            return []
        audiences: dict[str, list[str]] = {}
        personas = self.personas()
        for has_persona in personas:
            note = ", beside a host's persona" if has_persona and len(personas) > 1 else ""
            for audience, text in self._text_for_each_audience(has_persona):
                audiences.setdefault(text, []).append(audience + note)
        return [{"audiences": names, "text": text} for text, names in audiences.items()]

    def _text_for_each_audience(self, has_persona: bool) -> Iterator[tuple[str, str]]:
        text_for = partial(text_in, self.config, self.state, has_persona=has_persona)
        yield "a prompt that names no place", text_for(None, None)
        yield "a new room", text_for(Place(_STRANGER), _STRANGER)
        yield "a new private chat", text_for(Place(_STRANGER, True, _STRANGER), _STRANGER)
        for place, audience in reversed(list(self.state.audiences.items())):
            if self.config.mood_is_off_in(place.name):
                continue
            where = self._title(place.name) if place.name else "unnamed"
            if place.private:
                yield f"private chat ({self._person(place.author) or where})", text_for(place, place.author)
                continue
            usual = text_for(place, _STRANGER)
            yield f"room ({where})", usual
            # Anger and tenderness are shown only to the person who stirred them.
            for author in (*audience.mood.people, None):
                if (text := text_for(place, author)) != usual:
                    yield f"room ({where}), to {self._person(author) or 'someone with no id'}", text

    def _notes(self, told: Told) -> list[Json]:
        notes = []
        for kind, reading in told.readings.items():
            if kind in self.config.muted:
                turn_off = "It is off now."
            elif kind in NOTE_SWITCHES:
                turn_off = f'To turn it off, merge `"notes": {{"{kind}": false}}` into config.json.'
            else:
                turn_off = _WITHOUT_A_SWITCH.get(kind, "").format(host=shown_id(told.host))
            notes.append({"kind": kind, "reading": printable(reading), "turn_off": turn_off})
        return notes

    def _person(self, author: str | None, name: str | None = None) -> str | None:
        known = self.mood().person(author)
        name = name or (known.name if known else None)
        return self._names.person(author or "", name) if author or name else None

    def _title(self, title: str) -> str:
        """For a title that was stored without its session. One that reads as an id is shown whole."""
        return self._names.conversation(title, shown_id(title))


def told_in_words(entry: Json, escape: Callable[[str], str] = str) -> tuple[str, str]:
    """For an entry of `Account.told`: where, such as `openclaw, general, to Ada`, and then what and why.

    `escape` is applied to the parts that may name a tool.
    """
    private = " (private)" if entry["private"] else ""
    person = f", to {entry['person']}" if entry["person"] else ""
    notes = (f"{note['kind']}: {escape(note['reading'])} {note['turn_off']}" for note in entry["notes"])
    where = f"{entry['host']}, {entry['conversation']}{private}{person}"
    return where, "\n".join((quoted(escape(entry["words"])), *notes))


def quoted(words: str) -> str:
    """Marked as a quotation, so that an agent that reads it does not take it for a new note."""
    return textwrap.indent(words, "> ", lambda line: True)
