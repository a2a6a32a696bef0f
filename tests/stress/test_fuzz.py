"""Seeded mutations of real inputs, through each parser's own front door."""

import copy
import json
import os
import random
from pathlib import Path

import pytest

from pulse.heartbeat import beat
from pulse.store.working_config import working_config
from support.lived_in import TOOL, live_in
from support.model_server import answer, completion
from support.scale import scaled

ROUNDS = scaled(100, 1_000)
ODD_VALUES = [
    *(None, True, 0, -1, 0.5, 1e308, -1e308, 10**400, 2**53, float("nan"), float("inf")),
    *(
        "",
        " ",
        "0",
        "NaN",
        "\0",
        "\ud800",
        "\x1b[2J",
        "../..",
        "~nobody",
        "x" * 5_000,
        "9999-12-31T23:59:59-23:00",
    ),
    *([], [[]], [None], ["a"], {}, {"": {}}, {"warmth": "a"}, json.loads("[" * 90 + "]" * 90)),
]
ODD_BYTES = [
    b"\xef\xbb\xbf",
    b"\xff\xfe",
    b"\0",
    b"\r",
    b"\n",
    b'"',
    b"\\",
    b"{",
    b"]",
    b",",
    b"/*",
    b"9" * 5_000,
]

TOOL_USE = {"session_id": "s", "tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_use_id": "1"}
CODING_EVENTS = [
    {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "Still broken!", "turn_id": "1"},
    {"hook_event_name": "PreToolUse", **TOOL_USE, "agent_id": "a"},
    {"hook_event_name": "PostToolUse", **TOOL_USE, "tool_response": {"stdout": "a"}, "duration_ms": 3},
    {"hook_event_name": "PostToolUseFailure", **TOOL_USE, "error": "Exit code 2"},
    {"hook_event_name": "Stop", "session_id": "s", "last_assistant_message": "Done."},
]
NEUTRAL_EVENTS = [
    {"event": "message", "session": "s", "text": "Prove it.", "id": 1, "author": "a", "private": True},
    {**TOOL, "error": False, "id": "1", "run": "r", "tokens": 1, "seconds": 1},
    {"event": "before_tool", "session": "s"},
    {"event": "reply", "session": "s", "text": "Done.", "channel": "c"},
]
TURN = {
    "message": "还是不行, still broken",
    "history": [{"role": "user", "text": "fix it"}, {"role": "assistant", "content": "fixed"}],
    "runtime": {
        "bug_retries": 2,
        "response_delay_seconds": 30,
        "last_routing_outcome": {"mode_was": "frustrated", "user_followed_up_with": "still broken"},
    },
    "last_state": {"vector": {"trust": 0.5}, "emotion_vector": {"urgency": 0.5}, "ttl_seconds": 60},
    "llm_semantic": {"labels": ["urgent"], "confidence": 0.5},
    "host_capabilities": {"include_raw_emotion": True},
    "calibration_state": {},
    "user_profile": {},
    "now": 5,
}
COMMANDS = {
    "route": (["route", "--session", "s"], [TURN]),
    "govern step": (["govern", "step", "--session", "s"], [{"reward": 1, "novelty": 0.1, "tokens": 3}]),
    "govern observe": (
        ["govern", "observe", "--session", "s"],
        [
            {"tool": "bash", "args": {"command": "ls | wc"}, "result": "1", "error": None, "seconds": 1},
            {
                "action": "a",
                "result": "success",
                "env_state_delta": 1,
                "agent_state_delta": 0,
                "elapsed_time": 1,
            },
        ],
    ),
    "appraise": (["appraise"], [{"text": "thank you"}]),
    "simulate": (
        ["simulate", "-"],
        [{"at": "2026-01-01 09:00", "role": "user", "text": "hi", "author": "a"}],
    ),
}


def places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


def mutants(seeds, count=ROUNDS):
    """Most keep to JSON and so get deep; one in four has its bytes cut or spliced too."""
    rng = random.Random(0)
    for _ in range(count):
        value = copy.deepcopy(rng.choice(seeds))
        for holder, key in rng.choices(list(places(value)), k=rng.randint(1, 2)):
            holder[key] = copy.deepcopy(rng.choice(ODD_VALUES))
            if isinstance(holder, dict) and rng.random() < 0.1:
                del holder[key]
        data = json.dumps(value).encode()
        if rng.random() < 0.25:
            at = rng.randrange(len(data))
            data = data[:at] + rng.choice(ODD_BYTES) + data[at + rng.choice([0, 1, len(data)]) :]
        yield data


