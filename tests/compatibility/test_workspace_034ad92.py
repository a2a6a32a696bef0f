"""`workspace-034ad92` was written by that commit. Every later release must open it whole: never edit it."""

import json
import shutil
import time
from pathlib import Path

import pytest

from pulse import Sidecar
from pulse.store.runs import Runs
from pulse.store.state import StateStore

WRITTEN = Path(__file__).with_name("workspace-034ad92")
WRITTEN_AT = 1_798_886_338


@pytest.fixture(autouse=True)
def released(workspace, monkeypatch):
    shutil.copytree(WRITTEN, workspace, copy_function=shutil.copy)
    monkeypatch.setattr(time, "time", lambda: WRITTEN_AT + 60)
    yield
    assert list(workspace.rglob("*.damaged-*")) == []


def test_the_mood_the_people_and_the_unread_messages(pulse, config):
    status, stored = pulse("status", "--json").json(), json.loads((WRITTEN / "pulse_state.json").read_bytes())
    assert (status["preset"], status["dims"], status["unread"]) == ("gentle", stored["dims"], 24)
    assert pulse("beat", "--json").json()["read"] == 24
    people = StateStore(config).peek().mood.people
    assert sorted(person.name for person in people.values()) == ["Ada", "Kim", "Max"]


def test_a_halt_stays_in_force_and_a_run_goes_on_from_its_totals(pulse, config):
    sidecar = Sidecar()
    assert sidecar.before_tool("work").action == "halt"
    assert pulse("govern", "list", "--json").json()[-1]["in_force"]
    assert sidecar.after_tool("going", "read", {"path": "3.py"}, "def step_d(): ...").action == "go"
    assert Runs(config).peek("going", "generic").run.step_count == 4


def test_care_after_a_crisis_goes_on():
    assert "crisis line" in Sidecar().message("dm", "ok", author=3, platform="discord", private=True).guidance


def test_a_message_that_was_seen_is_known_when_it_comes_again(pulse):
    Sidecar().message(
        "room", "note 21 for the standup", id=121, author=1, channel="discord:7", platform="discord"
    )
    assert pulse("status", "--json").json()["unread"] == 24
