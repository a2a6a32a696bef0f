"""The real OpenClaw, after `pulse install openclaw`, judged by what the stand-ins were sent.

A gateway takes most of a minute to start, so the tests share one, and each talks in a chat of its own.
"""

import itertools
import json
import re
import urllib.request

import pytest

from pulse.config import load_config
from pulse.hosts.transcripts import openclaw as transcripts
from pulse.store.state import StateStore
from pulse.turn.events import AfterTool
from real_hosts.openclaw_rig import CODERS, LISTED_OWNER, OWNER, QUIET_ROOM, READER, OpenClaw
from real_hosts.rig import AFRESH, LIMIT, LIMIT_NOTE, assert_warned_then_ended, counting, lines_in
from real_hosts.stand_ins import LOOP_LENGTH, TOKENS, WAIT_SECONDS, Discord, Model, Telegram, fruitless, until

pytestmark = [pytest.mark.real_host, pytest.mark.timeout(900)]

PEOPLE = itertools.count(101)
UNUSED_CODERS = iter(CODERS)
# Left to itself, OpenClaw's command line gives a busy gateway 30 s.
PATIENTLY = ("--timeout", WAIT_SECONDS * 1000)
# Updates are sent 5 s apart, but a busy machine may be late in noting one. Unpaced, they would come in 1 s.
LEAST_GAP_SEEN = 3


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


@pytest.fixture
def coder():
    """A person whose agent is in Code Mode."""
    return next(UNUSED_CODERS)


def cell(code):
    return ("exec", {"title": "Work", "code": code})


def test_a_local_turn_needs_no_gateway(openclaw):
    mood = openclaw.set_mood("energy=0.95")
    text = f"{LIMIT} Locally."
    openclaw.model.scripts["Locally"] = lambda _: "A local answer."

    openclaw.run("openclaw", "agent", "--local", "--agent", "main", "--session-id", "one", "--message", text)

    (request,) = openclaw.model.asked("Locally")
    assert mood in request.system
    assert LIMIT_NOTE in request.turn
    assert "<name>pulse</name>" in request.system
    until(lambda: openclaw.buffered("A local answer."), "the reply to be buffered")
    assert [(m["role"], m["text"]) for m in openclaw.buffered()] == [
        ("user", text),
        ("assistant", "A local answer."),
    ]
    until(lambda: not openclaw.resident_children(), "Pulse to end with OpenClaw")


def test_a_local_run_that_loops_is_ended_and_says_why(openclaw):
    openclaw.model.scripts["Loop locally"] = fruitless("exec")
    flags = ("--local", "--agent", "main", "--session-id", "two")

    done = openclaw.run("openclaw", "agent", *flags, "--message", "Loop locally.", check=False)

    assert_warned_then_ended(openclaw.model.asked("Loop locally"))
    assert AFRESH in done.stdout + done.stderr


def test_each_turn_has_the_present_mood_and_its_own_guidance(gateway, person):
    warm = gateway.set_mood("warmth=0.95")
    gateway.telegram.chat(f"{LIMIT} First.", person)
    cold = gateway.set_mood("warmth=0.05")
    gateway.telegram.chat("List the planets.", person)

    (first,), (second,) = gateway.model.asked("First."), gateway.model.asked("planets")
    assert warm in first.system
    assert LIMIT_NOTE in first.turn
    assert LIMIT_NOTE not in first.system
    assert cold in second.system
    assert warm not in second.system + second.conversation
    assert LIMIT_NOTE not in second.conversation


@pytest.mark.parametrize("group", [None, -500], ids=["direct", "group"])
def test_both_sides_are_buffered_once_and_a_command_is_not(gateway, person, group):
    gateway.model.scripts[f"I am {person}"] = lambda _: f"Hello, {person}."
    gateway.telegram.chat("/status", person, group)
    gateway.telegram.chat(f"I am {person}.", person, group)

    until(lambda: gateway.buffered(f"Hello, {person}"), "the reply to be buffered")
    in_chat = [m for m in gateway.buffered() if m["channel"] == f"telegram:{group or person}"]
    assert [(m["role"], m["author"], m.get("answers"), m["private"], m["text"]) for m in in_chat] == [
        ("user", f"telegram:{person}", None, not group, f"I am {person}."),
        ("assistant", None, f"telegram:{person}", not group, f"Hello, {person}."),
    ]
    assert (in_chat[0]["name"], in_chat[0]["agent_names"]) == (f"User{person}", ["agent_bot", "Molty"])


