"""The real Hermes, after `pulse install hermes`, judged by what its model was sent."""

import itertools
import json
import os
import re
import shutil
import signal
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from real_hosts.rig import AFRESH, LIMIT, LIMIT_NOTE, Rig, assert_warned_then_ended, counting, lines_in
from real_hosts.stand_ins import LOOP_LENGTH, TOKENS, WAIT_SECONDS, Model, Telegram, fruitless, until

pytestmark = [pytest.mark.real_host, pytest.mark.timeout(900)]

SETTINGS = """\
# Hand-written, and to be kept.
model:
  provider: custom:scripted
  default: m1
  context_length: 200000
custom_providers:
  - name: scripted
    base_url: {url}/v1
    api_key: unused
    api_mode: {api}
model_catalog:
  enabled: false
security:
  tirith_enabled: false  # it would download a scanner
  allow_lazy_installs: false
"""
TELEGRAM = """\
platforms:
  telegram:
    extra:
      base_url: {url}/bot
"""
# Hermes vouches for ADMIN in direct messages and for nobody in groups. A group is one shared session.
ADMIN, STRANGER, LISTED, OTHER_BOT = 42, 43, 44, 45
GATEWAY = f"""\
      allow_admin_from: [{ADMIN}]
      user_allowed_commands: [mood, pulse, goal]
group_sessions_per_user: false
"""
BOT_ENVIRONMENT = {
    "TELEGRAM_BOT_TOKEN": "7000:unused",
    "TELEGRAM_ALLOWED_USERS": f"{ADMIN},{STRANGER},{LISTED},{OTHER_BOT}",
    "TELEGRAM_HOME_CHANNEL": "1",
    "HERMES_TELEGRAM_DISABLE_FALLBACK_IPS": "1",
}
REFUSAL = "Only my owner"


def make_home(folder, model, api="chat_completions", more=""):
    (folder / "cache").mkdir(parents=True)
    (folder / "config.yaml").write_text(SETTINGS.format(url=model.url, api=api) + more)
    # Fresh caches are the only way to turn its update check and its model look-ups off.
    (folder / ".update_check").write_text(json.dumps({"ts": 2**40, "behind": 0, "ver": "0.19.0"}))
    (folder / "cache/openrouter_model_metadata.json").write_text('{"m1": {}}')
    (folder / "models_dev_cache.json").write_text('{"custom": {"models": {}}}')


class Hermes(Rig):
    def __init__(self, home, model, api="chat_completions", more="", **environment):
        super().__init__(home, {"owners": [f"telegram:{LISTED}"]}, **environment)
        self.model = model
        make_home(home / ".hermes", model, api, more)
        self.install("hermes", home / ".hermes/plugins/pulse")
        self.wait_for_pulse(WAIT_SECONDS)

    def wait_for_pulse(self, seconds):
        """Sets the plugin's time limit. A busy machine can take longer than its own to start Pulse."""
        file = self.home / ".hermes/plugins/pulse/sidecar.py"
        text, count = re.subn(r'"wait": \d+', f'"wait": {seconds}', file.read_text())
        assert count == 1
        file.write_text(text)

    def chat(self, text, *flags):
        return self.run("hermes", "chat", "-Q", "-q", text, *flags).stdout

    def children(self):
        """The ids of the resident processes that serve a workspace in this scratch home."""
        return [
            pid for pid, words in processes() if "--serve" in words and f"{self.home}/" in " ".join(words)
        ]

    def parent_of(self, pid):
        return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


def processes():
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            yield int(folder.name), (folder / "cmdline").read_text(errors="replace").split("\0")


@pytest.fixture
def scripted():
    with Model() as server:
        yield server


@pytest.fixture
def hermes(tmp_path, scripted):
    return Hermes(tmp_path, scripted)


def test_each_turn_has_the_present_mood_and_its_own_guidance_and_is_buffered_once(hermes):
    warm = hermes.set_mood("warmth=0.95")
    hermes.chat(LIMIT)
    cold = hermes.set_mood("warmth=0.05")
    hermes.chat("List the planets.", "--continue")

    (first,), (second,) = hermes.model.asked(LIMIT), hermes.model.asked("planets")
    assert first.system.endswith(warm)
    assert LIMIT_NOTE in first.turn
    assert second.system.endswith(cold)
    assert LIMIT in second.conversation
    assert warm not in second.system + second.conversation
    assert LIMIT_NOTE not in second.conversation
    assert [(m["role"], m["text"], m["private"]) for m in hermes.buffered()] == [
        ("user", LIMIT, True),
        ("assistant", "Noted.", True),
        ("user", "List the planets.", True),
        ("assistant", "Noted.", True),
    ]
    until(lambda: not hermes.children(), "the resident process to end with Hermes")


