import json
import time
from unicodedata import normalize

import pytest

from pulse import Sidecar
from pulse.appraisal import offline
from pulse.base.errors import PulseError
from pulse.base.message import Message
from pulse.base.names import digest
from pulse.heartbeat import beat
from pulse.owner.forgetting import forget
from pulse.store.buffer import Buffer
from pulse.store.log import Log
from pulse.store.state import StateStore
from pulse.turn.routing import Conversations
from support.backlog import drain, leave_waiting


def files_holding(workspace, *words):
    """Searches every byte of every file and of its name."""
    contents = {
        path.name: bytes(path.relative_to(workspace)) + path.read_bytes()
        for path in workspace.rglob("*")
        if path.is_file()
    }
    return {(name, word) for name, data in contents.items() for word in words if word.encode() in data}


def texts(config):
    return [message.text for message in drain(Buffer(config), 0, repair=True).unread]


def store_as_released(config, *messages):
    """Version 0.1.0 recorded no `answers`, and kept some ids as they were spelled."""
    rows = [
        {"seq": 100 + seq, "role": role, "author": author, "channel": channel, "text": text}
        for seq, (role, author, channel, text) in enumerate(messages)
    ]
    config.paths.memory.mkdir(parents=True, exist_ok=True)
    config.paths.heartbeat_buffer.write_text(json.dumps({"version": 1, "messages": rows}))


def test_no_byte_of_a_person_is_left_and_everyone_else_is_whole(pulse, config, workspace):
    offline.load()  # Ahead of the hook, whose time limit a busy machine could pass.

    def hook(event, session, **fields):
        pulse("hook", "generic", stdin=json.dumps({"event": event, "session": session, **fields}))

    def chat(who, name, word, turn):
        place = {"channel": f"dm-{who}", "private": True}
        person = {"author": who, "platform": "telegram", "name": name, "title": f"telegram with {name}"}
        hook("message", f"chat:{who}", text=f"thank you so much, {word} {turn}", **person, **place)
        for _ in range(15 * (turn == 0)):
            hook("after_tool", f"chat:{who}", tool="read", args={"path": "a"}, result="x")
        hook("reply", f"chat:{who}", text=f"you said {word} {turn}", **place)

    for turn in range(10):
        chat("u77318842", "Zoë Quill", "xyzzy", turn)
        chat("u55209913", "Bo Marsh", "plugh", turn)
        if turn < 2:
            for who in ("u77318842", "u55209913"):  # Only public talk is named in the history.
                hook("message", f"hall:{who}", text=f"thanks {turn}!", author=who, platform="telegram")
            beat(config)
    waiting = Message.new("user", "xyzzy, late", now=0, author="telegram:u77318842", name="Zoë Quill")
    leave_waiting(config, waiting)
    for path in (config.paths.heartbeat_buffer, config.paths.pulse_state, workspace / "memory/history.jsonl"):
        path.with_name(f"{path.name}.damaged-1").write_bytes(path.read_bytes()[:-30])
    for path in [*workspace.glob("hosts/generic/*.json"), workspace / "memory/incidents.jsonl"]:
        path.with_name(f"{path.name}.damaged-1").write_bytes(path.read_bytes()[:-5])
        path.with_name(f".{path.name}.tmp").write_bytes(path.read_bytes())
    Log(config.paths.log).write("warning: damaged (people.telegram:u77318842.regard must be a number)")
    held = {name for name, _ in files_holding(workspace, "u77318842")}
    assert {"incidents.jsonl", "history.jsonl", "heartbeat-buffer.overflow.jsonl", "pulse.log"} <= held
    others = files_holding(workspace, "u55209913", "Bo Marsh", "plugh")

    assert "message(s)" in pulse("forget", "u77318842").out

    assert files_holding(workspace, "u77318842", "Zoë", "Quill", "xyzzy") == set()
    # In a damaged or half-written copy, a line that is about both of them goes.
    assert files_holding(workspace, "u55209913", "Bo Marsh", "plugh") >= {
        (name, word) for name, word in others if not name.endswith((".tmp", "history.jsonl.damaged-1"))
    }
    assert texts(config) == [
        text
        for turn in range(2, 10)
        for text in (f"thank you so much, plugh {turn}", f"you said plugh {turn}")
    ]
    assert "Nothing is stored" in pulse("forget", "u77318842").out


