import pytest

from pulse.appraisal import offline
from pulse.appraisal.model.reply import vet_status


@pytest.mark.parametrize(
    "line",
    [
        "x" * 129,
        "two\nlines",
        "see https://example.org",
        "join discord.gg/abc",
        "hello @everyone",
        "hi <@123>",
        "you are all morons",
        "fuck this",
        "\x1b[31mred",
        "still thinking about my plan to quit",
        "they said “hello”",
        "我的老板很烦",
        "",
    ],
)
def test_an_unfit_status_is_refused(line):
    assert vet_status(line, ["Do not tell anyone about my plan to quit on Friday", "我的老板很烦人"]) is None


@pytest.mark.parametrize("line", ["Glad to be of use ☀️", "It's been a good day... 🧑‍💻", "今天心情不错"])
def test_a_fit_status_is_kept(line):
    assert vet_status(line, ["good", "what a day"]) == line


def test_a_status_that_cannot_be_checked_is_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(offline, "FOLDER", tmp_path)
    offline.load.cache_clear()
    assert vet_status("Glad to be of use", []) is None
