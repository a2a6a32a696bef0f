"""`pulse hook` as a command: its JSON, and how it fails."""

import io
import json
import os
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pulse.cli import hook as command
from pulse.config.hosts import HOSTS
from pulse.store.daemons import bridge_lock
from pulse.store.files import file_lock, lock_beside
from pulse.store.sessions import Sessions

LIMIT = "Fix the import, and do not touch the migrations."
GO = {"action": "go"}


def halt(hook):
    for _ in range(60):
        answer = hook("generic", event="after_tool", session="s", tool="ls", args={}, result="a.py")
        if answer["action"] == "halt":
            return answer
    pytest.fail("the loop was never halted")


def test_the_five_events_make_a_turn(hook, buffered):
    heard = hook("generic", event="message", session=7, id=1, author=42, text=LIMIT, private="true")
    assert sorted(heard) == ["action", "guidance", "mood", "routing"]
    assert hook("generic", event="prompt") == {**GO, "mood": heard["mood"]}
    assert hook("generic", event="before_tool", session=7) == GO
    assert hook("generic", event="after_tool", session=7, tool="ls", result="a.py", seconds="0.5") == GO
    assert hook("generic", event="reply", session=7, text="Here.") == GO
    assert [(m.author, m.private) for m in buffered()] == [("42", True), (None, True)]
    assert sorted(halt(hook)) == ["action", "cause", "instruction", "notice"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_event_may_come_in_any_unicode_encoding(pulse, buffered, encoding):
    event = json.dumps({"event": "message", "session": "s", "text": "你好"}, ensure_ascii=False, indent=1)
    pulse("hook", "generic", stdin=event.replace("\n", "\r\n").encode(encoding))
    assert [m.text for m in buffered()] == ["你好"]


@pytest.mark.parametrize("host", ["generic", "claude-code"])
@pytest.mark.parametrize(
    ("stdin", "cause"),
    [
        pytest.param(b"", "not valid JSON", id="empty"),
        pytest.param(b"\xff\x00garbage", "not valid JSON", id="binary"),
        pytest.param(b"[1]", "must be a JSON object", id="array"),
        pytest.param(b"[" * 100_000, "nested", id="deep"),
        pytest.param(b" " * (command.MAX_EVENT_BYTES + 1), "larger than 16 MiB", id="huge"),
        pytest.param(b"{}", " is missing", id="no event"),
    ],
)
def test_garbage_exits_0_and_its_cause_is_logged(pulse, config, host, stdin, cause):
    result = pulse("hook", host, stdin=stdin)
    assert (result.code, result.out) == (0, "" if host == "claude-code" else '{"action": "go"}\n')
    assert cause in config.paths.log.read_text()
    assert cause in Sessions(config, host).last_failure().problem


@pytest.mark.parametrize("words", [[], ["nonesuch"], ["codex", "--loud"]])
def test_bad_arguments_exit_0_with_a_pointer_to_the_help(pulse, words):
    result = pulse("hook", *words)
    assert (result.code, result.out) == (0, "")
    assert "see pulse hook --help" in result.err


_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=20),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["stdout", "a"]), inner),
    max_leaves=4,
)
_FIELDS = (
    "id run author channel private args result error tool_input tool_response source duration_ms agent_id"
)
_TEXTS = ("session", "session_id", "text", "prompt", "tool", "tool_name", "last_assistant_message")


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    host=st.sampled_from(list(HOSTS)),
    event=st.sampled_from(["message", "before_tool", "after_tool", "reply", "presence"]),
    name=st.sampled_from(["UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop"]),
    text=st.text(st.characters(), max_size=30),
    odd=st.dictionaries(st.sampled_from([*_FIELDS.split(), *_TEXTS]), _JSON, max_size=2),
)
def test_no_payload_meets_an_unforeseen_error(pulse, host, event, name, text, odd):
    payload = {"event": event, "hook_event_name": name, **dict.fromkeys(_TEXTS, text), **odd}
    result = pulse("hook", host, stdin=json.dumps(payload))
    assert result.code == 0
    assert "unexpected" not in result.err


