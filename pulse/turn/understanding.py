"""What one message is, as far as the next reply is concerned: the encoder's reading, put in its context."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from pulse.appraisal.crisis import DESPAIR, shows_risk, signs_in
from pulse.appraisal.speech import without_context
from pulse.mood.verdict import ABUSIVE, HURTING_THEMES

if TYPE_CHECKING:
    from pulse.appraisal.offline import Reading

# How sure the encoder must be that a message is work. Just after the agent has used a tool, work is likely.
_WORK_WHEN_COLD = 0.7
_WORK_AFTER_WORK = 0.15
# Short of being found hurting, but too close to it to count as having moved on.
_MAY_BE_HURTING = 0.2
# Most jokes, thanks and good news score below this for hurting. Above it, the light tone may be a brave face.
_BRAVE_FACE = 0.005
_LIGHT_THEMES = frozenset({"playfulness", "excitement", "gratitude", "praise"})


class Understanding(NamedTuple):
    text: str
    """The speaker's own words."""
    is_work: bool
    is_plainly_work: bool
    """It is work even without the hint that the agent has just used a tool."""
    signs: frozenset[str]
    """The kinds of sign of suicide or self-harm in all that was typed."""
    themes: tuple[str, ...] = ()
    is_abuse: bool = False
    may_be_hurting: bool = False
    mode_scores: Mapping[str, float] = {}

    @property
    def crisis(self) -> bool:
        return shows_risk(self.signs)

    @property
    def is_hurting(self) -> bool:
        return self.crisis or not HURTING_THEMES.isdisjoint(self.themes)

    @property
    def is_in_distress(self) -> bool:
        """It is worse than sadness or a bad day."""
        return self.crisis or "distress" in self.themes


def understand(
    typed: str, words: str, reading: "Reading | None", *, only_work: bool, after_work: bool
) -> Understanding:
    """`typed` is the whole message, and `words` are the speaker's own words in it.

    With no `reading`, because the encoder is off or broken, only the context and the crisis phrases remain.
    """
    signs = signs_in(without_context(typed))
    if reading is None:
        return Understanding(words, only_work or after_work, only_work, signs)
    # Where a phrase was found, the encoder may have read the same words, and they must not count twice.
    if not signs and "distress" in reading.verdict.themes:
        signs = frozenset({DESPAIR})
    doubtful = _LIGHT_THEMES if signs or reading.hurting >= _BRAVE_FACE else frozenset()
    return Understanding(
        words,
        is_work=only_work or reading.work >= (_WORK_AFTER_WORK if after_work else _WORK_WHEN_COLD),
        is_plainly_work=reading.work >= _WORK_WHEN_COLD,
        signs=signs,
        themes=tuple(theme for theme in reading.verdict.themes if theme not in doubtful),
        is_abuse=reading.verdict.nastiness >= ABUSIVE,
        may_be_hurting=reading.hurting >= _MAY_BE_HURTING,
        mode_scores=reading.modes,
    )
