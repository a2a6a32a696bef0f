"""The light word, the halt that may follow it, and honest work that a score alone would halt."""

import random

import pytest

from governor import Run
from support.tool_calls import actions, an_id, bash, edit, established, is_left_alone, laps, read, word

WALL = "Error: cannot reach the browser control service. Restart the gateway, and do not retry this tool."


def attempt(i):
    """Each error is a little new, so no rule for repeats sees a loop."""
    return "browser", {"action": "act", "script": word(i)}, f"{WALL} ({word(i + 500)})", True


def test_varied_attempts_at_one_wall_get_a_word_then_a_warning_then_a_halt():
    run = Run()
    taken = actions(run, map(attempt, range(30)), 30)
    assert [action for action in dict.fromkeys(taken) if action != "go"] == ["word", "warn", "halt"]
    assert (taken.count("word"), run.cause) == (1, "stalled")


@pytest.mark.parametrize(("start", "of"), [(Run, lambda failures: failures), (established, lambda _: 12)])
def test_the_word_gives_the_real_counts_and_leaves_the_choice(start, of):
    run = start()
    failures, message = next((i, told) for i in range(1, 13) if (told := run.record(*attempt(i)).message))
    assert message.startswith(f"{failures} of your last {of(failures)} calls failed or found nothing new.")
    assert "carry on" in message
    assert "halt" not in message


def test_a_run_that_changes_course_goes_on_and_is_told_of_its_next_stall():
    run = Run()
    for first in (0, 100):
        assert actions(run, map(attempt, range(first, first + 7)), 7).count("word") == 1
        assert set(actions(run, map(read, range(first, first + 30)), 30)) == {"go"}


@pytest.mark.parametrize(
    "check",
    [
        lambda name: bash(f"ssh {name} uptime", f"{name}: Permission denied (publickey).", True),
        lambda name: bash(f"curl -sS {name}.lan/up", f"curl: (7) Failed to connect to {name}.lan", True),
        lambda name: bash(f"host {name}.org", f"Host {name}.org: 3(NXDOMAIN)", True),
        lambda name: bash(f"cat /a/{name}", f"cat: /a/{name}: 没有那个文件或目录", True),
        lambda name: bash(f"rm /a/{name}", f"rm: cannot remove '/a/{name}': No such file or directory", True),
        lambda name: bash(f"{name} --version", f"bash: {name}: command not found", True),
        lambda name: ("web_fetch", {"url": f"https://{name}.org"}, "fetch failed", True),
    ],
)
def test_a_list_of_things_that_fail_alike_hears_only_the_word_for_a_long_while(check):
    run = Run()
    taken = actions(run, (check(word(i)) for i in range(60)), 60)
    assert set(taken[:45]) <= {"go", "word"}
    assert run.halted


def test_a_wait_that_the_owner_named_hears_nothing():
    poll = ("job_status", {"id": 7}, "unchanged", False)
    assert "word" in actions(Run(), [poll] * 100, 100)
    assert set(actions(Run(tools={"job_status": "wait"}), [poll] * 100, 100)) == {"go"}


def reading(i):
    return {"celsius": round(random.Random(i).uniform(15, 25), 2), "sample": i}


@pytest.mark.parametrize(
    ("call", "times"),
    [
        (lambda i: bash("docker run -d worker", an_id(i).hex * 2), 200),
        (lambda i: bash("openssl rand -hex 16", an_id(i).hex), 200),
        (lambda i: bash("git stash drop", f"Dropped refs/stash@{{0}} ({an_id(i).hex})"), 200),
        (lambda i: bash("python solve.py", f"took 1.{i}s"), 45),
        (lambda i: bash("./job.sh 7", "任务仍在运行中，请稍候"), 15),
        (lambda i: bash("curl ci/7", "Задание ещё выполняется"), 15),
        (lambda i: ("read_sensor", {"id": "roof"}, reading(i), False), 200),
        (lambda i: ("read_serial", {}, f"{'The vents are open. ' * 6}{reading(i)}", False), 200),
        (lambda i: ("read_message", {}, f"{word(i)} writes: is {word(i + 500)} ready?", False), 200),
        (lambda i: bash(f"ssh {word(i)} test -f lock", "Exit code 1", True), 45),
        (lambda i: bash(f"diff a/{word(i)} b/{word(i)}", f"< {word(i)}-a\n> {word(i)}-b", True), 200),
    ],
)
def test_one_call_with_a_new_outcome_each_time_is_left_alone(call, times):
    assert is_left_alone(actions(Run(), map(call, range(times)), times))


@pytest.mark.parametrize(
    "check",
    [
        lambda i: bash("pytest 2>&1 | tail", f"FAILED test_a.py::test_sum\n1 failed in 0.{i}s"),
        lambda i: bash("pytest", f'File "a.py", line {40 + i}, in price\nValueError: no rate', True),
        lambda i: bash("make deploy", "Permission to use Bash has been denied."),
    ],
)
def test_a_fix_loop_is_halted_whatever_hides_its_failure(check):
    run = Run()
    actions(run, laps(lambda i: [edit(i), check(i)]), 40)
    assert (run.halted, run.cause) == (True, "unfixed")


@pytest.mark.parametrize(
    "check",
    [
        lambda i: bash("pytest -q", f"120 passed in 4.{i}s"),
        lambda i: bash("pytest -q 2>&1 | tail -1", f"{30 - i} failed, {100 + i} passed in 3.{i}s"),
        lambda i: bash("git rebase --continue", f"CONFLICT in {word(i)}.py\nerror: could not apply", True),
    ],
)
def test_checking_each_change_hears_nothing(check):
    assert set(actions(Run(), laps(lambda i: [edit(i), check(i)]), 50)) == {"go"}


def test_new_scripts_that_all_lack_one_module_are_halted():
    def lap(i):
        write = ("Write", {"file_path": f"{word(i)}.py", "content": f"import cv2  # {i}"}, "ok", False)
        return [write, bash(f"python {word(i)}.py", "ModuleNotFoundError: No module named 'cv2'", True)]

    run = Run()
    actions(run, laps(lap), 40)
    assert (run.halted, run.cause) == (True, "unfixed")
