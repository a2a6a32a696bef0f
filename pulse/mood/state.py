"""What the agent feels at one moment, and the record of each change. None of it holds a message's text.

The annotations say how each field is checked and stored: see `validate.record`.
"""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any, NamedTuple

from pulse.base import validate
from pulse.base.message import Place
from pulse.base.validate import Key, Time, list_of, number, one_of, table_of, whole
from pulse.mood import BAND_COUNT, DEFAULTS, DIMENSIONS, Bands, Dims, bands_of, clamp
from pulse.mood.emotions import CAUSES, Emotions
from pulse.mood.people import Person, Shifts, Signed, stored_id
from pulse.mood.personality import TAGS

# Outcomes of a beat: it appraised something, had no new user message, was paused, or met another beat.
BEAT_OUTCOMES = ("appraised", "idle", "paused", "busy")
# Numbers are stored to six places: readable, and fine enough that the slowest drift still moves.
PLACES = 6

_NO_DELTAS: Dims = dict.fromkeys(DIMENSIONS, 0.0)


def rounded(values: Mapping[str, float]) -> dict[str, float]:
    return {name: round(value, PLACES) + 0.0 for name, value in values.items()}


def _each_dimension(check: validate.Check[float], defaults: Dims) -> validate.Check[Dims]:
    return lambda value: {
        name: validate.field(validate.mapping(value), name, check, defaults[name]) for name in DIMENSIONS
    }


# A tag or a cause that a later release added is not damage, but we have no words for it.
_Tag = Annotated[str, lambda value: value if validate.text(value) in TAGS else "neutral"]
_Cause = Annotated[str, lambda value: value if validate.text(value) in CAUSES else "unknown"]
_Dims = Annotated[Dims, _each_dimension(number(0, 1), DEFAULTS)]
# A record's figures are only ever shown, so one that was edited out of its range is not damage.
_any_size = number(-1e6, 1e6)
_Size = Annotated[float, _any_size]


class Mood(NamedTuple):
    dims: _Dims
    """The slow mood plus `emotion_shift`."""
    bands: Annotated[Bands, table_of(whole(0, BAND_COUNT - 1))]
    """Those of the slow mood."""
    themes: Annotated[Mapping[str, float], table_of(number(0, 1e9)), Key("emotional_theme_counts")] = {}
    people: Mapping[str, Person] = {}
    tag: Annotated[_Tag, Key("mood_tag")] = "neutral"
    cause: _Cause = "quiet"
    emotions: Emotions = {}
    """Those that belong to nobody in `people`: from unnamed speakers, overheard talk and a lively room."""
    emotion_shift: Shifts = {}
    rhythm: Signed = 0.0
    """The part of energy that comes from the time of day."""
    set_by_owner: Annotated[tuple[str, ...], list_of(one_of(DIMENSIONS))] = ()
    """The dimensions that the owner set, until they are back at rest."""
    status: Annotated[str, validate.text, Key("last_status")] = "Neutral"
    """It may be a model's words, so it must never reach a prompt. See `wording.own_status`."""
    status_at: Time | None = None
    """When a model wrote `status`; None if it is our own."""
    status_turns: Mapping[str, int] = {}
    """For each tag, how many of its lines have had their turn."""
    status_since: Time | None = None
    """When the present line's turn began."""
    updated: Annotated[Time, Key("last_updated")] | None = None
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


class Audience(NamedTuple):
    """`mood` is what the audience's own talk alone has made. `audiences.mood_in` gives what it is told."""

    mood: Mood
    heard: float
    """When it last spoke."""
    sorrows: Mapping[str, float] = {}
    """When each person there last spoke of their sorrow, if that was lately."""


Audiences = Mapping[Place, Audience]
"""The latest to speak comes last."""


class Undo(NamedTuple):
    """The mood `before` a change that was made `at`, and the `audiences` that it touched, as they were."""

    at: float
    before: Mood
    audiences: Audiences

    def applied_to(self, mood: Mood) -> Mood:
        """`mood` as it was before the change, and as of that time. Relationships and the status stay."""
        people = {}
        for author, person in mood.people.items():
            then = self.before.people.get(author, Person())
            people[author] = person._replace(pull=then.pull, emotions=then.emotions)
        return self.before._replace(
            people=people,
            status=mood.status,
            status_at=None,
            status_turns=mood.status_turns,
            status_since=mood.status_since,
            updated=self.at,
            paused=mood.paused,
        )


