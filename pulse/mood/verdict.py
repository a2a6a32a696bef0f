"""What an appraiser makes of one message."""

from collections.abc import Mapping
from typing import NamedTuple

# No message, however it is judged, asks for more than a whole beat may give.
MAX_DELTA = 0.25
MAX_NASTINESS = 5
# From here up a message insults or degrades the agent.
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
