import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from pulse.config import load_config
from pulse.install import template
from pulse.install.cron import Cron
from support.schedulers import Schedulers, real

THEIRS = b"MAILTO=me\n\n# caf\xe9 \x0c\r\n0 3 * * * backup pulse beat # nightly\n"
AWKWARD = ["plain", "two words", "100% sure %d", 'it\'s "$HOME" `id`; #1', "back\\%slash\\\\", "心情"]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    return Schedulers(tmp_path / "bin", monkeypatch)


def run_as_cron(line, home):
    """As Debian's cron does: a bare percent sign ends the command, and a backslash escapes one or itself."""
    command = re.match(r"(?:\\.|[^%\\])*", line.split(maxsplit=5)[5])[0]
    command = re.sub(r"\\([%\\])|(\\.)", lambda found: found[1] or found[2], command)
    env = {"HOME": str(home), "PATH": "/usr/bin:/bin"}
    return subprocess.run(["/bin/sh", "-c", command], env=env, cwd=home, capture_output=True)


@pytest.mark.parametrize("name", AWKWARD)
def test_the_line_runs_a_beat_whatever_the_path(pulse, scratch, tmp_path, scratch_home, name):
    workspace = tmp_path / name
    assert pulse("install", "cron", "--workspace", workspace).code == 0
    (line,) = scratch.table.read_text().splitlines()
    assert line.startswith(f"*/5 * * * * {shlex.quote(sys.executable)} ")

    ran = run_as_cron(line, scratch_home)
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, b"", b"")
    assert (workspace / "pulse_state.json").exists()
    assert (workspace / "pulse.log").read_text().count("\n") == 1
    assert (workspace / "pulse.log").stat().st_mode & 0o777 == 0o600
    assert [finding.level for finding in Cron(load_config(workspace)).findings()] == ["ok"]


@pytest.mark.skipif(not os.path.exists("/etc/debian_version"), reason="elsewhere -n means something else")
def test_debians_crontab_accepts_the_template_and_the_lines(pulse, scratch, tmp_path):
    scratch.table.write_text(template("deploy/crontab").read_text())
    for name in AWKWARD:
        pulse("install", "cron", "--workspace", tmp_path / name)
    check = [real("crontab"), "-n", "-"]  # Checks the syntax, and installs nothing.
    assert subprocess.run(check, input=scratch.table.read_bytes(), capture_output=True).returncode == 0
    assert subprocess.run(check, input=b"*/5 * * true\n", capture_output=True).returncode != 0


def test_install_is_idempotent_and_uninstall_gives_back_the_same_bytes(pulse, scratch):
    scratch.table.write_bytes(THEIRS)
    assert "Added" in pulse("install", "cron").out
    installed = scratch.table.read_bytes()
    assert installed.startswith(THEIRS)
    assert "already" in pulse("install", "cron").out
    assert scratch.table.read_bytes() == installed

    assert "Removed" in pulse("uninstall", "cron").out
    assert "no heartbeat" in pulse("uninstall", "cron").out
    assert scratch.table.read_bytes() == THEIRS


def test_a_last_line_without_a_newline_is_kept_apart(pulse, scratch):
    scratch.table.write_text("@reboot true")
    pulse("install", "cron")
    assert scratch.table.read_text().startswith("@reboot true\n*/5 ")


def test_workspaces_come_and_go_independently(pulse, scratch, tmp_path):
    for name in ("agent", "agent2"):
        pulse("install", "cron", "--workspace", tmp_path / name)
    _, second = scratch.table.read_text().splitlines()
    (tmp_path / "link").symlink_to(tmp_path / "agent")
    pulse("uninstall", "cron", "--workspace", tmp_path / "link")
    assert scratch.table.read_text() == f"{second}\n"


def test_a_dry_run_shows_the_line_and_changes_nothing(pulse, scratch, workspace):
    shown = pulse("install", "cron", "--dry-run").out
    assert not scratch.table.exists()
    assert not workspace.exists()
    pulse("install", "cron")
    line = scratch.table.read_text()
    assert line in shown
    assert line in pulse("uninstall", "cron", "--dry-run").out
    assert scratch.table.read_text() == line


def test_a_lost_interpreter_is_found_and_mended_in_place(pulse, scratch, config):
    pulse("install", "cron")
    line = scratch.table.read_text()
    scratch.table.write_text(line.replace(shlex.quote(sys.executable), "/gone/python") + "@reboot true\n")
    (finding,) = Cron(config).findings()
    assert (finding.level, finding.detail) == ("broken", "its interpreter, /gone/python, is gone")
    assert "Updated" in pulse("install", "cron").out
    assert scratch.table.read_text() == f"{line}@reboot true\n"


@pytest.mark.parametrize(
    ("old", "new", "level", "words"),
    [
        (shlex.quote(sys.executable), "/usr/bin/false", "broken", "cannot import Pulse"),
        (" >> ", " --config /gone.json >> ", "broken", "/gone.json, is gone"),
        (" >> /", " >> /gone/", "broken", "the folder of /gone/"),
        (" -P ", " ' ", "warning", "edited"),
    ],
    ids=["no pulse", "no config", "no log folder", "edited"],
)
def test_a_line_that_cannot_run_is_found(pulse, scratch, config, old, new, level, words):
    pulse("install", "cron")
    scratch.table.write_text(scratch.table.read_text().replace(old, new))
    (finding,) = Cron(config).findings()
    assert finding.level == level
    assert words in finding.detail


