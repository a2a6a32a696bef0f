"""What the replay says of turns, schedules and limits."""

import json
import tracemalloc

import pytest

from pulse.base.clock import DAY, stamp
from pulse.replay import judging
from support.coding_sessions import TOKENS, ClaudeCodeSession, CodexSession, both

NOON = 1_790_078_400


@pytest.fixture
def replay(pulse, tmp_path):
    return lambda: pulse("govern", "replay", "--json", tmp_path).json()


@pytest.fixture
def spend(tmp_path):
    """Saves a turn of Claude Code's with no calls."""
    session = ClaudeCodeSession(tmp_path / "spent.jsonl")

    def spend(tokens, day=0, **row):
        session.prompt("My secret plan.", row=row)
        message = {"usage": {"input_tokens": tokens}, "stop_reason": "end_turn"}
        session.write(type="assistant", message=message, timestamp=stamp(NOON + day * DAY))

    return spend


def work(session, calls):
    session.prompt("My secret plan.")
    for number in range(calls):
        session.command(f"cat {'abcdefgh'[number]}.py", "abcdefgh"[number] * 50)
    session.stop()


def rewrite(session, change):
    rows = map(json.loads, session.transcript.read_text().splitlines())
    session.transcript.write_text("".join(json.dumps(change(row)) + "\n" for row in rows))


@both
def test_ordinary_history_shows_its_costliest_turns_and_limits_that_spare_them(session_type, pulse, tmp_path):
    session = session_type(tmp_path / "a.jsonl")
    for calls in (1, 3, 0, 2):
        work(session, calls)
    text = pulse("govern", "replay", tmp_path).out
    assert "4 turns took 10,000 tokens" in text
    assert text.index("3 calls and 4,000 tokens") < text.index("2 calls and 3,000 tokens")
    assert '"max_tokens": 8000 would have stopped none of 4 turns.' in text
    assert '"daily_tokens": 20000 would have stopped none of 1 day.' in text
    assert "secret" not in text


@both
def test_a_sub_agents_file_counts_with_the_turn_that_began_it(session_type, replay, tmp_path):
    parent = session_type(tmp_path / "parent.jsonl")
    for calls in (2, 1, 2):
        work(parent, calls)
    second = min(replay()["costliest_turns"], key=lambda turn: turn["calls"])["at"]
    work(child := session_type(tmp_path / "child.jsonl"), 4)
    rewrite(child, lambda row: row | {"isSidechain": True, "timestamp": second, "ordinal": 9})
    if session_type is CodexSession:
        meta = {"id": "child", "session_id": "abc123", "source": {"subagent": "review"}, "cwd": "/child"}
        rewrite(child, lambda row: row | {"payload": meta} if row["type"] == "session_meta" else row)
    else:
        rewrite(child, lambda row: row | {"cwd": "/child"})
    turns = [(t["calls"], t["tokens"] / TOKENS, t["sub_agents"]) for t in replay()["costliest_turns"]]
    assert turns == [(5, 7, 1), (2, 3, 0), (2, 3, 0)]


def test_history_that_a_codex_sub_agent_inherits_is_not_its_work(replay, tmp_path):
    work(child := CodexSession(tmp_path / "child.jsonl"), 3)
    rewrite(child, lambda row: row | {"ordinal": 1})
    work(child, 1)
    start = {"payload": {"id": "child", "subagent_history_start_ordinal": 2}}
    rewrite(child, lambda row: row | start if row["type"] == "session_meta" else row)
    assert replay()["calls"] == 1


def test_a_stall_does_not_raise_the_limit_that_would_have_stopped_it(replay, tmp_path):
    session = ClaudeCodeSession(tmp_path / "a.jsonl")
    work(session, 3)
    session.prompt("Build it.")
    for _ in range(100):
        session.fail()
    limit = replay()["limits"]["max_tokens"]
    assert 4 * TOKENS < limit["limit"] < 40 * TOKENS
    assert (limit["of"], limit["stopped"], limit["stopped_stalls"]) == (2, 1, 1)
    assert limit["tokens_over"] == 100 * TOKENS - limit["limit"]


def test_one_turn_in_hundreds_is_not_normal_work(spend, replay):
    for day in range(200):
        spend(1000, day)
    spend(90_000)
    limits = replay()["limits"]
    assert [(limit["limit"], limit["stopped"]) for limit in limits.values()] == [(2000, 1), (2000, 1)]


def test_small_scheduled_turns_do_not_set_the_limit_for_a_persons_work(spend, replay):
    for _ in range(200):
        spend(10, turnOrigin="scheduled")
    spend(90_000)
    found = replay()
    assert found["limits"]["max_tokens"]["limit"] == 180_000
    assert [(schedule["turns"], schedule["tokens"]) for schedule in found["schedules"]] == [(200, 2000)]


def test_a_call_leaves_only_its_key_in_memory(config, tmp_path):
    session = ClaudeCodeSession(tmp_path / "long.jsonl")
    session.prompt("Read them all.")
    for number in range(1000):
        session.command(f"cat {number}.txt", "A line.")
    tracemalloc.start()
    try:
        found = judging.replay([session.transcript], config.governor, lambda line: None)
        calls, with_findings = found.calls, tracemalloc.get_traced_memory()[0]
        del found
        bytes_held = with_findings - tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert calls == 1000
    assert 0 < bytes_held / calls < 200
