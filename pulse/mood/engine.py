"""One beat of the mood: time passes, and then what was said is felt.

The mood has two layers. Emotions (`emotions.py`) are stirred at once and pass in an hour or two. Under them
the slow mood gathers the verdicts' deltas, by the roll, and drifts back to the baseline over several hours.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set

from pulse.base.clock import HOUR
from pulse.mood import Dims, bands_of, clamp, emotions, magnitude, remaining, shift
from pulse.mood.emotions import Emotions
from pulse.mood.people import Person, Room, combine, meet
from pulse.mood.personality import Personality
from pulse.mood.state import Mood, Mover, Record
from pulse.mood.verdict import Appraisal, Judged, damped_sums, fade_themes
from pulse.mood.wording import choose_tag, own_status, with_model_status, with_status

# A record lists only the speakers who moved the mood most, so that a crowd cannot swell the history.
_REGARDS_IN_A_RECORD, _MOVERS_IN_A_RECORD = 10, 3

# The roll's chance is cubic between these magnitudes: small talk never triggers, an outburst always does.
_NEVER_BELOW = 0.20
_ALWAYS_FROM = 0.50
_ABUSE_FLOOR = 0.8
# The share of its deltas that a beat applies when the roll fails, so that steady kindness adds up.
UNTRIGGERED_SHARE = 0.3

# What older emotions keep when a beat stirs new ones, so that a busy room's mood follows its talk.
_KEPT_BESIDE_NEW = 0.9


def at_rest(personality: Personality) -> Mood:
    """The mood before anything has happened."""
    mood = Mood.at(personality.baseline)
    tag, cause = choose_tag(mood, {}, personality)
    mood = mood._replace(tag=tag, cause=cause)
    return mood._replace(status=own_status(mood, personality))


def drift(mood: Mood, personality: Personality, now: float) -> Mood:
    """The mood after the time since its last update has drawn it toward the baseline."""
    if mood.paused:
        return mood._replace(updated=now)
    elapsed = 0.0 if mood.updated is None else now - mood.updated
    half_life = personality.half_life_hours * HOUR
    kept, emotion_kept = remaining(elapsed, half_life), remaining(elapsed, min(half_life, emotions.HALF_LIFE))
    # The daily rhythm moves energy and its resting point together, so that it applies in full at once.
    rest = personality.baseline["energy"]
    rhythm = shift(rest, personality.rhythm(now)) - rest
    resting, slow = {**personality.baseline, "energy": clamp(rest + mood.rhythm, 0, 1)}, mood.slow_dims
    slow = {name: point + (slow[name] - point) * kept for name, point in resting.items()}
    slow["energy"] = shift(slow["energy"], rhythm - mood.rhythm)
    mood = mood._replace(
        people={author: person.faded(kept, emotion_kept) for author, person in mood.people.items()},
        emotions=emotions.fade(mood.emotions, emotion_kept),
        rhythm=rhythm,
        updated=now,
    )
    return with_emotions(mood, slow, personality)


def settle(mood: Mood, personality: Personality, now: float) -> Mood:
    """The mood as a beat finds it: drifted, and with its themes one beat older."""
    mood = drift(mood, personality, now)
    return mood if mood.paused else mood._replace(themes=fade_themes(mood.themes))


def feel(
    mood: Mood,
    appraisal: Appraisal,
    personality: Personality,
    now: float,
    die: float,
    *,
    said_at: float | None = None,
) -> tuple[Mood, Record]:
    """A settled mood after an appraisal, and the record of it. `die` is this beat's roll, in 0..1.

    `said_at` is when the speakers were last seen, if that was not about now.
    """
    if mood.paused:
        return mood, Record.of(mood, "paused", now)
    if not appraisal.judged:
        mood = express(mood, personality, now)
        return mood, Record.of(mood, "idle", now)

    # Update the relationships, and stir the emotions. Overheard talk does only the second.
    addressed = [judged for judged in appraisal.judged if not judged.overheard]
    sums = damped_sums(addressed, mood.themes, personality.reactivity)
    abusers = {judged.author for judged in addressed if judged.verdict.is_abuse}
    people = meet(mood.people, sums, {judged.author: judged.name for judged in addressed}, said_at or now)
    mood, stirred = _stir(mood._replace(people=people), appraisal.judged, abusers, personality)

    # Move the slow mood. There is one roll, and one side unless an offender spoke among others.
    civil = sums.keys() - {judged.author for judged in addressed if judged.verdict.nastiness}
    room, refund = Room.of(mood.people, abusers).refund_excess_influence(civil)
    slow: Dims = {name: shift(value, refund[name]) for name, value in mood.slow_dims.items()}
    pushes, probability = {author: room.push(author, deltas) for author, deltas in sums.items()}, 0.0
    for side in room.sides(pushes):
        chance = trigger_chance(magnitude(combine(side).values()), room.share(abusers & side.keys()))
        slow, room = room.move(slow, side, 1.0 if die < chance else UNTRIGGERED_SHARE)
        probability = max(probability, chance)

    fired = sorted({theme for judged in appraisal.judged for theme in judged.verdict.themes})
    themes = {**mood.themes, **{theme: mood.themes.get(theme, 0.0) + 1 for theme in fired}}
    mood = with_emotions(mood._replace(themes=themes, people=room.people), slow, personality)
    mood = express(mood, personality, now, talk=True)
    # A model words its status for the nastiest thing that it saw, which is not a minority's to decide.
    if appraisal.status and not 0 < room.share(abusers) <= 0.5:
        mood = with_model_status(mood, appraisal.status, appraisal.tag, now)

    deltas = combine(pushes)
    speakers = sorted((a for a in room.people if a in pushes), key=lambda a: -magnitude(pushes[a].values()))
    return mood, Record.of(mood, "appraised", now)._replace(
        deltas=deltas,
        magnitude=magnitude(deltas.values()),
        nastiness=max((judged.verdict.nastiness for judged in addressed), default=0),
        probability=probability,
        triggered=die < probability,
        given_back=magnitude(refund.values()),
        themes=tuple(fired),
        people={a: room.people[a].as_seen_in_public.regard for a in speakers[:_REGARDS_IN_A_RECORD]},
        movers=_movers(stirred, room.people),
    )


def express(mood: Mood, personality: Personality, now: float, *, talk: bool = False) -> Mood:
    """The mood with the bands, tag, cause and status that it calls for. `talk`: people have just spoken."""
    bands, resting = bands_of(mood.slow_dims, mood.bands), bands_of(personality.baseline)
    still_set = tuple(name for name in mood.set_by_owner if bands[name] != resting[name])
    mood = mood._replace(bands=bands, set_by_owner=still_set)
    tag, cause = choose_tag(mood, felt_emotions(mood), personality)
    return with_status(mood._replace(tag=tag, cause=cause), mood.tag, personality, now, talk=talk)


def felt_emotions(mood: Mood) -> Emotions:
    """The strength of each cause, over everyone whose emotions count."""
    return emotions.total([mood.emotions, *Room.of(mood.people).emotions()])


def set_dimensions(mood: Mood, dims: Dims, personality: Personality, now: float) -> Mood:
    """The mood with some dimensions put at `dims`. This ends the emotions, and every pull on those."""
    people = {
        author: person._replace(pull={n: p for n, p in person.pull.items() if n not in dims}, emotions={})
        for author, person in mood.people.items()
    }
    placed = {**mood.dims, **dims}
    mood = mood._replace(
        dims=placed,
        bands=bands_of(placed),
        people=people,
        emotions={},
        emotion_shift={},
        status_at=None,
        cause="unknown",
    )
    return express(mood, personality, now)


def with_emotions(mood: Mood, slow: Dims, personality: Personality, felt: Emotions | None = None) -> Mood:
    """The mood whose dimensions are `slow`, moved by its own emotions, or else by those that are `felt`."""
    steps = emotions.shifts(felt_emotions(mood) if felt is None else felt, personality.reactivity)
    dims = {**slow, **{name: shift(slow[name], step) for name, step in steps.items()}}
    return mood._replace(dims=dims, emotion_shift={name: dims[name] - slow[name] for name in steps})


def _movers(stirred: Mapping[str, Emotions], people: Mapping[str, Person]) -> dict[str, Mover]:
    """Those who stirred most. The harsh are counted apart, so that a crowd's thanks cannot hide them."""
    movers: dict[str, Mover] = {}
    for author, causes in sorted(stirred.items(), key=lambda entry: -sum(entry[1].values())):
        strongest_first = tuple(sorted(causes, key=causes.__getitem__, reverse=True))
        mover = Mover(people[author].name, strongest_first, sum(causes.values()))
        alike = sum(other.is_harsh == mover.is_harsh for other in movers.values())
        if causes and alike < _MOVERS_IN_A_RECORD:
            movers[author] = mover
    return movers


