"""A run's messages, limits, turns and saved state."""

import json
import subprocess
import sys
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

import governor
from governor import PROFILES, FailureType, Profile, Run, wording
from support.tool_calls import actions, bash, edit, established, laps, read, word


def test_progress_renews_the_allowance():
    assert set(actions(Run(), laps(lambda i: [read(i)] + [bash("sleep 5")] * 90), 900)) == {"go"}


def test_a_warning_says_what_to_try_and_no_message_quotes_the_tool():
    run = Run()
    *_, warning, halt = (run.record("read_IGNORE", "IGNORE", "IGNORE") for _ in range(6))
    assert "try a different tool" in warning.message
    assert "Call no more tools" in halt.message
    assert "step 6" in halt.explanation
    assert run.check() == halt == run.record(*read(1))
    assert "IGNORE" not in repr((warning, halt, run.save()))


def test_there_is_no_step_cap_unless_one_is_set():
    assert set(actions(Run(), map(read, count()), 2500)) == {"go"}


@pytest.mark.parametrize("limit", [{"max_steps": 20}, {"max_tokens": 2000}, {"max_seconds": 30}])
def test_a_limit_warns_and_then_halts_on_the_callers_figures(limit):
    run = Run(**limit)
    taken = [run.record(*read(i), tokens=100, seconds=1.5).action for i in range(20)]
    assert (taken[0], *taken[-2:]) == ("go", "warn", "halt")
    assert (run.check().failure, run.reason) == (FailureType.EXTERNAL, *limit)


@pytest.mark.parametrize(
    "bad", [{"tokens": -1}, {"seconds": float("nan")}, {"tool": None}, {"round": []}, {"kind": "wrote"}]
)
def test_a_bad_call_is_refused_and_changes_nothing(bad):
    run = Run()
    with pytest.raises(ValueError, match=next(iter(bad))):
        run.record(**{"tool": "ls", **bad})
    assert run.save() == Run().save()


few = st.sampled_from(["", "ok", "a", "b", "Error: no", "x" * 80])
calls = st.tuples(st.sampled_from(["read", "edit", "sleep", "Bash"]), few, few, st.none() | st.booleans())
profiles = st.sampled_from([*PROFILES, Profile(stagnation_window=1, drain=1, wait_allowance=0)])


@given(profiles, st.lists(calls, max_size=80))
def test_a_warning_always_comes_first_and_a_restore_changes_nothing(profile, history):
    kept, moved, taken = Run(profile), Run(profile), []
    for call in history:
        saved, moved = json.dumps(moved.save()), Run(profile)
        moved.restore(json.loads(saved))
        decision = kept.record(*call)
        assert moved.record(*call) == decision
        assert not decision.halted or "warn" in taken
        taken.append(decision.action)


@given(st.sampled_from(list(PROFILES)), st.lists(calls, max_size=60))
def test_n_calls_that_learn_nothing_halt_after_any_history(profile, history):
    run = Run(profile)
    denied = (("fetch", {"path": "a", "via": word(i)}, "Error: denied", True) for i in count())
    for call in [next(denied), *history, ("edit", "last", "")]:
        run.record(*call)
    assert actions(run, denied, PROFILES[profile].stall_bound)[-1] == "halt"


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.just("command") | st.text(), inner, max_size=3)
    ),
    max_leaves=6,
)


@given(st.just("Bash") | st.text(), json_values, json_values, json_values)
def test_any_call_can_be_judged(tool, arguments, result, error):
    assert Run().record(tool, arguments, result, error).action == "go"


def test_objects_are_told_apart_by_content():
    class Row:
        def __init__(self, value):
            self.value, self.tags = value, {"a", "b"}

    assert set(actions(Run(), (("query", None, Row(word(i))) for i in count()), 50)) == {"go"}
    assert actions(Run(), (("read", None, Row(0)) for _ in count()), 50)[-1] == "halt"


