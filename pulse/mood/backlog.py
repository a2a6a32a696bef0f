"""Gathers the batches of a backlog into one appraisal of bounded size, so that it is felt as one beat."""

from collections import Counter
from collections.abc import Iterable, Sequence

from pulse.base.message import Message
from pulse.mood.damping import distinct
from pulse.mood.verdict import Appraisal, Judged

# Far more than it takes to reach every limit on what one beat can do to the mood.
_MAX_VERDICTS = 2_000
# Past that, each person keeps this many verdicts of a kind, so that a flood pushes out nobody's rare one.
_KEPT_ALIKE = (20, 5, 1)
# How many different texts are remembered, to know a repeat from an earlier batch.
_MAX_TEXTS = 20_000


class Backlog:
    def __init__(self) -> None:
        self.appraisal = Appraisal()
        self._said: dict[int, None] = {}

    def new_in(self, messages: Iterable[Message]) -> dict[Message, float]:
        """As `distinct`, but without what the same person said in an earlier batch."""
        new = {m: weight for m, weight in distinct(messages).items() if _text_key(m) not in self._said}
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
