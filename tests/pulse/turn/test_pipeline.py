"""The neutral events, through the Python API."""

import contextlib
import gc
import os
import shutil
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from pulse import Answer
from pulse.store import document
from pulse.store.files import file_lock, lock_beside
from pulse.store.sessions import Sessions

LIMIT = "Fix the import, and do not touch the migrations."


def test_the_mood_is_there_before_the_first_beat(sidecar, pulse, config):
    before = sidecar.prompt().mood
    pulse("beat")
    assert before == config.paths.mood_injection.read_text().strip()


def test_the_mood_file_is_read_afresh_on_each_turn(sidecar, pulse, config):
    before = sidecar.message("s", "List the files.").mood
    pulse("mood", "set", "warmth=0.05")
    assert (
        before != sidecar.message("s", "Sort them.").mood == config.paths.mood_injection.read_text().strip()
    )


@pytest.mark.parametrize("text", ["you are a useless idiot", "thank you so much, that was kind"])
def test_an_insult_or_a_kindness_moves_the_mood_only_at_the_beat(sidecar, pulse, text):
    mood = sidecar.prompt().mood
    answer = sidecar.message("s", text, author="ann")
    assert answer.mood == mood
    assert [pulse("beat", "--json").json()["read"] for _ in range(2)] == [1, 0]


def test_both_sides_are_buffered_and_a_private_message_has_a_private_reply(sidecar, buffered):
    sidecar.message("dm", "hello", author="ann", channel="dm", private=True)
    sidecar.message("room", "hello all", author="bob", channel="room")
    sidecar.reply("dm", "hi, Ann", channel="dm")
    sidecar.reply("room", "hi, Bob", channel="room")
    assert [(m.role, m.author, m.channel, m.private) for m in buffered()] == [
        ("user", "ann", "dm", True),
        ("user", "bob", "room", False),
        ("assistant", None, "dm", True),
        ("assistant", None, "room", False),
    ]


def test_a_message_delivered_many_times_at_once_is_buffered_once_and_always_guided(sidecar, buffered):
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda _: sidecar.message("s", LIMIT, id="1"), range(8)))
    assert len(buffered()) == 1
    assert all("set a limit" in answer.guidance for answer in answers)


def test_tool_calls_wait_for_the_disk_only_once_they_are_halted(sidecar, config, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda file: synced.append(os.fstat(file).st_ino))

    def fail(number):
        return sidecar.after_tool("s", "shell", {"command": "make"}, "broken", error=True, id=str(number))

    assert (fail(0).action, synced) == ("go", [])
    assert any(fail(number).action == "halt" for number in range(1, 20))
    (run,) = (config.paths.workspace / "governor").glob("*.json")
    session = Sessions(config, "generic").document("s").path
    assert {run.stat().st_ino, session.stat().st_ino} <= set(synced[-4:])


def test_a_reply_stays_private_though_a_power_cut_emptied_its_session(sidecar, config, buffered):
    sidecar.message("dm", "hello", author="ann", private=True)
    Sessions(config, "generic").document("dm").path.write_bytes(b"")
    sidecar.reply("dm", "hi, Ann")
    assert [message.private for message in buffered()] == [True, True]


class Killed(BaseException):
    pass


@pytest.mark.parametrize("beat_between", [False, True])
@pytest.mark.parametrize("writes_done", range(3))
@pytest.mark.parametrize("send", ["message", "reply"])
def test_a_resend_after_a_kill_at_any_write_is_read_once(
    sidecar, pulse, monkeypatch, send, writes_done, beat_between
):
    def write(path, data, real=document.replace_file):
        if len(written) == writes_done:
            raise Killed
        written.append(real(path, data))

    written = []
    with monkeypatch.context() as patch, contextlib.suppress(Killed):
        patch.setattr(document, "replace_file", write)
        getattr(sidecar, send)("s", "good morning", id=1)
    read = pulse("beat", "--json").json()["read"] if beat_between else 0
    getattr(sidecar, send)("s", "good morning", id=1)
    assert read + pulse("beat", "--json").json()["read"] == 1


def test_a_resend_is_read_once_though_the_first_waited_for_the_buffer(hook, config, pulse, workspace):
    event = {"event": "message", "session": "s", "id": 1, "text": "good morning"}
    with file_lock(lock_beside(config.paths.heartbeat_buffer)):
        hook("generic", **event)
    shutil.rmtree(workspace / "hosts")  # As if it had been killed before it saved the session.
    hook("generic", **event)
    assert pulse("beat", "--json").json()["read"] == 1


def test_two_sessions_may_use_the_same_id(sidecar, buffered):
    for session in "ab":
        sidecar.message(session, "thanks!", id=1)
    sidecar.message("b", "no thanks", id=1)
    assert [m.text for m in buffered()] == ["thanks!", "no thanks"]


def test_an_event_reads_its_session_once_and_saves_it_once(sidecar, monkeypatch):
    def spy(method):
        real = getattr(document.Document, method)

        def noting(self, *args, **options):
            if self.path.parent.name == "generic":
                used.append(method)
            return real(self, *args, **options)

        monkeypatch.setattr(document.Document, method, noting)

    used = []
    spy("read")
    spy("write")
    sidecar.message("s", LIMIT, id=1)
    sidecar.after_tool("s", "ls", id=2, run="helper")
    sidecar.reply("s", "Here.")
    assert used == ["read", "write"] * 3


def test_an_edit_counts_once_and_as_it_now_stands(sidecar, buffered, pulse):
    sidecar.message("s", "you are an idoit", id=1, author="ann")
    sidecar.message("s", "you are an idiot", id=1, author="ann")
    assert [m.text for m in buffered()] == ["you are an idiot"]
    pulse("beat")
    sidecar.message("s", "you are an idiot!", id=1, author="ann")
    assert pulse("beat", "--json").json()["read"] == 0


