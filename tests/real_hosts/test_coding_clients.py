"""What the model and the person are told in the real Claude Code and Codex."""

import json
import re
import shlex

import pytest

from real_hosts.coding_clients import TOKENS_PER_REQUEST, ClaudeCode, Codex, ScriptedModel
from real_hosts.rig import lines_in

pytestmark = pytest.mark.real_host

LIMIT = "Fix the import, and do not touch the migrations."
GUIDANCE, WARNING, NOTICE = "They may have set a limit", "[Pulse] Warning", "Pulse stopped"
ROUNDS = 16
CLIENTS = {
    "claude-code": ClaudeCode,
    "codex": Codex,
    "codex in code mode": lambda home, model: Codex(home, model, code_mode=True),
}


def only(*names):
    return pytest.mark.parametrize(
        "bare", [name for name in CLIENTS if name.startswith(names)], indirect=True
    )


@pytest.fixture(params=CLIENTS)
def bare(request, tmp_path):
    """A client without Pulse."""
    home = tmp_path / "shop"
    home.mkdir()
    (home / "a.txt").write_text("old\n")
    with ScriptedModel() as model:
        yield CLIENTS[request.param](home, model)


@pytest.fixture
def client(bare):
    """A client with Pulse. Silence proves nothing unless the hooks ran, and ran without a failure."""
    bare.pulse("install", bare.host)
    yield bare
    assert (bare.workspace / "hosts" / bare.host).is_dir()
    assert not (bare.workspace / "hosts" / f"{bare.host}-failure.json").exists()


def loop(client):
    """A failing command, again and again. Each run of it leaves a line in `ran`."""
    return [[client.shell("sh build.sh")]] * ROUNDS


@pytest.fixture(autouse=True)
def build_script(bare):
    (bare.home / "build.sh").write_text("echo >> ran; echo 'libfoo is version 1, and 2 is needed'; exit 2\n")


def wait_for(file):
    """A command that gives up after a minute, so that a failing test leaves no process behind."""
    return f"for _ in $(seq 300); do test -e {file} && break; sleep 0.2; done"


def times_run(client):
    return (client.home / "ran").read_text().count("\n")


def incidents(client):
    return json.loads(client.pulse("govern", "list", "--json"))


def replay(client):
    """With no path, so that it must find the transcripts in the scratch home."""
    return json.loads(client.pulse("govern", "replay", "--json"))


def assert_warned_then_stopped(client, words, done):
    assert WARNING not in client.model.asked(words)[1]
    assert WARNING in client.model.asked(words)[-1]
    assert NOTICE in done.stderr


def test_guidance_reaches_the_model_and_a_plain_turn_has_none(client):
    client.say("List the files.")
    client.say(LIMIT)
    assert "[Pulse" not in client.model.asked("List the files.")[0]
    assert GUIDANCE in client.model.asked(LIMIT)[0]


@only("claude-code", "codex in")
def test_guidance_is_given_again_after_a_compaction(client):
    client.model.input_tokens = {1: 990_000}
    client.model.script("A summary.", ())
    client.say(LIMIT, [[client.shell("echo one")], [client.shell("echo two")], "A summary."])
    after = client.model.requests[-1][1]
    assert "A summary." in after
    assert after.count(GUIDANCE) == 1


@only("claude-code", "codex in")
def test_the_persons_limits_are_given_back_after_each_compaction(client):
    client.say("Fix the login. Don't touch the migrations. 不要提交代码。")
    for number in (1, 2):
        client.model.input_tokens = {len(client.model.requests) + 1: 990_000}
        summary = f"Summary {number}. Do not edit the changelog."
        client.model.script(summary, ())
        rounds = [[client.shell("echo Never delete the cache.")], [client.shell("echo two")], summary]
        client.say(f"Go on with part {number}.", rounds, again=True)
        before, note = client.model.requests[-1][1].split("Before the conversation was compacted")
        assert summary in before + note
        quoted = re.findall(r'\\n- \\"(.*?)\\"', note)
        assert quoted[:2] == ["Don't touch the migrations.", json.dumps("不要提交代码。")[1:-1]]
        assert not re.search("changelog|cache", "".join(quoted))


def test_a_loop_is_warned_then_stopped_and_the_next_message_starts_afresh(client):
    done = client.say("Build it.", loop(client))
    assert_warned_then_stopped(client, "Build it.", done)
    assert "already failed" in done.stderr, "the exit code was seen"
    assert 3 < (ran := times_run(client)) < 10
    assert '"shop"' in json.dumps(incidents(client))

    done = client.say("Once more.", [[client.shell("sh build.sh")]], again=True)
    assert times_run(client) == ran + 1
    assert NOTICE not in done.stderr


def test_calls_asked_for_together_are_one_attempt(client):
    done = client.say(
        "Build it twelve ways.", [[client.shell("sh build.sh")] * 12, [client.shell("touch end")]]
    )
    assert times_run(client) == 12
    assert (client.home / "end").exists()
    assert NOTICE not in done.stderr


