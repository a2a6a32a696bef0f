import itertools
import re

import pytest

from pulse.mood import BAND_COUNT, DEFAULTS, DIMENSIONS, LOW, USUAL, bands_of
from pulse.mood.emotions import CAUSES
from pulse.mood.personality import MAX_STATUS, TAGS, load_preset, preset_names
from pulse.mood.state import Mood
from pulse.mood.wording import MAX_WORDS, choose_tag, describe, injection_text, most_words, own_status
from support.mood_life import GRIEF, INSULT, JOKE, PLAIN, THANKS, Life

EVERY_BANDS = [dict(zip(DIMENSIONS, b, strict=True)) for b in itertools.product(range(BAND_COUNT), repeat=6)]


def test_the_prompt_opens_with_the_feeling_and_its_cause_and_says_only_what_is_not_at_rest():
    life = Life()
    life.beat(ada=JOKE)
    _, opening, tone, closing = life.prompt.split("\n\n")
    assert opening == "You are in a playful mood, because there has been some joking."
    assert tone == "A touch of dry humour is welcome where it fits."
    assert "If asked, you may say how you feel" in closing


@pytest.mark.parametrize("preset", preset_names())
def test_at_rest_a_preset_has_only_its_voice(preset):
    life = Life(preset)
    assert "".join(life.prompt.split("\n\n")[2:-1]) == life.personality.voice


@pytest.mark.parametrize("preset", preset_names())
def test_every_prompt_is_short_has_no_numbers_and_keeps_the_agent_helpful(preset):
    personality = load_preset(preset)
    for tag, cause, band in itertools.product(TAGS, CAUSES, range(BAND_COUNT)):
        text = injection_text(
            Mood(DEFAULTS, dict.fromkeys(DIMENSIONS, band), tag=tag, cause=cause), personality
        )
        assert len(text.split()) <= min(most_words(personality), 150)
        assert "honest, respectful and fully helpful" in text
        assert not re.search(r"[\d{}]", text)


def test_the_owners_voice_wording_and_baseline_are_said_at_rest_too():
    life = Life("sardonic", voice="Arr.", wording={"energy": ("a", "b", "Steady as she goes.", "d", "e")})
    assert (
        life.prompt.split("\n\n")[2]
        == "Arr. Banter where it fits, though never at anyone's expense. Steady as she goes."
    )
    warm = Life(baseline={**DEFAULTS, "warmth": 0.9})
    assert (warm.mood.tag, warm.mood.cause, "old friend" in warm.prompt) == (
        "affectionate",
        "nature",
        True,
    )


def test_the_longest_voice_and_wording_that_were_ever_allowed_still_fit():
    wording = dict.fromkeys(DIMENSIONS, ("word " * 10,) * BAND_COUNT)
    assert most_words(load_preset("balanced")._replace(voice="word " * 31, wording=wording)) <= MAX_WORDS


def test_the_prompt_holds_still_while_the_feeling_does():
    life, prompts = Life(), set()
    for _ in range(10):
        life.beat(ada=JOKE if life.now % 900 == 0 else PLAIN)
        prompts.add(life.prompt)
    assert len(prompts) == 1


@pytest.mark.parametrize(
    ("subject", "said"),
    [
        ("I", "I am in good spirits, because someone has thanked me."),
        ("The agent", "The agent is in good spirits, because someone has thanked it."),
    ],
)
def test_the_feeling_can_be_told_in_any_person(subject, said):
    assert describe(Life().beat(ada=THANKS), subject) == said


@pytest.mark.parametrize("name", preset_names())
def test_a_preset_at_rest_reads_the_same_whichever_way_it_came_back(name):
    baseline = load_preset(name).baseline
    rest = bands_of(baseline)
    for step in (-1, 1):
        assert bands_of(baseline, {dim: band + step for dim, band in rest.items()}) == rest


def test_hovering_at_an_edge_does_not_change_band():
    bands, seen = bands_of(DEFAULTS), []
    for warmth in (0.54, 0.52, 0.54, 0.51, 0.49, 0.54, 0.52, 0.57):
        bands = bands_of({**DEFAULTS, "warmth": warmth}, bands)
        seen.append(bands["warmth"])
    assert seen == [USUAL] * 4 + [LOW] * 3 + [USUAL]


def test_every_tag_can_occur_and_has_words_and_several_status_lines():
    balanced = load_preset("balanced")
    slow = {choose_tag(Mood(DEFAULTS, bands), {}, balanced)[0] for bands in EVERY_BANDS}
    assert slow | {Life().beat(ada=GRIEF).tag} == set(TAGS)
    for tag in TAGS.values():
        assert len(set(tag.statuses)) >= 3
        assert max(map(len, tag.statuses)) <= MAX_STATUS


@pytest.mark.parametrize("lines", [("one",), ("one", "two")])
def test_a_tag_shows_its_next_line_each_time_it_returns(lines):
    life, shown = Life(statuses={"playful": lines}), []
    for _ in range(4):
        shown.append(life.beat(ada=JOKE).status)
        life.beats(60)
    assert shown == list(lines * 4)[:4]


def test_the_line_changes_over_a_day_of_plain_talk_and_not_in_silence():
    assert {mood.status for mood in Life().beats(288, ada=PLAIN)} == set(TAGS["neutral"].statuses)
    assert {mood.status for mood in Life().beats(288)} == {"Neutral"}


def test_a_models_line_stands_for_an_hour_and_is_never_taken_for_ours():
    life = Life()
    mood = life.beat(ada=THANKS, status="Glad to be of use", model_tag="affectionate")
    assert (mood.tag, mood.status) == ("cheerful", "Glad to be of use")
    assert own_status(mood, life.personality) == TAGS["cheerful"].statuses[0]
    assert "Glad" not in life.prompt
    assert [mood.status for mood in life.beats(12)][-2:] == [
        "Glad to be of use",
        TAGS["cheerful"].statuses[0],
    ]


@pytest.mark.parametrize(
    ("verdict", "model_tag"), [(THANKS, "frosty"), (INSULT, "playful"), (GRIEF, "cheerful"), (GRIEF, None)]
)
def test_a_models_line_for_another_kind_of_mood_is_not_shown(verdict, model_tag):
    mood = Life().beat(ada=verdict, status="Living my best life", model_tag=model_tag)
    assert mood.status == TAGS[mood.tag].statuses[0]
