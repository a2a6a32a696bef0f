"""What Pulse makes of the text and the tools of a Hermes turn."""

import pytest

from pulse.config import load_config
from pulse.config.hosts import HOSTS
from pulse.store.buffer import Buffer
from support.backlog import drain

THREAD = {"session": "s", "platform": "discord", "author": "7", "channel": "discord:9", "private": False}
BYSTANDER = (
    "[Recent channel messages]\n[Sam] you useless idiot\n[unverified] [Dice [bot]] 6\n\n[New message]\n"
)


@pytest.fixture
def stored(configure):
    configure(hosts={"hermes": {"encoder": False}})
    return lambda: [(m.author, m.name, m.text) for m in drain(Buffer(load_config()), 0).unread]


@pytest.mark.parametrize(
    "before",
    [
        "",
        "[Ada] ",
        f"{BYSTANDER}[Ada] ",
        f'[Replying to: "idiot]\n\nidiot"]\n\n[Triggering message id: `1` — use it.]\n\n{BYSTANDER}',
        '[System note: A new message has arrived.]\n\n[Replying to your previous message: "no"]\n\n[Ada] ',
        "[Context around the replied-to message]\n[Sam] a\n\n[New message]\nidiot\n\n[New message]\n",
    ],
)
def test_only_the_speakers_own_words_are_kept_and_guided(hook, stored, before):
    plain = hook("hermes", event="message", session="other", text="stop")
    answer = hook("hermes", event="message", text=f"{before}stop", name="Ada", **THREAD)
    assert answer["routing"] == plain["routing"]
    assert answer["routing"]["queue_mode"] == "interrupt"
    assert stored()[-1] == ("discord:7", "Ada", "stop")


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("[urgent] hello", {"name": "Ada"}),
        ("[urgent] hello", {"private": True}),
        ("[Forwarded from Sam] hi", {}),
    ],
)
def test_brackets_that_are_not_the_speakers_name_stay(hook, stored, text, fields):
    hook("hermes", event="message", text=text, **{**THREAD, **fields})
    assert stored()[0][2] == text


def test_an_observed_telegram_group_names_its_sender_in_the_text(hook, stored):
    hook(
        "hermes",
        event="message",
        session="s",
        platform="telegram",
        channel="telegram:-5",
        text="[A|1] da|42]\nhello",
    )
    assert stored() == [("telegram:42", "A|1] da", "hello")]


@pytest.mark.parametrize(
    "text", ["[Continuing toward your standing goal]\nGoal: x", "[IMPORTANT: Job 1 ended.]"]
)
def test_what_hermes_writes_in_a_persons_name_is_not_theirs(hook, stored, text):
    assert "guidance" not in hook("hermes", event="message", text=f"[Ada] {text}", name="Ada", **THREAD)
    assert stored() == []


@pytest.mark.parametrize(
    ("reply", "is_kept"),
    [
        *((marker, False) for marker in ("NO_REPLY", " no reply. ", "*NO_REPLY*", "[SILENT]", "Silent")),
        ("I got NO_REPLY from the server.", True),
    ],
)
def test_a_marker_of_silence_is_not_the_agents_words(hook, stored, reply, is_kept):
    hook("hermes", event="reply", session="s", text=reply)
    assert bool(stored()) == is_kept


@pytest.mark.parametrize(
    ("tools", "args", "kind"),
    [
        (("process", "process_manage"), {"action": "log"}, "wait"),
        (("process", "process_manage"), {"action": "submit"}, "write"),
        (("cronjob", "cronjob_manage"), {"action": "list"}, "wait"),
        (("cronjob", "cronjob_manage"), {"action": "run"}, "write"),
        (("todo", "todo_list"), {"todos": []}, "write"),
        (("todo", "todo_list"), "not an object", "read"),
        (("mcp_weather",), {}, None),
    ],
)
def test_a_tool_does_the_same_under_its_old_name_and_its_new(tools, args, kind):
    assert {HOSTS["hermes"].tool_kind(tool, args) for tool in tools} == {kind}


@pytest.mark.parametrize("tool", ["kanban_heartbeat", "kanban_list"])
def test_following_a_board_is_not_a_loop(hook, tool):
    calls = ({"tool": tool, "args": {}, "result": '{"ok": true}', "round": str(n)} for n in range(10))
    assert {hook("hermes", event="after_tool", session="s", **call)["action"] for call in calls} == {"go"}
