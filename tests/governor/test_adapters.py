import asyncio
import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest

import governor
from governor import (
    EmoCoreAgent,
    FailureType,
    Halted,
    LLMLoopAdapter,
    Observation,
    Run,
    ToolCallingAgentAdapter,
    governed,
    observe,
)


def test_every_public_name_can_be_imported():
    assert all(getattr(governor, name) for name in governor.__all__)
    assert not hasattr(governor, "Engine")


@pytest.mark.parametrize(
    ("account", "halts"),
    [
        (lambda i: Observation("edit", "success", 0.1, 1, 3600), False),
        (lambda i: Observation("test", "failure", 0.3, 0, 1, error=f"case {i}"), False),
        (lambda i: Observation("think", "success", 0, 1, 0), True),
        (lambda i: Observation("test", "failure", 0.3, 0, 1, error="the same"), True),
        (lambda i: Observation(f"fetch {i}", "timeout", 0, 0, 30), True),
    ],
)
def test_only_a_change_in_the_world_keeps_an_observed_run_going(account, halts):
    agent = EmoCoreAgent()
    assert [observe(agent, account(i)).halted for i in range(200)][20:] == [halts] * 180


@pytest.mark.parametrize(
    ("fields", "name"),
    [
        (("a", "fine", 0, 0, 0), "result"),
        (("a", "success", float("nan"), 0, 0), "env_state_delta"),
        (("a", "success", 0, 0, -1), "elapsed_time"),
    ],
)
def test_a_bad_observation_is_refused_by_name(fields, name):
    with pytest.raises(ValueError, match=name):
        Observation(*fields)


def test_a_generation_loop_stops_at_its_token_limit():
    loop = LLMLoopAdapter(EmoCoreAgent(), token_limit=1000)
    results = []
    while loop.start_step():
        results.append(loop.end_step("draft", "success", env_delta=0.5, agent_delta=0.1, tokens_used=300))
    assert (len(results), results[-1].failure, results[-1].reason) == (4, FailureType.EXTERNAL, "max_tokens")


def monitored(report, arguments=lambda i: None):
    adapter, results = ToolCallingAgentAdapter(EmoCoreAgent()), []
    with contextlib.suppress(Halted):
        for i in range(100):
            with contextlib.suppress(OSError), adapter.monitor("search", arguments(i)) as call:
                results.append(call)
                report(call, i)
    return [call.governance_result for call in results]


def fail(call, i):
    raise OSError("unreachable")


@pytest.mark.parametrize(
    "report", [lambda call, i: call.error("no"), lambda call, i: call.success("a"), fail]
)
def test_a_monitored_block_does_not_run_after_a_halt(report):
    *_, warning, halt = monitored(report)
    assert warning.message.startswith("Warning")
    assert halt.halted


def test_successes_are_judged_by_as_much_as_the_caller_reports():
    assert len(monitored(lambda call, i: call.success())) == 100
    assert len(monitored(lambda call, i: None, arguments=lambda i: {"q": i})) == 100
    assert len(monitored(lambda call, i: None, arguments=lambda i: {"q": 0})) == 4


@pytest.mark.parametrize("is_async", [False, True])
def test_a_decorated_tool_is_warned_and_then_does_not_run(is_async):
    ran = []

    def look(path):
        ran.append(path)
        return "empty"

    async def look_async(path):
        return look(path)

    tool = governed(Run())(look_async if is_async else look)
    finish = asyncio.run if is_async else lambda result: result
    assert [finish(tool("a")) for _ in range(3)] == ["empty"] * 3
    assert finish(tool("a")).startswith("empty\n\nWarning")
    assert finish(tool(path="a")).startswith("empty\n\nWarning")
    assert "halted" in finish(tool("a"))
    with pytest.raises(Halted, match="halted at step 6"):
        finish(tool("b"))
    assert ran == ["a"] * 6


def test_a_tools_own_exception_passes_through_with_the_warning():
    @governed(EmoCoreAgent())
    def fetch():
        raise OSError("unreachable")

    for _ in range(3):
        with pytest.raises(OSError, match=r"^unreachable$"):
            fetch()
    with pytest.raises(OSError, match="Warning: a call that already failed"):
        fetch()


def test_with_a_listener_results_are_left_alone():
    heard = []
    tool = governed(Run(), name="search", on_warning=heard.append)(lambda: "same")
    assert [tool(), tool()] == ["same", "same"]
    assert len(heard) == 1


def test_tools_on_many_threads_share_one_run():
    run = Run()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(governed(run, name="read")(lambda i: f"row {i}"), range(2000)))
    assert (run.step_count, run.halted) == (2000, False)


def test_misuse_of_the_decorator_is_named():
    with pytest.raises(TypeError, match=r"@governed\(run\)"):
        governed(print)
    with pytest.raises(TypeError, match="generator"):
        governed(Run())(lambda: (yield))


def test_calls_reported_without_arguments_are_not_taken_for_repeats():
    adapter = ToolCallingAgentAdapter(EmoCoreAgent())
    for _ in range(100):
        with adapter.monitor("edit") as call:
            call.success("ok")
        with adapter.monitor("search") as call:
            call.error("no luck")
    assert not call.governance_result.halted


@pytest.mark.parametrize(
    ("report", "calls"),
    [
        (lambda call, i: call.success(env_delta=0.3, agent_delta=0.1), 100),
        (lambda call, i: call.success(0.3, 0.1), 100),
        (lambda call, i: call.success(agent_delta=0.5), 100),
        (lambda call, i: call.success(env_delta=0.0), 20),
        (lambda call, i: call.success(0.0, 0.5), 20),
    ],
)
def test_a_success_may_say_what_changed_as_with_emocore(report, calls):
    assert len(monitored(report)) == calls
