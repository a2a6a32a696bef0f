"""Why the agent feels as it does, in plain sentences."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

from pulse.base.clock import HOUR, span
from pulse.mood import DIMENSIONS, Dims, magnitude, remaining
from pulse.mood.emotions import EMOTIONS, HALF_LIFE, Emotions
from pulse.mood.engine import UNTRIGGERED_SHARE, felt_emotions
from pulse.mood.people import display_name
from pulse.mood.personality import Personality
from pulse.mood.state import Mood, Mover, Record
from pulse.mood.verdict import THEMES
from pulse.mood.wording import describe

# Closer to its baseline than this, a dimension is at rest.
_NOTICEABLE = 0.02
# An emotion that is weaker than this is not worth a mention.
_FAINT = 0.2
# A beat that has left less than this in the slow mood is no longer a reason for it.
_STILL_FELT = 0.03
# Pulls are trimmed a little whenever someone arrives; only a refund of this size shows in the mood.
_LARGE_REFUND = 0.1
_MOST_LISTED = 3
_FRIENDLY = frozenset({"gratitude", "praise", "kindness", "apology", "affection", "excitement", "liveliness"})
_OWNER_ACTIONS = {
    "set": "set the mood by hand",
    "reset": "reset the mood",
    "undo": "undid a change to the mood",
}

Naming = Callable[[str, str | None], str]
"""What to call a person, given their id and display name."""


def reasons(
    mood: Mood,
    records: Sequence[Record],
    personality: Personality,
    now: float,
    naming: Naming | None = display_name,
) -> list[str]:
    """Opens with `describe(mood)`. With no `naming` every word is our own, and fit for a prompt."""

    def who(author: str, name: str | None) -> str:
        return display_name(author, naming(author, name)) if naming else "one person"

    return [
        describe(mood),
        *(["The mood is paused, so it holds still."] if mood.paused else []),
        *_dimensions(mood, personality),
        *_emotions(mood),
        *_events(mood, records, personality, now, who),
        *_pulls(mood, who),
        # Anyone may be told the rest, but private talk moves a relationship too.
        *(_relationships(mood, now, who) if naming else ()),
    ]


def _dimensions(mood: Mood, personality: Personality) -> Iterator[str]:
    if moves := _moves({name: mood.dims[name] - personality.baseline[name] for name in DIMENSIONS}):
        yield f"The mood is {mood.tag}, with {moves} from its baseline."
    else:
        yield f"The mood is {mood.tag}, at the baseline of the {personality.name} preset."
    if abs(mood.rhythm) >= _NOTICEABLE:
        yield f"The time of day {'raises' if mood.rhythm > 0 else 'lowers'} energy by {abs(mood.rhythm):.2f}."
    if moves and (half_life := personality.half_life_hours * HOUR):
        fast = span(min(half_life, HALF_LIFE))
        yield f"Left alone, emotions halve in {fast}, and the slow mood under them in {span(half_life)}."
    elif moves:
        yield "Drift is off."


def _emotions(mood: Mood) -> Iterator[str]:
    felt = felt_emotions(mood)
    if causes := _largest(felt, _FAINT):
        strengths = [f"{_noun(cause)} ({felt[cause]:.1f})" for cause in causes]
        yield f"Its emotions come from {_listed(strengths)}."
    if "abuse" not in felt and any(person.was_lately_abusive for person in mood.people.values()):
        yield "There has been abuse too. It counts against whoever wrote it, and not against the room."


def _events(
    mood: Mood, records: Sequence[Record], personality: Personality, now: float, who: Naming
) -> list[str]:
    """What the owner did, and the beats that are felt most, oldest first."""
    half_life = personality.half_life_hours * HOUR
    away = {name: value - personality.baseline[name] for name, value in mood.slow_dims.items()}
    felt, untold = felt_emotions(mood), dict(_OWNER_ACTIONS)
    told: list[tuple[float, str]] = []
    beats: list[tuple[float, float, str]] = []
    themes: Counter[str] = Counter()
    for record in _in_effect(records, half_life, now):
        age = now - record.at
        ago = f"{span(age)} ago"
        if action := untold.pop(record.outcome, None):
            told.append((record.at, f"The owner {action} {ago}."))
        if record.given_back * remaining(age, half_life) >= _LARGE_REFUND:
            told.append((record.at, f"The talk moved on {ago}, which undid some of one person's effect."))
        if (weight := _weight(record, age, half_life, felt, away)) >= 1:
            beats.append((weight, record.at, f"{ago.capitalize()}: {_describe_beat(record, who)}."))
            themes.update(theme for theme in record.themes if theme in THEMES)
    told += [(at, sentence) for _, at, sentence in sorted(beats, reverse=True)[:_MOST_LISTED]]
    sentences = [sentence for _, sentence in sorted(told)]
    if len(beats) > _MOST_LISTED and themes:
        commonest = _listed([f"{theme} ({count})" for theme, count in themes.most_common(_MOST_LISTED)])
        sentences.insert(
            0, f"{len(beats)} beats are still felt, mostly of {commonest}. The strongest follow."
        )
    return sentences


def _in_effect(records: Sequence[Record], half_life: float, now: float) -> Iterator[Record]:
    """The newest first, back to the last reset, without any that has faded or was undone."""
    undoing = False
    for record in reversed(records):
        if undoing and (record.outcome in ("set", "reset") or record.moved):
            undoing = False
        elif remaining(now - record.at, half_life) < _NOTICEABLE:
            return
        else:
            yield record
            if record.outcome == "reset":
                return
            undoing = undoing or record.outcome == "undo"


def _weight(record: Record, age: float, half_life: float, felt: Emotions, away: Dims) -> float:
    """What is left of a beat in the emotions, or in a slow mood `away` from rest. 1 is worth telling."""
    stirred = sum(mover.size for mover in record.movers.values() if felt.keys() & mover.causes)
    share = 1.0 if record.triggered else UNTRIGGERED_SHARE
    leans_this_way = sum(record.deltas[name] * away[name] for name in DIMENSIONS) > 0
    pushed = share * magnitude(record.deltas.values()) if leans_this_way else 0.0
    return max(
        stirred * remaining(age, min(half_life, HALF_LIFE)) / _FAINT,
        pushed * remaining(age, half_life) / _STILL_FELT,
    )


def contribution(mover: Mover) -> str:
    """What a person brought to a beat, as in `insults and jokes`."""
    return _listed([_noun(cause) for cause in mover.causes[:2]])


def _describe_beat(record: Record, who: Naming) -> str:
    brought = {
        author: f"{contribution(mover)} from {who(author, mover.name)}"
        for author, mover in record.movers.items()
    }
    topics = _listed([theme for theme in record.themes if theme in THEMES]) or "the chat"
    if not (record.triggered and (moves := _moves(record.deltas))):
        return "; ".join(brought.values()) or topics
    against = [
        brought.pop(author) for author, mover in record.movers.items() if _opposed(mover, record.deltas)
    ]
    what = "; ".join(brought.values()) or ("other talk" if against else topics)
    return f"{what} triggered a full shift, with {moves}{f', despite {_listed(against)}' if against else ''}"


def _opposed(mover: Mover, shift: Dims) -> bool:
    """Whether they were friendly in a beat that cooled the mood, or harsh in one that warmed it."""
    if mover.is_harsh:
        return shift["warmth"] >= _NOTICEABLE
    return shift["warmth"] <= -_NOTICEABLE and _FRIENDLY.issuperset(mover.causes)


def _pulls(mood: Mood, who: Naming) -> Iterator[str]:
    people = mood.people
    for author in _largest({author: magnitude(p.pull.values()) for author, p in people.items()}, _NOTICEABLE):
        if moves := _moves(people[author].pull):
            yield f"In the slow mood, {who(author, people[author].name)} accounts for {moves}."


def _relationships(mood: Mood, now: float, who: Naming) -> Iterator[str]:
    regards = {author: p.regard_at(now) for author, p in mood.people.items() if p.standing(now) != "neutral"}
    for author in _largest(regards, 0):
        name, standing = who(author, mood.people[author].name), mood.people[author].standing(now)
        yield f"The relationship with {name} is {standing} ({regards[author]:+.2f})."


def _noun(cause: str) -> str:
    return EMOTIONS[cause].noun if cause in EMOTIONS else "talk"


def _largest(sizes: Mapping[str, float], least: float) -> list[str]:
    keys = (key for key, size in sizes.items() if abs(size) >= least)
    return sorted(keys, key=lambda key: -abs(sizes[key]))[:_MOST_LISTED]


def _moves(shifts: Dims) -> str:
    """The largest shifts, as in `warmth down 0.15 and snark up 0.08`."""
    largest = _largest(shifts, _NOTICEABLE)
    return _listed([f"{n} {'up' if shifts[n] > 0 else 'down'} {abs(shifts[n]):.2f}" for n in largest])


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))
