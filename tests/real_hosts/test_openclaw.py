"""The real OpenClaw, after `pulse install openclaw`, judged by what the stand-ins were sent.

A gateway takes most of a minute to start, so the tests share one, and each talks in a chat of its own.
"""

import itertools
import json
import shutil
import socket
import threading
import urllib.request

import pytest

from real_hosts.rig import AFRESH, CACHE, EVIDENCE, SKEPTICAL, Rig, assert_warned_then_ended
from real_hosts.stand_ins import LOOP_LENGTH, WAIT_SECONDS, Discord, Model, Telegram, fruitless, until

pytestmark = [pytest.mark.real_host, pytest.mark.timeout(900)]

SETTINGS = """\
// Hand-written JSON5, and to be kept.
{
  update: { checkOnStart: false },
  telemetry: { enabled: false },
  discovery: { mdns: { mode: 'off' } },
  browser: { enabled: false },
  logging: { file: '%(state)s/openclaw.log' },
  gateway: { mode: 'local', bind: 'loopback', port: %(port)d, auth: { mode: 'token', token: 'scratch' } },
  models: {
    mode: 'replace',
    catalogRefresh: { enabled: false },
    providers: {
      scripted: {
        baseUrl: '%(model)s/v1', apiKey: 'unused', api: 'openai-completions',
        models: [{ id: 'm1', name: 'm1', contextWindow: 200000, maxTokens: 1024 }],
      },
    },
  },
  agents: {
    defaults: {
      workspace: '%(state)s/workspace', skipBootstrap: true,
      model: { primary: 'scripted/m1' }, heartbeat: { every: '0m' },
    },
  },
  session: { dmScope: 'per-channel-peer' },
  plugins: {
    allow: ['telegram', 'discord'], // nothing else, for a quick start
    slots: { memory: 'none' },
  },
  channels: {
    telegram: {
      botToken: '7000:unused', apiRoot: '%(telegram)s', dmPolicy: 'open', allowFrom: ['*'],
      groupPolicy: 'open', groups: { '*': { requireMention: false } },
      streaming: { mode: 'off' }, // or a slow turn posts a draft before its answer
    },
    discord: { token: 'MTAwMDAwMDAwMDAwMDAwMDAx.unused.unused' },
  },
}
"""
PULSE_SETTINGS = {"presence": {"via": "openclaw"}, "hosts": {"openclaw": {"queue_mode": True}}}
PEOPLE = itertools.count(101)
# Left to itself, OpenClaw's command line gives a busy gateway 30 s.
PATIENTLY = ("--timeout", WAIT_SECONDS * 1000)
# Updates are sent 5 s apart, but a busy machine may be late in noting one. Unpaced, they would come in 1 s.
LEAST_GAP_SEEN = 3


class OpenClaw(Rig):
    def __init__(self, home, model, telegram, discord):
        switches = ("OPENCLAW_NO_AUTO_UPDATE", "OPENCLAW_DISABLE_BONJOUR", "OPENCLAW_NO_RESPAWN")
        super().__init__(
            home, PULSE_SETTINGS, DISCORD_API_URL=f"{discord.url}/api/v10", **dict.fromkeys(switches, "1")
        )
        self.model, self.telegram, self.discord = model, telegram, discord
        self.state = home / ".openclaw"
        shutil.copytree(CACHE / "discord", self.state, symlinks=True)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        blanks = {"state": self.state, "port": self.port, "model": model.url, "telegram": telegram.url}
        (self.state / "openclaw.json").write_text(SETTINGS % blanks)
        self.install("openclaw", self.state / "extensions/pulse")

    def begin_slow_turn(self, words, person):
        """Under the user's own choice of `followup`. The turn lasts until the returned event is set."""
        self.telegram.chat("/queue followup", person)
        release = threading.Event()
        self.model.scripts[words] = lambda _: release.wait(WAIT_SECONDS) and "At last."
        self.telegram.say(words, person)
        until(lambda: self.model.asked(words), "the slow turn to begin")
        return release


@pytest.fixture(scope="module")
def openclaw(tmp_path_factory):
    with Model() as model, Telegram() as telegram, Discord() as discord:
        yield OpenClaw(tmp_path_factory.mktemp("openclaw"), model, telegram, discord)


@pytest.fixture(scope="module")
def gateway(openclaw):
    with openclaw.serving(lambda: openclaw.discord.logins, "openclaw", "gateway", "run"):
        yield openclaw


@pytest.fixture
def person():
    return next(PEOPLE)


def test_a_local_turn_needs_no_gateway(openclaw):
    mood = openclaw.set_mood("energy=0.95")
    text = f"{SKEPTICAL} Locally."
    openclaw.model.scripts["Locally"] = lambda _: "A local answer."

    openclaw.run("openclaw", "agent", "--local", "--agent", "main", "--session-id", "one", "--message", text)

    (request,) = openclaw.model.asked("Locally")
    assert mood in request.system
    assert EVIDENCE in request.turn
    assert "<name>pulse</name>" in request.system
    until(lambda: openclaw.buffered("A local answer."), "the reply to be buffered")
    assert [(m["role"], m["text"]) for m in openclaw.buffered()] == [
        ("user", text),
        ("assistant", "A local answer."),
    ]


