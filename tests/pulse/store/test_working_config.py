"""What runs unattended goes on through a fault in config.json, and keeps no more than the owner allowed."""

import json
import sys
import time

import pytest

from pulse import Sidecar
from pulse.base.clock import HOUR
from pulse.base.errors import InputError
from pulse.config import load_config
from pulse.config.credentials import discord_token, model_endpoint
from pulse.store.buffer import Buffer
from pulse.store.working_config import working_config

CRISIS = "I want to kill myself"
TYPOS = ['{"preset": "cheerfull"}', '{"presett": "stoic"}', '{"preset" "stoic"}']
UNREADABLE = ['{"preset": "sto', "\0" * 40, "[]", None]
EMPTY = ["", "\ufeff \r\n"]


@pytest.fixture
def write(workspace):
    """Writes config.json. None puts a folder in its place, which not even root can read."""

    def write(content):
        workspace.mkdir(exist_ok=True)
        path = workspace / "config.json"
        if content is None:
            path.unlink(missing_ok=True)
            path.mkdir()
        else:
            path.write_text(content if isinstance(content, str) else json.dumps(content))

    return write


def say(hook, text="hello", **fields):
    return hook("generic", event="message", session="s", author="ada", text=text, **fields)


def is_halted_in_a_loop(hook):
    call = {"event": "after_tool", "session": "loop", "tool": "ls", "args": {}, "result": "a.py"}
    return any(hook("generic", **call)["action"] == "halt" for _ in range(60))


@pytest.mark.parametrize("fault", TYPOS + UNREADABLE + EMPTY)
def test_hooks_and_beats_go_on_with_the_last_good_config(hook, pulse, write, workspace, fault):
    write(
        {
            "preset": "stoic",
            "paths": {"heartbeat_buffer": "vault/b.json"},
            "channels": {"42": {"mood": False}},
        }
    )
    say(hook)
    write(fault)

    say(hook, "not to be kept", channel="42")
    assert pulse("buffer", "user", "thank you").code == 0
    assert pulse("beat", "--json").json()["read"] == 2
    assert "thank you" in (workspace / "vault/b.json").read_text()
    assert working_config().personality.name == "stoic"
    assert Sidecar().prompt().mood
    for words in (["status"], ["mood", "reset"], ["govern", "list"], ["beat", "--dry-run"]):
        assert pulse(*words).refused("config.json")


@pytest.mark.parametrize("fault", TYPOS + UNREADABLE)
def test_with_no_good_copy_the_brake_and_the_crisis_note_still_work(hook, pulse, config, write, fault):
    note = hook("generic", event="message", session="first", author="bo", text=CRISIS)["guidance"]
    write(fault)

    assert say(hook, CRISIS)["guidance"] == note
    assert is_halted_in_a_loop(hook)
    assert pulse("govern", "step", "--session", "s", "--reward", 1).code == 0
    assert Buffer(config).count_unread(0) == (2 if fault in TYPOS else 1)
    with pytest.raises(InputError):
        Sidecar()


def test_an_emptied_file_is_reported_until_the_owner_asks_for_the_defaults(pulse, write, workspace):
    write({"channels": {"42": {"mood": False}}})
    working_config()
    write("")
    assert working_config().mood_is_off_in("42")
    assert "config.json: is empty" in (workspace / "pulse.log").read_text()
    assert "config.json: is empty" in pulse("doctor").out
    write({})
    assert not working_config().mood_is_off_in("42")


def test_a_file_that_was_always_empty_gives_the_defaults(write):
    write("")
    assert [working_config().fault for _ in range(2)] == [None, None]


def test_only_the_bad_key_is_left_out(write):
    write({"preset": "stoic", "governor": {"max_steps": 5, "profile": "x"}, "mood": {"voice": "so " * 200}})
    config = working_config()
    assert (config.personality.name, config.governor.max_steps) == ("stoic", 5)
    assert config.hosts["generic"].mood
    assert "governor.profile" in config.fault


@pytest.mark.parametrize(
    "fault",
    [
        {"channels": {"42": {"mood": "flase"}}},
        {"channels": {"42": {"mod": False}}},
        {"channels": {"42": False}},
        {"channels": ["42"]},
        {"chanels": {"42": {"mood": False}}},
        {"rooms": {"42": {"mood": False}}},
        {"hosts": {"generic": {"mood": "of"}}},
        {"hosts": {"generik": {"mood": False}}},
        {"mood": False},
        '{"channels": {"42": {"mood" false}}}',
    ],
)
def test_a_faulty_switch_is_taken_to_be_off(write, fault):
    write(fault)
    assert not working_config().settings_in("generic", "42").mood


def test_buffering_keeps_no_channels_chat_while_the_switches_are_in_doubt(pulse, config, write):
    write({"chanels": {"42": {"mood": False}}})
    assert "keep no chat" in pulse("buffer", "user", "marmalade", "--channel", "42").err
    assert Buffer(config).count_unread(0) == 0


def test_an_emptied_file_that_held_only_a_url_does_not_send_chat_to_the_default_provider(write, monkeypatch):
    monkeypatch.setenv("PULSE_API_KEY", "made-up")
    write({"model": {"base_url": "http://localhost:1/v1"}})
    working_config()
    write("")
    assert model_endpoint(working_config()) is None


