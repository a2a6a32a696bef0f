"""A chat message, checked once where it enters."""

import re
from typing import Annotated, Any, NamedTuple

from pulse.base import validate
from pulse.base.clock import stamp
from pulse.base.errors import InputError

ROLES = ("user", "assistant")
# Discord's longest message. The tone of anything longer is clear well before its end.
MAX_TEXT = 4_000
MAX_ID = 256
# A Matrix id such as `@ada:example.org` has a colon too, but no platform before it.
_PLATFORM = r"\A[a-z][\w.-]*:(?=.)"


class Place(NamedTuple):
    """Names an audience: a room, or one person's private chat. Public talk with no name is one room."""

    name: str | None = None
    """The room, or the private chat's channel."""
    private: bool = False
    author: str | None = None
    """Whose private chat it is."""

    def may_be(self, other: "Place") -> bool:
        """Whether `other` is this place, or a private chat of which this gives only the channel or person."""
        halves = (other._replace(name=None), other._replace(author=None))
        return self == other or (self.private and bool(self.name or self.author) and self in halves)


class Message(NamedTuple):
    """`seq` orders the messages of a workspace; the buffer assigns it."""

    seq: Annotated[int, validate.whole(1)]
    at: str
    role: Annotated[str, validate.one_of(ROLES)]
    author: str | None
    channel: str | None
    private: bool
    text: Annotated[str, lambda value: validate.encodable(validate.text(value))]
    name: str | None = None
    """The author's display name, if the host gave one. It is untrusted, and never reaches a prompt."""
    answers: str | None = None
    """On the agent's reply: the author whom it answers."""
    overheard: bool = False
    """It was said in the room, and not to the agent."""
    agent_names: tuple[str, ...] = ()
    """What the host says that the agent is called where this was written."""
    key: str | None = None
    """A digest of the host's id for the message, by which an edit finds it."""
    room: str | None = None
    """The community that the channel belongs to. The default is the channel."""

    @classmethod
    def new(
        cls,
        role: str,
        text: str,
        *,
        now: float,
        author: str | None = None,
        channel: str | None = None,
        private: bool = False,
        room: str | None = None,
        **details: Any,
    ) -> "Message":
        """A message from outside, its text cut at MAX_TEXT. Raises InputError."""
        if role not in ROLES:
            raise InputError(f"the role must be user or assistant, not {role!r:.40}")
        text = text.lstrip("\ufeff").replace("\r\n", "\n").strip()
        if not text:
            raise InputError("the message is empty")
        text = validate.encodable(text[:MAX_TEXT])
        return cls(
            0,
            stamp(now),
            role,
            clean_id("author", author),
            clean_id("channel", channel),
            private,
            text,
            room=clean_id("room", room),
            **details,
        )

    @classmethod
    def from_json(cls, value: Any) -> "Message":
        return validate.record(cls, at="", private=False)(value)


def clean_id(kind: str, value: str | None) -> str | None:
    """An author or channel as it is stored; a blank one is none."""
    if value and len(value) > MAX_ID:
        raise InputError(f"the {kind} is longer than {MAX_ID} characters")
    return validate.identifier(value or "") or None


def person_id(author: str | None, platform: str | None) -> str | None:
    """An id names a person only within its platform, so it is stored as `telegram:1001` if that is known."""
    if not author or not platform or author.startswith(prefix := f"{platform.lower()}:"):
        return author or None
    return prefix + author


def bare_id(person: str) -> str:
    """The id without its platform, as an owner may type it, and as it is stored when no platform is known."""
    return re.sub(_PLATFORM, "", person)
