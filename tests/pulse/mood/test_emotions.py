import pytest

from pulse.mood import DEFAULTS
from pulse.mood.emotions import CAUSES, EMOTIONS
from pulse.mood.personality import COLD, UPBEAT, preset_names
from pulse.mood.verdict import Judged, Verdict
from support.mood_life import GRIEF, INSULT, JOKE, PLAIN, QUESTION, THANKS, Life, about

FITTING = [
    (THANKS, {"cheerful", "affectionate"}),
    (JOKE, {"playful"}),
    (GRIEF, {"tender"}),
    (about("excitement"), {"excited"}),
    (about("tiredness"), {"mellow"}),
    (INSULT, COLD),
]
MODELS = {
    "as offline": lambda verdict: verdict,
    "large deltas": lambda v: v._replace(
        deltas={n: max(-0.25, min(0.25, 4 * d)) for n, d in v.deltas.items()}
    ),
    "small deltas": lambda v: v._replace(deltas={n: d / 4 for n, d in v.deltas.items()}),
    "no themes": lambda verdict: verdict._replace(themes=()),
    "no deltas": lambda verdict: verdict._replace(deltas={}),
}


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("people", [1, 3])
@pytest.mark.parametrize(("verdict", "tags"), FITTING)
def test_an_hour_of_one_kind_of_talk_ends_in_a_fitting_mood(verdict, tags, people, model):
    life = Life()
    for number in range(12):
        life.beat(**{f"p{number % people}": [MODELS[model](verdict), PLAIN]}, die=0.5)
    assert life.mood.tag in tags


def test_one_clear_message_is_felt_at_once_and_has_passed_in_two_hours():
    life = Life()
    mood = life.beat(ada=THANKS, die=0.99)
    assert (mood.tag, mood.cause) == ("cheerful", "gratitude")
    assert mood.dims["warmth"] > mood.slow_dims["warmth"] > DEFAULTS["warmth"]
    assert life.beats(12)[-1].tag == "cheerful"
    assert (life.beats(12)[-1].tag, life.mood.cause) == ("neutral", "quiet")


def test_a_good_day_outlasts_its_emotions():
    life = Life()
    life.beats(24, ada=THANKS)
    life.beats(48)
    assert (life.mood.tag in UPBEAT, life.mood.cause) == (True, "earlier_kindness")


@pytest.mark.parametrize("timezone", [None, "UTC"])
@pytest.mark.parametrize("preset", preset_names())
def test_neither_plain_talk_nor_the_clock_changes_the_feeling(preset, timezone):
    life = Life(preset, timezone=timezone)
    at_rest = (life.mood.tag, life.mood.cause)
    assert {(mood.tag, mood.cause) for mood in life.beats(288, ada=PLAIN)} == {at_rest}


def test_sorrow_ends_a_long_run_of_jokes_at_once():
    life = Life()
    life.beats(24, ada=JOKE)
    assert life.beat(ada=GRIEF).tag == "tender"
    assert "Be sincere" in life.prompt


def test_someone_who_goes_back_to_joking_takes_the_mood_with_them_but_not_at_the_first_joke():
    life = Life()
    life.beat(ada=GRIEF)
    assert [mood.tag for mood in life.beats(3, ada=JOKE)][::2] == ["tender", "playful"]


def test_grief_never_leaves_a_good_mood_behind_however_warmly_a_model_rates_it():
    life = Life()
    moods = life.beats(12, ada=Verdict({"warmth": 0.2, "snark": -0.1}, 0, ("sadness",))) + life.beats(288)
    assert not {mood.tag for mood in moods} & (UPBEAT | COLD)


def test_someone_in_crisis_is_not_an_abuser_however_they_put_it():
    mood = Life().beat(ada=Verdict({"warmth": -0.2}, 5, ("insult", "distress")))
    assert (mood.tag, mood.people["ada"].regard) == ("tender", 0)


def test_a_day_of_questions_does_not_hide_a_thank_you():
    life = Life()
    assert life.beats(24, ada=QUESTION)[-1].tag == "curious"
    assert life.beat(ada=THANKS).tag == "cheerful"


