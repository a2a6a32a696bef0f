"""The plugin that release 0.1.0 copied into OpenClaw keeps working, with no new install."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from support.host_settings import OPENCLAW
from support.openclaw_plugin import call_until_blocked, loaded

SESSION = "agent:main:telegram:group:-500"


@pytest.fixture
def plugin(workspace):
    """As the released installer left it."""
    folder = OPENCLAW.path.parent / "extensions/pulse"
    shutil.copytree(Path(__file__).with_name("openclaw-plugin-0.1.0"), folder)
    command = [sys.executable, "-P", "-m", "pulse", "hook", "openclaw", "--workspace", str(workspace)]
    receipt = {"version": 1, "command": command, "presence": False, "granted_presence": False}
    (folder / "pulse.json").write_text(json.dumps(receipt))
    entry = {"enabled": True, "hooks": {"allowConversationAccess": True}}
    OPENCLAW.save(json.dumps({"plugins": {"load": {"paths": [str(folder)]}, "entries": {"pulse": entry}}}))
    return folder


def begin_turn(call, text, run):
    message = {"content": text, "messageId": run, "senderId": "1001", "isGroup": True}
    call(
        "before_dispatch", message, {"channelId": "telegram", "conversationId": "-500", "sessionKey": SESSION}
    )
    turn = {"runId": run, "sessionKey": SESSION, "senderId": "1001", "trigger": "user"}
    return turn, call("before_prompt_build", {"prompt": text}, turn)


def test_a_turn_has_its_mood_and_guidance_and_its_author_has_a_platform(plugin, pulse, workspace):
    pulse("mood", "set", "warmth=0.95")
    with loaded(plugin) as call:
        turn, prompt = begin_turn(call, "Fix the import, and do not touch the migrations.", "r1")
        call("llm_output", {"assistantTexts": ["Here it is."]}, turn)

    assert prompt["appendSystemContext"].strip() == (workspace / "mood_injection.md").read_text().strip()
    assert "set a limit" in prompt["appendContext"]
    said, reply = json.loads((workspace / "memory/heartbeat-buffer.json").read_text())["messages"]
    assert (said["author"], reply["answers"], reply["text"]) == ("telegram:1001",) * 2 + ("Here it is.",)


def test_a_loop_is_warned_then_stopped_and_the_next_turn_is_free(plugin):
    with loaded(plugin) as call:
        turn, _ = begin_turn(call, "Find it.", "r1")
        *before_halt, _ = call_until_blocked(call, turn)
        told = call("reply_payload_sending", {"runId": "r1", "kind": "final", "payload": {"text": "Error"}})
        turn, _ = begin_turn(call, "Try again.", "r2")
        again = call_until_blocked(call, turn)

    assert any("[Pulse]" in result for result in before_halt)
    assert "Pulse stopped" in told["payload"]["text"]
    assert again[0] == "the same"


def test_the_doctor_only_suggests_a_new_install_which_then_replaces_it(plugin, pulse):
    assert OPENCLAW.findings("broken") == ""
    assert "not this release's; run `pulse install openclaw`" in OPENCLAW.findings("warning")
    pulse("install", "openclaw")
    assert "not this release's" not in OPENCLAW.findings("warning")


def test_it_can_be_uninstalled(plugin, pulse):
    pulse("uninstall", "openclaw")
    assert not plugin.exists()
    assert not OPENCLAW.path.exists() or "pulse" not in OPENCLAW.path.read_text()
