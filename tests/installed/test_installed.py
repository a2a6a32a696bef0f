"""Pulse as a user gets it: from a wheel or a git URL, in a clean environment, away from the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from pulse.install import TARGETS

pytestmark = [pytest.mark.installed, pytest.mark.timeout(900)]

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module", params=["wheel", "git"])
def programs(request, tmp_path_factory):
    """The environment's `bin`. A git URL installs what is committed."""
    folder = tmp_path_factory.mktemp("installed here")
    source = f"git+{ROOT.as_uri()}"
    if request.param == "wheel":
        # Built by way of the source distribution, so that is checked too.
        subprocess.run(
            [sys.executable, "-m", "uv", "build", "--quiet", "--out-dir", folder, ROOT], check=True
        )
        [source] = folder.glob("*.whl")
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    subprocess.run([folder / "venv/bin/python", "-m", "pip", "install", "--quiet", source], check=True)
    return folder / "venv/bin"


@pytest.fixture
def run(programs, scratch_home, tmp_path):
    def command(program, *words, stdin="", code=0):
        environment = {"HOME": str(scratch_home), "PATH": f"{os.defpath}:/usr/sbin:/sbin"}
        ran = subprocess.run(
            [programs / program, *words],
            input=stdin,
            capture_output=True,
            text=True,
            cwd=tmp_path,
            env=environment,
        )
        assert ran.returncode == code, ran.stderr
        return ran.stdout + ran.stderr

    return command


def test_the_main_job(run, programs, scratch_home):
    [package] = programs.parent.glob("lib/*/site-packages/pulse")
    run("pulse", "init", "--preset", "cheerful")
    run("python", package / "buffer_message.py", "user", "you are a useless idiot")
    assert json.loads(run("python", package / "heartbeat_runner.py", "--json"))["nastiness"] >= 4
    assert "sunny" in (scratch_home / ".pulse/mood_injection.md").read_text()
    assert "agreeableness" in run("pulse", "status")


def test_the_encoder_comes_along_and_needs_no_network_or_torch(run, programs, scratch_home):
    [packages] = programs.parent.glob("lib/*/site-packages")
    assert 0 < sum(path.stat().st_size for path in packages.glob("pulse/**/*.onnx")) <= 50_000_000
    assert not (packages / "torch").exists()
    event = json.dumps({"event": "message", "session": "s", "text": "my dog died and I can't stop crying"})
    hook = (programs / "pulse", "hook", "generic", "--serve")
    assert "gently" in run(ROOT / "tests/real_hosts/loopback-only.sh", *hook, stdin=event)
    assert [path.name for path in scratch_home.iterdir()] == [".pulse"]


def test_an_apps_own_router_and_governor_are_left_alone(run, tmp_path):
    for name in ("router", "governor"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the app was run')")
    assert "frustrated" in run("python", "-m", "pulse", "route", "--message", "still broken")
    assert '"go"' in run("python", "-m", "pulse", "govern", "status", "--session", "s")


def test_the_other_parts_have_their_data(run, tmp_path):
    assert json.loads(run("python", "-m", "router", "host", "--message", "还是不行"))["mode"] == "frustrated"
    loop = json.dumps({"id": "a", "steps": [{"tool": "ls", "args": "", "result": ""}] * 50})
    (tmp_path / "runs.jsonl").write_text(loop)
    assert json.loads(run("python", "-m", "governor", "replay", "runs.jsonl"))["halted_at"] < 50
    run("pulse", "dashboard", "--output", "page.html")
    assert "<script" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize("target", TARGETS)
def test_every_install_has_a_dry_run(run, scratch_home, target):
    told = run("pulse", "install", target, "--dry-run")
    assert "would" in told.lower()
    assert str(ROOT) not in told
    assert list(scratch_home.iterdir()) == []
