"""Removes a person from everything that is stored."""

from typing import NamedTuple

from pulse.base.message import Message
from pulse.config import Config
from pulse.store.buffer import Buffer
from pulse.store.conversations import ConversationStore
from pulse.store.history import History
from pulse.store.log import Log
from pulse.store.set_aside import scrub_set_aside
from pulse.store.state import StateStore

# Beyond the model's deadline: what a running beat may need to commit.
_GRACE = 30.0


class Forgotten(NamedTuple):
    messages: int
    relationship: bool
    manner: bool
    set_aside_files: int


def forget(config: Config, author: str) -> Forgotten:
    """Safe to run again if it is interrupted."""
    store = StateStore(config)
    # A beat in progress holds their messages in memory, and would write them back.
    with store.one_beat_at_a_time(wait=config.model.timeout_seconds + _GRACE):
        messages = Buffer(config).remove(lambda stored: _theirs(stored, author))
        with store.locked():
            state = store.load()
            record = state.last_record and state.last_record.without(author)
            people = {name: person for name, person in state.mood.people.items() if name != author}
            store.save(state._replace(mood=state.mood._replace(people=people), last_record=record))
            History(config.paths).forget(author)
        # Last, since any step above may have set a damaged file aside.
        files = scrub_set_aside(config.paths, author)
    manner = ConversationStore(config).forget(author)
    Log(config.paths.log).write("forgot one person, at the owner's request")
    return Forgotten(messages, author in state.mood.people, manner, files)


def _theirs(stored: list[Message], author: str) -> set[int]:
    """Their own messages, and the agent's later replies where they spoke, which may repeat what they said."""
    channels: set[str | None] = set()
    theirs = set()
    for message in stored:
        if author in (message.author, message.private and message.channel):
            channels |= {message.channel, None}
            theirs.add(message.seq)
        elif message.role == "assistant" and message.channel in channels:
            theirs.add(message.seq)
    return theirs
