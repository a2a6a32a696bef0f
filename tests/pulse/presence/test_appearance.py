import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pulse.mood import DEFAULTS
from pulse.mood.state import Mood
from pulse.presence import Appearance


def shown(status="fine", **dims):
    return Appearance.of(Mood.at({**DEFAULTS, **dims})._replace(status=status))


@pytest.mark.parametrize(
    ("dims", "status"),
    [({}, "online"), ({"energy": 0.05}, "idle"), ({"warmth": 0.0}, "dnd"), ({"agreeableness": 0.0}, "dnd")],
)
def test_the_dimensions_choose_the_status(dims, status):
    assert shown(**dims).status == status


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        ("x" * 5_000, "x" * 128),
        ("two\r\nlines\x00\x1b[2J", "two lines [2J"),
        ("\u202eflipped\ud83d", "flipped"),
        ("👩\u200d💻 at work ☀️", "👩\u200d💻 at work ☀️"),
        (" \n\u200d", "Neutral"),
    ],
    ids=["long", "controls", "invisible", "emoji", "blank"],
)
def test_the_text_is_made_fit_to_send(written, sent):
    assert shown(written).text == sent


@given(st.text(st.characters(), max_size=300))
def test_any_text_becomes_one_short_encodable_line(written):
    text = shown(written).text
    assert 0 < len(text) <= 128
    assert json.loads(json.dumps(text, ensure_ascii=False).encode()).splitlines() == [text]
