import pytest

from pulse.base.message import bare_id


@pytest.mark.parametrize(
    ("person", "bare"),
    [
        ("telegram:1001", "1001"),
        ("1001", "1001"),
        ("rocket.chat:ada", "ada"),
        ("matrix:@ada:example.org", "@ada:example.org"),
        ("@ada:example.org", "@ada:example.org"),
    ],
)
def test_only_a_platform_is_taken_off_an_id(person, bare):
    assert bare_id(person) == bare