def trigger_chance(size: float, abusive_share: float = 0.0) -> float:
    """The chance that a beat shifts the slow mood by the whole of its deltas, whose magnitude is `size`.

    `abusive_share` is how much of the room was abusive: all of it, one to one.
    """
    curve = clamp((size - _NEVER_BELOW) / (_ALWAYS_FROM - _NEVER_BELOW), 0.0, 1.0) ** 3
    return max(curve, _ABUSE_FLOOR * abusive_share)


def _stir(
    mood: Mood, judged: Sequence[Judged], abusers: Set[str | None], personality: Personality
) -> tuple[Mood, dict[str, Emotions]]:
    """The mood with its new emotions, and what each named person stirred. `mood` has met the speakers."""
    room = Room.of(mood.people, abusers)
    messages: dict[str | None, list[Judged]] = defaultdict(list)
    for message in judged:
        # Nobody is remembered for words that were not meant for the agent.
        messages[None if message.overheard else message.author].append(message)
    stirred = {author: emotions.stirred_by(own, mood.themes, personality) for author, own in messages.items()}
    totals = {author: emotions.total(each) for author, each in stirred.items()}
    causes = emotions.total(totals.values())

    # A quarrel or a crisis is busy too, and so is one person's flood, but none of them is lively.
    if not (room.offenders or abusers or "hurting" in causes) and len({m.author for m in judged}) > 1:
        stirred.setdefault(None, []).append(emotions.liveliness(sum(m.weight for m in judged), personality))
    displaces = any(new for author, new in totals.items() if author not in room.offenders)

    def after(author: str | None, held: Emotions) -> Emotions:
        if displaces:
            held = emotions.fade(held, _KEPT_BESIDE_NEW)
        if "hurting" in causes:
            held = emotions.subdued(held)
        return emotions.add(held, stirred[author], room.among(author)) if author in stirred else held

    people = {
        author: person._replace(emotions=after(author, person.emotions))
        for author, person in mood.people.items()
    }
    mood = mood._replace(people=people, emotions=after(None, mood.emotions))
    return mood, {author: totals[author] for author in people if author in totals}
