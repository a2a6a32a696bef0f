"""Whom a reply answers, and so which stored messages are one person's."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from pulse.base.message import Message

if TYPE_CHECKING:
    from pulse.store.identity import Identity

# Shorter words are too common to show whose message a reply repeats.
_DISTINCTIVE_WORD = r"\w{5,}"


class Addressees:
    """Follows a chat in order. A reply that does not say whom it answers is to the last who spoke there."""

    def __init__(self, earlier: Iterable[Message] = ()) -> None:
        self._in_channel: dict[str | None, str | None] = {}
        self._anywhere: str | None = None
        for message in earlier:
            self.follow(message)

    def follow(self, message: Message) -> str | None:
        """Take in the next message, and return who wrote it or, for a reply, whom it answers."""
        if message.role == "assistant":
            person = message.answers or self._in_channel.get(
                message.channel, self._anywhere if message.channel is None else None
            )
            self._in_channel.setdefault(message.channel, person)
            return person
        if not message.overheard:
            self._in_channel[message.channel] = self._anywhere = message.author
        return message.author


def numbers_of(person: "Identity", messages: Iterable[Message]) -> set[int]:
    """The numbers of the person's own messages and of the replies to them. `messages` are in order.

    When several people wrote before a reply, it counts too if it repeats a word that only this person used.
    """
    addressees, numbers = Addressees(), set()
    # By channel, the words that the person has written since its last reply, less any that others then used.
    unanswered: dict[str | None, set[str]] = {}
    for message in messages:
        if (party := addressees.follow(message)) is not None:
            is_theirs = person.has_id(party) or person.has_id(message.author)
        elif message.role == "assistant":
            is_named = person.is_named_in(message.channel) or person.is_named_in(message.text)
            is_theirs = is_named or message.channel in unanswered
        else:
            is_theirs = message.name in person.names or (
                message.private and person.is_named_in(message.channel)
            )

        if message.role == "assistant":
            if their_words := unanswered.pop(message.channel, None):
                is_theirs |= not their_words.isdisjoint(_words(message))
        elif is_theirs:
            unanswered.setdefault(message.channel, set()).update(_words(message))
        elif message.channel in unanswered:
            unanswered[message.channel] -= _words(message)
        if is_theirs:
            numbers.add(message.seq)
    return numbers


def _words(message: Message) -> set[str]:
    return set(re.findall(_DISTINCTIVE_WORD, message.text.casefold()))
