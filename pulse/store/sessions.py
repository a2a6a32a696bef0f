"""What the hooks remember of each conversation in a host, and their last failure. Ids are kept as digests."""

import os
from typing import Any, NamedTuple

from pulse.base import validate
from pulse.base.clock import parse_time, stamp
from pulse.base.validate import field
from pulse.config import Config
from pulse.store.document import Document
from pulse.store.document_folder import DocumentFolder, digest
from pulse.store.log import Log
from pulse.store.run_files import KEEP_DAYS

# A host that repeats an event does so at once, or within one batch of parallel calls.
_IDS_KEPT = 64


class Session(NamedTuple):
    """`turn` is a token that changes with each message, and the two flags describe that message."""

    turn: str = ""
    private: bool = False
    scheduled: bool = False
    messages: tuple[str, ...] = ()
    calls: tuple[str, ...] = ()


class Failure(NamedTuple):
    at: float
    problem: str


class Sessions:
    def __init__(self, config: Config, host: str) -> None:
        folder, log = config.paths.workspace / "hosts", Log(config.paths.log)
        # Kept as long as a governed run is, since a run's name may depend on its session.
        self._documents = DocumentFolder(folder / host, _session, log, keep_days=KEEP_DAYS)
        self._failure = Document(folder / f"{host}-failure.json", _failure, log)

    def look(self, session: str) -> Session:
        return self._documents.document(session).peek() or Session()

    def begin_turn(self, session: str, ids: tuple[str, ...], *, private: bool, scheduled: bool) -> bool:
        """Note a message. Returns whether it is new, as one without `ids` always is; a repeat begins none."""
        is_new = self._note(
            session, "messages", ids, turn=os.urandom(8).hex(), private=private, scheduled=scheduled
        )
        self._documents.prune()
        return is_new

    def is_new_reply(self, session: str, *ids: str) -> bool:
        return self._note(session, "messages", ("reply", *ids))

    def is_new_call(self, session: str, *ids: str) -> bool:
        return self._note(session, "calls", ids)

    def last_heard(self) -> float | None:
        return self._documents.folder.stat().st_mtime if self._documents.folder.exists() else None

    def fail(self, problem: str, now: float) -> None:
        with self._failure.locked(wait=0):
            self._failure.load()
            self._failure.write({"at": stamp(now), "problem": problem})

    def last_failure(self) -> Failure | None:
        return self._failure.peek()

    def _note(self, session: str, kind: str, ids: tuple[str, ...], **changes: object) -> bool:
        document, mark = self._documents.document(session), digest(*ids)[:16]
        with document.locked():
            stored = (document.load() or Session())._asdict()
            if ids:
                if mark in stored[kind]:
                    return False
                changes[kind] = (*stored[kind], mark)[-_IDS_KEPT:]
            document.write({**stored, **changes})
        return True


def _session(fields: dict[str, Any]) -> Session:
    marks = validate.list_of(validate.text)
    return Session(
        turn=field(fields, "turn", validate.text, ""),
        private=field(fields, "private", validate.flag, False),
        scheduled=field(fields, "scheduled", validate.flag, False),
        messages=field(fields, "messages", marks, ()),
        calls=field(fields, "calls", marks, ()),
    )


def _failure(fields: dict[str, Any]) -> Failure:
    return Failure(field(fields, "at", parse_time, 0.0), field(fields, "problem", validate.text, "unknown"))
