"""What a host's `transcripts.py` gives the replay."""

from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import NamedTuple, Protocol

from pulse.turn.events import AfterTool, Incoming, Reply


class Usage(NamedTuple):
    """One request to the model. It comes before the calls that the model asked for in its answer."""

    tokens: int
    """All that the model read and wrote, cached input included."""


class Spawned(NamedTuple):
    """The agent began a sub-agent, whose own transcript may not say whose it is."""

    name: str


class Damaged(NamedTuple):
    """A line or row that could not be read. It is counted and skipped."""


# The first three are just what the host's live hooks would have sent.
Event = Incoming | AfterTool | Reply | Usage | Spawned | Damaged


class Entry(NamedTuple):
    event: Event
    at: float | None = None
    """When it happened, in seconds since 1970."""
    key: Hashable = None
    """The same for the copies that a fork or an archive holds, and for nothing else. None if unknown."""


class Conversation(NamedTuple):
    id: str
    """What finds it again in its host, such as a session's id or key."""
    title: str
    """What its owner would call it. It is printed, so it holds no message text."""
    entries: Iterable[Entry]
    """In order, and read as they are asked for."""
    name: str
    """What its sub-agents know it by."""
    sub_agent: bool = False
    parent: str | None = None
    """The `name` of the conversation that began this sub-agent, if its transcript says."""


class TranscriptReader(Protocol):
    """A host's `transcripts` module. It changes nothing on disk."""

    def folders(self) -> Iterable[Path]:
        """Where the host saves its transcripts for this user. They are searched at any depth."""
        ...

    def recognises(self, path: Path) -> bool:
        """Whether this file is a transcript of this host. It is asked of every file, so it reads little."""
        ...

    def read(self, path: Path) -> Iterable[Conversation]:
        """Raises OSError or InputError if the file cannot be read at all."""
        ...
