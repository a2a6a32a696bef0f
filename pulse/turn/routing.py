"""Runs the router on one turn, with what it remembers of the conversation and the person."""

import contextlib
from collections.abc import Mapping
from typing import Any

from pulse.base import validate
from pulse.base.errors import InputError
from pulse.libraries import router
from pulse.libraries.router.payload import SPANS, age_profile, check_record, time_of
from pulse.store.conversations import ConversationStore
from pulse.store.document import DamagedError, Document

# Most turns show no habit. They are counted in last_state.json and learned in batches of this many, so that
# the usual turn writes one file and not three, and never waits for the disk.
_PLAIN_BATCH = 10

_Json = dict[str, Any]


class Conversations(ConversationStore):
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
        documents = self.documents(session, author, _checked)
        with self.locked(session, author) if persist else contextlib.nullcontext():
            known = {name: _load(document, persist, strict) or {} for name, document in documents.items()}
            plain_turns = _plain_turns(known["last_state"])
            known |= {name: age_profile(name, known[name], plain_turns) for name in SPANS if known[name]}
            # A host's empty placeholder, such as `"user_profile": {}`, must not wipe what was learned.
            remembered = {name: value for name, value in known.items() if payload.get(name) in (None, {})}
            try:
                given = time_of(payload)
                contract = router.host({**payload, **remembered, "now": now if given is None else given})
            except router.InputError as error:
                raise InputError(str(error)) from None
            if persist:
                _save(documents, known, contract["memory"], durable=strict)
                self.tally.add(contract["mode"], now)
        return contract


def _checked(name: str, fields: _Json) -> _Json:
    check_record(name, fields)
    _plain_turns(fields)
    return fields


def _plain_turns(state: _Json) -> int:
    return validate.field(state, "plain_turns", validate.whole(0, _PLAIN_BATCH), 0)


def _load(document: Document[_Json], persist: bool, strict: bool) -> _Json | None:
    if not strict:
        return document.load() if persist else document.peek()
    try:
        return document.read()
    except DamagedError as damage:
        raise InputError(f"{damage}; --ignore-bad-store sets it aside and goes on") from None


def _save(documents: Mapping[str, Document[_Json]], known: _Json, memory: _Json, *, durable: bool) -> None:
    """The last turn's state waits for the disk only if `durable`. What was learned always does."""
    proposed = {name: memory[f"proposed_{name}"] for name in documents}
    plain_turns = _plain_turns(known["last_state"]) + 1
    is_plain = all(known[name] and age_profile(name, known[name], 1) == proposed[name] for name in SPANS)
    if is_plain and plain_turns <= _PLAIN_BATCH:
        documents["last_state"].write({**proposed["last_state"], "plain_turns": plain_turns}, durable=durable)
        return
    # The count is cleared first: a crash in between forgets a few turns, and counts none twice.
    documents["last_state"].write({**proposed["last_state"], "plain_turns": 0})
    for name in SPANS:
        if proposed[name] != documents[name].stored:
            documents[name].write(proposed[name])
