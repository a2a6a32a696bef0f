import pytest
from hypothesis import given
from hypothesis import strategies as st

from pulse.base.clock import BEAT, DAY
from pulse.mood.dimensions import DEFAULTS
from pulse.mood.engine import feel, settle
from pulse.mood.people import MAX_PEOPLE, Person, meet
from pulse.mood.personality import load_preset
from pulse.mood.reasons import reasons
from pulse.mood.state import Mood
from pulse.mood.verdict import Appraisal, Judged, Verdict

PLAIN = load_preset("balanced")
INSULT = {"warmth": -0.25, "agreeableness": -0.25}
FLATTERY = {"warmth": 0.25, "agreeableness": 0.25}


def after(deltas, beats, person=None):
    person = person or Person(0)
    for _ in range(beats):
        person = person.after(deltas, person.seen + BEAT)
    return person


def beat(mood, now, **speakers):
    judged = tuple(Judged(Verdict(d, 5 if d is INSULT else 0), author) for author, d in speakers.items())
    return feel(settle(mood, PLAIN, now), Appraisal(judged, "offline"), PLAIN, now, 0.0)


def test_one_outburst_is_forgiven_and_an_hour_of_abuse_within_a_week():
    assert after(INSULT, 1).standing(BEAT) == "neutral"
    troll = after(INSULT, 12)
    assert (troll.standing(troll.seen), troll.standing(7 * DAY)) == ("cool", "neutral")


def test_kindness_makes_amends_sooner_than_time_does():
    sorry = after(FLATTERY, 12, after(INSULT, 12))
    assert sorry.standing(sorry.seen) == "neutral"


def test_a_day_of_unbroken_flattery_earns_less_than_a_week_of_daily_thanks():
    friend = Person(0)
    for day in range(7):
        friend = after({"warmth": 0.06, "agreeableness": 0.04}, 3, friend._replace(seen=friend.seen + day))
        friend = friend.after({"warmth": 0, "agreeableness": 0}, friend.seen + DAY)
    flatterer = after(FLATTERY, 288)
    assert flatterer.standing(DAY) == "neutral"
    assert friend.standing(friend.seen) == "friendly"


@given(st.lists(st.tuples(st.floats(-50, 50), st.floats(-DAY, DAY)), max_size=200))
def test_regard_is_bounded_and_slow(steps):
    person = Person(0)
    for stir, wait in steps:
        now = person.seen + wait
        before, person = person.regard_at(now), person.after({"warmth": stir, "agreeableness": 0}, now)
        assert -1 <= person.regard <= 1
        assert abs(person.regard - before) < 0.18


def test_those_longest_unseen_are_forgotten_first():
    people = meet({}, {str(n): FLATTERY for n in range(MAX_PEOPLE)}, 0)
    people = meet(people, {"0": FLATTERY, "new": FLATTERY}, BEAT)
    assert len(people) == MAX_PEOPLE
    assert {"0", "new"} <= set(people)
    assert "1" not in people


@pytest.mark.parametrize("size", [1, 2, 5])
def test_a_persons_share_shrinks_as_more_people_talk(size):
    _, record = beat(Mood.at(DEFAULTS), 0, troll=INSULT, **{f"p{n}": {} for n in range(size - 1)})
    assert record.deltas["warmth"] == pytest.approx(-0.25 / size)


def test_a_troll_cannot_wear_a_room_down_however_long_they_go_on():
    mood = Mood.at(DEFAULTS)
    for number in range(288):
        mood, _ = beat(mood, number * BEAT, troll=INSULT, a={}, b={}, c={}, d={})
        assert mood.dims["warmth"] >= 0.65 - 0.0501
    assert mood.dims["warmth"] < 0.61


def test_what_a_troll_did_alone_is_given_back_when_the_room_fills():
    mood = Mood.at(DEFAULTS)
    for number in range(12):
        mood, _ = beat(mood, number * BEAT, troll=INSULT)
    assert mood.dims["warmth"] < 0.2
    mood, record = beat(mood, 12 * BEAT, a={}, b={}, c={}, d={})
    assert "the room filled" in record.describe()
    assert any("Others joined in" in reason for reason in reasons(mood, [record], PLAIN, record.at))
    assert mood.dims["warmth"] == pytest.approx(0.60, abs=0.005)
