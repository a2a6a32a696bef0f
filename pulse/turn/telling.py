"""Puts what a turn was told on record, for `pulse told`."""

from collections.abc import Sequence

from pulse.base.message import MAX_ID
from pulse.base.names import digest
from pulse.config import Paths
from pulse.store.sessions import Session
from pulse.store.told import turn_tally
from pulse.turn.events import Incoming
from pulse.turn.notes import Note
from pulse.turn.turn import TurnEvent


def record(
    paths: Paths,
    host: str,
    event: TurnEvent,
    session: Session,
    words: str,
    notes: Sequence[Note],
    now: float,
    key: str = "",
) -> None:
    """A message that got no `words` is only counted, which takes no lock and does not wait for the disk."""
    if isinstance(event, Incoming):
        turn_tally(paths).add("told" if words else "nothing", now)
    if not words:
        return
    from pulse.store.told import Told, ToldStore

    # The session's author is whoever began the run, who need not be the one who wrote this message.
    about = event if isinstance(event, Incoming) else session
    session_id = event.session or ""
    told = Told(
        at=now,
        host=host,
        words=words,
        readings={note.kind: note.reading for note in notes},
        conversation=(about.title or about.channel or session_id)[:MAX_ID],
        author=about.author,
        name=event.name[:MAX_ID] if isinstance(event, Incoming) and event.name else None,
        private=about.private,
        key=key and digest(host, session_id, key, words),
    )
    ToldStore(paths).add(told)
