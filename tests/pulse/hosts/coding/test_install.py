"""`pulse install` for Claude Code and Codex."""

import json
import subprocess
import sys

from pulse.install import json_text
from support.host_settings import CLAUDE_CODE, CODEX, each


def commands(host):
    events = json.loads(host.path.read_text())["hooks"]
    return {name: [hook["command"] for group in events[name] for hook in group["hooks"]] for name in events}


@each(CLAUDE_CODE, CODEX)
def test_a_hook_that_an_edit_has_broken_is_found_and_mended(pulse, host):
    pulse("install", host.name)
    host.save(host.path.read_text().replace("|| true", "'"))
    assert f"pulse install {host.name}" in host.findings("broken")
    pulse("install", host.name)
    assert host.findings("broken") == ""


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
