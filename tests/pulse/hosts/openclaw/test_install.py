"""`pulse install openclaw`."""

from pathlib import Path

import pytest

from pulse.install import json_text
from support.host_settings import OPENCLAW


def openclaw_settings():
    return json_text.parse(OPENCLAW.path.read_text())


def test_openclaw_is_granted_conversation_access_and_the_owner_is_told(pulse):
    OPENCLAW.save()
    assert "conversation access" in pulse("install", "openclaw").out
    plugins = openclaw_settings()["plugins"]
    assert plugins["entries"]["pulse"] == {"enabled": True, "hooks": {"allowConversationAccess": True}}
    assert plugins["allow"] == ["discord", "pulse"]
    assert "{pulse}" not in (Path(plugins["load"]["paths"][0]) / "skills/pulse/SKILL.md").read_text()

    OPENCLAW.save(OPENCLAW.path.read_text().replace('Access": true', 'Access": false'))
    assert "conversation access" in OPENCLAW.findings("broken")


@pytest.mark.parametrize(("text", "allow"), [("{}", None), ("{plugins: {allow: ['pulse']}}", ["pulse"])])
def test_an_allow_list_is_neither_begun_nor_ended(pulse, text, allow):
    OPENCLAW.save(text)
    for command in ("install", "uninstall"):
        pulse(command, "openclaw")
        assert json_text.lookup(openclaw_settings(), "plugins", "allow") == allow


def test_an_allow_list_in_an_included_file_is_added_to(pulse):
    OPENCLAW.save("{plugins: {$include: './plugins.json5'}}")
    OPENCLAW.path.with_name("plugins.json5").write_text("{allow: ['discord']}")
    pulse("install", "openclaw")
    assert openclaw_settings()["plugins"]["allow"] == ["pulse"]
    assert "already installed" in pulse("install", "openclaw").out


def test_openclaws_config_may_lie_apart_from_its_state(pulse, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENCLAW_CONFIG_PATH", str(tmp_path / "other.json"))
    pulse("install", "openclaw")
    assert ".openclaw/extensions/pulse" in (tmp_path / "other.json").read_text()
    assert not OPENCLAW.path.exists()


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("{agents: {default: {preamble: 'mood_injection.md'}}}", "remove agents.default from"),
        ("{agents: {defaults: {preamble: 'mood_injection.md'}}}", "remove agents.defaults.preamble from"),
        ("{agents: {list: [{preamble: ''}]}}", "remove agents.list.0.preamble from"),
    ],
)
def test_the_preamble_key_is_spotted_before_and_during_install(pulse, text, fix):
    OPENCLAW.save(text)
    assert fix in OPENCLAW.findings("broken")
    assert fix in pulse("install", "openclaw").out


@pytest.mark.parametrize("text", ["{plugins: {enabled: false}}", "{plugins: {deny: ['pulse']}}"])
def test_the_owners_own_ban_on_plugins_is_reported_and_kept(pulse, text):
    OPENCLAW.save(text)
    assert "Warning: plugins." in pulse("install", "openclaw").out
    assert "plugins." in OPENCLAW.findings("broken")


def test_the_presence_action_is_granted_only_while_presence_goes_through_openclaw(pulse, configure):
    def is_granted():
        return json_text.lookup(openclaw_settings(), "channels", "discord", "actions", "presence")

    OPENCLAW.save()
    pulse("install", "openclaw")
    configure(presence={"via": "openclaw"})
    assert not is_granted()
    assert "presence" in OPENCLAW.findings("broken")

    assert "actions.presence" in pulse("install", "openclaw").out
    assert (is_granted(), OPENCLAW.findings("broken")) == (True, "")

    configure()
    pulse("install", "openclaw")
    assert not is_granted()


def test_a_presence_action_that_the_owner_had_granted_outlasts_uninstall(pulse, configure):
    OPENCLAW.save(own := "{channels: {discord: {actions: {presence: true}}}}")
    configure(presence={"via": "openclaw"})
    pulse("install", "openclaw")
    pulse("uninstall", "openclaw")
    assert OPENCLAW.path.read_text() == own
