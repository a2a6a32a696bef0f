import pytest
from hypothesis import given
from hypothesis import strategies as st

from pulse.appraisal.listening import deduplicate
from pulse.base.clock import BEAT, DAY, HOUR, parse_time
from pulse.base.message import Message
from pulse.mood import DEFAULTS, shift
from pulse.mood.engine import feel, settle, trigger_chance
from pulse.mood.personality import load_preset, preset_names
from pulse.mood.state import Mood
from pulse.mood.verdict import Appraisal, Judged, Verdict

PLAIN = load_preset("balanced")
AT_REST = Mood.at(DEFAULTS)._replace(updated=0.0)
HIT, MISS = 0.0, 0.999


def felt(*verdicts, mood=AT_REST, chance=MISS, personality=PLAIN):
    return feel(mood, Appraisal(tuple(Judged(v) for v in verdicts), "offline"), personality, 0.0, chance)


def said(*texts, author=None, role="user"):
    return [Message(seq, "", role, author, None, False, text) for seq, text in enumerate(texts, 1)]


@pytest.mark.parametrize(
    ("magnitude", "percent"), [(0, 0), (0.20, 0), (0.30, 4), (0.40, 30), (0.45, 58), (0.50, 100), (1.5, 100)]
)
def test_the_chance_follows_the_cubic_curve(magnitude, percent):
    assert round(100 * trigger_chance(magnitude)) == percent


@pytest.mark.parametrize(("nastiness", "chance"), [(3, 0.0), (4, 0.8), (5, 0.8)])
def test_abuse_sets_a_floor_under_the_chance(nastiness, chance):
    _, record = felt(Verdict({"warmth": -0.05}, nastiness), Verdict({}, 1))
    assert (record.probability, record.nastiness) == (chance, nastiness)


@pytest.mark.parametrize(("chance", "warmth"), [(HIT, 0.45), (MISS, 0.59)])
def test_a_triggered_roll_applies_the_whole_shift_and_any_other_a_part(chance, warmth):
    mood, record = felt(Verdict({"warmth": -0.2, "snark": 0.2}), chance=chance)
    assert record.triggered == (chance == HIT)
    assert record.magnitude == pytest.approx(0.4)
    assert mood.slow_dims["warmth"] == pytest.approx(warmth)


def test_deltas_are_summed_and_capped_either_way():
    _, record = felt(*[Verdict({"warmth": 0.1, "snark": -0.2, "focus": 0.01})] * 3)
    assert [record.deltas[name] for name in ("warmth", "snark", "focus")] == pytest.approx(
        [0.25, -0.25, 0.03]
    )


def test_reactivity_scales_the_deltas():
    _, record = felt(Verdict({"warmth": 0.1}), personality=PLAIN._replace(reactivity=0.5))
    assert record.deltas["warmth"] == pytest.approx(0.05)


@pytest.mark.parametrize(("copies", "weight"), [(1, 1.0), (2, 0.4), (3, 0.15), (9, 0.15)])
def test_a_repeated_message_counts_once_and_for_less(copies, weight):
    assert list(deduplicate(said("Good  Bot", *["good bot"] * (copies - 1))).values()) == [weight]


def test_two_authors_saying_the_same_thing_is_no_repeat():
    assert list(deduplicate(said("hi", author="a") + said("hi", author="b")).values()) == [1.0, 1.0]


def test_the_agents_own_replies_are_not_appraised():
    assert deduplicate(said("you idiot", role="assistant")) == {}


def test_a_theme_adds_one_a_beat_and_moves_the_mood_less_as_it_keeps_firing():
    thanks = Verdict({"warmth": 0.05}, themes=("gratitude",))
    mood, first = felt(thanks, thanks)
    assert mood.themes == {"gratitude": 1.0}
    mood, second = felt(thanks, thanks, mood=settle(mood, PLAIN, BEAT))
    assert mood.themes == {"gratitude": pytest.approx(1.7)}
    assert 0 < second.deltas["warmth"] < first.deltas["warmth"]


