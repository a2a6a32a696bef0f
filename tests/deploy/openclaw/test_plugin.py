"""The plugin's hooks, called as OpenClaw calls them, with the real Pulse behind them."""

import json
import time

import pytest

from pulse.heartbeat import beat
from pulse.store.incidents import Incidents
from pulse.store.state import StateStore
from support.host_settings import OPENCLAW
from support.openclaw_plugin import call_until_blocked, loaded

ROOM = "agent:main:discord:channel:7"


@pytest.fixture
def plugin(pulse, configure):
    configure(hosts={"openclaw": {"queue_mode": True}})
    pulse("install", "openclaw")
    return OPENCLAW.path.parent / "extensions/pulse"


@pytest.fixture
def call(plugin):
    with loaded(plugin) as call:
        wait_for_pulse(call)
        yield call


@pytest.fixture
def buffered(workspace):
    return lambda: json.loads((workspace / "memory/heartbeat-buffer.json").read_text())["messages"]


def wait_for_pulse(call):
    """No test then depends on how fast Pulse starts."""
    while "did not answer" in call("/mood", {})["text"]:
        pass


def say(call, text, sender, **details):
    place = {"Provider": "discord", "To": "channel:7", "GroupChannel": "#general", "ChatType": "channel"}
    ctx = {**place, "BodyForCommands": text, "SenderId": sender, "SenderName": sender.title(), **details}
    return call("reply_dispatch", {"ctx": ctx, "sessionKey": ROOM})


def begin(call, text, sender):
    turn = {"runId": f"{sender}: {text}", "sessionKey": ROOM, "senderId": sender, "trigger": "user"}
    call("before_prompt_build", {"prompt": text}, turn)
    return turn


def end(call, turn, *texts):
    call("agent_end", {"success": bool(texts)}, turn)
    call("llm_output", {"assistantTexts": texts}, turn)


def test_each_reply_in_a_queue_is_recorded_with_whom_it_answers(call, buffered):
    for sender in ("ann", "bob", "cy"):
        say(call, f"I am {sender}", sender)
    for sender in ("ann", "bob", "cy"):
        end(call, begin(call, f"I am {sender}", sender), f"Hello {sender}")

    assert [(m["author"], m["name"]) for m in buffered()[:2]] == [
        ("discord:ann", "Ann"),
        ("discord:bob", "Bob"),
    ]
    assert [m["answers"] for m in buffered()[3:]] == ["discord:ann", "discord:bob", "discord:cy"]


@pytest.mark.parametrize("last_hooks", [("agent_end", "llm_output"), ("llm_output", "agent_end")])
def test_a_draft_that_was_thrown_away_is_not_the_reply(call, buffered, last_hooks):
    say(call, "Is it done?", "ann")
    turn = begin(call, "Is it done?", "ann")
    call("llm_output", {"assistantTexts": ["A draft."]}, turn)
    call("before_prompt_build", {"prompt": "Revise it."}, turn)
    events = {"agent_end": {"success": True}, "llm_output": {"assistantTexts": ["The answer."]}}
    for hook in last_hooks:
        call(hook, events[hook], turn)
    assert [m["text"] for m in buffered()] == ["Is it done?", "The answer."]


def test_the_reply_of_a_retried_turn_is_recorded(call, buffered):
    say(call, "Is it done?", "ann")
    end(call, begin(call, "Is it done?", "ann"))
    end(call, begin(call, "Is it done?", "ann"), "The answer.")
    assert [m["text"] for m in buffered()] == ["Is it done?", "The answer."]


def test_a_forward_is_marked(call, buffered):
    say(call, "you are useless", "ann", ForwardedFrom="Sam")
    assert buffered()[0]["text"].startswith("[Forwarded]")


