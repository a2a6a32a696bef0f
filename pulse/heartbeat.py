"""One beat: drain the buffer, appraise it, move the mood, and commit."""

import random
import time
from collections.abc import Callable
from contextlib import ExitStack

from pulse.appraisal.batch import Batch
from pulse.appraisal.choice import choose_appraiser
from pulse.config import Config
from pulse.config.credentials import Endpoint, model_endpoint
from pulse.mood.damping import distinct
from pulse.mood.engine import feel, settle
from pulse.mood.record import Record
from pulse.mood.verdict import Appraisal
from pulse.store.buffer import Buffer, Drained
from pulse.store.locks import LockBusyError
from pulse.store.log import Log
from pulse.store.state import StateStore
from pulse.store.state_format import State, Undo


def beat(config: Config, *, now: float | None = None, chance: Callable[[], float] = random.random) -> Record:
    """Run a beat, unless another is running. Until the commit, a crash leaves every message unread."""
    endpoint = model_endpoint(config)
    store, buffer = StateStore(config), Buffer(config)
    with ExitStack() as held:
        try:
            held.enter_context(store.one_beat_at_a_time())
        except LockBusyError:
            return _stand_down(config, store.peek())
        now = time.time() if now is None else now

        with store.locked():
            state = store.load()
        drained = buffer.drain(state.cursor, repair=True)

        # This may wait on a model, so it holds no lock that a hook or the owner needs.
        appraisal = _appraise(config, endpoint, state, drained, now, persist=True)

        with store.locked():
            # Read again, in case the owner steered the mood meanwhile.
            record = store.commit(*_advance(config, store.load(), drained, appraisal, now, chance()))
        buffer.mark_read(record.cursor)
        return record


def dry_run(config: Config) -> Record:
    """What a beat would do now. A configured model is really asked, but nothing is written."""
    now, state = time.time(), StateStore(config).peek()
    drained = Buffer(config).drain(state.cursor)
    appraisal = _appraise(config, model_endpoint(config), state, drained, now, persist=False)
    return _advance(config, state, drained, appraisal, now, random.random())[1]


def _appraise(
    config: Config, endpoint: Endpoint | None, state: State, drained: Drained, now: float, *, persist: bool
) -> Appraisal:
    new = distinct(drained.unread)
    if not new or state.mood.paused:
        return Appraisal()
    batch = Batch(settle(state.mood, config.personality, now), new, drained.recent, now)
    return choose_appraiser(config, endpoint, persist=persist).appraise(batch)


def _advance(
    config: Config,
    state: State,
    drained: Drained,
    appraisal: Appraisal,
    now: float,
    die: float,
) -> tuple[State, Record]:
    before = settle(state.mood, config.personality, now)
    after, record = feel(before, appraisal, config.personality, now, die)
    state = state._replace(
        mood=after,
        cursor=max(state.cursor, drained.cursor),
        last_beat=now,
        undo=Undo.of(before, now) if record.magnitude else state.undo,
    )
    return state, record._replace(read=len(drained.unread))


def _stand_down(config: Config, state: State) -> Record:
    record = Record(time.time(), "busy", state.mood.dims, state.mood.tag)
    Log(config.paths.log).write(record.describe())
    return record
