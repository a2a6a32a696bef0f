"""The router's memory of each conversation. It holds what the router derived, and never the text.

    router/<session>/             last_state.json, calibration_state.json, user_profile.json
    router/<author>/              user_profile.json, which follows a person between sessions
    router/<author>/<session>/    last_state.json, calibration_state.json

Folders are named by digest. With neither id, the three files lie in `router/` itself.
"""

import contextlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pulse.base.names import digest
from pulse.config import Config
from pulse.store.document import Document, StoredRecord
from pulse.store.files import file_lock, shared_lock
from pulse.store.log import Log
from pulse.store.told import Tally

if TYPE_CHECKING:
    from pulse.store.identity import Identity

_Json = dict[str, Any]


class ConversationStore(StoredRecord):
    """`folder` stands in for the workspace's `router/`."""

    label = "router profile(s)"
    named_by_digest = True

    def __init__(self, config: Config, folder: Path | None = None) -> None:
        self.folder = folder or config.paths.workspace / "router"
        self.tally = Tally(self.folder)
        self._log = Log(config.paths.log)

    def documents(
        self, session: str | None, author: str | None, check: Callable[[str, _Json], _Json]
    ) -> dict[str, Document[_Json]]:
        """The three files of one person's side of a conversation. `check` is given each one's name."""
        owner = self._owner(session, author)
        conversation = owner / digest("session", session or "") if author else owner
        folders = {"last_state": conversation, "calibration_state": conversation, "user_profile": owner}
        return {
            name: Document(folder / f"{name}.json", partial(check, name), self._log)
            for name, folder in folders.items()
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

    def drop_expired(self, now: float) -> None:
        self.tally.prune(now)

    def _owner(self, session: str | None, author: str | None) -> Path:
        if author:
            return self.folder / digest("author", author)
        return self.folder / digest("session", session) if session else self.folder

    def _locked(self, owner: Path) -> contextlib.AbstractContextManager[None]:
        return file_lock(shared_lock(self.folder, owner.name if owner != self.folder else "0"))
