import pytest

from pulse.base.clock import HOUR
from pulse.mood import DEFAULTS
from pulse.mood.state import State, Undo
from pulse.owner.steering import Steering
from pulse.store.state import StateStore
from support.mood_life import INSULT, JOKE, PLAIN, Life


def steer(config, life, change, undo=None):
    store = StateStore(config)
    with store.locked():
        store.save(State(life.mood, undo=undo))
    change(Steering(config, life.now))
    life.mood = store.peek().mood
    return life.mood


def test_what_the_owner_sets_reads_back_exactly_and_is_put_down_to_them(config):
    life = Life()
    life.beat(ada=JOKE)
    mood = steer(config, life, lambda steering: steering.set({"warmth": 0.9}))
    assert (mood.dims["warmth"], mood.tag, mood.cause) == (0.9, "affectionate", "owner")
    assert "because your owner set your mood" in config.paths.mood_injection.read_text()
    life.now += 48 * HOUR
    assert life.beat().set_by_owner == ()


def test_setting_one_dimension_does_not_pass_a_trolls_coldness_on_to_others(config):
    life = Life()
    life.beats(6, troll=INSULT)
    steer(config, life, lambda steering: steering.set({"focus": 0.65}))
    life.beats(16)
    assert life.beat(noor=PLAIN).dims["warmth"] == pytest.approx(DEFAULTS["warmth"], abs=0.02)


def test_a_reset_ends_the_emotions_and_an_undo_brings_them_back(config):
    life = Life()
    before = life.beat(ada=JOKE)
    assert steer(config, life, Steering.reset).tag == "neutral"
    Steering(config, life.now).undo()
    mood = StateStore(config).peek().mood
    assert (mood.tag, mood.cause) == ("playful", "playfulness")
    assert mood.dims == pytest.approx(before.dims, abs=1e-5)


def test_after_an_undo_a_trolls_coldness_is_still_theirs(config):
    life = Life()
    life.beats(6, troll=INSULT)
    undo = Undo(life.now, life.mood, {})
    life.beat(troll=INSULT)
    steer(config, life, Steering.undo, undo)
    life.beats(16)
    assert life.beat(noor=PLAIN).tag == "neutral"


@pytest.mark.parametrize("preset", ["balanced", "cheerful", "sardonic"])
def test_status_why_and_the_prompt_agree_from_the_start(pulse, workspace, preset):
    pulse("init", "--preset", preset)
    tag, feeling = ("cheerful", "in good spirits") if preset == "cheerful" else ("neutral", "calm and steady")
    status = pulse("status", "--json").json()
    assert (status["mood_tag"], status["last_status"] == "Neutral") == (tag, tag == "neutral")
    assert f"The mood is {tag}" in pulse("why").out
    assert f"You are {feeling}" in (workspace / "mood_injection.md").read_text()
