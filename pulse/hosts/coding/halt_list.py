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


class HaltList:
    def __init__(self, paths: Paths, host: str) -> None:
        self.path = paths.workspace / "hosts" / f"{host}-halted.json"
        self._document = Document(self.path, _parse, Log(paths.log))

    def set(self, session: str, agent: str | None, halted: bool) -> None:
        if not halted and not self.path.exists():
            return
        key, now = digest(session, agent or ""), int(time.time())
        with self._document.locked():
            before = self._document.load() or {}
            runs = {run: at for run, at in before.items() if run != key and now - at < _KEEP}
            if halted:
                runs[key] = now
            if not runs:
                self.path.unlink(missing_ok=True)
            elif runs != before:
                self._document.write({"runs": runs})


def _parse(fields: dict[str, object]) -> dict[str, int]:
    return validate.required(fields, "runs", validate.table_of(validate.whole()))
