"""The router's memory of each conversation. It holds what the router derived, and never the text.

    router/<session>/             last_state.json, calibration_state.json, user_profile.json
    router/<author>/              user_profile.json, which follows a person between sessions
    router/<author>/<session>/    last_state.json, calibration_state.json

Folders are named by digest. With neither id, the three files lie in `router/` itself.
"""

import contextlib
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pulse.base.clock import DAY
from pulse.base.names import digest
from pulse.config import Config
from pulse.store.document import Document, StoredRecord
from pulse.store.files import file_lock, names_after
from pulse.store.log import Log
from pulse.store.told import Tally

if TYPE_CHECKING:
    from pulse.store.identity import Identity

# A conversation is rarely resumed after a month. Habits take weeks to learn, so they are kept longer.
_KEEP_CONVERSATION = 30 * DAY
_KEEP_PROFILE = 180 * DAY
_DIGEST = f"[0-9a-f]{{{len(digest())}}}"

_Json = dict[str, Any]
_Parse = Callable[[_Json], _Json]


class ConversationStore(StoredRecord):
    """`folder` stands in for the workspace's `router/`."""

    label = "router profile(s)"
    named_by_digest = True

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

    def forget(self, person: "Identity") -> int:
        """Delete the person's habits, their side of every conversation, and a session named after them."""
        import shutil

        from pulse.store.migrations import old_spellings

        owners = {self._owner(None, author) for author in old_spellings(person.ids)}
        owners |= {self._owner(session, None) for session in person.ids}
        found = list(filter(Path.exists, owners))
        for owner in found:
            with self._locked(owner):
                shutil.rmtree(owner)
        return len(found)

    def prune(self, now: float, after: str) -> Iterator[str]:
        """Delete what has not been written for too long, one person or session at a time."""
        if not after:
            self.tally.prune(now)
        for name in names_after(self.folder, after):
            if re.fullmatch(_DIGEST, name):
                with self._locked(self.folder / name), contextlib.suppress(FileNotFoundError):
                    _expire(os.path.join(self.folder, name), now)
                yield name

    def _owner(self, session: str | None, author: str | None) -> Path:
        if author:
            return self.folder / digest("author", author)
        return self.folder / digest("session", session) if session else self.folder

    def _locked(self, owner: Path) -> contextlib.AbstractContextManager[None]:
        """The folders share sixteen locks that lie outside them, so deleting a folder deletes no lock."""
        return file_lock(self.folder / f".{owner.name[0] if owner != self.folder else 0}.lock")


def _expire(folder: str, now: float) -> bool:
    """Delete the old files under `folder`, and the folders that this empties. Returns whether it is gone."""
    is_empty = True
    for entry in list(os.scandir(folder)):
        keep = _KEEP_PROFILE if entry.name == "user_profile.json" else _KEEP_CONVERSATION
        if entry.is_dir(follow_symlinks=False):
            is_empty &= _expire(entry.path, now)
        elif now - entry.stat(follow_symlinks=False).st_mtime > keep:
            os.unlink(entry.path)
        else:
            is_empty = False
    if is_empty:
        os.rmdir(folder)
    return is_empty