def test_the_agents_handle_is_learned_only_from_a_mention_that_can_be_nobody_elses(call, buffered):
    def names_after(text, **details):
        say(call, text, "ann", **{"WasMentioned": True, **details})
        return buffered()[-1].get("agent_names")

    assert not names_after("@Max shut up, leave @Molty alone")
    assert not names_after("@Max hello", WasMentioned=False)
    assert not names_after("@Max hello", ExplicitlyMentionedBot=False)
    assert not names_after("@Max look at this answer", ReplyToId="5")
    assert not names_after("@Max leave the crab alone")  # "Crab" wakes this agent.
    assert not names_after("@everyone hello")
    assert names_after("@Molty hello") == ["Molty"]
    assert names_after("@Max @Molty hello") == ["Molty"]
    assert not names_after("@Max @Molty hello", AccountId="another bot")


@pytest.mark.parametrize(
    ("text", "is_abuse"),
    [
        ("@Max shut up, leave @Molty alone", False),
        ("@Molty you are a useless idiot, unlike @Max", True),
    ],
)
def test_defending_the_agent_is_not_abuse_of_it(call, config, text, is_abuse):
    say(call, "@Molty hello", "ann", WasMentioned=True)
    say(call, text, "ann", WasMentioned=True)
    beat(config)
    people = StateStore(config).peek().mood.people.values()
    assert any(person.emotions.get("abuse") for person in people) is is_abuse


def test_a_queued_turn_does_not_inherit_the_halt_of_the_one_before(call):
    say(call, "Find it.", "ann")
    first = begin(call, "Find it.", "ann")
    say(call, "Me next.", "bob")
    halted = call_until_blocked(call, first)
    end(call, first)

    assert call_until_blocked(call, begin(call, "Me next.", "bob")) == halted
    assert 3 < len(halted) < 30


def test_a_heartbeat_does_not_lift_the_halt_of_the_chat_that_it_shares(call, pulse):
    say(call, "Find it.", "ann")
    call_until_blocked(call, turn := begin(call, "Find it.", "ann"))
    end(call, turn)

    heartbeat = {"runId": "beat", "sessionKey": ROOM, "trigger": "heartbeat"}
    call("before_prompt_build", {"prompt": "Anything to do?"}, heartbeat)

    assert call_until_blocked(call, heartbeat)[0] == "the same"
    check = json.dumps({"event": "before_tool", "session": ROOM})
    assert pulse("hook", "openclaw", stdin=check).json()["action"] == "halt"


def test_a_job_that_fails_in_the_same_way_on_every_run_is_halted_under_its_name(call, config):
    failure = {"toolName": "web_fetch", "args": {"url": "a"}, "isError": True, "result": "404"}
    for number in range(20):
        turn = {"runId": f"r{number}", "sessionKey": f"agent:main:cron:j:run:{number}", "trigger": "cron"}
        call("before_prompt_build", {"prompt": "[cron:j morning news] Fetch it."}, turn)
        call("tool_result", failure, turn)
        end(call, turn, "It failed.")

    last = Incidents(config.paths).recent(time.time())[-1]
    assert (last.action, last.conversation, last.seen) == ("halt", "cron morning news", False)
    assert call("before_tool_call", {}, turn)["block"]


@pytest.mark.parametrize("session_api", ["2026", "2027"])
def test_stop_overrides_the_queue_mode_until_the_turn_ends(plugin, session_api):
    with loaded(plugin, session_api) as call:
        wait_for_pulse(call)
        call("session", ROOM, {"queueMode": "followup"})
        turn = begin(call, "Take your time.", "ann")
        say(call, "stop, don't run that", "ann")
        assert call("session", ROOM)["queueMode"] == "interrupt"
        end(call, turn)
        assert call("session", ROOM)["queueMode"] == "followup"


def test_an_agent_without_pulse_is_left_alone(pulse, workspace):
    OPENCLAW.save("{agents: {entries: {main: {}, poet: {}}}}")
    pulse("install", "openclaw", "--agent", "poet")
    with loaded(OPENCLAW.path.parent / "extensions/pulse") as call:
        say(call, "Find it.", "ann")
        assert len(call_until_blocked(call, begin(call, "Find it.", "ann"))) == 30
        assert "not installed" in call("/mood", {"sessionKey": ROOM})["text"]
    assert not workspace.exists()


def test_nobody_is_an_owner_when_openclaw_cannot_be_asked(call, config):
    answer = call(
        "/pulse", {"args": "pause", "senderId": "ann", "channel": "discord", "isAuthorizedSender": True}
    )
    assert "Only my owner" in answer["text"]
    assert not StateStore(config).peek().mood.paused


