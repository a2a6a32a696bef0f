"""What the beat's scheduler and the presence bridge keep between runs, and their locks."""

import os
from pathlib import Path
from typing import Annotated, NamedTuple

from pulse.base import validate
from pulse.base.clock import MINUTE
from pulse.base.names import digest
from pulse.base.validate import Time, record, record_json
from pulse.config import Paths
from pulse.store.document import Document
from pulse.store.files import LockBusyError, file_lock, make_directory
from pulse.store.log import Log

# Enough for the restarts of someone setting Pulse up.
LOGIN_BURST = 10
# With the burst, 106 logins a day. Discord resets the token at 1,000, counting the agent's own.
LOGIN_REFILL = 15 * MINUTE

_CONDITIONS = ("connecting", "connected", "refused")


class BridgeState(NamedTuple):
    """The last bridge was in `condition` from `since`; its lock tells whether it still runs.

    `refused_token` is a `fingerprint`. The budget is one number, `refilled_at`: the time at which a whole
    burst of logins is allowed again.
    """

    condition: Annotated[str, validate.one_of(_CONDITIONS)] = "connecting"
    since: Time = 0.0
    reason: str = ""
    refused_token: str = ""
    refilled_at: Time = 0.0

    def login_wait(self, now: float) -> float:
        """Seconds until a login is allowed. A clock set back costs one refill at most."""
        wait = self.refilled_at - now - (LOGIN_BURST - 1) * LOGIN_REFILL
        return min(max(wait, 0.0), LOGIN_REFILL)

    def logging_in(self, now: float) -> "BridgeState":
        refilled_at = max(self.refilled_at, now) + LOGIN_REFILL
        return self._replace(refilled_at=min(refilled_at, now + LOGIN_BURST * LOGIN_REFILL))

    def entering(self, condition: str, now: float, reason: str = "") -> "BridgeState":
        since = self.since if condition == self.condition else now
        return self._replace(condition=condition, since=since, reason=reason, refused_token="")


class BridgeStore:
    """A running bridge trusts `state` over the file, so that deleting the file does not refill the budget."""

    def __init__(self, paths: Paths) -> None:
        self._document = Document(paths.memory / "presence.json", record(BridgeState), Log(paths.log))
        self.state = self._document.peek() or BridgeState()

    def record(self, state: BridgeState) -> None:
        self.state = state
        with self._document.locked():
            self._document.load()
            self._document.write(record_json(state))


def bridge_lock(paths: Paths) -> Path:
    return paths.memory / "presence.lock"


def fingerprint(token: str) -> str:
    """Enough to tell that a token was changed, and no help in finding it."""
    return digest(token)[:8]


def daemon_lock(paths: Paths) -> Path:
    return paths.memory / "daemon.lock"


def is_running(lock: Path) -> bool:
    """Whether a daemon holds its lock. Unlike a pid file, a lock does not outlive a crash."""
    if not lock.exists():
        return False
    try:
        with file_lock(lock, wait=0):
            return False
    except LockBusyError:
        return True


def prepare_for_scheduler(paths: Paths) -> None:
    """Note the workspace's place, by which its entries are found after a move, and create the log.

    cron's shell opens the log before Pulse starts, so it needs the folder, and would make the file public.
    """
    make_directory(paths.log.parent)
    paths.log.touch(mode=0o600)
    document = _places(paths)
    with document.locked():
        document.write({"places": sorted({*(document.load() or ()), os.path.realpath(paths.workspace)})})


def was_moved_from(paths: Paths, folder: str) -> bool:
    """Whether this workspace was once installed at `folder`, and was moved from there, not copied."""
    was_there = os.path.realpath(folder) in (_places(paths).peek() or ())
    return was_there and not os.path.exists(_places(Paths.inside(Path(folder))).path)


def _places(paths: Paths) -> Document[tuple[str, ...]]:
    return Document(
        paths.memory / "scheduled.json",
        lambda fields: validate.field(fields, "places", validate.list_of(validate.text), ()),
        Log(paths.log),
    )
