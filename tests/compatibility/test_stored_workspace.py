"""`workspace-0.1.0` was written by that release. Every later one must open it whole: never edit it."""

import json
import shutil
from pathlib import Path

import pytest

from pulse.config import load_config
from pulse.store.daemons import BridgeStore
from pulse.store.sessions import Sessions
from pulse.store.state import StateStore
from pulse.store.usage import UsageStore
from pulse.turn.routing import Conversations

WRITTEN_AT = 1_798_195_470


@pytest.fixture(autouse=True)
def released(workspace):
    shutil.copytree(Path(__file__).with_name("workspace-0.1.0"), workspace, copy_function=shutil.copy)
    yield
    assert list(workspace.rglob("*.damaged-*")) == []


def test_the_settings_the_mood_and_the_people(pulse):
    status = pulse("status", "--json").json()
    assert (status["preset"], status["dims"]["warmth"], status["unread"]) == ("sardonic", 0.9, 22)
    assert status["emotional_theme_counts"] == {"gratitude": 1.7, "insult": 0.7}
    people = StateStore(load_config()).peek().mood.people
    assert people["troll"].regard < 0 < people["friend"].regard


def test_the_history_and_the_last_undo(pulse):
    records = pulse("history", "--json").json()
    assert [(record["read"], record["appraiser"]) for record in records] == [
        (5, "offline"),
        (1, "model"),
        (0, None),
    ]
    pulse("mood", "undo")
    assert pulse("status", "--json").json()["dims"] == pytest.approx(records[1]["dims"], abs=1e-5)


def test_unread_messages_are_read_once(pulse):
    pulse("buffer", "user", "one more")
    assert [pulse("beat", "--json").json()["read"] for _ in range(2)] == [23, 0]


def test_the_spare_state(pulse, workspace):
    (workspace / "pulse_state.json").unlink()
    assert set(StateStore(load_config()).peek().mood.people) == {"friend", "troll"}


def test_a_halt_stays_in_force_and_a_run_goes_on_counting(pulse):
    event = json.dumps({"event": "before_tool", "session": "chat"})
    assert pulse("hook", "generic", stdin=event).json()["action"] == "halt"
    assert pulse("govern", "step", "--session", "job", "--reward", 0).json()["steps"] == 4


def test_the_routers_memory():
    conversations = Conversations(load_config())
    assert conversations.tally.counts(WRITTEN_AT)["satisfied"] == 4
    assert conversations.route("done", {"message": "ok"}, WRITTEN_AT)["satisfaction_lock"]["active"]
    memory = conversations.route("new", {"message": "ok"}, WRITTEN_AT, author="friend")["memory"]
    assert memory["proposed_user_profile"]["turns"] == 5


def test_the_ledger_the_login_budget_and_the_hooks_notes():
    config = load_config()
    assert UsageStore(config.paths).usage.today(WRITTEN_AT) == (1, 321)
    assert BridgeStore(config.paths).state.refilled_at > WRITTEN_AT
    sessions = Sessions(config, "generic")
    assert sessions.peek("chat").turn == "ebf95859996891ae"
    assert sessions.last_failure().problem == "input: the event was ignored"
