"""Automatic turns: schedules, heartbeats and a goal's continuations."""

import pytest

from governor import Run
from support.tool_calls import bash, edit, read

REFUSED = ("update_goal", {"status": "blocked"}, "a hook refused the call", True)


def last_actions(run, turns):
    taken = []
    for calls in turns:
        run.next_turn()
        run.restore(run.save())
        taken.append([run.record(*call).action for call in calls][-1] if calls else None)
    return taken


@pytest.mark.parametrize("failure", [lambda i: REFUSED, lambda i: bash("./sync", f"denied (no. {i})", True)])
def test_turns_that_only_repeat_one_failure_are_warned_and_then_halted(failure):
    run = Run()
    assert last_actions(run, ([failure(i)] for i in range(6))) == ["go", "go", "warn", "warn", "halt", "halt"]
    assert run.cause == "failing_turns"


def test_a_turn_with_no_call_does_not_hide_the_loop():
    assert last_actions(Run(), [[REFUSED], []] * 5)[-2] == "halt"


@pytest.mark.parametrize(
    "turn",
    [
        [("read", {"path": "HEARTBEAT.md"}, "Check the inbox.", False), bash("./inbox count", "0")],
        [bash("grep -q alert log", "", True)],
        [bash("gh pr checks 7", "build pending", True)],
        [("read", "today.md", "Error: it is not there", True), read(0)],
    ],
)
def test_a_heartbeat_may_do_the_same_for_ever(turn):
    assert set(last_actions(Run(), [turn] * 50)) == {"go"}


@pytest.mark.parametrize("fixed", [(*REFUSED[:2], "ok", False), edit(0)])
def test_a_job_whose_fault_is_fixed_runs_again(fixed):
    assert last_actions(Run(), [[REFUSED]] * 5 + [[fixed], [REFUSED]])[-3:] == ["halt", "go", "go"]


def test_a_reset_forgets_the_turns():
    run = Run()
    last_actions(run, [[REFUSED]] * 5)
    run.reset("a person wrote")
    assert last_actions(run, [[REFUSED]]) == ["go"]
