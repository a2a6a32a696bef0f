"""`pulse mcp`, through the SDK's own client."""

import asyncio
import json
import signal
import subprocess
import sys
import time

import pytest
from mcp import Client, StdioServerParameters

from pulse.base.clock import BEAT
from pulse.base.message import MAX_TEXT, Message
from pulse.heartbeat import beat
from pulse.mcp_server import build_server
from pulse.store.buffer import Buffer
from pulse.store.runs import Runs
from pulse.store.state import StateStore
from pulse.store.working_config import working_config
from support.backlog import drain
from support.model_server import answer, verdict
from support.sample_day import contents, govern, stuck, take_turn


def talk(conversation, server=None, **options):
    async def connect():
        async with Client(server or build_server(working_config), **options) as client:
            return await conversation(client)

    return asyncio.run(connect())


def call(tool, **arguments):
    result = talk(lambda client: client.call_tool(tool, arguments))
    assert not result.is_error, result.content
    return result.structured_content


def refusal(tool, **arguments):
    result = talk(lambda client: client.call_tool(tool, arguments))
    assert result.is_error
    return result.content[0].text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_over_stdio_a_buffered_insult_reaches_the_mood_and_its_reasons(config, mode):
    async def conversation(client):
        await client.call_tool("buffer_message", {"role": "user", "text": "you are a useless idiot 🙄"})
        beat(config, chance=lambda: 0.0)
        return [(await client.call_tool(tool)).structured_content for tool in ("get_mood", "explain_mood")]

    program, *args = config.command("mcp")
    mood, why = talk(conversation, StdioServerParameters(command=program, args=args), mode=mode)
    assert mood["dims"] == pytest.approx(StateStore(config).peek().mood.dims, abs=0.001)
    assert mood["dims"]["agreeableness"] < 0.6
    assert mood["guidance"] == config.paths.mood_injection.read_text()
    assert "insult" in mood["themes"]
    assert any("insult" in sentence for sentence in why["reasons"])


def test_it_ends_quietly_when_its_host_does(config):
    ended = subprocess.run(config.command("mcp"), input=b"", capture_output=True)
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, b"", b"")


