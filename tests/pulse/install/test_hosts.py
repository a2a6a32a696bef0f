"""`pulse install HOST`, and what doctor finds, in a scratch home where no host is installed."""

import json
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from pulse.config import load_config
from pulse.install import installer, json_text


class Host(NamedTuple):
    name: str
    variable: str
    file: str
    own: str

    @property
    def path(self):
        return Path.home() / self.file

    def save(self, text=None, encoding="utf-8"):
        self.path.parent.mkdir(exist_ok=True)
        self.path.write_bytes((self.own if text is None else text).encode(encoding))

    def findings(self, level):
        found = installer(self.name).findings(load_config())
        return " ".join(f"{f.detail}; {f.fix}" for f in found if f.level == level)


OWN_HOOKS = """{
    "env": {"KEY": "sk-secret"},
    "hooks": {
        "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "check-pulse.sh"}]}],
        "Stop": []
    }
}
"""
OWN_JSON5 = """// mine
{
  gateway: { auth: { token: 'sk-secret' } },
  channels: { discord: { enabled: true } },
  plugins: {
    allow: ['discord'], // only these
    entries: {},
  },
}
"""
CLAUDE_CODE = Host("claude-code", "CLAUDE_CONFIG_DIR", ".claude/settings.json", OWN_HOOKS)
CODEX = Host("codex", "CODEX_HOME", ".codex/hooks.json", OWN_HOOKS)
OPENCLAW = Host("openclaw", "OPENCLAW_STATE_DIR", ".openclaw/openclaw.json", OWN_JSON5)
HERMES = Host("hermes", "HERMES_HOME", ".hermes/config.yaml", "# mine\nmodel:\n  api_key: sk-secret # ours\n")


def each(*hosts):
    return pytest.mark.parametrize("host", hosts, ids=lambda host: host.name)


every_host = each(CLAUDE_CODE, CODEX, OPENCLAW, HERMES)


def files():
    return {path: path.read_bytes() for path in Path.home().rglob("*") if path.is_file()}


def commands(host):
    events = json.loads(host.path.read_text())["hooks"]
    return {name: [hook["command"] for group in events[name] for hook in group["hooks"]] for name in events}


@every_host
def test_install_keeps_a_private_backup_and_a_second_changes_nothing(pulse, host):
    host.save()
    assert pulse("install", host.name).code == 0
    installed = files()
    backup = host.path.with_name(f"{host.path.name}.pulse-backup")

    assert "already installed" in pulse("install", host.name).out
    assert files() == installed
    assert (backup.read_text(), backup.stat().st_mode & 0o777) == (host.own, 0o600)
    assert "sk-secret" in host.path.read_text()
    assert host.findings("broken") == ""


@every_host
def test_a_dry_run_changes_nothing_and_shows_no_key(pulse, host, workspace):
    host.save()
    for command in ("install", "uninstall"):
        before = files()
        said = pulse(command, host.name, "--dry-run").out
        assert f"Would write {host.path}" in said
        assert "sk-secret" not in said
        assert files() == before
        assert not workspace.exists()
        pulse("install", host.name)


@every_host
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_uninstall_gives_back_the_very_file(pulse, host, line_end):
    host.save(host.own.replace("\n", line_end))
    before = files()
    pulse("install", host.name)
    pulse("uninstall", host.name)
    assert {path: data for path, data in files().items() if "backup" not in path.name} == before


@every_host
def test_uninstall_keeps_what_was_changed_since(pulse, host):
    host.save()
    pulse("install", host.name)
    host.save(host.path.read_text().replace("sk-secret", "sk-newer"))
    pulse("uninstall", host.name)
    assert "sk-newer" in host.path.read_text()
    assert "pulse" not in host.path.read_text().replace("check-pulse.sh", "")


@every_host
def test_an_empty_home_is_empty_again_after_uninstall(pulse, host):
    assert list(installer(host.name).findings(load_config())) == []
    pulse("install", host.name)
    assert host.path.exists()
    pulse("uninstall", host.name)
    assert files() == {}
    assert "not installed" in pulse("uninstall", host.name).out


@every_host
@pytest.mark.parametrize("text", ['{"a": [', "[1, 2]", '{"hooks": 1, "plugins": 1}'])
def test_a_file_that_cannot_be_followed_is_refused_and_nothing_is_written(pulse, host, text):
    host.save(text)
    before = files()
    assert pulse("install", host.name).refused(str(host.path))
    assert files() == before


@every_host
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_gives_the_same_settings(pulse, host, encoding):
    host.save()
    pulse("install", host.name)
    clean = host.path.read_text()
    host.save(encoding=encoding)
    pulse("install", host.name)
    assert host.path.read_text() == clean


@every_host
def test_a_linked_file_stays_linked_and_keeps_its_mode(pulse, host, tmp_path):
    host.save()
    real = host.path.rename(tmp_path / "dotfile")
    real.chmod(0o640)
    host.path.symlink_to(real)
    pulse("install", host.name)
    assert host.path.is_symlink()
    assert ("pulse" in real.read_text(), real.stat().st_mode & 0o777) == (True, 0o640)


@every_host
def test_the_hosts_own_variable_says_where_it_lives(pulse, host, monkeypatch, tmp_path):
    monkeypatch.setenv(host.variable, str(tmp_path / "elsewhere"))
    pulse("install", host.name)
    assert (tmp_path / "elsewhere" / host.path.name).exists()
    assert files() == {}


