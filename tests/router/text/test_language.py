"""Language files that an owner adds."""

import shutil
from pathlib import Path

import pytest

import router
from router.text import language

DUTCH = "[failed_again]\nwerkt nog steeds niet\n"


@pytest.fixture
def add(tmp_path, monkeypatch):
    folder = shutil.copytree(language.FOLDER, tmp_path / "languages")
    monkeypatch.setattr(language, "FOLDER", str(folder))

    def add(name, content):
        Path(folder, name).parent.mkdir(exist_ok=True)
        Path(folder, name).write_bytes(content if isinstance(content, bytes) else content.encode())
        language._load_all_but.cache_clear()

    yield add
    language._load_all_but.cache_clear()


def families(message):
    return {cue["family"] for cue in router.explain({"message": message})["cues"]}


@pytest.mark.parametrize("name", ["nl.txt", "latin/nl.txt", "dutch/nl.txt", "NL.TXT"])
def test_an_added_file_is_used_wherever_it_is_in_the_folder(add, name):
    assert router.host({"message": "Het werkt nog steeds niet"})["mode"] == "neutral"
    add(name, DUTCH)
    assert router.host({"message": "Het werkt nog steeds niet"})["mode"] == "frustrated"


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("아직도 안돼요", "아직도 안돼요"),
        ("ακόμα χαλασμένο", "Ακόμα χαλασμένο!"),
        ("अभी भी नहीं", "अभी भी नहीं चल रहा"),
        ("Läuft überhaupt nicht", "das läuft überhaupt nicht"),
        ("досі не працює", "Досі не працює"),
    ],
)
def test_patterns_match_in_any_script_as_they_are_typed(add, pattern, message):
    add("other/xx.txt", f"[failed_again]\n{pattern}\n")
    assert "failed_again" in families(message)


def test_a_pattern_may_use_a_list(add):
    add("nl.txt", "[failure]\nis @stuk\n[lists]\nkapot = kapot defect\nstuk = stuk @kapot\n")
    assert "failure" in families("het is defect")
    assert "failure" not in families("het is groen")


@pytest.mark.parametrize("content", ["[lists]\nmistyped = kaputt\n", "[mistyped]\nkaputt\n"])
def test_a_file_may_hold_only_mistyped_words(add, content):
    add("nl.txt", "[failure]\nkaputt\n")
    assert "failure" not in families("alles kpautt")
    add("latin/typos.txt", content)
    assert "failure" in families("alles kpautt")


def test_a_file_saved_on_windows_reads_the_same(add):
    add("nl.txt", "\ufeff# Nederlands\r\n [Failed_Again] \r\n  werkt  nog steeds niet \r\n")
    assert "failed_again" in families("werkt nog steeds niet")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[angry]\nmist\n", r"line 1: unknown section \[angry\]"),
        ("mist\n", r"line 1: a \[section\] must come"),
        ("[lists]\nnegator nicht\n", "line 2: expected `name = words`"),
        ("[lists]\nloop = @loop\n", "line 2: the list @loop is not defined"),
        ("[spelling]\nnix\n", "line 2: expected `typed = standard`"),
        ("[letters]\nß\n", "line 2: letters come in pairs"),
        ("[blame]\n\ndu|\n", "line 3: '' is not a word"),
        ("[blame]\n(du hast)\n", "line 2: '\\(du' is not a word"),
        ("[blame]\ndu @kaputt\n", "line 2: the list @kaputt is not defined"),
        ("[blame]\n^ (du)\n", "line 2: a pattern must begin with a word"),
        (DUTCH.encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_bad_file_is_refused_in_one_line_that_names_it(add, content, cause):
    add("nl.txt", content)
    with pytest.raises(router.InputError, match=rf"^\S+nl\.txt\b.*{cause}.*$"):
        router.host({"message": "hello"})


@pytest.mark.parametrize("name", sorted(language._SHIPPED))
def test_each_shipped_file_passes_the_checks_of_an_added_one(add, name):
    shipped = len(language.languages_of("hello", "latin"))
    add("copy.txt", Path(language.FOLDER, name).read_bytes())
    assert len(language.languages_of("hello", "latin")) == shipped + 1


def test_german_and_french_are_loaded_only_for_a_message_that_shows_them():
    def negators(message):
        return {
            word
            for one in language.languages_of(message, "latin")
            for word in one.lists["negator"].split("|")
        }

    assert negators("it is still broken") & {"nicht", "pas"} == set()
    assert negators("geht nicht") & {"nicht", "pas"} == {"nicht"}