def assert_plain(result, data, codes=(0, 2)):
    """A verdict or a one-line refusal, and nothing that a terminal would obey. An exception fails too."""
    assert result.code in codes, (data[:500], result)
    assert result.code != 2 or result.refused(), (data[:500], result)
    assert "unexpected" not in result.err, (data[:500], result)
    assert "\x1b" not in result.out + result.err, (data[:500], result)


@pytest.mark.parametrize("host", ["generic", "openclaw", "claude-code", "codex"])
def test_hook_payloads(pulse, host):
    for data in mutants(CODING_EVENTS if host in ("claude-code", "codex") else NEUTRAL_EVENTS):
        result = pulse("hook", host, stdin=data)
        assert_plain(result, data, codes=[0])
        assert not result.out or isinstance(result.json(), dict)


@pytest.mark.parametrize("name", COMMANDS)
def test_command_input(pulse, name):
    words, seeds = COMMANDS[name]
    for data in mutants(seeds):
        result = pulse(*words, stdin=data)
        assert_plain(result, data, codes=(0, 2, 3))
        if result.code == 3:
            pulse("govern", "reset", "--session", "s")


def test_config_files(pulse, tmp_path):
    example = json.loads((Path(__file__).parents[2] / "config.example.json").read_text())
    mood = {
        "baseline": {"snark": 0.2},
        "half_life_hours": 1,
        "voice": "Hi.",
        "wording": {"snark": list("abcde")},
    }
    governor = {"max_steps": 5, "max_seconds": 5, "tools": {"a": "wait"}, "commands": {"make": "write"}}
    file = tmp_path / "config.json"
    for data in mutants([{**example, "mood": mood, "governor": governor, "timezone": "UTC"}]):
        file.write_bytes(data)
        assert_plain(pulse("beat", "--dry-run", "--config", file), data)
        assert working_config(tmp_path / "w", str(file), needs="nothing").hosts, data
        (tmp_path / ".config.json.last-good").unlink(missing_ok=True)
        assert_plain(pulse("govern", "status", "--session", "s", "--config", file), data)


def test_model_replies(pulse, config, model):
    entry = {"id": 1, "deltas": {"warmth": 0.1}, "nastiness": 1, "emotional_themes": ["praise"]}
    replies = [{"messages": [entry], "mood_tag": "cheerful", "discord_status": "Glad"}, {**entry, "id": None}]
    choice = {"message": {"content": json.dumps(replies[0])}, "finish_reason": "stop"}
    body = {"choices": [choice], "usage": {"total_tokens": 5}, "base_resp": {"status_code": 0}, "error": None}
    steps = [completion(data.decode(errors="replace")) for data in mutants(replies, ROUNDS // 4)]
    steps += [answer(200, data.decode(errors="replace")) for data in mutants([body], ROUNDS // 4)]
    for day, step in enumerate(steps):
        model.script(step)
        pulse("buffer", "user", "hello")
        record = beat(config, now=day * 86_400)
        assert record.read == 1
        assert all(abs(delta) <= 0.25 for delta in record.deltas.values())
    assert len(model.requests) == len(steps)
    assert len(config.paths.log.read_text().splitlines()) == len(steps)


@pytest.mark.timeout(3600)
def test_stored_files(pulse, workspace, tmp_path, model, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)  # Nothing crashes here, and it takes most of the time.
    live_in(pulse)
    monkeypatch.delenv("PULSE_BASE_URL")
    monkeypatch.delenv("PULSE_API_KEY")
    sound = {
        path: path.read_bytes() for path in sorted(workspace.rglob("*")) if path.suffix in (".json", ".jsonl")
    }
    commands = [
        ["status"],
        ["why"],
        ["history"],
        ["dashboard", "--output", tmp_path / "page.html"],
        ["route", "--session", "s", "--message", "Still broken."],
        ["govern", "step", "--session", "s", "--reward", "1"],
        ["buffer", "user", "thanks"],
        ["mood", "undo"],
        ["beat"],
        ["forget", "ada"],
    ]
    for path, content in sound.items():
        seed = json.loads(content.splitlines()[0] if path.suffix == ".jsonl" else content)
        for data in mutants([seed], scaled(2, 20)):
            for each, whole in {**sound, path: data + b"\n"}.items():
                each.parent.mkdir(parents=True, exist_ok=True)
                each.write_bytes(whole)
            for event in ({**NEUTRAL_EVENTS[0], "session": "chat", "author": "ada"}, TOOL):
                assert_plain(pulse("hook", "generic", stdin=json.dumps(event)), data, codes=[0])
            for words in commands:
                assert_plain(pulse(*words), data, codes=(0, 2, 3))
            for aside in workspace.rglob("*.damaged-*"):
                aside.unlink()
