"""The messages that are appraised together, and the rules that hold whoever judges them."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from pulse.appraisal.crisis import is_crisis
from pulse.appraisal.offline import read_speech, take_terms
from pulse.appraisal.offline.verdicts import HOSTILE_THEMES
from pulse.appraisal.speech import Speech, own_words
from pulse.base.clock import HOUR, parse_time
from pulse.base.message import Message
from pulse.mood.state import Mood
from pulse.mood.verdict import MOST_TEASES, Appraisal, Judged, Verdict, deltas
from pulse.store.people import Visits

# Insults this close together are one run.
_RUN = HOUR

VisitsOf = Callable[[Message], Visits | None]
"""Looks up what the turns have recorded of a message's author."""


def no_visits(_: Message) -> None:
    """For chat that did not pass through this workspace."""


class Batch(NamedTuple):
    """`new` holds each distinct new user message with its weight; `recent` is the chat around them.

    `terms` and `names` are the owner's settings. Every method that judges may raise EncoderError.
    """

    mood: Mood
    new: Mapping[Message, float]
    recent: Sequence[Message]
    now: float
    terms: Mapping[str, str | None] = {}
    names: tuple[str, ...] = ()
    visits_of: VisitsOf = no_visits

    def speech(self, message: Message) -> Speech:
        return own_words(message.text, self.names + message.agent_names, overheard=message.overheard)

    def offline_verdict(self, message: Message) -> Verdict:
        return read_speech(self.speech(message), self.terms).verdict

    def appraised_offline(self, fallback: str | None = None) -> Appraisal:
        """`fallback` says why a configured model did not do it."""
        return Appraisal(self.judged({}), "offline", fallback=fallback)

    def judged(self, by_model: Mapping[Message, Verdict]) -> tuple[Judged, ...]:
        """Every new message, judged offline unless a model has judged it."""
        return tuple(self._judge(message, by_model.get(message)) for message in self.new)

    def _judge(self, message: Message, proposed: Verdict | None) -> Judged:
        speech = self.speech(message)
        # A model does not know the owner's terms.
        if proposed is None or take_terms(speech.text, self.terms)[0] != speech.text:
            verdict = self.offline_verdict(message)
        else:
            verdict = _held_to_the_rules(proposed, speech)
        if verdict.may_be_teasing and self._is_from_friend(message) and not self._goes_too_far(message):
            verdict = Verdict({})
        weight, room = self.new[message], message.room or message.channel
        return Judged(verdict, message.author, weight, message.name, message.overheard, speech.to_agent, room)

    def _is_from_friend(self, message: Message) -> bool:
        person, visits = self.mood.person(message.author), self.visits_of(message)
        if person and not message.private:
            person = person.as_seen_in_public
        if (person and person.in_disfavour(self.now)) or (visits and visits.abusive):
            return False
        return bool((visits and visits.is_friend) or (person and person.standing(self.now) == "close"))

    def _goes_too_far(self, message: Message) -> bool:
        """Whether its author's run of insults in this channel, up to and including it, is past teasing."""
        insults = 0
        for other in {*self.recent, *self.new}:
            is_theirs = (other.role, other.author, other.channel) == ("user", message.author, message.channel)
            if is_theirs and _is_shortly_before(other, message):
                insults += self.offline_verdict(other).is_abuse
            if insults > MOST_TEASES:
                return True
        return False


def _held_to_the_rules(proposed: Verdict, speech: Speech) -> Verdict:
    """Like the encoder, a model may not miss a crisis, or blame words that were not said to the agent."""
    if not speech.text:
        return Verdict({})
    is_hostile = proposed.nastiness > 0 or not HOSTILE_THEMES.isdisjoint(proposed.themes)
    in_distress = "distress" in proposed.themes
    if (in_distress and is_hostile) or (not in_distress and is_crisis(speech.text)):
        return Verdict(deltas({"distress": 1.0}, 0.0), 0, ("distress",))
    return Verdict({}) if is_hostile and not speech.to_agent else proposed


def _is_shortly_before(earlier: Message, later: Message) -> bool:
    try:
        return 0 <= parse_time(later.at) - parse_time(earlier.at) <= _RUN
    except ValueError:  # A message that was put in the buffer by hand may have no time.
        return False
