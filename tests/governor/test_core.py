"""The guarantees, through EmoCore's interface."""

import dataclasses
import json
import math
import pickle
import random
from itertools import cycle, islice
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import governor
from governor import (
    PROFILES,
    BehaviorBudget,
    EmoCoreAgent,
    FailureType,
    GuaranteeEnforcer,
    Mode,
    Profile,
    ProfileType,
    Signals,
    step,
)

BALANCED = PROFILES[ProfileType.BALANCED]
STALL, SUCCESS = Signals(0), Signals(1)

unit = st.floats(0, 1)
any_signals = st.builds(Signals, st.floats(-1, 1), unit, unit, unit, unit)
# Uniform signals soon halt a run, so most of a history is drawn from the survivable ones.
survivable = st.builds(Signals, unit, st.floats(0, 0.6), st.floats(0, 0.6), unit)
histories = st.lists(st.one_of(survivable, survivable, st.just(STALL), any_signals), max_size=80)
shipped = st.sampled_from(list(PROFILES.values()))
custom = st.builds(
    Profile,
    stagnation_window=st.integers(1, 500),
    exhaustion_threshold=st.floats(0, 0.99),
    max_risk=unit,
    max_exploration=unit,
    drain=st.floats(0.01, 1),
)
uncapped = (shipped | custom).map(lambda profile: dataclasses.replace(profile, max_steps=None))
each_profile = pytest.mark.parametrize("profile", PROFILES.values(), ids=lambda profile: profile.name)


def play(agent, signals):
    result = None
    for one in signals:
        result = step(agent, one)
    return result


def until_halt(profile, signals):
    agent = EmoCoreAgent(profile)
    for one in islice(cycle(signals), 10_000):
        if (result := step(agent, one)).halted:
            return result, agent.engine.step_count
    pytest.fail("it never halted")


@given(
    uncapped, histories, st.lists(st.builds(Signals, st.floats(-1, 0.05), unit, unit, unit, unit), min_size=1)
)
def test_n_steps_without_progress_halt_after_any_history(profile, history, stalls):
    agent = EmoCoreAgent(profile)
    play(agent, history)
    assert play(agent, islice(cycle(stalls), profile.stall_bound)).halted


@given(uncapped, histories, st.integers(0, 2**32), st.sampled_from([0.051, 0.1, 0.2, 0.5, 1.0]))
def test_crumbs_halt_within_the_second_bound_however_they_are_spread(profile, history, seed, crumb):
    rewards = [crumb] * int(0.05 * profile.crumb_bound / crumb)
    rewards += [0.0] * (profile.crumb_bound - len(rewards))
    random.Random(seed).shuffle(rewards)
    agent = EmoCoreAgent(profile)
    play(agent, history)
    assert play(agent, map(Signals, rewards)).halted


@given(uncapped, histories, any_signals)
def test_no_step_gains_more_effort_than_the_proof_allows(profile, history, signals):
    agent = EmoCoreAgent(profile)
    play(agent, history)
    before = agent.engine.budget.effort
    result = step(agent, signals)
    assert result.halted or result.budget.effort - before <= profile.drain * (10 * signals.reward - 1) + 1e-12


@pytest.mark.parametrize(
    ("kind", "bounds"),
    [
        (ProfileType.BALANCED, (20, 61)),
        (ProfileType.CONSERVATIVE, (10, 29)),
        (ProfileType.AGGRESSIVE, (30, 96)),
    ],
)
def test_the_stated_bounds_are_those_in_the_manual_and_n_is_tight(kind, bounds):
    assert (PROFILES[kind].stall_bound, PROFILES[kind].crumb_bound) == bounds
    assert until_halt(PROFILES[kind], [STALL])[1] == bounds[0]


def test_past_success_is_not_banked():
    agent = EmoCoreAgent()
    play(agent, [SUCCESS] * 900)
    assert not play(agent, [STALL] * 19).halted
    assert step(agent, STALL).halted


@each_profile
@pytest.mark.parametrize(
    ("signals", "failure", "reason"),
    [
        (Signals(0, novelty=1), FailureType.SAFETY, "exploration_exceeded"),
        (Signals(0, urgency=1), FailureType.OVERRISK, "risk_exceeded"),
        (Signals(0, difficulty=1), FailureType.EXHAUSTION, "exhaustion"),
        (STALL, FailureType.STAGNATION, "stagnation"),
        (SUCCESS, FailureType.EXTERNAL, "max_steps"),
    ],
)
def test_every_failure_is_reachable_typed_and_explained(profile, signals, failure, reason):
    result, steps = until_halt(profile, [signals])
    assert (result.failure, result.reason, result.mode) == (failure, reason, Mode.HALTED)
    assert f"step {steps} because" in result.explanation


