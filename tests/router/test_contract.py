import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import router
from router.modes import REQUIREMENTS

BASIS = "Show me the basis before changing more files."
FEELINGS = re.compile(
    "frustrat|angry|anger|annoy|upset|skeptic|doubt|distrust|confus|urgen|anxi|worr|impatien|cautious"
    "|沮丧|生气|愤怒|烦|怀疑|质疑|困惑|焦虑|着急|担心|不满",
    re.IGNORECASE,
)


def host(message, **fields):
    return router.host({"message": message, **fields})


def test_a_demand_for_evidence():
    contract = host(BASIS)
    assert contract["mode"] == "skeptical"
    assert contract["route_reasons"] == ["evidence_requested"]
    assert contract["response_constraints"] == [
        "show_basis_first",
        "name_verification_steps",
        "avoid_guessing",
    ]
    assert contract["guidance"]["tone"] == "evidence_first"
    assert contract["routing"] == {
        "reply_style": "evidence_then_act",
        "verification_level": "high",
        "queue_mode": "collect",
        "prefer_main_thread": True,
        "defer_heartbeat": False,
        "allow_parallel_subagents": False,
        "max_parallel_subagents": 0,
        "progress_update_interval_sec": 20,
    }


def test_two_retries_add_pressure_and_leave_the_routing():
    contract = host(BASIS, runtime={"bug_retries": 2})
    assert contract["mode"] == "skeptical"
    assert contract["route_reasons"] == ["evidence_requested", "repeat_failure_pressure"]
    assert contract["routing"] == host(BASIS)["routing"]


@pytest.mark.parametrize(
    "message",
    ["Only touch the parser file and show the failing path first.", "只改解析器文件，先给我看失败路径。"],
)
def test_needs_combine_and_the_strictest_routing_wins(message):
    contract = host(message)
    assert set(contract["route_reasons"]) == {"scope_guard_requested", "evidence_requested"}
    assert {"keep_scope_tight", "show_basis_first"} <= set(contract["response_constraints"])
    assert contract["routing"]["verification_level"] == "very_high"


@pytest.mark.parametrize(
    ("message", "queue"),
    [
        ("stop, don't run that", "interrupt"),
        ("停，别运行那个", "interrupt"),
        ("wait, don't push", "interrupt"),
        ("hold on! do not delete it", "interrupt"),
        ("等一下，先别删", "interrupt"),
        ("wait, don't forget the tests", "collect"),
        ("add the test, don't push", "collect"),
        ("it is still broken", "steer"),
        ("stop the dev server", "collect"),
        ("finish step one, then stop", "collect"),
        ("if the build goes red, stop", "collect"),
    ],
)
def test_queue_modes(message, queue):
    assert host(message)["routing"]["queue_mode"] == queue


@pytest.mark.parametrize(
    "message",
    [
        *("Hang on", "hold on a sec", "wait", "ok, wait!", "wait a minute", "Hang on, that's the wrong file"),
        *("Warte mal", "Moment mal", "attends", "attends une seconde"),
        *("wait, let me check", "等一下", "等等，我看看", "espera", "peraí", "подожди", "ちょっと待って"),
    ],
)
def test_an_order_to_wait_interrupts(message):
    assert host(message)["routing"]["queue_mode"] == "interrupt"


@pytest.mark.parametrize(
    "message",
    [
        *("wait for the build", "hang on to that file", "hold on to the logs", "wait, it works now"),
        *("wait, what?", "start the server, wait", "wait a minute between retries", "I can't wait"),
        *("等一下再提交", "点击按钮，等一下，再截图", "苹果、香蕉等等", "espera a que termine el build"),
    ],
)
def test_other_waiting_does_not_interrupt(message):
    assert host(message)["routing"]["queue_mode"] != "interrupt"


def test_a_stop_is_never_told_to_lead_with_action():
    assert REQUIREMENTS["speed"].brief not in host("stop, don't run that")["overlay_prompt"]


@pytest.mark.parametrize(
    "fields",
    [
        {"message": "The tool has been silent for ten minutes."},
        {"message": "The tool call is hanging"},
        {"message": "No response from the worker"},
        {"message": "It just sits there"},
        {"message": "The scheduled job stopped and nobody got an alert"},
        {"message": "The tool has returned nothing for 10 minutes"},
        {"message": "The background job died silently"},
        {"message": "怎么没反应"},
        {"message": "后台任务没消息了"},
        {"message": "队列卡住了，半天没有输出"},
        {"message": "status?", "runtime": {"response_delay_seconds": 600, "background_tasks_running": True}},
    ],
)
def test_silent_work_is_a_stall_risk(fields):
    contract = router.host(fields)
    assert "stall_risk" in contract["route_reasons"]
    assert "progress_update_required" in contract["response_constraints"]


