"""What is particular to Claude Code's hooks."""

import json

import pytest

from pulse.hosts.claude_code import with_model_result
from pulse.turn.events import AfterTool
from support.coding_sessions import ClaudeCodeSession, context, is_denied

LIMIT = "Fix the import, and do not touch the migrations."
NOTIFICATION = f"<task-notification><summary>{LIMIT}</summary></task-notification>"


@pytest.fixture
def claude(hook, tmp_path):
    return ClaudeCodeSession(tmp_path / "transcript.jsonl", hook)


def test_a_halt_ends_the_turn_and_names_the_tool(claude):
    for answer in (claude.loop()[-1], claude.before()):
        assert answer["continue"] is False
        assert "Bash" in answer["stopReason"]


@pytest.mark.parametrize(("entry_point", "is_repeated"), [("cli", False), ("sdk-cli", True)])
def test_a_halt_is_repeated_at_the_end_where_no_terminal_showed_it(
    claude, pulse, monkeypatch, entry_point, is_repeated
):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", entry_point)
    halt = claude.loop()[-1]
    end = pulse(
        "hook", "claude-code", stdin=json.dumps({"hook_event_name": "SessionEnd", "session_id": "abc123"})
    )
    assert ("systemMessage" in halt) == is_repeated
    assert end.err == f"{halt['stopReason']}\n" * is_repeated


def test_a_notification_is_not_guided_and_lifts_no_halt(claude):
    assert claude.prompt(NOTIFICATION) == {}
    claude.loop()
    claude.prompt(NOTIFICATION)
    assert is_denied(claude.before())


@pytest.mark.parametrize("known_from", ["Stop", "CronCreate", "ScheduleWakeup"])
def test_a_scheduled_prompt_is_not_a_persons_and_is_not_stored(claude, workspace, known_from):
    if known_from == "Stop":
        claude.stop(session_crons=[{"id": "a", "prompt": LIMIT}])
    else:
        claude.round([(known_from, {"prompt": LIMIT}, "Scheduled.")])
    assert claude.prompt(LIMIT) == {}
    claude.loop()
    claude.prompt(LIMIT)
    assert is_denied(claude.before())
    assert not any(b"set a limit" in path.read_bytes() for path in workspace.rglob("*") if path.is_file())


def test_a_prompt_is_a_persons_again_once_its_schedule_has_gone(claude):
    claude.stop(session_crons=[{"id": "a", "prompt": LIMIT}])
    claude.stop(session_crons=[])
    assert context(claude.prompt(LIMIT))


@pytest.mark.parametrize("in_background", [False, True])
def test_a_parent_is_told_once_of_its_halted_sub_agent(claude, in_background, pulse):
    claude.loop(agent_id="child")
    assert claude.command("ls", "a.py", agent_id="sibling") == {}
    told = claude.prompt(NOTIFICATION) if in_background else claude.round([("Agent", {"prompt": "Go."}, [])])
    assert list(told) == ["hookSpecificOutput"]
    assert "already failed" in context(told)
    assert claude.command("pwd", "/home") == {}
    listed = pulse("told", "--json").json()["told"]
    [entry] = [entry for entry in listed if entry["notes"][0]["kind"] == "sub_agent"]
    assert entry["words"] in context(told)


@pytest.mark.parametrize(
    "call",
    [
        ("Read", {"file_path": "/tmp/claude/tasks/b1.output"}, "1\tstarting"),
        ("ListAgents", {}, "One agent is at work."),
        ("Bash", {"command": "make"}, "The user doesn't want to proceed with this tool use."),
        ("Bash", {"command": "make"}, "Exit code 137\n[Request interrupted by user for tool use]"),
        (
            "Bash",
            {"command": "make"},
            "<tool_use_error>Cancelled: parallel tool call errored</tool_use_error>",
        ),
    ],
)
def test_waits_and_calls_that_never_ran_are_not_held_against_the_agent(claude, call):
    assert [claude.round([call]) for _ in range(12)] == [{}] * 12


def test_a_long_output_is_the_same_wherever_it_was_saved(claude):
    names = iter(["apple", "brook", "cedar", "delta", "ember", "flint", "grove", "heath", "inlet"])
    saved = "<persisted-output>\nOutput too large. Full output saved to: /results/{}.txt\n\nPreview:\nrows"
    assert len(claude.loop(lambda _: claude.command("cat big", saved.format(next(names))))) < 9


@pytest.mark.parametrize(
    ("result", "error"),
    [
        ("This command requires approval", True),
        ("This Bash command contains multiple operations. The following parts require approval: make", True),
        ("touch in '/shop/x' needs approval. The path is inside the working directories", True),
        ("cat in '/srv/a' was blocked. For security, Claude Code may only concatenate files from", True),
        ("A nested command in this command can't be checked before it runs", True),
        ("Claude requested permissions to write to /shop/z, but you haven't granted it yet.", True),
        ("Permission to use Bash has been denied because Claude Code is running in don't ask mode.", True),
        ("Permission for this action was denied by the Claude Code auto mode classifier.", True),
        ("# Permissions\nThis command requires approval", False),
        ("Exit code 1\n1c1", None),
        ("Exit code 127\nmake: not found", True),
    ],
)
def test_a_denial_is_a_failure_and_exit_code_1_is_left_to_the_governor(result, error):
    assert with_model_result(AfterTool("s", "Bash"), result).error is error


def test_a_model_that_keeps_asking_for_tools_past_the_days_limit_is_ended(claude, configure):
    configure(governor={"daily_tokens": 10})
    for text in ("Read them.", "Try again."):
        claude.prompt(text)
        assert ["continue" in claude.command(f"cat {name}", name) for name in "abcd"] == [False] * 3 + [True]


def test_a_scheduled_prompt_that_only_gets_one_reply_is_blocked(claude):
    answers = []
    for _ in range(7):
        claude.stop("Still waiting.", session_crons=[{"prompt": "Check the build."}])
        answers.append(claude.prompt("Check the build.").get("decision"))
    assert answers == [None] * 5 + ["block"] * 2
    assert claude.prompt("List the files.") == {}


def test_a_rounds_time_counts_even_if_its_first_call_was_cancelled(claude, configure):
    configure(governor={"max_seconds": 60})
    claude.send("PostToolUse", tool_name="Bash", duration_ms=61_000)
    cancelled = ("Bash", {"command": "rm a"}, "The user doesn't want to proceed with this tool use.")
    answer = claude.round([cancelled, ("Bash", {"command": "make"}, "built")])
    assert "time limit" in answer["stopReason"]
