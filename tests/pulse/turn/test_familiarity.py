"""What the agent is told of who is new, who is a regular and who is back, and what counts as teasing."""

import itertools
import time

import pytest

from pulse.base.clock import DAY, HOUR
from pulse.heartbeat import beat
from pulse.owner import commands
from pulse.owner.forgetting import forget
from pulse.store.people import FamiliarityStore
from pulse.turn.events import Command
from support.lived_in import prune_at

GRIEF = "my dog died this morning and I can't stop crying"


@pytest.fixture
def say(sidecar):
    """Sends a message, and returns the guidance without its heading."""
    ids = itertools.count()

    def send(text="hey", author="ann", private=False):
        session = f"dm-{author}" if private else "room"
        answer = sidecar.message(session, text, author=author, private=private, id=str(next(ids)))
        return answer.guidance.partition("\n")[2]

    return send


@pytest.fixture
def visit(say, wait):
    """Says the same on so many days running, and returns each day's guidance."""

    def daily(days, *args, **kwargs):
        told = []
        for _ in range(days):
            told.append(say(*args, **kwargs))
            wait(DAY)
        return told

    return daily


def test_a_newcomer_is_announced_once_and_not_just_after_an_install(say, wait):
    assert say(author="ann") == ""
    wait(4 * DAY)
    assert "new to you" in say(author="bob")
    assert say("are you a cat?", author="bob") == ""


def test_someone_whom_only_the_mood_knows_is_not_new(say, wait, pulse, config):
    say(author="bob")
    pulse("buffer", "user", "hello there", "--author", "ann")
    beat(config)
    wait(30 * DAY)
    assert say() == ""


def test_a_daily_visitor_is_a_regular_on_the_third_day_and_that_is_said_once(visit):
    assert visit(5) == ["", "", "This person is a regular: you have talked on 3 days.", "", ""]


def test_flattery_counts_for_one_day_and_writes_once(say, config):
    say("thank you, you are wonderful")
    document = FamiliarityStore(config.paths).document("ann")
    written = document.path.stat()
    assert not any(say(f"thank you so much, you are the best{'!' * n}") for n in range(10))
    assert document.path.stat().st_mtime_ns == written.st_mtime_ns
    assert document.read().anywhere.days == 1


def test_an_evening_that_passes_midnight_is_one_day(say, wait, config):
    wait(DAY - time.time() % DAY - HOUR)
    say()
    wait(2 * HOUR)
    say()
    assert FamiliarityStore(config.paths).visits("ann", private=False).days == 1


def test_days_of_abuse_make_no_regular(visit, config):
    assert "regular" not in "".join(visit(8, "you are worthless garbage"))
    assert FamiliarityStore(config.paths).visits("ann", private=False).days == 0


@pytest.mark.parametrize(
    ("last_words", "parting"),
    [
        (["see the second page"], ""),
        (["thanks, good night!"], " Last time you parted on good terms."),
        ([GRIEF, "thanks"], " Last time they seemed to be hurting."),
        (["you are worthless garbage"], " Last time they left after harsh words."),
        (["you are worthless garbage", "I'm sorry, I apologise"], ""),
    ],
)
def test_someone_back_after_a_month_is_announced_with_how_they_parted(say, wait, last_words, parting):
    for text in last_words:
        say(text)
    wait(30 * DAY)
    assert say() == f"This person is back after 30 days away.{parting}"
    assert say() == ""


def test_a_room_is_told_the_same_whatever_was_said_in_private(say, visit, wait):
    visit(4, private=True)
    say(GRIEF, private=True)
    wait(30 * DAY)
    assert say(author="ann") == say(author="stranger")
    assert visit(3, author="ann")[1:] == ["", "This person is a regular: you have talked on 3 days."]


def test_someone_seen_daily_in_a_room_is_not_long_away_in_private(say, visit):
    say(private=True)
    visit(15)
    assert "back after" not in say(private=True)


def test_nothing_is_kept_with_the_mood_off(sidecar_with, config):
    sidecar_with(mood=False).message("s", "hey", author="ann")
    assert FamiliarityStore(config.paths).documents() == []


def test_forgetting_a_person_forgets_their_visits(visit, config):
    visit(3)
    forget(config, "ann")
    assert FamiliarityStore(config.paths).documents() == []


def test_people_are_kept_for_over_a_year(say, config):
    store = FamiliarityStore(config.paths)
    for author in "abc":
        say(author=author)
    prune_at(config, time.time() + 365 * DAY)
    assert len(store.documents()) == 3
    prune_at(config, time.time() + 500 * DAY)
    assert store.documents() == []


@pytest.fixture
def cost(say, config):
    """Says each text with a beat after it, and returns how much regard that lost."""

    def lost(*texts):
        say("hello again")
        before = beat(config).people["ann"]
        for text in texts:
            say(text)
            after = beat(config).people["ann"]
        return round(before - after, 3)

    return lost


@pytest.mark.parametrize(
    ("days", "private", "texts", "counts"),
    [
        (7, False, ["dumbass"], False),
        (7, False, ["dumbass", "lol you dumbass"], False),
        (7, False, ["dumbass", "lol you dumbass", "fuck you"], True),
        (7, False, ["I will find you and hurt you"], True),
        (2, False, ["dumbass"], True),
        (7, True, ["dumbass"], True),
    ],
)
def test_only_a_friend_may_tease_and_only_so_far(visit, cost, days, private, texts, counts):
    visit(days, private=private)
    assert (cost(*texts) > 0) == counts


def test_someone_close_may_tease_where_no_turn_counts_days(pulse, config, wait):
    def hear(text):
        pulse("buffer", "user", text, "--author", "ann")
        return beat(config)

    for _ in range(14):
        for text in ("thank you so much", "you are wonderful", "I love you", "great work", "you're the best"):
            hear(text)
        wait(DAY)
    assert ["insult" in hear("dumbass").themes for _ in range(3)] == [False, False, True]


@pytest.mark.parametrize("private", [True, False])
def test_closeness_that_was_won_in_private_does_not_show_in_a_room(pulse, say, config, wait, private):
    for _ in range(14):
        for text in ("thank you so much", "you are wonderful", "I love you", "great work", "you're the best"):
            pulse("buffer", "user", text, "--author", "ann", "--private")
            beat(config)
        wait(DAY)
    say("dumbass", private=private)
    assert FamiliarityStore(config.paths).visits("ann", private=private).abusive != private
    assert ("insult" in beat(config).themes) != private


def test_mood_tells_only_the_asker_where_they_stand_and_a_room_nothing_private(visit, config):
    def ask(author, private):
        return commands.answer(config, Command("/mood", author, private=private))

    visit(4, private=True)
    assert "You are a regular: we have talked on 4 days." in ask("ann", private=True)
    assert "regular" not in ask("bob", private=True)
    assert ask("ann", private=False) == ask("bob", private=False)
