"""`pulse install openclaw`."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest

from pulse.base.validate import lookup
from pulse.install import json5
from support.host_settings import OPENCLAW, files


def openclaw_settings():
    return json5.parse(OPENCLAW.path.read_text())


def test_openclaw_is_granted_conversation_access_and_the_owner_is_told(pulse):
    OPENCLAW.save()
    assert "conversation access" in pulse("install", "openclaw").out
    plugins = openclaw_settings()["plugins"]
    assert plugins["entries"]["pulse"] == {"enabled": True, "hooks": {"allowConversationAccess": True}}
    assert plugins["allow"] == ["discord", "pulse"]
    assert (Path(plugins["load"]["paths"][0]) / "index.js").exists()

    OPENCLAW.save(OPENCLAW.path.read_text().replace('Access": true', 'Access": false'))
    assert "conversation access" in OPENCLAW.findings("broken")


@pytest.mark.parametrize(("text", "allow"), [("{}", None), ("{plugins: {allow: ['pulse']}}", ["pulse"])])
def test_an_allow_list_is_neither_begun_nor_ended(pulse, text, allow):
    OPENCLAW.save(text)
    for command in ("install", "uninstall"):
        pulse(command, "openclaw")
        assert lookup(openclaw_settings(), "plugins", "allow") == allow


def test_an_allow_list_in_an_included_file_is_added_to(pulse):
    OPENCLAW.save("{plugins: {$include: './plugins.json5'}}")
    OPENCLAW.path.with_name("plugins.json5").write_text("{allow: ['discord']}")
    pulse("install", "openclaw")
    assert openclaw_settings()["plugins"]["allow"] == ["pulse"]
    assert "already installed" in pulse("install", "openclaw").out


def test_a_file_that_includes_itself_is_refused(pulse):
    OPENCLAW.save("{$include: ['openclaw.json', 'openclaw.json']}")
    assert pulse("install", "openclaw").refused(str(OPENCLAW.path), "nested too deeply")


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
        return lookup(openclaw_settings(), "channels", "discord", "actions", "presence")

    OPENCLAW.save()
    configure(token="of.its.own")
    pulse("install", "openclaw")
    configure(presence={"via": "openclaw"})
    assert not is_granted()
    assert "presence" in OPENCLAW.findings("broken")

    assert "actions.presence" in pulse("install", "openclaw").out
    assert (is_granted(), OPENCLAW.findings("broken")) == (True, "")

    configure(token="of.its.own")
    pulse("install", "openclaw")
    assert not is_granted()


def presence_line(pulse):
    return " ".join(re.search(r"(?ms)^\w+ +presence .*?(?=^\w|\Z)", pulse("doctor").out)[0].split())


def test_without_a_token_of_pulses_the_plugin_shows_the_status_once_openclaw_is_on_discord(pulse):
    OPENCLAW.save("{}")
    pulse("install", "openclaw")
    OPENCLAW.save(json5.put(OPENCLAW.path.read_text(), ("channels", "discord", "enabled"), True))
    assert re.match("warning .*pulse install openclaw", presence_line(pulse))

    assert "actions.presence" in pulse("install", "openclaw").out
    assert presence_line(pulse) == "ok presence left to OpenClaw's plugin"


@pytest.mark.parametrize("own", ["activity: 'Chess'", "actions: {presence: false}"])
def test_a_status_that_the_owner_chose_in_openclaw_is_left_alone(pulse, own):
    OPENCLAW.save("{channels: {discord: {" + own + "}}}")
    assert "actions.presence" not in pulse("install", "openclaw").out
    assert "off, as OpenClaw has channels.discord.act" in presence_line(pulse)


def test_a_presence_action_that_the_owner_had_granted_outlasts_uninstall(pulse, configure):
    OPENCLAW.save(own := "{channels: {discord: {actions: {presence: true}}}}")
    configure(presence={"via": "openclaw"})
    pulse("install", "openclaw")
    pulse("uninstall", "openclaw")
    assert OPENCLAW.path.read_text() == own


def test_the_skill_gives_the_agent_no_command_to_run(pulse):
    pulse("install", "openclaw")
    skill = (OPENCLAW.path.parent / "extensions/pulse/skills/pulse/SKILL.md").read_text()
    assert re.findall("`([^`]*)`", skill) == ["/mood", "/pulse"]


TWO_AGENTS = "{agents: {entries: {main: {}, poet: {}}}, channels: {discord: {}}}"


def served():
    """The name of each agent's workspace, as the plugin finds it."""
    receipt = json.loads((OPENCLAW.path.parent / "extensions/pulse/pulse.json").read_text())
    entries = {"*": receipt, **receipt.get("agents", {})}
    return {agent: Path(entry["command"][-1]).name for agent, entry in entries.items() if entry["command"]}


