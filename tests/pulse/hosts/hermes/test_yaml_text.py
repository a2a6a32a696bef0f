import pytest
import yaml

from pulse.hosts.hermes import yaml_text

WHERE = ("plugins", "enabled", "pulse")


@pytest.mark.parametrize(
    "text",
    [
        "# why\n",
        "model: é # why",
        "---\n# why\n",
        "  model: m # why\n",
        "{model: m} # why\n",
        "plugins: # why\nmodel: m\n",
        "plugins: null # why\n",
        "plugins: {} # why\n",
        "plugins:\n  # why\n  disabled: []\n",
        "plugins:\n  enabled: # why\n  disabled: []\n",
        "plugins:\n  enabled: [] # why\n",
        "plugins:\n  enabled: [a, 'b'] # why\n",
        "plugins:\n  enabled:\n  - a # why\n  - b\nmodel: m\n",
        "note: |\n  😀 plugins:\nplugins:\n    enabled:\n        # why\n        - a\n",
    ],
)
def test_a_word_is_added_and_removed_and_all_else_stays(text):
    others = yaml_text.listed(text, "plugins", "enabled")
    added = yaml_text.add(text, *WHERE)
    removed = yaml_text.discard(added, *WHERE)

    assert yaml.safe_load(added)["plugins"]["enabled"] == ["pulse", *others]
    assert yaml_text.add(added, *WHERE) == added
    assert yaml_text.listed(removed, "plugins", "enabled") == others
    assert "# why" in removed


@pytest.mark.parametrize("items", ["[a, pulse]", "[a, 'pulse', pulse,]", "\n  - a\n  - pulse"])
def test_a_word_is_removed_wherever_it_stands(items):
    assert yaml.safe_load(yaml_text.discard(f"plugins:\n  enabled: {items}", *WHERE)) == {
        "plugins": {"enabled": ["a"]}
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("key: [secret\nb: 1", "not valid YAML at line 2$"),
        ("- a", "not a YAML mapping"),
        ("plugins: [a]", "plugins.enabled must be a list"),
        ("plugins: {enabled: a}", "plugins.enabled must be a list"),
        ("shared: &all [a]\nplugins:\n  enabled: *all\n", "cannot be edited safely"),
    ],
)
def test_text_that_cannot_be_edited_safely_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        yaml_text.add(text, *WHERE)