def test_negligible_themes_are_dropped():
    mood = settle(AT_REST._replace(themes={"insult": 2.0, "praise": 0.06}), PLAIN, BEAT)
    assert mood.themes == {"insult": pytest.approx(1.4)}


@pytest.mark.parametrize(
    ("half_life", "elapsed", "warmth"),
    [(4, 4 * HOUR, 0.45), (4, 8 * HOUR, 0.55), (4, 7 * DAY, 0.65), (0, DAY, 0.25), (4, -DAY, 0.25)],
)
def test_drift_goes_by_elapsed_time(half_life, elapsed, warmth):
    mood = AT_REST._replace(dims={**DEFAULTS, "warmth": 0.25})
    drifted = settle(mood, PLAIN._replace(half_life_hours=half_life), elapsed)
    assert drifted.dims["warmth"] == pytest.approx(warmth)


@given(st.floats(0, 1), st.floats(-0.25, 0.25))
def test_a_step_stays_in_range_and_never_overshoots(value, step):
    moved = shift(value, step)
    assert 0 <= moved <= 1
    assert min(value, value + step) - 1e-12 <= moved <= max(value, value + step) + 1e-12


def test_steps_shrink_near_both_ends_but_not_on_the_way_back():
    assert 0 < shift(0.9, 0.1) - 0.9 < shift(0.8, 0.1) - 0.8 < 0.1
    assert 0 < 0.1 - shift(0.1, -0.1) < 0.01
    assert shift(0.9, -0.1) == pytest.approx(0.8)


def test_the_hardest_possible_push_on_every_beat_stays_under_the_ceiling():
    mood = AT_REST
    for number in range(2000):
        mood = settle(mood, PLAIN, number * BEAT)
        mood, _ = felt(Verdict({"warmth": 0.25, "snark": -0.25}), mood=mood)
    assert 0.85 < mood.dims["warmth"] < 0.92
    assert 0.08 < mood.dims["snark"] < 0.15


@pytest.mark.parametrize("half_life", [4, 0])
def test_with_a_time_zone_energy_follows_the_local_day(half_life):
    tokyo = PLAIN._replace(timezone="Asia/Tokyo", half_life_hours=half_life)
    midnight, mood, energy = parse_time("2026-03-01T00:00+09:00"), Mood.at(DEFAULTS), []
    for hour in range(48):
        mood = settle(mood, tokyo, midnight + hour * HOUR)
        energy.append(mood.dims["energy"])
    assert (energy.index(min(energy[:24])), energy.index(max(energy[:24]))) == (3, 15)
    assert energy[24:] == pytest.approx(energy[:24])
    assert max(energy) - min(energy) > 0.2


def test_the_rhythm_does_not_pin_a_lively_mood():
    lively = PLAIN._replace(timezone="UTC", baseline={**DEFAULTS, "energy": 0.88})
    assert 0.88 < settle(Mood.at(lively.baseline), lively, 15 * HOUR).dims["energy"] < 0.92


@pytest.mark.parametrize(("hour", "energy"), [(3, 1.0), (15, 0.95), (15, 0.0)])
def test_energy_that_the_owner_set_holds_whatever_the_hour(hour, energy):
    zoned = PLAIN._replace(timezone="UTC")
    mood = settle(AT_REST, zoned, hour * HOUR)._replace(dims={**DEFAULTS, "energy": energy})
    assert settle(mood, zoned, hour * HOUR + 1).dims["energy"] == pytest.approx(energy, abs=0.001)


def test_there_are_at_least_six_presets_and_no_two_alike():
    presets = [load_preset(name) for name in preset_names()]
    assert (
        len({tuple(p.baseline.values()) for p in presets}) == len({p.voice for p in presets}) == len(presets)
    )
    assert len(presets) >= 6