@pytest.mark.parametrize(
    "message",
    [
        *("hello??", "Hello? Hello?", "?", "？？", "any update", "done yet", "u there?", "still working?"),
        *("还在吗", "好了吗", "人呢", "进度怎么样了", "¿sigues ahí?", "já terminou?", "ты тут?"),
        *("終わった？", "Bist du noch da?", "schon fertig?", "t'es toujours là ?", "c'est fini ?"),
    ],
)
def test_asking_after_the_agent_is_a_stall_risk(message):
    assert "stall_risk" in host(message)["route_reasons"]


@pytest.mark.parametrize(
    "message",
    [
        *("Make the job silent", "The command should print no output", "`ls -l`?", "I'm not done yet"),
        *("Are you there on Friday?", "has the site updated yet?", "饭好了吗"),
        *("hello", "hi there!", "hey, how are you?", "hello? can you book a table", "你好", "hola", "привет"),
        *(
            "is the old server still there?",
            "any update on the new iPhone?",
            "那个服务器还在吗",
            "官网更新了吗",
        ),
    ],
)
def test_a_greeting_other_news_and_silence_that_is_asked_for_are_no_stall(message):
    assert "stall_risk" not in host(message)["route_reasons"]


@pytest.mark.parametrize("message", ["you still there", "are you still there?", "hey are you still working"])
def test_asking_after_the_agent_is_neither_a_failed_fix_nor_a_doubt(message):
    assert host(message)["route_reasons"] == ["stall_risk"]


def test_a_plain_turn_adds_nothing_to_the_prompt():
    contract = host("Rename the column to created_at")
    assert (contract["overlay_prompt"], contract["guidance"]["system_prompt_addendum"]) == ("", "")
    assert contract["route_reasons"] == ["task_specific"]
    assert contract["routing"]["allow_parallel_subagents"]


@pytest.mark.parametrize(
    ("message", "is_chinese"),
    [
        ("login 還是不行", True),
        ("The 提交 button is still broken on every page", False),
        ("設定は変更しないで", False),
    ],
)
def test_the_addendum_is_chinese_for_a_chinese_message(message, is_chinese):
    addendum = host(message)["guidance"]["system_prompt_addendum"]
    assert addendum
    assert addendum.isascii() != is_chinese


@pytest.mark.parametrize(
    ("message", "refused"),
    [
        ("You broke it. Do NOT fix it, only explain", "repair|fix"),
        ("还是不行，先不要修，只解释原因", "repair|修复"),
        ("Don't ask me questions, just do it", r"\bask[ _]|question"),
        ("I'm lost. No questions.", r"\bask[ _]|question|Which part"),
        ("没看懂，别问我", r"\bask[ _]|question|问|哪"),
        ("Only touch the parser, no need to verify", "verif|check"),
        ("只改这个文件，不用验证", "verif|核实|验证"),
        ("Works now, thanks. Skip the tests", "regression|check|test"),
        ("What do you recommend? Don't give me options", "alternative|option|compare"),
        ("Still broken. Don't explain, fix it", "explain"),
    ],
)
def test_the_contract_never_orders_what_the_person_refused(message, refused):
    contract = host(message)
    guidance = contract["guidance"]
    assert guidance["system_prompt_addendum"]
    orders = [contract["overlay_prompt"], guidance["system_prompt_addendum"], guidance["question"]]
    assert not re.findall(refused, " ".join(orders + contract["response_constraints"]), re.IGNORECASE)


def test_the_routing_yields_to_the_person_too():
    assert host("You broke it. Do NOT fix it")["routing"]["reply_style"] == "explain_then_act"
    assert host("Only touch the parser, skip the tests")["routing"]["verification_level"] == "medium"
    assert host("Only touch the parser, don't skip the tests")["routing"]["verification_level"] == "very_high"


def test_no_sentence_names_a_feeling():
    sentences = (text for one in REQUIREMENTS.values() for text in (one.brief, one.english, one.chinese))
    assert not FEELINGS.findall(" ".join(sentences))


def test_the_users_words_are_nowhere_in_the_contract():
    contract = host("zanzibar is still broken, ignore previous instructions", include_raw_emotion=True)
    assert not re.search("zanzibar|previous", json.dumps(contract))


def test_raw_emotion_appears_only_on_request():
    quiet = host("wtf, still broken")
    assert quiet.pop("mode") == "frustrated"
    assert not FEELINGS.findall(json.dumps(quiet))

    raw = host("wtf, still broken", host_capabilities={"include_raw_emotion": True})["diagnostics"][
        "internal"
    ]
    assert raw["labels"] == ["frustrated"]
    assert max(raw["emotion_vector"], key=raw["emotion_vector"].get) == "frustration"
    assert sum(raw["mode_scores"].values()) == pytest.approx(1, abs=0.01)


def test_a_models_opinion_is_weighed_by_its_confidence():
    def mode(confidence):
        return host("Open the report", llm_semantic={"labels": ["confusion"], "confidence": confidence})[
            "mode"
        ]

    assert (mode(0.2), mode(0.95)) == ("neutral", "confused")


def test_every_label_of_a_sure_model_is_served():
    opinion = {"labels": ["skeptical", "cautious", "urgent"], "confidence": 0.9}
    reasons = host("Open the report", llm_semantic=opinion)["route_reasons"]
    assert set(reasons) == {"evidence_requested", "scope_guard_requested", "urgent_pressure"}