def test_a_message_without_a_mention_is_overheard_and_one_with_it_is_not(gateway, person):
    gateway.telegram.say("Lovely weather today.", person, QUIET_ROOM)
    until(lambda: gateway.buffered("Lovely weather"), "the room to be overheard")
    gateway.telegram.chat("@agent_bot is the weather lovely?", person, QUIET_ROOM)
    gateway.telegram.say("Nice weather, anyway.", person, QUIET_ROOM)

    until(lambda: gateway.buffered("weather, anyway"), "the room to be overheard again")
    heard = sorted((m["text"][:4], m.get("overheard", False)) for m in gateway.buffered("weather"))
    assert heard == [("@age", False), ("Love", True), ("Nice", True)]


def test_someone_mentioned_beside_the_agent_on_discord_is_not_taken_for_it(gateway, person):
    def names_in(text, words):
        gateway.discord.say_in_guild(text, person)
        return until(lambda: gateway.buffered(words), "the message to be buffered")[0]["agent_names"]

    assert names_in("{max} shut up, leave {agent} alone", "@Max shut up") == ["Molty"]
    assert names_in("{agent} are you all right?", "all right?") == ["agent", "Molty"]


def test_an_agent_with_a_workspace_of_its_own_has_its_own_mood_and_process(gateway):
    shared = gateway.set_mood("warmth=0.05")
    gateway.poets_pulse("mood", "set", "warmth=0.95")

    gateway.telegram.chat("A verse, please.", READER)

    (request,) = gateway.model.asked("A verse")
    assert (gateway.poets_workspace / "mood_injection.md").read_text().strip() in request.system
    assert shared not in request.system
    assert gateway.buffered("A verse") == []
    assert len(gateway.resident_children()) == len(gateway.resident_children(gateway.poets_workspace)) == 1


def test_anyone_may_ask_for_the_mood_and_the_model_is_not_asked(gateway, person):
    gateway.set_mood("warmth=0.95")
    assert gateway.telegram.chat("/mood", person, -501).startswith("I ")
    assert gateway.model.asked("/mood") == []
    assert not re.search('command "/(mood|pulse)"', (gateway.home / "gateway.log").read_text()), "name taken"


def test_mood_after_a_mention_is_answered_for_the_guild(gateway, person):
    def answer_to(text, sender=person):
        earlier = len(gateway.discord.sent)
        gateway.discord.say_in_guild(text, sender)
        return until(lambda: gateway.discord.sent[earlier:], f"an answer to {text!r}")[0]

    with gateway.tapped() as events:
        gateway.kill_resident_child()
        answer_to("{agent} good evening")
        assert answer_to("{agent} /mood").startswith("I ")
        assert "owner" in answer_to("{agent} /pulse pause")
        assert "paused" in answer_to("{agent} /pulse pause", OWNER)
        assert "resumed" in answer_to("{agent} /pulse resume", OWNER)
        for group in (None, -504):
            gateway.telegram.chat("/mood", person, group)
            gateway.telegram.chat("Good evening.", person, group)
    gateway.kill_resident_child()

    assert gateway.model.asked("/mood") == []
    for kind in ("message", "command"):
        assert {(event["channel"], event.get("room"), event["private"]) for event in events(kind)} == {
            ("discord:channel:8", "discord:7", False),
            (f"telegram:{person}", None, True),
            ("telegram:-504", "telegram:-504", False),
        }


@pytest.mark.parametrize("owner", [OWNER, LISTED_OWNER], ids=["openclaw's", "pulse's"])
def test_an_owner_can_pause_the_mood_and_a_stranger_cannot(gateway, person, owner):
    def is_paused():
        return StateStore(load_config(gateway.workspace)).peek().mood.paused

    assert "owner" in gateway.telegram.chat("/pulse pause", person)
    assert not is_paused()
    gateway.telegram.chat("/pulse pause", owner)
    assert is_paused()
    gateway.telegram.chat("/pulse resume", owner)
    assert not is_paused()


