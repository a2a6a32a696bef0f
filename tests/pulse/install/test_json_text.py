import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pulse.install import json_text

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
    assert json_text.parse(text) == {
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
        json_text.parse(text)


def test_deep_nesting_is_refused():
    with pytest.raises(ValueError, match="nested"):
        json_text.parse("[" * 10_000)


@given(OBJECTS, VALUES, LAYOUTS)
def test_an_addition_is_plain_json_and_its_removal_restores_every_byte(settings, value, layout):
    text = json.dumps(settings, **layout)
    added = json_text.append(text, ("new", "list"), value)
    assert json.loads(added) == json_text.parse(added) == {**settings, "new": {"list": [value]}}
    assert json_text.remove(added, ("new", "list", 0)) == text


@given(OBJECTS, LAYOUTS, st.data())
def test_any_member_can_be_removed(settings, layout, data):
    key = data.draw(st.sampled_from(sorted(settings)))
    text = json_text.remove(json.dumps(settings, **layout), (key,))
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
    added = json_text.put(text, ("new",), True)
    removed = json_text.remove(added, ("new",))
    assert json_text.parse(added) == {**json_text.parse(text), "new": True}
    assert json_text.parse(removed) == json_text.parse(text)
    assert "why" in removed


def test_a_value_of_the_wrong_kind_is_named():
    with pytest.raises(ValueError, match=r"a\.b must be a list"):
        json_text.append("{a: {b: 1}}", ("a", "b"), 2)
    with pytest.raises(ValueError, match="a must be an object"):
        json_text.put("{a: []}", ("a", "b"), 2)
