"""The neutral events, through the Python API."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest

import router
from pulse import Answer, Sidecar
from pulse.store.runs import Runs

SKEPTICAL = "Show me the basis before changing more files."
_NEEDLES = itertools.count()


@pytest.fixture
def sidecar(workspace):
    return Sidecar()


@pytest.fixture
def sidecar_with(configure):
    def make(**switches):
        configure(hosts={"generic": switches})
        return Sidecar()

    return make


def search(sidecar, session="s", **options):
    """A call that differs from every other, succeeds, and finds nothing."""
    return sidecar.after_tool(
        session, "grep", {"pattern": f"needle{next(_NEEDLES)}"}, "no matches", **options
    )


def loop(sidecar, session="s", **options):
    """The answers up to a halt, or to sixty calls."""
    answers = [search(sidecar, session, **options)]
    while answers[-1].action != "halt" and len(answers) < 60:
        answers.append(search(sidecar, session, **options))
    return answers


def test_the_mood_is_there_before_the_first_beat(sidecar, pulse, config):
    before = sidecar.prompt().mood
    pulse("beat")
    assert before == config.paths.mood_injection.read_text().strip()


def test_the_mood_file_is_read_afresh_on_each_turn(sidecar, pulse, config):
    before = sidecar.message("s", "List the files.").mood
    pulse("mood", "set", "warmth=0.05")
    assert (
        before != sidecar.message("s", "Sort them.").mood == config.paths.mood_injection.read_text().strip()
    )


def test_a_plain_turn_has_no_guidance(sidecar):
    answer = sidecar.message("s", "List the files in src.")
    assert (answer.guidance, answer.routing) == ("", {})


def test_guidance_is_the_addendum_the_overlay_and_the_constraints(sidecar):
    contract = router.host({"message": SKEPTICAL})
    answer = sidecar.message("s", SKEPTICAL)
    assert contract["guidance"]["system_prompt_addendum"] in answer.guidance
    assert contract["overlay_prompt"] in answer.guidance
    assert "show basis first; name verification steps" in answer.guidance
    assert answer.routing == contract["routing"]


def test_the_closeout_lock_is_put_as_instructions(sidecar):
    guidance = sidecar.message("s", "Perfect, it works now. Thanks!").guidance
    assert "You may: summarize result" in guidance
    assert "Do not: expand scope" in guidance


@pytest.mark.parametrize(
    ("text", "tone"),
    [("you are a useless idiot", "calm, brief"), ("thank you so much, that was kind", "warmth")],
)
def test_an_insult_or_a_kindness_shows_at_once_and_moves_the_mood_only_at_the_beat(
    sidecar, pulse, text, tone
):
    mood = sidecar.prompt().mood
    answer = sidecar.message("s", text, author="ann")
    assert tone in answer.guidance
    assert answer.mood == mood
    assert [pulse("beat", "--json").json()["read"] for _ in range(2)] == [1, 0]


@pytest.fixture
def troll(sidecar, pulse):
    """Someone whose insults have cooled the relationship."""
    for number in range(12):
        sidecar.message(f"earlier {number}", f"you are a useless idiot, time {number}", author="troll")
        pulse("beat")
    return "troll"


def test_guidance_reflects_the_speaker_and_the_shared_mood_does_not(sidecar, troll):
    to_troll = sidecar.message("room", "List the files.", author=troll)
    to_other = sidecar.message("room", "List the files.", author="ann")
    assert "With this person" in to_troll.guidance
    assert to_other.guidance == ""
    assert to_troll.mood == to_other.mood


def test_distress_is_met_gently_whatever_the_mood_or_the_relationship(sidecar, pulse, troll):
    pulse("mood", "set", "snark=0.95", "warmth=0.05")
    guidance = sidecar.message("s", "my dog died today and I can't stop crying", author=troll).guidance
    assert "gently" in guidance.splitlines()[-1]
    assert "With this person" not in guidance


def test_both_sides_are_buffered_and_a_private_message_has_a_private_reply(sidecar, buffered):
    sidecar.message("dm", "hello", author="ann", channel="dm", private=True)
    sidecar.message("room", "hello all", author="bob", channel="room")
    sidecar.reply("dm", "hi, Ann", channel="dm")
    sidecar.reply("room", "hi, Bob", channel="room")
    assert [(m.role, m.author, m.channel, m.private) for m in buffered()] == [
        ("user", "ann", "dm", True),
        ("user", "bob", "room", False),
        ("assistant", None, "dm", True),
        ("assistant", None, "room", False),
    ]


def test_a_message_delivered_many_times_at_once_is_buffered_once_and_always_guided(sidecar, buffered):
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda _: sidecar.message("s", SKEPTICAL, id="1"), range(8)))
    assert len(buffered()) == 1
    assert all("basis" in answer.guidance for answer in answers)


@pytest.mark.parametrize("run", [None, "helper"])
def test_a_message_delivered_again_neither_lifts_a_halt_nor_begins_a_turn(sidecar, buffered, run):
    sidecar.message("s", "ping", id="1")
    for _ in range(10):
        sidecar.after_tool("s", "ls", result="a.py", run=run)
    sidecar.reply("s", "pong")

    sidecar.message("s", "ping", id="1")
    sidecar.reply("s", "pong")

    assert sidecar.before_tool("s", run=run).action == "halt"
    assert [m.text for m in buffered()] == ["ping", "pong"]


def test_the_same_words_said_again_are_a_new_message_and_a_repeated_reply_is_not(sidecar, buffered):
    for id in ("1", "2", None):
        sidecar.message("s", "ping", id=id)
        sidecar.reply("s", "pong")
        sidecar.reply("s", "pong")
    assert [m.text for m in buffered()] == ["ping", "pong"] * 3


@pytest.mark.parametrize("text", ["/new", " /queue@bot steer", "/plugin:review you idiot", "/帮助", "  "])
def test_a_slash_command_is_not_a_persons_words(sidecar, buffered, text):
    assert sidecar.message("s", text) == sidecar.prompt()
    assert buffered() == []


@pytest.mark.parametrize("text", ["/etc/hosts is empty", "/ is the root", "and/or"])
def test_a_path_is_not_a_slash_command(sidecar, buffered, text):
    sidecar.message("s", text)
    assert [m.text for m in buffered()] == [text]


def test_a_scheduled_turn_has_the_mood_and_a_new_run_but_is_not_buffered(sidecar, buffered):
    loop(sidecar)
    assert sidecar.message("s", SKEPTICAL, scheduled=True) == sidecar.prompt()
    sidecar.reply("s", "Nothing to report.")
    assert buffered() == []
    assert sidecar.before_tool("s") == Answer()


def test_a_loop_is_warned_then_halted_and_the_person_is_told_why(sidecar):
    first, *_, warning, halt = loop(sidecar)
    assert (first, warning.action, halt.action) == (Answer(), "warn", "halt")
    assert "nothing new" in warning.instruction
    assert "nothing new" in halt.notice
    assert halt.notice.endswith("Your next message starts afresh.")
    assert "reset" not in halt.notice
    assert sidecar.before_tool("s") == halt


@pytest.mark.parametrize("run", [None, "sub-agent"])
@pytest.mark.parametrize("text", ["Try another way.", "/retry"])
def test_the_next_message_starts_afresh(sidecar, run, text):
    steps = len(loop(sidecar, run=run))
    sidecar.message("s", text)
    assert sidecar.before_tool("s", run=run) == Answer()
    assert len(loop(sidecar, run=run)) == steps


def test_conversations_and_sub_agents_share_no_run(sidecar):
    loop(sidecar, "one", run="a")
    sidecar.message("two", "hello")
    runs = [("one", "a"), ("one", "b"), ("one", None), ("two", "a")]
    assert [sidecar.before_tool(session, run=run).action for session, run in runs] == [
        "halt",
        "go",
        "go",
        "go",
    ]


def test_a_call_reported_twice_counts_once(sidecar, config):
    for id in ("a", "b", "a", "b"):
        sidecar.before_tool("s")
        search(sidecar, id=id)
    assert Runs(config).peek("s", "generic").run.step_count == 2


def test_a_working_agent_is_never_stopped_for_length(sidecar):
    pages = (sidecar.after_tool("s", "read", {"path": f"{n}.py"}, f"def step_{n}(): ...") for n in range(600))
    assert {answer.action for answer in pages} == {"go"}


def test_the_owner_can_cap_steps(configure):
    configure(governor={"max_steps": 3})
    *_, halt = (Sidecar().after_tool("s", "read", {"path": name}, f"all about {name}") for name in "abc")
    assert "step limit" in halt.notice


def test_with_mood_off_nothing_is_buffered_or_felt(sidecar_with, config):
    sidecar = sidecar_with(mood=False)
    answer = sidecar.message("s", f"{SKEPTICAL} You useless idiot.")
    sidecar.reply("s", "Here it is.")
    assert answer.mood == ""
    assert "basis" in answer.guidance
    assert "self-respecting" not in answer.guidance
    assert not config.paths.heartbeat_buffer.exists()


def test_with_the_router_off_there_is_only_mood(sidecar_with):
    sidecar = sidecar_with(router=False)
    assert sidecar.message("s", SKEPTICAL) == sidecar.prompt() != Answer()


def test_switching_the_governor_off_lifts_its_halts(sidecar, sidecar_with):
    loop(sidecar)
    off = sidecar_with(governor="off")
    assert {answer.action for answer in (off.before_tool("s"), *loop(off))} == {"go"}


def test_a_watching_governor_only_logs_once_what_it_would_have_stopped(sidecar_with, config):
    watching = sidecar_with(governor="watch")
    assert all(answer == Answer() for answer in (*loop(watching), watching.before_tool("s")))
    assert config.paths.log.read_text().count("only watched") == 1
    assert sidecar_with(governor="on").before_tool("s") == Answer()


def test_forgetting_a_person_leaves_no_trace_of_them_or_their_words(sidecar, pulse, workspace):
    sidecar.message("dm:ann-4711", "my parrot is called Zanzibar", id="ann-4711:1", author="ann-4711")
    search(sidecar, "dm:ann-4711", id="ann-4711:2")
    sidecar.reply("dm:ann-4711", "Zanzibar is a fine name.")
    pulse("forget", "ann-4711")
    stored = "".join(f"{path}{path.read_text()}" for path in workspace.rglob("*") if path.is_file())
    assert "ann-4711" not in stored
    assert "Zanzibar" not in stored
