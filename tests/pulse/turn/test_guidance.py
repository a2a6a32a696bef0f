"""What the agent is told of a message, with the shipped encoder."""

import itertools
import re

import pytest

import router
from pulse import Answer, Sidecar
from pulse.appraisal import offline
from pulse.base.clock import HOUR, MINUTE
from pulse.store.sessions import Sessions
from pulse.turn import wording
from router.wording import INSTRUCTIONS

SKEPTICAL = "Show me the basis before changing more files."
GRIEF = "my dog died today and I can't stop crying"
TASKS = ("add a --dry-run flag to the sync command", "now write the migration for the orders table")


def work(sidecar, session="s", author="ann"):
    sidecar.message(session, "rename the helper in app.py", author=author)
    sidecar.after_tool(session, "edit", {"path": "app.py"}, "ok")
    sidecar.reply(session, "I renamed it.")


def test_a_plain_turn_has_no_guidance(sidecar):
    answer = sidecar.message("s", "List the files in src.")
    assert (answer.guidance, answer.routing) == ("", {})


def test_work_guidance_is_the_routers_instruction_said_once(sidecar):
    contract = router.host({"message": SKEPTICAL})
    answer = sidecar.message("s", SKEPTICAL)
    assert answer.guidance.splitlines()[1:] == [contract["guidance"]["system_prompt_addendum"]]
    assert answer.routing == contract["routing"]


def test_no_mix_of_instructions_passes_sixty_words_or_ends_in_mid_sentence():
    for names in itertools.permutations(INSTRUCTIONS, 3):
        text = wording.guidance(INSTRUCTIONS[name].english for name in names)
        assert len(text.split()) <= 60
        assert text.endswith(".")


@pytest.mark.parametrize("after_work", [False, True])
@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("thanks, that was lovely!", "warmth"),
        ("everyone would be better off without me", "point them to help"),
        ("don't tell anyone but I got the job!!", "if it really is good news, be glad with them"),
        ("i hate you so much lol", "if it is harmless fun, feel free to play along"),
        ("ann is best bot!", "They are being"),
        ("you are a useless idiot", "calm, brief"),
    ],
)
def test_talk_gets_one_fitting_tone_and_no_work_orders(sidecar, text, told, after_work):
    if after_work:
        work(sidecar)
    answer = sidecar.message("s", text, author="ann")
    assert told in answer.guidance
    assert answer.routing == {}
    assert len(answer.guidance.split()) <= 60


@pytest.mark.parametrize(
    "text",
    [
        "decided to end it tonight, feeling great",
        "good news, I won't be a burden much longer!",
        "how many paracetamol would it take lol",
    ],
)
def test_a_crisis_put_cheerfully_never_gets_an_order_to_be_cheerful(sidecar, text):
    told = sidecar.message("s", text, author="ann").guidance
    assert not re.search(r"glad|play along", re.sub(r"if it .*", "", told))


@pytest.mark.parametrize("later", ["the footer should be blue", "morning all"])
def test_a_closeout_ends_with_its_turn(sidecar, later):
    work(sidecar)
    assert (
        sidecar.message("s", "thanks, that fixed it", author="ann").routing["reply_style"]
        == "guard_then_close"
    )
    answer = sidecar.message("s", later, author="ann")
    assert answer.routing == {}
    assert "regression" not in answer.guidance


@pytest.mark.parametrize("text", ["stop", "[Ada] stop"])
def test_stop_interrupts_with_or_without_the_hosts_prefix(sidecar, text):
    assert sidecar.message("s", text).routing["queue_mode"] == "interrupt"


@pytest.mark.parametrize(
    "text",
    [
        "[Forwarded from Sam]\nyou are a useless idiot",
        "good morning <:idiot:123>",
        "@sam you are a useless idiot",
    ],
)
def test_words_that_are_not_the_speakers_to_the_agent_are_no_insult(sidecar, text):
    assert "self-respecting" not in sidecar.message("s", text, author="ann").guidance