@pytest.mark.parametrize("api", ["chat_completions", "anthropic_messages", "codex_responses"])
def test_a_fruitless_run_is_warned_then_ended_in_each_api(tmp_path, scripted, api):
    hermes = Hermes(tmp_path, scripted, api)
    mood = hermes.set_mood("snark=0.95")
    scripted.scripts["needle"] = fruitless("terminal")

    said = hermes.chat(f"{LIMIT} Find the needle.")

    requests = scripted.asked("needle")
    assert {request.api for request in requests} == {api}
    assert_warned_then_ended(requests)
    assert requests[-1].system.endswith(mood)
    assert requests[-1].conversation.count(LIMIT_NOTE) == requests[-1].turn.count(LIMIT_NOTE) == 1
    assert "`terminal`" in said
    assert AFRESH in said


def test_the_message_after_a_halt_starts_afresh(hermes):
    hermes.model.scripts["needle"] = fruitless("terminal")
    hermes.model.scripts["greet"] = lambda step: "Done." if step else ("terminal", {"command": "echo hello"})
    assert AFRESH in hermes.chat("Find the needle.")

    assert "Done." in hermes.chat("Now greet me.", "--continue")
    assert "hello" in hermes.model.asked("greet")[-1].results[0]
    assert "stopped your last run" in hermes.model.asked("greet")[0].turn


def test_a_script_that_is_run_without_end_is_stopped(hermes):
    script = ("execute_code", {"code": "print('no needle')"})
    hermes.model.scripts["Script it"] = lambda step: script if step < LOOP_LENGTH else "Gave up."
    # Hermes opens a socket in TMPDIR for each script, and the scratch home's path is too long for one.
    with tempfile.TemporaryDirectory(dir="/tmp") as short:
        hermes.env["TMPDIR"] = short
        assert AFRESH in hermes.chat("Script it.")
    assert_warned_then_ended(hermes.model.asked("Script it"))
    assert "no needle" in hermes.model.asked("Script it")[-1].results[0]


def test_a_sub_agent_is_stopped_alone_and_is_not_taken_for_a_person(hermes):
    delegate = ("delegate_task", {"goal": "Find the needle."})
    # The sub-agent works in the background, and would end with its parent's process.
    hermes.model.scripts["Delegate"] = lambda step: (
        until(hermes.halts, "the sub-agent to halt") and "My helper gave up." if step else delegate
    )
    hermes.model.scripts["Find the needle"] = fruitless("terminal")

    assert "My helper gave up." in hermes.chat("Delegate the search.")

    assert_warned_then_ended(hermes.model.asked("Find the needle"))
    assert [m["text"] for m in hermes.buffered()] == ["Delegate the search.", "My helper gave up."]


def test_a_halted_cron_job_is_recorded_as_unseen_under_its_name(hermes):
    mood = hermes.set_mood("focus=0.95")
    hermes.model.scripts["Nightly chore"] = fruitless("terminal")
    hermes.run("hermes", "cron", "create", "every 6h", "Nightly chore.", "--name", "Tidy inbox")
    hermes.run("hermes", "cron", "run", "Tidy inbox")
    hermes.run("hermes", "cron", "tick")

    assert mood in hermes.model.asked("Nightly chore")[0].system
    halt = hermes.incidents()[-1]
    assert (halt["action"], halt["conversation"], halt["seen"]) == ("halt", "Tidy inbox (cron job)", False)
    assert hermes.buffered() == []


@pytest.mark.parametrize("script", [None, "exec cat 3>&1 >/dev/null"], ids=["missing", "hung"])
def test_a_turn_and_its_tools_go_on_without_pulse(hermes, script):
    hermes.model.scripts["greet"] = lambda step: "Done." if step else ("terminal", {"command": "echo hello"})
    hermes.wait_for_pulse(1)
    with hermes.with_interpreter(script):
        assert "Done." in hermes.chat("Please greet me.")
    assert "hello" in hermes.model.asked("greet")[-1].results[0]
    until(lambda: hermes.buffered("Done."), "Pulse to hear the turn, though Hermes has ended")
    assert [message["text"] for message in hermes.buffered()] == ["Please greet me.", "Done."]