def test_a_fruitless_run_is_warned_then_ended_and_the_next_message_starts_afresh(gateway, person):
    gateway.model.scripts["Find the needle"] = fruitless("exec")
    gateway.model.scripts["greet me"] = lambda step: "Done." if step else ("exec", {"command": "echo hello"})

    told = gateway.telegram.chat("Find the needle.", person)

    assert_warned_then_ended(gateway.model.asked("Find the needle"))
    assert "exec" in told
    assert AFRESH in told
    assert gateway.telegram.chat("Now greet me.", person) == "Done."
    assert "hello" in gateway.model.asked("greet me")[-1].results[0]
    assert "stopped your last run" in gateway.model.asked("greet me")[0].turn
    assert gateway.halts()[-1]["conversation"] == f"telegram with User{person}"


def test_calls_asked_for_together_are_one_attempt(gateway, person):
    searches = [fruitless("exec")(0)] * 15
    gateway.model.scripts["Search everywhere"] = lambda step: "Not there." if step else searches

    assert gateway.telegram.chat("Search everywhere.", person) == "Not there."

    results = gateway.model.asked("Search everywhere")[-1].results
    assert len(results) == 15
    assert "[Pulse]" not in "".join(results)


def test_other_peoples_messages_do_not_keep_a_loop_alive(gateway, person):
    bystander, room = next(PEOPLE), -502

    steps = itertools.count()

    def search(_):
        # OpenClaw steers each message into the run, and skips the call that the model has just asked for.
        if (step := next(steps)) % 3 == 2:
            gateway.telegram.say(f"Chatter {step}.", bystander, room)
            until(lambda: gateway.buffered(f"Chatter {step}."), "the bystander to be heard")
        return fruitless("exec")(step)

    gateway.model.scripts["Comb the beach"] = gateway.model.scripts["Chatter"] = search

    gateway.telegram.chat("Comb the beach.", person, room, holding=AFRESH)

    del gateway.model.scripts["Chatter"]
    assert gateway.buffered("Chatter")
    assert gateway.halts()[-1]["author"] == f"telegram:{person}"


@pytest.mark.parametrize(
    "code",
    ["return await exec({command: 'echo same'})", "return await read({path: 'missing.txt'}) // Try %d"],
    ids=["succeeding", "failing"],
)
def test_a_loop_in_code_mode_is_warned_then_ended(gateway, coder, code):
    words = f"Script {coder}"
    gateway.model.scripts[words] = lambda step: (
        cell(code.replace("%d", str(step))) if step < LOOP_LENGTH else "Gave up."
    )

    assert AFRESH in gateway.telegram.chat(words, coder)

    assert_warned_then_ended(gateway.model.asked(words))
    assert "telemetry" in gateway.model.asked(words)[-1].results[0], "Code Mode was not on"


def test_honest_work_in_code_mode_gets_one_light_word_at_most(gateway, coder):
    """One script repeats a call, and each of the rest finds something new in the same output."""
    many = "for (let i = 0; i < 15; i++) await exec({command: 'echo waiting'}); return 'none'"
    words = ["ant", "bee", "cat", "dog", "eel", "fox", "gnu", "hen", "ibis", "jay"]
    parse = "return (await exec({command: 'echo %s'})).aggregated.split(' ')[%d]"
    cells = [cell(many), *(cell(parse % (" ".join(words), index)) for index in range(len(words)))]
    gateway.model.scripts["Study it"] = lambda step: cells[step] if step < len(cells) else "Studied."

    assert gateway.telegram.chat("Study it.", coder) == "Studied."

    results = gateway.model.asked("Study it")[-1].results
    assert "jay" in results[-1]
    told = [result for result in results if "[Pulse]" in result]
    assert len(told) <= 1
    assert all("If that is expected, carry on" in result for result in told)


def test_two_bots_stop_acknowledging_each_other(gateway, person):
    room, halts = -503, len(gateway.halts())
    for sent in range(1, LOOP_LENGTH):
        gateway.telegram.say("Acknowledged.", person, room, bot=True)
        until(lambda n=sent: len(gateway.telegram.heard(room)) == n or gateway.halts()[halts:], "an answer")
        if gateway.halts()[halts:]:
            break

    gateway.model.scripts["A person here"] = lambda _: "Welcome."
    gateway.telegram.chat("A person here.", next(PEOPLE), room, holding="Welcome.")
    assert gateway.telegram.heard(room) == ["Noted."] * (sent - 1) + ["Welcome."]
    assert 2 < sent < 15


