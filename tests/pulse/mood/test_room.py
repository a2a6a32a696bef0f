import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulse.mood import DEFAULTS, DIMENSIONS
from pulse.mood.emotions import CAUSES
from pulse.mood.personality import COLD, UPBEAT, preset_names
from pulse.mood.verdict import THEMES, Judged, Verdict
from support.mood_life import GRIEF, INSULT, JOKE, PLAIN, QUESTION, THANKS, Life, about

# A model may well think that an insult makes the agent sharp-tongued and worked up.
PROVOKING = Verdict(
    {"warmth": -0.25, "agreeableness": -0.25, "snark": 0.25, "energy": 0.25}, 5, ("playfulness",)
)
FLATTERY = Verdict({"warmth": 0.25, "agreeableness": 0.25}, 0, ("praise", "affection"))


def bystanders(count, verdict=PLAIN):
    return {f"p{number}": verdict for number in range(count)}


@pytest.mark.parametrize("size", [1, 2, 5])
def test_a_persons_share_shrinks_as_more_people_talk(size):
    life = Life()
    life.beat(ada=Verdict({"warmth": 0.1}), **bystanders(size - 1))
    assert life.records[0].deltas["warmth"] == pytest.approx(0.1 / size)


@pytest.mark.parametrize("others", [1, 3, 9])
@pytest.mark.parametrize(
    "abuse", [INSULT, PROVOKING, [INSULT, JOKE, JOKE]], ids=["plain", "provoking", "taunts"]
)
def test_a_troll_among_others_makes_the_mood_neither_cold_nor_good(abuse, others):
    moods = Life().beats(288, troll=abuse, **bystanders(others, QUESTION))
    assert not {mood.tag for mood in moods} & (COLD | UPBEAT)
    assert 0.599 < min(mood.dims["warmth"] for mood in moods) < 0.65


def test_a_troll_does_not_spoil_other_peoples_fun():
    assert Life().beats(12, troll=INSULT, **bystanders(3, JOKE))[-1].tag == "playful"


@pytest.mark.parametrize("preset", preset_names())
def test_one_to_one_abuse_never_reads_as_a_good_mood(preset):
    life = Life(preset)
    life.beats(24, ada=THANKS)
    assert not {mood.tag for mood in life.beats(12, ada=PROVOKING, die=0.99)} & UPBEAT


@pytest.mark.parametrize(("minutes", "colder"), [(5, 0.051), (30, 0.051), (80, 0.01), (300, 0.01)])
def test_a_newcomer_does_not_meet_what_a_troll_did(minutes, colder):
    life = Life()
    life.beats(10, troll=[INSULT] * 3)
    life.beats(minutes // 5 - 1)
    assert life.mood.tag in COLD
    mood = life.beat(noor=PLAIN)
    assert (mood.tag, mood.dims) == ("neutral", pytest.approx(DEFAULTS, abs=colder))
    assert mood.people["troll"].in_disfavour(life.now)


def test_nor_what_a_harsh_critic_did():
    life = Life()
    life.beats(36, critic=about("criticism", 2))
    assert life.beats(16)[-1].tag in COLD
    assert life.beat(noor=PLAIN).dims["warmth"] == pytest.approx(DEFAULTS["warmth"], abs=0.01)


def test_a_troll_who_comes_back_alone_starts_from_their_standing_and_not_from_a_cold_room():
    life = Life()
    life.beats(10, troll=INSULT)
    life.beats(16)
    life.beat(noor=PLAIN)
    life.beats(48)
    assert life.beat(troll=PLAIN).tag == "neutral"


def test_a_room_of_abusers_turns_it_cold():
    assert Life().beats(6, **bystanders(3, INSULT))[-1].tag in COLD


def test_one_outburst_passes_sooner_if_the_talk_moves_on_and_sooner_still_with_an_apology():
    def beats_of_coldness(**speaker):
        life = Life()
        life.beat(ada=INSULT)
        return sum(mood.tag in COLD for mood in life.beats(100, **speaker))

    assert beats_of_coldness(ada=about("apology")) < beats_of_coldness(ada=PLAIN) <= 6 < beats_of_coldness()


def test_care_comes_before_a_grudge():
    life = Life()
    life.beats(12, ada=INSULT)
    assert life.beat(ada=GRIEF).tag == "tender"
    assert "distance" not in life.prompt


def test_one_flatterer_moves_a_room_only_a_little():
    moods = Life().beats(288, fan=[FLATTERY] * 5, **bystanders(4))
    assert max(mood.dims["warmth"] for mood in moods) < DEFAULTS["warmth"] + 0.13


VERDICTS = st.builds(
    Verdict,
    st.dictionaries(st.sampled_from(DIMENSIONS), st.floats(-0.25, 0.25)),
    st.integers(0, 5),
    st.lists(st.sampled_from(list(THEMES)), max_size=3, unique=True).map(tuple),
    st.floats(0, 1),
)
MESSAGES = st.builds(
    Judged,
    VERDICTS,
    st.sampled_from([None, *"abc"]),
    st.sampled_from([0.15, 0.4, 1]),
    overheard=st.booleans(),
)


@settings(max_examples=50, deadline=None)
@given(st.sampled_from(preset_names()), st.lists(st.lists(MESSAGES, max_size=5), max_size=15))
def test_any_verdicts_leave_a_mood_in_range_with_a_cause(preset, beats):
    life = Life(preset)
    for messages in beats:
        mood = life.beat(*messages)
        assert all(0 < value < 1 for value in mood.dims.values())
        assert mood.cause in CAUSES
