"""An app may have a `router.py` and a `governor.py` of its own."""

import json
import os
import subprocess
import sys

import pytest

APP = """
import router
from pulse import Sidecar

sidecar = Sidecar()
assert sidecar.message("s", "Show me the basis before changing more files.").routing
assert [sidecar.after_tool("s", "ls", result="a.py").action for _ in range(30)][-1] == "halt"

import governor
print(router.OWNER, governor.OWNER)
"""


@pytest.fixture(params=["its folder", "PYTHONPATH"])
def python(request, tmp_path, workspace):
    app = tmp_path / "app"
    app.mkdir()
    for name in ("router", "governor"):
        (app / f"{name}.py").write_text("print('imported', __name__)\nOWNER = 'app'")
    on_path = request.param == "PYTHONPATH"
    environment = {**os.environ, "PYTHONPATH": str(app)} if on_path else None

    def run(*words, stdin=""):
        ran = subprocess.run(
            [sys.executable, *words],
            input=stdin,
            capture_output=True,
            text=True,
            cwd=tmp_path if on_path else app,
            env=environment,
        )
        assert (ran.returncode, ran.stderr) == (0, "")
        return ran.stdout

    return run


def test_the_sidecar_works_and_the_app_keeps_its_own_modules(python):
    assert python("-c", APP) == "imported router\nimported governor\napp app\n"


def test_the_commands_and_hooks_never_run_the_apps_files(python):
    prompt = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "still broken"}
    assert json.loads(python("-m", "pulse", "route", "--message", "still broken"))["mode"] == "frustrated"
    assert (
        json.loads(python("-m", "pulse", "govern", "step", "--session", "s", "--reward", "1"))["steps"] == 1
    )
    assert "hookSpecificOutput" in json.loads(
        python("-m", "pulse", "hook", "codex", stdin=json.dumps(prompt))
    )
