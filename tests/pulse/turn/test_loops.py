"""Two bots that answer each other, and automatic turns that only repeat one reply."""

import time
import uuid

import pytest

from pulse.base.clock import HOUR, MINUTE
from pulse.store.incidents import Incidents

ACKNOWLEDGEMENTS = (
    "Noted, standing by.",
    "Thanks!",
    "Sounds good, I am here if needed.",
    "Great, talk soon.",
    "👍",
)


ON_HOLD = "I am on hold until you tell me to go on."


def exchanges(sidecar, says, replies, after=lambda: None):
    """How many of a bot's messages the agent answers before it is told not to."""
    for number in range(40):
        if sidecar.message("s", says(number), id=uuid.uuid4(), author="other", bot=True).action == "halt":
            return number
        sidecar.reply("s", replies(number))
        after()
    return None


@pytest.mark.parametrize(
    "says",
    [
        lambda _: "Noted.",
        lambda n: ACKNOWLEDGEMENTS[n % 5],
        lambda _: "收到，随时待命。",
        lambda n: f"Ack {n}",
    ],
)
def test_two_bots_that_only_acknowledge_each_other_are_stopped_until_a_person_writes(sidecar, config, says):
    assert exchanges(sidecar, says, lambda n: ACKNOWLEDGEMENTS[-n % 5]) is not None
    assert sidecar.message("s", says(0), author="other", bot=True).action == "halt"
    assert [(halt.cause, halt.seen) for halt in Incidents(config.paths).recent(time.time())] == [
        ("bot_loop", False)
    ]
    assert sidecar.message("s", "carry on, you two", author="ann").action == "go"
    assert sidecar.message("s", says(0), author="other", bot=True).action == "go"


def test_bots_with_something_to_say_or_to_do_go_on(sidecar, wait):
    def news(number):
        return " ".join(
            f"{stem}{chr(97 + number % 26)}{chr(97 + number // 26)}"
            for stem in ["ab", "cd", "ef", "gh", "ij", "kl", "mn", "op", "qr"]
        )

    assert exchanges(sidecar, news, lambda _: "Noted.") is None
    wait(HOUR)
    assert exchanges(sidecar, lambda _: "Disk is full.", lambda _: "Seen.", after=lambda: wait(HOUR)) is None
    assert (
        exchanges(
            sidecar,
            lambda _: "Next job.",
            lambda _: "Done.",
            after=lambda: sidecar.after_tool("s", "run_job", run=uuid.uuid4()),
        )
        is None
    )


@pytest.mark.parametrize(
    ("says", "replies"),
    [
        (lambda n: f"Translate: word{n}", lambda n: f"mot{n}"),
        (lambda n: ("yes", "no")[n % 2], lambda n: f"Is it thing{n}?"),
        (lambda n: f"Build failed on {('api', 'web')[n % 2]}", lambda _: "NO_REPLY"),
    ],
)
def test_short_exchanges_that_get_somewhere_or_get_no_reply_go_on(sidecar, says, replies):
    assert exchanges(sidecar, says, replies) is None


def test_one_bots_loop_does_not_silence_another(sidecar):
    assert exchanges(sidecar, lambda _: "Noted.", lambda _: "Thanks.") is not None
    assert sidecar.message("s", "prod is down", author="pager", bot=True).action == "go"


def turns(sidecar, prompt="Continue.", reply=ON_HOLD, during=lambda: None):
    """The answers to twelve automatic turns. A text may hold the turn's `{letter}` or `{number}`."""
    actions = []
    for number, letter in enumerate("abcdefghijkl"):
        answer = sidecar.message("s", prompt.format(number=number, letter=letter), scheduled=True)
        actions.append(answer.action)
        if answer.action != "halt":
            sidecar.reply("s", reply.format(number=number, letter=letter))
        during()
    return actions


@pytest.mark.parametrize("reply", [ON_HOLD, "NO_REPLY", "Still waiting (check {number})."])
def test_back_to_back_turns_with_one_reply_are_stopped_and_recorded_once(sidecar, config, wait, reply):
    actions = turns(sidecar, "Continue. Tokens used: {number}", reply, during=lambda: wait(10))
    assert actions == ["go"] * 5 + ["halt"] * 7
    [incident] = Incidents(config.paths).recent(time.time())
    assert (incident.cause, incident.seen) == ("same_reply", False)


def test_a_persons_message_starts_afresh(sidecar):
    turns(sidecar)
    assert sidecar.message("s", "go on then", author="ann").action == "go"
    sidecar.reply("s", "Going on.")
    assert turns(sidecar)[:5] == ["go"] * 5


@pytest.mark.parametrize("pause", [MINUTE, 30 * MINUTE])
def test_a_heartbeat_may_always_say_that_all_is_well(sidecar, wait, pause):
    assert set(turns(sidecar, "heartbeat", "HEARTBEAT_OK", during=lambda: wait(pause))) == {"go"}


@pytest.mark.parametrize("texts", [{"prompt": "Job {letter} has ended."}, {"reply": "Chapter {letter}."}])
def test_turns_about_different_things_go_on(sidecar, texts):
    assert set(turns(sidecar, **texts)) == {"go"}


def test_turns_that_do_some_work_go_on(sidecar):
    for name in "abcdefghijkl":
        assert sidecar.message("s", "Continue.", scheduled=True).action == "go"
        sidecar.after_tool("s", "write", {"path": name}, "written")
        sidecar.reply("s", "Done.")
