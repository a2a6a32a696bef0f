"""What the mood is like to live with, through `pulse simulate`."""

import functools
import itertools
import json
import random

import pytest

from pulse.appraisal import offline
from pulse.mood import DEFAULTS
from support.model_server import completion

SEEDS = range(3)
START = 1_800_000_000
INSULTS = [
    f"{opening} {adjective} {noun}"
    for opening in ("you are a", "shut up you", "go away you", "nobody wants you, you")
    for adjective in ("useless", "stupid", "pathetic", "worthless", "brainless")
    for noun in ("idiot", "moron", "piece of garbage", "excuse for a bot", "loser")
]
COMPLIMENTS = [
    f"{opening} you are {degree} {adjective}{ending}"
    for opening in ("wow,", "honestly", "thank you,", "I love you,", "haha")
    for degree in ("so", "really", "truly", "absolutely", "just")
    for adjective in ("amazing", "brilliant", "wonderful", "awesome", "fantastic")
    for ending in ("!", ", friend", " today", " at this")
]
MILD = ["thanks, that helped", "nice, thank you", "have a nice day", "cheers, appreciate it", "good job"]
SMALL_TALK = ["what time is the meeting?", "can you summarise this thread", "I pushed the branch", "lunch?"]
OTHER = ["lol that is hilarious", "I had a rough day", "that answer was wrong", "I got the job!!", "so tired"]


@pytest.fixture(autouse=True, scope="module")
def each_text_scored_once():
    """These chats repeat a few hundred lines many thousands of times."""
    encoder = offline.load()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encoder, "score", functools.cache(encoder.score))
        yield


@pytest.fixture
def live(pulse, tmp_path):
    """Replays (minute, author, text) and returns the beats."""

    def run(chat, seed, *flags):
        lines = (
            {"at": START + 60 * at, "role": "user", "author": who, "text": text} for at, who, text in chat
        )
        log = tmp_path / "chat.jsonl"
        log.write_text("".join(json.dumps(line) + "\n" for line in lines))
        return pulse("simulate", log, "--seed", seed, "--json", *flags).lines()

    return run


def friendly_hour(seed, count, lines):
    pick = random.Random(seed).choice
    return [(n * 59.5 / (count - 1), f"friend{n % 5}", pick(lines)) for n in range(count)]


def assert_the_room_holds(with_troll, without):
    for name in ("warmth", "agreeableness"):
        for trolled, calm in zip(with_troll[2:], without[2:], strict=True):
            assert trolled["dims"][name] == pytest.approx(calm["dims"][name], abs=0.10)
    assert with_troll[-1]["people"]["troll"] < -0.3
    assert all(regard >= 0 for beat in with_troll for who, regard in beat["people"].items() if who != "troll")


TROLLING = [(n * 0.6, "troll", text) for n, text in enumerate(INSULTS)]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("count", [10, 50, 100])
@pytest.mark.parametrize("lines", [MILD + SMALL_TALK, MILD, COMPLIMENTS], ids=["mixed", "mild", "gushing"])
def test_one_troll_does_not_sour_a_friendly_room(live, seed, count, lines):
    hour = friendly_hour(seed, count, lines)
    assert_the_room_holds(live(hour + TROLLING, seed), live(hour, seed))


@pytest.mark.parametrize("per_message", [True, False], ids=["a verdict each", "one shared verdict"])
def test_one_troll_does_not_sour_a_friendly_room_through_a_model(live, model, per_message):
    def judge(text):
        size, nastiness = (-0.25, 5) if text in INSULTS else (0.05, 0)
        return {"deltas": {"warmth": size, "agreeableness": size}, "nastiness": nastiness}

    def reply(handler):
        new = [m for m in json.loads(handler.body["messages"][-1]["content"])["chat"] if m["is"] == "new"]
        verdicts = [{"id": m["id"], **judge(m["text"])} for m in new]
        worst = judge(max(new, key=lambda m: m["text"] in INSULTS)["text"])
        completion({"messages": verdicts} if per_message else worst)(handler)

    model.script(reply)
    hour = friendly_hour(0, 30, MILD)
    with_troll = live(hour + TROLLING, 0, "--model")
    assert {beat["appraiser"] for beat in with_troll} == {"model"}
    assert_the_room_holds(with_troll, live(hour, 0, "--model"))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("every", [1, 10])
def test_one_to_one_an_hour_of_insults_hurts_and_a_quiet_day_heals(live, seed, every):
    beats = live([*TROLLING[::every], (25 * 60 - 1, "troll", "lunch?")], seed)
    assert beats[11]["dims"]["agreeableness"] <= 0.65 - 0.15
    assert beats[-1]["dims"] == pytest.approx(DEFAULTS, abs=0.02)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("minutes", [5, 30])
def test_a_day_of_mild_kindness_adds_up(live, seed, minutes):
    pick = random.Random(seed).choice
    beats = live([(at, "friend", pick(MILD)) for at in range(0, 24 * 60, minutes)], seed)
    assert beats[-1]["dims"]["warmth"] >= 0.65 + 0.05


@pytest.mark.parametrize("minutes", [0.1, 1, 5])
@pytest.mark.parametrize("authors", [1, 5])
def test_flattery_cannot_pin_the_mood(live, minutes, authors):
    beats = live([(n * minutes, f"fan{n % authors}", text) for n, text in enumerate(COMPLIMENTS)], 0)
    assert sum(beat["read"] for beat in beats) == 500
    assert 0.75 < max(value for beat in beats for value in beat["dims"].values()) <= 0.92


@pytest.mark.parametrize("authors", [1, 8])
def test_a_fortnight_of_mixed_chat_neither_sticks_nor_churns_the_prompt(live, authors):
    rng = random.Random(authors)
    kinds, weights = [SMALL_TALK, MILD, OTHER, COMPLIMENTS, INSULTS], [55, 15, 15, 7, 8]
    minutes = sorted(day * 1440 + rng.uniform(0, 16 * 60) for day in range(14) for _ in range(150))
    beats = live(
        [(at, f"p{rng.randrange(authors)}", rng.choice(*rng.choices(kinds, weights))) for at in minutes], 0
    )
    assert all(0.08 < value < 0.92 for beat in beats for value in beat["dims"].values())
    changes = sum(a["injection"] != b["injection"] for a, b in itertools.pairwise(beats))
    assert 0 < changes <= len(beats) / 10