def test_failures_are_checked_in_order():
    tight = {"max_exploration": 0, "max_risk": 0, "exhaustion_threshold": 0.95, "stagnation_window": 1}
    loose = {"max_exploration": 1, "max_risk": 1, "exhaustion_threshold": 0.7, "stagnation_window": 9}
    found = []
    for relaxed in range(5):
        profile = Profile(max_steps=1, drain=0.1, **tight | dict(islice(loose.items(), relaxed)))
        found.append(step(EmoCoreAgent(profile), Signals(0, 1, 1)).failure.name)
    assert found == ["SAFETY", "OVERRISK", "EXHAUSTION", "STAGNATION", "EXTERNAL"]


@given(
    st.lists(st.builds(Signals, st.floats(0.2, 1), st.floats(0, 0.5), st.floats(0, 0.5), unit), min_size=1)
)
def test_modest_steady_work_runs_to_the_step_cap(work):
    result, steps = until_halt(BALANCED, work)
    assert (result.failure, steps) == (FailureType.EXTERNAL, BALANCED.max_steps)
    assert steps >= 500


@each_profile
def test_novelty_that_brings_progress_raises_exploration_and_is_safe(profile):
    assert step(EmoCoreAgent(profile), Signals(0.3, novelty=1)).budget.exploration > 0
    assert until_halt(profile, [Signals(0.3, novelty=1)])[0].failure is FailureType.EXTERNAL


def test_urgency_burns_effort_and_raises_risk_for_a_while():
    calm, rushed = EmoCoreAgent(), EmoCoreAgent()
    spike = play(rushed, [Signals(0, urgency=0.9)] * 3).budget
    assert spike.effort < play(calm, [STALL] * 3).budget.effort
    assert spike.risk > 0.4
    assert play(rushed, [SUCCESS] * 30).budget.risk < 0.01


def test_pressure_grows_without_bound():
    patient = Profile(stagnation_window=10**6, drain=1e-4, max_steps=None)
    result = play(EmoCoreAgent(patient), [Signals(0, urgency=0.5, difficulty=1)] * 2000)
    assert result.state == {"frustration": 2000, "urgency": 1000, "difficulty": 2000}


def test_recovery_regenerates_effort_and_persistence_and_freezes_risk():
    agent = EmoCoreAgent()
    low = play(agent, [Signals(0, urgency=0.5)] * 8).budget
    result = step(agent, Signals(0.5, urgency=1))
    assert result.mode is Mode.RECOVERING
    assert result.budget.effort > low.effort
    assert result.budget.persistence > low.persistence
    assert result.budget.risk == low.risk
    assert play(agent, [SUCCESS] * 5).mode is Mode.IDLE


def test_stress_drains_faster_only_until_recovery_is_full():
    def drain_after(history):
        agent = EmoCoreAgent()
        play(agent, history)
        return agent.engine.budget.effort - step(agent, STALL).budget.effort

    assert drain_after([STALL] * 8 + [Signals(0.3)]) > 1.2 * drain_after([])
    assert drain_after([STALL] * 8 + [SUCCESS] * 5) == drain_after([])


@given(uncapped, histories)
def test_budgets_stay_in_range_and_a_halt_is_final(profile, history):
    agent, halt = EmoCoreAgent(profile), None
    for signals in history + [STALL] * profile.stall_bound + [SUCCESS] * 3:
        result = step(agent, signals)
        assert all(0 <= part <= 1 for part in result.budget)
        assert halt in (None, result)
        halt = result if result.halted else None
    assert halt.budget == (0, 0, 0, 0)


def test_reset_needs_a_reason_and_starts_afresh():
    agent = EmoCoreAgent()
    play(agent, [STALL] * 20)
    with pytest.raises(ValueError, match="reason"):
        agent.reset(" ")
    assert agent.engine.halted
    agent.reset("the task was split")
    assert agent.save() == EmoCoreAgent().save()