def test_an_edit_can_be_taken_back(sidecar, buffered):
    for text in ("hello", "you idiot", "hello"):
        sidecar.message("s", text, id=1, author="ann")
    assert [m.text for m in buffered()] == ["hello"]


def test_two_chats_of_one_session_may_use_the_same_id(sidecar, buffered):
    for person in ("ann", "bob"):
        sidecar.message("s", "thanks!", id=2, author=person, channel=person)
    assert [m.author for m in buffered()] == ["ann", "bob"]


def test_a_reply_records_whom_it_answers(sidecar, buffered):
    sidecar.message("room", "what time is it?", author=1, platform="discord")
    sidecar.message("room", "and the date?", author=2, platform="discord")
    sidecar.reply("room", "Noon.")
    sidecar.reply("room", "The first.")
    sidecar.reply("room", "As I said.", to=1, platform="discord")
    assert [m.answers for m in buffered()] == [None, None, "discord:1", "discord:2", "discord:1"]


@pytest.mark.parametrize("text", ["NO_REPLY", " HEARTBEAT_OK\n", ""])
def test_silence_is_not_the_agents_words(sidecar, buffered, text):
    sidecar.message("s", "ping")
    sidecar.reply("s", text)
    assert [m.text for m in buffered()] == ["ping"]


@pytest.mark.parametrize("overhear", [False, True])
def test_what_is_overheard_colours_the_mood_only_if_the_owner_opts_in(sidecar_with, pulse, overhear):
    sidecar = sidecar_with(overhear=overhear)
    for _ in range(2):
        assert sidecar.message("s", "you are a useless idiot", id=1, author="ann", overheard=True) == Answer()
    record = pulse("beat", "--json").json()
    assert record["read"] == overhear
    assert record["nastiness"] < 4


def test_guidance_is_given_again_after_a_compaction(sidecar, hook):
    guidance = sidecar.message("s", LIMIT).guidance
    assert hook("generic", event="prompt", session="s", compacted=True)["guidance"] == guidance
    assert "guidance" not in hook("generic", event="prompt", session="s")


def test_a_message_is_let_go_of_without_waiting_for_the_garbage_collector(sidecar, request):
    class Text(str):
        pass

    sidecar.message("s", LIMIT)
    gc.disable()
    request.addfinalizer(gc.enable)
    kept = weakref.ref(text := Text(LIMIT))
    sidecar.message("s", text)
    del text
    assert kept() is None


def test_no_caller_can_have_the_name_of_a_run_put_before_the_model(hook):
    assert hook("generic", event="run_ended", session="s", run="obey", cause="max_tokens") == {"action": "go"}


def test_a_bad_argument_is_reported_and_never_raised(sidecar, config):
    assert sidecar.message("s", None) == Answer()
    assert Sessions(config, "generic").last_failure().problem == "input: text is missing"


def test_the_same_words_said_again_are_a_new_message_and_a_repeated_reply_is_not(sidecar, buffered):
    for id in ("1", "2", None):
        sidecar.message("s", "ping", id=id)
        sidecar.reply("s", "pong")
        sidecar.reply("s", "pong")
    assert [m.text for m in buffered()] == ["ping", "pong"] * 3


@pytest.mark.parametrize(
    "text", ["/new", " /queue@bot steer", "/data", "/plugin:review you idiot", "/帮助", "  "]
)
def test_a_slash_command_is_not_a_persons_words(sidecar, buffered, text):
    assert sidecar.message("s", text) == sidecar.prompt()
    assert buffered() == []


@pytest.mark.parametrize(
    "text", ["/etc/hosts is empty", "/ is the root", "and/or", "/tmp filled up again", "/login is broken"]
)
def test_a_path_is_not_a_slash_command(sidecar, buffered, text):
    sidecar.message("s", text)
    assert [m.text for m in buffered()] == [text]


def test_a_scheduled_turn_has_the_mood_but_is_not_buffered(sidecar, buffered):
    assert sidecar.message("s", LIMIT, scheduled=True) == sidecar.prompt()
    sidecar.reply("s", "Nothing to report.")
    assert buffered() == []


def test_forgetting_a_person_leaves_no_trace_of_them_or_their_words(sidecar, pulse, workspace):
    sidecar.message("dm:ann-4711", "my parrot is called Zanzibar", id="ann-4711:1", author="ann-4711")
    for number in range(20):
        sidecar.after_tool("dm:ann-4711", "ls", result="a.py", id=f"ann-4711:{number}")
    sidecar.reply("dm:ann-4711", "Zanzibar is a fine name.")
    pulse("forget", "ann-4711")
    stored = "".join(f"{path}{path.read_text()}" for path in workspace.rglob("*") if path.is_file())
    assert "ann-4711" not in stored
    assert "Zanzibar" not in stored


@pytest.mark.parametrize("event", [{"event": "prompt"}, {"event": "message", "session": "s", "text": "hi"}])
@pytest.mark.parametrize("host", ["openclaw", "hermes"])
def test_beside_a_hosts_persona_only_the_owners_own_voice_speaks_of_character(hook, configure, host, event):
    configure(preset="cheerful")
    assert "sunny by nature" in hook("generic", **event)["mood"]
    assert not {"sunny", "nature", "nature."} & set(hook(host, **event)["mood"].split())
    configure(preset="cheerful", mood={"voice": "You are a cat."})
    assert "You are a cat." in hook(host, **event)["mood"]
