"""What counters, earlier turns and a person's habits do to a message."""

import pytest

import router

OVERLOADED = {"bug_retries": 9, "unresolved_turns": 20, "same_issue_mentions": 9, "queue_depth": 9}
SWEARING = "put the damn title in the fucking header"


def host(message, **fields):
    return router.host({"message": message, **fields})


def converse(*messages):
    """The last contract of a host that hands everything back."""
    carried = {}
    for minute, message in enumerate(messages):
        contract = host(message, now=60 * minute, **carried)
        memory = contract["memory"]
        carried = {
            name: memory[f"proposed_{name}"] for name in ("last_state", "calibration_state", "user_profile")
        }
    return contract


@pytest.mark.parametrize(
    ("message", "mode"),
    [
        ("Add a dark theme", "neutral"),
        ("Works now, thanks!", "satisfied"),
        ("What are my options?", "exploratory"),
    ],
)
def test_counters_do_not_swamp_the_text(message, mode):
    assert host(message, runtime=OVERLOADED)["mode"] == mode


def test_counters_sharpen_a_report_of_trouble():
    message = "the upload fails with a timeout"
    assert host(message)["mode"] == "neutral"
    assert host(message, runtime={"bug_retries": 3})["mode"] == "frustrated"


def test_counters_do_not_deny_a_success_its_lock():
    contract = host("Works now, thanks!", runtime={**OVERLOADED, "response_delay_seconds": 900})
    assert contract["route_reasons"] == ["post_success_guard"]
    assert contract["satisfaction_lock"]["active"]


def test_a_slow_host_is_asked_for_progress():
    contract = host("Add a dark theme", runtime={"response_delay_seconds": 90})
    assert (contract["mode"], contract["route_reasons"]) == ("neutral", ["runtime_priority"])


@pytest.mark.parametrize("mode_was", ["frustrated", "skeptical", "urgent", "satisfied", "neutral"])
@pytest.mark.parametrize("follow_up", ["still broken", "still_broken", "还是不行"])
def test_a_mode_followed_by_still_broken_escalates(mode_was, follow_up):
    outcome = {"mode_was": mode_was, "user_followed_up_with": follow_up}
    contract = host("try again", runtime={"last_routing_outcome": outcome})
    assert contract["routing"]["verification_level"] == "very_high"
    assert "repeat_failure_pressure" in contract["route_reasons"]


def test_a_mode_followed_by_thanks_does_not():
    outcome = {"mode_was": "frustrated", "user_followed_up_with": "works now, thanks"}
    assert host("try again", runtime={"last_routing_outcome": outcome}) == host("try again")


def test_a_reply_style_that_failed_is_changed():
    first, second = converse("still broken"), converse("still broken", "still broken")
    assert first["routing"]["reply_style"] == "repair_then_explain"
    assert second["routing"]["reply_style"] == "evidence_then_act"


def test_history_shows_retries_without_counters():
    history = [
        {"role": "user", "text": "the upload fails"},
        {"role": "assistant", "content": "Try now."},
        {"role": "user", "content": [{"type": "text", "text": "still failing"}, {"type": "image"}]},
        {"role": "assistant", "content": "Fixed."},
    ]
    assert "repeat_failure_pressure" in host("the upload fails", history=history)["route_reasons"]


def test_a_history_that_ends_with_the_message_does_not_count_it_twice():
    assert host("still broken", history=[{"role": "user", "text": "still broken"}]) == host("still broken")


@pytest.mark.parametrize(
    ("then", "is_locked"),
    [
        ([], True),
        (["commit it", "ok"], True),
        (["Write a short summary"], True),
        (["write the handoff note"], True),
        (["The login page returns 500"], False),
        (["Add a dark theme"], False),
        (["the footer should be blue"], False),
        (["ok, footer in blue"], False),
        (["morning all"], False),
        (["Add a dark theme", "ok"], False),
        (["now the upload crashes"], False),
        (["接下来加一个导出功能"], False),
    ],
)
def test_the_lock_lasts_only_through_acknowledgements_and_wrapping_up(then, is_locked):
    lock = converse("Works now, thanks!", *then)["satisfaction_lock"]
    assert lock["active"] == is_locked
    assert ("expand_scope" in lock["blocked_actions"]) == is_locked