def test_a_job_that_fails_costs_only_itself(hook, config):
    config.paths.heartbeat_buffer.mkdir(parents=True)
    answer = hook("generic", event="message", session="s", text=LIMIT)
    assert "set a limit" in answer["guidance"]
    assert answer["mood"]
    assert "generic hook: buffer:" in config.paths.log.read_text()


def test_a_job_that_hangs_is_given_up_and_costs_only_itself(hook, config):
    config.paths.workspace.mkdir(exist_ok=True)
    os.mkfifo(config.paths.mood_injection)
    answer = hook("generic", event="message", session="s", text=LIMIT)
    assert "set a limit" in answer["guidance"]
    assert "mood: gave up after" in config.paths.log.read_text()


def test_a_message_outlives_a_process_stuck_on_the_buffer(hook, config, pulse):
    with file_lock(lock_beside(config.paths.heartbeat_buffer)):
        answer = hook("generic", event="message", session="s", text=LIMIT)
    assert "set a limit" in answer["guidance"]
    assert "the buffer is locked or slow (gave up after" in config.paths.log.read_text()
    assert [pulse("beat", "--json").json()["read"] for _ in range(2)] == [1, 0]


def test_a_host_that_never_closes_stdin_is_not_waited_for(workspace, monkeypatch, capfd):
    reader, writer = os.pipe()
    with open(reader, "rb") as never_ending, open(writer, "wb"):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(never_ending))
        assert command.hook(["codex"]) == 0
    assert "input: gave up after" in capfd.readouterr().err


def test_a_whole_event_is_answered_though_stdin_stays_open(buffered, monkeypatch, capfd):
    reader, writer = os.pipe()
    with open(reader, "rb") as never_ending, open(writer, "wb", buffering=0) as host:
        host.write(b'{"event": "message", "session": "s", "text": "hello"}\n')
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(never_ending))
        command.hook(["generic"])
    assert capfd.readouterr().err == ""
    assert [m.text for m in buffered()] == ["hello"]


def test_an_event_is_whole_wherever_the_pipe_cuts_it(buffered, monkeypatch):
    class Trickle(io.BytesIO):
        def read1(self, _):
            return self.read(1)

    event = {"extra": {}, "event": "message", "session": "s", "text": 'if x }} "{" é \\'}
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(Trickle(json.dumps(event, ensure_ascii=False).encode()))
    )
    command.hook(["generic"])
    assert [m.text for m in buffered()] == ['if x }} "{" é \\']


def test_a_workspace_that_cannot_be_written_still_gives_a_go(hook, workspace):
    workspace.write_text("a file where the folder should be")
    assert hook("generic", event="message", session="s", text=LIMIT) == GO


def test_damaged_files_are_set_aside_and_the_turn_goes_on(hook, workspace):
    hook("generic", event="message", session="s", text="hello")
    halt(hook)
    for path in (*workspace.glob("hosts/*/*.json"), *workspace.glob("governor/*.json")):
        path.write_text("{cut sho")

    assert hook("generic", event="after_tool", session="s", id="1", tool="ls") == GO
    assert len(list(workspace.rglob("*.damaged-*"))) == 2


def test_openclaw_is_given_a_queue_mode_only_if_the_owner_opts_in(hook, configure):
    def queue_mode(text):
        return hook("openclaw", event="message", session=text, text=text).get("queue_mode")

    assert queue_mode("stop, don't run that") is None
    configure(hosts={"openclaw": {"queue_mode": True}})
    assert queue_mode("stop, don't run that") == "interrupt"
    assert queue_mode("List the files.") is None
    assert queue_mode("stop, don't run that /queue collect") is None


