import pytest

from router.text.phrases import KEY_LENGTH, Clause, Matcher


@pytest.mark.parametrize(
    ("pattern", "hit", "miss"),
    [
        ("still|again broken", "it is still broken", "still not broken"),
        ("no_longer works", "it no longer works", "no works"),
        ("fail*", "it failed", "it unfailed"),
        ("@bad build", "a red build", "a green build"),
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
    matcher = Matcher({"bad": ["broken", "red"]})

    def matches(text):
        words = tuple(text.removesuffix("?").split())
        clause = Clause(words, text.endswith("?"), 0, len(words))
        starts = (at for at, word in enumerate(words) if word[:KEY_LENGTH] in matcher.keys(pattern))
        return any(matcher.match(pattern, clause, at) is not None for at in starts)

    assert (matches(hit), matches(miss)) == (True, False)
