"""The plugin's resident child, played by a script that does what each event tells it."""

import importlib.util
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from pulse.install.templates import template
from real_hosts.stand_ins import until

CHILD = """
import json, os, sys, time
from pathlib import Path

folder = Path(sys.argv[1])
for line in sys.stdin:
    event = json.loads(line)
    text = event.get("text", "")
    if (folder / "broken").exists() or text == "poison":
        os._exit(1)
    if text.startswith("once") and not (folder / "did").exists():
        (folder / "did").touch()
        os._exit(1) if text == "once die" else time.sleep(60) if text == "once hang" else print("noise")
    while text == "slow" and not (folder / "go").exists():
        time.sleep(0.01)
    with (folder / "handled").open("a") as handled:
        handled.write(text and f"{text}\\n")
    print(json.dumps({"text": text, "pid": os.getpid()}), flush=True)
"""


@pytest.fixture
def rig(tmp_path):
    """A fresh copy of the module, whose limits a test may change. Its pauses are recorded, and last until
    the test lets them end."""
    spec = importlib.util.spec_from_file_location("hermes_sidecar", template("deploy/hermes/sidecar.py"))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.WAIT_SECONDS = 60
    pauses, at_exit, may_restart = [], [], module.threading.Semaphore(0)
    module.atexit = SimpleNamespace(register=at_exit.append)

    def sleep(seconds):
        pauses.append(seconds)
        if seconds:
            may_restart.acquire()

    module.time = SimpleNamespace(monotonic=lambda: 0.0, sleep=sleep)
    return SimpleNamespace(
        module=module,
        start=lambda: module.Sidecar([sys.executable, "-S", "-c", CHILD, str(tmp_path)]),
        pauses=pauses,
        exit=lambda: at_exit.pop()(),
        end_pause=may_restart.release,
        handled=lambda: (
            (tmp_path / "handled").read_text().splitlines() if (tmp_path / "handled").exists() else []
        ),
    )


def test_many_threads_share_one_child_and_each_gets_its_own_answer(rig):
    sidecar, texts = rig.start(), [f"{number} {'x' * 9_000}" for number in range(100)]
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda text: sidecar.ask("message", text=text), texts))
    assert [answer["text"] for answer in answers] == texts
    assert len({answer["pid"] for answer in answers}) == 1


def test_a_late_answer_is_not_given_to_the_next_event(rig, tmp_path):
    sidecar = rig.start()
    rig.module.WAIT_SECONDS = 0
    assert sidecar.ask("message", text="slow") == {}
    rig.module.WAIT_SECONDS = rig.module.SHORT_WAIT_SECONDS = 60
    (tmp_path / "go").touch()
    assert sidecar.ask("message", text="next")["text"] == "next"


@pytest.mark.parametrize("fault", ["once die", "once hang", "once babble"])
def test_a_child_that_fails_is_replaced(rig, fault):
    rig.module.HUNG_SECONDS = 1.5 if fault == "once hang" else 60
    sidecar = rig.start()
    rig.end_pause(10)
    first = sidecar.ask("prompt")["pid"]
    sidecar.ask("message", text=fault)
    until(lambda: fault in rig.handled(), "the message to be sent again")
    assert until(lambda: sidecar.ask("prompt"), "the next child")["pid"] != first
    with pytest.raises(ProcessLookupError):
        os.kill(first, 0)


def test_a_command_is_never_sent_twice(rig):
    sidecar = rig.start()
    sidecar.ask("prompt")
    assert sidecar.ask("command", text="once die") == {}
    assert sidecar.ask("message", text="next")["text"] == "next"
    assert rig.handled() == ["next"]


def test_restarts_back_off_while_turns_go_on_and_their_chat_is_kept(rig, tmp_path):
    (tmp_path / "broken").touch()
    sidecar = rig.start()
    rig.end_pause(5)
    until(lambda: len(rig.pauses) == 7, "seven failures")
    assert rig.pauses == [0, 1, 2, 5, 15, 60, 60]

    for event in ("message", "after_tool", "command", "reply"):
        assert sidecar.ask(event, text=event) == {}
    (tmp_path / "broken").unlink()
    rig.end_pause()
    until(lambda: "reply" in rig.handled(), "the reply")
    assert rig.handled() == ["message", "reply"]


def test_a_message_that_kills_every_child_does_not_block_the_rest(rig, caplog):
    sidecar = rig.start()
    assert sidecar.ask("message", text="poison") == {}
    sidecar.ask("message", text="next")
    rig.end_pause()
    assert until(rig.handled, "the next message") == ["next"]
    assert "some chat will not reach it" in caplog.text


def test_chat_that_cannot_be_kept_is_logged_once(rig, tmp_path, caplog):
    (tmp_path / "broken").touch()
    rig.module._MOST_KEPT = 2
    sidecar = rig.start()
    until(lambda: len(rig.pauses) == 2, "two failures")
    for reported in (0, 0, 1, 1):
        sidecar.ask("message", text="hello")
        assert caplog.text.count("some chat will not reach it") == reported
    rig.exit()
    assert "Stopping with 2 message(s)" in caplog.text


def test_stopping_with_all_chat_heard_logs_nothing(rig, caplog):
    rig.start().ask("message", text="hello")
    rig.exit()
    assert "Stopping" not in caplog.text