def test_openclaw_is_given_a_presence_unless_a_bridge_shows_it(hook, config, pulse):
    pulse("mood", "set", "warmth=0.05")
    with file_lock(bridge_lock(config.paths), 1):
        assert hook("openclaw", event="presence") == GO
    assert hook("openclaw", event="presence")["presence"]["status"] == "dnd"


def test_openclaw_shows_what_the_bridge_would(hook, configure, pulse):
    state = configure(presence={"via": "openclaw"}).paths.pulse_state
    pulse("beat")
    state.write_text(json.dumps({**json.loads(state.read_text()), "last_status": "one\n\u202etwo"}))
    assert hook("openclaw", event="presence")["presence"]["text"] == "one two"


@pytest.mark.parametrize(
    ("event", "needed", "spared"),
    [("PostToolBatch", "governor", "router"), ("UserPromptSubmit", "router", "governor")],
)
def test_an_event_imports_only_what_it_needs(workspace, event, needed, spared):
    fields = {"session_id": "s", "tool_calls": [{"tool_name": "Read"}], "prompt": "hi"}
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "pulse", "hook", "claude-code"],
        input=json.dumps({"hook_event_name": event, **fields}),
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {
        line.rpartition("|")[2].strip().removeprefix("pulse.libraries.") for line in done.stderr.splitlines()
    }
    assert needed in imported
    assert not imported & {"argparse", "dataclasses", "onnxruntime", spared}


def test_the_resident_process_collects_its_garbage_as_often_as_any_program(workspace):
    script = (
        "import gc; from pulse.cli import main; usual = gc.get_threshold();"
        "main(['hook', 'codex', '--serve']); print(gc.get_threshold() == usual)"
    )
    assert subprocess.run([sys.executable, "-c", script], input=b"", capture_output=True).stdout == b"True\n"


def test_an_event_in_many_pieces_is_parsed_once(monkeypatch, buffered):
    class Pieces(io.BytesIO):
        def read1(self, _):
            return self.read(len('{"a": {}}, '))

    parsed = []
    monkeypatch.setattr(command, "parse_json", lambda text: parsed.append(text) or json.loads(text))
    event = {"extra": [{"a": {}}] * 1000, "event": "message", "session": "s", "text": "}" * 1000}
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(Pieces(json.dumps(event).encode())))
    command.hook(["generic"])
    assert (len(parsed), len(buffered())) == (1, 1)


def test_serve_answers_each_line_in_order_and_a_bad_one_with_go(pulse):
    message = json.dumps({"event": "message", "session": "s", "text": LIMIT})
    too_long = json.dumps({"event": "prompt", "extra": "x" * (command.MAX_EVENT_BYTES + 100_000)})
    lines = [message, "{cut sho", "", "[]", too_long, '{"event": "dance"}', '{"event": "prompt"}\r', message]
    result = pulse("hook", "generic", "--serve", stdin="\n".join(lines))
    first, *bad, prompt, last = result.lines()
    assert (result.code, bad) == (0, [GO] * 5)
    assert "set a limit" in first["guidance"]
    assert "set a limit" in last["guidance"]
    assert prompt == {**GO, "mood": first["mood"]}


def test_a_resident_hook_sees_the_config_change_and_ends_with_its_stdin(workspace, configure):
    serve = [sys.executable, "-m", "pulse", "hook", "generic", "--serve"]
    with subprocess.Popen(serve, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as resident:

        def parts():
            print(
                json.dumps({"event": "message", "session": "s", "text": LIMIT}),
                file=resident.stdin,
                flush=True,
            )
            return sorted(json.loads(resident.stdout.readline()))

        assert parts() == ["action", "guidance", "mood", "routing"]
        configure(hosts={"generic": {"router": False}})
        assert parts() == ["action", "mood"]
        (workspace / "config.json").write_text("{broken")
        assert parts() == ["action", "mood"]
        configure()
        assert parts() == ["action", "guidance", "mood", "routing"]
    assert resident.returncode == 0
