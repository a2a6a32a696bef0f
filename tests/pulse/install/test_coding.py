"""`pulse install` for Claude Code and Codex."""

import itertools
import json
import subprocess
import sys

import pytest

from support.coding_sessions import ClaudeCodeSession, CodexSession
from support.host_settings import CLAUDE_CODE, CODEX, each


def commands(host):
    events = json.loads(host.path.read_text())["hooks"]
    return {name: [hook["command"] for group in events[name] for hook in group["hooks"]] for name in events}


def fire(command, name, tool):
    event = {"hook_event_name": name, "session_id": "abc123", "tool_name": tool}
    return subprocess.check_output(command, shell=True, input=json.dumps(event), text=True)


def halt(host, hook, folder):
    (CodexSession if host is CODEX else ClaudeCodeSession)(folder / "transcript.jsonl", hook).loop()


@each(CLAUDE_CODE, CODEX)
def test_a_hook_that_an_edit_has_broken_is_found_and_fixed(pulse, host):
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
    event = {
        "hook_event_name": "UserPromptSubmit",
        "session_id": "s",
        "prompt": "Do not touch the migrations.",
    }
    (command,) = commands(host)["UserPromptSubmit"]

    out = subprocess.check_output(command, shell=True, input=json.dumps(event).encode(), cwd=tmp_path, env={})

    assert b"additionalContext" in out
    assert (odd / "hosts").is_dir()


@each(CLAUDE_CODE, CODEX)
def test_every_installed_command_exits_0_when_pulse_has_gone(pulse, host, hook, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", "/gone/python")
    pulse("install", host.name)
    halt(host, hook, tmp_path)
    for command in itertools.chain(*commands(host).values()):
        done = subprocess.run(command, shell=True, input=b"{}", capture_output=True)
        assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


@pytest.fixture
def starts(monkeypatch, tmp_path):
    """How many times the installed commands have started Python."""
    python, log = tmp_path / "python", tmp_path / "starts"
    python.write_text(f'#!/bin/sh\necho >> {log}\nexec {sys.executable} "$@"\n')
    python.chmod(0o700)
    log.touch()
    monkeypatch.setattr(sys, "executable", str(python))
    return lambda: log.read_text().count("\n")


@each(CLAUDE_CODE, CODEX)
def test_the_check_before_a_tool_starts_python_only_during_a_halt(pulse, host, hook, starts, tmp_path):
    pulse("install", host.name)
    check = commands(host)["PreToolUse"][0]
    assert (fire(check, "PreToolUse", "Bash"), starts()) == ("", 0)
    halt(host, hook, tmp_path)
    assert '"deny"' in fire(check, "PreToolUse", "Bash")
    pulse("govern", "reset", "--host", host.name, "--session", "abc123")
    assert [fire(check, "PreToolUse", "Bash") for _ in range(3)] == [""] * 3
    assert starts() == 2


def test_the_check_before_a_patch_starts_python_only_after_one_that_did_not_apply(pulse, hook, starts):
    pulse("install", "codex")
    hook("codex", hook_event_name="UserPromptSubmit", session_id="abc123", prompt="Edit it.")
    check = commands(CODEX)["PreToolUse"][1]
    fire(check, "PreToolUse", "apply_patch")
    hook("codex", hook_event_name="PostToolUse", session_id="abc123", tool_name="apply_patch")
    fire(check, "PreToolUse", "apply_patch")
    assert starts() == 0
    fire(check, "PreToolUse", "apply_patch")
    assert starts() == 1


@each(CLAUDE_CODE, CODEX)
def test_the_users_own_hooks_come_first(pulse, host):
    host.save()
    pulse("install", host.name)
    assert commands(host)["PreToolUse"][0] == "check-pulse.sh"


def test_uninstall_leaves_a_hook_that_the_user_put_beside_ours(pulse):
    pulse("install", "codex")
    settings = json.loads(CODEX.path.read_text())
    settings["hooks"]["Stop"][0]["hooks"].append({"command": "mine"})
    CODEX.save(json.dumps(settings))
    pulse("uninstall", "codex")
    assert commands(CODEX) == {"Stop": ["mine"]}


@each(CLAUDE_CODE, CODEX)
def test_the_owners_values_order_and_indent_are_kept(pulse, host):
    own = '{\n\t"z": "心情 \\ud83d",\n\t"a": 1.5'
    host.save(own + "\n}\n")
    pulse("install", host.name)
    assert host.path.read_text().startswith(own)


def claude_settings():
    return json.loads(CLAUDE_CODE.path.read_text())


def ask_for_status_line(configure):
    configure(hosts={"claude-code": {"status_line": True}})


def test_the_status_line_is_offered_and_is_there_only_while_it_is_asked_for(pulse, configure):
    assert "status_line" in pulse("install", "claude-code").out
    assert "statusLine" not in claude_settings()
    ask_for_status_line(configure)
    pulse("install", "claude-code")
    assert "status --line" in claude_settings()["statusLine"]["command"]
    configure()
    pulse("install", "claude-code")
    assert "statusLine" not in claude_settings()


def test_uninstall_removes_our_status_line(pulse, configure):
    ask_for_status_line(configure)
    pulse("install", "claude-code")
    pulse("uninstall", "claude-code")
    assert not CLAUDE_CODE.path.exists()


@pytest.mark.parametrize("command", ["mine.sh", "python -P -m pulse status --line --workspace /w; mine.sh"])
def test_the_users_own_status_line_is_never_replaced_or_removed(pulse, configure, command):
    own = {"type": "command", "command": command}
    CLAUDE_CODE.save(json.dumps({"statusLine": own}))
    ask_for_status_line(configure)
    assert "status --line" in pulse("install", "claude-code").out
    assert claude_settings()["statusLine"] == own
    pulse("uninstall", "claude-code")
    assert claude_settings() == {"statusLine": own}


def test_tools_are_timed_only_under_a_time_limit_and_the_doctor_says_when_they_are_not(pulse, configure):
    pulse("install", "claude-code")
    assert "PostToolUse" not in claude_settings()["hooks"]
    configure(governor={"max_seconds": 600})
    assert "PostToolUse" in CLAUDE_CODE.findings("warning")
    pulse("install", "claude-code")
    assert "PostToolUse" in claude_settings()["hooks"]