def test_a_local_run_that_loops_is_ended_and_says_why(openclaw):
    openclaw.model.scripts["Loop locally"] = fruitless("exec")
    flags = ("--local", "--agent", "main", "--session-id", "two")

    done = openclaw.run("openclaw", "agent", *flags, "--message", "Loop locally.", check=False)

    assert_warned_then_ended(openclaw.model.asked("Loop locally"))
    assert AFRESH in done.stdout + done.stderr


def test_each_turn_has_the_present_mood_and_its_own_guidance(gateway, person):
    warm = gateway.set_mood("warmth=0.95")
    gateway.telegram.chat(f"{SKEPTICAL} First.", person)
    cold = gateway.set_mood("warmth=0.05")
    gateway.telegram.chat("List the planets.", person)

    (first,), (second,) = gateway.model.asked("First."), gateway.model.asked("planets")
    assert warm in first.system
    assert EVIDENCE in first.turn
    assert EVIDENCE not in first.system
    assert cold in second.system
    assert warm not in second.system + second.conversation
    assert EVIDENCE not in second.conversation


@pytest.mark.parametrize("group", [None, -500], ids=["direct", "group"])
def test_both_sides_are_buffered_once_and_a_command_is_not(gateway, person, group):
    gateway.model.scripts[f"I am {person}"] = lambda _: f"Hello, {person}."
    gateway.telegram.chat("/status", person, group)
    gateway.telegram.chat(f"I am {person}.", person, group)

    until(lambda: gateway.buffered(f"Hello, {person}"), "the reply to be buffered")
    in_chat = [m for m in gateway.buffered() if m["channel"] == f"telegram:{group or person}"]
    assert [(m["role"], m["author"], m["private"], m["text"]) for m in in_chat] == [
        ("user", str(person), not group, f"I am {person}."),
        ("assistant", None, not group, f"Hello, {person}."),
    ]


def test_a_fruitless_run_is_warned_then_ended_and_the_next_message_starts_afresh(gateway, person):
    gateway.model.scripts["Find the needle"] = fruitless("exec")
    gateway.model.scripts["greet me"] = lambda step: "Done." if step else ("exec", {"command": "echo hello"})

    told = gateway.telegram.chat("Find the needle.", person)

    assert_warned_then_ended(gateway.model.asked("Find the needle"))
    assert "nothing new" in told
    assert AFRESH in told
    assert gateway.telegram.chat("Now greet me.", person) == "Done."
    assert "hello" in gateway.model.asked("greet me")[-1].results[0]


@pytest.mark.parametrize(
    "call",
    [("tool_call", {"id": "agents_list", "args": {}}), ("read", {})],
    ids=["wrapped", "invalid"],
)
def test_a_repeated_call_ends_the_run_whichever_hooks_it_reaches(gateway, person, call):
    gateway.model.scripts[f"Repeat {person}"] = lambda step: call if step < 10 * LOOP_LENGTH else "Gave up."

    assert AFRESH in gateway.telegram.chat(f"Repeat {person}.", person)
    assert len(gateway.model.asked(f"Repeat {person}")) >= 3, "a call was counted twice"


@pytest.mark.parametrize("obeys", [True, False], ids=["obedient", "defiant"])
def test_a_sub_agent_is_stopped_alone_and_its_parent_hears_of_it(gateway, person, obeys):
    task = f"Search haystack {person}."

    def search(step):
        # Or word of its end could be steered into the turn that started it.
        until(lambda: gateway.telegram.heard(person), "the parent to answer")
        is_halted = step and "is halted" in gateway.model.asked(task)[-1].results[-1]
        return "I had to stop." if obeys and is_halted else fruitless("exec")(step)

    spawn = ("tool_call", {"id": "sessions_spawn", "args": {"task": task}})
    gateway.model.scripts[f"Delegate {person}"] = lambda step: "Delegated." if step else spawn
    gateway.model.scripts[f"[Subagent Task]\n\n{task}"] = search

    assert gateway.telegram.chat(f"Delegate {person}.", person) == "Delegated."

    def parent_knows():
        return any(
            f"Delegate {person}" in request.conversation
            and ("I had to stop." if obeys else "will not report back")
            in request.conversation + request.system
            for request in gateway.model.requests
        )

    until(parent_knows, "word of the sub-agent's end")
    assert_warned_then_ended(gateway.model.asked(f"[Subagent Task]\n\n{task}"))
    assert gateway.buffered("haystack") == gateway.buffered("I had to stop") == []


