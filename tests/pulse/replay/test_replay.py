"""`pulse govern replay`."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from pulse.hosts import transcripts
from pulse.hosts.transcripts import zstd
from support.coding_sessions import TOKENS, ClaudeCodeSession, CodexSession, both
from support.host_settings import files

HOMES = {
    ClaudeCodeSession: ".claude/projects/-shop/abc123.jsonl",
    CodexSession: ".codex/sessions/2026/a.jsonl",
}


@pytest.fixture
def session_type():
    return ClaudeCodeSession


@pytest.fixture
def session(session_type, workspace):
    session = session_type(Path.home() / HOMES[session_type])
    session.prompt("My secret plan.")
    return session


@pytest.fixture
def replay(pulse):
    return lambda *paths: pulse("govern", "replay", "--json", *paths).json()


def fail(session, rounds):
    for _ in range(rounds):
        session.fail()


@both
def test_a_halt_is_found_with_what_came_after_it_in_that_run(session, replay):
    fail(session, 15)
    session.stop()
    session.prompt("List the files.")
    session.command("ls", "a.py")
    found = replay()
    (halt,) = found["halts"]
    assert (found["conversations"], found["calls"], found["tokens"]) == (1, 16, 17 * TOKENS)
    assert (halt["host"], halt["conversation"], halt["session"]) == (session.host, "shop", "abc123")
    assert (halt["tool"], halt["cause"], halt["path"]) == ("Bash", "retried", str(session.transcript))
    assert 1 < halt["warned_at_call"] < halt["call"] == 15 - halt["calls_after"]
    assert halt["tokens_after"] == (halt["calls_after"] + 1) * TOKENS == found["tokens_after_halts"]
    assert found["warnings"] == []


@both
@pytest.mark.parametrize(
    "between", ["", "/review", "Try again.", "<task-notification>done</task-notification>"]
)
def test_it_halts_at_the_very_call_that_the_live_hooks_do(session_type, pulse, replay, tmp_path, between):
    def hook(host, **event):
        return json.loads(pulse("hook", host, stdin=json.dumps(event)).out or "{}")

    session = session_type(tmp_path / "live.jsonl", hook)
    session.prompt("Build it.")
    fail(session, 3)
    session.prompt(between)
    calls = len(session.loop())
    assert [halt["calls_after"] for halt in replay(session.transcript)["halts"]] == [0]
    assert replay(session.transcript)["calls"] == 3 + calls


@both
def test_it_prints_no_text_of_the_conversation_and_changes_nothing(session, pulse, workspace):
    fail(session, 15)
    before = files()
    text, as_json = pulse("govern", "replay"), pulse("govern", "replay", "--json")
    assert "Pulse would have halted 1 run:" in text.out
    assert "Bash: a call that already failed" in text.out
    assert not any(words in text.out + as_json.out for words in ("secret", "libfoo", "make"))
    assert (text.code, text.err, files(), workspace.exists()) == (0, "", before, False)


@both
def test_calls_asked_for_together_and_separate_turns_are_not_a_loop(session, pulse):
    session.fail(times=12)
    for _ in range(12):
        session.stop()
        session.prompt("Again.")
        session.fail()
    assert "warned of nothing and halted nothing" in pulse("govern", "replay").out


@both
def test_a_run_that_changes_course_is_only_warned(session, replay):
    while not replay()["warnings"]:
        session.fail()
    session.command("ls", "a.py")
    assert replay()["halts"] == []
    assert [run["calls_after"] for run in replay()["warnings"]] == [1]


def test_a_halt_covers_a_goals_later_turns(replay, tmp_path):
    codex = CodexSession(tmp_path / "goal.jsonl")
    for _ in range(12):
        codex.begin_turn("goal")
        codex.fail()
        codex.stop()
    (halt,) = replay(tmp_path)["halts"]
    assert (halt["cause"], halt["calls_after"]) == ("failing_turns", 7)


def test_a_summary_does_not_end_a_run(session, replay):
    for _ in range(12):
        session.prompt("This session is being continued.", row={"isCompactSummary": True})
        session.fail()
    assert len(replay()["halts"]) == 1


def test_the_owners_settings_apply(session, replay, configure):
    for _ in range(12):
        session.round([("mcp__ci__get_report", {}, "The same report as ever.")])
    assert len(replay()["halts"]) == 1
    configure(governor={"tools": {"get_report": "wait"}})
    assert replay()["halts"] == []


@both
@pytest.mark.parametrize("name", ["0-read-first.jsonl", "z-read-last.jsonl"])
@pytest.mark.parametrize("share", [0.3, 0.8, 1])
def test_what_a_fork_copied_counts_once(session, replay, name, share):
    fail(session, 15)
    alone = replay()
    lines = session.transcript.read_text().replace("abc123", "fork").splitlines(keepends=True)
    session.transcript.with_name(name).write_text("".join(lines[: int(len(lines) * share)]))
    assert without_places(replay()) == without_places(alone)
    assert replay(session.transcript, session.transcript) == alone


def without_places(found):
    return re.sub(r'"(session|path)": "[^"]*"', "", json.dumps(found))


def test_what_a_fork_adds_is_counted(session, replay):
    session.command("ls", "a.py")
    session.stop()
    session.transcript = Path(shutil.copy(session.transcript, session.transcript.with_name("fork.jsonl")))
    session.prompt("Go on.")
    session.command("pwd", "/shop")
    found = replay()
    assert (found["turns"], found["calls"], found["tokens"]) == (2, 2, 3 * TOKENS)


def test_a_stall_is_measured_from_its_first_warning(session, replay, pulse):
    fail(session, 50)
    (halt,) = replay()["halts"]
    calls = 50 - halt["warned_at_call"]
    assert (halt["stalled_calls"], halt["stalled_tokens"]) == (calls, calls * TOKENS)
    assert halt["stalled_seconds"] == 2 * calls  # A row is written each second.
    assert f"{calls} calls and {calls},000 tokens after the warning, over " in pulse("govern", "replay").out


@both
def test_a_compressed_transcript_is_read_and_one_that_is_cut_short_says_so(session, replay):
    fail(session, 15)
    plain, packed = replay(), session.transcript.with_suffix(".jsonl.zst")
    whole = zstd.compress(session.transcript.read_bytes())
    session.transcript.unlink()
    packed.write_bytes(whole)
    assert without_places(replay()) == without_places(plain)
    packed.write_bytes(whole + whole[:40])
    assert (replay()["calls"], replay()["damaged_lines"]) == (15, 1)


def test_a_file_named_like_a_transcript_is_never_passed_over_in_silence(session, replay, pulse):
    names = ["a.jsonl", "b.jsonl.gz", "c.jsonl.zst", "rollout-2025.json"]
    for name in [*names, "notes.md", "agent.meta.json"]:
        session.transcript.with_name(name).write_text('{\n"items": []\n}')
    assert [Path(path).name for path in replay()["skipped"]] == names
    session.transcript.unlink()
    done = pulse("govern", "replay")
    assert (done.code, "Skipped 4 files" in done.out) == (1, True)


def test_the_first_form_of_codex_rollout_is_read(replay, tmp_path):
    rows = [{"id": "s1", "timestamp": "2025-08-01T10:00:00Z", "instructions": None}, {"record_type": "state"}]
    for number in range(16):
        text = {0: "Build it.", 3: "<environment_context>", 15: "Once more."}.get(number)
        rows += [{"type": "message", "role": "user", "content": [{"text": text}]}] * bool(text)
        output = json.dumps({"output": "libfoo is too old", "metadata": {"exit_code": 2}})
        rows += [
            {"type": "local_shell_call", "call_id": f"c{number}", "action": {"command": ["make"]}},
            {"type": "function_call_output", "call_id": f"c{number}", "output": output},
        ]
    (tmp_path / "rollout-1.jsonl").write_text("\n".join(map(json.dumps, rows)))
    found = replay(tmp_path)
    assert [turn["calls"] for turn in found["costliest_turns"]] == [15, 1]
    assert [(halt["session"], halt["tool"]) for halt in found["halts"]] == [("s1", "Bash")]
    assert found["limits"] == {"max_tokens": None, "daily_tokens": None}


def test_names_cannot_steer_the_terminal(pulse, tmp_path):
    session = ClaudeCodeSession(tmp_path / "a.jsonl", project="shop\x1b[2J\n")
    for _ in range(15):
        session.round([("get\x1b[2J" + "x" * 500, {}, "The same as ever.")])
    text = pulse("govern", "replay", tmp_path).out
    assert "halted 1 run" in text
    assert "\x1b" not in text
    assert "x" * 100 not in text


@both
def test_damaged_lines_are_counted_and_skipped(session, replay, pulse, monkeypatch):
    monkeypatch.setattr(transcripts, "MAX_LINE", 2000)
    wrong_shape = b'{"type": "assistant", "message": 1, "payload": 1}'
    for damage in (b'{"type": "us', b"\xff\xfe\0", b"[1]", b"[" * 500, b"x" * 5000, wrong_shape, b""):
        with session.transcript.open("ab") as file:
            file.write(damage + b"\n")
        fail(session, 2)
    found = replay()
    assert (found["damaged_lines"], found["calls"], len(found["halts"])) == (6, 14, 1)
    assert "Skipped 6 damaged lines." in pulse("govern", "replay").out


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_copy_saved_on_windows_gives_the_same_result(session, replay, encoding):
    fail(session, 15)
    clean = replay()
    session.transcript.write_text(session.transcript.read_text(), encoding, newline="\r\n")
    assert replay() == clean


def test_an_early_codex_rollout_with_no_items_is_read(replay, tmp_path):
    codex = CodexSession(tmp_path / "early.jsonl")
    codex.event("user_message", message="Build it.")
    for number in range(15):
        output = json.dumps(
            {"output": "libfoo is too old", "metadata": {"exit_code": 2, "duration_seconds": number}}
        )
        codex.item("function_call", call_id=f"c{number}", name="shell", arguments='{"command": ["make"]}')
        codex.item("function_call_output", call_id=f"c{number}", output=output)
    assert [(halt["tool"], halt["cause"]) for halt in replay(tmp_path)["halts"]] == [("Bash", "retried")]


def test_with_no_transcripts_it_says_where_it_looked(pulse, replay):
    assert str(Path.home() / ".claude/projects") in pulse("govern", "replay").out
    assert replay()["conversations"] == 0


def test_a_path_with_no_transcript_is_refused_with_the_cause(pulse, tmp_path):
    (tmp_path / "chat.jsonl").write_text('{"role": "user", "text": "hi"}\n')
    (tmp_path / "empty.jsonl").touch()
    assert pulse("govern", "replay", tmp_path / "empty.jsonl").refused("is empty")
    os.mkfifo(tmp_path / "pipe.jsonl")
    assert pulse("govern", "replay", tmp_path / "gone").refused("gone does not exist")
    assert pulse("govern", "replay", tmp_path / "chat.jsonl").refused("is not a transcript", "pulse simulate")
    assert pulse("govern", "replay", tmp_path).refused("holds no transcript")


def test_a_terminal_is_shown_progress(session, pulse, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "Reading file 1 of 1" in pulse("govern", "replay").err