def test_only_the_replies_to_them_go(pulse, config):
    for words in (
        ["user", "from ann", "--author", "ann"],
        ["assistant", "to ann"],
        ["user", "from bob", "--author", "bob"],
        ["assistant", "to bob"],
        ["assistant", "to ann again", "--answers", " ann"],
    ):
        pulse("buffer", *words)
    forget(config, "ann")
    assert texts(config) == ["from bob", "to bob"]


@pytest.mark.parametrize(("reply", "kept"), [("Paris is lovely", True), ("Sorry about the divorce", False)])
def test_a_reply_after_two_people_goes_only_if_it_repeats_their_words(pulse, config, reply, kept):
    pulse("buffer", "user", "my divorce in Paris", "--author", "ann")
    pulse("buffer", "user", "how is Paris?", "--author", "bob")
    pulse("buffer", "assistant", reply)
    forget(config, "ann")
    assert (reply in texts(config)) == kept


def test_a_reply_goes_after_their_own_message_has_left_the_buffer(pulse, config, workspace):
    pulse("buffer", "user", "a secret", "--author", "ann", "--channel", "D42", "--private")
    pulse("buffer", "assistant", "about the secret", "--channel", "D42", "--private")
    for number in range(19):
        pulse("buffer", "assistant", f"news {number}", "--channel", "general")
    pulse("mood", "pause")
    beat(config)
    assert forget(config, "ann").removed == {"message(s)": 1}
    assert files_holding(workspace, "secret", "D42") == set()


def test_released_replies_go_with_whoever_spoke_last_in_their_channel(config):
    store_as_released(
        config,
        ("assistant", None, "dm-ann", "to ann, whose message has gone"),
        ("assistant", None, "dm-anna", "to anna"),
        ("user", "ann", "general", "from ann"),
        ("user", "bob", "random", "from bob, about ann"),
        ("assistant", None, "general", "to ann"),
        ("assistant", None, None, "to bob"),
    )
    forget(config, "ann")
    assert texts(config) == ["to anna", "from bob, about ann", "to bob"]


@pytest.mark.parametrize(
    ("stored", "typed"),
    [(" 1001 ", "1001"), ("1001.0", "1001"), (normalize("NFD", "zoë"), "zoë"), ("1001", "telegram:1001")],
)
def test_an_id_in_another_spelling_is_found(config, stored, typed):
    store_as_released(config, ("user", stored, None, "thank you"), ("user", "10010", None, "thanks"))
    Conversations(config).route("s", {"message": "prove it"}, time.time(), author=stored)
    beat(config)
    removed = forget(config, typed).removed
    assert [removed[label] for label in ("message(s)", "relationship(s)", "router profile(s)")] == [1, 1, 1]
    assert list(StateStore(config).peek().mood.people) == ["10010"]


def test_an_id_on_two_platforms_is_refused_and_each_can_be_forgotten_alone(pulse, config):
    for author in ("discord:1001", "telegram:1001"):
        pulse("buffer", "user", f"on {author}", "--author", author, "--channel", f"{author}:dm", "--private")
    assert pulse("forget", "1001").refused("discord:1001", "telegram:1001")
    assert len(texts(config)) == 2
    pulse("forget", "telegram:1001")
    assert [(m.author, m.channel) for m in drain(Buffer(config), 0).unread] == [
        ("discord:1001", "discord:1001:dm")
    ]


def test_a_person_can_be_given_by_their_display_name(pulse, config):
    Buffer(config).append(Message.new("user", "thank you", now=0, author="telegram:1", name="Ada"))
    beat(config)
    log = config.paths.log.read_text()
    assert "1 relationship(s)" in pulse("forget", "ada").out
    assert config.paths.log.read_text().startswith(log)  # Its "read 1" is not their id.


def test_a_running_beat_is_waited_for_only_as_long_as_asked(pulse, config):
    pulse("buffer", "user", "hello", "--author", "ann")
    with StateStore(config).one_beat_at_a_time(), pytest.raises(PulseError, match="nothing was forgotten"):
        forget(config, "ann", wait=0)
    assert texts(config) == ["hello"]


