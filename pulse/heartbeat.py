"""One beat: read the buffer, appraise it, move the mood, and commit.

A backlog is read in batches, with a commit after each. Every commit starts again from the mood that the beat
found, and feels all that has been read so far, so many batches move the mood no further than one would.
"""

import random
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

from pulse.base.clock import DAY, parse_time
from pulse.base.errors import explain
from pulse.base.message import Message, Place
from pulse.config import Config
from pulse.config.credentials import model_endpoint
from pulse.mood.audiences import Talk, advance
from pulse.mood.engine import settle
from pulse.mood.state import Record, State
from pulse.store import pruning
from pulse.store.buffer import Buffer, UnreadBatch
from pulse.store.files import LockBusyError
from pulse.store.log import Log
from pulse.store.state import StateStore

if TYPE_CHECKING:
    from pulse.appraisal.listening import Listener

# A few seconds of the encoder's work, which is the most that a killed beat has to do again.
BATCH_SIZE = 500


def beat(config: Config, *, now: float | None = None, chance: Callable[[], float] = random.random) -> Record:
    """Run a beat, unless another is running. A crash leaves unread whatever was not yet committed."""
    store, log = StateStore(config), Log(config.paths.log)
    is_idle = not Buffer(config).count_unread(store.peek().cursor)
    with ExitStack() as held:
        try:
            held.enter_context(store.one_beat_at_a_time(idle=is_idle))
        except LockBusyError:
            record = Record.of(store.peek().mood, "busy", time.time())
            log.write(record.describe())
            return record
        record = _read_and_commit(config, store, time.time() if now is None else now, chance())
    try:
        pruning.prune(config, time.time())  # By the real clock, since it goes by the files' own times.
    except OSError as error:
        log.warn(f"old files could not be pruned ({explain(error)})")
    return record


def dry_run(config: Config) -> Record:
    """What a beat would do now. A configured model is really asked, but nothing is written."""
    beat = _Beat(config, StateStore(config).peek(), time.time(), random.random(), persist=False)
    for batch in Buffer(config).batches(beat.start.cursor, BATCH_SIZE):
        if not beat.read(batch):
            break
    return beat.outcome()[1]


def _read_and_commit(config: Config, store: StateStore, now: float, die: float) -> Record:
    with store.locked():
        beat = _Beat(config, store.load(), now, die, persist=True)
    buffer, expected_records = Buffer(config), beat.start.records

    for batch in buffer.batches(beat.start.cursor, BATCH_SIZE, repair=True):
        # This may wait on a model, so it holds no lock that a hook or the owner needs.
        was_read = beat.read(batch)
        with store.locked():
            if (stored := store.load()).records != expected_records:  # The owner has steered the mood.
                beat.continue_from(stored)
            state, record = beat.outcome()
            is_final = batch.is_last or not was_read
            record = store.commit(state, record, is_final=is_final)
        if is_final:
            break
        expected_records = record.number

    if beat.failure is None:
        buffer.mark_read(record.cursor)
    return record


def _long_before(message: Message, now: float) -> float | None:
    """When a message was written, if that was over a day ago: beats had stopped, or the clock has jumped.

    Its author's regard is then dated by the message, so that a wrong clock does not fade it for good.
    """
    with suppress(ValueError):
        if now - (written := parse_time(message.at)) > DAY:
            return written
    return None


class _Beat:
    """What one beat has read so far, and where that leaves the state from which it started."""

    def __init__(self, config: Config, start: State, now: float, die: float, *, persist: bool) -> None:
        self._config, self._now, self._die, self._persist = config, now, die, persist
        self._endpoint = model_endpoint(config)
        self.start, self._cursor = start, start.cursor
        self._listener: Listener | None = None
        self._read, self._latest = 0, (Talk(), 0)
        self._said_at: dict[Place | None, float | None] = {}
        self.failure: str | None = None

    def read(self, batch: UnreadBatch) -> bool:
        """Appraise a batch. If the encoder cannot load, it stays unread and this returns False."""
        talk: Talk | None = Talk()
        if batch.unread and not self.start.mood.paused:
            talk = self._appraise(batch)
        if talk is None:
            self._latest = Talk(), 0
            return False
        last_said = {self._chat_of(message): message for message in batch.unread if message.role == "user"}
        self._said_at |= {chat: _long_before(message, self._now) for chat, message in last_said.items()}
        self._cursor, self._latest = batch.cursor, (talk, len(batch.unread))
        self._read += len(batch.unread)
        return True

    def continue_from(self, state: State) -> None:
        """Start from a newer state, which has already felt and counted every batch but the latest."""
        self.start, (talk, self._read) = state, self._latest
        if self._listener:
            self._listener.start_from(talk)

    def outcome(self) -> tuple[State, Record]:
        talk, personality = self._listener.talk if self._listener else Talk(), self._config.personality
        state, record = advance(self.start, talk, personality, self._now, self._die, self._said_at)
        state = state._replace(cursor=max(state.cursor, self._cursor), last_beat=self._now)
        return state, record._replace(read=self._read, fallback=self.failure or record.fallback)

    def _chat_of(self, message: Message) -> Place | None:
        """Its private chat, or None for all public talk."""
        place = self._config.place(message.channel, message.room, message.author, private=message.private)
        return place if place.private else None

    def _appraise(self, batch: UnreadBatch) -> Talk | None:
        # An idle beat imports none of these.
        from pulse.appraisal.listening import Listener
        from pulse.appraisal.offline import EncoderError
        from pulse.store.people import FamiliarityStore

        config, start, now = self._config, self.start, self._now
        if self._listener is None:
            visits_of = FamiliarityStore(config.paths).of_author
            self._listener = Listener(config, self._endpoint, visits_of, persist=self._persist)
        mood = settle(start.mood, config.personality, now)
        try:
            # A model is shown only the newest messages, which are all in the last batch.
            return self._listener.read(
                batch.unread, batch.recent, mood, start.audiences, now, ask_model=batch.is_last
            )
        except EncoderError as error:
            self.failure = str(error)
            return None
