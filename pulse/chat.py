"""A chat message, checked once where it enters."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from pulse import shapes
from pulse.clock import stamp
from pulse.errors import InputError

ROLES = ("user", "assistant")
# Discord's longest message. The tone of anything longer is clear well before its end.
MAX_TEXT = 4_000
MAX_ID = 256


class Message(NamedTuple):
    """`seq` orders the messages of a workspace; the buffer assigns it."""

    seq: int
    at: str
    role: str
    author: str | None
    channel: str | None
    private: bool
    text: str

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
    ) -> "Message":
        """A message from outside, its text cut at MAX_TEXT. Raises InputError."""
        if role not in ROLES:
            raise InputError(f"the role must be user or assistant, not {role!r:.40}")
        text = text.lstrip("\ufeff").replace("\r\n", "\n").strip()
        if not text:
            raise InputError("the message is empty")
        text = _encodable(text[:MAX_TEXT])
        return cls(
            0, stamp(now), role, clean_id("author", author), clean_id("channel", channel), private, text
        )

    @classmethod
    def from_json(cls, value: Any) -> "Message":
        fields: Mapping[str, Any] = shapes.mapping(value)
        return cls(
            seq=shapes.under("seq", shapes.whole(1), fields.get("seq")),
            at=shapes.field(fields, "at", shapes.text, ""),
            role=shapes.under("role", shapes.one_of(ROLES), fields.get("role")),
            author=shapes.field(fields, "author", shapes.text, None),
            channel=shapes.field(fields, "channel", shapes.text, None),
            private=shapes.field(fields, "private", shapes.flag, False),
            text=_encodable(shapes.under("text", shapes.text, fields.get("text"))),
        )


def clean_id(kind: str, value: str | None) -> str | None:
    """An author or channel as it is stored; a blank one is none."""
    if value and len(value) > MAX_ID:
        raise InputError(f"the {kind} is longer than {MAX_ID} characters")
    return _encodable((value or "").strip()) or None


def _encodable(text: str) -> str:
    """Without the lone surrogates that bad bytes in an argument or a JSON escape leave behind."""
    return text.encode(errors="replace").decode()
