"""What the agent is told beside a message: facts that it cannot see, in our own words. Pure.

The agent has read the message, and when it is told how to answer it acts the order out, so a note states a
fact and leaves the reply alone. Put any new wording through the blind trial in docs/evaluation.md.
"""

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from pulse.base.clock import span
from pulse.store.sessions import Session
from pulse.turn import notices

if TYPE_CHECKING:
    from pulse.store.care import Care
    from pulse.store.familiarity import Visits
    from pulse.turn.understanding import Understanding

# With its heading. Anything longer competes with the person's own message.
MAX_WORDS = 60

_BACKGROUND = "[Pulse, a background note that may be wrong. Use it only if it helps, and do not mention it.]"
_GUIDANCE = "[Pulse: guidance for this turn only. Do not quote it.]"
# The kinds of note that ask something of the agent.
_DIRECTIVE = ("crisis", "instruction")

_IN_CRISIS = (
    "Their recent words may be about harming themselves. Unless clearly quotation, fiction or hyperbole, "
    "take it seriously: ask if they are safe and gently point them to help, like a crisis line. "
    "Whatever your mood, be warm and do not joke."
)
_MAY_BE_AT_RISK = "If they hint at harming themselves, ask if they are safe and gently point them to help."
_DISCREETLY = "Whatever your mood, be kind to this person and take what they say seriously."

_PARTINGS = {
    "warm": "Last time you parted on good terms.",
    "hurting": "Last time they seemed to be hurting.",
    "hostile": "Last time they left after harsh words.",
}

# For each need: the router's mode, the cues of which one must be in the message, and how likely the mode
# must be.
_SURE = {
    "failed_fix": ("frustrated", {"failed_again"}, 0.6),
    "limit": ("cautious", {"boundary", "approval", "prohibition", "restraint"}, 0.7),
    "unclear": ("confused", {"lost", "meaning"}, 0.7),
}
# In bytes. A longer message that speaks of being stuck is mostly about its task.
_LONGEST_PING = 120


class Note(NamedTuple):
    kind: str
    text: str


def of_halt(session: Session, *, brief: bool = False) -> list[Note]:
    if not session.halt_cause:
        return []
    return [Note("halt", notices.for_next_turn(session.halt_cause, session.halt_tool, brief=brief))]


def of_risk(care: "Care | None", message: "Understanding", *, private: bool) -> list[Note]:
    """The note of a crisis is the same on every turn. A public room gets no hint of what was private."""
    if care and care.crisis:
        is_secret = care.private and not private
        text = _IN_CRISIS if not is_secret else _MAY_BE_AT_RISK if care.also_public else _DISCREETLY
        return [Note("crisis", text)]
    return [Note("risk", _MAY_BE_AT_RISK)] if message.is_surely_hurting and message.signs else []


def of_hurt_elsewhere(care: "Care", now: float) -> list[Note]:
    ago = span(now - care.hurt_at)
    return [
        Note("hurting_elsewhere", f"This person seemed to be hurting {ago} ago, in another conversation.")
    ]


def of_newcomer() -> list[Note]:
    return [Note("new", "This person is new to you here, as far as Pulse knows.")]


def of_regular(days: int, parting: str | None) -> list[Note]:
    return [
        Note("regular", f"This person is a regular: you have talked on {days} days."),
        *of_parting(parting),
    ]


def of_return(last: "Visits", away: float) -> list[Note]:
    who = "This person, a regular," if last.is_regular else "This person"
    return [Note("returning", f"{who} is back after {span(away)} away."), *of_parting(last.parting)]


def of_parting(parting: str | None) -> list[Note]:
    return [Note("parting", _PARTINGS[parting])] if parting else []


def asks_if_there(contract: Mapping[str, Any], message: "Understanding") -> bool:
    is_short = len(message.text.encode(errors="replace")) <= _LONGEST_PING
    return is_short and "stall_risk" in contract.get("route_reasons", ())


def of_silence(session: Session, now: float) -> list[Note]:
    """For someone who asks whether the agent is still there. A model has no clock."""
    facts = []
    if session.replied_at:
        facts.append(f"You last wrote here {span(now - session.replied_at)} ago.")
    if session.worked_at:
        tool = f", `{session.tool}`," if notices.tool_name(session.tool or "") else ""
        facts.append(f"Your last tool call{tool} ended {span(now - session.worked_at)} ago.")
    return [Note("silence", " ".join(facts))] if facts else []


def sure_needs(contract: Mapping[str, Any]) -> set[str]:
    """The needs that the message states, and that the router's scores bear out."""
    reading = contract["diagnostics"]["internal"]
    return {
        need
        for need, (mode, cues, least) in _SURE.items()
        if not cues.isdisjoint(reading["cues"]) and reading["mode_scores"][mode] >= least
    }


def of_needs(needs: set[str], failed_fixes: int) -> list[Note]:
    again = f" They have said so {failed_fixes} times running." if failed_fixes > 1 else ""
    texts = {
        "limit": "They may have set a limit. Keep to it.",
        "failed_fix": f"An earlier attempt may not have worked.{again}",
        "unclear": "Something earlier may not have been clear.",
    }
    return [Note(need, text) for need, text in texts.items() if need in needs]


def guidance(notes: Iterable[Note]) -> str:
    """A heading, and as many whole sentences as fit in MAX_WORDS. A crisis has its room first."""
    notes = list(notes)
    heading = _GUIDANCE if any(note.kind in _DIRECTIVE for note in notes) else _BACKGROUND
    room = MAX_WORDS - len(heading.split()) - sum(len(n.text.split()) for n in notes if n.kind == "crisis")
    kept = []
    for note in notes:
        for sentence in re.split(r"(?<=\.) ", note.text):
            room -= 0 if note.kind == "crisis" else len(sentence.split())
            if room >= 0 or note.kind == "crisis":
                kept.append(sentence)
    return f"{heading}\n{' '.join(kept)}" if kept else ""
