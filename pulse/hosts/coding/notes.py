"""What one hook of a session leaves for the next. It holds ids, digests and numbers, and no message text."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from pulse.hosts.coding.hook import Hook
from pulse.store.sessions import host_notes

T = TypeVar("T")


class Notes(Generic[T]):
    """`parse` makes the host's own named tuple of the stored fields. Failures are logged, not raised."""

    def __init__(self, hook: Hook, parse: Callable[[dict[str, Any]], T], agent: str | None = None) -> None:
        folder = host_notes(hook.pipeline.config.paths, hook.host, parse)
        self._document = folder.document(hook.session, agent or "")
        self._blank, self._attempt = parse({}), hook.attempt

    def read(self) -> T:
        return self._attempt("notes", self._document.peek, None) or self._blank

    def update(self, change: Callable[[T], dict[str, Any]]) -> T:
        """Store the fields that `change` returns. Returns the notes as they were before."""

        def store() -> T:
            with self._document.locked():
                before = self._document.load() or self._blank
                self._document.write(change(before))
            return before

        return self._attempt("notes", store, self._blank)
