"""Runs the router on one turn, with what it remembers of the conversation and the person."""

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pulse.base import validate
from pulse.base.errors import InputError
from pulse.config import Config
from pulse.libraries import router
from pulse.libraries.router import memory
from pulse.libraries.router.payload import time_of
from pulse.store.conversations import ConversationStore
from pulse.store.document import DamagedError, Document

# Most turns show no habit. They are counted in last_state.json and learned in batches of this many,
# so that the usual turn writes one file and not three.
_PLAIN_BATCH = 10

_Json = dict[str, Any]


class Conversations:
    """`folder` stands in for the workspace's `router/`."""

    def __init__(self, config: Config, folder: Path | None = None) -> None:
        self._store = ConversationStore(config, folder)
        self.tally = self._store.tally

    def route(
        self,
        session: str | None,
        payload: Mapping[str, Any],
        now: float,
        *,
        author: str | None = None,
        persist: bool = True,
        strict: bool = False,
    ) -> _Json:
        """The contract for one turn. What `payload` itself gives wins over what is remembered.

        A damaged file is set aside and reported, unless `strict`, which refuses it with InputError.
        """
        documents = self._store.documents(session, author, _checked_state, _checked_profile)
        with self._store.locked(session, author) if persist else contextlib.nullcontext():
            known = {name: _load(document, persist, strict) for name, document in documents.items()}
            plain_turns = _plain_turns(known["last_state"])
            for name in memory.PROFILE_KEYS:
                if (profile := known[name]) is not None:
                    known[name] = memory.age_profile(profile, name, plain_turns)
            try:
                contract = router.host(_completed(payload, known, now))
            except router.InputError as error:
                raise InputError(str(error)) from None
            if persist:
                _save(documents, known, contract["memory"], plain_turns, durable=strict)
        if persist:
            self.tally.add(contract["mode"], now)
        return contract


def _completed(payload: Mapping[str, Any], known: _Json, now: float) -> _Json:
    """A host's empty placeholder, such as `"user_profile": {}`, must not wipe what was learned."""
    remembered = {name: value for name, value in known.items() if payload.get(name) in (None, {})}
    given_time = time_of(payload)
    return {**payload, **remembered, "now": now if given_time is None else given_time}


def _checked_state(fields: _Json) -> _Json:
    memory.check_state(fields)
    _plain_turns(fields)
    return fields


def _checked_profile(fields: _Json) -> _Json:
    memory.check_profile(fields)
    return fields


def _plain_turns(state: _Json | None) -> int:
    return validate.field(state or {}, "plain_turns", validate.whole(0, _PLAIN_BATCH), 0)


def _load(document: Document[_Json], persist: bool, strict: bool) -> _Json | None:
    if not strict:
        return document.load() if persist else document.peek()
    try:
        return document.read()
    except DamagedError as damage:
        raise InputError(f"{damage}; --ignore-bad-store sets it aside and goes on") from None


def _save(
    documents: Mapping[str, Document[_Json]], known: _Json, learned: _Json, plain_turns: int, *, durable: bool
) -> None:
    """The last turn's state waits for the disk only if `durable`. What was learned always does."""
    proposed = {name: learned[f"proposed_{name}"] for name in documents}
    can_wait = plain_turns < _PLAIN_BATCH and all(
        known[name] and memory.age_profile(known[name], name, 1) == proposed[name]
        for name in memory.PROFILE_KEYS
    )
    # The count is written first: a crash in between forgets a few turns, and counts none twice.
    documents["last_state"].write(
        {**proposed["last_state"], "plain_turns": plain_turns + 1 if can_wait else 0},
        durable=durable or not can_wait,
    )
    for name in () if can_wait else memory.PROFILE_KEYS:
        if proposed[name] != documents[name].stored:
            documents[name].write(proposed[name])
