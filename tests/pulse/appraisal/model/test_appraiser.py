"""The real SDK against a scripted server."""

import json
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pulse.appraisal.model.failure import ModelError
from pulse.appraisal.model.reply import parse_reply
from pulse.base.clock import BEAT, DAY, HOUR
from pulse.config import load_config
from pulse.mood.personality import TAGS
from pulse.store.state import StateStore
from pulse.store.usage import UsageStore
from support.model_server import NOW, ModelServer, answer, completion, hang, hang_up, trickle, verdict

GOOD = '{"discord_status": "Glad", "mood_tag": "cheerful", "deltas": {"warmth": 0.1}, "nastiness": 0}'
DRAFT = '{"deltas": {"warmth": -0.2}, "nastiness": 5}'


def stored(workspace):
    return "".join(path.read_text() for path in workspace.rglob("*") if path.is_file())


def status():
    return StateStore(load_config()).peek().mood.status


def test_the_model_gets_the_mood_the_themes_and_the_newest_ten_marked_new_or_context(chat, pulse, model):
    model.script(verdict(themes=["gratitude"]))
    chat(*(f"old {n}" for n in range(9)))
    warmth = StateStore(load_config()).peek().mood.dims["warmth"]
    pulse("buffer", "assistant", "my reply")
    chat("first", "second")
    situation = model.situation()
    assert situation["mood"]["warmth"] == round(warmth, 2)
    assert situation["recent_themes"] == {"gratitude": 0.7}
    assert [(m["is"], m["text"]) for m in situation["chat"]] == [
        *(("context", f"old {n}") for n in range(2, 9)),
        ("context", "my reply"),
        ("new", "first"),
        ("new", "second"),
    ]
    assert "temperature" not in model.requests[-1]
    assert model.requests[-1]["max_tokens"] == 4096


def test_no_new_user_message_means_no_call(chat, pulse, model):
    pulse("buffer", "assistant", "you idiot")
    record = chat()
    assert (record.read, record.appraiser, record.magnitude, model.requests) == (1, None, 0, [])


def test_older_unread_messages_are_appraised_offline_in_the_same_beat(chat, model):
    record = chat("you are a useless idiot", *(f"line {n}" for n in range(30)))
    assert (record.read, record.appraiser, len(model.requests)) == (31, "model", 1)
    assert record.nastiness >= 4
    assert "idiot" not in json.dumps(model.requests)


def test_each_message_has_its_own_verdict_and_one_left_out_is_judged_offline(chat, model):
    entries = [{"ID": 2, "Deltas": {"Focus": 0.1}}, {"id": "1", "deltas": {"focus": "0.05"}, "nastiness": 2}]
    model.script(completion({"Messages": entries}))
    record = chat("a", "b", "thank you so much")
    assert record.deltas["focus"] == pytest.approx(0.15, abs=0.011)
    assert (record.nastiness, record.tokens) == (2, 321)
    assert "gratitude" in record.themes
    assert "partly offline because the model left out 1" in record.describe()


def test_ids_counted_from_zero_still_find_their_authors(chat, pulse, model):
    model.script(completion({"messages": [{"id": 0, "deltas": {"warmth": 0.1}}, {"id": 1, "deltas": {}}]}))
    pulse("buffer", "user", "a", "--author", "ada")
    people = chat("b", flags=("--author", "bob")).people
    assert (people["ada"] > 0, people["bob"]) == (True, 0)


def test_what_the_content_filter_refused_is_not_sent_again_as_context(chat, model):
    model.script(minimax(1026), verdict())
    chat("filth")
    assert chat("hello").appraiser == "model"
    assert [message["text"] for message in model.situation()["chat"]] == ["hello"]


def test_one_troll_among_others_does_not_word_the_status(chat, pulse, model):
    model.script(verdict({"warmth": -0.2}, 5, discord_status="Had enough", mood_tag="frosty"))
    for friend in ("ada", "bob"):
        pulse("buffer", "user", "thank you", "--author", friend)
    chat("you useless idiot", flags=("--author", "troll"))
    assert status() in TAGS["cheerful"].statuses