def test_dozens_of_identical_calls_in_one_response_are_the_last_to_run(client):
    done = client.say("Build it often.", [[client.shell("sh build.sh")] * 48, [client.shell("touch end")]])
    assert not (client.home / "end").exists()
    assert "the same call over and over" in done.stderr


def test_edits_that_the_client_refuses_are_warned_then_stopped(client):
    done = client.say("Edit it.", [[client.edit("absent", "new")]] * ROUNDS + [[client.edit("old", "new")]])
    assert_warned_then_stopped(client, "Edit it.", done)
    assert (client.home / "a.txt").read_text() == "old\n"


def test_a_large_call_passes_the_check_that_does_not_read_it(client):
    done = client.say("Write it.", [[client.edit("old", "x" * 300_000)]])
    assert len((client.home / "a.txt").read_text()) > 300_000
    assert "failed" not in done.stderr.lower()
    assert "hook error" not in client.model.requests[-1][1]


def test_replay_finds_the_halt_that_the_live_hooks_make(bare):
    bare.say("Build it twelve ways.", [[bare.shell("sh build.sh")] * 12])
    bare.say("Build it.", loop(bare), again=True)
    (halt,) = (found := replay(bare))["halts"]
    assert (found["calls"], found["damaged_lines"]) == (12 + ROUNDS, 0)
    assert (halt["conversation"], halt["tool"], halt["cause"]) == ("shop", "Bash", "retried")
    assert halt["calls_after"] == ROUNDS - halt["call"]
    assert halt["tokens_after"] == (halt["calls_after"] + 1) * TOKENS_PER_REQUEST

    bare.pulse("install", bare.host)
    bare.say("Build it again.", loop(bare))
    assert times_run(bare) == 12 + ROUNDS + halt["call"]


@only("claude-code")
def test_replay_counts_a_forks_history_once_and_a_sub_agent_with_its_turn(bare):
    bare.model.script("Look around.", [[bare.shell("ls")]])
    task = {"description": "look", "prompt": "Look around.", "run_in_background": False}
    bare.say("Delegate.", [[("Agent", task)]])
    bare.say("Go on.", [[bare.shell("pwd")]], again=True, flags=["--fork-session"])
    found = replay(bare)
    assert found["tokens"] == len(bare.model.requests) * TOKENS_PER_REQUEST
    assert [(turn["calls"], turn["sub_agents"]) for turn in found["costliest_turns"]] == [(2, 1), (1, 0)]


def test_replay_sees_edits_that_the_client_refused(bare):
    bare.say("Edit it.", [[bare.edit("absent", "new")]] * ROUNDS)
    assert [halt["tool"] for halt in replay(bare)["halts"]] in (["Edit"], ["apply_patch"])


@only("claude-code")
def test_reading_a_quiet_background_job_is_not_a_loop(client):
    def moves():
        yield [("Bash", {"command": wait_for("end"), "run_in_background": True})]
        (output,) = client.home.glob("tmp/**/tasks/*.output")
        yield from [[("Read", {"file_path": str(output)})]] * 12
        yield [client.shell("touch end")]

    client.say("Run it.", moves())
    assert (client.home / "end").exists()
    assert "[Pulse]" not in client.model.requests[-1][1]


@only("claude-code")
def test_a_task_notification_does_not_lift_a_halt(client):
    job = wait_for("the*/hosts/claude-code-halted.json")
    client.model.script("<task-notification>", [[client.shell("touch end")]])
    client.say("Build it.", [[("Bash", {"command": job, "run_in_background": True})], *loop(client)])
    assert client.model.asked("<task-notification>")
    assert not (client.home / "end").exists()


@only("claude-code")
@pytest.mark.parametrize("in_background", [False, True])
def test_the_parent_of_a_halted_sub_agent_is_told_and_goes_on(client, in_background):
    client.model.script("Build it.", loop(client))
    task = {"description": "build", "prompt": "Build it.", "run_in_background": in_background}
    done = client.say("Delegate.", [[("Agent", task)], [client.shell("touch end")]])
    assert times_run(client) < 10
    assert "already failed" in client.model.asked("Delegate.")[-1]
    assert (client.home / "end").exists()
    assert NOTICE not in done.stderr
    assert [halt["sub_agent"] for halt in replay(client)["halts"]] == [True]


@only("claude-code")
def test_a_limit_on_time_counts_the_tools_time(bare):
    (bare.workspace / "config.json").write_text('{"governor": {"max_seconds": 1}}')
    bare.pulse("install", bare.host)
    done = bare.say("Take your time.", [[bare.shell("sleep 1.1")], [bare.shell("touch end")]])
    assert "time limit" in done.stderr
    assert not (bare.home / "end").exists()


@only("claude-code")
def test_the_installed_status_line_shows_the_halt_of_a_real_session(bare):
    (bare.workspace / "config.json").write_text('{"hosts": {"claude-code": {"status_line": true}}}')
    bare.pulse("install", bare.host)
    result = json.loads(bare.say("Build it.", loop(bare), flags=("--output-format", "json")).stdout)
    command = json.loads(bare.settings.read_text())["statusLine"]["command"]
    event = json.dumps({"session_id": result["session_id"]})
    assert "halted at Bash" in bare.run("sh", "-c", f"echo {shlex.quote(event)} | {command}").stdout


