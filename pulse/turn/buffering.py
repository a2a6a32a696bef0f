"""Puts both sides of a conversation in the buffer, for the next beat to read."""

from pulse.base.message import MAX_ID, Message
from pulse.config import Config
from pulse.store.buffer import Buffer
from pulse.store.sessions import Session
from pulse.turn.events import Incoming, Reply

# A name, a handle and an id, with room to spare.
_MOST_AGENT_NAMES = 8


def add_message(config: Config, event: Incoming, key: str, now: float, *, is_edit: bool) -> None:
    message = Message.new(
        "user",
        event.text,
        now=now,
        author=event.author,
        channel=event.channel,
        private=event.private,
        name=event.name and event.name[:MAX_ID],
        overheard=event.overheard,
        agent_names=tuple(name[:MAX_ID] for name in event.agent_names[:_MOST_AGENT_NAMES]),
        key=key or None,
    )
    if is_edit:
        Buffer(config).edit(message)
    else:
        Buffer(config).append(message)


def add_reply(config: Config, event: Reply, session: Session, now: float) -> None:
    """A reply to a private message is private."""
    private, answers = event.private or session.private, event.to or session.author
    message = Message.new(
        "assistant", event.text, now=now, channel=event.channel, private=private, answers=answers
    )
    Buffer(config).append(message)
