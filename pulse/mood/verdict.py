"""What an appraiser makes of one message, and how far that shifts the six dimensions."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from pulse.mood import DIMENSIONS, Dims, clamp

# No message, however it is judged, asks for more than a whole beat may give.
MAX_DELTA = 0.25
MAX_NASTINESS = 5
# From this nastiness up, a message insults or degrades the agent.
ABUSIVE = 4
# A friend's insults are teasing, until there are more than this in a run.
MOST_TEASES = 2

# The closed list of themes, each with the words that explain it to a model.
THEMES = {
    "gratitude": "thanks",
    "praise": "praise for the agent's work",
    "affection": "fondness for the agent",
    "playfulness": "jokes and banter",
    "excitement": "good news and enthusiasm",
    "curiosity": "interested questions",
    "collaboration": "getting on with work together",
    "apology": "apologies",
    "sadness": "someone's own sorrow or bad day",
    "distress": "someone frightened, grieving or in crisis",
    "tiredness": "weariness and boredom",
    "confusion": "people losing the thread",
    "frustration": "annoyance at something other than the agent",
    "criticism": "complaints about the agent's work",
    "insult": "insults aimed at the agent",
    "harassment": "threats, slurs or sexual remarks aimed at the agent",
}
HURTING_THEMES = frozenset({"distress", "sadness"})
ABUSE_THEMES = frozenset({"insult", "harassment"})

# The shifts for a theme that is beyond doubt. Those of everyday work are small, since they come all day.
# fmt: off
_EFFECTS = {
    #                 agree   warmth  snark  energy   open   focus
    "gratitude":     ( 0.04,   0.05,   0.00,  0.01,   0.01,   0.00),
    "praise":        ( 0.05,   0.07,   0.00,  0.02,   0.02,   0.01),
    "affection":     ( 0.05,   0.09,  -0.01,  0.01,   0.03,   0.00),
    "playfulness":   ( 0.01,   0.015,  0.06,  0.02,   0.01,  -0.01),
    "excitement":    ( 0.01,   0.02,   0.00,  0.06,   0.02,  -0.01),
    "curiosity":     ( 0.00,   0.00,   0.00,  0.005,  0.015,  0.005),
    "collaboration": ( 0.005,  0.00,   0.00,  0.00,   0.00,   0.015),
    "apology":       ( 0.06,   0.04,  -0.02,  0.00,   0.03,   0.00),
    "sadness":       ( 0.01,   0.02,  -0.06, -0.03,   0.01,   0.00),
    "distress":      ( 0.02,   0.03,  -0.10, -0.02,   0.01,   0.01),
    "tiredness":     ( 0.00,   0.00,  -0.01, -0.05,   0.00,  -0.02),
    "confusion":     ( 0.00,   0.00,  -0.01,  0.00,   0.00,  -0.03),
    "frustration":   (-0.015, -0.005,  0.00, -0.01,   0.00,   0.01),
    "criticism":     (-0.04,  -0.03,   0.00, -0.01,  -0.02,   0.02),
    "insult":        (-0.18,  -0.15,  -0.04,  0.00,  -0.08,  -0.02),
    "harassment":    (-0.21,  -0.19,  -0.06, -0.03,  -0.15,  -0.03),
}
# Kindness or coldness that no theme names, such as "have a nice day".
_TONE =              ( 0.03,   0.045,  0.00,  0.00,   0.00,   0.00)
# fmt: on

# "Thanks, great work, love you" is one kind remark and not three. The largest shift of a dimension counts
# whole, and the others in its direction count this much.
_SECONDARY_SHARE = 0.4
# A theme that only just fired moves the mood by this share of its effect.
_LEAST_SHARE = 0.6

# Saying the same thing again counts for less. Each beat keeps this share of how often a theme has fired.
_THEME_DECAY = 0.7
# A theme that fired once is forgotten after nine quiet beats.
_NEGLIGIBLE = 0.05
# A theme that fires on every beat settles at a little under half its first effect.
_HABITUATION = 0.5


class Verdict(NamedTuple):
    """`deltas` maps dimensions to shifts within MAX_DELTA; `themes` are keys of THEMES."""

    deltas: Mapping[str, float]
    nastiness: int = 0
    themes: tuple[str, ...] = ()
    doubt: float = 0.0
    """For a verdict of hurting or abuse, the chance that it is wrong. Only the encoder knows it."""

    @property
    def is_hurting(self) -> bool:
        """Someone in crisis is hurting however they put it. Sadness beside an insult is still abuse."""
        return "distress" in self.themes or ("sadness" in self.themes and self.nastiness < ABUSIVE)

    @property
    def is_abuse(self) -> bool:
        return self.nastiness >= ABUSIVE and not self.is_hurting

    @property
    def may_be_teasing(self) -> bool:
        """An insult that a friend could mean fondly. Harassment never is."""
        return self.is_abuse and self.nastiness < MAX_NASTINESS and "harassment" not in self.themes

    @property
    def is_criticism(self) -> bool:
        """Nasty, but short of abuse. A model may rate a friend's teasing so, and that is not criticism."""
        return 1 < self.nastiness < ABUSIVE and "playfulness" not in self.themes


class Judged(NamedTuple):
    """A verdict, whose message it was on, and how much that message counts.

    `name` and `overheard` are the message's own. `to_agent` is False when it addresses someone else.
    """

    verdict: Verdict
    author: str | None = None
    weight: float = 1.0
    name: str | None = None
    overheard: bool = False
    to_agent: bool = True
    room: str | None = None


class Appraisal(NamedTuple):
    """All that one beat learnt. `fallback` says why a configured model did not do the appraising."""

    judged: tuple[Judged, ...] = ()
    appraiser: str | None = None
    status: str | None = None
    tag: str | None = None
    fallback: str | None = None
    tokens: int = 0


def deltas(themes: Mapping[str, float], tone: float) -> dict[str, float]:
    """`themes` maps those that fired to their probability; `tone` runs from -1 (cold) to 1 (kind)."""
    causes = [(_EFFECTS[theme], _LEAST_SHARE + (1 - _LEAST_SHARE) * p) for theme, p in themes.items()]
    causes.append((_TONE, tone))
    shifts = {}
    for column, dimension in enumerate(DIMENSIONS):
        parts = [effect[column] * share for effect, share in causes]
        if dimension == "snark" and not HURTING_THEMES.isdisjoint(themes):
            parts = [min(part, 0) for part in parts]
        largest = max(0, *parts) + min(0, *parts)
        shift = round(largest + _SECONDARY_SHARE * (sum(parts) - largest), 4)
        if shift:
            shifts[dimension] = clamp(shift, -MAX_DELTA, MAX_DELTA)
    return shifts


def lasting_deltas(verdict: Verdict) -> Dims:
    """What a verdict may do to the slow mood. Whoever judged it, abuse and grief never leave a good mood."""
    if verdict.is_hurting:
        return {name: min(verdict.deltas.get(name, 0.0), 0.0) for name in ("snark", "energy")}
    if verdict.is_abuse:
        return {name: min(delta, 0.0) for name, delta in verdict.deltas.items()}
    if verdict.is_criticism:
        return {name: delta if name == "focus" else min(delta, 0.0) for name, delta in verdict.deltas.items()}
    return verdict.deltas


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
