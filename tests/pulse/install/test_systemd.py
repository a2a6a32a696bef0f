import os
import shutil
import subprocess
import sys

import pytest

from pulse.config import load_config
from pulse.install import systemd, template
from pulse.install.systemd import BEAT, DAEMON, PRESENCE, TIMER, Systemd, Unit
from pulse.presence.bridge import RefusedError
from support.host_settings import OPENCLAW
from support.schedulers import Schedulers, real

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="systemd is Linux's")


@pytest.fixture
def workspace(scratch_home):
    """The usual one, whose units have the plain names."""
    return scratch_home / ".pulse"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.setattr(systemd, "_LINGERING", tmp_path / "no" / "logind")
    return Schedulers(tmp_path / "bin", monkeypatch)


@pytest.fixture
def folder(scratch_home):
    return scratch_home / ".config" / "systemd" / "user"


@pytest.fixture
def verify(tmp_path):
    def run(*units, **env):
        command = [real("systemd-analyze"), "--user", "--recursive-errors=no", "--man=no", "verify", *units]
        env = {**os.environ, "XDG_RUNTIME_DIR": str(tmp_path), **env}
        return subprocess.run(command, env=env, capture_output=True, text=True)

    return run


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if not path.is_dir()}


def unit_of(config, kind):
    return Unit(kind, Systemd(config).suffix)


def found(config):
    return [(finding.level, finding.detail) for finding in Systemd(config).findings()]


@linux_only
def test_systemd_accepts_the_templates_and_would_catch_a_typo(verify, tmp_path):
    units = sorted(template("systemd").iterdir())
    assert [unit.name for unit in units] == sorted([BEAT, DAEMON, PRESENCE, TIMER])
    checked = verify(*units)
    assert (checked.returncode, checked.stderr) == (0, "")

    (tmp_path / BEAT).write_text(template(f"systemd/{BEAT}").read_text().replace("UMask", "UMsak"))
    assert verify(tmp_path / BEAT).returncode != 0


@linux_only
@pytest.mark.parametrize("name", ["two words 100%h", 'it\'s "${HOME}" \\n ; 心情'])
def test_systemd_reads_back_awkward_paths(pulse, verify, folder, tmp_path, monkeypatch, name):
    interpreter = tmp_path / name / "python"
    interpreter.parent.mkdir()
    interpreter.write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    interpreter.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(interpreter))
    config = load_config(tmp_path / name)
    assert pulse("install", "systemd", "--workspace", tmp_path / name).code == 0

    checked = verify(*folder.glob("pulse-*"))
    assert (checked.returncode, checked.stderr) == (0, "")
    assert unit_of(config, BEAT).command() == config.command("beat")
    if "$" not in name:  # The dump shows a command before its variables are expanded, and escapes it anew.
        dump = verify(unit_of(config, BEAT).path, SYSTEMD_LOG_LEVEL="debug").stdout
        assert f'"{interpreter}" -P -m pulse beat --workspace "{tmp_path / name}"' in dump


def test_a_refusal_by_discord_is_not_restarted():
    assert (
        f"\nRestartPreventExitStatus={RefusedError.exit_code}\n"
        in template(f"systemd/{PRESENCE}").read_text()
    )


def test_install_starts_the_timer_and_is_idempotent(pulse, scratch, folder, config):
    assert pulse("install", "systemd").code == 0
    assert scratch.calls() == ["daemon-reload", f"enable --now {TIMER}"]
    assert found(config) == [("ok", f"{TIMER} is active")]
    for kind, word in ((BEAT, "beat"), (DAEMON, "run"), (PRESENCE, "presence")):
        assert unit_of(config, kind).command() == config.command(word)

    before = files(folder)
    assert "up to date" in pulse("install", "systemd").out
    assert scratch.calls() == ["daemon-reload", f"enable --now {TIMER}"]
    assert files(folder) == before


def test_presence_is_started_only_with_a_token_that_it_will_see(pulse, scratch, configure, monkeypatch):
    monkeypatch.setenv("DISCORD_TOKEN", "in.the.shell")
    assert "DISCORD_TOKEN: set in this shell" in pulse("install", "systemd").out
    assert scratch.calls()[-1] == f"enable --now {TIMER}"

    configure(token="in.a.file")
    pulse("install", "systemd")
    assert scratch.calls()[-1] == f"enable --now {TIMER} {PRESENCE}"

    configure(token="in.a.file", presence={"via": "openclaw"})
    pulse("install", "systemd")
    assert scratch.calls()[1:] == [f"disable --now {PRESENCE}", f"enable --now {TIMER}"]


def test_the_daemon_is_kept_once_chosen_and_restarted_when_its_unit_changes(pulse, scratch, folder, config):
    pulse("install", "systemd")
    for change in (["disable", TIMER], ["enable", DAEMON]):
        subprocess.run(["systemctl", "--user", *change], check=True)
    (folder / DAEMON).write_text((folder / DAEMON).read_text().replace(sys.executable, "/gone/python"))
    assert found(config) == [("broken", "its interpreter, /gone/python, is gone")]

    scratch.calls()
    pulse("install", "systemd")
    assert scratch.calls() == ["daemon-reload", f"try-restart {DAEMON}", f"enable --now {DAEMON}"]
    assert found(config) == [("ok", f"{DAEMON} is active")]


