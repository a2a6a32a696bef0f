"""Proxies, and the ways in which real services and models differ."""

import json
from email.utils import formatdate

import pytest

from pulse.appraisal.model.reply import parse_reply, vet_status
from pulse.base.clock import DAY, HOUR
from pulse.config import load_config
from pulse.config.credentials import model_endpoint
from pulse.mood.verdict import Verdict
from pulse.store.usage import UsageStore
from support.model_server import NOW, ModelServer, answer, completion, verdict


@pytest.fixture
def proxy(scratch_home):
    with ModelServer() as server:
        server.origin = server.url.removesuffix("/v1")
        yield server


@pytest.mark.parametrize("variable", ["http_proxy", "HTTP_PROXY", "all_proxy"])
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "LocalHost"])
def test_a_local_model_is_never_reached_through_a_proxy(chat, model, proxy, monkeypatch, variable, host):
    monkeypatch.setenv(variable, proxy.origin)
    monkeypatch.setenv("PULSE_BASE_URL", model.url.replace("127.0.0.1", host))
    assert chat("hello").appraiser == "model"
    assert (len(model.requests), proxy.requests) == (1, [])


def test_a_proxy_setting_that_cannot_be_used_does_not_stop_a_local_model(chat, model, proxy, monkeypatch):
    monkeypatch.setenv("all_proxy", proxy.origin.replace("http:", "socks:"))
    assert chat("hello").appraiser == "model"


def test_a_hosted_model_goes_through_the_proxy_and_may_think(chat, proxy, monkeypatch):
    monkeypatch.setenv("http_proxy", proxy.origin)
    monkeypatch.setenv("PULSE_BASE_URL", "http://model.invalid/v1")
    monkeypatch.setenv("PULSE_MODEL", "scripted")
    assert chat("hello").appraiser == "model"
    assert proxy.headers[0]["Host"] == "model.invalid"
    assert "reasoning_effort" not in proxy.requests[0]


@pytest.mark.parametrize(
    ("host", "key"),
    [
        ("api.minimax.cn", "k"),
        ("API.MiniMax.cn", "k"),
        ("api.minimaxi.com", "k"),
        ("api.minimax.cn.example", None),
    ],
)
def test_minimaxs_key_is_for_each_of_its_hosts_and_no_other(config, monkeypatch, host, key):
    monkeypatch.setenv("MINIMAX_API_KEY", "k")
    monkeypatch.setenv("PULSE_BASE_URL", f"https://{host}/v1")
    assert model_endpoint(config).key == key


def test_a_local_model_is_told_not_to_think_unless_its_server_refuses_that(chat, model):
    model.script(answer(400, {"error": {"message": 'invalid think value: "none"'}}), verdict())
    assert chat("hello").appraiser == "model"
    assert [request.get("reasoning_effort") for request in model.requests] == ["none", None]


@pytest.mark.parametrize(
    ("step", "wait"),
    [
        (answer(429, {}, **{"Retry-After": 900}), 900),
        (answer(503, {}, **{"Retry-After": formatdate(NOW + HOUR, usegmt=True)}), HOUR),
        (answer(429, {}, **{"Retry-After": 1, "retry-after-ms": 700_000}), 700),
        (answer(429, [{"error": {"details": [{"retryDelay": "41s"}]}}]), 41),
        (answer(200, {"error": {"code": 429}}, **{"Retry-After": 600}), 600),
        (answer(429, {}, **{"Retry-After": 10**12}), DAY),
        (answer(401, {}, **{"Retry-After": 1}), 900),
    ],
    ids=["seconds", "date", "milliseconds", "gemini", "openrouter", "absurd", "shorter than ours"],
)
def test_the_next_call_waits_as_long_as_the_server_asks(chat, model, step, wait):
    model.script(step, verdict())
    chat("a")
    assert "back-off" in chat("b", now=NOW + wait - 1).fallback
    assert chat("c", now=NOW + wait).appraiser == "model"


@pytest.mark.parametrize(
    "value", ["soon", "nan", "-5", formatdate(NOW - HOUR), "Mon, 1 Jan 99999 00:00:00 GMT"]
)
def test_a_wait_that_makes_no_sense_is_ignored(chat, model, value):
    model.script(answer(429, {}, **{"Retry-After": value}))
    assert "rate" in chat("a").fallback
    assert UsageStore(load_config().paths).usage.wait == 0


@pytest.mark.parametrize(
    ("given", "read"),
    [
        ({"kindness": 0.1, "affection": 0.05}, {"agreeableness": 0.1, "warmth": 0.05}),
        ({"tired": 0.1}, {"energy": -0.1}),
        ({"Warmth_Delta": "0.1"}, {"warmth": 0.1}),
        ({"affection": -0.2, "warmth": 0.1, "reason": "thanks"}, {"warmth": 0.1}),
        ({"zeal": 0}, {}),
    ],
)
def test_deltas_are_read_under_other_names(given, read):
    assert parse_reply(json.dumps({"deltas": given})).shared.deltas == read


def test_only_the_message_whose_deltas_cannot_be_read_is_appraised_offline(chat, model):
    entries = [{"id": 1, "deltas": {}, "nastiness": 2}, {"id": 2, "deltas": {"zeal": 0.1}}]
    model.script(completion({"messages": entries}))
    record = chat("a", "thank you so much")
    assert (record.appraiser, record.nastiness) == ("model", 2)
    assert "gratitude" in record.themes
    assert "1 message(s) named no dimension" in record.fallback


@pytest.mark.parametrize(
    "error",
    [
        {"message": "Content Exists Risk", "code": "invalid_request_error"},
        {"message": "Input data may contain inappropriate content.", "code": "data_inspection_failed"},
        {"message": "系统检测到输入或生成内容可能包含不安全或敏感内容", "code": "1301"},
    ],
    ids=["deepseek", "alibaba", "zhipu"],
)
def test_each_services_content_filter_is_named_and_starts_no_back_off(chat, model, error):
    model.script(answer(400, {"error": error}), verdict())
    assert "content filter" in chat("filth").fallback
    assert chat("hello").appraiser == "model"


@pytest.mark.parametrize(
    "step",
    [
        answer(500, {"error": {"message": "your current token plan not support model, MiniMax-M4 (2061)"}}),
        answer(200, {"choices": None, "base_resp": {"status_code": 2061}}),
    ],
)
def test_a_model_that_the_plan_lacks_is_the_owners_to_change(chat, model, step):
    model.script(step)
    assert "the plan lacks this model" in chat("a").fallback
    assert "back-off" in chat("b").fallback


def test_a_model_that_copies_the_prompts_example_changes_nothing(chat, model):
    chat("hello")
    instructions = model.requests[0]["messages"][0]["content"]
    example = parse_reply(next(line for line in instructions.splitlines() if line.startswith("{")))
    assert example.verdicts == {1: Verdict({})}
    assert (example.tag, vet_status(example.status, [])) == (None, None)


def test_a_second_verdict_on_one_message_does_not_replace_the_first():
    entries = [{"id": 1, "deltas": {}, "nastiness": 4}, {"id": 1, "deltas": {}, "themes": ["apology"]}]
    assert parse_reply(json.dumps({"messages": entries})).verdicts == {1: Verdict({}, 4)}