@pytest.mark.parametrize(
    "call",
    [("tool_call", {"id": "get_goal", "args": {}}), ("read", {})],
    ids=["wrapped", "invalid"],
)
def test_a_repeated_call_ends_the_run_whichever_hooks_it_reaches(gateway, person, call):
    gateway.model.scripts[f"Repeat {person}"] = lambda step: call if step < 10 * LOOP_LENGTH else "Gave up."

    assert AFRESH in gateway.telegram.chat(f"Repeat {person}.", person)
    assert_warned_then_ended(gateway.model.asked(f"Repeat {person}"))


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


def test_a_turn_is_warned_then_stopped_at_its_token_limit(gateway, person):
    ran, earlier = gateway.home / "turn", gateway.tokens_today()
    gateway.model.scripts["Spend freely"] = counting("exec", ran)
    with gateway.limited(max_tokens=4 * TOKENS):
        gateway.telegram.chat("Spend freely.", person, holding="token limit")
    requests = gateway.model.asked("Spend freely")
    assert (lines_in(ran), len(requests)) == (3, 4)
    assert "Finish now" in requests[-1].results[-1]
    assert gateway.tokens_today() >= earlier + 4 * TOKENS


def test_past_the_days_limit_it_answers_but_runs_no_tool_until_the_reset(gateway, person):
    ran = gateway.home / "day"
    gateway.model.scripts["One call"] = lambda step: "Said." if step else counting("exec", ran)(0)
    with gateway.limited(daily_tokens=3 * TOKENS):
        for _ in range(3):
            gateway.telegram.chat("Just talk.", next(PEOPLE))
        assert "today's token limit" in gateway.telegram.chat("One call.", person, holding="Said.")
        assert lines_in(ran) == 0
        gateway.pulse("govern", "reset", "--day")
        gateway.telegram.chat("One call.", person, holding="Said.")
    assert lines_in(ran) == 1


def test_a_sub_agent_beyond_the_limit_runs_no_tool_and_the_other_spends_the_turns_tokens(gateway, person):
    files = [gateway.home / name for name in ("north", "south")]
    spawn = [("tool_call", {"id": "sessions_spawn", "args": {"task": f"Dig {file.name}."}}) for file in files]
    gateway.model.scripts["Split up"] = lambda step: "Sent." if step else spawn
    gateway.model.scripts |= {f"[Subagent Task]\n\nDig {file.name}": counting("exec", file) for file in files}

    def causes():
        return {halt["cause"] for halt in gateway.halts() if halt["author"] == f"telegram:{person}"}

    with gateway.limited(max_sub_agents=1, max_tokens=20 * TOKENS):
        gateway.telegram.say("Split up.", person)
        until(lambda: "max_tokens" in causes(), "the turn's halt")
    assert causes() == {"max_sub_agents", "max_tokens"}
    fewer, more = sorted(map(lines_in, files))
    assert fewer == 0 < more < 18


def test_a_scheduled_turn_has_the_mood_and_a_run_of_its_own_but_is_not_buffered(gateway):
    mood = gateway.set_mood("focus=0.95")
    gateway.model.scripts["Nightly chore"] = fruitless("exec")
    flags = ("--every", "6h", "--session", "isolated", "--no-deliver", "--json", *PATIENTLY)
    job = gateway.run(
        "openclaw", "cron", "add", "--agent", "main", "--name", "chore", "--message", "Nightly chore.", *flags
    )
    halts = gateway.halts()

    gateway.run("openclaw", "cron", "run", json.loads(job.stdout)["id"], *PATIENTLY)
    until(lambda: gateway.halts() != halts, "the scheduled run to halt")

    requests = gateway.model.asked("Nightly chore")
    assert_warned_then_ended(requests)
    assert mood in requests[0].system
    assert gateway.buffered("Nightly") == []
    assert (gateway.halts()[-1]["conversation"], gateway.halts()[-1]["seen"]) == ("cron chore", False)


def test_the_operators_own_calls_are_not_a_run(gateway):
    call = urllib.request.Request(
        f"http://127.0.0.1:{gateway.port}/tools/invoke",
        data=json.dumps({"tool": "agents_list", "args": {}, "sessionKey": "agent:main:main"}).encode(),
        headers={"Authorization": "Bearer scratch", "Content-Type": "application/json"},
    )
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    halts = gateway.halts()
    for _ in range(25):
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
    assert interruption.turn.endswith("stop, don't run that")
    until(lambda: "Noted." in gateway.telegram.heard(person), "the answer to it")
    assert "Queue: followup" in gateway.telegram.chat("/status", person, holding="Queue:")


