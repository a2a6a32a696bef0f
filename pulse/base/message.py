"""A chat message, checked once where it enters."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from pulse.base import validate
from pulse.base.clock import stamp
from pulse.base.errors import InputError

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
        fields: Mapping[str, Any] = validate.mapping(value)
        return cls(
            seq=validate.under("seq", validate.whole(1), fields.get("seq")),
            at=validate.field(fields, "at", validate.text, ""),
            role=validate.under("role", validate.one_of(ROLES), fields.get("role")),
            author=validate.field(fields, "author", validate.text, None),
            channel=validate.field(fields, "channel", validate.text, None),
            private=validate.field(fields, "private", validate.flag, False),
            text=_encodable(validate.under("text", validate.text, fields.get("text"))),
        )


def clean_id(kind: str, value: str | None) -> str | None:
    """An author or channel as it is stored; a blank one is none."""
    if value and len(value) > MAX_ID:
        raise InputError(f"the {kind} is longer than {MAX_ID} characters")
    return _encodable((value or "").strip()) or None


def _encodable(text: str) -> str:
    """Without the lone surrogates that bad bytes in an argument or a JSON escape leave behind."""
    return text.encode(errors="replace").decode()
