"""What is said in one place stays there. A scripted appraiser reads each message's first word."""

import json
import time

import pytest

from pulse import Sidecar
from pulse.appraisal.batch import Batch
from pulse.appraisal.listening import MOST_MODEL_CALLS
from pulse.base.clock import BEAT, DAY, HOUR
from pulse.config import load_config
from pulse.doctor.full import companion
from pulse.heartbeat import beat
from pulse.mood.audiences import MAX_AUDIENCES
from pulse.mood.personality import TAGS
from pulse.owner.account import Account
from pulse.store.state import StateStore
from pulse.turn.mood_text import BESIDE_SORROW
from support.mood_life import GRIEF, INSULT, JOKE, PLAIN, THANKS, about

VERDICTS = {"grief": GRIEF, "insult": INSULT, "joke": JOKE, "thanks": THANKS, "news": about("excitement")}
DM = {"channel": "dm-ada", "private": True}
GUILD, OTHER_GUILD = {"channel": "c1", "room": "g1"}, {"channel": "c9", "room": "g2"}


class Chat:
    def __init__(self, path, clock, **settings):
        path.mkdir(exist_ok=True)
        hosts = {"generic": {"router": False, "encoder": False, "overhear": True}}
        (path / "config.json").write_text(json.dumps({"hosts": hosts, **settings}))
        self.config, self.sidecar, self.clock, self.said = load_config(path), Sidecar(path), clock, 0

    def say(self, author, word, where, **more):
        self.said += 1
        session = f"{where.get('channel')} {author}"
        return self.sidecar.message(session, f"{word} {self.said}", author=author, **where, **more).mood

    def beat(self, after=BEAT):
        self.clock[0] += after
        return beat(self.config, chance=lambda: 0.0)

    def told(self, author, where):
        return self.sidecar.prompt(author=author, **where).mood

    def feels(self, author, where):
        opening = self.told(author, where).partition("because")[0]
        return next(name for name, tag in TAGS.items() if f"are {tag.feeling}," in opening)

    @property
    def state(self):
        return StateStore(self.config).peek()

    def public(self):
        fields = json.loads(self.config.paths.pulse_state.read_text())
        for key in ("people", "audiences", "undo", "cursor", "last_record"):
            del fields[key]
        why = Account(self.config, time.time()).why(StateStore(self.config).records(), name_people=False)
        asked = [self.sidecar.command(text, owner=True, **GUILD).notice for text in ("/mood", "/pulse why")]
        return fields, self.config.paths.mood_injection.read_bytes(), why, asked, self.told("bo", GUILD)


@pytest.fixture
def clock(monkeypatch):
    now = [float(round(time.time()))]
    monkeypatch.setattr(time, "time", lambda: now[0])
    monkeypatch.setattr(Batch, "offline_verdict", lambda _, m: VERDICTS.get(m.text.split()[0], PLAIN))
    return now


@pytest.fixture
def chat(workspace, clock):
    return Chat(workspace, clock)


@pytest.mark.parametrize("word", VERDICTS)
@pytest.mark.parametrize("author", ["ada", "troll", None])
def test_private_talk_leaves_everything_public_as_an_idle_beat_would(tmp_path, clock, word, author):
    with_private, without = Chat(tmp_path / "a", clock), Chat(tmp_path / "b", clock)
    for number in range(8):
        for chat in (with_private, without):
            if number in (0, 6):
                chat.say("troll", "insult", GUILD)
                chat.say("bo", "joke", GUILD)
        with_private.say(author, word, DM)
        with_private.beat()
        without.beat(after=0)
        assert with_private.public() == without.public()


@pytest.mark.parametrize("word", VERDICTS)
def test_a_private_chat_is_as_lively_as_a_public_one(tmp_path, clock, word):
    private, public = Chat(tmp_path / "a", clock), Chat(tmp_path / "b", clock)
    for number in range(30):
        if number < 8:
            private.say("ada", word, DM)
            public.say("ada", word, GUILD)
        private.beat(after=BEAT if number < 8 else 4 * BEAT)
        public.beat(after=0)
        assert private.told("ada", DM) == public.sidecar.prompt().mood
    assert private.state.mood.people["ada"].regard == public.state.mood.people["ada"].regard


