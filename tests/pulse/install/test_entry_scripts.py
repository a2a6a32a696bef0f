"""The scripts as a hand-made set-up runs them: by path, with another Python, and a config beside them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import filelock
import pytest

import pulse as package
from pulse import entry_scripts

SCRIPTS = {"heartbeat_runner.py": [], "buffer_message.py": ["user", "hi"], "presence_bridge.py": []}


def without_packages(script, *words, but=""):
    """`but` is a folder whose packages are there all the same."""
    command = [sys.executable, "-S", Path(package.__file__).with_name(script), *words]
    return subprocess.run(command, capture_output=True, text=True, env={**os.environ, "PYTHONPATH": str(but)})


@pytest.mark.parametrize("script", ["heartbeat_runner.py", "presence_bridge.py"])
def test_a_missing_package_gets_one_line_with_the_fix(configure, workspace, script):
    configure()
    (workspace / ".env").write_text("DISCORD_TOKEN=made-up\n")
    ran = without_packages(script)
    assert (ran.returncode, ran.stderr.count("\n")) == (1, 1)
    assert all(words in ran.stderr for words in (sys.executable, "lacks the package", "pip install"))


def test_buffering_needs_no_package_and_an_idle_beat_no_encoder(workspace, tmp_path):
    (packages := tmp_path / "packages").mkdir()
    (packages / "filelock").symlink_to(Path(filelock.__file__).parent)
    assert without_packages("heartbeat_runner.py", but=packages).returncode == 0
    assert without_packages("buffer_message.py", "user", "hi").returncode == 0
    ran = without_packages("heartbeat_runner.py", but=packages)
    assert (ran.returncode, ran.stderr.count("\n"), "encoder" in ran.stderr) == (1, 1, True)


def test_an_old_python_is_named(monkeypatch, capsys):
    monkeypatch.setattr(sys, "version_info", (3, 9, 6))
    assert entry_scripts.run("beat", []) == 1
    assert "older than Python 3.11" in capsys.readouterr().err


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("copy") / "pulse"
    shutil.copytree(Path(package.__file__).parent, folder, ignore=shutil.ignore_patterns("*.onnx"))
    (folder / "config.json").write_text('{"preset": "stoic"}')
    return folder


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_config_beside_the_scripts_is_not_ignored_in_silence(copy, workspace, script):
    def warnings(*flags):
        ran = subprocess.run([sys.executable, copy / script, *SCRIPTS[script], *flags], capture_output=True)
        return [line for line in ran.stderr.decode().splitlines() if "is not read" in line]

    [line] = warnings()
    assert str(copy / "config.json") in line
    assert str(workspace / "config.json") in line
    assert warnings("--config", copy / "config.json") == []
