import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pulse.install import json5

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-1000, 1000) | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text('ab"/', max_size=2), inner, max_size=3)
    ),
    max_leaves=8,
)
OBJECTS = st.dictionaries(st.text("ab", max_size=2), VALUES, min_size=1, max_size=4)
LAYOUTS = st.sampled_from([{}, {"indent": 2}, {"indent": "\t"}, {"separators": (",", ":")}])


def test_json5_is_read():
    text = """// comment
    { bare: 'single "q"', /* inside */ $hex: 0xFF, half: .5, signed: +1e2,
      "url": "http://a/*b*/", joined: "a\\
b\\x21\\ud83d\\ude00", list: [null, true,], }"""
    assert json5.parse(text) == {
        "bare": 'single "q"',
        "$hex": 255,
        "half": 0.5,
        "signed": 100,
        "url": "http://a/*b*/",
        "joined": "ab!😀",
        "list": [None, True],
    }


@pytest.mark.parametrize(
    "text", ["", "{", "{a 1}", "{a: 1 b: 2}", "[,]", "{} x", "/* open", "{a: secret}", "'a"]
)
def test_bad_text_is_refused_by_its_place_and_never_quoted(text):
    with pytest.raises(ValueError, match=r"^not valid JSON5 at line 1, column \d+$"):
        json5.parse(text)


@given(OBJECTS, VALUES, LAYOUTS)
def test_an_addition_is_plain_json_and_its_removal_restores_every_byte(settings, value, layout):
    text = json.dumps(settings, **layout)
    added = json5.append(text, ("new", "list"), value)
    assert json.loads(added) == json5.parse(added) == {**settings, "new": {"list": [value]}}
    assert json5.remove(added, ("new", "list", 0)) == text


@given(OBJECTS, LAYOUTS, st.data())
def test_any_member_can_be_removed(settings, layout, data):
    key = data.draw(st.sampled_from(sorted(settings)))
    text = json5.remove(json.dumps(settings, **layout), (key,))
    assert json.loads(text) == {name: value for name, value in settings.items() if name != key}


@pytest.mark.parametrize(
    "text",
    [
        "{\n  a: 1 // why\n}",
        "{\n  a: 1, // why\n}",
        "{\n  // why\n}",
        "{ a: 1 /* why */ }",
        "{ a: 1 // why\n}",
        "{\n  a: 1\n  // why\n  , b: 2 }",
    ],
)
def test_a_comment_survives_an_addition_and_its_removal(text):
    added = json5.put(text, ("new",), True)
    removed = json5.remove(added, ("new",))
    assert json5.parse(added) == {**json5.parse(text), "new": True}
    assert json5.parse(removed) == json5.parse(text)
    assert "why" in removed


def test_a_value_of_the_wrong_kind_is_named():
    with pytest.raises(ValueError, match=r"a\.b must be a list"):
        json5.append("{a: {b: 1}}", ("a", "b"), 2)
    with pytest.raises(ValueError, match="a must be an object"):
        json5.put("{a: []}", ("a", "b"), 2)
