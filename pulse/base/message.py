"""A chat message, checked once where it enters."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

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

    seq: int
    at: str
    role: str
    author: str | None
    channel: str | None
    private: bool
    text: str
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
        fields: Mapping[str, Any] = validate.mapping(value)
        return cls(
            seq=validate.under("seq", validate.whole(1), fields.get("seq")),
            at=validate.field(fields, "at", validate.text, ""),
            role=validate.under("role", validate.one_of(ROLES), fields.get("role")),
            author=validate.field(fields, "author", validate.text, None),
            channel=validate.field(fields, "channel", validate.text, None),
            private=validate.field(fields, "private", validate.flag, False),
            text=validate.encodable(validate.under("text", validate.text, fields.get("text"))),
            name=validate.field(fields, "name", validate.text, None),
            answers=validate.field(fields, "answers", validate.text, None),
            overheard=validate.field(fields, "overheard", validate.flag, False),
            agent_names=validate.field(fields, "agent_names", validate.list_of(validate.text), ()),
            key=validate.field(fields, "key", validate.text, None),
            room=validate.field(fields, "room", validate.text, None),
        )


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