class Mover(NamedTuple):
    """Someone who stirred emotions in a beat. `causes` are strongest first, and `size` is their sum."""

    name: str | None
    causes: tuple[_Cause, ...] = ()
    size: Annotated[float, _any_size, partial(round, ndigits=3)] = 0.0

    @property
    def is_harsh(self) -> bool:
        return not {"abuse", "criticism", "frustration"}.isdisjoint(self.causes)


class Record(NamedTuple):
    """What one beat did, or one change that the owner made.

    `outcome` is one of BEAT_OUTCOMES or a `pulse mood` verb, and `people` maps speakers to their regard.
    `deltas` are the beat's push on the slow mood, before the roll. `given_back` is how much of someone's
    earlier pull was refunded, because other people spoke or an outburst was forgiven.
    """

    at: Time
    outcome: str
    dims: _Dims
    tag: str
    number: int = 0
    cursor: int = 0
    read: int = 0
    appraiser: str | None = None
    deltas: Annotated[Dims, _each_dimension(_any_size, _NO_DELTAS)] = _NO_DELTAS
    magnitude: _Size = 0.0
    nastiness: int = 0
    probability: _Size = 0.0
    triggered: bool = False
    given_back: _Size = 0.0
    themes: tuple[str, ...] = ()
    people: Mapping[str, _Size] = {}
    fallback: str | None = None
    tokens: int = 0
    cause: _Cause = "unknown"
    movers: Mapping[str, Mover] = {}
    private_chats: int = 0
    """How many private chats' own moods it moved."""

    @classmethod
    def of(cls, mood: Mood, outcome: str, now: float) -> "Record":
        return cls(now, outcome, mood.dims, mood.tag, cause=mood.cause)

    @property
    def moved(self) -> bool:
        """Whether this is a beat that changed the mood, and so one that the owner can undo."""
        return bool(self.magnitude or self.themes or self.movers or self.private_chats)

    def to_json(self) -> dict[str, Any]:
        return dict(validate.record_json(self, PLACES))

    def describe(self) -> str:
        """The line for the log: what was read, who appraised it, the roll and the result."""
        result = f"{self.tag} ({', '.join(f'{name} {value:.2f}' for name, value in self.dims.items())})"
        if self.outcome not in BEAT_OUTCOMES:
            return f"mood {self.outcome} by the owner; now {result}"
        if self.outcome == "busy":
            return "beat skipped: another is still running"
        if self.outcome == "idle" and self.fallback:
            return f"beat: messages are left unread because {self.fallback}; now {result}"
        if self.outcome != "appraised":
            why = "paused" if self.outcome == "paused" else "nothing to appraise"
            return f"beat: read {self.read}, {why}, no roll; now {result}"
        who = f"by the model ({self.tokens} tokens)" if self.appraiser == "model" else "offline"
        if self.fallback:
            partly = ", and partly offline" if self.appraiser == "model" else ""
            who += f"{partly} because {self.fallback}"
        roll = f"magnitude {self.magnitude:.2f}, nastiness {self.nastiness}, chance {self.probability:.0%}"
        fate = "triggered" if self.triggered else "not triggered"
        if round(self.given_back, 2):
            fate += f"; {self.given_back:.2f} of earlier shifts given back"
        if self.private_chats:
            fate += f"; {self.private_chats} private chat(s) moved apart"
        themes = f" [{', '.join(self.themes)}]" if self.themes else ""
        return f"beat: read {self.read}, appraised {who}{themes}; roll: {roll}, {fate}; now {result}"


class State(NamedTuple):
    """`cursor` is the number of the last message read, and `records` of the last record made."""

    mood: Mood
    cursor: int = 0
    records: int = 0
    last_beat: float | None = None
    last_record: Record | None = None
    undo: Undo | None = None
    audiences: Audiences = {}
