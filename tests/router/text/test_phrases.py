import pytest

from router.text.phrases import Clause, Patterns


@pytest.mark.parametrize(
    ("pattern", "hit", "miss"),
    [
        ("still|again broken", "it is still broken", "still not broken"),
        ("no_longer works", "it no longer works", "no works"),
        ("fail*", "it failed", "it unfailed"),
        ("(very) good job", "good job", "very job"),
        ("still .. red", "still a b c red", "still a b c d red"),
        ("still ... red", "still a b c d red", "red still"),
        ("works !if", "it works", "it works if asked"),
        ("<not done", "all done", "not done"),
        ("^ stop $", "stop", "stop it"),
        ("sure ?", "sure ?", "sure"),
        ("works .", "works", "works ?"),
        ("还是 不行", "还 是 不 行", "还 是 行"),
    ],
)
def test_each_kind_of_slot(pattern, hit, miss):
    patterns = Patterns()
    patterns.add("name", pattern)

    def matches(text):
        words = tuple(text.removesuffix("?").split())
        return any(patterns.find(Clause(words, text.endswith("?"), 0, len(words))))

    assert (matches(hit), matches(miss)) == (True, False)
