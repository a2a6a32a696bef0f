"""The arithmetic of a beat: time passes, and then what was said is felt."""

from pulse.base.clock import HOUR
from pulse.mood import roll
from pulse.mood.damping import damped_sums, fade_themes
from pulse.mood.dimensions import Dims, bands_of, clamp, remaining, shift
from pulse.mood.people import meet
from pulse.mood.personality import Personality
from pulse.mood.record import Record
from pulse.mood.room import Room, combine, fade_pulls
from pulse.mood.state import Mood
from pulse.mood.status import STATUSES, tag_of
from pulse.mood.verdict import ABUSIVE, Appraisal

# A model's status speaks of one moment, and should not stand all night.
_MODEL_STATUS_LASTS = HOUR
# A record names only the speakers who moved the room most, so that a crowd cannot swell the history.
_PEOPLE_IN_A_RECORD = 10


def drift(mood: Mood, personality: Personality, now: float) -> Mood:
    """The mood after the time since its last update has drawn it toward the baseline."""
    if mood.paused:
        return mood._replace(updated=now)
    elapsed = 0.0 if mood.updated is None else now - mood.updated
    kept = remaining(elapsed, personality.half_life_hours * HOUR)
    # The daily rhythm moves energy and its resting point together, so it neither lags nor needs drift.
    rest = personality.baseline["energy"]
    rhythm = shift(rest, personality.rhythm(now)) - rest
    resting = {**personality.baseline, "energy": clamp(rest + mood.rhythm, 0, 1)}
    dims = {name: point + (mood.dims[name] - point) * kept for name, point in resting.items()}
    dims["energy"] = shift(dims["energy"], rhythm - mood.rhythm)
    return mood._replace(dims=dims, rhythm=rhythm, people=fade_pulls(mood.people, kept), updated=now)


def settle(mood: Mood, personality: Personality, now: float) -> Mood:
    """The mood as a beat finds it: drifted, and with its themes one beat older."""
    mood = drift(mood, personality, now)
    return mood if mood.paused else mood._replace(themes=fade_themes(mood.themes))


def feel(
    mood: Mood, appraisal: Appraisal, personality: Personality, now: float, die: float
) -> tuple[Mood, Record]:
    """A settled mood after an appraisal, and the record of it. `die` is this beat's roll, in 0..1."""
    if mood.paused:
        return mood, Record(now, "paused", mood.dims, mood.tag)
    if not appraisal.judged:
        mood = express(mood, personality, now)
        return mood, Record(now, "idle", mood.dims, mood.tag)

    # Damp the verdicts, and weigh each speaker by their share of the room.
    sums = damped_sums(appraisal.judged, mood.themes, personality.reactivity)
    abusers = {author for verdict, author, _ in appraisal.judged if verdict.nastiness >= ABUSIVE}
    room, given_back = Room.of(meet(mood.people, sums, now), abusers, now).make_way()
    dims: Dims = {name: shift(value, given_back[name]) for name, value in mood.dims.items()}
    pushes = room.weigh(sums)

    # Roll. There is one side, unless an offender spoke among others.
    probability = 0.0
    for side in room.sides(pushes):
        chance = roll.probability(roll.magnitude(combine(side).values()), room.share(abusers & side.keys()))
        dims, room = room.move(dims, side, 1.0 if die < chance else roll.SEEP)
        probability = max(probability, chance)

    fired = sorted({theme for judged in appraisal.judged for theme in judged.verdict.themes})
    themes = {**mood.themes, **{theme: mood.themes.get(theme, 0.0) + 1 for theme in fired}}
    mood = mood._replace(dims=dims, themes=themes, people=room.people, status_at=None)
    # A model words the status for the nastiest thing it saw, which is not a minority's to decide.
    mood = express(mood, personality, now, None if 0 < room.share(abusers) <= 0.5 else appraisal)

    deltas = combine(pushes)
    speakers = sorted(
        (a for a in room.people if a in pushes), key=lambda a: -roll.magnitude(pushes[a].values())
    )
    return mood, Record(
        at=now,
        outcome="appraised",
        dims=dims,
        tag=mood.tag,
        appraiser=appraisal.appraiser,
        deltas=deltas,
        magnitude=roll.magnitude(deltas.values()),
        nastiness=max(judged.verdict.nastiness for judged in appraisal.judged),
        probability=probability,
        triggered=die < probability,
        given_back=roll.magnitude(given_back.values()),
        themes=tuple(fired),
        people={author: room.people[author].regard for author in speakers[:_PEOPLE_IN_A_RECORD]},
        fallback=appraisal.fallback,
        tokens=appraisal.tokens,
    )


def express(mood: Mood, personality: Personality, now: float, appraisal: Appraisal | None = None) -> Mood:
    """The mood with the bands, tag and status that its dimensions call for."""
    bands = bands_of(mood.dims, mood.bands)
    if bands == mood.bands and mood.status_at is not None and abs(now - mood.status_at) < _MODEL_STATUS_LASTS:
        return mood
    model_tag, model_status = (appraisal.tag, appraisal.status) if appraisal else (None, None)
    tag = model_tag or tag_of(bands)
    status = model_status or personality.statuses.get(tag, STATUSES[tag])
    return mood._replace(
        bands=bands, tag=tag, status=status, status_at=now if model_tag or model_status else None
    )


def place(mood: Mood, dims: Dims, personality: Personality, now: float) -> Mood:
    """The mood put at `dims` by the owner. Where it is now is nobody else's doing."""
    placed = mood._replace(dims=dims, bands=bands_of(dims), people=fade_pulls(mood.people, 0), status_at=None)
    return express(placed, personality, now)