def test_evenly_mixed_talk_does_not_flip_the_tag():
    life = Life()
    tags = [life.beat(ada=(THANKS, JOKE)[number % 2]).tag for number in range(48)]
    assert set(tags) == {"cheerful"}


def test_a_busy_room_is_lively_but_a_flood_or_a_quarrel_is_not():
    crowd = {f"p{number}": [PLAIN] * 3 for number in range(4)}
    assert Life().beat(**crowd).cause == "liveliness"
    assert Life().beat(ada=[PLAIN] * 12).tag == "neutral"
    assert Life().beat(**crowd, troll=INSULT).tag == "neutral"


def test_overheard_talk_colours_the_mood_and_builds_no_relationship():
    life = Life()
    mood = life.beat(*(Judged(THANKS, author, overheard=True) for author in "abcd"))
    assert (mood.tag, mood.cause, mood.people, life.records[-1].movers) == ("cheerful", "kindness", {}, {})


def test_an_overheard_insult_is_not_felt():
    life = Life()
    mood = life.beat(Judged(INSULT, "troll", overheard=True))
    assert (mood.tag, mood.dims, life.records[-1].nastiness) == ("neutral", DEFAULTS, 0)


def test_with_no_reactivity_nothing_is_felt():
    assert Life(reactivity=0).beat(ada=[THANKS, INSULT]).dims == DEFAULTS


def test_presets_differ_in_the_same_room():
    def beats_until_playful(preset):
        life = Life(preset)
        tags = [mood.tag for mood in life.beats(24, ada=JOKE, bo=PLAIN, cy=PLAIN)]
        return [*tags, "playful"].index("playful"), life.mood.dims["snark"] - life.personality.baseline[
            "snark"
        ]

    sardonic, balanced, dramatic, stoic = map(
        beats_until_playful, ("sardonic", "balanced", "dramatic", "stoic")
    )
    assert sardonic[0] < balanced[0] < stoic[0]
    assert dramatic[1] > balanced[1] > stoic[1]


def test_every_emotion_has_words():
    assert EMOTIONS.keys() <= CAUSES.keys()


def test_thanks_to_someone_else_is_friendly_talk_and_not_thanks_to_the_agent():
    life = Life()
    for author in ("ada", "bo", "ada"):
        mood = life.beat(Judged(THANKS, author, to_agent=False))
    assert (mood.tag, mood.cause) == ("cheerful", "kindness")


def test_grief_in_a_merry_room_is_felt_at_once_and_outlasts_the_condolences():
    life = Life()
    life.beats(6, bo=JOKE, cy=JOKE, di=JOKE)
    assert life.beat(ada=about("distress")).tag == "tender"
    moods = life.beats(4, ada=THANKS, bo=about("affection"), cy=about("affection"))
    assert {mood.tag for mood in moods} == {"tender"}


def test_thanks_for_listening_is_no_reason_for_good_spirits_until_the_sorrow_has_faded():
    life = Life()
    life.beat(ada=about("distress"))
    tags = [mood.tag for mood in life.beats(24, ada=THANKS)]
    assert (set(tags[:6]), tags[-1]) == ({"tender"}, "cheerful")


def test_one_doubtful_sign_of_distress_does_not_sober_a_glad_room():
    life = Life()
    life.beats(6, bo=THANKS, cy=THANKS)
    assert life.beat(ada=about("distress")._replace(doubt=0.6)).tag == "cheerful"


def test_good_news_is_felt_some_hours_after_grief():
    life = Life()
    life.beat(ada=about("distress"))
    assert life.beats(30)[-1].tag == "tender"
    assert life.beat(bo=about("excitement")).tag == "excited"


@pytest.mark.parametrize(("verdict", "sure_tag"), [(about("distress"), "tender"), (INSULT, "guarded")])
def test_a_doubtful_reading_does_not_take_the_tag_where_a_sure_one_does(verdict, sure_tag):
    assert Life().beat(ada=verdict).tag == sure_tag
    halved = {name: delta / 2 for name, delta in verdict.deltas.items()}  # As the encoder gives them.
    assert Life().beat(ada=verdict._replace(deltas=halved, doubt=0.5)).tag == "neutral"
