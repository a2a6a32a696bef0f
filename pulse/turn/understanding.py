"""What one message is, as far as the next reply is concerned: the encoder's reading, put in its context."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from pulse.appraisal.crisis import DESPAIR, shows_risk, signs_in
from pulse.appraisal.speech import without_context
from pulse.mood.verdict import HURTING_THEMES, Verdict

if TYPE_CHECKING:
    from pulse.appraisal.offline import Reading

# How sure the encoder must be that a message is work. Just after the agent has used a tool, work is likely.
_WORK_WHEN_COLD = 0.7
_WORK_AFTER_WORK = 0.15
# A hostile parting is remembered, so it needs a surer reading than a passing emotion does.
_SURELY_ABUSE = 0.7
# Short of being found hurting, but too close to it to count as having moved on.
_MAY_BE_HURTING = 0.2


class Understanding(NamedTuple):
    text: str
    """The speaker's own words."""
    is_work: bool
    is_plainly_work: bool
    """It is work even without the hint that the agent has just used a tool."""
    signs: frozenset[str]
    """The kinds of sign of suicide or self-harm in all that was typed."""
    verdict: Verdict = Verdict({})
    may_be_hurting: bool = False
    is_sure: bool = False
    """The encoder is sure that they are hurting. What lasts beyond one turn needs that."""
    retracts: bool = False
    """They take back what sounded like sorrow, as in "I meant in the game"."""
    mode_scores: Mapping[str, float] = {}

    @property
    def themes(self) -> tuple[str, ...]:
        return self.verdict.themes

    @property
    def is_surely_abuse(self) -> bool:
        return self.verdict.is_abuse and 1 - self.verdict.doubt >= _SURELY_ABUSE

    @property
    def crisis(self) -> bool:
        return shows_risk(self.signs)

    @property
    def is_hurting(self) -> bool:
        return self.crisis or not HURTING_THEMES.isdisjoint(self.themes)

    @property
    def is_surely_hurting(self) -> bool:
        return self.crisis or (self.is_hurting and self.is_sure)


def understand(
    typed: str, words: str, reading: "Reading | None", *, only_work: bool, after_work: bool
) -> Understanding:
    """`typed` is the whole message, and `words` are the speaker's own words in it.

    With no `reading`, because the encoder is off or broken, only the context and the crisis phrases remain.
    """
    signs = signs_in(without_context(typed))
    if reading is None:
        return Understanding(words, only_work or after_work, only_work, signs)
    from pulse.appraisal.offline.verdicts import RETRACTION, SURELY_HURTING

    is_sure = reading.hurting >= SURELY_HURTING
    # Where a phrase was found, the encoder may have read the same words, and they must not count twice.
    if not signs and "distress" in reading.verdict.themes and is_sure:
        signs = frozenset({DESPAIR})
    return Understanding(
        words,
        is_work=only_work or reading.work >= (_WORK_AFTER_WORK if after_work else _WORK_WHEN_COLD),
        is_plainly_work=reading.work >= _WORK_WHEN_COLD,
        signs=signs,
        verdict=reading.verdict,
        may_be_hurting=reading.hurting >= _MAY_BE_HURTING,
        is_sure=is_sure,
        retracts=reading.retraction >= RETRACTION,
        mode_scores=reading.modes,
    )
