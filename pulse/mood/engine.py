"""The arithmetic of a beat: time passes, and then what was said is felt."""

from collections.abc import Callable

from pulse.clock import HOUR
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
    # The daily rhythm rides on top of the drift, so it neither lags nor stops when drift is off.
    dims = {**mood.dims, "energy": mood.dims["energy"] - mood.rhythm}
    dims = {name: rest + (dims[name] - rest) * kept for name, rest in personality.baseline.items()}
    energy = shift(clamp(dims["energy"], 0, 1), personality.rhythm(now))
    return mood._replace(
        dims={**dims, "energy": energy},
        rhythm=energy - dims["energy"],
        people=fade_pulls(mood.people, kept),
        updated=now,
    )


def settle(mood: Mood, personality: Personality, now: float) -> Mood:
    """The mood as a beat finds it: drifted, and with its themes one beat older."""
    mood = drift(mood, personality, now)
    return mood if mood.paused else mood._replace(themes=fade_themes(mood.themes))


def feel(
    mood: Mood, appraisal: Appraisal, personality: Personality, now: float, chance: Callable[[], float]
) -> tuple[Mood, Record]:
    """A settled mood after an appraisal, and the record of it. `chance` gives a number in 0..1."""
    if mood.paused:
        return mood, Record(now, "paused", mood.dims, mood.tag)
    if not appraisal.judged:
        mood = express(mood, personality, now)
        return mood, Record(now, "idle", mood.dims, mood.tag)

    sums = damped_sums(appraisal.judged, mood.themes, personality.reactivity)
    room, given_back = Room.of(meet(mood.people, sums, now), now).make_way()
    eased = {name: shift(value, given_back[name]) for name, value in mood.dims.items()}
    pushes = room.weigh(sums)
    deltas = combine(pushes)

    abusers = {author for verdict, author, _ in appraisal.judged if verdict.nastiness >= ABUSIVE}
    magnitude = roll.magnitude(deltas.values())
    probability = roll.probability(magnitude, room.share(abusers))
    triggered = chance() < probability
    dims, people = room.move(eased, pushes, 1.0 if triggered else roll.SEEP)

    fired = sorted({theme for judged in appraisal.judged for theme in judged.verdict.themes})
    themes = {**mood.themes, **{theme: mood.themes.get(theme, 0.0) + 1 for theme in fired}}
    mood = mood._replace(dims=dims, themes=themes, people=people, status_at=None)
    mood = express(mood, personality, now, appraisal)

    speakers = sorted((a for a in people if a in pushes), key=lambda a: -roll.magnitude(pushes[a].values()))
    return mood, Record(
        at=now,
        outcome="appraised",
        dims=dims,
        tag=mood.tag,
        appraiser=appraisal.appraiser,
        deltas=deltas,
        magnitude=magnitude,
        nastiness=max(judged.verdict.nastiness for judged in appraisal.judged),
        probability=probability,
        triggered=triggered,
        given_back=roll.magnitude(given_back.values()),
        themes=tuple(fired),
        people={author: people[author].regard for author in speakers[:_PEOPLE_IN_A_RECORD]},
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
