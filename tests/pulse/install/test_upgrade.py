"""The doctor finds hooks and plugins of an earlier release, and `pulse install` replaces them."""

import json
import shlex

import pytest

from support.host_settings import CLAUDE_CODE, CODEX, HERMES, OPENCLAW, each, files

# The first release ran one command on each of these events.
FIRST_EVENTS = {
    CLAUDE_CODE: [
        "SessionStart",
        "UserPromptSubmit",
        "PreToolUse",
        "PostToolUse",
        "PostToolUseFailure",
        "Stop",
    ],
    CODEX: ["UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"],
}


def save_first_hooks(host, config):
    command = f"{shlex.join(config.command('hook', host.name))} 2>/dev/null || true"
    groups = [{"hooks": [{"type": "command", "command": command, "timeout": 5}]}]
    host.save(json.dumps({"hooks": dict.fromkeys(FIRST_EVENTS[host], groups)}))


def commands(host):
    events = json.loads(host.path.read_text())["hooks"]
    return {name: [group["hooks"] for group in groups] for name, groups in events.items()}


def stale(host, level):
    return f"not this release's; run `pulse install {host.name}`" in host.findings(level)


@pytest.mark.parametrize(("host", "level"), [(CLAUDE_CODE, "broken"), (CODEX, "warning")])
def test_the_first_releases_hooks_are_found_and_replaced(pulse, config, host, level):
    save_first_hooks(host, config)
    assert stale(host, level)

    pulse("install", host.name)
    upgraded = commands(host)
    assert (stale(host, "warning"), host.findings("broken")) == (False, "")
    host.path.unlink()
    pulse("install", host.name)
    assert upgraded == commands(host)


@each(CLAUDE_CODE, CODEX)
def test_uninstall_removes_the_first_releases_hooks(pulse, config, host):
    save_first_hooks(host, config)
    pulse("uninstall", host.name)
    assert files() == {}


@each(CLAUDE_CODE, CODEX)
def test_a_hook_on_the_right_event_is_stale_if_its_command_has_another_form(pulse, host):
    pulse("install", host.name)
    host.save(host.path.read_text().replace("test -e", "test -f"))
    assert "its hooks for PreToolUse are" in host.findings("warning")


@pytest.mark.parametrize(
    ("host", "name"), [(OPENCLAW, "extensions/pulse/index.js"), (HERMES, "plugins/pulse/__init__.py")]
)
@pytest.mark.parametrize("difference", ["other code", "missing file"])
def test_a_plugin_of_another_release_is_found_and_replaced(pulse, host, name, difference):
    pulse("install", host.name)
    current, file = files(), host.path.parent / name
    file.unlink()
    if difference == "other code":
        file.write_text("older")
    assert stale(host, "warning")

    pulse("install", host.name)
    assert (files(), stale(host, "warning")) == (current, False)
