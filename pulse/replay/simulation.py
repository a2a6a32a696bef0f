"""Replays a chat log through the engine on a simulated clock, in memory."""

import json
import random
import time
from collections import deque
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby

from pulse.appraisal.listening import Listener
from pulse.base.clock import BEAT, DAY
from pulse.base.message import Message
from pulse.config import Config
from pulse.config.credentials import Endpoint
from pulse.mood.audiences import Talk, advance
from pulse.mood.engine import at_rest, settle
from pulse.mood.state import Mood, Record, State
from pulse.mood.wording import injection_text
from pulse.store.buffer import CAPACITY

_BEATS_A_DAY = int(DAY / BEAT)


class Beat:
    """The public mood after a beat, the beat's record, and what the agent would then be told."""

    def __init__(self, mood: Mood, record: Record, injection: str) -> None:
        self.mood, self.record, self.injection = mood, record, injection

    @cached_property
    def as_json(self) -> str:
        """All but its time and its number."""
        fields = {**self.record.to_json(), "bands": self.mood.bands, "injection": self.injection}
        del fields["at"], fields["number"]
        return json.dumps(fields)


class Simulation:
    """Beats fall every five minutes from the first message, until the last has been read."""

    def __init__(self, config: Config, endpoint: Endpoint | None, seed: int) -> None:
        self._personality, self._listener = config.personality, Listener(config, endpoint, persist=False)
        self._roll = random.Random(seed).random
        self._state = State(at_rest(config.personality))
        self._recent: deque[Message] = deque(maxlen=CAPACITY)
        self._start, self._number, self._cursor = 0.0, 0, 0

    def time_of(self, number: int) -> float:
        return self._start + number * BEAT

    def run(self, chat: Sequence[tuple[float, Message]]) -> Iterator[Beat]:
        """Every beat, from number 1. A long silence repeats beats, which keep their first time and number."""
        ordered = sorted(chat, key=lambda entry: entry[0])
        self._start = ordered[0][0]
        for beats_before, entries in groupby(ordered, lambda entry: int((entry[0] - self._start) // BEAT)):
            yield from self._silence(until=beats_before)
            numbered = enumerate(entries, self._cursor + 1)
            yield self._beat([message._replace(seq=seq) for seq, (_, message) in numbered])

    def _silence(self, until: int) -> Iterator[Beat]:
        """A day that goes just as the last did is repeated, and not worked out, so years take seconds."""
        yesterday: list[Beat] = []
        while self._number < until:
            today = [self._beat([]) for _ in range(min(until - self._number, _BEATS_A_DAY))]
            yield from today
            is_at_rest = len(today) == len(yesterday) and all(map(_alike, today, yesterday))
            while is_at_rest and self._number + _BEATS_A_DAY <= until and self._has_rhythm_of(today):
                for beat in today:
                    self._number += 1
                    self._roll()  # Every beat uses one up.
                    yield beat
            yesterday = today

    def _has_rhythm_of(self, day: Sequence[Beat]) -> bool:
        """Whether the coming day has this one's daily rhythm, which moves when the clocks change."""
        rhythm, later = self._personality.rhythm, (self._number + 1 - day[0].record.number) * BEAT
        return all(rhythm(beat.record.at + later) == rhythm(beat.record.at) for beat in (day[0], day[-1]))

    def _beat(self, unread: Sequence[Message]) -> Beat:
        self._number += 1
        self._cursor += len(unread)
        self._recent.extend(unread)
        personality, now = self._personality, self.time_of(self._number)
        self._listener.start_from(Talk())
        if unread:
            mood = settle(self._state.mood, personality, now)
            # A model's cap and back-off concern real calls, so it is told the real time.
            self._listener.read(unread, self._recent, mood, self._state.audiences, time.time())
        self._state, record = advance(self._state, self._listener.talk, personality, now, self._roll())
        record = record._replace(number=self._number, cursor=self._cursor, read=len(unread))
        return Beat(self._state.mood, record, injection_text(self._state.mood, personality))


def _alike(one: Beat, other: Beat) -> bool:
    return one.as_json == other.as_json
