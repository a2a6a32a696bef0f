import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from router.text.scoring import Model, features
from training.packing import pack

(LOUD,) = features(["loud"])
(POLITE,) = features(["polite"])
WEIGHTS = pack({"angry": -1.0, "kind": 0.5}, {LOUD: [3.0, -0.7], POLITE: [-1.1, 2.0]})


def test_a_score_is_the_bias_plus_the_weights_of_the_features_found():
    scores = Model(WEIGHTS).score({LOUD: 1.0, POLITE: 0.5})
    assert scores == pytest.approx({"angry": 1.45, "kind": 0.8}, abs=0.02)


@given(st.lists(st.text().filter(lambda name: name not in ("loud", "polite"))))
def test_unknown_words_count_for_nothing(words):
    assert Model(WEIGHTS).score(features(words)) == {"angry": -1.0, "kind": 0.5}


def test_a_head_with_no_weight_scores_its_bias():
    assert Model(pack({"idle": 2.0}, {LOUD: [0.0]})).score({LOUD: 1.0}) == {"idle": 2.0}


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"version https://git-lfs.example/spec/v1",
        WEIGHTS[:4] + b"\x09\x00" + WEIGHTS[6:],
        WEIGHTS[:-1],
        WEIGHTS + b"\r",
    ],
)
def test_unusable_weights_are_refused(data):
    with pytest.raises(ValueError, match="damaged, or from another release"):
        Model(data)


def test_half_an_emoji_is_still_a_word():
    assert features(["\ud83d"])


def test_features_are_the_same_in_another_process():
    script = "from router.text.scoring import features; print(sorted(features(['so', '好']).items()))"
    environment = os.environ | {"PYTHONHASHSEED": "123"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert printed.strip() == str(sorted(features(["so", "好"]).items()))
