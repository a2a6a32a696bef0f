"""What every kind of stored record declares: whom it knows, how it forgets a person, and how it is pruned."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pulse.store.identity import Identity


class StoredRecord:
    """Override what applies, and add the record to `registry.py`. Each method takes the locks it needs."""

    label = ""
    """What `pulse forget` calls the things that it removed, such as `message(s)`."""
    named_by_digest = False
    """Its files are named by a digest of an id, so it holds people whom `people` cannot list."""

    def people(self) -> Iterable[tuple[str | None, str | None]]:
        """Pairs of an id, as stored, and something that names that person: a display name or private channel.

        Either may be None, and a pair may repeat. This changes no file.
        """
        return ()

    def forget(self, person: "Identity") -> int:
        """Remove the person's id, names and words, and nobody else's. Returns how many things had any."""
        return 0

    def prune(self, now: float, after: str) -> Iterator[str]:
        """Delete what is too old, yielding a position after each small piece of work.

        The caller may stop at any yield, and pass that position as `after` to resume. It starts with "".
        """
        return iter(())
