import json
import subprocess
import sys

import pytest

from pulse.store.runs import Runs

STALL = '{"reward": 0}\n'
CALL = '{"tool": "ls", "args": {}, "result": "a"}\n'


@pytest.fixture
def govern(pulse):
    return lambda action, *flags, stdin="": pulse("govern", action, "--session", "s", *flags, stdin=stdin)


def test_a_stalled_run_exits_3_until_it_is_reset(govern):
    assert govern("step", stdin=STALL * 19).code == 0
    halt = govern("step", "--reward", "0")
    assert (halt.code, halt.json()["failure"], halt.json()["steps"]) == (3, "STAGNATION", 20)
    assert govern("status") == govern("step", "--reward", "1") == halt
    assert govern("reset", "--reason", "a new task").code == 0
    assert govern("step", stdin=STALL).json()["steps"] == 1


def test_tool_calls_get_a_line_each_up_to_the_halt(govern):
    result = govern("observe", stdin=CALL * 30)
    decisions = [line["decision"] for line in result.lines()]
    assert (result.code, decisions[0], decisions[-2:]) == (3, "go", ["warn", "halt"])


def test_observations_count_toward_the_owners_limits(govern, configure):
    configure(governor={"max_seconds": 60})
    step = {
        "action": "a",
        "result": "success",
        "env_state_delta": 1,
        "agent_state_delta": 0,
        "elapsed_time": 30,
    }
    assert [line["reason"] for line in govern("observe", stdin=f"{json.dumps(step)}\n" * 3).lines()] == [
        None,
        "max_seconds",
    ]


def test_status_of_an_unknown_run_is_go_and_writes_nothing(govern, workspace):
    assert govern("status").json()["decision"] == "go"
    assert not workspace.exists()


def test_a_run_that_a_hook_governs_can_be_seen_and_reset(govern, config):
    for _ in range(30):
        with Runs(config).governing("s", "codex") as run:
            run.record("ls")
    assert [govern("status").code, govern("status", "--host", "codex").code] == [0, 3]
    assert govern("reset", "--host", "codex").code == 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_input_may_come_from_another_system(govern, encoding):
    result = govern("step", stdin='\r\n{"reward": "0.5"}\r\n\r\n{"reward": 1}'.encode(encoding))
    assert [line["steps"] for line in result.lines()] == [1, 2]


@pytest.mark.parametrize(
    ("action", "line", "cause"),
    [
        ("step", "{oops", "not valid JSON"),
        ("step", '{"reward": NaN}', "reward must be"),
        ("step", '{"reward": 1, "urgncy": 1}', "'urgncy' is not one of"),
        ("step", "{}", "reward is missing"),
        ("observe", '{"result": "a"}', '"tool"'),
        ("observe", '{"action": "a", "result": "success"}', "env_state_delta is missing"),
    ],
)
def test_a_bad_line_is_named_by_number_and_only_earlier_lines_count(govern, action, line, cause):
    good = STALL if action == "step" else CALL
    result = govern(action, stdin=f"{good}\n{line}\n{good}")
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert "line 3: " in result.err
    assert cause in result.err
    assert govern("status").json()["steps"] == 1


def test_misuse_is_refused(govern, pulse):
    assert govern("step").refused("stdin")
    assert govern("status", "--reward", "1").refused("--reward is for step")
    assert pulse("govern", "status").refused("--session")
    assert govern("status", "--day").refused("--day is for reset")
    assert govern("reset", "--day").refused("no --session")
    assert govern("list").refused("no --session")


@pytest.mark.parametrize("damage", [b"", b"{}", b"\xff\x00junk", b'{"version": 1, "run": {"ver'])
def test_damaged_state_is_a_halt_until_reset_and_is_kept(govern, workspace, damage):
    govern("step", stdin=STALL)
    (path,) = (workspace / "governor").glob("*.json")
    path.write_bytes(damage)
    for result in (govern("step", "--reward", "1"), govern("observe", stdin=CALL), govern("status")):
        assert (result.code, result.json()["halted"], result.json()["reason"]) == (3, True, "damaged_state")
    assert govern("reset").code == govern("step", stdin=STALL).code == 0
    assert [kept.read_bytes() for kept in path.parent.glob("*.damaged-*")] == [damage]


def test_parallel_callers_lose_no_step(govern, tmp_path):
    (tmp_path / "steps").write_text('{"reward": 1}\n' * 20)
    command = [sys.executable, "-m", "pulse", "govern", "step", "--session", "s"]
    callers = []
    for _ in range(6):
        with (tmp_path / "steps").open() as steps:
            callers.append(subprocess.Popen(command, stdin=steps, stdout=subprocess.PIPE))
    counted = [
        json.loads(line)["steps"] for caller in callers for line in caller.communicate()[0].splitlines()
    ]
    assert sorted(counted) == list(range(1, 121))