@pytest.mark.parametrize(
    ("timing", "is_fresh"),
    [
        ({"now": 1059}, True),
        ({"now": 1060}, False),
        ({"now": "1970-01-01T00:17:00Z"}, True),
        ({"now": 0}, False),
        ({}, True),
        ({"runtime": {"response_delay_seconds": 61}}, False),
    ],
)
def test_the_last_state_expires_against_the_callers_time(timing, is_fresh):
    peers_state = {"emotion_vector": {"satisfaction": 0.9}, "ttl_seconds": 60, "at": 1000}
    contract = host("ok", last_state=peers_state, **timing)
    assert contract["state"]["state_delta"]["available"] == is_fresh
    assert contract["satisfaction_lock"]["active"] == is_fresh


@pytest.mark.parametrize(("age", "is_fresh"), [(59, True), (61, False)])
@pytest.mark.parametrize(
    "dated",
    [
        lambda age: ({"at": 1.8e12}, {"now": 1.8e12 + 1000 * age}),
        lambda age: ({"timestamp": 1000}, {"timestamp": 1000 + age}),
        lambda age: ({"created_at": "1970-01-01T00:00:00Z"}, {"runtime": {"now": age}}),
        lambda age: ({"age_seconds": age}, {}),
    ],
    ids=["milliseconds", "timestamps", "created_at", "age"],
)
def test_the_time_may_be_given_in_the_hosts_own_way(dated, age, is_fresh):
    stamp, timing = dated(age)
    contract = host("ok", last_state={"ttl_seconds": 60, **stamp}, **timing)
    assert contract["state"]["state_delta"]["available"] == is_fresh


@pytest.mark.parametrize(
    ("messages", "shift"),
    [
        (["ok"], "new_turn"),
        (["ok", "ok"], "stable"),
        (["ok", "still broken"], "needs_concrete_unblock"),
        (["ok", "prove it"], "needs_evidence_first"),
        (["still broken", "works now"], "ready_for_closeout"),
    ],
)
def test_the_shift_between_turns_is_named(messages, shift):
    assert converse(*messages)["state"]["state_delta"]["dominant_shift"] == shift


def test_one_who_always_swears_is_not_always_frustrated():
    assert converse(SWEARING)["mode"] == "frustrated"
    assert converse(*[SWEARING] * 6)["mode"] == "neutral"
    assert converse(*[SWEARING] * 6, "it's still fucking broken")["mode"] == "frustrated"


def test_a_bad_hour_does_not_become_a_habit():
    learned = converse(*["still fucking broken"] * 8)["memory"]["proposed_calibration_state"]
    assert host(SWEARING, calibration_state=learned)["mode"] == "frustrated"


def test_a_profile_may_declare_a_habit():
    assert host(SWEARING, user_profile={"strong_language": 0.9})["mode"] == "neutral"


@pytest.mark.parametrize(
    "earlier",
    [
        "thanks, that fixed it",
        "wtf, still broken",
        "prove it",
        "hurry up",
        "don't touch the config",
        "I'm lost",
    ],
)
@pytest.mark.parametrize("message", ["the footer should be blue", "morning all", "ok", "commit it"])
def test_no_instruction_lingers_on_a_turn_that_shows_no_sign_of_it(earlier, message):
    assert host(earlier)["overlay_prompt"]
    contract = converse(earlier, earlier, message)
    assert (contract["mode"], contract["overlay_prompt"]) == ("neutral", "")
    assert contract["route_reasons"] == ["task_specific"]


def test_a_success_with_a_limit_is_still_a_closeout():
    reasons = host("It works now. Don't touch anything else.")["route_reasons"]
    assert set(reasons) == {"scope_guard_requested", "post_success_guard"}


def test_different_bugs_are_not_retries_of_one():
    contract = converse("the upload fails", "the login page returns 500", "the export crashes on empty rows")
    assert "avoid_repeating_failed_path" not in contract["response_constraints"]


def test_one_bug_reported_again_and_again_is():
    contract = converse(*["the upload fails with a timeout"] * 3)
    assert "include_check_result" in contract["response_constraints"]


def test_the_change_in_the_interaction_is_reported():
    def interaction(*messages):
        return converse(*messages)["state"]["state_delta"]["interaction"]

    assert interaction("prove it") == interaction("ok", "ok") == {"changed": False, "needs": []}
    assert interaction("ok", "prove it") == {"changed": True, "needs": ["evidence"]}


def test_a_profile_update_is_recommended_on_the_turn_that_forms_a_habit():
    turns = [converse(*[SWEARING] * count)["memory"] for count in range(1, 6)]
    assert [memory["host_profile_update_recommended"] for memory in turns] == [
        False,
        False,
        True,
        False,
        False,
    ]
