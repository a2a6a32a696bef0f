"""Saying the same thing again counts for less."""

from collections import Counter
from collections.abc import Iterable, Mapping

from pulse.base.message import Message
from pulse.mood.dimensions import DIMENSIONS
from pulse.mood.effects import lasting_deltas
from pulse.mood.verdict import Judged

# By copies sent in one cycle: once, twice, more. Spam counts for less than saying it once.
_REPEAT_WEIGHTS = (1.0, 0.4, 0.15)
_THEME_DECAY = 0.7
# A theme that fired once is forgotten after nine quiet beats.
_NEGLIGIBLE = 0.05
# A theme that fires on every beat settles at a little under half its first effect.
_HABITUATION = 0.5


def distinct(messages: Iterable[Message]) -> dict[Message, float]:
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


def fade_themes(counts: Mapping[str, float]) -> dict[str, float]:
    faded = {theme: count * _THEME_DECAY for theme, count in counts.items()}
    return {theme: count for theme, count in faded.items() if count >= _NEGLIGIBLE}


def habituation(themes: Iterable[str], theme_counts: Mapping[str, float]) -> float:
    """The share of its effect that a message keeps, given how often its themes have fired lately."""
    return 1 / (1 + _HABITUATION * max((theme_counts.get(theme, 0.0) for theme in themes), default=0.0))


def damped_sums(
    judged: Iterable[Judged], theme_counts: Mapping[str, float], reactivity: float
) -> dict[str | None, dict[str, float]]:
    """For each author, the sum of their messages' deltas after damping."""
    sums: dict[str | None, dict[str, float]] = {}
    for message in judged:
        scale = message.weight * reactivity * habituation(message.verdict.themes, theme_counts)
        total = sums.setdefault(message.author, dict.fromkeys(DIMENSIONS, 0.0))
        for name, delta in lasting_deltas(message.verdict).items():
            total[name] += delta * scale
    return sums