@pytest.fixture
def for_poet(pulse, tmp_path):
    OPENCLAW.save(TWO_AGENTS)
    return lambda *words: pulse(*words, "openclaw", "--agent", "Poet", "--workspace", tmp_path / "verse")


def test_an_agent_keeps_its_own_workspace_through_other_installs(pulse, for_poet):
    assert "Agent poet gets" in for_poet("install").out
    assert served() == {"poet": "verse"}
    assert "another workspace" not in pulse("install", "openclaw").out
    assert served() == {"*": "workspace", "poet": "verse"}
    assert "already installed" in for_poet("install").out


def test_uninstalling_an_agent_returns_it_to_the_shared_workspace(pulse, for_poet):
    pulse("install", "openclaw")
    for_poet("install")
    before = files()
    assert "would no longer use" in for_poet("uninstall", "--dry-run").out
    assert files() == before

    assert "back to the shared one" in for_poet("uninstall").out
    assert served() == {"*": "workspace"}
    assert "no workspace of its own" in for_poet("uninstall").out


@pytest.mark.parametrize("flags", [(), ("--agent", "poet")])
def test_uninstalling_the_last_agent_gives_back_the_very_file(pulse, for_poet, flags):
    for_poet("install")
    assert "Agent poet no longer uses" in pulse("uninstall", "openclaw", *flags).out
    assert OPENCLAW.path.read_text() == TWO_AGENTS
    assert not (OPENCLAW.path.parent / "extensions/pulse").exists()


@pytest.mark.parametrize(
    ("text", "known"),
    [(TWO_AGENTS, "main, poet"), ("{agents: {list: [{id: 'Work'}]}}", "work"), ("{}", "main")],
)
@pytest.mark.parametrize("agent", ["peot", ""])
def test_an_unknown_agent_is_refused_with_those_there_are(pulse, text, known, agent):
    OPENCLAW.save(text)
    before = files()
    assert pulse("install", "openclaw", "--agent", agent).refused(repr(agent), f"it has {known}")
    assert files() == before


def test_the_doctor_checks_an_agents_own_command(pulse, for_poet, monkeypatch, tmp_path):
    pulse("install", "openclaw")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", "/gone/python")
        for_poet("install")
    assert f"agent poet has the workspace {tmp_path / 'verse'}" in OPENCLAW.findings("ok")

    monkeypatch.setenv("PULSE_WORKSPACE", str(tmp_path / "verse"))
    assert "/gone/python, is gone; run `pulse install openclaw --agent poet`" in OPENCLAW.findings("broken")


def test_the_doctor_tells_of_an_agent_that_has_gone(for_poet):
    for_poet("install")
    OPENCLAW.save(OPENCLAW.path.read_text().replace("poet: {}", "bard: {}"))
    assert "pulse uninstall openclaw --agent poet" in OPENCLAW.findings("warning")


def test_the_latest_workspace_to_ask_for_the_presence_has_it(pulse, for_poet, configure, workspace, tmp_path):
    configure(presence={"via": "openclaw"})
    shutil.copytree(workspace, tmp_path / "verse")
    pulse("install", "openclaw")

    assert f"presence was that of {workspace}" in for_poet("install").out

    assert "presence" in OPENCLAW.findings("broken")
    for_poet("uninstall")
    assert lookup(openclaw_settings(), "channels", "discord", "actions") is None


def test_overhearing_that_openclaw_has_switched_off_is_reported(pulse, configure):
    OPENCLAW.save("{hooks: {internal: {enabled: false}}}")
    assert "overheard" not in pulse("install", "openclaw").out
    configure(hosts={"openclaw": {"overhear": True}})
    assert "not overheard" in OPENCLAW.findings("warning")
