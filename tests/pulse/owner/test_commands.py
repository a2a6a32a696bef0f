import re
import time

import pytest

from pulse.base.message import Message
from pulse.heartbeat import beat
from pulse.owner.commands import answer
from pulse.store.buffer import Buffer
from pulse.store.state import StateStore
from pulse.turn import background
from pulse.turn.events import Command
from support.sample_day import contents, stuck, take_turn

VERBS = ("", "status", "why", "halts", "pause", "resume", "undo", "forget Ada", "help")


def owner_says(config, text, private=True):
    return answer(config, Command(text, owner=True, private=private))


def hear(config, *people, text="thank you so much!"):
    for author, name in people:
        Buffer(config).append(Message.new("user", text, now=time.time(), author=author, name=name))
    beat(config, chance=lambda: 0.0)


def known(config):
    return set(StateStore(config).peek().mood.people)


@pytest.fixture
def wait_for_forgetting(monkeypatch):
    monkeypatch.setattr("pulse.owner.commands._FORGET_WAIT", 60)


@pytest.mark.parametrize("text", ["/mood", " /MOOD ", "/mood@my_bot", "/mood please"])
def test_anyone_is_told_the_feeling_and_its_cause_and_no_name(config, hook, text):
    hear(config, ("telegram:1", "Ada"))
    notice = hook("generic", event="command", text=text, author="stranger")["notice"]
    assert re.fullmatch(r"I am [a-z ]+, because someone has (thanked|said nice things to) me\.", notice)


@pytest.mark.parametrize(
    ("owners", "author", "allowed"),
    [
        ([], "telegram:1001", False),
        ([1001], None, False),
        ([1001], "1001", True),
        ([1001], "telegram:1001", True),
        ([1001], "telegram:11001", False),
        ([1001], "@eve:1001", False),
        (["telegram:1001"], "telegram:1001", True),
        (["telegram:1001"], "discord:1001", False),
        (["telegram:1001"], "irc:telegram:1001", False),
        (["telegram:1001"], "1001", False),
        (["@ada:example.org"], "matrix:@ada:example.org", True),
    ],
)
def test_who_is_an_owner(configure, owners, author, allowed):
    config = configure(owners=owners)
    answer(config, Command("/pulse pause", author))
    assert StateStore(config).peek().mood.paused == allowed


def test_a_stranger_learns_nothing_and_changes_nothing(config, workspace):
    hear(config, ("telegram:1", "Ada"))
    before = contents(workspace)
    answers = {answer(config, Command(f"/pulse {verb}", "telegram:1", private=True)) for verb in VERBS}
    assert answers == {"Only my owner can use `/pulse`. Anyone can ask `/mood`."}
    assert contents(workspace) == before


def test_the_owner_pauses_resumes_and_undoes(config):
    assert owner_says(config, "/pulse undo") == "There is no change to undo."
    at_rest = owner_says(config, "/mood", private=False)
    hear(config, ("telegram:1", "Ada"))
    assert owner_says(config, "/mood", private=False) != at_rest
    owner_says(config, "/pulse Pause")
    assert "paused" in owner_says(config, "/pulse status")
    owner_says(config, "/pulse resume")
    assert "paused" not in owner_says(config, "/pulse")
    assert owner_says(config, "/pulse undo", private=False).endswith(at_rest)


def test_people_and_conversations_are_named_only_in_private(config):
    hear(config, ("telegram:1", "Ada"))
    take_turn(config, "cron:1", stuck(50), title="Ada's backup", scheduled=True)
    assert "/pulse halts" in owner_says(config, "/pulse status")
    assert "(halted now). `fetch`: " in owner_says(config, "/pulse halts", private=False)
    for text in ("/pulse why", "/pulse halts"):
        assert "Ada" in owner_says(config, text)
        assert "Ada" not in owner_says(config, text, private=False)


def test_answers_are_short_and_cannot_ping_or_link(config):
    names = ("@everyone", "<@&123>", "[a](https://evil.com)", "evil.com", "/start", "#" + "W" * 200)
    hear(config, *((f"id:{number}", name) for number, name in enumerate(names)), ("@here", None))
    for name in names:
        take_turn(config, name, [("evil.com", {}, "Error: no such tool")] * 50)
    for verb in ("status", "why", "halts", "help", "https://evil.com"):
        said = owner_says(config, f"/pulse {verb}")
        assert len(said) < 1500
        assert not re.search(r"[@<\[#]|\.com|://|/start", said), said


@pytest.mark.parametrize("typed", ["ada lovelace", "discord:77", "<@77>", "77"])
def test_a_person_is_forgotten_by_name_id_or_mention(config, wait_for_forgetting, typed):
    hear(config, ("discord:77", "Ada Lovelace"), ("discord:78", "Ben"))
    assert owner_says(config, f"/pulse forget {typed}").startswith("Forgotten")
    assert known(config) == {"discord:78"}
    assert owner_says(config, f"/pulse forget {typed}").startswith("Nothing is stored")


def test_nobody_is_forgotten_on_a_guess(config, wait_for_forgetting):
    hear(config, ("discord:77", "Ada"), ("discord:78", "ada"))
    assert "discord:77, discord:78" in owner_says(config, "/pulse forget Ada")
    assert "discord:77" not in owner_says(config, "/pulse forget Ada", private=False)
    assert owner_says(config, "/pulse forget").startswith("Say whom")
    assert len(known(config)) == 2


def test_part_of_a_name_is_refused_and_only_a_private_chat_is_told_who(config, wait_for_forgetting):
    hear(config, ("discord:77", "Zelda Quimby"))
    assert owner_says(config, "/pulse forget zelda").endswith("discord:77 (Zelda Quimby)")
    in_public = owner_says(config, "/pulse forget zelda", private=False)
    assert "nobody was forgotten" in in_public
    assert not re.search("Zelda|Quimby|discord", in_public + config.paths.log.read_text())
    assert known(config) == {"discord:77"}


def test_a_stranger_cannot_take_anothers_id_for_a_name(config, wait_for_forgetting):
    hear(config, ("discord:77", "Ada"), ("discord:78", "77"))
    owner_says(config, "/pulse forget 77")
    assert known(config) == {"discord:78"}


def test_an_id_that_two_platforms_share_forgets_neither(config, wait_for_forgetting):
    for author in ("discord:77", "telegram:77"):
        Buffer(config).append(Message.new("user", "hello", now=time.time(), author=author))
    assert owner_says(config, "/pulse forget 77").endswith("discord:77, telegram:77")
    assert Buffer(config).count_unread(0) == 2


def test_forgetting_does_not_wait_for_a_running_beat_and_ends_after_it(config, monkeypatch):
    started, real = [], background.subprocess.Popen
    monkeypatch.setattr(
        background.subprocess, "Popen", lambda *a, **k: started.append(real(*a, **k)) or started[0]
    )
    hear(config, ("discord:77", "Ada"))
    with StateStore(config).one_beat_at_a_time():
        assert owner_says(config, "/pulse forget Ada").startswith("Not done yet")
    assert (started[0].wait(60), known(config)) == (0, set())


def test_a_failure_to_forget_is_said_and_logged(config, wait_for_forgetting):
    hear(config, ("discord:77", "Ada"))
    config.paths.heartbeat_buffer.write_text('{"version": 99}')
    assert "could not be forgotten" in owner_says(config, "/pulse forget Ada")
    assert "/pulse forget failed" in config.paths.log.read_text()
