"""Why the agent feels as it does, in plain sentences."""

from collections import Counter
from collections.abc import Iterator, Sequence

from pulse.base.clock import HOUR, span
from pulse.mood import roll
from pulse.mood.dimensions import DIMENSIONS, Dims, remaining
from pulse.mood.personality import Personality
from pulse.mood.record import Record
from pulse.mood.state import Mood
from pulse.mood.status import tag_of
from pulse.mood.verdict import THEMES

# Closer to its baseline than this, a dimension is at rest.
_NOTICEABLE = 0.02
# A beat that has left less than this in the mood is no longer a reason for it.
_STILL_FELT = 0.005
# Pulls are trimmed a little whenever someone arrives; only a give-back of this size shows in the mood.
_WORTH_TELLING = 0.1
_MOST_LISTED = 3
_OWNER_DID = {"set": "set the mood by hand", "reset": "reset the mood", "undo": "undid a change to the mood"}


def reasons(
    mood: Mood, records: Sequence[Record], personality: Personality, now: float, *, name_people: bool = True
) -> list[str]:
    """Without `name_people` every word is our own, and fit for a prompt."""
    away = {name: mood.dims[name] - personality.baseline[name] for name in DIMENSIONS}
    return [
        _standing(mood, away, personality),
        *(["The mood is paused, so it holds still."] if mood.paused else []),
        *_rhythm(mood),
        *_events(records, away, personality, now),
        *_people(mood, now, name_people),
    ]


def _standing(mood: Mood, away: Dims, personality: Personality) -> str:
    if not (moves := _moves(away, _NOTICEABLE)):
        return f"The mood is {tag_of(mood.bands)}, at the baseline of the {personality.name} preset."
    drift = span(personality.half_life_hours * HOUR)
    fading = f"Left alone, half of that fades in {drift}." if personality.half_life_hours else "Drift is off."
    return f"The mood is {tag_of(mood.bands)}, with {moves} from its baseline. {fading}"


def _rhythm(mood: Mood) -> Iterator[str]:
    if abs(mood.rhythm) >= _NOTICEABLE:
        yield f"The time of day {'raises' if mood.rhythm > 0 else 'lowers'} energy by {abs(mood.rhythm):.2f}."


def _events(records: Sequence[Record], away: Dims, personality: Personality, now: float) -> Iterator[str]:
    """The beats that pushed the mood the way it now leans, are still felt, and what they were about."""
    felt: list[tuple[float, Record]] = []
    told = set()
    for record in _in_force(records):
        kept = remaining(now - record.at, personality.half_life_hours * HOUR)
        if record.outcome in _OWNER_DID and kept >= _NOTICEABLE and record.outcome not in told:
            told.add(record.outcome)
            yield f"The owner {_OWNER_DID[record.outcome]} {span(now - record.at)} ago."
        if record.outcome == "reset":
            break
        if record.given_back * kept >= _WORTH_TELLING:
            yield f"Others joined in {span(now - record.at)} ago, loosening one person's hold on the mood."
        pushed = _applied(record)
        left = roll.magnitude(pushed.values()) * kept
        if left >= _STILL_FELT and sum(pushed[name] * away[name] for name in DIMENSIONS) > 0:
            felt.append((left, record))

    themes = Counter(theme for _, record in felt for theme in record.themes if theme in THEMES)
    if len(felt) > 1 and themes:
        lately = [f"{theme} ({count})" for theme, count in themes.most_common(_MOST_LISTED)]
        yield f"{len(felt)} beats are still felt. The commonest themes in them are {_listed(lately)}."
    strongest = sorted(felt, key=lambda entry: entry[0], reverse=True)[:_MOST_LISTED]
    for _, record in sorted(strongest, key=lambda entry: entry[1].at):
        about = _listed([theme for theme in record.themes if theme in THEMES]) or "the chat"
        how = "triggered a full shift" if record.triggered else "nudged the mood"
        moves = _moves(_applied(record), _STILL_FELT) or "several dimensions a little"
        yield f"{span(now - record.at).capitalize()} ago, {about} {how}, pushing {moves}."


def _in_force(records: Sequence[Record]) -> Iterator[Record]:
    """The newest first, without any change that an undo took back."""
    undoing = False
    for record in reversed(records):
        if undoing and (record.outcome in ("set", "reset") or record.magnitude):
            undoing = False
        else:
            undoing = undoing or record.outcome == "undo"
            yield record


def _people(mood: Mood, now: float, name_people: bool) -> Iterator[str]:
    by_pull = sorted(mood.people.items(), key=lambda entry: -roll.magnitude(entry[1].pull.values()))
    for author, person in by_pull[:_MOST_LISTED]:
        if moves := _moves(person.pull, _STILL_FELT):
            yield f"{author if name_people else 'One person'} accounts for {moves}."
    by_regard = sorted(mood.people.items(), key=lambda entry: -abs(entry[1].regard_at(now)))
    for author, person in by_regard[:_MOST_LISTED]:
        if (standing := person.standing(now)) != "neutral":
            who = author if name_people else "one person"
            yield f"The relationship with {who} is {standing} ({person.regard_at(now):+.2f})."


def _applied(record: Record) -> Dims:
    return {name: delta * (1.0 if record.triggered else roll.SEEP) for name, delta in record.deltas.items()}


def _moves(shifts: Dims, least: float) -> str:
    """The largest shifts, as in `warmth down 0.15 and snark up 0.08`."""
    largest = sorted((n for n in DIMENSIONS if abs(shifts.get(n, 0)) >= least), key=lambda n: -abs(shifts[n]))
    return _listed(
        [f"{n} {'up' if shifts[n] > 0 else 'down'} {abs(shifts[n]):.2f}" for n in largest[:_MOST_LISTED]]
    )


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))
