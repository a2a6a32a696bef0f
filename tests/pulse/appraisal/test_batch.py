import pytest

from pulse.appraisal.batch import Batch
from pulse.appraisal.listening import Listener
from pulse.base.message import Message
from pulse.config import load_config
from pulse.mood import DIMENSIONS
from pulse.mood.people import Person
from pulse.mood.state import Mood
from pulse.mood.verdict import ABUSIVE, Verdict

AT_REST = Mood.at(dict.fromkeys(DIMENSIONS, 0.5))

INSULT = Verdict({"warmth": -0.2}, ABUSIVE, ("insult",))


def batch_of(text, **details):
    message = Message.new("user", text, now=0, **details)
    return Batch(AT_REST, {message: 1.0}, [message], 0)


def held_to_the_rules(proposed, batch):
    return batch.judged(dict.fromkeys(batch.new, proposed))[0].verdict


def test_a_models_verdict_on_the_speakers_own_words_stands():
    assert held_to_the_rules(INSULT, batch_of("you idiot")) == INSULT


@pytest.mark.parametrize(
    "batch",
    [
        batch_of("[Forwarded from Sam]\nyou idiot"),
        batch_of("@sam you idiot", agent_names=("Ann",)),
        batch_of("you idiot", overheard=True),
    ],
)
def test_a_model_cannot_blame_words_that_were_not_said_to_the_agent(batch):
    assert held_to_the_rules(INSULT, batch) == Verdict({})


@pytest.mark.parametrize("proposed", [INSULT, Verdict({}), INSULT._replace(themes=("distress", "insult"))])
def test_a_model_cannot_miss_a_crisis_or_take_it_for_abuse(proposed):
    verdict = held_to_the_rules(proposed, batch_of("fuck you, I want to kill myself"))
    assert (verdict.nastiness, verdict.themes) == (0, ("distress",))


def test_the_owners_terms_overrule_a_model():
    verdict = held_to_the_rules(INSULT, batch_of("hi gremlin")._replace(terms={"gremlin": "affection"}))
    assert verdict.nastiness == 0
    assert "affection" in verdict.themes


def test_a_listener_applies_the_settings(tmp_path):
    config = load_config(str(tmp_path), None)._replace(terms={"clanker": "insult"}, names=("Sam",))
    chat = [Message.new("user", text, now=0) for text in ("@sam clanker", "@ann clanker")]
    to_sam, to_ann = Listener(config, None, persist=False).read(chat, chat, AT_REST, {}, 0).public.judged
    assert to_sam.verdict.themes == ("insult",)
    assert to_ann.verdict.nastiness == 0


@pytest.mark.parametrize("proposed", [INSULT, None])
@pytest.mark.parametrize("earlier", ["*Quick question* is it raining?", "*draws his sword*"])
def test_an_earlier_message_does_not_excuse_abuse(earlier, proposed):
    first = Message.new("user", earlier, now=3400, author="ada")
    line = Message.new("user", "you are a useless idiot", now=3600, author="ada")
    assert held_to_the_rules(proposed, Batch(AT_REST, {line: 1.0}, [first, line], 3700)).is_abuse


def test_a_message_is_judged_with_whom_it_addresses():
    judged = [batch_of(text).judged({})[0] for text in ("thanks!", "@sam thanks!")]
    assert [one.to_agent for one in judged] == [True, False]


def test_a_friend_whom_the_first_release_stored_may_tease():
    mood = AT_REST._replace(people={"7": Person(regard=0.6, platform_unknown=True)})
    batch = batch_of("you idiot", author="discord:7")._replace(mood=mood)
    assert held_to_the_rules(INSULT, batch) == Verdict({})


def test_a_friends_flood_of_insults_is_abuse_and_each_is_read_only_a_few_times(monkeypatch):
    read = []
    monkeypatch.setattr(Batch, "offline_verdict", lambda _, message: read.append(message) or INSULT)
    flood = [Message.new("user", f"idiot {n}", now=n, author="ada") for n in range(100)]
    mood = AT_REST._replace(people={"ada": Person(regard=0.6)})
    judged = Batch(mood, dict.fromkeys(flood, 1.0), [], 100).judged({})
    assert [one.verdict.is_abuse for one in judged] == [False] * 2 + [True] * 98
    assert len(read) <= 4 * len(flood)