def test_uninstall_leaves_other_workspaces_and_other_units(pulse, scratch, folder, tmp_path):
    other = load_config(tmp_path / "other")
    pulse("install", "systemd", "--workspace", other.paths.workspace)
    (folder / "pulseaudio.service").write_text("[Unit]\n")
    assert f"Conflicts={unit_of(other, TIMER).name}\n" in unit_of(other, DAEMON).path.read_text()
    before = files(folder)

    pulse("install", "systemd")
    scratch.calls()
    assert pulse("uninstall", "systemd").code == 0
    assert scratch.calls() == [f"disable --now {TIMER} {BEAT} {DAEMON} {PRESENCE}", "daemon-reload"]
    assert files(folder) == before
    assert "no units" in pulse("uninstall", "systemd").out


def test_a_dry_run_shows_the_units_and_changes_nothing(pulse, scratch, folder, scratch_home):
    assert "-m pulse beat --workspace" in pulse("install", "systemd", "--dry-run").out
    assert (list(scratch_home.iterdir()), scratch.calls()) == ([], [])
    pulse("install", "systemd")
    before, _ = files(folder), scratch.calls()
    assert f"Would remove {folder / TIMER}" in pulse("uninstall", "systemd", "--dry-run").out
    assert (files(folder), scratch.calls()) == (before, [])


def test_a_unit_that_someone_else_wrote_is_neither_replaced_nor_removed(pulse, folder):
    shutil.copytree(template("systemd"), folder)
    before = files(folder)
    assert pulse("install", "systemd").refused(TIMER, "not written by Pulse")
    pulse("uninstall", "systemd")
    assert files(folder) == before


def test_without_a_user_manager_install_fails_plainly_and_can_be_undone(pulse, scratch, folder, config):
    pulse("install", "systemd")
    (scratch.folder / "no-bus").touch()
    result = pulse("install", "systemd")
    assert (result.code, result.err.count("\n")) == (1, 1)
    assert "Failed to connect to bus" in result.err
    assert [level for level, _ in found(config)] == ["warning"]
    assert pulse("uninstall", "systemd").code == 0
    assert files(folder) == {}


def test_units_go_under_xdg_config_home(pulse, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "xdg"))
    pulse("install", "systemd")
    assert (tmp_path / "xdg" / "systemd" / "user" / TIMER).exists()


@pytest.mark.parametrize(
    ("unit", "state", "detail"),
    [(TIMER, "inactive", f"{TIMER} is inactive"), (BEAT, "failed", f"the last run of {BEAT} failed")],
)
def test_a_unit_that_is_not_working_is_found(pulse, scratch, config, unit, state, detail):
    assert found(config) == []
    pulse("install", "systemd")
    (scratch.folder / unit).write_text(f"{state}\n")
    assert found(config) == [("broken", detail)]


def test_a_deleted_unit_is_found(pulse, folder, config):
    pulse("install", "systemd")
    (folder / BEAT).unlink()
    assert found(config) == [("broken", f"{BEAT} is missing")]


def test_an_account_that_does_not_linger_is_warned(pulse, config, tmp_path, monkeypatch):
    monkeypatch.setattr(systemd, "_LINGERING", tmp_path / "linger")
    monkeypatch.setenv("LOGNAME", "tester")
    assert "loginctl enable-linger" in pulse("install", "systemd").out
    (tmp_path / "linger").mkdir()
    (tmp_path / "linger" / "tester").touch()
    assert [level for level, _ in found(config)] == ["ok"]


def test_a_moved_workspace_replaces_and_removes_its_units(pulse, scratch_home, tmp_path):
    folder = scratch_home / ".config/systemd/user"
    pulse("install", "systemd", "--workspace", tmp_path / "old")
    (tmp_path / "old").rename(tmp_path / "new")
    assert f"uninstall systemd --workspace {tmp_path / 'old'}" in pulse("uninstall", "systemd").out
    pulse("install", "systemd", "--workspace", tmp_path / "new")
    (service,) = folder.glob("pulse-heartbeat*.service")
    assert str(tmp_path / "new") in service.read_text()
    (tmp_path / "new").rename(tmp_path / "newer")
    pulse("uninstall", "systemd", "--workspace", tmp_path / "newer")
    assert list(folder.rglob("pulse-*")) == []


def test_no_token_is_asked_for_where_openclaw_shows_the_status(pulse):
    assert "DISCORD_TOKEN" in pulse("install", "systemd").out
    OPENCLAW.save("{channels: {discord: {}}}")
    pulse("install", "openclaw")
    assert "DISCORD_TOKEN" not in pulse("install", "systemd").out