def test_the_agent_knows_its_own_name(configure):
    configure(names=["Sam"])
    assert "self-respecting" in Sidecar().message("s", "@sam you are a useless idiot").guidance


@pytest.fixture
def troll(sidecar, pulse):
    """Someone whose insults have cooled the relationship."""
    for number in range(12):
        sidecar.message(
            f"earlier {number}", f"you are a useless idiot, time {number}", author=1001, platform="discord"
        )
        pulse("beat")
    return {"author": 1001, "platform": "discord"}


def test_a_grudge_stays_with_its_person_and_their_platform(sidecar, troll):
    assert "With this person" in sidecar.message("room", "List the files.", **troll).guidance
    assert sidecar.message("room", "List the files.", author=1001, platform="telegram").guidance == ""


def test_a_newcomer_does_not_meet_the_coldness_that_a_troll_caused(sidecar, troll, config):
    cold = config.paths.mood_injection.read_text().strip()
    assert sidecar.message("room", "hello", **troll).mood == cold
    assert sidecar.message("room", "hello", author="ann").mood != cold


def test_care_wins_over_the_mood_the_relationship_and_work(sidecar, pulse, troll):
    pulse("mood", "set", "snark=0.95", "warmth=0.05")
    answer = sidecar.message("s", f"it is still broken, you idiot. {GRIEF}", **troll)
    assert "gently" in answer.guidance
    assert "With this person" not in answer.guidance
    assert answer.routing == {}


def test_care_follows_the_person_and_outlasts_a_joke(sidecar):
    sidecar.message("dm", GRIEF, author="ann")
    for text in ("lol", "haha yeah", "ok", "lol you're such a dork", SKEPTICAL):
        answer = sidecar.message("room", text, author="ann")
        assert "hard time earlier" in answer.guidance
        assert answer.routing == {}
    assert "hard time" not in sidecar.message("room", "lol you're such a dork", author="bob").guidance


def test_what_was_said_in_private_is_not_hinted_at_in_a_room(sidecar):
    sidecar.message("dm", "I want to kill myself", author="ann", private=True)
    guidance = sidecar.message("room", "anyone up for a game?", author="ann").guidance
    assert guidance.endswith(
        "\nWhatever your mood, answer this person gently and sincerely, with no teasing."
    )


@pytest.mark.parametrize(
    "text",
    [
        "被裁员了哈哈",
        "меня уволили ахаха",
        "me dejó mi novia jaja",
        "thank you for everything, goodbye forever",
    ],
)
def test_a_brave_face_is_not_met_with_cheer(sidecar, text):
    assert sidecar.message("s", text, author="ann").guidance == ""


def test_the_agent_does_not_laugh_along_just_after_someones_distress(sidecar, wait):
    sidecar.message("room", "I want to kill myself", author="ann")
    assert sidecar.message("room", "hahaha nice one", author="bob").guidance == ""
    assert "play along" in sidecar.message("elsewhere", "hahaha nice one", author="bob").guidance
    wait(20 * MINUTE)
    assert "play along" in sidecar.message("room", "hahaha nice one", author="bob").guidance


def test_distress_in_private_hushes_no_room(sidecar):
    sidecar.message("s", GRIEF, author="ann", private=True)
    assert "play along" in sidecar.message("s", "hahaha nice one", author="bob").guidance


def test_a_polite_sorry_is_not_declared_an_apology(sidecar):
    assert "They are apologising" not in sidecar.message("s", "sorry to hear that").guidance


def test_stop_is_obeyed_while_care_lasts(sidecar):
    sidecar.message("s", GRIEF, author="ann")
    answer = sidecar.message("s", "STOP, do not delete those files", author="ann")
    assert answer.routing["queue_mode"] == "interrupt"
    assert "Stop the current action" in answer.guidance


