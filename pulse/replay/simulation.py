"""Replays a chat log through the engine on a simulated clock, in memory."""

import random
import time
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from pulse.appraisal.batch import Batch
from pulse.appraisal.listening import Appraiser, IsPublic, Listener
from pulse.base.clock import BEAT, DAY
from pulse.base.message import Message
from pulse.mood.audiences import Talk, hear, settle_all
from pulse.mood.engine import at_rest, settle
from pulse.mood.personality import Personality
from pulse.mood.record import Record, rounded
from pulse.mood.state import Audiences, Mood
from pulse.store.buffer import CAPACITY

_BEATS_A_DAY = int(DAY / BEAT)

Beat = tuple[Mood, Record]
"""The public mood after a beat, and the beat's record."""


class Stretch(NamedTuple):
    """Beats in a row. A silent day that goes just as the day before did stands for several `times`."""

    beats: Sequence[Beat]
    times: int = 1

    def moments(self) -> Iterator[tuple[int, float, int]]:
        """For every beat that it stands for: the index of its like in `beats`, its time and its number."""
        for day in range(self.times):
            for index, (_, record) in enumerate(self.beats):
                yield index, record.at + day * DAY, record.number + day * _BEATS_A_DAY

    def records(self) -> Iterator[Record]:
        return (self.beats[index][1]._replace(at=at, number=number) for index, at, number in self.moments())


class Simulation:
    """Beats fall every five minutes from the first message, until the last has been read."""

    def __init__(
        self, personality: Personality, appraiser: Appraiser, seed: int, is_public: IsPublic
    ) -> None:
        self._personality, self._appraiser, self._is_public = personality, appraiser, is_public
        self._roll = random.Random(seed).random
        self._mood = at_rest(personality)
        self._audiences: Audiences = {}
        self._recent: deque[Message] = deque(maxlen=CAPACITY)
        self._start, self._number, self._cursor = 0.0, 0, 0

    def run(self, chat: Sequence[tuple[float, Message]]) -> Iterator[Stretch]:
        ordered = sorted(chat, key=lambda entry: entry[0])
        self._start = ordered[0][0]
        by_beat: dict[int, list[Message]] = defaultdict(list)
        for seq, (at, message) in enumerate(ordered, 1):
            by_beat[int((at - self._start) // BEAT) + 1].append(message._replace(seq=seq))
        for number, unread in by_beat.items():
            yield from self._silence(until=number - 1)
            yield Stretch([self._beat(unread)])

    def _silence(self, until: int) -> Iterator[Stretch]:
        """A day at a time. Once the mood has come to rest, the days that would repeat are not worked out."""
        yesterday: list[Beat] = []
        while self._number < until:
            today = [self._beat([]) for _ in range(min(until - self._number, _BEATS_A_DAY))]
            repeats = 0
            if len(today) == len(yesterday) and all(map(_alike, today, yesterday)):
                repeats = self._days_in_step(today, most=(until - self._number) // _BEATS_A_DAY)
                self._number += repeats * _BEATS_A_DAY
                for _ in range(repeats * _BEATS_A_DAY):  # Each beat uses up a roll.
                    self._roll()
            yield Stretch(today, 1 + repeats)
            yesterday = today

    def _days_in_step(self, day: Sequence[Beat], most: int) -> int:
        """How many of the next days have this one's daily rhythm, which moves when the clocks change."""
        rhythm, ends = self._personality.rhythm, (day[0][1].at, day[-1][1].at)

        def in_step(later: int) -> bool:
            return all(rhythm(at + later * DAY) == rhythm(at) for at in ends)

        return len(list(takewhile(in_step, range(1, most + 1))))

    def _beat(self, unread: Sequence[Message]) -> Beat:
        self._number += 1
        self._cursor += len(unread)
        self._recent.extend(unread)
        personality, now = self._personality, self._start + self._number * BEAT
        mood = settle(self._mood, personality, now)
        audiences = settle_all(self._audiences, personality, now, paused=False)
        talk = Talk()
        if unread:
            # A model's cap and back-off concern real calls, so it is told the real time.
            listener, batch = Listener(self._is_public), Batch(mood, {}, list(self._recent), time.time())
            listener.add(listener.appraise(unread, batch, self._appraiser, audiences, personality))
            talk = listener.talk
        self._mood, self._audiences, record = hear(mood, audiences, talk, personality, now, self._roll())
        return self._mood, record._replace(number=self._number, cursor=self._cursor, read=len(unread))


def _alike(one: Beat, other: Beat) -> bool:
    """Whether two idle beats would be printed the same, but for their times."""
    first, second = ((rounded(mood.dims), mood.bands, mood.tag, mood.cause) for mood, _ in (one, other))
    return first == second
