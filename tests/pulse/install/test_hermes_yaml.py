import pytest
from ruamel.yaml import YAML

from pulse.install.hermes_yaml import add_plugin, plugins, remove_plugin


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
def test_a_plugin_is_added_and_removed_and_comments_stay(text, others):
    added = add_plugin(text, "enabled", "pulse")
    removed = remove_plugin(added, "enabled", "pulse")

    assert YAML().load(added)["plugins"]["enabled"] == ["pulse", *others]
    assert add_plugin(added, "enabled", "pulse") == added
    assert YAML().load(removed)["plugins"]["enabled"] == others
    assert added.count("# why") == removed.count("# why") == 1


def test_every_other_line_keeps_its_spelling_and_the_last_of_a_repeated_key_is_edited():
    before = "# top\n---\non:   True\nnone: ~\nlist:\n- a\nplugins: {enabled: [old]}\nplugins:\n  enabled:"
    after = "\n\n# next\nmodel: one\nmodel:    two\n"
    assert add_plugin(f"{before} [a]{after}", "enabled", "pulse") == f"{before} [pulse, a]{after}"


@pytest.mark.parametrize("items", ["[a, pulse]", "[a, 'pulse', pulse,]", "\n  - a\n  - pulse"])
def test_a_plugin_is_removed_wherever_it_stands(items):
    removed = remove_plugin(f"plugins:\n  enabled: {items}", "enabled", "pulse")
    assert YAML().load(removed) == {"plugins": {"enabled": ["a"]}}


def test_a_comment_below_a_removed_plugin_stays():
    text = "plugins:\n  enabled:\n    - pulse\n    # why\n    - a\n"
    assert "# why" in remove_plugin(text, "enabled", "pulse")


def test_a_list_that_is_merged_in_is_read():
    assert plugins("base: &base {enabled: [pulse]}\nplugins:\n  <<: *base\n", "enabled") == ["pulse"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("key: [secret\nb: 1", "not valid YAML at line 2$"),
        ("- a", "not a YAML mapping"),
        ("plugins: [a]", "plugins.enabled must be a list"),
        ("plugins: {enabled: a}", "plugins.enabled must be a list"),
        ("shared: &all [a]\nplugins:\n  enabled: *all\n", "cannot be edited safely"),
        ("plugins:\n  enabled: &all [a]\nother: *all\n", "cannot be edited safely"),
        ("base: &base {plugins: {disabled: [a]}}\n<<: *base\n", "cannot be edited safely"),
    ],
)
def test_text_that_cannot_be_edited_safely_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        add_plugin(text, "enabled", "pulse")
