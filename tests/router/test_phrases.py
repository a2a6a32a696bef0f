import re
from pathlib import Path

import pytest

import router
from router.families import FAMILIES
from router.language import languages_of
from router.phrases import KEY_LENGTH, Clause, Matcher

SCRIPTS = sorted(path.name for path in (Path(router.__file__).parent / "languages").iterdir())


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
    matcher = Matcher({"bad": ["broken", "@colour"], "colour": ["red"]})

    def matches(text):
        words = tuple(text.removesuffix("?").split())
        clause = Clause(words, text.endswith("?"), 0, len(words))
        starts = (at for at, word in enumerate(words) if word[:KEY_LENGTH] in matcher.keys(pattern))
        return any(matcher.match(pattern, clause, at) is not None for at in starts)

    assert (matches(hit), matches(miss)) == (True, False)


@pytest.mark.parametrize("script", SCRIPTS)
def test_tables_use_only_known_families_lists_and_slots(script):
    choice = r"(?:@[a-z_]+|[^\W_]+(?:_[^\W_]+)*(?:(?<=\w{3})\*)?)"
    choices = rf"{choice}(?:\|{choice})*"
    slot = re.compile(rf"[$^?]|\.{{1,3}}|[!<]?{choices}|\({choices}\)")
    for language in languages_of(script):
        for family, pattern in {entry for entries in language.patterns.values() for entry in entries}:
            assert family in FAMILIES
            assert all(slot.fullmatch(one) for one in pattern.split()), pattern
            assert set(re.findall(r"@(\w+)", pattern)) <= set(language.lists), pattern