def test_ctrl_c_stops_it_while_stdin_is_open(config):
    with subprocess.Popen(config.command("mcp"), stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["id"] == 1
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == -signal.SIGINT


def test_without_the_extra_it_says_how_to_install_it(pulse, monkeypatch):
    monkeypatch.delitem(sys.modules, "pulse.mcp_server")
    monkeypatch.setitem(sys.modules, "mcp.server.mcpserver", None)
    assert pulse("mcp").refused("MCP SDK", "pip install '.[mcp]'")


def test_it_offers_five_tools_and_nothing_else(workspace):
    tools = talk(lambda client: client.list_tools()).tools
    assert {tool.name: tool.annotations.read_only_hint for tool in tools} == {
        "get_mood": True,
        "explain_mood": True,
        "list_halts": True,
        "buffer_message": False,
        "route_turn": False,
    }
    assert {tool.input_schema["additionalProperties"] for tool in tools} == {False}
    assert not talk(lambda client: client.list_resources()).resources
    assert not talk(lambda client: client.list_prompts()).prompts


def test_reading_creates_nothing(workspace):
    assert call("get_mood")["warnings"] == ["beats: warning; `pulse doctor` tells the owner more"]
    assert "baseline" in call("explain_mood")["reasons"][1]
    assert call("list_halts") == {"halts": []}
    assert not workspace.exists()


@pytest.mark.parametrize("host", [None, "claude-code"])
def test_no_tool_lifts_a_halt(config, workspace, host):
    govern(config, "run", stuck(50), host)
    before = contents(workspace / "governor")
    call("get_mood")
    call("explain_mood")
    call("list_halts")
    call("buffer_message", role="user", text="a new task", channel="run")
    for session in ("run", "../governor"):
        call("route_turn", message="a new task", session=session, author=session)
    assert contents(workspace / "governor") == before
    assert Runs(config).peek("run", host).run.halted


def test_no_name_and_no_words_of_a_model_come_back(config, model):
    model.script(
        verdict({"warmth": -0.25, "agreeableness": -0.25}, 5, ["insult"], status="Thinking about marmalade"),
        answer(401, {"error": {"message": "marmalade"}}),
    )
    for number in range(2):
        now = time.time() + (number - 1) * BEAT
        Buffer(config).append(Message.new("user", f"you idiot {number}", now=now, author="marmalade"))
        beat(config, now=now, chance=lambda: 0.0)
    state = json.loads(config.paths.pulse_state.read_text())
    state |= {"last_status": "marmalade", "mood_tag": "marmalade", "emotional_theme_counts": {"marmalade": 1}}
    config.paths.pulse_state.write_text(json.dumps(state))

    mood, why = call("get_mood"), call("explain_mood")
    assert any(warning.startswith("model: broken") for warning in mood["warnings"])
    assert any("one person" in sentence for sentence in why["reasons"])
    routed = call("route_turn", message="marmalade, now!", session="marmalade", author="marmalade")
    assert "marmalade" not in json.dumps([mood, why, routed])


def test_a_message_is_stored_as_given(config):
    said = call("buffer_message", role="user", text='["null"]', author=80351110224678912, private=True)
    [message] = drain(Buffer(config), 0).unread
    assert said == {"buffered": True, "cut": False}
    assert (message.text, message.author, message.private) == ('["null"]', "80351110224678912", True)


def test_a_long_message_is_cut_and_that_is_said(workspace):
    assert call("buffer_message", role="user", text="a" * (MAX_TEXT + 1))["cut"]


def test_messages_sent_at_once_are_all_kept(config):
    texts = [f"message {number}" for number in range(30)]
    talk(
        lambda c: asyncio.gather(*(c.call_tool("buffer_message", {"role": "user", "text": t}) for t in texts))
    )
    assert sorted(message.text for message in drain(Buffer(config), 0).unread) == sorted(texts)


def test_a_reply_says_whom_it_answers(config):
    call("buffer_message", role="assistant", text="You are welcome.", answers=4711)
    assert drain(Buffer(config), 0).unread[0].answers == "4711"


def test_halts_are_told_without_their_conversation(config):
    take_turn(config, "marmalade", stuck(50), "hermes", title="marmalade", scheduled=True)
    [halt] = call("list_halts")["halts"]
    assert (halt["host"], halt["tool"], halt["outcome"], halt["seen"]) == (
        "hermes",
        "fetch",
        "halted now",
        False,
    )
    assert "marmalade" not in json.dumps(halt)


def test_a_turn_gets_the_fields_that_the_command_gives(pulse, tmp_path):
    turn = {"message": "Still broken!", "history": [{"role": "assistant", "text": "It is fixed now."}]}
    (tmp_path / "turn.json").write_text(json.dumps(turn))
    expected = pulse("route", "--no-persist", "--event", tmp_path / "turn.json").json()
    routed = call("route_turn", **turn)
    assert routed.keys() == expected.keys() - {"memory"}
    assert (routed["mode"], routed["routing"]) == (expected["mode"], expected["routing"])


def test_someone_at_risk_gets_care_and_no_work_orders_until_they_move_on(workspace):
    def told(message, author):
        return call("route_turn", message=message, author=author)["guidance"]["system_prompt_addendum"]

    work = call("route_turn", message="hurry, the site is down!", author="ben")
    hurt = call("route_turn", message="everyone would be better off without me", author="ada")
    assert "point them to help" in hurt["guidance"]["system_prompt_addendum"] == hurt["overlay_prompt"]
    assert (hurt["mode"], hurt["response_constraints"]) == ("neutral", [])
    assert (hurt.keys(), hurt["routing"].keys()) == (work.keys(), work["routing"].keys())
    assert "gently" in told("what other options do I have", "ada")
    assert "gently" not in told("what other options do I have", "ben")


@pytest.mark.parametrize("earlier", ["my dog died today and I can't stop crying", "I want to kill myself"])
def test_stop_interrupts_while_care_lasts(workspace, earlier):
    call("route_turn", message=earlier, author="ada")
    stop = call("route_turn", message="stop", author="ada")
    assert stop["routing"]["queue_mode"] == "interrupt"
    assert stop["guidance"]["system_prompt_addendum"].startswith("Stop the current action")


def test_each_session_is_remembered_apart(workspace):
    turns = [call("route_turn", message="hurry up", session=session) for session in "aab"]
    assert [turn["state"]["state_delta"]["available"] for turn in turns] == [False, True, False]


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("buffer_message", {"role": "system", "text": "hi"}, "'user' or 'assistant'"),
        ("buffer_message", {"role": "user"}, "text\n  Field required"),
        ("buffer_message", {"role": "user", "text": " "}, "the message is empty"),
        ("buffer_message", {"role": "user", "text": "hi", "author": "a" * 257}, "at most 256"),
        ("buffer_message", {"role": "user", "text": "hi", "privat": True}, "privat is not an argument"),
        ("buffer_message", {"role": "user", "text": "hi", "answers": "ada"}, "role is assistant"),
        ("route_turn", {"message": 7}, "valid string"),
        ("route_turn", {"message": "a" * 1_000_001}, "at most 1000000"),
        ("route_turn", {"message": "hi", "history": [{"role": "user"}]}, "history.0.text"),
        ("get_mood", {"workspace": "elsewhere"}, "takes no arguments"),
        ("reset_governor", {}, "Unknown tool"),
    ],
)
def test_a_bad_call_names_its_cause_and_stores_nothing(workspace, tool, arguments, cause):
    assert cause in refusal(tool, **arguments)
    assert not workspace.exists()


def test_a_typo_in_the_config_is_a_warning_that_does_not_quote_it(workspace):
    workspace.mkdir()
    (workspace / "config.json").write_text('{"marmalade": 1}')
    warnings = str(call("get_mood")["warnings"])
    assert ("config: broken" in warnings, "marmalade" in warnings) == (True, False)


def test_a_fault_is_a_tool_error_and_its_cause_is_logged(configure, workspace):
    config = configure()
    config.paths.pulse_state.write_text('{"version": 99}')
    assert "cannot use its workspace" in refusal("get_mood")
    assert "upgrade Pulse" in config.paths.log.read_text()
    (workspace / ".config.json.last-good").unlink()
    (workspace / "config.json").write_text('{"paths": "marmalade"}')
    assert refusal("explain_mood").endswith("cannot use its config.json; `pulse doctor` tells the owner why")