@every_host
def test_doctor_finds_an_interpreter_that_has_gone_and_install_mends_it(pulse, host, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", "/gone/python")
        pulse("install", host.name)
    assert "/gone/python" in host.findings("broken")
    pulse("install", host.name)
    assert host.findings("broken") == ""
    assert b"/gone/python" not in b"".join(
        data for path, data in files().items() if "backup" not in path.name
    )


@every_host
def test_doctor_tells_of_a_silent_host(pulse, host):
    pulse("install", host.name)
    assert "not sent a message yet" in host.findings("warning")
    event = {"event": "message", "hook_event_name": "UserPromptSubmit", "text": "hi", "prompt": "hi"}
    pulse("hook", host.name, stdin=json.dumps({**event, "session": "s", "session_id": "s"}))
    assert ("last heard from" in host.findings("ok"), host.findings("warning")) == (True, "")


@every_host
def test_doctor_finds_that_the_hooks_config_file_has_gone(pulse, host, tmp_path):
    file = tmp_path / "elsewhere.json"
    file.write_text("{}")
    pulse("install", host.name, "--config", file)
    file.unlink()
    assert f"{file}, is gone" in host.findings("broken")


@every_host
@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_taking_a_host_from_another_workspace_is_told(pulse, host, tmp_path, command):
    other = tmp_path / "other agent"
    assert "another workspace" not in pulse("install", host.name, "--workspace", other).out
    assert f"another workspace, {other}" in host.findings("warning")
    assert f"another workspace, {other}" in pulse(command, host.name).out


@every_host
def test_a_link_to_the_workspace_is_not_another_workspace(pulse, host, workspace, tmp_path):
    workspace.mkdir(exist_ok=True)
    (tmp_path / "link").symlink_to(workspace)
    pulse("install", host.name, "--workspace", tmp_path / "link")
    assert "another workspace" not in host.findings("warning")


@each(CLAUDE_CODE, CODEX)
def test_a_hook_that_an_edit_has_broken_is_found_and_mended(pulse, host):
    pulse("install", host.name)
    host.save(host.path.read_text().replace("|| true", "'"))
    assert f"pulse install {host.name}" in host.findings("broken")
    pulse("install", host.name)
    assert host.findings("broken") == ""


@each(OPENCLAW, HERMES)
def test_install_says_what_to_run_until_a_heartbeat_has(pulse, host):
    assert "pulse install cron" in pulse("install", host.name).out
    pulse("beat")
    assert "pulse install cron" not in pulse("install", host.name).out


@each(CLAUDE_CODE, CODEX)
def test_the_installed_command_works_from_any_folder_with_no_environment(pulse, host, tmp_path):
    odd = tmp_path / "it's a $pace"
    pulse("install", host.name, "--workspace", odd)
    (tmp_path / "router.py").write_text("raise SystemExit(2)")
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "Show me the basis first."}
    (command,) = commands(host)["UserPromptSubmit"]

    out = subprocess.check_output(command, shell=True, input=json.dumps(event).encode(), cwd=tmp_path, env={})

    assert b"additionalContext" in out
    assert (odd / "hosts").is_dir()


@each(CLAUDE_CODE, CODEX)
def test_the_installed_command_exits_0_when_pulse_has_gone(pulse, host, monkeypatch):
    monkeypatch.setattr(sys, "executable", "/gone/python")
    pulse("install", host.name)
    done = subprocess.run(commands(host)["PreToolUse"][0], shell=True, input=b"{}", capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


@each(CLAUDE_CODE, CODEX)
def test_the_users_own_hooks_come_first_and_only_claude_code_has_a_failure_event(pulse, host):
    host.save()
    pulse("install", host.name)
    assert commands(host)["PreToolUse"][0] == "check-pulse.sh"
    assert ("PostToolUseFailure" in commands(host)) == (host is CLAUDE_CODE)


def test_uninstall_leaves_a_hook_that_the_user_put_beside_ours(pulse):
    pulse("install", "codex")
    CODEX.save(json_text.append(CODEX.path.read_text(), ("hooks", "Stop", 0, "hooks"), {"command": "mine"}))
    pulse("uninstall", "codex")
    assert commands(CODEX) == {"Stop": ["mine"]}


@each(OPENCLAW, HERMES)
def test_someone_elses_plugin_called_pulse_is_left_alone(pulse, host):
    folder = host.path.parent / ("extensions" if host is OPENCLAW else "plugins") / "pulse"
    folder.mkdir(parents=True)
    (folder / "theirs").write_text("theirs")
    assert pulse("install", host.name).refused("not Pulse's")
    pulse("uninstall", host.name)
    assert list(files().values()) == [b"theirs"]


def test_hermes_is_installed_in_its_active_profile_and_taken_off_the_disabled_list(pulse):
    profile = HERMES.path.parent / "profiles/work"
    profile.mkdir(parents=True)
    (HERMES.path.parent / "active_profile").write_text("work\n")
    (profile / "config.yaml").write_text("plugins:\n  disabled: [pulse]\n")
    pulse("install", "hermes")
    assert (profile / "config.yaml").read_text() == "plugins:\n  enabled: [pulse]\n  disabled: []\n"
    assert (profile / "plugins/pulse/plugin.yaml").exists()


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
