"""Two bots that answer each other."""

import time
import uuid

import pytest

from pulse.base.clock import HOUR
from pulse.store.incidents import Incidents

ACKNOWLEDGEMENTS = (
    "Noted, standing by.",
    "Thanks!",
    "Sounds good, I am here if needed.",
    "Great, talk soon.",
    "👍",
)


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
