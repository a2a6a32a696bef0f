"""Recognises one person in what is stored: their id however it was spelled, and which messages are theirs."""

import json
import re
from collections.abc import Collection, Iterable
from functools import cached_property
from unicodedata import normalize

from pulse.base import validate
from pulse.base.message import Message

REDACTED = "[forgotten]"

# Shorter words are too common to show whose message a reply repeats.
_DISTINCTIVE_WORD = r"\w{5,}"


class Identity:
    """`ids` are the person's ids, with and without their platform. `names` are theirs alone.

    `others` are everyone else's ids and names. Zelda is not found within one of those, such as Zelda Quimby.
    """

    def __init__(
        self, ids: Collection[str], names: Collection[str] = (), others: Collection[str] = ()
    ) -> None:
        self.ids, self.names = frozenset(ids), frozenset(names)
        self._own, self._others = _as_written(self.ids | self.names), others

    def has_id(self, stored: str | None) -> bool:
        return stored is not None and canonical_id(stored) in self.ids

    def is_named_in(self, text: str | None) -> bool:
        """Whether an id or name of theirs stands in `text` as a whole word, as in the channel `dm-1001`."""
        return text is not None and self.redact(text) != text

    def redact(self, text: str) -> str:
        return self._words.sub(lambda word: word[0] if word[0] in self._kept else REDACTED, text)

    @cached_property
    def _kept(self) -> set[str]:
        return _as_written(set(filter(_whole_words(self._own).search, self._others)))

    @cached_property
    def _words(self) -> re.Pattern[str]:
        return _whole_words(self._own | self._kept)


def _as_written(words: Collection[str]) -> set[str]:
    """Each word as a file may hold it: composed or not, and escaped for JSON or not."""
    forms = {normalize(form, word) for word in words for form in ("NFC", "NFD")}
    return forms | {json.dumps(word, ensure_ascii=only)[1:-1] for word in forms for only in (True, False)}


def _whole_words(words: Collection[str]) -> re.Pattern[str]:
    longest_first = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    return re.compile(rf"(?<![^\W_])(?:{longest_first})(?![^\W_])")


def canonical_id(stored: str) -> str:
    """An id that passed through a float, as 1001.0, is the id 1001."""
    one = validate.identifier(stored)
    return one[:-2] if one.endswith(".0") and one[:-2].isdecimal() else one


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


def numbers_of(person: Identity, messages: Iterable[Message]) -> set[int]:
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
