"""What `pulse install HOST` and the doctor do for every host, in a scratch home."""

import json
import sys

import pytest

from pulse.config import load_config
from pulse.install import installer
from support.host_settings import CLAUDE_CODE, CODEX, HERMES, OPENCLAW, each, files

every_host = each(CLAUDE_CODE, CODEX, OPENCLAW, HERMES)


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
    assert list(installer(host.name, load_config()).findings()) == []
    pulse("install", host.name)
    assert host.path.exists()
    pulse("uninstall", host.name)
    assert files() == {}
    assert "not installed" in pulse("uninstall", host.name).out


@every_host
@pytest.mark.parametrize(
    "text", ['{"a": [', "[1, 2]", '{"hooks": 1, "plugins": 1}', pytest.param("[" * 2000, id="deep")]
)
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


@each(OPENCLAW, HERMES)
def test_install_says_what_to_run_until_a_heartbeat_has(pulse, host):
    assert "pulse install cron" in pulse("install", host.name).out
    pulse("beat")
    assert "pulse install cron" not in pulse("install", host.name).out


@each(OPENCLAW, HERMES)
def test_a_plugin_that_is_switched_off_or_damaged_is_found_and_install_mends_it(pulse, host):
    pulse("install", host.name)
    host.save()
    next(host.path.parent.rglob("pulse.json")).write_text("{")
    assert "is not enabled" in host.findings("broken")
    assert "is missing or damaged" in host.findings("broken")
    pulse("install", host.name)
    assert host.findings("broken") == ""


@each(OPENCLAW, HERMES)
def test_someone_elses_plugin_called_pulse_is_left_alone(pulse, host):
    folder = host.path.parent / ("extensions" if host is OPENCLAW else "plugins") / "pulse"
    folder.mkdir(parents=True)
    (folder / "theirs").write_text("theirs")
    assert pulse("install", host.name).refused("not Pulse's")
    pulse("uninstall", host.name)
    assert list(files().values()) == [b"theirs"]


@each(OPENCLAW, HERMES)
def test_uninstall_removes_a_linked_plugin_and_keeps_what_else_is_behind_the_link(pulse, host, tmp_path):
    pulse("install", host.name)
    link = host.path.parent / ("extensions" if host is OPENCLAW else "plugins") / "pulse"
    dotfiles = link.rename(tmp_path / "dotfiles")
    (dotfiles / "notes.txt").write_text("mine")
    link.symlink_to(dotfiles)

    assert pulse("uninstall", host.name).code == 0

    assert not link.is_symlink()
    assert [path.name for path in dotfiles.iterdir()] == ["notes.txt"]


@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_an_agent_is_refused_for_a_target_that_has_none(pulse, command):
    assert pulse(command, "codex", "--agent", "work").refused("codex has no agents")
    assert files() == {}