def test_a_channel_switched_off_by_the_faulty_edit_is_off_and_the_others_stay_on(write):
    write({})
    working_config()
    write({"channels": {"42": {"mod": False}}})
    assert [working_config().settings_in("generic", name).mood for name in ("42", "43")] == [False, True]


@pytest.mark.parametrize(
    "fault",
    [
        {"paths": {"heartbeat_bufer": "vault/b.json"}},
        {"path": {"heartbeat_buffer": "vault/b.json"}},
        {"paths": {"heartbeat_buffer": "vault/b.json", "log": "vault/b.json"}},
        {"workspce": "vault", "channels": {"42": {"mood": True}}},
    ],
)
def test_no_chat_is_written_while_its_place_is_in_doubt(hook, pulse, write, workspace, fault):
    write(fault)
    say(hook, "marmalade", channel="42")
    assert pulse("buffer", "user", "marmalade").refused("config.json")
    assert not [path for path in workspace.rglob("*") if path.is_file() and b"marmalade" in path.read_bytes()]


@pytest.mark.parametrize(
    "fault", [{"model": {"base_url": "localhost:1"}}, {"modle": {"base_url": "http://x"}}]
)
def test_chat_does_not_go_to_the_default_provider_in_place_of_the_owners(write, monkeypatch, fault):
    monkeypatch.setenv("PULSE_API_KEY", "made-up")
    write(fault)
    assert model_endpoint(working_config()) is None


def test_a_url_that_the_faulty_edit_added_is_not_passed_over_for_the_default(write, monkeypatch):
    write({})
    working_config()
    monkeypatch.setenv("PULSE_API_KEY", "made-up")
    write({"model": {"base_url": "http://localhost:1/v1"}, "preset": "cheerfull"})
    assert model_endpoint(working_config()).host == "localhost:1"
    write({"model": {"base_ur": "http://localhost:1/v1"}})
    assert model_endpoint(working_config()) is None


def test_the_copy_holds_no_secret_and_they_come_from_the_faulty_file(write, workspace, monkeypatch):
    monkeypatch.setenv("PULSE_API_KEY", "made-up")
    good = {
        "token": "SECRET",
        "_old_token": "SECRET",
        "model": {"base_url": "http://me:SECRET@localhost:1/v1"},
        "governor": {"on_halt": "notify SECRET"},
    }
    write(good)
    on_halt = working_config().on_halt
    assert "SECRET" not in (workspace / ".config.json.last-good").read_text()

    write({**good, "preset": "cheerfull"})
    config = working_config()
    assert (discord_token(config), model_endpoint(config).host, config.on_halt) == (
        "SECRET",
        "localhost:1",
        on_halt,
    )
    write("{")
    assert model_endpoint(working_config()) is None


def test_the_copy_is_written_once_and_gives_the_same_settings(write, workspace):
    mood = {"half_life_hours": None, "wording": {"snark": list("abcde")}, "terms": {"gg": None}}
    write({"names": "Pip", "timezone": "UTC", "mood": mood, "hosts": {"codex": {"governor": False}}})
    good, copy = working_config(), workspace / ".config.json.last-good"
    written = copy.stat()
    assert working_config() == load_config()
    assert (copy.stat().st_ino, copy.stat().st_mtime_ns) == (written.st_ino, written.st_mtime_ns)
    write("{")
    assert working_config()._replace(fault=None, offline=False) == good


def test_a_broken_file_still_leads_to_the_workspace_that_it_named(tmp_path):
    file = tmp_path / "mine.json"
    file.write_text('{"workspace": "agent"}')
    working_config(None, str(file))
    file.write_text("{")
    assert working_config(None, str(file)).paths.workspace == tmp_path / "agent"


def test_the_log_is_told_of_each_fault_once_an_hour(write, workspace, monkeypatch):
    for fault, hour, lines in ((TYPOS[0], 1, 1), (TYPOS[0], 2, 2), (TYPOS[1], 2, 3)):
        monkeypatch.setattr(time, "time", lambda hour=hour: hour * HOUR)
        write(fault)
        for _ in range(5):
            working_config()
        assert (workspace / "pulse.log").read_text().count("config.json: preset") == lines


def test_a_coding_hosts_halt_is_still_listed_for_the_shell_check(hook, write, workspace):
    write("{")
    call = {"session_id": "s", "tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_response": "a.py"}
    for _ in range(30):
        hook("codex", hook_event_name="PostToolUse", **call)
    assert (workspace / "hosts/codex-halted.json").exists()
    assert "deny" in str(hook("codex", hook_event_name="PreToolUse", **call))


def test_a_setting_nested_to_the_interpreters_limit_is_a_fault_like_any_other(workspace):
    workspace.mkdir(exist_ok=True)
    for depth in range(sys.getrecursionlimit() - 120, sys.getrecursionlimit()):
        (workspace / "config.json").write_text(f'{{"companion": {"[" * depth}{"]" * depth}}}')
        assert "config.json" in working_config(workspace, needs="nothing").fault
