"""The same public talk gives the same public mood, whatever its speakers say in private."""

import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from pulse.base.clock import BEAT, DAY, HOUR
from pulse.base.message import Place
from pulse.mood import people
from pulse.mood.audiences import MAX_AUDIENCES, Talk, advance, mood_in
from pulse.mood.engine import at_rest
from pulse.mood.personality import load_preset
from pulse.mood.state import State
from pulse.mood.verdict import Appraisal, Judged
from pulse.store.state import dump_state, parse_state
from support.mood_life import GRIEF, INSULT, JOKE, PLAIN, THANKS

PERSONALITY = load_preset("balanced")
AUTHORS = ("ada", "bo", "cy")
SAID = st.dictionaries(st.sampled_from(AUTHORS), st.sampled_from([GRIEF, INSULT, JOKE, PLAIN, THANKS]))
WAITS = st.sampled_from([BEAT, BEAT, BEAT, 2 * HOUR, DAY, -HOUR])
# Each beat: the time since the one before, what is said in public, and what is said in private.
BEATS = st.lists(st.tuples(WAITS, SAID, SAID), max_size=25)


def live(beats):
    """The state and the record after each beat. The state is stored and read back, as between real beats."""
    state, now = State(at_rest(PERSONALITY)), 1e9
    for wait, public, private in beats:
        now += wait
        talk = Talk(
            Appraisal(tuple(Judged(verdict, author) for author, verdict in public.items())),
            {Place("dm", True, who): Appraisal((Judged(verdict, who),)) for who, verdict in private.items()},
        )
        state, record = advance(state, talk, PERSONALITY, now, 0.5)
        state = parse_state(json.loads(json.dumps(dump_state(state, {}))))
        yield state, record


def in_public(state, record):
    met = [mood_in(Place(), state.mood, state.audiences, PERSONALITY, who).mood for who in (*AUTHORS, None)]
    moods = [mood._replace(people={}) for mood in (state.mood, *met)]
    return moods, record._replace(outcome="", private_chats=0)


def assert_private_talk_moves_nothing_public(beats):
    without_private = [(wait, public, {}) for wait, public, _ in beats]
    for one, other in zip(live(beats), live(without_private), strict=True):
        assert in_public(*one) == in_public(*other)


@given(BEATS)
@example([(BEAT, {}, {"ada": INSULT})] * 6 + [(BEAT, {"ada": JOKE, "bo": THANKS}, {})] * 2)
@example([(BEAT, {}, {"ada": THANKS})] * 9 + [(BEAT, {"ada": THANKS}, {})])
def test_private_talk_moves_nothing_public(beats):
    assert_private_talk_moves_nothing_public(beats)


@given(st.lists(st.tuples(WAITS, SAID.filter(lambda said: len(said) <= 2), SAID), max_size=12))
def test_private_talk_decides_nothing_about_whom_the_public_mood_forgets(beats):
    """There is room for two people, and for all who speak in one beat."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(people, "MAX_PEOPLE", 2)
        assert_private_talk_moves_nothing_public(beats)


def test_a_relationship_grows_from_both_kinds_of_talk():
    thanks = {"ada": THANKS}
    *_, (state, _) = live([(DAY, {}, thanks), (DAY, thanks, {})])
    ada = state.mood.people["ada"]
    assert ada.regard > ada.as_seen_in_public.regard > 0


def test_those_met_only_in_private_are_bounded_too(monkeypatch):
    monkeypatch.setattr(people, "MAX_PEOPLE", 2)
    *_, (state, _) = live([(BEAT, {}, {author: THANKS}) for author in ("ada", "bo", "ada", "cy")])
    assert set(state.mood.people) == {"ada", "cy"}


def test_a_crowd_of_private_chats_does_not_push_out_a_room():
    crowd = {f"user {n}": THANKS for n in range(MAX_AUDIENCES + 3)}
    beats = [(BEAT, {"ada": GRIEF}, {}), (BEAT, {}, crowd)]
    assert_private_talk_moves_nothing_public(beats)
    *_, (state, _) = live(beats)
    assert [place.author for place in state.audiences] == [None, *list(crowd)[3:]]
