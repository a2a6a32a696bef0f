"""Claude Code and Codex, against their documented payloads. Neither client is run."""

import itertools
import json

import pytest

SKEPTICAL = "Show me the basis before changing more files."


class Client:
    """Sends what the host's documentation says it sends."""

    def __init__(self, hook, host):
        self.host, self._hook, self._ids = host, hook, itertools.count()
        self.answers = []

    def send(self, name, **fields):
        common = {"session_id": "abc123", "transcript_path": None, "cwd": "/project"}
        own = {"model": "m", "turn_id": "t1"} if self.host == "codex" else {"prompt_id": "p1"}
        self.answers.append(self._hook(self.host, hook_event_name=name, **{**common, **own, **fields}))
        return self.answers[-1]

    def prompt(self, text, **fields):
        return self.send("UserPromptSubmit", prompt=text, **fields)

    def before(self, **fields):
        return self.send(
            "PreToolUse", tool_name="Bash", tool_input={"command": "ls"}, tool_use_id="x", **fields
        )

    def command(self, command, output, code=0, **fields):
        number = next(self._ids)
        call = {
            "tool_name": "Bash",
            "tool_input": {"command": command},
            "tool_use_id": f"id{number}",
            **fields,
        }
        if self.host == "codex":
            head = f"Chunk ID: {0xA3F91C + 7919 * number:x}\nWall time: 0.{number:04} seconds"
            response = f"{head}\nProcess exited with code {code}\nOutput:\n{output}"
            return self.send("PostToolUse", tool_response=response, **call)
        if code:
            return self.send(
                "PostToolUseFailure", error=f"Exit code {code}\n{output}", duration_ms=number, **call
            )
        response = {"stdout": output, "stderr": "", "interrupted": False, "isImage": False}
        return self.send("PostToolUse", tool_response=response, duration_ms=number, **call)

    def loop(self, step=None, **fields):
        """The answers to calls that yield nothing new, up to the one that tells of a halt."""
        step = step or (lambda n: self.command(f"grep -c needle{n} notes.txt", "0", **fields))
        answers = []
        for number in range(60):
            answers.append(step(number))
            if "afresh" in json.dumps(answers[-1]):
                return answers
        pytest.fail("the loop was never halted")


@pytest.fixture(params=["claude-code", "codex"])
def client(request, hook):
    return Client(hook, request.param)


def context(answer):
    return answer.get("hookSpecificOutput", {}).get("additionalContext", "")


def test_guidance_enters_as_context_for_the_prompt(client):
    answer = client.prompt(SKEPTICAL)
    assert answer == {
        "hookSpecificOutput": {"hookEventName": "UserPromptSubmit", "additionalContext": context(answer)}
    }
    assert "Start with the basis" in context(answer)


def test_by_default_a_plain_turn_prints_nothing_and_buffers_nothing(client, buffered):
    client.send("SessionStart", source="startup")
    client.prompt("List the files.")
    client.before()
    client.command("ls", "a.py")
    client.send("Stop", stop_hook_active=False, last_assistant_message="There is one.")
    client.send("AnEventFromALaterRelease")
    assert client.answers == [{}] * 6
    assert buffered() == []


def test_with_mood_on_both_sides_are_buffered_once_as_private(client, configure, buffered):
    configure(hosts={client.host: {"mood": True}})
    for _ in ("the user's settings", "the project's settings"):
        assert "Your mood" in context(client.prompt("List the files."))
    for _ in ("the user's settings", "the project's settings"):
        assert client.send("Stop", last_assistant_message="There is one.") == {}, "output would make it go on"
    assert [(m.role, m.private) for m in buffered()] == [("user", True), ("assistant", True)]
    assert "Your mood" in context(client.send("SessionStart", source="compact"))


@pytest.mark.parametrize(
    "fields",
    [
        {"text": "/review"},
        {"text": SKEPTICAL, "source": "loop_wakeup"},
        {"text": f"<task-notification>{SKEPTICAL}</task-notification>"},
        {"text": SKEPTICAL, "agent_id": "helper"},
    ],
)
def test_what_no_person_said_is_neither_buffered_nor_routed(client, configure, buffered, fields):
    configure(hosts={client.host: {"mood": True}})
    assert "basis" not in context(client.prompt(**fields))
    assert buffered() == []


def test_a_warning_comes_as_context_before_the_halt(client):
    first, *_, warning, _ = client.loop()
    assert first == {}
    assert list(warning) == ["hookSpecificOutput"]
    assert "Warning" in context(warning)


def test_claude_code_is_halted_by_not_continuing(hook):
    client = Client(hook, "claude-code")
    for answer in (client.loop()[-1], client.before()):
        assert answer["continue"] is False
        assert "nothing new" in answer["stopReason"]
        assert "next message starts afresh" in answer["stopReason"]


def test_codex_is_halted_by_denying_every_further_tool(hook):
    client = Client(hook, "codex")
    assert "next message starts afresh" in client.loop()[-1]["systemMessage"]
    for _ in range(3):
        decision = client.before()["hookSpecificOutput"]
        assert decision["permissionDecision"] == "deny"
        assert "next message starts afresh" in decision["permissionDecisionReason"]
    assert not any("continue" in answer for answer in client.answers), "that would let the tool run"


def test_the_next_prompt_lifts_a_halt_and_no_answer_ever_allows(client):
    client.prompt("go on")
    client.loop()
    client.prompt("go on")
    assert client.before() == {}
    assert '"allow"' not in json.dumps(client.answers)


def test_a_failing_command_is_halted_for_what_it_is(client):
    answers = client.loop(lambda n: client.command(f"make target{n}", "cc: not found", code=2))
    assert "same error" in json.dumps(answers[-1])


def test_a_response_that_only_repeats_its_arguments_is_no_news(client):
    def search(number):
        query = {"query": f"needle {number}"}
        response = {**query, "results": [], "durationSeconds": number / 7}
        return client.send("PostToolUse", tool_name="WebSearch", tool_input=query, tool_response=response)

    assert "nothing new" in json.dumps(client.loop(search)[-1])


def test_a_call_that_the_user_interrupted_is_not_held_against_the_agent(hook):
    client = Client(hook, "claude-code")
    assert [client.command("make", "", code=130, is_interrupt=True) for _ in range(30)] == [{}] * 30


def test_a_sub_agent_has_a_run_of_its_own(client):
    client.loop(agent_id="helper")
    assert client.before(agent_id="helper") != {}
    assert client.before() == client.before(agent_id="other") == client.before(session_id="other") == {}