def test_a_queued_message_keeps_its_own_guidance(gateway, person):
    release = gateway.begin_slow_turn("Think slowly", person)

    gateway.telegram.say(f"{LIMIT} Queued.", person)
    until(lambda: gateway.buffered("Queued."), "the queued message to be heard")
    gateway.telegram.say("Name a colour.", person)
    release.set()

    (plain,) = until(lambda: gateway.model.asked("Name a colour"), "the last queued turn")
    assert LIMIT_NOTE in gateway.model.asked("Queued.")[0].turn
    assert LIMIT_NOTE not in plain.turn
    assert len(gateway.buffered("Queued.")) == len(gateway.buffered("Name a colour")) == 1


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


def test_the_replay_reads_the_database_of_a_running_gateway(gateway, coder):
    long_output = cell("return await exec({command: 'seq 1500'})")  # OpenClaw compresses a row this long.
    gateway.model.scripts["Count aloud"] = lambda step: long_output if step < 2 else "Counted."
    gateway.telegram.chat("Count aloud.", coder)
    database = gateway.state / "agents/coder/agent/openclaw-agent.sqlite"

    (saved,) = [chat for chat in transcripts.read(database) if chat.title.endswith(f"direct:{coder}")]

    calls = [entry.event for entry in saved.entries if isinstance(entry.event, AfterTool)]
    inner = [call for call in calls if call.args.get("command") == "seq 1500"]
    assert (len(calls), len(inner), len({call.round for call in calls})) == (4, 2, 2)
    assert inner[0].result.split() == [str(number) for number in range(1, 1501)]


def test_the_replay_counts_each_run_of_a_cron_job_once_wherever_it_is_kept(gateway):
    gateway.model.scripts["Tidy up"] = lambda step: "Tidied." if step else ("exec", {"command": "echo tidy"})
    flags = ("--every", "6h", "--session", "isolated", "--no-deliver", "--json", *PATIENTLY)
    job = gateway.run(
        "openclaw", "cron", "add", "--agent", "main", "--name", "tidy", "--message", "Tidy up.", *flags
    )
    id = json.loads(job.stdout)["id"]

    def runs():
        schedules = json.loads(gateway.pulse("govern", "replay", "--json"))["schedules"]
        return [
            (s["turns"], s["calls"])
            for s in schedules
            if "tidy" in s["conversation"] or id in s["conversation"]
        ]

    for _ in range(2):
        gateway.run("openclaw", "cron", "run", id, "--wait", *PATIENTLY)
    assert runs() == [(2, 2)]
    gateway.run("openclaw", "cron", "rm", id, *PATIENTLY)
    until(lambda: list(gateway.state.glob("agents/main/sessions/*.deleted.*")), "the runs to be archived")
    assert runs() == [(2, 2)]


@pytest.mark.parametrize(
    "script", [None, "echo garbage; exit 2", "while read line; do :; done"], ids=["gone", "broken", "hung"]
)
def test_a_turn_goes_on_without_pulse_which_hears_of_it_later(gateway, person, script):
    words = f"Carry on, {person}"
    gateway.model.scripts[words] = lambda step: "Done." if step else ("exec", {"command": "echo hello"})

    with gateway.with_interpreter(script):
        gateway.kill_resident_child()
        assert gateway.telegram.chat(words, person) == "Done."

    request = gateway.model.asked(words)[-1]
    assert "hello" in request.results[0]
    assert (gateway.workspace / "mood_injection.md").read_text().strip() not in request.system
    assert len(until(lambda: gateway.buffered(words), "Pulse to hear the message")) == 1


def test_a_killed_gateway_leaves_no_process_of_pulses(gateway, person):
    """The last test that can use the gateway."""
    gateway.telegram.chat("Goodbye.", person)
    assert gateway.resident_children()

    gateway.kill_gateway()

    until(
        lambda: not gateway.resident_children() + gateway.resident_children(gateway.poets_workspace),
        "the end",
    )


def test_openclaw_accepts_its_settings_after_an_uninstall(openclaw, tmp_path):
    elsewhere = OpenClaw(tmp_path, openclaw.model, openclaw.telegram, openclaw.discord)
    settings = elsewhere.state / "openclaw.json"
    settings.write_text(settings.read_text().replace("Hand-written", "Since edited"))

    elsewhere.pulse("uninstall", "openclaw")

    assert "pulse" not in elsewhere.run("openclaw", "config", "validate").stdout.replace(str(tmp_path), "")
    assert "// Since edited" in settings.read_text()
