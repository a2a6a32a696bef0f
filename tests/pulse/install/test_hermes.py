"""`pulse install hermes`."""

import json

import pytest
from ruamel.yaml import YAML

from support.host_settings import HERMES, files

MULTIPLEXING = "gateway:\n  multiplex_profiles: true\n"


@pytest.fixture
def work(scratch_home):
    """The home of a profile called `work`."""
    home = HERMES.path.parent / "profiles/work"
    home.mkdir(parents=True)
    return home


def receipt(home):
    return json.loads((home / "plugins/pulse/pulse.json").read_text())


def test_it_goes_into_the_active_profile_and_off_the_disabled_list(pulse, work):
    (HERMES.path.parent / "active_profile").write_text("work\n")
    (work / "config.yaml").write_text("plugins:\n  disabled: [pulse]\n")
    pulse("install", "hermes")
    assert (work / "config.yaml").read_text() == "plugins:\n  disabled: []\n  enabled:\n    - pulse\n"
    assert (work / "plugins/pulse/plugin.yaml").exists()


def test_each_profile_has_its_own_workspace_and_the_doctor_finds_it(pulse, work, workspace, tmp_path):
    pulse("install", "hermes", "--workspace", tmp_path / "other")
    assert "another workspace" not in pulse("install", "hermes", "--agent", "work").out

    assert str(tmp_path / "other") in receipt(HERMES.path.parent)["command"]
    assert str(workspace) in receipt(work)["command"]
    assert HERMES.findings("warning").startswith("installed, but it has not sent a message yet")


@pytest.mark.parametrize("name", ["wrok", "../work", ""])
def test_an_unknown_profile_is_refused_with_the_known_ones(pulse, work, name):
    assert pulse("install", "hermes", "--agent", name).refused("it has default, work")
    assert files() == {}


def test_a_gateway_for_several_profiles_gets_the_plugin_for_as_long_as_one_needs_it(pulse, work):
    HERMES.save(MULTIPLEXING)
    pulse("install", "hermes", "--agent", "work")
    assert receipt(HERMES.path.parent)["other_profiles_only"]
    assert "- pulse" in HERMES.path.read_text()

    pulse("install", "hermes")
    assert "other_profiles_only" not in receipt(HERMES.path.parent)
    pulse("uninstall", "hermes")
    assert receipt(HERMES.path.parent)["other_profiles_only"]

    pulse("uninstall", "hermes", "--agent", "work")
    assert HERMES.path.read_text() == MULTIPLEXING
    assert not any("plugins" in path.parts for path in files())


def test_installing_a_profile_leaves_the_default_profile_its_workspace(pulse, work, tmp_path):
    HERMES.save(MULTIPLEXING)
    pulse("install", "hermes", "--workspace", tmp_path / "other")
    before = receipt(HERMES.path.parent)
    pulse("install", "hermes", "--agent", "work")
    assert receipt(HERMES.path.parent) == before


def test_the_doctor_finds_a_gateway_that_began_to_serve_several_profiles_later(pulse, work):
    pulse("install", "hermes", "--agent", "work")
    HERMES.save(MULTIPLEXING)
    assert "does not load the plugin; run `pulse install hermes --agent work`" in HERMES.findings("broken")


def test_the_doctor_says_that_hermes_cannot_overhear(pulse, configure):
    configure(hosts={"hermes": {"overhear": True}})
    pulse("install", "hermes")
    assert "overhear has no effect" in HERMES.findings("warning")


@pytest.mark.parametrize("level", ["[*a{0}, *a{0}, *a{0}]", "{{<<: [*a{0}, *a{0}, *a{0}]}}"])
@pytest.mark.parametrize("section", ["", "<<: {b: *a60}\n", "plugins:\n  enabled: [a]\n  entries: *a60\n"])
def test_deeply_nested_aliases_are_not_expanded(pulse, level, section):
    text = "a0: &a0 {k: v}\n" + "".join(f"a{n + 1}: &a{n + 1} {level.format(n)}\n" for n in range(60))
    HERMES.save(text + section)
    assert pulse("install", "hermes").code == 0
    assert len(HERMES.path.read_text()) < 2 * len(text)
    assert HERMES.findings("broken") == ""
    pulse("uninstall", "hermes")
    assert HERMES.path.read_text() == text + section