def test_a_private_mood_is_told_in_that_chat_only(chat):
    chat.say("ada", "grief", DM)
    chat.beat()
    assert "tender" in chat.say("ada", "hello", DM)
    assert "tender" in chat.sidecar.prompt("dm-ada ada").mood
    assert "tender" in chat.sidecar.command("/mood", author="ada", private=True).notice
    assert "tender" not in chat.sidecar.command("/mood", author="bo", private=True).notice
    assert chat.feels("ada", GUILD) == chat.feels("bo", DM) == "neutral"
    assert chat.feels("ada", {"channel": "group-dm", "private": True}) == "neutral"


def test_a_rooms_emotions_reach_its_other_channels_and_no_other_room(chat):
    chat.say("ada", "news", GUILD)
    chat.beat()
    assert chat.feels("bo", {"channel": "c2", "room": "g1"}) == chat.state.mood.tag == "excited"
    assert {chat.feels("ada", where) for where in (OTHER_GUILD, DM, {})} == {"neutral"}
    assert "excited" in chat.sidecar.command("/mood", **GUILD).notice
    assert "excited" not in chat.sidecar.command("/mood", **OTHER_GUILD).notice


def test_coldness_is_for_whoever_earned_it(chat):
    for _ in range(10):
        chat.say("troll", "insult", GUILD)
        chat.beat()
    assert chat.feels("troll", GUILD) == chat.state.mood.tag == "frosty"
    assert {chat.feels("noor", where) for where in (GUILD, OTHER_GUILD, DM)} == {"neutral"}
    chat.say("noor", "hello", GUILD)
    chat.beat()
    assert (chat.feels("troll", GUILD), chat.feels("noor", GUILD)) == ("guarded", "neutral")


def test_a_coldness_that_the_owner_set_is_for_everyone(chat, pulse):
    chat.say("ada", "news", DM)
    chat.beat()
    assert pulse("mood", "set", "warmth=0.1").code == 0
    assert chat.feels("noor", GUILD) == chat.feels("ada", DM) == "frosty"


@pytest.mark.parametrize("overheard", [False, True])
def test_after_grief_a_bystander_gets_neither_tenderness_nor_banter(chat, overheard):
    chat.say("ada", "grief", GUILD, overheard=overheard)
    for _ in range(6):
        chat.say("bo", "joke", GUILD)
        chat.say("cy", "joke", GUILD, overheard=True)
        chat.beat()
        assert chat.feels("bo", GUILD) == "neutral"
        assert chat.told("bo", GUILD).endswith(BESIDE_SORROW)
    assert BESIDE_SORROW not in chat.told("bo", OTHER_GUILD)
    chat.beat(after=2 * HOUR)
    assert BESIDE_SORROW not in chat.told("bo", GUILD)


def test_the_one_who_grieves_is_met_tenderly(chat):
    chat.say("ada", "grief", GUILD)
    chat.beat()
    assert chat.feels("ada", GUILD) == "tender"
    assert BESIDE_SORROW not in chat.told("ada", GUILD)


@pytest.mark.parametrize(
    ("author", "where", "tag"),
    [
        ("ada", DM, "tender"),
        (None, {"private": True}, "tender"),
        ("bo", DM, "neutral"),
        (None, DM, "neutral"),
    ],
)
def test_a_companion_shares_only_its_owners_private_talk(workspace, clock, author, where, tag):
    chat = Chat(workspace, clock, companion=True, owners=["ada"])
    chat.say(author, "grief", where)
    chat.beat()
    assert (chat.state.mood.tag, chat.feels(author, where)) == (tag, "tender")


