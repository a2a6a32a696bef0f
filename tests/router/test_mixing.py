import pytest

from router import InputError, host

IMPLIED = "the second table has the older numbers in it"
SURE = {"skeptical": 0.99, "neutral": 0.01}


def mode(message, scores, **payload):
    return host({"message": message, "mode_scores": scores, **payload})["mode"]


@pytest.mark.parametrize("nothing", [None, {}])
def test_empty_scores_change_nothing(nothing):
    assert host({"message": IMPLIED, "mode_scores": nothing}) == host({"message": IMPLIED})


def test_a_sure_encoder_finds_a_need_that_is_only_implied():
    assert (mode(IMPLIED, None), mode(IMPLIED, SURE)) == ("neutral", "skeptical")


def test_an_unsure_encoder_does_not_overturn_a_need_stated_outright():
    assert mode("Don't touch anything outside src.", {"neutral": 0.55, "cautious": 0.45}) == "cautious"


@pytest.mark.parametrize(
    "message",
    ["Ich verstehe überhaupt nicht, was du meinst", "이게 무슨 뜻이에요", "Je suis complètement perdu là"],
)
def test_another_language_follows_a_sure_encoder(message):
    assert mode(message, {"confused": 0.95, "neutral": 0.05}) == "confused"


def test_outside_english_an_unsure_encoder_finds_only_a_need_that_is_stated():
    unsure = {"confused": 0.7, "neutral": 0.3}
    assert mode("Ich verstehe überhaupt nicht, was du meinst", unsure) == "confused"
    assert mode("이게 무슨 뜻이에요", unsure) == "neutral"


def test_stop_interrupts_whatever_the_encoder_says():
    contract = host({"message": "stop", "mode_scores": {"neutral": 1}})
    assert (contract["mode"], contract["routing"]["queue_mode"]) == ("urgent", "interrupt")


def test_the_encoder_does_not_bring_back_a_habit_or_a_paste():
    angry = {"frustrated": 1}
    assert mode("add the fucking footer", angry, user_profile={"strong_language": 0.9}) == "neutral"
    assert mode("```\nFATAL: still broken\n```", angry) == "neutral"


@pytest.mark.parametrize(
    "scores",
    [[0.5], {"neutral": 80}, {"neutral": -1}, {"neutral": "high"}, {"neutral": float("nan")}, {"sad": 1}],
)
def test_scores_that_are_not_probabilities_are_refused(scores):
    with pytest.raises(InputError, match=r"^mode_scores"):
        mode("hello", scores)
