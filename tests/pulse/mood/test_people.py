import pytest
from hypothesis import given
from hypothesis import strategies as st

from pulse.base.clock import BEAT, DAY
from pulse.mood import DEFAULTS
from pulse.mood.people import MAX_PEOPLE, Person, display_name, meet
from pulse.mood.state import Mood

INSULT = {"warmth": -0.25, "agreeableness": -0.25}
FLATTERY = {"warmth": 0.25, "agreeableness": 0.25}


def after(deltas, beats, person=None):
    person = person or Person(0)
    for _ in range(beats):
        person = person.after(deltas, person.seen + BEAT)
    return person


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
    people = meet({}, {str(n): FLATTERY for n in range(MAX_PEOPLE)}, {}, 0)
    people = meet(people, {"0": FLATTERY, "new": FLATTERY}, {}, BEAT)
    assert len(people) == MAX_PEOPLE
    assert {"0", "new"} <= set(people)
    assert "1" not in people


def test_a_name_is_kept_until_the_host_gives_another():
    people = meet({}, {"7": {}}, {"7": "Ada"}, 0)
    assert meet(people, {"7": {}}, {"7": None}, BEAT)["7"].name == "Ada"
    assert meet(people, {"7": {}}, {"7": "Ada L."}, BEAT)["7"].name == "Ada L."


@pytest.mark.parametrize(
    ("name", "shown"), [(None, "7"), (" ", "7"), ("A\x1b[2J\nda\u202e", "A [2J da"), ("x" * 999, "x" * 32)]
)
def test_a_display_name_is_one_short_printable_line(name, shown):
    assert display_name("7", name) == shown


def test_a_relationship_from_before_platforms_goes_to_the_first_speaker_with_that_id():
    mood = Mood.at(DEFAULTS)._replace(people={"1001": Person(0, 0.5, platform_unknown=True)})
    assert mood.person("telegram:1001").regard == 0.5
    # Messages that were buffered before the upgrade still carry the bare id.
    people = meet(mood.people, {"1001": {}}, {}, 0)
    people = meet(people, {"telegram:1001": {}, "discord:1001": {}}, {}, 0)
    assert {author: person.regard for author, person in people.items()} == {
        "telegram:1001": 0.5,
        "discord:1001": 0,
    }


def test_someone_stored_since_under_a_bare_id_is_never_taken_over():
    mood = Mood.at(DEFAULTS)._replace(people=meet({}, {"1001": INSULT}, {}, 0))
    assert mood.person("telegram:1001") is None
    assert meet(mood.people, {"telegram:1001": {}}, {}, 0)["telegram:1001"].regard == 0