@pytest.fixture(scope="class")
def gateway(tmp_path_factory):
    with Model() as model, Telegram() as telegram:
        more = TELEGRAM.format(url=telegram.url) + GATEWAY
        hermes = Hermes(tmp_path_factory.mktemp("gateway"), model, more=more, **BOT_ENVIRONMENT)
        hermes.telegram = telegram
        with hermes.serving(lambda: telegram.polls, "hermes", "gateway", "run"):
            yield hermes


class TestOneGateway:
    """A gateway is slow to start, so these tests share one, and each has a chat of its own."""

    def test_it_says_who_spoke_where_and_whom_a_reply_answers(self, gateway):
        gateway.telegram.chat("Just us.", ADMIN, holding="Noted")
        gateway.telegram.chat("Hello, everyone.", STRANGER, group=-1, holding="Noted")

        keys = ("author", "name", "answers", "channel", "private", "text")
        messages = until(lambda: len(found := gateway.buffered()) >= 4 and found[-4:], "both replies")
        assert [tuple(map(message.get, keys)) for message in messages] == [
            ("telegram:42", "User42", None, "telegram:42", True, "Just us."),
            (None, None, "telegram:42", "telegram:42", True, "Noted."),
            ("telegram:43", "User43", None, "telegram:-1", False, "Hello, everyone."),
            (None, None, "telegram:43", "telegram:-1", False, "Noted."),
        ]
        assert "agent_bot" in messages[2]["agent_names"]
        assert len(gateway.children()) == 1

    def test_a_limit_in_a_shared_session_gets_guidance(self, gateway):
        gateway.telegram.chat("Do not touch the migrations.", ADMIN, group=-2, holding="Noted")
        (request,) = gateway.model.asked("[User42] Do not touch the migrations.")
        assert LIMIT_NOTE in request.turn

    def test_a_turn_is_warned_then_stopped_at_its_token_limit(self, gateway):
        ran = gateway.home / "turn"
        gateway.model.scripts["Spend freely"] = counting("terminal", ran)
        with gateway.limited(max_tokens=4 * TOKENS):
            gateway.telegram.chat("Spend freely.", ADMIN, group=-40, holding="token limit")
        assert lines_in(ran) == 3
        assert "Finish now" in gateway.model.asked("Spend freely")[-1].results[-1]

    def test_past_the_days_limit_it_answers_but_runs_no_tool_until_the_reset(self, gateway):
        ran = gateway.home / "day"
        gateway.model.scripts["One call"] = lambda step: "Said." if step else counting("terminal", ran)(0)
        with gateway.limited(daily_tokens=3 * TOKENS):
            for group in (-41, -42, -43):
                gateway.telegram.chat("Just talk.", ADMIN, group, holding="Noted")
            gateway.telegram.chat("One call.", ADMIN, group=-44, holding="Said")
            assert lines_in(ran) == 0
            gateway.pulse("govern", "reset", "--day")
            gateway.telegram.chat("One call.", ADMIN, group=-44, holding="Said")
        assert lines_in(ran) == 1

    def test_a_sub_agent_beyond_the_limit_runs_no_tool_and_the_other_spends_the_turns_tokens(self, gateway):
        files = [gateway.home / name for name in ("north", "south")]
        delegate = ("delegate_task", {"tasks": [{"goal": f"Dig {file.name}."} for file in files]})
        gateway.model.scripts["Split up"] = lambda step: "Sent." if step else delegate
        gateway.model.scripts |= {f"Dig {file.name}": counting("terminal", file) for file in files}
        gateway.model.scripts["ASYNC DELEGATION"] = lambda _: "Reported."  # The report quotes their tasks.
        earlier = len(gateway.halts())
        with gateway.limited(max_sub_agents=1, max_tokens=9 * TOKENS):
            gateway.telegram.chat("Split up.", ADMIN, group=-45, holding="Reported")
        assert [halt["cause"] for halt in gateway.halts()[earlier:][:2]] == ["max_sub_agents", "max_tokens"]
        fewer, more = sorted(map(lines_in, files))
        assert fewer == 0 < more < 7

    def test_a_goal_that_only_repeats_one_reply_is_paused(self, gateway, monkeypatch):
        monkeypatch.setattr(gateway.model, "to_side_jobs", '{"done": false, "reason": "It is still dry."}')
        gateway.telegram.chat("/goal Watch for rain", ADMIN, group=-46, holding="Noted")
        until(lambda: any(halt["cause"] == "same_reply" for halt in gateway.halts()), "the halt")
        assert "Pulse stopped a loop" in gateway.telegram.chat("/goal status", ADMIN, -46, holding="paused")

    def test_a_loop_is_warned_then_stopped_and_the_person_learns_why(self, gateway):
        gateway.model.scripts["Find the needle"] = fruitless("terminal")
        notice = gateway.telegram.chat("Find the needle.", ADMIN, group=-3, holding=AFRESH)

        assert_warned_then_ended(gateway.model.asked("Find the needle"))
        assert "terminal" in notice
        assert gateway.incidents()[-1]["conversation"] == "Room on telegram"

    def test_calls_that_fail_together_and_its_own_lists_are_not_stopped(self, gateway):
        together = [("terminal", {"command": f"ls /missing/{number}"}) for number in range(12)]
        listing = ("process", {"action": "list"})
        gateway.model.scripts["Survey"] = lambda step: (
            together if step == 0 else listing if step < 20 else "Surveyed."
        )
        before = gateway.incidents()
        gateway.telegram.chat("Survey the disks.", ADMIN, group=-4, holding="Surveyed")
        # Twelve failures earn the light word of fact, and no more.
        new = gateway.incidents()[len(before) :]
        assert [(incident["action"], incident["cause"]) for incident in new] == [("warn", "stalled")]

    def test_a_halt_pauses_the_goal(self, gateway):
        gateway.model.scripts["Dig for gold"] = fruitless("terminal")
        gateway.telegram.chat("/goal Dig for gold", ADMIN, group=-6, holding=AFRESH)
        assert "Pulse stopped a loop" in gateway.telegram.chat("/goal status", ADMIN, -6, holding="paused")

    def test_a_bystander_who_interrupts_a_loop_does_not_reset_it(self, gateway):
        steps = itertools.count()

        def search(_):
            if next(steps) == 3:
                gateway.telegram.say("Comb the beach for shells too.", STRANGER, group=-30)
                until(lambda: gateway.model.asked("shells"), "the bystander's turn")
            return fruitless("terminal")(0)

        gateway.model.scripts["Comb the beach"] = search
        gateway.telegram.chat("Comb the beach.", ADMIN, group=-30, holding=AFRESH)

        assert 0 < len(gateway.model.asked("shells")) < 4
        assert [(m["author"], m["text"]) for m in gateway.buffered("shells")] == [
            ("telegram:43", "Comb the beach for shells too.")
        ]

    def test_a_command_that_hermes_queued_does_not_reach_the_model(self, gateway):
        def busy(_):
            gateway.telegram.chat("/pulse pause", STRANGER, group=-31, holding="send it again")
            return "Done."

        gateway.model.scripts["Take your time"] = busy
        gateway.telegram.chat("Take your time.", LISTED, group=-31, holding="send it again")
        assert gateway.model.asked("/pulse") == []

    def test_a_silent_reply_is_not_buffered(self, gateway):
        gateway.model.scripts["Say nothing"] = lambda step: "[SILENT]"
        gateway.telegram.say("Say nothing.", ADMIN, group=-7)
        until(lambda: gateway.model.asked("Say nothing"), "the turn")
        gateway.telegram.chat("And now speak.", ADMIN, group=-7, holding="Noted")
        assert gateway.buffered("SILENT") == []

    def test_it_stops_answering_a_bot_that_only_acknowledges(self, gateway):
        def is_held_back():
            return any(incident["cause"] == "bot_loop" for incident in gateway.incidents())

        for answered in range(LOOP_LENGTH // 4):
            gateway.telegram.say("Acknowledged.", OTHER_BOT, group=-8, bot=True)
            until(lambda n=answered: len(gateway.model.asked("Acknowledged")) > n or is_held_back(), "a turn")
            if is_held_back():
                break
            until(lambda n=answered: " ".join(gateway.telegram.heard(-8)).count("Noted") > n, "its reply")

        assert is_held_back()
        gateway.telegram.chat("A person again.", ADMIN, group=-8, holding="Noted")
        assert len(gateway.model.asked("Acknowledged")) == answered
        assert "REPLY" not in " ".join(gateway.telegram.heard(-8))

    def test_anyone_may_ask_the_mood_but_only_an_owner_may_steer_it(self, gateway):
        chat = gateway.telegram.chat
        assert "I am" in chat("/mood", STRANGER)
        assert REFUSAL in chat("/pulse pause", STRANGER)
        assert REFUSAL in chat("/pulse pause", ADMIN, group=-9)
        assert "paused" in chat("/pulse pause", ADMIN)
        assert "resumed" in chat("/pulse resume", LISTED, group=-9)
        assert gateway.model.asked("/pulse") == []

    def test_a_command_and_a_message_name_the_same_place(self, gateway):
        gateway.telegram.chat("/mood", ADMIN)
        with gateway.tapped() as events:
            os.kill(gateway.children()[0], signal.SIGKILL)
            for group in (None, -19):
                gateway.telegram.chat("Good evening.", ADMIN, group, holding="Noted")
                gateway.telegram.chat("/mood", ADMIN, group, holding="I am")

        for kind in ("message", "command"):
            assert {(event["channel"], event["room"], event["private"]) for event in events(kind)} == {
                (f"telegram:{ADMIN}", None, True),
                ("telegram:-19", "telegram:-19", False),
            }

    def test_commands_sent_at_the_same_moment_keep_their_senders(self, gateway):
        senders = {-10 - number: (LISTED, STRANGER)[number % 2] for number in range(8)}
        for group, sender in senders.items():
            gateway.telegram.say("/pulse help", sender, group)
        for group, sender in senders.items():
            (answer,) = until(lambda group=group: gateway.telegram.heard(group), "an answer")
            assert (REFUSAL in answer) == (sender == STRANGER)

    def test_a_killed_pulse_is_restarted_and_no_message_is_lost(self, gateway):
        gateway.telegram.chat("Before the crash.", ADMIN, group=-20, holding="Noted")
        (child,) = gateway.children()
        os.kill(child, signal.SIGKILL)
        gateway.telegram.chat("After the crash.", ADMIN, group=-20, holding="Noted")

        assert len(until(lambda: gateway.buffered("After the crash"), "the message")) == 1
        assert len(gateway.children()) == 1


def test_one_gateway_gives_each_profile_its_workspace_and_leaves_no_orphan(tmp_path, scripted):
    with Telegram() as first, Telegram() as second:
        more = TELEGRAM.format(url=first.url) + "multiplex_profiles: true\n"
        hermes = Hermes(tmp_path, scripted, more=more, **BOT_ENVIRONMENT)
        profile, workspace = tmp_path / ".hermes/profiles/work", tmp_path / "work"
        make_home(profile, scripted, more=TELEGRAM.format(url=second.url))
        for home, token in ((tmp_path / ".hermes", "7000:unused"), (profile, "7001:unused")):
            variables = {**BOT_ENVIRONMENT, "TELEGRAM_BOT_TOKEN": token}
            (home / ".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
        in_work = (hermes.interpreter, "-m", "pulse")
        hermes.run(*in_work, "install", "hermes", "--agent", "work", "--workspace", workspace)
        hermes.run(*in_work, "mood", "set", "warmth=0.05", "--workspace", workspace)
        hermes.wait_for_pulse(WAIT_SECONDS)
        moods = hermes.set_mood("warmth=0.95"), (workspace / "mood_injection.md").read_text().strip()

        with hermes.serving(lambda: first.polls and second.polls, "hermes", "gateway", "run"):
            first.chat("At home.", ADMIN, holding="Noted")
            second.chat("At the office.", ADMIN, holding="Noted")
            assert first.chat("/mood", ADMIN, holding="I am") != second.chat("/mood", ADMIN, holding="I am")

            child, _ = hermes.children()
            os.kill(hermes.parent_of(child), signal.SIGKILL)
            until(lambda: not hermes.children(), "the resident processes to end with the gateway")

    assert scripted.asked("At home")[0].system.endswith(moods[0])
    assert scripted.asked("At the office")[0].system.endswith(moods[1])
    assert hermes.buffered("office") == []
    assert "At the office." in (workspace / "memory/heartbeat-buffer.json").read_text()


NEWER_TERMINAL = """
from tui_gateway.server import dispatch
command = {"name": "pulse", "arg": "pause"}
print(dispatch({"jsonrpc": "2.0", "id": 1, "method": "command.dispatch", "params": command}))
"""


def test_whoever_types_in_the_newer_terminal_is_the_owner(hermes):
    python = Path(shutil.which("hermes", path=hermes.env["PATH"])).resolve().with_name("python")
    done = hermes.run(python, "-c", NEWER_TERMINAL)
    assert "paused" in done.stdout + done.stderr
