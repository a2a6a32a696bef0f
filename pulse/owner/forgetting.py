"""Removes a person from everything that is stored."""

from collections import Counter
from contextlib import ExitStack
from itertools import chain
from typing import NamedTuple

from pulse.base.errors import InputError, PulseError
from pulse.config import Config
from pulse.owner.directory import Directory
from pulse.store.identity import Identity
from pulse.store.locks import LockBusyError
from pulse.store.log import Log
from pulse.store.record import StoredRecord
from pulse.store.registry import stored_records
from pulse.store.state import StateStore

# Seconds beyond the model's deadline that a running beat may need to commit.
_TIME_TO_COMMIT = 30.0
# Few enough for one line in a terminal, and for one message in chat.
_MOST_LISTED = 5


class Forgotten(NamedTuple):
    who: str
    """Their id and name, as they may be shown."""
    removed: Counter[str]
    """How much was removed, by each record's label. It is empty if nobody was found."""


class UnclearError(InputError):
    """What was typed is not exactly one person's id or whole name."""

    def __init__(self, typed: str, people: list[str], directory: Directory) -> None:
        self.candidates = [directory.describe(person, typed) for person in people[:_MOST_LISTED]]
        if len(people) > _MOST_LISTED:
            self.candidates.append(f"{len(people) - _MOST_LISTED} more")
        listed = " or ".join(self.candidates)
        super().__init__(f"{typed} could be {listed}; nobody was forgotten, so give the id that you mean")


def forget(config: Config, author: str, *, wait: float | None = None) -> Forgotten:
    """`author` is an id or a whole name.

    It is safe to run again if it is interrupted.
    It waits `wait` seconds for a running beat, or by default as long as a beat with a model can take.
    Raises PulseError if the beat outlasts that, and UnclearError if it is in doubt who is meant.
    """
    wait = config.model.timeout_seconds + _TIME_TO_COMMIT if wait is None else wait
    records = stored_records(config)
    with ExitStack() as held:
        try:
            # A running beat holds their messages in memory, and would write their id back.
            held.enter_context(StateStore(config).one_beat_at_a_time(wait))
        except LockBusyError:
            raise PulseError("a beat is running, so nothing was forgotten; try again in a minute") from None
        directory = Directory(chain.from_iterable(record.people() for record in records))
        match directory.called(author):
            case [person]:
                who, removed = directory.describe(person, ""), _remove(records, directory.identity(person))
            case []:
                # It may be any word, so it is looked for in text only once it has proved to be an id.
                who, unlisted = author, directory.identity(author)
                if removed := _remove([record for record in records if record.named_by_digest], unlisted):
                    removed += _remove(records, unlisted)
                elif people := directory.resembling(author):
                    raise UnclearError(author, people, directory)
            case people:
                raise UnclearError(author, people, directory)
    if removed:
        Log(config.paths.log).write("forgot one person, at the owner's request")
    return Forgotten(who, removed)


def _remove(records: list[StoredRecord], person: Identity) -> Counter[str]:
    removed = Counter[str]()
    for record in records:
        removed[record.label] += record.forget(person)
    return +removed


def summary(removed: Counter[str]) -> str:
    """Such as `3 message(s), 1 relationship(s)`. It names nobody."""
    return ", ".join(f"{count} {label}" for label, count in removed.items())