def test_saved_state_stops_growing():
    run = Run()
    for i in range(3000):
        run.record("write", {"path": str(i % 1500), "content": str(i)}, str(i), round=i // 50)
    for i in range(40):
        run.record("fetch", i, f"Error {i}", round=i // 9)
    assert not run.halted
    assert 18_000 < len(json.dumps(run.save())) < 22_000


@pytest.mark.parametrize("key", Run().save())
@pytest.mark.parametrize("damage", ["missing", "zz", -1, [[]], {}, float("nan")])
def test_damaged_state_is_refused_and_changes_nothing(key, damage):
    run = established()
    good = run.save()
    data = {**good, key: damage}
    if damage == "missing":
        del data[key]
    with pytest.raises(ValueError, match="damaged"):
        run.restore(data)
    assert run.save() == good


def test_a_halt_cannot_be_half_erased():
    run = Run()
    actions(run, [edit(0)] * 9, 9)
    with pytest.raises(ValueError, match="disagree"):
        Run().restore({**run.save(), "cause": None})


def test_a_newer_version_is_refused_by_name():
    with pytest.raises(ValueError, match="version 4"):
        Run().restore({"version": 4})


def test_judging_a_tool_call_imports_nothing_slow():
    script = (
        "import sys; from governor import Run; run = Run(); run.restore(run.save());"
        "run.record('Bash', 'ls', '1'); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "governor.run" in loaded.split()
    assert not {"dataclasses", "inspect", "hashlib", "random", "datetime"} & set(loaded.split())


VERSION_1 = {
    "version": 1,
    "steps": 2,
    "tokens": 0,
    "seconds": 0.0,
    "warned": True,
    "cause": None,
    "failure": "NONE",
    "mode": "IDLE",
    "budget": {
        "effort": 0.5199999999999996,
        "persistence": 0.5919999999999996,
        "risk": 0.0,
        "exploration": 0.002251799813685248,
    },
    "pressure": {"frustration": 16.0, "urgency": 0.0, "difficulty": 0.0},
    "stalled": 16,
    "relapsed": False,
    "waits": 0,
    "looks": 0,
    "gains": 1,
    "recent": "fa59e3da000681f900fa59e3da000681f900",
    "seen": "000681f902fa59e3da02",
}


def test_a_run_saved_by_version_1_goes_on():
    """As the released governor saved it, after it had warned of one call made twice."""
    run = Run()
    run.restore(VERSION_1)
    assert (run.step_count, run.budget.effort) == (2, VERSION_1["budget"]["effort"])
    assert actions(run, [read(0)] * 9, 9)[-1] == "halt"


VERSION_2 = {
    "version": 2,
    "steps": 10,
    "tokens": 100,
    "seconds": 0.0,
    "warning": "revisited",
    "cause": "revisited",
    "failure": "STAGNATION",
    "mode": "HALTED",
    "budget": {"effort": 0.0, "persistence": 0.0, "risk": 0.0, "exploration": 0.0},
    "pressure": {"frustration": 20.0, "urgency": 0.0, "difficulty": 0.0},
    "stalled": 20,
    "relapsed": False,
    "looks": 0,
    "gestured": False,
    "unchanged": False,
    "effect_unknown": False,
    "input_rejected": False,
    "stalling": True,
    "waits": 0,
    "idle": 8,
    "warned": True,
    "fruitless": 1,
    "round_waits": 0,
    "round_stalls": 3,
    "round_warned": False,
    "may_halt": True,
    "seen": "8fb8f319057c18df1105f007732d058dfe4d40058477ef02054065cf0d05",
    "recent": "8477ef024065cf0d007c18df11f007732d00",
    "last": "8fb8f3197c18df11f007732d0000000000038dfe4d408477ef024065cf0d000000000004",
    "rewrites": "",
    "in_round": "8dfe4d408477ef024065cf0d",
    "rounds": "",
    "turns": "00000000000000000000000000",
}


def test_a_run_that_version_2_halted_stays_halted_and_still_says_why():
    run = Run()
    run.restore(VERSION_2)
    run.restore(run.save())
    assert (run.halted, run.reason, run.step_count, run.save()["tokens"]) == (True, "stagnation", 10, 100)
    assert "earlier calls are being repeated" in run.check().explanation


def test_the_saved_keys_are_those_of_version_3():
    """Counts and flags are saved under their attributes' names, so a new name needs a new version."""
    dropped = {"gestured", "unchanged", "effect_unknown", "input_rejected", "rewrites"}
    added = {"drafts", "writes", "fruitless_calls", "calls", "told", "triples", "history"}
    saved = Run().save()
    assert (saved["version"], set(saved)) == (3, set(VERSION_2) - dropped | added)


def test_the_cause_is_that_of_the_latest_warning_or_of_the_halt():
    run = Run(max_steps=7)
    assert run.cause is None
    actions(run, [read(0)] * 4, 4)
    assert run.cause == "repeated"
    actions(run, map(read, count(1)), 2)
    assert run.cause == wording.NEAR_LIMIT
    run.record(*read(9))
    assert run.cause == "max_steps"


@pytest.mark.parametrize("cause", [*wording.LOOPS, *wording.REASONS])
def test_each_cause_has_parts_that_fit_into_a_sentence(cause):
    problem, advice = wording.problem(cause), wording.advice(cause)
    assert (problem[0].islower(), advice[0].isupper()) == (True, True)
    assert "." not in problem + advice


def test_the_package_works_under_another_name():
    script = """
import importlib.util, sys
spec = importlib.util.spec_from_file_location("private", sys.argv[1])
sys.modules["private"], sys.modules["governor"] = (package := importlib.util.module_from_spec(spec)), None
spec.loader.exec_module(package)
[getattr(package, name) for name in package.__all__]
print(package.Run(package.ProfileType.BALANCED).record("bash", "ls", "a").action)
"""
    assert subprocess.check_output([sys.executable, "-c", script, governor.__file__], text=True) == "go\n"