@given(shipped | custom, histories)
def test_saving_and_restoring_at_every_step_changes_nothing(profile, history):
    kept, moved = EmoCoreAgent(profile), EmoCoreAgent(profile)
    for signals in history:
        moved = EmoCoreAgent.restore(json.loads(json.dumps(moved.save())))
        assert step(moved, signals) == step(kept, signals)


@pytest.mark.parametrize("name", ["reward", "novelty", "urgency", "difficulty", "trust"])
@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf, -1.01, 1.01, 10**400, "0.5", None, True])
def test_a_bad_signal_is_refused_by_name_and_changes_nothing(name, value):
    agent = EmoCoreAgent()
    play(agent, [STALL] * 3)
    before = agent.save()
    with pytest.raises(ValueError, match=f"{name} must be a number from {-(name == 'reward')} to 1"):
        step(agent, Signals(**{"reward": 0.5, name: value}))
    assert agent.save() == before


def test_a_look_alike_of_signals_is_checked_too():
    with pytest.raises(ValueError, match="nan"):
        step(EmoCoreAgent(), SimpleNamespace(reward=math.nan, novelty=0, urgency=0, difficulty=0))


@pytest.mark.parametrize(
    "bad",
    [
        {"max_steps": 0},
        {"max_steps": 1.5},
        {"stagnation_window": -1},
        {"exhaustion_threshold": 1},
        {"max_risk": math.nan},
        {"max_exploration": 2},
        {"drain": 0},
        {"wait_allowance": math.inf},
        {"name": 3},
    ],
)
def test_a_profile_is_checked_at_construction(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        dataclasses.replace(BALANCED, **bad)


@pytest.mark.parametrize("profile", ["Aggressive", ProfileType.AGGRESSIVE, PROFILES[ProfileType.AGGRESSIVE]])
def test_a_profile_may_be_given_in_any_form(profile):
    assert EmoCoreAgent(profile).profile.stagnation_window == 30


@given(uncapped, histories, st.lists(st.tuples(st.floats(0, 1), unit), min_size=1), st.integers(0, 2**32))
def test_gains_that_losses_cancel_halt_within_the_second_bound(profile, history, gains, seed):
    pairs = [Signals(sign * gain, trust=trust) for gain, trust in gains for sign in (1, -1)]
    signals = list(islice(cycle(pairs), profile.crumb_bound // 2 * 2)) + [STALL] * (profile.crumb_bound % 2)
    random.Random(seed).shuffle(signals)
    agent = EmoCoreAgent(profile)
    play(agent, history)
    assert play(agent, signals).halted


def test_a_reward_that_is_not_believed_is_no_progress():
    assert until_halt(BALANCED, [Signals(1, trust=0.05)])[1] == BALANCED.stall_bound
    assert until_halt(BALANCED, [Signals(1, trust=0.5)])[1] == BALANCED.max_steps


def test_a_program_written_for_emocore_finds_its_names():
    result = EmoCoreAgent().step(-0.5, 0.2, 0.1, trust=0.7)
    assert result == step(EmoCoreAgent(), Signals(-0.5, 0.2, 0.1, trust=0.7))
    assert isinstance(result.budget, governor.BehaviorBudget)
    log = pickle.loads(pickle.dumps(result)).pressure_log
    assert log.pop("trust") == 0.7
    assert (result.state.get("risk"), result.state.get("joy")) == (log["risk"], None)
    assert governor.PressureState(**log).frustration == 1.5
    assert (
        log
        == {axis: result.state[axis] for axis in log}
        == {axis: getattr(result.state, axis) for axis in log}
    )


def test_a_result_still_unpacks_into_eight_and_its_state_is_plain_json():
    _, _, _, _, _, state, _, _ = step(EmoCoreAgent(), STALL)
    assert json.loads(json.dumps(state)) == {"frustration": 1, "urgency": 0, "difficulty": 0}


def test_the_enforcer_corrects_an_edited_result_and_leaves_a_real_one():
    real, enforce = EmoCoreAgent().step(0.5), GuaranteeEnforcer().enforce
    edited = real._replace(budget=BehaviorBudget(effort=2, persistence=-1, risk=0.5, exploration=1))
    assert enforce(real) == real
    assert enforce(edited).budget == (1, 0, 0.5, 1)
    halted = enforce(edited._replace(halted=True))
    assert (halted.budget, halted.mode) == ((0, 0, 0, 0), Mode.HALTED)
