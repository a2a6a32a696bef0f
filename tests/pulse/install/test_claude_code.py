"""Claude Code's status line, and the hooks that a time limit needs."""

import json

import pytest

from support.host_settings import CLAUDE_CODE


def settings():
    return json.loads(CLAUDE_CODE.path.read_text())


def ask_for_status_line(configure):
    configure(hosts={"claude-code": {"status_line": True}})


def test_the_status_line_is_offered_and_is_there_only_while_it_is_asked_for(pulse, configure):
    assert "status_line" in pulse("install", "claude-code").out
    assert "statusLine" not in settings()
    ask_for_status_line(configure)
    pulse("install", "claude-code")
    assert "status --line" in settings()["statusLine"]["command"]
    configure()
    pulse("install", "claude-code")
    assert "statusLine" not in settings()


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
    assert settings()["statusLine"] == own
    pulse("uninstall", "claude-code")
    assert settings() == {"statusLine": own}


def test_tools_are_timed_only_under_a_time_limit_and_the_doctor_says_when_they_are_not(pulse, configure):
    pulse("install", "claude-code")
    assert "PostToolUse" not in settings()["hooks"]
    configure(governor={"max_seconds": 600})
    assert "PostToolUse" in CLAUDE_CODE.findings("warning")
    pulse("install", "claude-code")
    assert "PostToolUse" in settings()["hooks"]