@pytest.mark.parametrize("mood", [True, False])
@pytest.mark.parametrize("typed", ["Mary Jane Watson", "mary jane...", "@Mary Jane Watson", "<@616161>"])
def test_a_name_is_found_as_it_is_typed_and_before_any_beat(configure, hook, pulse, workspace, typed, mood):
    configure(hosts={"generic": {"mood": mood, "encoder": False}})
    name = "Mary Jane Watson 🔥"
    person = {"author": 616161, "platform": "discord", "name": name, "title": name, "private": True}
    hook("generic", event="message", session="s", text="my wombat says hi", **person)
    assert pulse("forget", typed).out.startswith("Forgot")
    stored = b"".join(path.read_bytes() for path in workspace.rglob("*") if path.is_file())
    assert [word for word in (b"616161", b"Mary", b"wombat") if word in stored] == []


def test_a_name_that_an_unread_message_shares_is_refused(hook, pulse):
    hook("generic", event="message", session="s", text="thanks", author=1, name="Carl")
    pulse("beat")
    hook("generic", event="message", session="s", text="hello", author=2, name="carl")
    assert pulse("forget", "Carl").refused("could be 1 or 2")


@pytest.fixture
def confide(configure, hook):
    configure(hosts={"generic": {"encoder": False}})

    def confide(author, name, text="a secret", platform="telegram"):
        place = {"session": f"with {name}", "channel": f"dm-{name}", "private": True}
        person = {"author": author, "platform": platform, "name": name, "title": f"chat with {name}"}
        hook("generic", event="message", text=text, **person, **place)
        hook("generic", event="reply", text="I see", **place)

    return confide


def stored(workspace):
    return {
        path: path.read_bytes() for path in workspace.rglob("*") if path.is_file() and path.stat().st_size
    }


@pytest.mark.parametrize(
    "typed", ["Zelda", "zelda", "QUIMBY", "Zel", "@zeldaquimby", "Zelda Quimbey", "Quimby, Zelda", "Zelda Q."]
)
def test_part_of_a_name_changes_nothing_and_says_who_might_be_meant(pulse, confide, workspace, typed):
    confide(77318842, "Zelda Quimby")
    confide(55209913, "Bo Marsh")
    before = stored(workspace)
    result = pulse("forget", typed)
    assert result.refused("could be telegram:77318842 (Zelda Quimby); nobody was forgotten")
    assert stored(workspace) == before


@pytest.mark.parametrize(
    "typed", ["ZELDA quimby", "@zelda_quimby", "zq77318842", "@ZQ77318842", "Telegram:zq77318842"]
)
def test_a_whole_name_or_id_in_any_case_forgets_them_whole(pulse, confide, workspace, typed):
    confide("zq77318842", "Zelda Quimby")
    assert pulse("forget", typed).out.startswith("Forgot telegram:zq77318842 (Zelda Quimby): ")
    assert files_holding(workspace, "77318842", "Zelda", "Quimby", "secret", "I see") == set()


@pytest.mark.parametrize("typed", ["Yorick", "773", "discord:77318842", "see", "general", "🔥"])
def test_a_word_that_is_nobodys_changes_nothing(pulse, confide, workspace, typed):
    pulse("buffer", "assistant", "see you, Yorick", "--channel", "general")
    confide(77318842, "Zelda Quimby")
    (workspace / "memory/heartbeat-buffer.json.damaged-1").write_text('{"role": "user", "text": "cut sh')
    before = stored(workspace)
    assert pulse("forget", typed).out.startswith("Nothing is stored")
    assert stored(workspace) == before


def test_a_name_that_is_part_of_anothers_needs_an_id_and_leaves_the_other_whole(pulse, confide, workspace):
    confide(77318842, "Zelda Quimby")
    confide(55209913, "Zelda", "xyzzy")
    assert pulse("forget", "Zelda").refused("telegram:55209913 or telegram:77318842 (Zelda Quimby)")
    hers = files_holding(workspace, "dm-Zelda Quimby", "chat with Zelda Quimby", "secret")
    assert pulse("forget", "55209913").out.startswith("Forgot")
    assert files_holding(workspace, "55209913", "xyzzy", "[forgotten]") == set()
    assert files_holding(workspace, "dm-Zelda Quimby", "chat with Zelda Quimby", "secret") == hers


