"""Works out whom the owner means, and removes them from all that is stored. It never guesses."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import ExitStack
from difflib import SequenceMatcher
from itertools import chain
from typing import NamedTuple
from unicodedata import category, normalize

from pulse.base.errors import InputError, PulseError, explain
from pulse.base.message import bare_id
from pulse.base.names import short_name, shown_id
from pulse.config import Config
from pulse.store.document import StoredRecord
from pulse.store.files import LockBusyError
from pulse.store.identity import Identity, canonical_id
from pulse.store.log import Log
from pulse.store.registry import stored_records
from pulse.store.state import StateStore

# The exit codes of `run_forget`.
FORGOTTEN, FAILED, UNCLEAR, NOTHING_STORED = range(4)
# Seconds beyond the model's deadline that a running beat may need to commit.
_TIME_TO_COMMIT = 30.0
# Few enough for one line in a terminal, and for one message in chat.
_MOST_LISTED = 5
_DISCORD_MENTION = re.compile(r"<@!?(\d+)>")
# One slip in a name of five letters still counts as alike.
_LEAST_LIKENESS = 0.8


class Forgotten(NamedTuple):
    who: str
    """Their id and name, as they may be shown."""
    removed: Counter[str]
    """How much was removed, by each record's label. It is empty if nobody was found."""


class UnclearError(InputError):
    """What was typed is not exactly one person's id or whole name."""

    def __init__(self, typed: str, people: list[str], directory: "Directory") -> None:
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


class Directory:
    """Everyone in the `known` pairs of `StoredRecord.people`, each under one id."""

    def __init__(self, known: Iterable[tuple[str | None, str | None]]) -> None:
        pairs = set(known)
        self._with_bare_id: dict[str, set[str]] = defaultdict(set)
        for person in {canonical_id(stored) for stored, _ in pairs if stored}:
            if bare_id(person) != person:
                self._with_bare_id[bare_id(person)].add(person)

        self._names: dict[str, set[str]] = defaultdict(set)
        for stored, name in pairs:
            if stored:
                self._names[self._full_id(canonical_id(stored))].update([name] if name else [])
        # Someone whose host gave no id is known only by their name or private channel.
        names = {name for _, name in pairs if name}.difference(*self._names.values())
        self._without_id = {name for name in names if self._full_id(name) not in self._names}
        self._names.update({name: {name} for name in self._without_id})

    def called(self, typed: str) -> list[str]:
        """Those who go by all of `typed`. An id wins over a name, since anyone can choose any name."""
        typed = _as_id(typed)
        if platforms := self._with_bare_id.get(typed):
            return sorted(platforms)
        if typed in self._names or (bare_id(typed) in self._names and self._is_unshared(typed)):
            return [typed]
        words = _words(typed)
        spelled = {
            person: [_words(label) for label in self._labels(person)] for person in sorted(self._names)
        }
        if not any(words in labels for labels in spelled.values()):
            return []
        # Zelda is one person's whole name, but may as well mean Zelda Quimby.
        return [person for person, labels in spelled.items() if any({*words} <= {*one} for one in labels)]

    def resembling(self, typed: str) -> list[str]:
        """Those who may be meant by a part of a name, a handle made from it, or a misspelling."""
        words = _words(_as_id(typed))
        return [
            person
            for person in sorted(self._names)
            if any(_is_part(words, _words(label)) for label in self._labels(person))
            or any(_is_alike(words, _words(name)) for name in self._names[person])
        ]

    def describe(self, person: str, typed: str) -> str:
        """The id, and the name nearest to `typed` if that adds anything. Both are safe for an agent."""
        names = sorted(self._names.get(person, ()))
        name = short_name(max(names, key=lambda name: _likeness(name, typed), default=""))
        is_news = name and _words(name) not in (_words(typed), _words(person))
        return f"{shown_id(person)} ({name})" if is_news else shown_id(person)

    def identity(self, person: str) -> Identity:
        person = _as_id(person)
        ids = {person, bare_id(person)} if self._is_unshared(person) else {person}
        names = {name for one in ids for name in self._names.get(one, ())}
        # A channel whose writer is unknown, such as dm-1001, may well be theirs.
        strangers = self._names.keys() - ids - self._without_id
        others = {word for one in strangers for word in (one, *self._names[one])}
        return Identity(ids, names - others, others - names - ids)

    def _is_unshared(self, person: str) -> bool:
        """Whether no other platform has this id. If so, it is theirs where it was stored without one."""
        return self._with_bare_id.get(bare_id(person), set()) <= {person}

    def _full_id(self, person: str) -> str:
        platforms = self._with_bare_id.get(person, set())
        return min(platforms) if len(platforms) == 1 else person

    def _labels(self, person: str) -> set[str]:
        """All that they go by, whole and as Pulse shows it."""
        names = self._names[person]
        return {person, bare_id(person), shown_id(person), *names, *map(short_name, names)} - {""}


def _as_id(typed: str) -> str:
    mention = _DISCORD_MENTION.fullmatch(typed)
    return canonical_id(mention[1] if mention else typed)


def _words(name: str) -> list[str]:
    """A name as it is typed from memory: in any case, and without its `@`, emoji or closing ellipsis."""
    plain = "".join(c if category(c)[0] in "LMN" else " " for c in normalize("NFKC", name).casefold())
    return [word for word in plain.split() if any(map(str.isalnum, word))] or [name]


def _is_part(typed: list[str], label: list[str]) -> bool:
    """Part of a number means nothing: 100 is not short for 1001."""
    letters = _letters(typed)
    return {*typed} <= {*label} or (letters.isalpha() and letters in _letters(label))


def _is_alike(typed: list[str], name: list[str]) -> bool:
    """Whether they share a word, or nearly do. A name with a number in it is usually a channel's."""
    if not _letters(name).isalpha():
        return False
    return any(_likeness(one, other) >= _LEAST_LIKENESS for one in typed for other in name)


def _letters(words: list[str]) -> str:
    """Without spaces and accents, as in a handle."""
    return "".join(filter(str.isalnum, normalize("NFD", "".join(words))))


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one.casefold(), other.casefold()).ratio()


def run_forget(config: Config, author: str) -> int:
    """The process that `/pulse forget` starts. It returns an exit code, and prints who might be meant."""
    try:
        return FORGOTTEN if forget(config, author).removed else NOTHING_STORED
    except UnclearError as error:  # Its message names people, who must stay out of the log.
        Log(config.paths.log).write("/pulse forget forgot nobody, since it was unclear who was meant")
        sys.stdout.buffer.write("\n".join(error.candidates).encode())
        return UNCLEAR
    except Exception as error:
        Log(config.paths.log).warn(f"/pulse forget failed: {explain(error)}")
        return FAILED
