"""The hooks that 0.1.0 installed in Claude Code and Codex. `hooks-0.1.0/` holds what it wrote."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from support.host_settings import CLAUDE_CODE, CODEX, each

pytestmark = each(CLAUDE_CODE, CODEX)


@pytest.fixture(autouse=True)
def released(host, workspace):
    text = (Path(__file__).parent / "hooks-0.1.0" / f"{host.name}.json").read_text()
    host.save(text.replace("/PYTHON", shlex.quote(sys.executable)).replace("/WORKSPACE", str(workspace)))


def fire(host, name, **fields):
    ((hook,),) = [group["hooks"] for group in json.loads(host.path.read_text())["hooks"][name]]
    event = json.dumps({"hook_event_name": name, "session_id": "s", **fields})
    return subprocess.check_output(hook["command"], shell=True, input=event, text=True, env={})


def test_they_guide_warn_and_halt_with_no_new_install(host):
    assert "additionalContext" in fire(host, "UserPromptSubmit", prompt="Do not touch the migrations.")
    call = {"tool_name": "Bash", "tool_input": {"command": "ls"}}
    assert fire(host, "PreToolUse", **call) == ""
    assert any("Warning" in fire(host, "PostToolUse", **call, tool_response="a.py") for _ in range(15))
    assert any("is halted" in fire(host, "PostToolUse", **call, tool_response="a.py") for _ in range(15))
    assert '"deny"' in fire(host, "PreToolUse", **call)
    fire(host, "UserPromptSubmit", prompt="Try another way.")
    assert fire(host, "PreToolUse", **call) == ""


def test_the_doctor_only_suggests_a_new_install(host):
    assert host.findings("broken") == ""
    assert f"pulse install {host.name}" in host.findings("warning")


def test_a_new_install_upgrades_them_in_place(pulse, host):
    pulse("install", host.name)
    upgraded = json.loads(host.path.read_text())
    assert "pulse install" not in host.findings("warning")
    host.path.unlink()
    pulse("install", host.name)
    assert upgraded == json.loads(host.path.read_text())


@pytest.mark.parametrize("upgraded", [False, True])
def test_uninstall_removes_them(pulse, host, upgraded):
    if upgraded:
        pulse("install", host.name)
    pulse("uninstall", host.name)
    assert not host.path.exists() or json.loads(host.path.read_text()) == {}