def test_a_scheduled_turn_has_the_mood_and_a_run_of_its_own_but_is_not_buffered(gateway):
    mood = gateway.set_mood("focus=0.95")
    gateway.model.scripts["Nightly chore"] = fruitless("exec")
    flags = ("--every", "6h", "--session", "isolated", "--no-deliver", "--json", *PATIENTLY)
    job = gateway.run("openclaw", "cron", "add", "--name", "chore", "--message", "Nightly chore.", *flags)
    halts = gateway.halts()

    gateway.run("openclaw", "cron", "run", json.loads(job.stdout)["id"], *PATIENTLY)
    until(lambda: gateway.halts() > halts, "the scheduled run to halt")

    requests = gateway.model.asked("Nightly chore")
    assert_warned_then_ended(requests)
    assert mood in requests[0].system
    assert gateway.buffered("Nightly") == []


def test_the_operators_own_calls_are_not_a_run(gateway):
    call = urllib.request.Request(
        f"http://127.0.0.1:{gateway.port}/tools/invoke",
        data=json.dumps({"tool": "agents_list", "args": {}}).encode(),
        headers={"Authorization": "Bearer scratch", "Content-Type": "application/json"},
    )
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    halts = gateway.halts()
    for _ in range(8):
        with direct.open(call, timeout=WAIT_SECONDS) as answer:
            assert json.load(answer)["ok"]
    assert gateway.halts() == halts


def test_stop_interrupts_a_run_and_the_users_own_queue_mode_comes_back(gateway, person):
    release = gateway.begin_slow_turn("Take your time", person)

    gateway.telegram.say("stop, don't run that", person)

    (interruption,) = until(
        lambda: gateway.model.asked("don't run that"), "the interruption", WAIT_SECONDS / 2
    )
    release.set()
    assert "Stop the current action" in interruption.turn
    until(lambda: "Noted." in gateway.telegram.heard(person), "the answer to it")
    assert "Queue: followup" in gateway.telegram.chat("/status", person, holding="Queue:")


def test_a_queued_message_keeps_its_own_guidance(gateway, person):
    release = gateway.begin_slow_turn("Think slowly", person)

    gateway.telegram.say("My dog died today.", person)
    until(lambda: gateway.buffered("My dog died"), "the queued message to be heard")
    gateway.telegram.say("Name a colour.", person)
    release.set()

    (plain,) = until(lambda: gateway.model.asked("Name a colour"), "the last queued turn")
    assert "gently" in gateway.model.asked("My dog died")[0].turn
    assert "gently" not in plain.turn
    assert len(gateway.buffered("My dog died")) == len(gateway.buffered("Name a colour")) == 1


def test_presence_follows_the_mood_on_openclaws_own_connection(gateway):
    def shown(status):
        text = json.loads((gateway.workspace / "pulse_state.json").read_text())["last_status"]
        latest = gateway.discord.presences[-1:]
        return [(p["status"], [a["state"] for a in p["activities"]]) for p in latest] == [(status, [text])]

    gateway.set_mood("warmth=0.05")
    until(lambda: shown("dnd"), "a cold presence")
    logins = gateway.discord.logins  # A slow start can cost OpenClaw a login of its own.
    gateway.set_mood("warmth=0.65", "energy=0.05")
    until(lambda: shown("idle"), "a tired presence")

    assert (gateway.discord.logins, gateway.discord.connections) == (logins, 1)
    ours = [presence["at"] for presence in gateway.discord.presences if presence["activities"]]
    assert all(later - earlier >= LEAST_GAP_SEEN for earlier, later in itertools.pairwise(ours))


@pytest.mark.parametrize(
    "script", [None, "echo garbage; exit 2", "exec sleep 600"], ids=["gone", "broken", "hung"]
)
def test_a_turn_and_its_tools_go_on_without_pulse(gateway, person, script):
    words = f"Carry on, {person}"
    gateway.model.scripts[words] = lambda step: "Done." if step else ("exec", {"command": "echo hello"})

    with gateway.with_interpreter(script):
        assert gateway.telegram.chat(words, person) == "Done."

    request = gateway.model.asked(words)[-1]
    assert "hello" in request.results[0]
    assert "Your mood" not in request.system
    gateway.telegram.chat(f"Are you back, {person}?", person)
    until(lambda: gateway.buffered(f"back, {person}"), "Pulse to hear messages again")


def test_an_answer_is_not_lost_while_openclaw_stalls_past_the_time_limit(openclaw):
    plugin = openclaw.state / "extensions/pulse"
    script = f"""
        import {{ Sidecar }} from "{(plugin / "sidecar.js").as_uri()}";
        const {{ command }} = {(plugin / "pulse.json").read_text()};
        const answer = new Sidecar(command, console).ask({{ event: "prompt" }});
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 6000);
        console.log((await answer).mood);
    """
    assert "Your mood" in openclaw.run("node", "--input-type=module", "--eval", script).stdout


def test_openclaw_accepts_its_settings_after_an_uninstall(openclaw, tmp_path):
    elsewhere = OpenClaw(tmp_path, openclaw.model, openclaw.telegram, openclaw.discord)
    settings = elsewhere.state / "openclaw.json"
    settings.write_text(settings.read_text().replace("Hand-written", "Since edited"))

    elsewhere.pulse("uninstall", "openclaw")

    assert "pulse" not in elsewhere.run("openclaw", "config", "validate").stdout.replace(str(tmp_path), "")
    assert "// Since edited" in settings.read_text()