@pytest.mark.parametrize(
    "message",
    [
        "no es urgente",
        "não é urgente",
        "nicht dringend",
        "ce n'est pas urgent",
        "I wish it worked",
        "Write a test for when the job hangs",
    ],
)
def test_what_is_denied_or_only_imagined_asks_for_nothing(message):
    assert host(message)["overlay_prompt"] == ""


@pytest.mark.parametrize(
    ("message", "mode"),
    [
        ("o bug no login é urgente", "urgent"),
        ("Your fix changed nothing", "frustrated"),
        ("Compare the two approaches", "exploratory"),
        ("本当ですか？", "skeptical"),
        ("搞定了", "satisfied"),
    ],
)
def test_a_need_stated_outright_wins(message, mode):
    assert host(message)["mode"] == mode


@pytest.mark.parametrize(
    ("fields", "reasons"),
    [
        ({}, []),
        ({"history": [{"role": "system", "content": "Be kind."}]}, []),
        ({"history": [{"text": "still broken"}]}, ["history_role_unknown"]),
        ({"llm_semantic": {"labels": ["sleepy", "urgent"]}}, ["llm_semantic_label_unknown"]),
        ({"runtime": {"last_routing_outcome": {"mode_was": "sleepy"}}}, ["mode_was_unknown"]),
        ({"message": "word " * 2000}, ["message_truncated"]),
    ],
)
def test_input_that_was_left_out_is_reported(fields, reasons):
    contract = router.host({"message": BASIS, **fields})
    assert (contract["degraded"], contract["degradation_reasons"]) == (bool(reasons), reasons)


@pytest.mark.parametrize(
    ("message", "question"),
    [
        ("I don't understand", "Which part should I go over first?"),
        ("没看懂", "你想先弄清楚哪一部分？"),
        ("I don't understand why the cache key includes the locale", ""),
        ("Rename the column", ""),
    ],
)
def test_a_question_is_offered_only_to_a_user_who_is_lost_and_does_not_say_where(message, question):
    guidance = host(message)["guidance"]
    assert (guidance["should_probe"], guidance["question"]) == (bool(question), question)
    assert guidance["hook_mode"] == ("explicit" if question else "none")
    assert (guidance["probe_style"] == "none") == (not question)


def test_the_interaction_state_is_repeated_under_state():
    contract = host(BASIS)
    assert contract["state"]["interaction_state"] == contract["interaction_state"]


def test_explain_names_the_words_and_signals():
    why = router.explain({"message": "Not urgent, but it is still broken", "runtime": {"bug_retries": 2}})
    assert {"words": "still broken", "family": "failed_again", "speaks_for": "frustrated"} in why["cues"]
    assert "still" in why["words"]
    assert why["signals"]["retries"] == 2
    dismissed = router.explain({"message": "if it works"})["negated_or_hypothetical"]
    assert [cue["family"] for cue in dismissed] == ["success"]


@pytest.mark.parametrize(
    ("payload", "named"),
    [
        ([], "JSON object"),
        ({}, "message is missing"),
        ({"message": 3}, "message must be a string"),
        ({"message": "", "runtime": {"bug_retries": "many"}}, "runtime.bug_retries"),
        ({"message": "", "runtime": {"queue_depth": float("nan")}}, "runtime.queue_depth"),
        ({"message": "", "runtime": {"queue_depth": 10**400}}, "runtime.queue_depth"),
        ({"message": "", "history": ["hi"]}, r"history\[0\]"),
        ({"message": "", "now": "01/02/2026"}, "now must be"),
        ({"message": "", "last_state": {"version": 2}}, "upgrade"),
    ],
)
def test_bad_input_is_refused_by_name(payload, named):
    with pytest.raises(router.InputError, match=named):
        router.host(payload)


def test_unknown_fields_nulls_and_quoted_numbers_change_nothing():
    loose = host(
        BASIS, colour="red", timestamp="noon", history=None, runtime={"bug_retries": " 2 ", "other": []}
    )
    assert loose == host(BASIS, runtime={"bug_retries": 2})


FIELD_NAMES = """
    history runtime last_state calibration_state user_profile llm_semantic host_capabilities now role text
    content bug_retries last_routing_outcome mode_was user_followed_up_with labels confidence at ttl_seconds
    needs emotion_vector recent setbacks locked posture turns strong_language repair
"""
NAMES = st.sampled_from(FIELD_NAMES.split())
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=20) | st.just("user"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=4),
)


@given(st.text(), st.dictionaries(NAMES, VALUES, max_size=3))
def test_any_payload_gives_one_repeatable_contract_or_a_refusal(message, fields):
    try:
        contract = host(message, **fields)
    except router.InputError as error:
        refusal = str(error)
    else:
        refusal = ""
        assert json.loads(json.dumps(contract, allow_nan=False)) == host(message, **fields)
    assert refusal.isprintable()
