"""What the hooks do alike in Claude Code and in Codex."""

import json
import time

import pytest

from pulse import Sidecar
from pulse.base.clock import DAY
from pulse.store.incidents import Incidents
from pulse.store.sessions import HaltList
from pulse.store.usage import DailyTokens
from support.coding_sessions import TOKENS, both, context, is_denied

pytestmark = both

LIMIT = "Fix the import, and do not touch the migrations."


@pytest.fixture
def client(session_type, hook, tmp_path):
    return session_type(tmp_path / "transcript.jsonl", hook)


@pytest.fixture
def halt_list(client, config):
    return HaltList(config.paths, client.host).path


def test_guidance_enters_as_context_and_again_after_a_compaction(client):
    answer = client.prompt(LIMIT)
    assert answer == {
        "hookSpecificOutput": {"hookEventName": "UserPromptSubmit", "additionalContext": context(answer)}
    }
    assert "set a limit" in context(answer)
    assert context(client.send("SessionStart", source="compact")).endswith(context(answer))
    assert client.send("SessionStart", source="resume") == {}


def test_by_default_a_plain_turn_prints_nothing_and_buffers_nothing(client, buffered):
    client.send("SessionStart", source="startup")
    client.prompt("List the files.")
    client.before()
    client.command("ls", "a.py")
    client.stop()
    client.send("AnEventFromALaterRelease")
    assert client.answers == [{}] * 6
    assert buffered() == []


def test_with_mood_on_both_sides_are_buffered_once_as_private(client, configure, buffered, workspace):
    configure(hosts={client.host: {"mood": True, "encoder": False}})
    for _ in ("the user's settings", "the project's settings"):
        told = context(client.send("UserPromptSubmit", prompt="List the files."))
    for _ in ("the user's settings", "the project's settings"):
        assert client.stop() == {}, "output would make it go on"
    assert [(m.role, m.private) for m in buffered()] == [("user", True), ("assistant", True)]
    assert told
    assert context(client.send("SessionStart", source="compact")) == told


@pytest.mark.parametrize("fields", [{"text": "/review"}, {"text": LIMIT, "agent_id": "child"}])
def test_a_command_or_a_sub_agents_task_is_neither_buffered_nor_routed(client, configure, buffered, fields):
    configure(hosts={client.host: {"mood": True}})
    assert "guidance" not in context(client.prompt(**fields))
    assert buffered() == []


def test_a_failing_command_is_warned_as_context_and_then_halted(client, config):
    client.prompt("Build it.")
    first, *_, warning, halt = client.loop()
    assert first == {}
    assert list(warning) == ["hookSpecificOutput"]
    assert "Warning" in context(warning)
    assert "already failed" in context(halt)
    assert Incidents(config.paths).recent(time.time())[-1].conversation == "shop"


def test_calls_asked_for_together_are_one_attempt(client):
    client.fail(times=20)
    assert client.before() == {}


@pytest.mark.parametrize("old", ["absent", "absent{}"])
def test_refused_edits_are_halted_only_after_a_warning_could_be_read(client, old):
    answers = client.loop(lambda number: client.refused_edit(old.format(number)))
    warned = next(index for index, answer in enumerate(answers) if "Warning" in context(answer))
    # Codex's hook runs before an edit, and so judges the one before it.
    judged = len(answers) - 1 - (client.host == "codex")
    assert judged > warned


def test_only_the_next_prompt_lifts_a_halt_and_no_answer_ever_allows(client):
    client.prompt("go on")
    client.loop()
    client.stop()
    assert is_denied(client.before())
    client.prompt("go on")
    assert client.before() == {}
    assert '"allow"' not in json.dumps(client.answers)


def test_a_sub_agent_has_a_run_of_its_own(client):
    client.loop(agent_id="child")
    assert is_denied(client.before(agent_id="child"))
    assert client.before() == client.before(agent_id="other") == client.before(session_id="other") == {}


def test_the_halt_list_exists_only_while_some_run_is_halted(client, halt_list):
    client.fail()
    assert not halt_list.exists()
    client.loop()
    client.loop(agent_id="child")
    client.send("SubagentStop", agent_id="child")
    client.prompt("Hello.", session_id="other")
    assert halt_list.exists()
    client.prompt("Try another way.")
    assert not halt_list.exists()


def test_an_abandoned_halt_leaves_the_list_and_returns_with_its_session(client, halt_list, monkeypatch):
    client.prompt("Build it.")
    client.loop()
    later = time.time() + 2 * DAY
    monkeypatch.setattr(time, "time", lambda: later)
    client.before(session_id="other")
    assert not halt_list.exists()
    if client.host == "codex":
        client.begin_turn("goal")
        client.stop()
    else:
        client.prompt("<task-notification>")
    assert halt_list.exists()


def test_a_halt_is_still_given_if_the_list_cannot_be_written(client, halt_list, workspace):
    halt_list.mkdir(parents=True)
    client.loop()
    assert "halt list" in (workspace / "pulse.log").read_text()


def test_a_watched_run_is_never_listed_or_told(client, configure, halt_list):
    configure(hosts={client.host: {"governor": "watch"}})
    assert [client.fail() for _ in range(15)] == [{}] * 15
    assert not halt_list.exists()


def steps(client, count):
    return [client.command(f"cat {name}.py", f"def {name}(): pass") for name in "abcdefgh"[:count]]


def test_each_request_is_counted_once_from_the_transcript(client, config):
    for text in ("Read them.", "Read them again."):
        client.prompt(text)
        steps(client, 4)
        client.stop()
        client.send("Stop", last_assistant_message="Done.")
    assert DailyTokens(config).today(time.time()).tokens == 10 * TOKENS


def test_a_turn_is_halted_at_its_token_limit_and_so_is_another_hooks_stop_loop(client, configure):
    configure(governor={"max_tokens": 4 * TOKENS})
    client.prompt("Read them.")
    *_, warning, halt = steps(client, 4)
    assert "Finish now" in context(warning)
    assert "token limit" in json.dumps(halt)
    assert is_denied(client.before())
    assert client.stop(stop_hook_active=True)["continue"] is False


def test_the_days_limit_reached_in_another_host_wakes_the_check_before_a_tool(
    client, configure, halt_list, pulse
):
    configure(governor={"daily_tokens": 10})
    client.prompt("Read them.")
    Sidecar().reply("chat", "Hello.", tokens=10)
    assert halt_list.exists()
    assert "no tool will run" in context(client.prompt("Try again."))
    assert is_denied(denial := client.before())
    assert "continue" not in denial
    pulse("govern", "reset", "--day")
    assert client.before() == {}
    assert not halt_list.exists()


def test_the_owner_is_shown_the_very_words_that_the_client_got(client, pulse):
    client.prompt(LIMIT)
    client.loop()
    client.before()
    told = pulse("told", "--json").json()["told"]
    given = [context(answer) for answer in client.answers if "additionalContext" in str(answer)]
    assert [entry["words"] for entry in told] == given
    assert told[-1]["notes"][0]["kind"] == "stop"