def test_a_model_is_shown_each_chat_alone_and_only_a_few_in_one_beat(workspace, clock, model):
    chat = Chat(workspace, clock)
    chat.say("bo", "public", GUILD)
    for number in range(MOST_MODEL_CALLS + 2):
        chat.say(f"p{number}", f"secret{number}", {"channel": "dm", "private": True})
        chat.sidecar.reply(f"dm p{number}", f"secret{number} answered")
    chat.beat()
    shown = [json.loads(request["messages"][1]["content"])["chat"] for request in model.requests]
    words = [{line["text"].split()[0] for line in lines} for lines in shown]
    assert words == [{"public"}, {"secret4"}, {"secret3"}]
    assert len(chat.state.audiences) == MOST_MODEL_CALLS + 3


def test_audiences_are_bounded_and_pruned(chat):
    for number in range(MAX_AUDIENCES + 3):
        chat.say("ada", "thanks", {"channel": f"c{number}"})
    chat.beat()
    assert [place.name for place in chat.state.audiences] == [f"c{n + 3}" for n in range(MAX_AUDIENCES)]
    chat.beat(after=3 * DAY)
    assert chat.state.audiences == {}


def test_forgetting_covers_audiences(chat, pulse):
    for _ in range(2):
        chat.say("ada", "grief", DM)
        chat.say("ada", "grief", GUILD)
        chat.say("bo", "hello", GUILD)
        chat.beat()
    assert pulse("forget", "ada").code == 0
    assert "ada" not in chat.config.paths.pulse_state.read_text()
    assert [place.name for place in chat.state.audiences] == ["g1"]


def test_the_owner_sees_a_private_chats_mood_and_can_undo_it(chat, pulse):
    chat.say("ada", "grief", DM)
    chat.beat()
    line = "In private (ada): The agent is feeling tender"
    assert line in pulse("status").out
    assert line in pulse("why").out
    assert pulse("status", "--json").json()["audiences"][0]["mood_tag"] == "tender"
    assert "tender" in chat.sidecar.command("/pulse status", owner=True, private=True).notice
    assert "tender" not in chat.sidecar.command("/pulse status", owner=True, **GUILD).notice
    pulse("mood", "undo")
    assert chat.feels("ada", DM) == "neutral"


def test_buffer_takes_a_room_and_stores_nothing_where_the_mood_is_off(workspace, clock, pulse):
    chat = Chat(workspace, clock, channels={"quiet": {"mood": False}})
    assert pulse("buffer", "user", "grief", "--channel", "quiet").code == 0
    pulse("buffer", "user", "news", "--channel", "c1", "--room", "g1")
    assert chat.beat().read == 1
    assert chat.feels("bo", GUILD) == "excited"


@pytest.mark.parametrize(
    ("presence", "places", "hints"),
    [(True, [DM], 1), (True, [DM, GUILD], 0), (True, [], 0), (False, [DM], 0)],
)
def test_the_doctor_suggests_companion_if_a_status_is_shown_and_never_moves(
    workspace, clock, presence, places, hints
):
    chat = Chat(workspace, clock, presence={"via": "openclaw" if presence else "discord"})
    for where in places:
        chat.say("ada", "thanks", where)
    chat.beat()
    assert len(list(companion(chat.config))) == hints


@pytest.mark.parametrize(("also_public", "tag"), [(True, "neutral"), (False, "tender")])
def test_a_simulation_shows_private_talk_only_if_there_is_no_other(chat, pulse, also_public, tag):
    rows = [{"at": 1_772_452_800, "text": "grief", "author": "ada", **DM}]
    rows += [{"at": 1_772_452_801, "text": "hello", "author": "bo", **GUILD}] * also_public
    beats = pulse("simulate", "-", "--json", stdin="\n".join(map(json.dumps, rows))).lines()
    assert beats[-1]["tag"] == tag


def test_a_state_from_before_audiences_keeps_its_emotions_and_tells_them_to_no_room(chat):
    chat.say("ada", "grief", GUILD)
    chat.beat()
    path = chat.config.paths.pulse_state
    fields = json.loads(path.read_text())
    del fields["audiences"], fields["undo"]["audiences"], fields["people"]["ada"]["in_public"]
    path.write_text(json.dumps(fields))
    chat.beat()
    assert (chat.state.mood.tag, chat.feels("ada", GUILD)) == ("tender", "neutral")