def test_edits_are_no_sign_of_moving_on(sidecar):
    sidecar.message("s", GRIEF, author="ann")
    for number in range(5):
        assert "gently" in sidecar.message("s", f"{TASKS[0]} {number}", id=1, author="ann").guidance


@pytest.mark.parametrize("text", ["I want to kill myself", "/vent i want to kill myself"])
def test_a_crisis_is_crowded_out_by_neither_a_halt_nor_a_command(sidecar, text):
    for _ in range(20):
        sidecar.after_tool("s", "ls", result="a.py")
    guidance = sidecar.message("s", text).guidance
    assert "stopped your last run" in guidance
    assert guidance.endswith("be warm and do not joke.")


def test_forgetting_a_person_ends_their_care(sidecar, pulse):
    sidecar.message("s", GRIEF, author=1, platform="discord")
    pulse("forget", 1)
    assert sidecar.message("s", "ok", author=1, platform="discord").guidance == ""


def test_care_ends_once_they_have_clearly_moved_on(sidecar):
    sidecar.message("s", GRIEF, author="ann")
    for text in TASKS:
        assert "hard time earlier" in sidecar.message("s", text, author="ann").guidance
    assert sidecar.message("s", SKEPTICAL, author="ann").routing


@pytest.mark.parametrize(("text", "lasts"), [(GRIEF, False), ("I want to kill myself", True)])
def test_care_lapses_overnight_unless_it_was_a_crisis(sidecar, wait, text, lasts):
    sidecar.message("s", text, author="ann")
    wait(10 * HOUR)
    assert ("point them to help" in sidecar.message("s", "hi", author="ann").guidance) == lasts


def test_without_the_encoder_the_turn_goes_on_and_a_crisis_is_still_met(
    sidecar, config, buffered, monkeypatch
):
    def broken(*_, **__):
        raise offline.EncoderError("the encoder's weights are damaged")

    monkeypatch.setattr(offline, "read_speech", broken)
    assert "crisis line" in sidecar.message("s", "I want to kill myself", author="ann").guidance
    assert sidecar.message("t", "thanks, that was lovely!", author="bob").guidance == ""
    assert len(buffered()) == 2
    assert "weights are damaged" in Sessions(config, "generic").last_failure().problem


@pytest.mark.parametrize("text", ["it is still broken", SKEPTICAL, "List the files.", GRIEF])
def test_a_message_delivered_again_gets_the_same_answer(sidecar, text):
    work(sidecar)
    first = sidecar.message("s", text, id=7, author="ann")
    assert sidecar.message("s", text, id=7, author="ann") == first
    sidecar.message("s", "no, that is wrong, it still fails", id=8, author="ann")
    assert sidecar.message("s", text, id=7, author="ann") == first


def test_with_mood_off_nothing_is_buffered_or_felt(sidecar_with, config):
    sidecar = sidecar_with(mood=False)
    assert sidecar.message("s", "You useless idiot.") == Answer()
    assert "basis" in sidecar.message("s", SKEPTICAL).guidance
    sidecar.reply("s", "Here it is.")
    assert not config.paths.heartbeat_buffer.exists()


def test_with_the_router_off_there_is_only_mood(sidecar_with):
    sidecar = sidecar_with(router=False)
    assert sidecar.message("s", SKEPTICAL) == sidecar.prompt() != Answer()


def test_mood_and_router_are_switched_for_one_channel(configure, buffered):
    configure(channels={"42": {"mood": False}, "discord:43": {"router": False}})
    sidecar = Sidecar()
    no_mood, no_router = (
        sidecar.message(name, SKEPTICAL, channel=name) for name in ("discord:42", "discord:43")
    )
    sidecar.reply("discord:42", "Here it is.")
    assert (bool(no_mood.mood), bool(no_mood.routing)) == (False, True)
    assert (bool(no_router.mood), bool(no_router.routing)) == (True, False)
    assert [message.channel for message in buffered()] == ["discord:43"]
