"""Governed runs, a file each, shared by the host hooks and `pulse govern`."""

import contextlib
import os
import time
from collections.abc import Container, Iterable, Iterator
from itertools import islice
from typing import Annotated, Any, NamedTuple

from pulse.base import validate
from pulse.config import Config
from pulse.libraries.governor import Budget, Run
from pulse.store.document import DamagedError, Document, NewerFormatError
from pulse.store.log import Log
from pulse.store.sessions import RunFiles

# Steps whose budgets are kept: enough to show how any halt came about, and cheap to rewrite on every call.
TRACE_LENGTH = 60

_fractions = validate.list_of(validate.number(0, 1))


def _budget(value: Any) -> Budget:
    if len(parts := _fractions(value)) != len(Budget._fields):
        raise ValueError("must hold the four budgets")
    return Budget(*parts)


class StoredRun(NamedTuple):
    run: Run
    name: str = ""
    """Tells runs apart in the log and on a page, without giving their ids away."""
    host: str | None = None
    updated: int = 0
    trace: tuple[Annotated[Budget, _budget], ...] = ()
    """The budgets after each of the latest steps. A halt ends it, with zeros."""
    tool: str | None = None
    """The tool that it was halted at, if its name is fit to show."""
    finished: bool = False
    """It was a sub-agent's, and that has ended."""


class Runs:
    def __init__(self, config: Config) -> None:
        self._settings = config.governor
        self._log = Log(config.paths.log)
        self._files = RunFiles(config.paths, self._parse)

    @contextlib.contextmanager
    def governing(
        self, session: str, host: str | None = None, *, strict: bool = False, tool: str | None = None
    ) -> Iterator[Run]:
        """The run, locked for one step, such as a call of `tool`, and saved after it.

        A damaged file is set aside and reported, and the run starts afresh. With `strict` it is left where
        it is, and DamagedError is raised until the run is reset.
        """
        document = self._files.of(session, host)
        with document.locked():
            _mark_in_use(document)
            stored = (document.read() if strict else document.load()) or StoredRun(self._new())
            run, steps = stored.run, stored.run.step_count
            yield run
            if run.step_count != steps:
                trace = (*stored.trace[1 - TRACE_LENGTH :], Budget(*(round(part, 3) for part in run.budget)))
                stored = StoredRun(run, host=host, trace=trace, tool=tool if run.halted else None)
                # A halt always waits for the disk. Any other run that a power cut loses just starts afresh.
                _write(document, stored, durable=strict or run.halted)
                if run.halted:
                    self._log.write(f"governor: run {_name(document)}: {run.check().explanation}")

    def name_of(self, session: str, host: str | None) -> str:
        return _name(self._files.of(session, host))

    def peek(self, session: str, host: str | None = None, *, strict: bool = False) -> StoredRun:
        """The run as it stands, without a lock. Damage counts as a new run, or raises if `strict`."""
        document = self._files.of(session, host)
        _mark_in_use(document)
        stored = document.read() if strict else document.peek()
        return stored or StoredRun(self._new())

    def reset(self, session: str, host: str | None = None, *, reason: str) -> bool:
        """Clear a run, and with it any halt or damage. Returns whether it had one, and logs why."""
        document = self._files.of(session, host)
        with document.locked():
            if not document.path.exists():
                return False
            stored = document.load()
            was_halted = not stored or stored.run.halted
            if host and not was_halted:
                # Each of a host's turns begins here. With no file, the next has nothing to import or read.
                document.path.unlink()
            elif stored:
                _write(document, StoredRun(self._new(), host=host))
            if was_halted:
                self._log.write(f"governor: run {_name(document)} was reset: {reason}")
        return was_halted

    def next_turn(self, session: str, host: str) -> None:
        """An automatic turn begins. See `Run.next_turn`."""
        document = self._files.of(session, host)
        with document.locked():
            if stored := document.load():
                stored.run.next_turn()
                _write(document, StoredRun(stored.run, host=host))

    def finish(self, session: str, host: str) -> None:
        document = self._files.of(session, host)
        with document.locked():
            if document.load():
                document.write({"finished": True})

    def recent(self, limit: int = 20) -> list[StoredRun]:
        """The runs most recently used, newest first. Unreadable ones are left out."""
        return list(islice(_readable(self._files.documents()), limit))

    def named(self, names: Container[str]) -> list[StoredRun]:
        """The runs with these names, however long ago they were used."""
        return list(_readable(one for one in self._files.documents() if _name(one) in names))

    def _new(self) -> Run:
        return Run(**self._settings._asdict())

    def _parse(self, fields: dict[str, Any]) -> StoredRun:
        run = self._new()
        run.restore(fields.get("run"))
        # Only here are the owner's settings known, so the run is not left to `record`.
        return validate.record(StoredRun, run=run)({**fields, "run": None})


def _write(document: Document[StoredRun], stored: StoredRun, *, durable: bool = False) -> None:
    run = {**document.stored.get("run", {}), **stored.run.save()}
    fields = {**stored._asdict(), "run": run, "updated": int(time.time())}
    del fields["name"]  # It is the file's own.
    document.write(fields, durable=durable)


def _readable(documents: Iterable[Document[StoredRun]]) -> Iterator[StoredRun]:
    for document in documents:
        with contextlib.suppress(DamagedError, NewerFormatError):
            if (stored := document.read()) and stored.trace:
                yield stored._replace(name=_name(document))


def _name(document: Document[StoredRun]) -> str:
    return document.path.stem[:8]


def _mark_in_use(document: Document[StoredRun]) -> None:
    """Pruning goes by a file's time, and the file of a halted or damaged run is never rewritten."""
    with contextlib.suppress(OSError):
        os.utime(document.path)
