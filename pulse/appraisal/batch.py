"""The messages that are appraised together, and the rules that hold whoever judges them."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from pulse.appraisal.crisis import is_crisis
from pulse.appraisal.offline import NO_TERMS, Terms, read, take_terms
from pulse.appraisal.offline.verdicts import HOSTILE_THEMES
from pulse.appraisal.speech import Speech, own_words
from pulse.base.clock import HOUR, parse_time
from pulse.base.message import Message
from pulse.mood.state import Mood
from pulse.mood.verdict import MOST_TEASES, Appraisal, Judged, Verdict, deltas

if TYPE_CHECKING:
    from pulse.store.people import Visits

# Insults this close together are one run.
_RUN = HOUR


class Batch(NamedTuple):
    """`new` holds each distinct new user message with its weight; `recent` is the chat around them.

    `terms` and `names` are the owner's settings, which `Appraiser` fills in.
    `visits_of` looks up what the turns have recorded of a message's author.
    """

    mood: Mood
    new: Mapping[Message, float]
    recent: Sequence[Message]
    now: float
    terms: Terms = NO_TERMS
    names: tuple[str, ...] = ()
    visits_of: Callable[[Message], "Visits | None"] = lambda _: None

    def speech(self, message: Message) -> Speech:
        """The author's own words. An overheard message is not to the agent."""
        text, to_agent = own_words(message.text, self.names + message.agent_names)
        return Speech(text, to_agent and not message.overheard)

    def offline_verdict(self, message: Message) -> Verdict:
        """Raises EncoderError."""
        names = self.names + message.agent_names
        return read(message.text, terms=self.terms, names=names, overheard=message.overheard).verdict

    def appraised_offline(self, fallback: str | None = None) -> Appraisal:
        """`fallback` says why a configured model did not do it. Raises EncoderError."""
        return Appraisal(self.judged({}), "offline", fallback=fallback)

    def judged(self, verdicts: Mapping[Message, Verdict]) -> tuple[Judged, ...]:
        """Every new message judged: by a model's `verdicts`, or else offline. Raises EncoderError."""
        return tuple(
            Judged(
                self._unless_teasing(message, self._verdict(message, verdicts.get(message))),
                message.author,
                weight,
                message.name,
                message.overheard,
                self.speech(message).to_agent,
                message.room or message.channel,
            )
            for message, weight in self.new.items()
        )

    def _unless_teasing(self, message: Message, verdict: Verdict) -> Verdict:
        """A friend's teasing does not count as abuse."""
        if verdict.may_be_teasing and self._is_from_friend(message):
            run = sum(self.offline_verdict(other).is_abuse for other in self._leading_to(message, _RUN))
            return Verdict({}) if run <= MOST_TEASES else verdict
        return verdict

    def _leading_to(self, message: Message, seconds: float) -> set[Message]:
        """What its author said in the same channel, from so long before the message up to the message."""
        return {
            other
            for other in (*self.recent, *self.new)
            if (other.role, other.author, other.channel) == ("user", message.author, message.channel)
            and _is_shortly_before(other, message, seconds)
        }

    def _is_from_friend(self, message: Message) -> bool:
        person, visits = self.mood.people.get(message.author or ""), self.visits_of(message)
        if person and not message.private:
            person = person.as_seen_in_public
        if (person and person.in_disfavour(self.now)) or (visits and visits.abusive):
            return False
        return bool((visits and visits.is_friend) or (person and person.standing(self.now) == "close"))

    def _verdict(self, message: Message, proposed: Verdict | None) -> Verdict:
        """A model's verdict is held to the rules that the encoder's obeys."""
        if proposed is None:
            return self.offline_verdict(message)
        speech = self.speech(message)
        if not speech.text:
            return Verdict({})
        if take_terms(speech.text, self.terms)[0] != speech.text:
            return self.offline_verdict(message)  # The model does not know the owner's terms.
        is_hostile = proposed.nastiness > 0 or not HOSTILE_THEMES.isdisjoint(proposed.themes)
        in_distress = "distress" in proposed.themes
        if (in_distress and is_hostile) or (not in_distress and is_crisis(speech.text)):
            return Verdict(deltas({"distress": 1.0}, 0.0), 0, ("distress",))
        if is_hostile and not speech.to_agent:
            return Verdict({})
        return proposed


def _is_shortly_before(earlier: Message, later: Message, seconds: float) -> bool:
    try:
        return 0 <= parse_time(later.at) - parse_time(earlier.at) <= seconds
    except ValueError:  # A message that was put in the buffer by hand may have no time.
        return False
