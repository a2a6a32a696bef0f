"""The router's memory of each conversation. It holds what the router derived, and never the text.

    router/<session>/             last_state.json, calibration_state.json, user_profile.json
    router/<author>/              user_profile.json, which follows a person between sessions
    router/<author>/<session>/    last_state.json, calibration_state.json

Folders are named by digest. With neither id, the three files lie in `router/` itself.
"""

import contextlib
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pulse.base.clock import DAY
from pulse.config import Config
from pulse.store.document import Document
from pulse.store.document_folder import claim_pruning, digest
from pulse.store.locks import file_lock
from pulse.store.log import Log
from pulse.store.tally import Tally

# A conversation is rarely resumed after a month. Habits take weeks to learn, so they are kept longer.
_KEEP_CONVERSATION = 30 * DAY
_KEEP_PROFILE = 180 * DAY
_DIGEST = "[0-9a-f]" * len(digest())

_Json = dict[str, Any]
_Parse = Callable[[_Json], _Json]


class ConversationStore:
    """`folder` stands in for the workspace's `router/`."""

    def __init__(self, config: Config, folder: Path | None = None) -> None:
        self.folder = folder or config.paths.workspace / "router"
        self.tally = Tally(self.folder)
        self._log = Log(config.paths.log)

    def documents(
        self, session: str | None, author: str | None, parse_state: _Parse, parse_profile: _Parse
    ) -> dict[str, Document[_Json]]:
        """The three files of one person's side of a conversation, by the router's name for each."""
        owner = self._owner(session, author)
        conversation = owner / digest("session", session or "") if author else owner
        return {
            "last_state": Document(conversation / "last_state.json", parse_state, self._log),
            "calibration_state": Document(conversation / "calibration_state.json", parse_profile, self._log),
            "user_profile": Document(owner / "user_profile.json", parse_profile, self._log),
        }

    def locked(self, session: str | None, author: str | None) -> contextlib.AbstractContextManager[None]:
        return self._locked(self._owner(session, author))

    def forget(self, author: str) -> bool:
        """Delete the person's habits and their side of every conversation. Returns whether there was any."""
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

    def _owner(self, session: str | None, author: str | None) -> Path:
        if author:
            return self.folder / digest("author", author)
        return self.folder / digest("session", session) if session else self.folder

    def _locked(self, owner: Path) -> contextlib.AbstractContextManager[None]:
        """Owners share sixteen locks outside their folders, so deleting a folder deletes no lock."""
        return file_lock(self.folder / f".{owner.name[0] if owner != self.folder else 0}.lock")


def _expire(folder: Path, now: float) -> None:
    for path in folder.iterdir():
        keep = _KEEP_PROFILE if path.name == "user_profile.json" else _KEEP_CONVERSATION
        if path.is_dir() and not path.is_symlink():
            _expire(path, now)
        elif now - path.lstat().st_mtime > keep:
            path.unlink()
    if not any(folder.iterdir()):
        folder.rmdir()