def test_a_withheld_key_is_named_when_the_server_wants_one(chat, model, monkeypatch):
    monkeypatch.delenv("PULSE_API_KEY")
    monkeypatch.setenv("MINIMAX_API_KEY", "for-minimax")
    model.script(http(401, "no key"))
    assert "MINIMAX_API_KEY was not sent" in chat("hello").fallback


@pytest.mark.parametrize(("texts", "warmth"), [("abc", 0.2), ("aa", 0.08), ("aaa", 0.03), ("aab", 0.14)])
def test_a_top_level_verdict_is_shared_among_the_batch(chat, model, texts, warmth):
    model.script(verdict({"warmth": 0.2}))
    assert chat(*texts).deltas["warmth"] == pytest.approx(warmth)


def test_the_reply_is_bounded_and_held_to_our_lists(chat, model, workspace):
    model.script(verdict({"warmth": 0.65, "snark": -9, "zzz": 1}, 0, ["Praise", "zzz"], mood_tag="zzz"))
    record = chat("hello")
    assert (record.deltas["warmth"], record.deltas["snark"]) == (0.25, -0.25)
    assert parse_reply('{"deltas": {}, "nastiness": 99}').shared.nastiness == 5
    assert record.themes == ("praise",)
    assert "zzz" not in stored(workspace)


@pytest.mark.parametrize(
    "content",
    [
        f"<think>perhaps {DRAFT}</think>{GOOD}",
        f"perhaps {DRAFT} no</think>\n{GOOD}",
        f"<think>so {GOOD[:28]}</think>{GOOD[28:]}",
        f"<think>so {GOOD}</think>",
        "<think>so " + GOOD.replace("warmth", "war\n</think>\n\nmth"),
        GOOD.replace("warmth", r"warmth<\/think>\n"),
        GOOD.replace("deltas", "del</think> tas"),
        GOOD.replace("0.1", "0.</think>\n1"),
        f'Here:\n```json\n{GOOD}\n```\nNote {{"aside": 1}}',
        GOOD.replace("0.1}", "+0.1,}"),
        GOOD.upper(),
    ],
)
def test_the_answer_is_found_however_it_is_wrapped(chat, model, content):
    model.script(completion(content))
    record = chat("hello")
    assert (record.appraiser, record.deltas["warmth"]) == ("model", 0.1)
    assert parse_reply(content).tag == "cheerful"


def minimax(code):
    return answer(200, {"choices": None, "base_resp": {"status_code": code, "status_msg": "no"}})


def http(code, message):
    return answer(code, {"error": {"message": message}})


FAILURES = [
    (minimax(1002), "rate"),
    (minimax(1004), "key was refused"),
    (minimax(2049), "region"),
    (minimax(1008), "balance"),
    (minimax(2056), "quota"),
    (minimax(1026), "content filter"),
    (http(422, "input new_sensitive (1026)"), "content filter"),
    (http(500, "output new_sensitive (1027)"), "content filter"),
    (http(500, "unknown error (1000)"), "fault (code 1000)"),
    (http(401, f"Incorrect key {ModelServer.key}\nforged line"), "key was refused"),
    (http(400, "bad (2013)"), "request was refused"),
    (answer(400, {"error": {"code": "invalid_prompt", "message": "flagged"}}), "content filter"),
    (http(400, "Your credit balance is too low to use max_tokens"), "balance"),
    (
        answer(400, [{"error": {"status": "INVALID_ARGUMENT", "message": "API key not valid."}}]),
        "key was refused",
    ),
    (answer(400, {"error": {"details": [{"reason": "API_KEY_INVALID"}]}}), "key was refused"),
    (verdict({"zeal": 0.2}), "named no dimension"),
    (verdict({"warmth": 0, "zeal": 0.2}), "named no dimension"),
    (verdict({"mood": {"warmth": 0.2}}), "named no dimension"),
    (http(404, "no model"), "PULSE_MODEL"),
    (http(429, "slow down"), "rate"),
    (answer(200, {"error": {"code": 402, "message": "credits"}}), "balance"),
    (answer(200, "<html>Welcome</html>"), "not JSON"),
    (answer(200, '{"choices": [{"mess'), "not JSON"),
    (answer(200, "[]"), "empty"),
    (answer(200, " " * 2_000_000), "larger"),
    (completion(None), "empty"),
    (completion("", "length"), "cut off"),
    (completion(f"<think>{DRAFT}", "length"), "cut off"),
    (completion("", "content_filter"), "content filter"),
    (completion(GOOD[:-10]), "no appraisal"),
    (completion(f"<think>{DRAFT}</think>I would rather not."), "no appraisal"),
    (completion('{"messages": [{"id": 1, "deltas": {}}, {"id'), "no appraisal"),
    (completion('{"messages": [{"id": 7, "deltas": {}}]}'), "not given"),
    (completion('{"messages": [{"deltas": {}}, {"deltas": {}}, {"del'), "no appraisal"),
    (completion(f"<think>maybe {DRAFT} no, wait"), "no appraisal"),
    (completion(f"<think>maybe {DRAFT} no, wait</think>"), "no appraisal"),
    (completion(GOOD.replace("0.1", "NaN")), "NaN"),
    (completion(GOOD.replace("0.1", "1e999")), "NaN"),
    (completion('{"deltas": [1]}'), "not an object"),
    (hang_up, "broke off"),
    (hang, "no whole reply"),
    (trickle, "no whole reply"),
]


