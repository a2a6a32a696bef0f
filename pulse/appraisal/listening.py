"""Appraises what a beat reads, by the model if there is one and otherwise offline.

Public talk and each private chat are appraised apart, so that neither is ever context for the other.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from pulse.appraisal.batch import Batch, VisitsOf, no_visits
from pulse.appraisal.model import ModelAppraiser
from pulse.base.message import Message, Place
from pulse.config import Config
from pulse.config.credentials import Endpoint
from pulse.mood.audiences import Talk, mood_in
from pulse.mood.state import Audiences, Mood
from pulse.mood.verdict import Appraisal, Judged
from pulse.store.usage import UsageStore

# By copies sent in one batch: once, twice, more. Spam counts for less than saying it once.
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


class Listener:
    """Gathers the batches that a beat reads into one `talk` of bounded size, so that they are felt as one.

    `persist` records the model's calls and failures in the workspace, and needs the beat's lock.
    """

    def __init__(
        self, config: Config, endpoint: Endpoint | None, visits_of: VisitsOf = no_visits, *, persist: bool
    ) -> None:
        self._config, self._visits_of, self._model = config, visits_of, None
        if endpoint:
            self._model = ModelAppraiser(endpoint, config.model, UsageStore(config.paths, persist=persist))
        self.start_from(Talk())

    def start_from(self, talk: Talk) -> None:
        """Forget all that was read, except `talk`."""
        self._heard: dict[Chat, Appraisal] = dict([(None, talk.public), *talk.private.items()])
        self._said: dict[int, None] = {}

    @property
    def talk(self) -> Talk:
        return _as_talk(self._heard)

    def read(
        self,
        unread: Sequence[Message],
        recent: Sequence[Message],
        public: Mood,
        audiences: Audiences,
        now: float,
        *,
        ask_model: bool = True,
    ) -> Talk:
        """Appraise a batch and add it to `talk`. Returns its own part. Raises EncoderError, and adds nothing.

        `recent` is the newest chat, read or not. What someone said in an earlier batch is passed over.
        """
        config, chats, context = self._config, self._by_chat(unread), self._by_chat(recent)
        appraisals: dict[Chat, Appraisal] = {}
        said: dict[int, None] = {}
        # Public talk comes first, and then the chats that spoke last.
        for chat in sorted(chats, key=lambda chat: (chat is not None, -chats[chat][-1].seq)):
            weights = deduplicate(chats[chat])
            if new := {one: weights[one] for one in weights if _text_key(chat, one) not in self._said}:
                said.update(dict.fromkeys(_text_key(chat, message) for message in new))
                mood = mood_in(chat, public, audiences, config.personality).mood if chat else public
                batch = Batch(mood, new, context[chat], now, config.terms, config.names, self._visits_of)
                model = self._model if ask_model and len(appraisals) < MOST_MODEL_CALLS else None
                appraisals[chat] = model.appraise(batch) if model else batch.appraised_offline()

        self._said = dict.fromkeys([*self._said, *said][-_MAX_TEXTS:])
        for chat, appraisal in appraisals.items():
            earlier = self._heard.get(chat, Appraisal()).judged
            self._heard[chat] = appraisal._replace(judged=_thinned(earlier + appraisal.judged))
        return _as_talk(appraisals)

    def _by_chat(self, messages: Iterable[Message]) -> dict[Chat, list[Message]]:
        """A reply to a private message is private, even if its host did not say so."""
        chats: dict[Chat, list[Message]] = defaultdict(list)
        # The chat of the latest message by each channel and author, with None for "any".
        latest: dict[tuple[str | None, str | None], Chat] = {}
        for message in messages:
            is_reply = message.role == "assistant"
            person = message.answers if is_reply else message.author
            place = self._config.place(message.channel, message.room, person, private=message.private)
            chat = place if place.private else None
            if is_reply:
                chat = latest.get((message.channel, person)) or chat
            else:
                latest.update({(c, p): chat for c in (message.channel, None) for p in (person, None)})
            chats[chat].append(message)
        return chats


def deduplicate(messages: Iterable[Message]) -> dict[Message, float]:
    """The last copy of each thing that a user said, oldest first, with its weight."""
    copies = defaultdict(list)
    for message in messages:
        if message.role == "user":
            copies[message.author, " ".join(message.text.casefold().split())].append(message)
    oldest_first = sorted(copies.values(), key=lambda same: same[-1].seq)
    return {same[-1]: _REPEAT_WEIGHTS[min(len(same), len(_REPEAT_WEIGHTS)) - 1] for same in oldest_first}


def _as_talk(appraisals: Mapping[Chat, Appraisal]) -> Talk:
    return Talk(appraisals.get(None, Appraisal()), {chat: appraisals[chat] for chat in appraisals if chat})


def _text_key(chat: Chat, message: Message) -> int:
    return hash((chat, message.author, message.text))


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
