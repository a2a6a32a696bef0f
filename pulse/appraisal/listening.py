"""Appraises public talk and each private chat apart, so that neither is ever context for the other."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from pulse.appraisal.batch import Batch
from pulse.appraisal.choice import Appraisers
from pulse.base.message import Message, Place
from pulse.mood.audiences import Talk, mood_in
from pulse.mood.backlog import Backlog
from pulse.mood.personality import Personality
from pulse.mood.state import Audiences
from pulse.mood.verdict import Appraisal

# Each chat costs a model a call of its own. Past this many in a beat they are appraised offline, so that
# a crowd of private chats can neither spend the day's calls at once nor make one beat outlast the next.
MOST_MODEL_CALLS = 3

Chat = Place | None
"""A private chat, or None for all public talk."""
IsPublic = Callable[[str | None, str | None], bool]
"""Whether the owner has made public the private talk of this author in this channel."""


class Listener:
    """Gathers all that one beat reads."""

    def __init__(self, is_public: IsPublic) -> None:
        self._is_public = is_public
        self._backlogs: dict[Chat, Backlog] = defaultdict(Backlog)

    def appraise(
        self,
        unread: Sequence[Message],
        batch: Batch,
        appraisers: Appraisers,
        audiences: Audiences,
        personality: Personality,
    ) -> dict[Chat, Appraisal]:
        """`batch` has the public mood and all recent messages, and nothing new. Raises EncoderError."""
        chats, context = self._by_chat(unread), self._by_chat(batch.recent)
        appraisals: dict[Chat, Appraisal] = {}
        # Public talk comes first, and then the chats that spoke last.
        for chat in sorted(chats, key=lambda chat: (chat is not None, -chats[chat][-1].seq)):
            if new := self._backlogs[chat].new_in(chats[chat]):
                appraiser = appraisers.chosen if len(appraisals) < MOST_MODEL_CALLS else appraisers.offline
                mood = mood_in(chat, batch.mood, audiences, personality).mood if chat else batch.mood
                appraisals[chat] = appraiser.appraise(
                    batch._replace(mood=mood, new=new, recent=context[chat])
                )
        return appraisals

    def add(self, appraisals: Mapping[Chat, Appraisal]) -> None:
        for chat, appraisal in appraisals.items():
            self._backlogs[chat].add(appraisal)

    @property
    def talk(self) -> Talk:
        heard = {chat: log.appraisal for chat, log in self._backlogs.items() if log.appraisal.judged}
        return Talk(heard.get(None, Appraisal()), {chat: heard[chat] for chat in heard if chat})

    def _by_chat(self, messages: Iterable[Message]) -> dict[Chat, list[Message]]:
        """A reply to a private message is private, even if its host did not say so."""
        chats: dict[Chat, list[Message]] = defaultdict(list)
        # The chat of the latest message by each channel and author, with None for "any".
        latest: dict[tuple[str | None, str | None], Chat] = {}
        for message in messages:
            is_reply = message.role == "assistant"
            person = message.answers if is_reply else message.author
            chat = None
            if message.private and not self._is_public(person, message.channel):
                chat = Place(message.channel, True, person)
            if is_reply:
                chat = latest.get((message.channel, person)) or chat
            else:
                latest.update({(c, p): chat for c in (message.channel, None) for p in (person, None)})
            chats[chat].append(message)
        return chats
