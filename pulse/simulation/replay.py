"""Replays a chat log through the engine on a simulated clock, in memory."""

import random
import time
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

from pulse.appraisal.batch import Batch
from pulse.appraisal.choice import Appraisers
from pulse.appraisal.listening import IsPublic, Listener
from pulse.base.clock import BEAT
from pulse.base.message import Message
from pulse.mood.audiences import hear, settle_all
from pulse.mood.engine import at_rest, settle
from pulse.mood.personality import Personality
from pulse.mood.record import Record
from pulse.mood.state import Audiences, Mood
from pulse.store.buffer import CAPACITY


class Simulation:
    """Beats fall every five minutes from the first message, until the last has been read."""

    def __init__(self, chat: Sequence[tuple[float, Message]]) -> None:
        ordered = sorted(chat, key=lambda entry: entry[0])
        self._start = ordered[0][0]
        self._unread: dict[int, list[Message]] = defaultdict(list)
        for seq, (at, message) in enumerate(ordered, 1):
            self._unread[int((at - self._start) // BEAT) + 1].append(message._replace(seq=seq))
        self.beats = max(self._unread)

    def run(
        self, personality: Personality, appraisers: Appraisers, seed: int, is_public: IsPublic
    ) -> Iterator[tuple[Mood, Record]]:
        """The public mood after each beat."""
        chance = random.Random(seed).random
        mood, cursor = at_rest(personality), 0
        audiences: Audiences = {}
        recent: deque[Message] = deque(maxlen=CAPACITY)
        for number in range(1, self.beats + 1):
            now, unread = self._start + number * BEAT, self._unread.get(number, [])
            recent.extend(unread)
            cursor += len(unread)
            mood = settle(mood, personality, now)
            audiences = settle_all(audiences, personality, now, paused=False)
            # A model's cap and back-off concern real calls, so it is told the real time.
            listener, batch = Listener(is_public), Batch(mood, {}, list(recent), time.time())
            listener.add(listener.appraise(unread, batch, appraisers, audiences, personality))
            mood, audiences, record = hear(mood, audiences, listener.talk, personality, now, chance())
            yield mood, record._replace(number=number, cursor=cursor, read=len(unread))