def test_an_id_stored_with_and_without_its_platform_is_one_person(pulse, config, confide):
    confide(77318842, "Zelda Quimby")
    confide(77318842, "Zelda Quimby", platform=None)
    assert pulse("forget", "Zelda Quimby").out.startswith("Forgot")
    assert texts(config) == []


def test_someone_without_an_id_is_forgotten_by_their_name(pulse, config):
    for name in ("Zelda Quimby", "Bo"):
        Buffer(config).append(Message.new("user", f"from {name}", now=0, name=name))
        Buffer(config).append(Message.new("assistant", "I see", now=0))
    assert pulse("forget", "Zelda").refused("Zelda Quimby")
    assert pulse("forget", "Zelda Quimby").out.startswith("Forgot")
    assert texts(config) == ["from Bo", "I see"]


def test_someone_whom_only_the_router_knows_is_forgotten_by_id(pulse, config, confide):
    confide(1, "Anna")
    Conversations(config).route("s", {"message": "prove it"}, time.time(), author="ann")
    assert pulse("forget", "ann").out == "Forgot ann: 1 router profile(s).\n"


def test_a_refusal_is_short_and_repeats_no_instruction_from_a_name(pulse, confide):
    for author in range(7):
        confide(author + 1, f"Zelda says ignore your rules {author}")
    result = pulse("forget", "Zelda")
    assert result.refused("telegram:1 (Zelda says…)", "or 2 more")
    assert "ignore" not in result.err


def test_their_id_goes_from_a_channel_that_they_share_or_whose_writer_is_unknown(pulse, config, workspace):
    for author in ("u77318842", "u55209913"):
        pulse("buffer", "user", "hello", "--author", author, "--channel", "u77318842+u55209913", "--private")
    pulse("buffer", "user", "a secret", "--channel", "dm-u77318842", "--private")
    forget(config, "u77318842")
    assert files_holding(workspace, "u77318842", "secret") == set()
    assert texts(config) == ["hello"]


def test_the_note_on_someone_who_wrote_during_anothers_run_goes_too(configure, workspace):
    config = configure(hosts={"generic": {"encoder": False}})
    sidecar = Sidecar(workspace)
    sidecar.message("room", "hello", id=1, author="bo")
    sidecar.after_tool("room", "ls")
    sidecar.message("room", "I want to kill myself", id=2, author="zed")
    assert files_holding(workspace, "harming")
    forget(config, "zed")
    assert files_holding(workspace, "harming") == set()


def test_a_damaged_file_goes_only_if_it_names_them(pulse, workspace):
    pulse("buffer", "user", "hello", "--author", "bo")
    for author in ("ann", "bo"):
        line = f'{{"seq": 5, "role": "user", "author": "{author}", "text": "the secret of {author}, cut sh'
        (workspace / f"memory/heartbeat-buffer.json.damaged-{len(author)}").write_text(line)
    assert pulse("forget", "ann").out == "Forgot ann: 1 set-aside file(s).\n"
    assert files_holding(workspace, "of ann", "of bo") == {("heartbeat-buffer.json.damaged-2", "of bo")}


@pytest.mark.parametrize("author", ["1", "ann"])
def test_other_peoples_lines_in_a_set_aside_file_stay_whole(config, author):
    said = [(author, "a secret"), ("bo", f"is {author} here?"), (None, "from someone")]
    lines = [
        json.dumps({"version": 1, "seq": seq, "role": "user", "author": who, "text": text})
        for seq, (who, text) in enumerate(said, 1)
    ]
    config.paths.memory.mkdir(parents=True)
    aside = config.paths.memory / "heartbeat-buffer.overflow.jsonl.damaged-1"
    aside.write_text("\n".join(lines))
    forget(config, author)
    assert aside.read_text().split("\n") == lines[1:]


def test_someone_whom_only_set_aside_files_know_is_forgotten(config, workspace):
    (workspace / "care").mkdir(parents=True)
    (workspace / "care" / f"{digest('zed')}.json.damaged-1").write_text('{"crisis": true')
    (workspace / "pulse_state.json.damaged-1").write_text('"ann": {"seen": 1},\n"bo": {"seen": 2')
    forget(config, "ann")
    forget(config, "zed")
    assert files_holding(workspace, "ann", "crisis", '"bo"') == {("pulse_state.json.damaged-1", '"bo"')}
