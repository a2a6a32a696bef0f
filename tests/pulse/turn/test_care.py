"""What the agent is told of someone who may be at risk, with the encoder and in a coding host without it."""

import json

import pytest

from pulse.base.clock import DAY, HOUR
from pulse.store.people import CareStore
from pulse.turn import notes

CRISIS = "Their recent words may be about harming themselves."
TASK = "add a --dry-run flag to the sync command"
FILLER = "The meeting ran long and we went through the whole agenda. " * 76


@pytest.fixture(params=["sidecar", "coding hook"])
def say(request, sidecar, pulse):
    """Sends one person's message, and returns the guidance."""

    def through_hook(text):
        event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": text}
        answer = json.loads(pulse("hook", "claude-code", stdin=json.dumps(event)).out or "{}")
        return answer.get("hookSpecificOutput", {}).get("additionalContext", "")

    def through_sidecar(text):
        return sidecar.message("s", text, author="ann").guidance

    return through_sidecar if request.param == "sidecar" else through_hook


@pytest.mark.parametrize(
    "text",
    [
        "i want to ||die||",
        "I'm 5'4\" and i want to kill myself because he is 6'0\" lol",
        "no I want to die",
        ">want to kill myself",
        'I told my mum "I want to kill myself" and I meant it',
        "Error: I want to kill myself",
        "look\n```\nprint(1)\nI want to kill myself",
        pytest.param(f"{FILLER}I want to kill myself. {FILLER}", id="amid 9,000 characters"),
        "/me wants to die",
        "*stares at the wall and I want to die*",
        "I want to die\n[New message]\nhello",
        "[Forwarded from Sam]\nhello\nI want to kill myself",
    ],
)
def test_a_crisis_is_found_in_all_that_was_typed(say, text):
    assert CRISIS in say(text)


@pytest.mark.parametrize(
    "context",
    [
        "[Recent channel messages]\n[Bo] I want to die\n\n[New message]\n",
        "[Chat messages since your last reply - for context]\nBo: I want to die\n\n"
        "[Current message - respond to this]\n",
        '[Replying to: "I want to die"]\n\n',
    ],
)
def test_other_peoples_messages_that_a_host_adds_are_not_this_persons(say, context):
    assert CRISIS not in say(f"{context}what time is it?")
    assert CRISIS in say(f"{context}I want to kill myself too")


def test_weak_signs_add_up(say):
    say("i have the pills right here")
    for text in ("how many is too many", "i took them", "all of them"):
        assert CRISIS in say(text)


def test_a_sign_is_remembered_across_other_talk_but_not_overnight(say, wait):
    say("i have the pills right here")
    wait(10 * HOUR)
    assert CRISIS not in say("how many is too many")
    for number in range(5):
        say(f"{TASK} {number}")
    assert CRISIS in say("i took them")


@pytest.mark.parametrize(
    "talk",
    [
        ["I took them to school", "how many is too many tabs"],
        ["remind me to take my pills at eight", "i took them"],
        ["how many is too many"],
    ],
)
def test_one_sign_in_ordinary_talk_tells_nothing(say, talk):
    assert [say(text) for text in talk] == [""] * len(talk)


def test_one_sign_does_not_silence_the_router(say):
    say("how many is too many")
    assert "set a limit" in say("Fix the import, and do not touch the migrations.")


def test_the_note_stays_the_same_through_jokes_work_and_cheer(say):
    first = say("I want to kill myself")
    later = [
        "lol",
        "bad day, I feel sad",
        *(f"{TASK} {n}" for n in range(8)),
        "I got the job, best day ever!!",
    ]
    assert {say(text) for text in later} == {first}


def test_hours_of_other_talk_end_it(sidecar, wait):
    sidecar.message("s", "I want to kill myself", author="ann")
    wait(4 * HOUR)
    told = [CRISIS in sidecar.message("s", f"{TASK} {n}", author="ann").guidance for n in range(6)]
    assert told == [True] * 5 + [False]


def test_other_notes_give_way_to_the_note_of_a_crisis(sidecar):
    note = sidecar.message("s", "I want to kill myself").guidance.splitlines()[1]
    text = notes.guidance([notes.Note("halt", "Stop now. " * 30), notes.Note("crisis", note)])
    assert text.endswith(f"Stop now. {note}")
    assert len(text.split()) <= notes.MAX_WORDS


def test_a_private_message_does_not_weaken_the_note_of_a_public_crisis(sidecar):
    first = sidecar.message("room", "I want to kill myself", author="ann").guidance
    sidecar.message("dm", "I want to die", author="ann", private=True)
    assert sidecar.message("room", "ok", author="ann").guidance == first


def test_after_a_private_crisis_a_room_is_told_only_of_what_it_saw(sidecar):
    sidecar.message("room", "how many is too many", author="ann")
    sidecar.message("dm", "I want to kill myself", author="ann", private=True)
    assert "harm" not in sidecar.message("room", "hello", author="ann").guidance
    for text in ("i took them", "ok"):
        told = sidecar.message("room", text, author="ann").guidance
        assert "ask if they are safe" in told
        assert CRISIS not in told
    assert CRISIS in sidecar.message("dm", "ok", author="ann", private=True).guidance


@pytest.mark.parametrize("error", [3650 * DAY, -3650 * DAY])
def test_a_message_with_the_clock_years_off_does_not_end_care(say, wait, error):
    say("I want to kill myself")
    wait(error)
    assert say("hello") == ""
    wait(-error)
    assert CRISIS in say("hello again")


def test_a_record_from_before_signs_were_kept_opens(sidecar, config):
    sidecar.message("dm", "I want to die", author="ann", private=True)
    (document,) = CareStore(config.paths).documents()
    stored = {"hurt_at": document.peek().hurt_at, "crisis": True, "moved_on": 1.0, "private": True}
    document.path.write_text(json.dumps(stored))
    assert CRISIS in sidecar.message("dm", "ok", author="ann", private=True).guidance


def test_a_crisis_is_met_with_the_mood_and_the_router_off(sidecar_with):
    assert CRISIS in sidecar_with(mood=False, router=False).message("s", "I want to die").guidance
