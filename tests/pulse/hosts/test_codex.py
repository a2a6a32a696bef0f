"""What is particular to Codex's hooks."""

import pytest

from pulse.hosts.codex import with_output
from pulse.turn.events import AfterTool
from support.coding_sessions import CodexSession, context, is_denied


@pytest.fixture
def codex(hook, tmp_path):
    return CodexSession(tmp_path / "rollout.jsonl", hook)


def test_a_halt_denies_every_tool_but_the_one_that_ends_a_goal(codex):
    notice = codex.loop()[-1]["systemMessage"]
    reason = codex.before()["hookSpecificOutput"]["permissionDecisionReason"]
    assert notice in reason
    assert "update_goal" in reason
    assert codex.before("update_goal") == {}
    assert is_denied(codex.before("create_goal"))
    assert not any("continue" in answer for answer in codex.answers), "that would let the tool run"


def test_a_goals_next_turn_lifts_no_halt(codex):
    codex.prompt("Build it.")
    codex.loop()
    codex.stop()
    codex.begin_turn("goal")
    assert is_denied(codex.before())


def goal_turn(codex, work):
    codex.stop()
    codex.begin_turn("goal")
    return work()


def test_each_turn_of_a_goal_may_make_the_same_check(codex):
    codex.prompt("Watch it.")
    assert [goal_turn(codex, lambda: codex.command("cat a.txt", "fine")) for _ in range(15)] == [{}] * 15


def test_turns_of_a_goal_that_only_fail_are_warned_then_halted(codex):
    codex.prompt("Build it.")
    *_, warning, halt = codex.loop(lambda _: goal_turn(codex, codex.fail))
    assert "Warning" in context(warning)
    assert "automatic turn" in halt["systemMessage"]


@pytest.mark.parametrize("tool", ["clocksleep", "collaborationwait_agent", "multi_agent_v1wait_agent"])
def test_its_own_waits_are_not_a_loop(codex, tool):
    call = {"tool_name": tool, "tool_input": {"timeout_ms": 10}, "tool_response": "Timed out."}
    assert [codex.send("PostToolUse", **call) for _ in range(12)] == [{}] * 12


@pytest.mark.parametrize("path", [None, "/gone/rollout.jsonl", "/"])
def test_a_loop_is_halted_without_a_rollout(codex, path, workspace):
    assert "same result" in codex.loop(transcript_path=path)[-1]["systemMessage"]
    assert "transcript" not in (workspace / "pulse.log").read_text()


def test_a_damaged_line_in_the_rollout_hides_nothing_else(codex):
    def step(_):
        with codex.transcript.open("ab") as file:
            file.write(b'{"payload": \xff\n[]\n')
        return codex.fail()

    assert "already failed" in codex.loop(step)[-1]["systemMessage"]


@pytest.mark.parametrize(("code", "error"), [(0, False), (1, None), (2, True)])
def test_exit_code_1_is_left_to_the_governor(code, error):
    call = with_output(AfterTool("s", "Bash"), f"Process exited with code {code}\nOutput:\n1c1")
    assert (call.error, "Exit code" in call.result) == (error, error is None)
