import pytest

from pulse import heartbeat
from pulse.appraisal.batch import Batch
from pulse.appraisal.listening import Listener
from pulse.appraisal.offline import EncoderError
from pulse.base.message import Message
from pulse.config import load_config
from pulse.heartbeat import beat, dry_run
from pulse.mood.engine import at_rest
from pulse.owner.steering import Steering
from pulse.store.buffer import Buffer
from pulse.store.state import StateStore
from support.backlog import judge_by_first_word, pile_up

NOW = 1_800_000_000


class KilledError(Exception):
    pass


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    judge_by_first_word(monkeypatch)
    monkeypatch.setattr(heartbeat, "BATCH_SIZE", 10)


def troll_among_friends(number):
    return ("troll", f"idiot {number}") if number % 2 else (f"friend {number % 3}", f"thanks {number}")


def on_reading(monkeypatch, text, act):
    judge = Batch.offline_verdict

    def verdict(batch, message):
        if message.text == text:
            monkeypatch.setattr(Batch, "offline_verdict", judge)
            act()
        return judge(batch, message)

    monkeypatch.setattr(Batch, "offline_verdict", verdict)


def fail_with(error):
    def fail(*_):
        raise error

    return fail


@pytest.mark.parametrize("message", [troll_among_friends, lambda _: ("troll", "idiot")])
def test_batches_move_the_mood_exactly_as_one_would(tmp_path, monkeypatch, message):
    outcomes = []
    for size in (10, 1_000):
        config = load_config(tmp_path / str(size))
        monkeypatch.setattr(heartbeat, "BATCH_SIZE", size)
        pile_up(config, 100, message)
        record = beat(config, now=NOW, chance=lambda: 0.0)
        assert (record.read, StateStore(config).records()[-1].number) == (100, 1)
        assert record.deltas["agreeableness"] != 0
        outcomes.append((record._replace(cursor=0), StateStore(config).peek().mood))
    assert outcomes[0] == outcomes[1]


def test_a_killed_beat_keeps_its_progress(config, monkeypatch):
    pile_up(config, 100, troll_among_friends)
    on_reading(monkeypatch, "thanks 34", fail_with(KilledError))
    with pytest.raises(KilledError):
        beat(config)
    state = StateStore(config).peek()
    assert state.mood.people["troll"].regard < 0
    assert Buffer(config).count_unread(state.cursor) == dry_run(config).read == 70
    beat(config)
    assert [record.read for record in StateStore(config).records()] == [30, 70]
    assert not list(config.paths.memory.glob("*.overflow.jsonl"))


def test_what_the_owner_sets_between_batches_is_kept(config, monkeypatch):
    pile_up(config, 100, troll_among_friends)
    on_reading(monkeypatch, "thanks 34", lambda: Steering(config, NOW).pause())
    beat(config, now=NOW)
    assert StateStore(config).peek().mood.paused
    assert sum(record.read for record in StateStore(config).records()) == 100


def test_a_model_is_called_once(config, model):
    pile_up(config, 100, troll_among_friends)
    beat(config)
    assert len(model.requests) == 1


def test_a_flood_does_not_push_out_an_early_insult(config):
    listener, mood = Listener(config, None, persist=False), at_rest(config.personality)
    listener.read([Message.new("user", "idiot", now=NOW, author="troll")], [], mood, {}, NOW)
    for batch in range(20):
        flood = [Message.new("user", f"thanks {batch}", now=NOW, author=f"user {n}") for n in range(500)]
        listener.read(flood, [], mood, {}, NOW)
    assert listener.talk.public.judged[0].verdict.is_abuse
    assert len(listener.talk.public.judged) <= 2_000


def test_without_the_encoder_a_beat_says_why_and_loses_nothing(pulse, config, monkeypatch):
    pile_up(config, 30, troll_among_friends)
    with monkeypatch.context() as broken:
        broken.setattr(Batch, "offline_verdict", fail_with(EncoderError("the encoder cannot load: no file")))
        ran = pulse("beat", "--json")
    assert (ran.code, ran.json()["read"], ran.err.count("\n")) == (1, 0, 1)
    assert "no file" in ran.err
    assert "no file" in config.paths.log.read_text()
    assert config.paths.mood_injection.exists()
    assert StateStore(config).peek().last_beat
    assert beat(config).read == 30
