"""Automatic turns that only repeat one reply."""

import time

import pytest

from pulse.base.clock import MINUTE
from pulse.store.incidents import Incidents

ON_HOLD = "I am on hold until you tell me to go on."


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
