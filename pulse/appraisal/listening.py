"""Appraises what a beat reads, with the appraiser that the settings call for.

Public talk and each private chat are appraised apart, so that neither is ever context for the other.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from pulse.appraisal.batch import Batch
from pulse.appraisal.offline import NO_TERMS, Terms
from pulse.base.message import Message, Place
from pulse.config import Config
from pulse.config.credentials import Endpoint
from pulse.mood.audiences import Talk, mood_in
from pulse.mood.personality import Personality
from pulse.mood.state import Audiences
from pulse.mood.verdict import Appraisal, Judged
from pulse.store.usage import UsageStore

if TYPE_CHECKING:
    from pulse.appraisal.model.appraiser import ModelAppraiser

# By copies sent in one cycle: once, twice, more. Spam counts for less than saying it once.
_REPEAT_WEIGHTS = (1.0, 0.4, 0.15)
# Far more than it takes to reach every limit on what one beat can do to the mood.
_MAX_VERDICTS = 2_000
# Past that, each person keeps this many verdicts of a kind, so that a flood pushes out nobody's rare one.
_KEPT_ALIKE = (20, 5, 1)
# How many different texts are remembered, to know a repeat from an earlier batch.
_MAX_TEXTS = 20_000


# Each chat costs a model a call of its own. Past this many in a beat they are appraised offline, so that
# a crowd of private chats can neither spend the day's calls at once nor make one beat outlast the next.
MOST_MODEL_CALLS = 3

Chat = Place | None
"""A private chat, or None for all public talk."""
IsPublic = Callable[[str | None, str | None], bool]
"""Whether the owner has made public the private talk of this author in this channel."""


class Appraiser(NamedTuple):
    """Asks the `model` if there is one, and otherwise the encoder. `terms` and `names` are the owner's."""

    model: "ModelAppraiser | None" = None
    terms: Terms = NO_TERMS
    names: tuple[str, ...] = ()

    @classmethod
    def of(cls, config: Config, endpoint: Endpoint | None, *, persist: bool) -> "Appraiser":
        """`persist` records the model's calls and failures in the workspace, and needs the beat's lock."""
        if endpoint is None:
            return cls(None, config.terms, config.names)
        from pulse.appraisal.model.appraiser import ModelAppraiser

        model = ModelAppraiser(endpoint, config.model, UsageStore(config.paths, persist=persist))
        return cls(model, config.terms, config.names)

    def appraise(self, batch: Batch) -> Appraisal:
        """Judge every new message. A failed model falls back, and says why. Raises EncoderError."""
        batch = batch._replace(terms=self.terms, names=self.names)
        return self.model.appraise(batch) if self.model else batch.appraised_offline()


def deduplicate(messages: Iterable[Message]) -> dict[Message, float]:
    """The last copy of each thing that a user said, oldest first, with its weight."""
    copies: Counter[tuple[str | None, str]] = Counter()
    latest = {}
    for message in messages:
        if message.role == "user":
            said = (message.author, " ".join(message.text.casefold().split()))
            copies[said] += 1
            latest[said] = message
    weights = {latest[said]: _REPEAT_WEIGHTS[min(n, len(_REPEAT_WEIGHTS)) - 1] for said, n in copies.items()}
    return dict(sorted(weights.items(), key=lambda item: item[0].seq))


class Backlog:
    """Gathers many batches into one appraisal of bounded size, so that they are felt as one beat."""

    def __init__(self) -> None:
        self.appraisal = Appraisal()
        self._said: dict[int, None] = {}

    def new_in(self, messages: Iterable[Message]) -> dict[Message, float]:
        """As `deduplicate`, but without what the same person said in an earlier batch."""
        new = {m: weight for m, weight in deduplicate(messages).items() if _text_key(m) not in self._said}
        self._said = dict.fromkeys([*self._said, *map(_text_key, new)][-_MAX_TEXTS:])
        return new

    def add(self, appraisal: Appraisal) -> None:
        """Take in the appraisal of the next batch."""
        if appraisal.judged:
            self.appraisal = appraisal._replace(judged=_thinned((*self.appraisal.judged, *appraisal.judged)))


def _text_key(message: Message) -> int:
    return hash((message.author, message.text))


def _thinned(judged: Sequence[Judged]) -> tuple[Judged, ...]:
    """At most _MAX_VERDICTS, in their order. The newest are kept."""
    for most in _KEPT_ALIKE:
        if len(judged) <= _MAX_VERDICTS:
            break
        seen, kept = Counter[object](), []
        for one in reversed(judged):
            kind = (one.author, one.room, one.verdict.themes, one.verdict.nastiness)
            seen[kind] += 1
            if seen[kind] <= most:
                kept.append(one)
        judged = kept[::-1]
    return tuple(judged[-_MAX_VERDICTS:])


class Listener:
    """Gathers all that one beat reads."""

    def __init__(self, is_public: IsPublic) -> None:
        self._is_public = is_public
        self._backlogs: dict[Chat, Backlog] = defaultdict(Backlog)

    def appraise(
        self,
        unread: Sequence[Message],
        batch: Batch,
        appraiser: Appraiser,
        audiences: Audiences,
        personality: Personality,
    ) -> dict[Chat, Appraisal]:
        """`batch` has the public mood and all recent messages, and nothing new. Raises EncoderError."""
        chats, context = self._by_chat(unread), self._by_chat(batch.recent)
        appraisals: dict[Chat, Appraisal] = {}
        # Public talk comes first, and then the chats that spoke last.
        for chat in sorted(chats, key=lambda chat: (chat is not None, -chats[chat][-1].seq)):
            if new := self._backlogs[chat].new_in(chats[chat]):
                if len(appraisals) == MOST_MODEL_CALLS:
                    appraiser = appraiser._replace(model=None)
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
