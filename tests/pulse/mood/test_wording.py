import itertools
import re

import pytest

from pulse.mood.dimensions import BAND_COUNT, DEFAULTS, DIMENSIONS, LOW, USUAL, bands_of
from pulse.mood.injection import MAX_WORDS, most_words, render
from pulse.mood.people import Person
from pulse.mood.personality import load_preset, preset_names
from pulse.mood.reaction import reaction
from pulse.mood.status import STATUSES, presence, tag_of
from pulse.mood.verdict import Verdict

EVERY_MOOD = [dict(zip(DIMENSIONS, b, strict=True)) for b in itertools.product(range(BAND_COUNT), repeat=6)]


@pytest.mark.parametrize("name", preset_names())
def test_every_mood_reads_differently_within_the_word_limit_and_without_numbers(name):
    preset = load_preset(name)
    texts = {render(bands, preset) for bands in EVERY_MOOD}
    assert len(texts) == len(EVERY_MOOD)
    assert max(len(text.split()) for text in texts) == most_words(preset) <= MAX_WORDS
    assert all("fully helpful" in text and not re.search(r"\d", text) for text in texts)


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


def test_every_tag_can_occur():
    assert {tag_of(bands) for bands in EVERY_MOOD} == set(STATUSES)


@pytest.mark.parametrize(
    ("dims", "shown"), [({}, "online"), ({"energy": 0.3}, "idle"), ({"agreeableness": 0.2}, "dnd")]
)
def test_presence_comes_from_the_dimensions(dims, shown):
    assert presence({**DEFAULTS, **dims}) == shown


def test_a_plain_message_from_a_stranger_gets_no_reaction():
    assert reaction(Verdict({}), None, 0) == reaction(Verdict({}), Person(0), 0) == []


def test_the_reaction_reflects_the_speaker_and_the_message():
    thanks = Verdict({}, themes=("gratitude",))
    cases = [(thanks, None), (Verdict({}, 4), None), (thanks, Person(0, 0.6)), (thanks, Person(0, -0.6))]
    assert len({tuple(reaction(verdict, speaker, 0)) for verdict, speaker in cases}) == len(cases)


@pytest.mark.parametrize("regard", [-0.9, 0.0, 0.9])
def test_distress_gets_a_gentle_answer_whoever_it_is_and_however_they_put_it(regard):
    [sentence] = reaction(Verdict({}, 5, ("insult", "playfulness", "distress")), Person(0, regard), 0)
    assert "gently" in sentence
    assert "banter aside" in sentence