def enabled():
    return YAML().load(HERMES.path.read_text())["plugins"]["enabled"]


@pytest.mark.parametrize(
    ("text", "others"),
    [
        ("# why\n", []),
        ("model: é # why", []),
        ("---\n# why\n", []),
        ("# why\n---\nmodel: m\n", []),
        ("  model: m # why\n", []),
        ("{model: m} # why\n", []),
        ("plugins: # why\nmodel: m\n", []),
        ("plugins: null # why\n", []),
        ("plugins: {} # why\n", []),
        ("plugins:\n  # why\n  disabled: []\n", []),
        ("plugins:\n  enabled: # why\n  disabled: []\n", []),
        ("plugins:\n  enabled: [] # why\n", []),
        ("plugins:\n  enabled: [a, 'b'] # why\n", ["a", "b"]),
        ("plugins:\n  enabled:\n  - a # why\n  - b\nmodel: m\n", ["a", "b"]),
        ("note: |\n  😀 plugins:\nplugins:\n    enabled:\n        # why\n        - a\n", ["a"]),
        ("key: &key k # why\nplugins:\n  enabled: [a]\n  entries: {a: *key}\n", ["a"]),
    ],
)
def test_the_plugin_is_listed_and_unlisted_and_comments_stay(pulse, text, others):
    HERMES.save(text)
    pulse("install", "hermes")
    assert (enabled(), HERMES.path.read_text().count("# why")) == (["pulse", *others], 1)

    HERMES.path.with_name("config.yaml.pulse-backup").unlink()
    pulse("uninstall", "hermes")
    assert (enabled(), HERMES.path.read_text().count("# why")) == (others, 1)


def test_values_whose_meaning_depends_on_their_spelling_keep_it(pulse):
    own = "a: off\nb: 'off'\nc: 0755\nd: 12:30\ne: '12:30'\nf: 1e3\ng: 2026-01-02\nh: |\n  two\n  lines\n"
    HERMES.save(own := f"{own}long: {'word ' * 2000}end\n")
    pulse("install", "hermes")
    assert HERMES.path.read_text().startswith(own)


@pytest.mark.parametrize(
    "items",
    [
        " [a, pulse] # why",
        " [a, 'pulse', pulse,] # why",
        "\n  # why\n  - a\n  - pulse",
        "\n  - pulse\n  # why\n  - a",
    ],
)
def test_the_plugin_is_unlisted_wherever_it_stands(pulse, items):
    HERMES.save(f"plugins:\n  enabled:{items}\n")
    pulse("uninstall", "hermes")
    assert (enabled(), HERMES.path.read_text().count("# why")) == (["a"], 1)


def test_a_list_that_is_merged_in_is_read(pulse):
    HERMES.save(own := "base: &base {enabled: [pulse]}\nplugins:\n  <<: *base\n")
    pulse("install", "hermes")
    assert (HERMES.path.read_text(), HERMES.findings("broken")) == (own, "")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("key: [secret\nb: 1", "not valid YAML at line 2;"),
        ("key: secret\nkey: secret\n", "a key is repeated at line 2;"),
        ("key: !!bool secret\n", "not valid YAML"),
        ("key: !!int secret\n", "not valid YAML"),
        ("- a", "not a YAML mapping"),
        ("plugins: [a]", "plugins must be a mapping"),
        ("plugins: {enabled: a}", "plugins.enabled must be a list"),
        ("shared: &all [a]\nplugins:\n  enabled: *all\n", "cannot be edited safely"),
        ("plugins:\n  enabled: &all [a]\nother: *all\n", "cannot be edited safely"),
        ("base: &base {plugins: {disabled: [a]}}\n<<: *base\n", "cannot be edited safely"),
    ],
)
def test_settings_that_cannot_be_edited_safely_are_refused_and_never_quoted(pulse, text, cause):
    HERMES.save(text)
    result = pulse("install", "hermes")
    assert result.refused(cause)
    assert "secret" not in result.err
    assert files() == {HERMES.path: text.encode()}
