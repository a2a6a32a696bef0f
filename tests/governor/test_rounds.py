"""Calls that were asked for together are one attempt, and the bounds that hold for tool calls."""

import json
from itertools import count, islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from governor import PROFILES, Profile, Run
from governor.run import COPIES_HALTED, COPIES_WARNED
from governor.state import ROUND_CALLS
from support.tool_calls import an_id, bash, edit, read, word

few = st.sampled_from(["", "ok", "a", "b", "Error: no", "running", "Sibling tool call errored", "x" * 80])
tools = st.sampled_from(["read", "edit", "sleep", "Bash", "click", "screenshot", "process", "mystery"])
calls = st.tuples(tools, few, few, st.none() | st.booleans())
batches = st.lists(calls, min_size=1, max_size=4)
histories = st.lists(batches, max_size=30)
profiles = st.sampled_from([*PROFILES.values()]) | st.builds(
    Profile, stagnation_window=st.integers(1, 30), drain=st.floats(0.02, 1), wait_allowance=st.integers(0, 9)
)


def uncapped(profile):
    return Run(profile, max_steps=10**9)


def play(run, rounds, start=0):
    """The actions of each round, up to the halt."""
    taken = []
    for number, batch in enumerate(rounds, start):
        if not run.halted:
            taken.append([run.record(*call, round=number).action for call in batch])
    return taken


@given(profiles, histories, batches)
def test_a_halt_follows_a_warning_in_an_earlier_round(profile, history, loop):
    taken = play(uncapped(profile), history + [loop] * 40)
    assert all(actions.count("warn") <= 1 for actions in taken)
    assert "halt" not in taken[-1] or any("warn" in actions for actions in taken[:-1])


@given(profiles, histories, st.lists(batches, min_size=1, max_size=4))
def test_rounds_that_bring_nothing_halt_within_the_allowance_and_n(profile, history, cycle):
    run = uncapped(profile)
    play(run, history + cycle * 2)  # by now the cycle has no news left
    bound = profile.wait_allowance + profile.stall_bound + 1
    play(run, (cycle * bound)[:bound], len(history) + 2 * len(cycle))
    assert run.halted


@given(profiles, histories, calls)
def test_an_endless_round_halts(profile, history, call):
    run = uncapped(profile)
    play(run, history)
    bound = ROUND_CALLS + profile.wait_allowance + profile.stall_bound + 1
    play(run, [[call] * (1 + bound)], len(history))  # the first may be progress
    assert run.halted


@given(profiles, st.lists(calls, max_size=ROUND_CALLS))
def test_a_first_round_within_the_limit_halts_only_for_dozens_of_one_call(profile, batch):
    run = uncapped(profile)
    play(run, [batch])
    assert not run.halted or (run.cause == "flood" and len(batch) >= COPIES_HALTED)


@given(profiles, histories)
def test_saving_and_restoring_inside_a_round_changes_nothing(profile, history):
    kept, moved = Run(profile), Run(profile)
    for number, batch in enumerate(history):
        for call in batch:
            saved, moved = json.dumps(moved.save()), Run(profile)
            moved.restore(json.loads(saved))
            assert moved.record(*call, round=number) == kept.record(*call, round=number)


@pytest.mark.parametrize(
    "call",
    [
        lambda i: bash(
            f"gh repo view team/{word(i)}", "You are not logged in to any host. Log in first.", True
        ),
        lambda i: bash(f"pytest tests/test_{word(i)}.py", "ImportError: cannot import name 'load'", True),
    ],
)
def test_a_batch_that_meets_one_cause_is_one_attempt(call):
    assert play(Run(), [map(call, range(44)), [edit(0)]]) == [["go"] * 44, ["go"]]


@pytest.mark.parametrize(
    "call", [read(0), ("read", "plot.png", "ENOENT: no such file", True), bash("./a", "b")]
)
def test_dozens_of_identical_calls_are_halted_within_their_round(call):
    run = Run()
    [taken] = play(run, [[call] * 80])
    assert (taken.index("warn") + 1, taken.index("halt") + 1) == (COPIES_WARNED, COPIES_HALTED)
    assert run.cause == "flood"


@pytest.mark.parametrize(
    "call",
    [
        lambda i: ("press_key", "Down", "ok"),
        lambda i: bash("docker run -d worker", an_id(i).hex),
        lambda i: bash("shuf -n1 -e heads tails", ("heads", "tails")[i % 2]),
        lambda i: read(i % 10),
    ],
)
def test_a_large_round_of_honest_calls_is_not_halted(call):
    assert play(Run(), [map(call, range(80))]) == [["go"] * 80]


def test_the_same_batch_round_after_round_is_halted():
    taken = play(Run(), [[read(0), read(1), read(2)]] * 20)
    assert (len(taken), "warn" in taken[-2], taken[-1][0]) == (7, True, "halt")


def test_an_edit_and_a_test_in_each_round_halt_if_the_failure_never_changes():
    run = Run()
    play(run, ([edit(i), bash("pytest", "FAILED test_a - assert 1 == 2", True)] for i in range(30)))
    assert (run.halted, run.cause) == (True, "unfixed")


def test_a_late_result_of_an_earlier_round_is_not_a_new_attempt():
    run = Run()
    assert {run.record(*read(0), round=name).action for name in ["a", "b"] * 7} == {"go"}


def test_a_round_is_the_same_however_its_number_is_spelt():
    run = Run()
    for name in (3, 3.0, "3"):
        run.record(*read(0), round=name)
    assert run.budget.effort == 1


def test_a_run_that_heeds_its_warning_may_look_around():
    run = Run()
    assert play(run, [[read(0)]] * 5)[-1] == ["warn"]
    play(run, islice(([("grep", str(i), "")] for i in count()), 10), 5)
    assert not run.halted


def test_a_cancelled_call_counts_for_nothing():
    run = Run()
    for _ in range(500):
        assert run.record(*bash("make", "no", True), kind="cancelled").action == "go"
    assert run.save() == Run().save()