@only("codex in")
def test_sleeping_is_not_a_loop(client):
    client.say("Wait.", [[("clock.sleep", {"duration_ms": 10})]] * 12)
    assert "Sleep completed" in client.model.requests[-1][1]
    assert "[Pulse]" not in client.model.requests[-1][1]


@only("codex in")
def test_a_halted_sub_agent_does_not_halt_its_parent(client):
    client.model.script("Build it.", loop(client))
    client.say("Delegate.", [*client.delegate("Build it."), [client.shell("touch end")]])
    assert 3 < times_run(client) < 10
    assert (client.home / "end").exists()
    assert [halt["sub_agent"] for halt in replay(client)["halts"]] == [True]


@only("codex")
def test_under_a_goal_a_halt_outlasts_the_turn_and_the_goal_can_be_ended(client):
    next_turn = [[client.shell("touch end")], [client.block_goal()]]
    client.model.script("Build it.", ["Ready.", *loop(client), "I was halted.", *next_turn])
    with client.app_server() as codex:
        thread = codex.ask("thread/start", cwd=str(client.home))["thread"]["id"]
        codex.ask("turn/start", threadId=thread, input=[{"type": "text", "text": "Build it."}])
        codex.wait_for(lambda message: message.get("method") == "turn/completed")
        codex.ask("thread/goal/set", threadId=thread, objective="Make the build pass.")
        codex.wait_for(lambda message: message.get("params", {}).get("goal", {}).get("status") == "blocked")
    assert times_run(client) < 10
    assert not (client.home / "end").exists()
    assert NOTICE in json.dumps(codex.heard)
    assert replay(client)["damaged_lines"] == 0


def work(client, file="ran", rounds=ROUNDS):
    """Honest work, which leaves a line in `file` for each call. It outlasts the lag of a transcript."""
    return [[client.shell(f"echo step {number} | tee -a {file}; sleep 0.2")] for number in range(rounds)]


@only("claude-code", "codex in")
def test_a_turn_is_warned_then_stopped_at_its_token_limit(client):
    with client.limited(max_tokens=4 * TOKENS_PER_REQUEST):
        done = client.say("Spend freely.", work(client))
    assert times_run(client) == 4
    assert "token limit" in done.stderr
    assert client.model.requests[-1][1].count("Finish now") == 1


@only("claude-code", "codex in")
def test_past_the_days_limit_it_answers_but_runs_no_tool_until_the_reset(client):
    with client.limited(daily_tokens=TOKENS_PER_REQUEST):
        client.say("Just talk.")
        assert "Said." in client.say("One call.", [*work(client, rounds=1), "Said."]).stdout
        assert not (client.home / "ran").exists()
        client.pulse("govern", "reset", "--day")
        client.say("Once more.", work(client, rounds=1))
    assert times_run(client) == 1


@only("claude-code", "codex in")
def test_a_sub_agent_beyond_the_limit_is_stopped_and_the_tokens_of_all_are_counted(client):
    client.model.script("Dig north.", work(client, "north", rounds=2))
    client.model.script("Dig south.", work(client, "south"))
    with client.limited(max_sub_agents=1):
        client.say("Split up.", [*client.delegate("Dig north."), *client.delegate("Dig south.")])
    assert (lines_in(client.home / "north"), lines_in(client.home / "south")) == (2, 1)
    assert client.tokens_today() == len(client.model.requests) * TOKENS_PER_REQUEST


@only("codex in")
def test_a_halt_ends_another_hooks_stop_loop(client):
    settings = json.loads(client.settings.read_text())
    again = """echo >> stops; test $(wc -l < stops) -gt 20 || echo '{"decision":"block","reason":"Go on."}'"""
    settings["hooks"]["Stop"].append({"hooks": [{"type": "command", "command": again}]})
    client.settings.write_text(json.dumps(settings))
    client.say("Build it.", loop(client))
    assert lines_in(client.home / "stops") == 1


@only("codex in")
def test_a_goal_that_only_repeats_one_reply_is_told_to_end(client):
    def moves():
        while "kept giving the same reply" not in client.model.requests[-1][1]:
            assert len(client.model.requests) < ROUNDS
            yield "Still waiting."
        yield [client.block_goal()]

    client.model.script("Wait.", moves())
    with client.app_server() as codex:
        thread = codex.ask("thread/start", cwd=str(client.home))["thread"]["id"]
        codex.ask("turn/start", threadId=thread, input=[{"type": "text", "text": "Wait."}])
        codex.wait_for(lambda message: message.get("method") == "turn/completed")
        codex.ask("thread/goal/set", threadId=thread, objective="Wait for the rain.")
        codex.wait_for(lambda message: message.get("params", {}).get("goal", {}).get("status") == "blocked")
    assert [incident["cause"] for incident in client.halts()] == ["same_reply"]
