"""The router's memory of each conversation. It holds what the router derived, and never the text.

    router/<session>/             last_state.json, calibration_state.json, user_profile.json
    router/<author>/              user_profile.json, which follows a person between sessions
    router/<author>/<session>/    last_state.json, calibration_state.json

Folders are named by digest. With neither id, the three files lie in `router/` itself.
"""

import contextlib
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import router
from pulse.base import validate
from pulse.base.clock import DAY
from pulse.base.errors import InputError
from pulse.config import Config
from pulse.store.document import DamagedError, Document
from pulse.store.document_folder import claim_pruning, digest
from pulse.store.locks import file_lock
from pulse.store.log import Log
from pulse.store.tally import Tally
from router.fields import Fields
from router.manner import SPANS, Manner
from router.state import State
from router.turn import given_time

# A conversation is rarely resumed after a month. A manner takes weeks to learn, so it is kept longer.
_KEEP_CONVERSATION = 30 * DAY
_KEEP_PROFILE = 180 * DAY
# Most turns show no habit. They are counted in last_state.json and learned in batches of this many,
# so that the usual turn pays for one fsync and not three.
_PLAIN_BATCH = 10
_DIGEST = "[0-9a-f]" * len(digest())

_Json = dict[str, Any]


class Conversations:
    """`folder` stands in for the workspace's `router/`."""

    def __init__(self, config: Config, folder: Path | None = None) -> None:
        self.folder = folder or config.paths.workspace / "router"
        self.tally = Tally(self.folder)
        self._log = Log(config.paths.log)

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
        owner, documents = self._documents(session, author)
        with self._locked(owner) if persist else contextlib.nullcontext():
            stored = {name: _load(one, persist, strict) for name, one in documents.items()}
            plain_turns = _plain_turns(stored["last_state"])
            known = {**stored, **{name: _aged(stored[name], name, plain_turns) for name in SPANS}}
            try:
                contract = router.host(_completed(payload, known, now))
            except router.InputError as error:
                raise InputError(str(error)) from None
            if persist:
                _save(documents, known, contract["memory"], plain_turns)
        if persist:
            self.tally.add(contract["mode"], now)
            self.prune()
        return contract

    def forget(self, author: str) -> bool:
        """Delete the person's manner and their side of every conversation. Returns whether there was any."""
        import shutil

        owner = self.folder / digest("author", author)
        if not owner.exists():
            return False
        with self._locked(owner):
            shutil.rmtree(owner)
        return True

    def prune(self) -> None:
        """Delete what has gone unwritten for too long. Cheap to call: it looks once a day."""
        now = time.time()
        if not claim_pruning(self.folder, now):
            return
        self.tally.prune(now)
        for owner in self.folder.glob(_DIGEST):
            with self._locked(owner), contextlib.suppress(FileNotFoundError):
                _expire(owner, now)

    def _documents(self, session: str | None, author: str | None) -> tuple[Path, dict[str, Document[_Json]]]:
        if author:
            owner = self.folder / digest("author", author)
            conversation = owner / digest("session", session or "")
        else:
            owner = conversation = self.folder / digest("session", session) if session else self.folder
        return owner, {
            "last_state": Document(conversation / "last_state.json", _checked_state, self._log),
            "calibration_state": Document(
                conversation / "calibration_state.json", _checked_manner, self._log
            ),
            "user_profile": Document(owner / "user_profile.json", _checked_manner, self._log),
        }

    def _locked(self, owner: Path) -> contextlib.AbstractContextManager[None]:
        """Owners share sixteen locks outside their folders, so deleting a folder deletes no lock."""
        return file_lock(self.folder / f".{owner.name[0] if owner != self.folder else 0}.lock")


def _completed(payload: Mapping[str, Any], known: _Json, now: float) -> _Json:
    """A host's empty placeholder, such as `"user_profile": {}`, must not wipe what was learned."""
    remembered = {name: value for name, value in known.items() if payload.get(name) in (None, {})}
    when = given_time(Fields(payload, ""))
    return {**payload, **remembered, "now": now if when is None else when}


def _checked_state(fields: _Json) -> _Json:
    State.from_json(Fields(fields, "last_state"))
    _plain_turns(fields)
    return fields


def _checked_manner(fields: _Json) -> _Json:
    Manner.from_json(Fields(fields, "manner"))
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


def _aged(stored: _Json | None, name: str, plain_turns: int) -> _Json | None:
    if stored is None:
        return None
    manner = Manner.from_json(Fields(stored, name))
    for _ in range(plain_turns):
        manner = manner.after((), SPANS[name])
    return manner.to_json()


def _save(documents: Mapping[str, Document[_Json]], known: _Json, memory: _Json, plain_turns: int) -> None:
    proposed = {name: memory[f"proposed_{name}"] for name in documents}
    can_wait = plain_turns < _PLAIN_BATCH and all(
        known[name] and _aged(known[name], name, 1) == proposed[name] for name in SPANS
    )
    # The count is written first: a crash in between forgets a few turns, and counts none twice.
    documents["last_state"].write(
        {**proposed["last_state"], "plain_turns": plain_turns + 1 if can_wait else 0}
    )
    for name in () if can_wait else SPANS:
        if proposed[name] != documents[name].stored:
            documents[name].write(proposed[name])


def _expire(folder: Path, now: float) -> None:
    for path in folder.iterdir():
        keep = _KEEP_PROFILE if path.name == "user_profile.json" else _KEEP_CONVERSATION
        if path.is_dir() and not path.is_symlink():
            _expire(path, now)
        elif now - path.lstat().st_mtime > keep:
            path.unlink()
    if not any(folder.iterdir()):
        folder.rmdir()
