"""Removes a person from everything that is stored."""

from collections import Counter
from contextlib import ExitStack
from itertools import chain

from pulse.base.errors import InputError, PulseError
from pulse.base.names import people_called
from pulse.config import Config
from pulse.store.identity import Identity
from pulse.store.locks import LockBusyError
from pulse.store.log import Log
from pulse.store.registry import stored_records
from pulse.store.state import StateStore

# Seconds beyond the model's deadline that a running beat may need to commit.
_TIME_TO_COMMIT = 30.0


def forget(config: Config, author: str, *, wait: float | None = None) -> Counter[str]:
    """`author` is an id or a name. Returns how much was removed, by each record's label.

    It is safe to run again if it is interrupted.
    It waits `wait` seconds for a running beat, or by default as long as a beat with a model can take.
    Raises PulseError if the beat outlasts that, and InputError if `author` could be several people.
    """
    wait = config.model.timeout_seconds + _TIME_TO_COMMIT if wait is None else wait
    records, removed = stored_records(config), Counter[str]()
    with ExitStack() as held:
        try:
            # A running beat holds their messages in memory, and would write their id back.
            held.enter_context(StateStore(config).one_beat_at_a_time(wait))
        except LockBusyError:
            raise PulseError("a beat is running, so nothing was forgotten; try again in a minute") from None
        known = set(chain.from_iterable(record.people() for record in records))
        if len(called := people_called(known, author)) > 1:
            raise InputError(f"{author} could be {' or '.join(called)}; give the one that you mean")
        person = Identity.find(called[0] if called else author, known)
        for record in records:
            removed[record.label] += record.forget(person)
    Log(config.paths.log).write("forgot one person, at the owner's request")
    return +removed


def summary(removed: Counter[str]) -> str:
    """Such as `3 message(s), 1 relationship(s)`. It names nobody."""
    return ", ".join(f"{count} {label}" for label, count in removed.items())
