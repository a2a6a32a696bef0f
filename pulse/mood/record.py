"""What one beat did, or one change that the owner made. It never holds the text of a message."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from pulse.base import validate
from pulse.base.clock import parse_time, stamp
from pulse.mood.dimensions import DIMENSIONS, Dims
from pulse.mood.state import Mood
from pulse.mood.wording import CAUSES

# Outcomes of a beat: it appraised something, had no new user message, was paused, or met another beat.
BEAT_OUTCOMES = ("appraised", "idle", "paused", "busy")

_NO_DELTAS: Dims = dict.fromkeys(DIMENSIONS, 0.0)
_ANY_SIZE = validate.number(-1e6, 1e6)


class Mover(NamedTuple):
    """Someone who stirred emotions in a beat. `causes` are strongest first, and `size` is their sum."""

    name: str | None
    causes: tuple[str, ...]
    size: float

    @property
    def is_harsh(self) -> bool:
        return not {"abuse", "criticism", "frustration"}.isdisjoint(self.causes)


class Record(NamedTuple):
    """`outcome` is one of BEAT_OUTCOMES or a `pulse mood` verb; `people` maps speakers to their regard.

    `deltas` are the beat's push on the slow mood, before the roll. `given_back` is how much of someone's
    earlier pull was refunded, because other people spoke or an outburst was forgiven.
    """

    at: float
    outcome: str
    dims: Dims
    tag: str
    number: int = 0
    cursor: int = 0
    read: int = 0
    appraiser: str | None = None
    deltas: Dims = _NO_DELTAS
    magnitude: float = 0.0
    nastiness: int = 0
    probability: float = 0.0
    triggered: bool = False
    given_back: float = 0.0
    themes: tuple[str, ...] = ()
    people: Mapping[str, float] = {}
    fallback: str | None = None
    tokens: int = 0
    cause: str = "unknown"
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
        return {
            **self._asdict(),
            "at": stamp(self.at),
            "dims": rounded(self.dims),
            "deltas": rounded(self.deltas),
            "magnitude": round(self.magnitude, 6),
            "probability": round(self.probability, 6),
            "given_back": round(self.given_back, 6),
            "themes": list(self.themes),
            "people": rounded(self.people),
            "movers": {
                author: {"name": name, "causes": list(causes), "size": round(size, 3)}
                for author, (name, causes, size) in self.movers.items()
            },
        }

    @classmethod
    def from_json(cls, value: Any) -> "Record":
        fields = validate.mapping(value)
        optional = {
            key: validate.under(key, check, fields[key])
            for key, check in _OPTIONAL.items()
            if fields.get(key) is not None
        }
        return cls(
            at=validate.under("at", parse_time, fields.get("at")),
            outcome=validate.under("outcome", validate.text, fields.get("outcome")),
            dims=validate.under("dims", _every_dimension(validate.number(0, 1)), fields.get("dims")),
            tag=validate.under("tag", validate.text, fields.get("tag")),
            **optional,
        )

    def without(self, author: str) -> "Record":
        return self._replace(
            people={other: regard for other, regard in self.people.items() if other != author},
            movers={other: mover for other, mover in self.movers.items() if other != author},
        )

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
            who += f"{', and partly offline' * (self.appraiser == 'model')} because {self.fallback}"
        roll = f"magnitude {self.magnitude:.2f}, nastiness {self.nastiness}, chance {self.probability:.0%}"
        fate = "triggered" if self.triggered else "not triggered"
        if round(self.given_back, 2):
            fate += f"; {self.given_back:.2f} of earlier shifts given back"
        if self.private_chats:
            fate += f"; {self.private_chats} private chat(s) moved apart"
        themes = f" [{', '.join(self.themes)}]" if self.themes else ""
        return f"beat: read {self.read}, appraised {who}{themes}; roll: {roll}, {fate}; now {result}"


def rounded(values: Mapping[str, float]) -> dict[str, float]:
    """Six places: readable, and fine enough that the slowest drift still moves."""
    return {name: round(value, 6) + 0.0 for name, value in values.items()}


def _every_dimension(check: validate.Check[float]) -> validate.Check[Dims]:
    return lambda value: {
        name: validate.under(name, check, validate.mapping(value).get(name)) for name in DIMENSIONS
    }


def known_cause(value: Any) -> str:
    """A cause that a later release added is not damage, but we have no words for it."""
    return str(value) if validate.text(value) in CAUSES else "unknown"


def _mover(value: Any) -> Mover:
    fields = validate.mapping(value)
    return Mover(
        name=validate.field(fields, "name", validate.text, None),
        causes=validate.field(fields, "causes", validate.list_of(known_cause), ()),
        size=validate.field(fields, "size", _ANY_SIZE, 0.0),
    )


_OPTIONAL: Mapping[str, validate.Check[Any]] = {
    **dict.fromkeys(("number", "cursor", "read", "nastiness", "tokens", "private_chats"), validate.whole()),
    **dict.fromkeys(("appraiser", "fallback"), validate.text),
    **dict.fromkeys(("magnitude", "probability", "given_back"), _ANY_SIZE),
    "deltas": _every_dimension(_ANY_SIZE),
    "triggered": validate.flag,
    "themes": validate.list_of(validate.text),
    "people": validate.table_of(_ANY_SIZE),
    "cause": known_cause,
    "movers": validate.table_of(_mover),
}