def test_a_commented_out_line_is_not_an_install(pulse, scratch, config):
    pulse("install", "cron")
    scratch.table.write_text(f"# {scratch.table.read_text()}")
    assert list(Cron(config).findings()) == []


@pytest.mark.parametrize("argument", ["-l", "-"])
def test_a_crontab_that_fails_is_left_as_it_is(pulse, scratch, argument):
    scratch.table.write_bytes(THEIRS)
    (scratch.folder / f"crontab.fails{argument}").write_text("crontabs/tester: Permission denied\n")
    result = pulse("install", "cron")
    assert (result.code, result.out, result.err.count("\n")) == (1, "", 1)
    assert "Permission denied" in result.err
    assert scratch.table.read_bytes() == THEIRS


@pytest.mark.parametrize(
    ("name", "cause"), [("a\nb", "control character"), ("/".join(["x" * 200] * 3), "longer")]
)
def test_a_path_that_cron_cannot_hold_is_refused(pulse, scratch, tmp_path, name, cause):
    assert pulse("install", "cron", "--workspace", tmp_path / name).refused(cause)
    assert not scratch.table.exists()


def test_without_cron_only_a_real_install_fails(pulse, config, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "no crontab command" in pulse("install", "cron").err
    assert pulse("install", "cron", "--dry-run").code == pulse("uninstall", "cron").code == 0
    assert list(Cron(config).findings()) == []


def test_a_key_in_this_shell_is_warned_of_and_not_copied(pulse, scratch, monkeypatch):
    monkeypatch.setenv("MINIMAX_API_KEY", "sk-secret")
    out = pulse("install", "cron").out
    assert "MINIMAX_API_KEY: set in this shell" in out
    assert "sk-secret" not in out + scratch.table.read_text()


def test_the_line_survives_busybox_which_ends_it_at_any_hash(pulse, scratch, tmp_path, scratch_home):
    pulse("install", "cron", "--workspace", tmp_path / "room #1")
    assert run_as_cron(scratch.table.read_text().partition("#")[0], scratch_home).returncode == 0
    assert (tmp_path / "room #1/pulse_state.json").exists()


@pytest.mark.parametrize(("folder", "warned"), [("Documents/agent", True), ("agent", False)])
def test_a_folder_that_macos_protects_is_warned_of(pulse, scratch_home, monkeypatch, folder, warned):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert (
        "Full Disk Access" in pulse("install", "cron", "--workspace", scratch_home / folder).out
    ) == warned


@pytest.mark.parametrize(
    "line",
    [
        "*/5 * * * * /usr/bin/python3 /path/to/pulse/heartbeat_runner.py",
        "*/5 * * * * cd /opt && pulse beat --workspace=$HOME/.pulse",
        template("deploy/crontab").read_text().splitlines()[-1],
    ],
)
def test_a_hand_made_line_is_not_doubled(pulse, scratch, scratch_home, tmp_path, line):
    scratch.table.write_text(f"{line}\n")
    assert pulse("install", "cron", "--workspace", scratch_home / ".pulse").refused(line, "crontab -e")
    assert scratch.table.read_text() == f"{line}\n"
    assert pulse("install", "cron", "--workspace", tmp_path / "another agent").code == 0


@pytest.mark.parametrize("left_behind", ["nothing", "link", "folder"])
def test_a_moved_workspace_finds_replaces_and_removes_its_line(pulse, scratch, tmp_path, left_behind):
    old, new = tmp_path / "old", tmp_path / "new"
    pulse("install", "cron", "--workspace", old)
    old.rename(new)
    if left_behind == "link":
        old.symlink_to(new)
    elif left_behind == "folder":
        old.mkdir()
    assert [f.level for f in Cron(load_config(new)).findings()] == [
        "ok" if left_behind == "link" else "broken"
    ]
    assert "Would remove" in pulse("uninstall", "cron", "--workspace", new, "--dry-run").out
    pulse("install", "cron", "--workspace", new)
    (line,) = scratch.table.read_text().splitlines()
    assert f"--workspace {new} " in line


def test_a_copied_workspace_leaves_the_originals_line(pulse, scratch, tmp_path):
    pulse("install", "cron", "--workspace", tmp_path / "one")
    shutil.copytree(tmp_path / "one", tmp_path / "two")
    pulse("install", "cron", "--workspace", tmp_path / "two")
    assert len(scratch.table.read_text().splitlines()) == 2


def test_the_line_of_a_workspace_that_is_gone_is_pointed_out(pulse, scratch, tmp_path):
    pulse("install", "cron", "--workspace", tmp_path / "old")
    shutil.rmtree(tmp_path / "old")
    advice = f"uninstall cron --workspace {tmp_path / 'old'}"
    assert advice in pulse("doctor", "--json").out
    assert advice in pulse("uninstall", "cron").out
    pulse(*advice.split())
    assert scratch.table.read_text() == ""