def test_a_sub_agents_tokens_count_with_its_parents_turn(call, configure):
    configure(governor={"max_tokens": 100})
    say(call, "Look into it.", "ann")
    parent, child = begin(call, "Look into it.", "ann"), {"runId": "2", "sessionKey": "agent:main:subagent:1"}
    call("session", child["sessionKey"], {"spawnedBy": ROOM})
    call("before_prompt_build", {"prompt": "Dig."}, child)
    blocked = []
    for turn in (parent, child):
        call("before_message_write", {"message": {"role": "assistant", "usage": {"totalTokens": 60}}}, turn)
        blocked.append(bool(call("before_tool_call", {"toolName": "read"}, parent)))
    assert blocked == [False, True]


def test_back_to_back_scheduled_turns_are_refused_only_if_they_repeat_one_reply(call):
    def outcome(number, reply):
        turn = {"runId": f"run {number}", "sessionKey": ROOM, "trigger": "heartbeat"}
        call("before_prompt_build", {"prompt": "Check."}, turn)
        gate = call("before_agent_run", {}, turn)
        end(call, turn, reply)
        return gate["outcome"]

    assert [outcome(*turn) for turn in enumerate("abcdefzzzzzz")] == ["pass"] * 11 + ["block"]


@pytest.mark.parametrize(
    ("text", "is_command"),
    [
        ("@agent /mood", True),
        ("<@U7> /MOOD", True),
        ("@Pulse Bot /mood", True),
        ("@agent /pulse status", True),
        ("@agent what does /mood do", False),
        ("@agent Explain /pulse undo", False),
        ("@agent /moody", False),
    ],
)
def test_a_command_after_the_agents_mention_is_answered_without_the_model(call, text, is_command):
    result = say(call, text, "ann", WasMentioned=True)
    assert bool(result and result["handled"] and result["queuedFinal"]["text"]) == is_command


def test_a_command_for_another_bot_is_left_alone(call):
    assert say(call, "@other /mood", "ann", BotUsername="agent") is None


@pytest.fixture
def sent(plugin, tmp_path):
    """Copies what the plugin sends to Pulse. It must come before `call` among a test's fixtures."""
    tap, receipt = tmp_path / "tap", json.loads((plugin / "pulse.json").read_text())
    script = 'while read -r line; do printf "%s\\n" "$line" >>"$0"; printf "%s\\n" "$line"; done | "$@"'
    receipt["command"] = ["/bin/sh", "-c", script, str(tap), *receipt["command"]]
    (plugin / "pulse.json").write_text(json.dumps(receipt))
    return lambda kind: [e for e in map(json.loads, tap.read_text().splitlines()) if e["event"] == kind][-1]


def test_a_thread_or_a_topic_is_in_its_parents_room(sent, call):
    say(call, "Hello", "ann", To="channel:70", GroupSpace="1")
    assert sent("message")["room"] == "discord:1"
    say(call, "Hello", "ann", Provider="telegram", To="telegram:-5:topic:3")
    assert sent("message")["room"] == "telegram:-5"


def test_a_command_from_discords_menu_names_its_place(sent, call):
    def place(session, origin):
        asker = {"channel": "discord", "senderId": "5", "to": "slash:5"}
        call("/mood", {**asker, "sessionKey": session, "from": origin})
        return [sent("command").get(key) for key in ("channel", "room", "private")]

    call("session", ROOM, {"space": "1"})
    assert place(ROOM, "discord:channel:7") == ["discord:channel:7", "discord:1", False]
    assert place("agent:main:main", "discord:5") == ["discord:user:5", None, True]


def test_a_turn_without_a_message_is_not_given_the_last_direct_chats_mood(sent, call):
    for session, named in ((ROOM, ROOM), ("agent:main:main", None)):
        turn = {"runId": session, "sessionKey": session, "trigger": "memory"}
        assert call("before_prompt_build", {"prompt": "Save."}, turn)["appendSystemContext"]
        assert sent("prompt").get("session") == named
