"""What an appraiser is given, and what it must do."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from pulse.base.message import Message
from pulse.mood.state import Mood
from pulse.mood.verdict import Appraisal, Judged, Verdict


class Batch(NamedTuple):
    """`new` holds each distinct new user message with its weight; `recent` is the chat around them."""

    mood: Mood
    new: Mapping[Message, float]
    recent: Sequence[Message]
    now: float

    def judged(self, verdicts: Mapping[Message, Verdict]) -> tuple[Judged, ...]:
        """Every new message judged: by `verdicts`, and offline where that has none."""
        from pulse.appraisal.offline import judge

        return tuple(
            Judged(verdicts.get(message) or judge(message.text), message.author, weight)
            for message, weight in self.new.items()
        )


class Appraiser(Protocol):
    def appraise(self, batch: Batch) -> Appraisal:
        """Judge every new message. An appraiser does not fail: it falls back, and says why."""
        ...


class OfflineAppraiser:
    def appraise(self, batch: Batch) -> Appraisal:
        return Appraisal(batch.judged({}), "offline")
