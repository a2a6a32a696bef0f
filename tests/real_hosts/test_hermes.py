"""The real Hermes, after `pulse install hermes`, judged by what its model was sent."""

import json

import pytest

from real_hosts.rig import AFRESH, EVIDENCE, SKEPTICAL, Rig, assert_warned_then_ended
from real_hosts.stand_ins import Model, Telegram, fruitless, until

pytestmark = [pytest.mark.real_host, pytest.mark.timeout(900)]

SETTINGS = """\
# Hand-written, and to be kept.
model:
  provider: custom:scripted
  default: m1
  context_length: 200000
custom_providers:
  - name: scripted
    base_url: {url}/v1
    api_key: unused
    api_mode: {api}
model_catalog:
  enabled: false
security:
  tirith_enabled: false  # it would download a scanner
  allow_lazy_installs: false
"""
TELEGRAM = """\
platforms:
  telegram:
    extra:
      base_url: {url}/bot
"""


class Hermes(Rig):
    def __init__(self, home, model, api="chat_completions", more="", **environment):
        super().__init__(home, {}, **environment)
        self.model = model
        folder = home / ".hermes"
        (folder / "cache").mkdir(parents=True)
        (folder / "config.yaml").write_text(SETTINGS.format(url=model.url, api=api) + more)
        # Fresh caches are the only way to turn its update check and its model look-ups off.
        (folder / ".update_check").write_text(json.dumps({"ts": 2**40, "behind": 0, "ver": "0.19.0"}))
        (folder / "cache/openrouter_model_metadata.json").write_text('{"m1": {}}')
        (folder / "models_dev_cache.json").write_text('{"custom": {"models": {}}}')
        self.install("hermes", folder / "plugins/pulse")

    def chat(self, text, *flags):
        return self.run("hermes", "chat", "-Q", "-q", text, *flags).stdout


@pytest.fixture
def scripted():
    with Model() as server:
        yield server


@pytest.fixture
def hermes(tmp_path, scripted):
    return Hermes(tmp_path, scripted)


def test_each_turn_has_the_present_mood_and_its_own_guidance_and_is_buffered_once(hermes):
    warm = hermes.set_mood("warmth=0.95")
    hermes.chat(SKEPTICAL)
    cold = hermes.set_mood("warmth=0.05")
    hermes.chat("List the planets.", "--continue")

    (first,), (second,) = hermes.model.asked(SKEPTICAL), hermes.model.asked("planets")
    assert first.system.endswith(warm)
    assert EVIDENCE in first.turn
    assert second.system.endswith(cold)
    assert SKEPTICAL in second.conversation
    assert warm not in second.system + second.conversation
    assert EVIDENCE not in second.conversation
    assert [(m["role"], m["text"], m["private"]) for m in hermes.buffered()] == [
        ("user", SKEPTICAL, True),
        ("assistant", "Noted.", True),
        ("user", "List the planets.", True),
        ("assistant", "Noted.", True),
    ]


@pytest.mark.parametrize("api", ["chat_completions", "anthropic_messages", "codex_responses"])
def test_a_fruitless_run_is_warned_then_ended_in_each_api(tmp_path, scripted, api):
    hermes = Hermes(tmp_path, scripted, api)
    mood = hermes.set_mood("snark=0.95")
    scripted.scripts["needle"] = fruitless("terminal")

    said = hermes.chat(f"{SKEPTICAL} Find the needle.")

    requests = scripted.asked("needle")
    assert {request.api for request in requests} == {api}
    assert_warned_then_ended(requests)
    assert requests[-1].system.endswith(mood)
    assert requests[-1].conversation.count(EVIDENCE) == requests[-1].turn.count(EVIDENCE) == 1
    assert "nothing new" in said
    assert AFRESH in said


def test_the_message_after_a_halt_starts_afresh(hermes):
    hermes.model.scripts["needle"] = fruitless("terminal")
    hermes.model.scripts["greet"] = lambda step: "Done." if step else ("terminal", {"command": "echo hello"})
    assert AFRESH in hermes.chat("Find the needle.")

    assert "Done." in hermes.chat("Now greet me.", "--continue")
    assert "hello" in hermes.model.asked("greet")[-1].results[0]


def test_a_sub_agent_is_stopped_alone_and_is_not_taken_for_a_person(hermes):
    delegate = ("delegate_task", {"goal": "Find the needle."})
    # The sub-agent works in the background, and would end with its parent's process.
    hermes.model.scripts["Delegate"] = lambda step: (
        until(hermes.halts, "the sub-agent to halt") and "My helper gave up." if step else delegate
    )
    hermes.model.scripts["Find the needle"] = fruitless("terminal")

    assert "My helper gave up." in hermes.chat("Delegate the search.")

    assert_warned_then_ended(hermes.model.asked("Find the needle"))
    assert [m["text"] for m in hermes.buffered()] == ["Delegate the search.", "My helper gave up."]


def test_the_gateway_tells_direct_messages_from_groups_and_says_why_it_stopped(tmp_path, scripted):
    with Telegram() as telegram:
        hermes = Hermes(
            tmp_path,
            scripted,
            more=TELEGRAM.format(url=telegram.url),
            TELEGRAM_BOT_TOKEN="7000:unused",
            TELEGRAM_ALLOWED_USERS="42",
            TELEGRAM_HOME_CHANNEL="1",
            HERMES_TELEGRAM_DISABLE_FALLBACK_IPS="1",
        )
        scripted.scripts["Find the needle"] = fruitless("terminal")
        with hermes.serving(lambda: telegram.polls, "hermes", "gateway", "run"):
            telegram.chat("/status", 42)
            telegram.chat("Just us.", 42)
            telegram.chat("Hello, everyone.", 42, group=-500)
            telegram.say("Find the needle.", 42)
            until(lambda: any(AFRESH in text for text in telegram.heard(42)), "the notice")

    assert [(m["author"], m["channel"], m["private"], m["text"]) for m in hermes.buffered()] == [
        ("42", "telegram:42", True, "Just us."),
        (None, "telegram:42", True, "Noted."),
        ("42", "telegram:-500", False, "Hello, everyone."),
        (None, "telegram:-500", False, "Noted."),
        ("42", "telegram:42", True, "Find the needle."),
    ]


def test_a_scheduled_turn_has_the_mood_but_is_not_buffered(hermes):
    mood = hermes.set_mood("focus=0.95")
    hermes.run("hermes", "cron", "create", "every 6h", "Nightly chore.", "--name", "chore")
    hermes.run("hermes", "cron", "run", "chore")
    hermes.run("hermes", "cron", "tick")

    assert mood in hermes.model.asked("Nightly chore")[0].system
    assert hermes.buffered() == []


@pytest.mark.parametrize("script", [None, "exec sleep 600"], ids=["missing", "hung"])
def test_a_turn_and_its_tools_go_on_without_pulse(hermes, script):
    hermes.model.scripts["greet"] = lambda step: "Done." if step else ("terminal", {"command": "echo hello"})
    with hermes.with_interpreter(script):
        assert "Done." in hermes.chat("Please greet me.")
    assert "hello" in hermes.model.asked("greet")[-1].results[0]
    assert hermes.buffered() == []
