"""The plugin that `pulse install hermes` copied in 0.1.0 works with this Pulse, with no new install.

`hermes-plugin-0.1.0/` is that copy, byte for byte. It is driven as Hermes drives it, and runs real commands.
"""

import importlib.util
import json
import shutil
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from pulse.store.buffer import Buffer
from pulse.store.incidents import Incidents
from support.backlog import drain
from support.host_settings import HERMES

THREAD = "agent:main:discord:thread:9:9"


@pytest.fixture
def hooks(workspace, monkeypatch):
    """The released plugin's hooks and middleware, by name."""
    folder = HERMES.path.parent / "plugins/pulse"
    shutil.copytree(Path(__file__).with_name("hermes-plugin-0.1.0"), folder)
    HERMES.save("plugins:\n  enabled:\n    - pulse\n")
    command = [sys.executable, "-P", "-m", "pulse", "hook", "hermes", "--workspace", str(workspace)]
    (folder / "pulse.json").write_text(json.dumps({"version": 1, "command": command}))

    monkeypatch.setitem(
        sys.modules, "gateway.session_context", SimpleNamespace(get_session_env=lambda *_: THREAD)
    )
    spec = importlib.util.spec_from_file_location("released_plugin", folder / "__init__.py")
    plugin = importlib.util.module_from_spec(spec)
    monkeypatch.setitem(sys.modules, spec.name, plugin)
    spec.loader.exec_module(plugin)
    monkeypatch.setattr(sys.modules["released_plugin.sidecar"], "_LIMIT", 120)

    found = {}
    plugin.register(SimpleNamespace(register_hook=found.__setitem__, register_middleware=found.__setitem__))
    return SimpleNamespace(**found)


def fail(hooks, request, call="c"):
    """One failing call of the model's nth request. Returns the result if the plugin added to it."""
    result = json.dumps({"output": "No such file", "exit_code": 2})
    ids = {"turn_id": "t", "api_request_id": f"t:api:{request}", "tool_call_id": call}
    hooks.post_tool_call(tool_name="terminal", args={"command": "ls /missing"}, result=result, **ids)
    return hooks.transform_tool_result(result=result, turn_id="t")


def test_a_turn_gets_mood_and_guidance_and_only_its_own_words_are_buffered(hooks, pulse, configure):
    config = configure(
        hosts={"hermes": {"encoder": False, "router": "always"}}
    )  # A busy machine may not load it in time.
    pulse("mood", "set", "warmth=0.95")
    text = "[Recent channel messages]\n[Sam] you useless idiot\n\n[New message]\n[Ada] stop"
    hooks.pre_llm_call(session_id="s", turn_id="t", user_message=text, platform="discord", sender_id="7")
    request = {"messages": [{"role": "system", "content": "Be good."}, {"role": "user", "content": text}]}
    hooks.llm_request(request=request, turn_id="t", api_mode="chat_completions")
    hooks.post_llm_call(turn_id="t", assistant_response="[SILENT]")

    system, turn = (message["content"] for message in request["messages"])
    assert (config.paths.workspace / "mood_injection.md").read_text().strip() in system
    assert "[Pulse" in turn
    assert [(m.author, m.text) for m in drain(Buffer(config), 0).unread] == [("discord:7", "stop")]


def test_a_cron_job_that_loops_is_warned_then_stopped_and_recorded_as_unseen(hooks, config):
    hooks.pre_llm_call(
        session_id="cron_ab12_20260301_090000", turn_id="t", user_message="Go", platform="cron"
    )
    results = [fail(hooks, request) for request in range(15)]
    answer = hooks.llm_execution(request={}, next_call=None, turn_id="t", api_mode="", model="m")

    assert any("Warning" in result for result in filter(None, results))
    assert hooks.pre_tool_call(turn_id="t")["action"] == "block"
    assert "starts afresh" in answer.choices[0].message.content
    halt = Incidents(config.paths).recent(time.time())[-1]
    assert (halt.action, halt.conversation, halt.seen) == ("halt", "cron job ab12", False)


def test_calls_that_were_asked_for_together_are_one_attempt(hooks):
    hooks.pre_llm_call(session_id="s", turn_id="t", user_message="", platform="cli")
    for call in range(10):
        fail(hooks, request=1, call=f"c{call}")
    assert hooks.pre_tool_call(turn_id="t") is None


def test_the_doctor_suggests_a_new_install_and_finds_nothing_broken(hooks):
    assert HERMES.findings("broken") == ""
    assert "pulse install hermes" in HERMES.findings("warning")
