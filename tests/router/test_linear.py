import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from router.linear import Model, features, pack

(LOUD,) = features([], ["loud"])
(POLITE,) = features([], ["polite"])
WEIGHTS = pack({"angry": -1.0, "kind": 0.5}, {LOUD: [3.0, -0.7], POLITE: [-1.1, 2.0]})


def test_a_score_is_the_bias_plus_the_weights_of_the_features_found():
    scores = Model(WEIGHTS).score({LOUD: 1.0, POLITE: 0.5})
    assert scores == pytest.approx({"angry": 1.45, "kind": 0.8}, abs=0.02)


@given(st.lists(st.text()))
def test_unknown_words_count_for_nothing(words):
    assert Model(WEIGHTS).score(features(words)) == {"angry": -1.0, "kind": 0.5}


def test_a_head_with_no_weight_scores_its_bias():
    assert Model(pack({"idle": 2.0}, {LOUD: [0.0]})).score({LOUD: 1.0}) == {"idle": 2.0}


def test_weights_load_from_a_file(tmp_path):
    (tmp_path / "weights.bin").write_bytes(WEIGHTS)
    assert Model.load(str(tmp_path / "weights.bin")).heads == ("angry", "kind")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not a file of Pulse weights"),
        (b"version https://git-lfs.example/spec/v1", "not a file of Pulse weights"),
        (WEIGHTS[:4] + b"\x09\x00" + WEIGHTS[6:], "version 9"),
        (WEIGHTS[:-1], "damaged"),
        (WEIGHTS + b"\r", "damaged"),
    ],
)
def test_unusable_weights_are_refused_by_cause(data, cause):
    with pytest.raises(ValueError, match=cause):
        Model(data)


@pytest.mark.parametrize(("one", "other"), [("thanks", "thankss"), ("谢谢你的帮助", "非常谢谢")])
def test_related_words_share_features(one, other):
    assert features([one]).keys() & features([other]).keys()
    assert not features([one]).keys() & features(["zebra"]).keys()


def test_word_order_matters():
    assert features(["not", "good"]) != features(["good", "not"])


def test_an_extra_is_not_mistaken_for_the_word_of_the_same_name():
    assert LOUD not in features(["loud"])


@pytest.mark.parametrize("length", [1, 300])
def test_a_long_text_is_no_louder_than_a_short_one(length):
    found = features([f"word{number}" for number in range(length)])
    assert sum(value**2 for value in found.values()) == pytest.approx(2)


def test_endless_input_is_cut():
    assert features(["ab" * 10_000] * 10_000 + ["end"]) == features(["ab" * 100] * 1_000)


def test_half_an_emoji_is_still_a_word():
    assert features(["\ud83d"])


def test_features_are_the_same_in_another_process():
    script = "from router.linear import features; print(sorted(features(['so', '好'], ['loud']).items()))"
    environment = os.environ | {"PYTHONHASHSEED": "123"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert printed.strip() == str(sorted(features(["so", "好"], ["loud"]).items()))
