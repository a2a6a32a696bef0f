"""A file that exists only while one of a host's runs is halted.

The hook before each tool asks the shell whether the file is there, and starts Python only if it is. The halts
themselves are stored with their runs, so an entry too many costs only time.
"""

import time

from pulse.base import validate
from pulse.base.clock import DAY
from pulse.base.digest import digest
from pulse.config import Paths
from pulse.store.document import Document
from pulse.store.log import Log

# An abandoned session stops slowing the others after this long. If it is resumed, it is listed again.
_KEEP = DAY
# The entry that stands for all sessions, once the day's tokens are used up.
_EVERY_RUN = "all"


class HaltList:
    def __init__(self, paths: Paths, host: str) -> None:
        self.path = paths.workspace / "hosts" / f"{host}-halted.json"
        self._document = Document(self.path, _parse, Log(paths.log))

    def set(self, session: str, agent: str | None, halted: bool) -> None:
        """A run that is not halted also shows that not every run is."""
        key = digest(session, agent or "")
        if halted:
            self._change(add=key)
        elif self.path.exists():
            self._change(remove=(key, _EVERY_RUN))

    def add_every_run(self) -> None:
        self._change(add=_EVERY_RUN)

    def _change(self, *, add: str | None = None, remove: tuple[str, ...] = ()) -> None:
        now = int(time.time())
        with self._document.locked():
            before = self._document.load() or {}
            runs = {run: at for run, at in before.items() if run not in remove and now - at < _KEEP}
            if add:
                runs[add] = now
            if not runs:
                self.path.unlink(missing_ok=True)
            elif runs != before:
                self._document.write({"runs": runs})


def _parse(fields: dict[str, object]) -> dict[str, int]:
    return validate.required(fields, "runs", validate.table_of(validate.whole()))