@pytest.mark.parametrize(("step", "why"), FAILURES, ids=[why for _, why in FAILURES])
def test_a_failed_batch_is_appraised_offline_once_and_the_log_says_why(
    chat, model, configure, workspace, step, why
):
    configure(model={"timeout_seconds": 1 if step in (hang, trickle) else 60})
    model.script(step)
    record = chat("you are a useless idiot")
    assert (record.appraiser, record.nastiness >= 4) == ("offline", True)
    [line] = (workspace / "pulse.log").read_text().splitlines()
    assert why in line
    assert model.key not in stored(workspace)
    assert chat(now=NOW + DAY).read == 0
    assert len(model.requests) <= 1


def test_an_unreachable_server_is_named(chat, monkeypatch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        monkeypatch.setenv("PULSE_BASE_URL", f"http://me:hunter2@127.0.0.1:{unused.getsockname()[1]}/v1")
        fallback = chat("hello").fallback
    assert "could not be reached" in fallback
    assert "hunter2" not in fallback


def test_a_lone_surrogate_goes_neither_way(chat, model):
    model.script(verdict(discord_status="odd \ud83d"))
    assert chat("bad byte \udcff").appraiser == "model"
    assert status() in TAGS["neutral"].statuses


@pytest.mark.parametrize(
    ("step", "called_at"),
    [
        (http(503, "down"), [0, 1, 2, 4, 8, 16]),
        (minimax(1004), [0, 3, 9, 21]),
        (minimax(2056), [0, 12]),
        (minimax(1026), list(range(24))),
    ],
    ids=["transient", "configuration", "quota", "filtered"],
)
def test_back_off_depends_on_the_failure(chat, model, step, called_at):
    model.script(step)
    records = [chat(f"line {n}", now=NOW + n * BEAT) for n in range(24)]
    assert [n for n, record in enumerate(records) if "back-off" not in record.fallback] == called_at
    assert len(model.requests) == len(called_at)


def test_a_new_key_or_a_clock_set_back_ends_the_back_off(chat, model, monkeypatch):
    model.script(minimax(2056), minimax(2056), verdict())
    chat("a")
    chat("b", now=NOW - DAY)
    monkeypatch.setenv("PULSE_API_KEY", "sk-another")
    assert (chat("c", now=NOW - DAY).appraiser, len(model.requests)) == ("model", 3)


def test_calls_stop_at_the_daily_cap_and_tokens_are_recorded(chat, model, configure):
    config = configure(model={"daily_calls": 2})
    records = [chat(f"at {at}", now=NOW + at) for at in (0, BEAT, HOUR, DAY)]
    assert [record.appraiser for record in records] == ["model", "model", "offline", "model"]
    assert "daily cap" in records[2].fallback
    assert UsageStore(config.paths).usage.today(NOW) == (2, 642)


def test_a_refused_parameter_is_dropped_and_stays_dropped(chat, model):
    model.script(
        http(400, "Unsupported parameter: 'max_tokens'. At most 1024"),
        http(400, "json_schema is not supported"),
        verdict(),
    )
    assert (chat("a").appraiser, chat("b").appraiser, len(model.requests)) == ("model", "model", 4)
    assert set(model.requests[-1]) == {"model", "messages", "max_completion_tokens", "reasoning_effort"}


def test_minimax_models_are_asked_to_think_little(chat, model, monkeypatch):
    monkeypatch.delenv("PULSE_MODEL")
    chat("hello")
    assert (model.requests[0]["model"], model.requests[0]["reasoning_effort"]) == (
        "MiniMax-M3.1-Flash",
        "low",
    )


def test_no_other_services_credentials_reach_the_server(chat, model, monkeypatch):
    monkeypatch.delenv("PULSE_API_KEY")
    for name in (
        "OPENAI_API_KEY",
        "OPENAI_ADMIN_KEY",
        "OPENAI_ORG_ID",
        "OPENAI_PROJECT_ID",
        "MINIMAX_API_KEY",
    ):
        monkeypatch.setenv(name, "private-value")
    monkeypatch.setenv(
        "OPENAI_CUSTOM_HEADERS", "X-Proxy-Key: private-value\nauthorization: Bearer private-value"
    )
    assert chat("hello").appraiser == "model"
    assert "private-value" not in str(model.headers[0])


def test_a_key_is_sent_without_its_newline_and_does_not_follow_a_redirect(chat, model, monkeypatch):
    monkeypatch.setenv("PULSE_API_KEY", model.key + "\n")
    with ModelServer() as elsewhere:
        model.script(answer(307, "", Location=f"{elsewhere.url}/chat/completions"))
        assert chat("hello").appraiser == "offline"
    assert (model.headers[0]["Authorization"], elsewhere.requests) == (f"Bearer {model.key}", [])


def test_keys_and_ids_in_chat_do_not_reach_the_model(chat, model):
    chat("my key is sk-proj-abcDEF123456789", flags=("--author", "ada@example.org"))
    assert model.situation()["chat"] == [
        {"id": 1, "is": "new", "from": "user A", "text": "my key is [secret]"}
    ]


def test_the_models_status_stands_for_an_hour(chat, model):
    model.script(verdict(discord_status="Glad to help"))
    chat("hello")
    chat(now=NOW + BEAT)
    assert status() == "Glad to help"
    chat(now=NOW + 2 * HOUR)
    assert status() == "Neutral"


@pytest.mark.parametrize("why", ["private", "setting", "unfit"])
def test_otherwise_the_status_is_one_of_ours(chat, model, configure, why):
    configure(model={"writes_status": why != "setting"})
    model.script(verdict(discord_status="@here" if why == "unfit" else "Glad to help", mood_tag="neutral"))
    chat("hello", flags=["--private"] if why == "private" else [])
    assert status() in TAGS["neutral"].statuses


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["deltas", "warmth", "nastiness", "messages", "id", "mood_tag"]), inner
        )
    ),
)


@given(st.text(max_size=20), JSON)
def test_any_reply_is_refused_or_bounded(noise, value):
    try:
        reply = parse_reply(noise + json.dumps(value))
    except ModelError:
        return
    for each in [reply.shared] if reply.shared else reply.verdicts.values():
        assert 0 <= each.nastiness <= 5
        assert all(abs(delta) <= 0.25 for delta in each.deltas.values())


def test_the_model_sees_only_a_users_own_words_and_whom_they_are_for(chat, model, configure):
    configure(names=["Ann"])
    chat("look at this\n> you useless idiot", "@sam you are late")
    first, second = model.situation()["chat"]
    assert (first["text"], "to" in first) == ("look at this", False)
    assert second["to"] == "someone else"


def test_a_batch_of_nothing_but_pastes_costs_no_call(chat, model):
    record = chat("```\nraise SystemExit\n```")
    assert (record.read, record.fallback, model.requests) == (1, None, [])
