"""The kinds of cue. All languages share them, so a weight that is fitted in one works in the others."""

from typing import NamedTuple

MODES = ("neutral", "urgent", "frustrated", "skeptical", "cautious", "confused", "satisfied", "exploratory")

# These say that what the agent has already tried went wrong.
REPEATED_TROUBLE = frozenset({"failed_again", "blame", "rejection"})
# These say that something is wrong, whether or not for the first time.
TROUBLE = REPEATED_TROUBLE | {"failure"}


class Family(NamedTuple):
    mode: str = "neutral"
    explicit: bool = False  # states the need outright, so the need is served whichever mode wins
    negatable: bool = False  # "not urgent" is no cue
    factual: bool = False  # "if it works" is no cue


FAMILIES = {
    "stop": Family("urgent", explicit=True, factual=True),
    "haste": Family("urgent", explicit=True, negatable=True),
    "deadline": Family("urgent", negatable=True, factual=True),
    "failed_again": Family("frustrated", explicit=True, factual=True),
    "blame": Family("frustrated", explicit=True, factual=True),
    "annoyance": Family("frustrated", negatable=True),
    "swearing": Family("frustrated"),
    "emphasis": Family("frustrated"),
    "rejection": Family("frustrated", factual=True),
    "complaint": Family("frustrated", negatable=True, factual=True),
    "reminder": Family("frustrated", factual=True),  # "I asked for ...", said without open blame
    "persistence": Family("frustrated", factual=True),
    "evidence": Family("skeptical", explicit=True, negatable=True),
    "doubt": Family("skeptical", explicit=True, negatable=True),
    "challenge": Family("skeptical"),
    "query": Family("skeptical"),  # the form of a challenge, which a plain question often shares
    "check": Family("skeptical", negatable=True),
    "boundary": Family("cautious", explicit=True),
    "approval": Family("cautious", explicit=True, negatable=True),
    "care": Family("cautious", negatable=True),
    "prohibition": Family("cautious"),  # any "don't", which as often describes the feature
    "restraint": Family("cautious"),
    "lost": Family("confused", explicit=True, negatable=True, factual=True),
    "meaning": Family("confused"),
    "puzzle": Family("confused"),
    "why": Family("confused"),
    "inference": Family("confused"),  # "so it only runs once?"
    "explanation": Family("confused"),
    "success": Family("satisfied", negatable=True, factual=True),
    "praise": Family("satisfied", negatable=True, factual=True),
    "cheer": Family("satisfied"),  # "Great!", which as often just opens the next task
    "thanks": Family("satisfied", negatable=True),
    "options": Family("exploratory", explicit=True, negatable=True),
    "opinion": Family("exploratory", negatable=True),
    "proposal": Family("exploratory"),
    "musing": Family("exploratory"),
    "stall": Family(negatable=True, factual=True),  # work has gone silent, or "are you still there?"
    "failure": Family(negatable=True, factual=True),
    "claim": Family(negatable=True, factual=True),  # the agent's word that it is fixed
    "calm": Family(),  # "no rush", "don't stop"
    "status": Family(),
    "assent": Family(),
    "request": Family(),
    "specification": Family(),
    "new_task": Family(negatable=True),
    "wrap_up": Family(),
    "contrast": Family(),
    # What the person tells the agent to leave out. These take constraints off the contract: see plan.py.
    "no_action": Family(negatable=True),
    "no_questions": Family(),
    "no_checks": Family(negatable=True),
    "no_explanation": Family(negatable=True),
}
