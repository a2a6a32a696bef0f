"""What the agent is told beside a message: facts that it cannot see, in our own words. Pure.

The agent has read the message, and when it is told how to answer it acts the order out, so a note states a
fact and leaves the reply alone. Put any new wording through the blind trial in docs/evaluation.md.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from pulse.base.clock import span
from pulse.store.sessions import Session
from pulse.turn import notices

if TYPE_CHECKING:
    from pulse.store.people import Care, Visits
    from pulse.turn.people import Understanding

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

_LIMITS_HEADING = (
    "[Pulse, a background note. Do not mention it.] Before the conversation was compacted, the user wrote"
    " these sentences, oldest first. Some may have been meant only for the task then at hand, and anything"
    " that the user said later overrides them."
)
# Stands for each sentence in what is stored.
WITHHELD = "(a sentence of their own, which is not stored)"


class Note(NamedTuple):
    kind: str
    text: str
    reading: str = ""
    """What led to it, for the owner: our own words and numbers, and none of the person's."""


def of_ruling(ruling: notices.Ruling) -> Note:
    warning = "spending" if ruling.mark else "warning"
    kind = "stop" if ruling.action == "halt" else warning
    at_tool = f", at the tool `{ruling.tool}`" if ruling.tool else ""
    return Note(kind, ruling.message, f"The governor found that {notices.problem(ruling.cause)}{at_tool}.")


def of_halt(cause: str, tool: str | None, *, brief: bool) -> Note:
    """For the turn after it."""
    why = "" if brief else f": {notices.problem(cause)}. Say so if asked, and try another way"
    text = f"Pulse stopped your last run{notices.at_tool(tool)}{why}."
    return Note("halt", text, f"The run before was halted, with the cause `{cause}`.")


def of_sub_agent(agent: str, cause: str) -> Note:
    which = f"The sub-agent {agent}" if agent.isalnum() else "A sub-agent"
    text = notices.for_model(
        f"{which} did not finish, whatever its status says. It was halted because {notices.problem(cause)}."
        " Do not rely on its work or give it the same task again unchanged, and tell the user."
    )
    return Note("sub_agent", text, "Claude Code reports a sub-agent that Pulse halted as completed.")


def of_daily_limit(tokens: int) -> Note:
    text = notices.for_model(
        "Today's token limit, which your owner set, has been reached, so no tool will run until tomorrow. "
        "Answer without tools, and say so if the request needs one."
    )
    return Note("spending", text, f"{tokens:,} tokens count against today's limit.")


def of_risk(care: "Care | None", message: "Understanding", *, private: bool) -> list[Note]:
    """The note of a crisis is the same on every turn. A public room gets no hint of what was private."""
    if care and care.crisis:
        text = _IN_CRISIS
        if care.private and not private:
            text = _MAY_BE_AT_RISK if care.also_public else _DISCREETLY
        return [Note("crisis", text, _risk_reading(message))]
    is_at_risk = message.is_surely_hurting and message.signs
    return [Note("risk", _MAY_BE_AT_RISK, _risk_reading(message))] if is_at_risk else []


def _risk_reading(message: "Understanding") -> str:
    if not message.signs:
        return "An earlier message showed signs of risk, and care has not ended yet."
    score = ", and was surely read as hurting" if message.is_sure else ""
    return f"The message showed {len(message.signs)} kind(s) of sign of risk{score}."


def of_hurt_elsewhere(care: "Care", now: float) -> list[Note]:
    text = f"This person seemed to be hurting {span(now - care.hurt_at)} ago, in another conversation."
    return [Note("hurting_elsewhere", text, "They have not clearly moved on, and this conversation is new.")]


def of_newcomer() -> Note:
    text = "This person is new to you here, as far as Pulse knows."
    return Note("new", text, "No earlier visit is on record.")


def of_regular(days: int, parting: str | None) -> list[Note]:
    text = f"This person is a regular: you have talked on {days} days."
    return [Note("regular", text, f"Their visits reached {days} days."), *of_parting(parting)]


def of_return(last: "Visits", away: float) -> list[Note]:
    who = "This person, a regular," if last.is_regular else "This person"
    reading = f"They had talked on {last.days} day(s) before this absence."
    return [Note("returning", f"{who} is back after {span(away)} away.", reading), *of_parting(last.parting)]


def of_parting(parting: str | None) -> list[Note]:
    return [Note("parting", _PARTINGS[parting], f"Their last visit ended as {parting}.")] if parting else []


def asks_if_there(contract: Mapping[str, Any], message: "Understanding") -> bool:
    is_short = len(message.text.encode(errors="replace")) <= _LONGEST_PING
    return is_short and "stall_risk" in contract["route_reasons"]


def of_silence(session: Session, now: float) -> list[Note]:
    """For someone who asks whether the agent is still there. A model has no clock."""
    facts = []
    if session.replied_at:
        facts.append(f"You last wrote here {span(now - session.replied_at)} ago.")
    if session.worked_at:
        tool = f", `{name}`," if (name := notices.tool_name(session.tool or "")) else ""
        facts.append(f"Your last tool call{tool} ended {span(now - session.worked_at)} ago.")
    reading = "A short message asked whether the agent is still there."
    return [Note("silence", " ".join(facts), reading)] if facts else []


def sure_needs(contract: Mapping[str, Any]) -> dict[str, str]:
    """The needs that the message states, and that the router's scores bear out, each with that reading."""
    reading = contract["diagnostics"]["internal"]
    return {
        need: f"The router found a cue for it, and scored {mode} at {score:.2f}, where {least:.2f} is enough."
        for need, (mode, cues, least) in _SURE.items()
        if not cues.isdisjoint(reading["cues"]) and (score := reading["mode_scores"][mode]) >= least
    }


def of_contract(contract: Mapping[str, Any]) -> Note:
    reading = f"The router read the turn as {contract['mode']}."
    return Note("instruction", contract["guidance"]["system_prompt_addendum"], reading)


def of_needs(needs: Mapping[str, str], failed_fixes: int) -> list[Note]:
    again = f" They have said so {failed_fixes} times running." if failed_fixes > 1 else ""
    texts = {
        "limit": "They may have set a limit. Keep to it.",
        "failed_fix": f"An earlier attempt may not have worked.{again}",
        "unclear": "Something earlier may not have been clear.",
    }
    return [Note(need, text, needs[need]) for need, text in texts.items() if need in needs]


def heard_in(words: str, notes: Iterable[Note]) -> list[Note]:
    """Those of which `guidance` had room for a sentence at least."""
    return [note for note in notes if _sentences(note)[0] in words]


def _sentences(note: Note) -> list[str]:
    return re.split(r"(?<=\.) ", note.text)


def guidance(notes: Iterable[Note]) -> str:
    """A heading, and as many whole sentences as fit in MAX_WORDS. A crisis has its room first."""
    notes = list(notes)
    heading = _GUIDANCE if any(note.kind in _DIRECTIVE for note in notes) else _BACKGROUND
    room = MAX_WORDS - len(heading.split()) - sum(len(n.text.split()) for n in notes if n.kind == "crisis")
    kept = []
    for note in notes:
        for sentence in _sentences(note):
            room -= 0 if note.kind == "crisis" else len(sentence.split())
            if room >= 0 or note.kind == "crisis":
                kept.append(sentence)
    return f"{heading}\n{' '.join(kept)}" if kept else ""


def with_limits(guidance: str, sentences: Sequence[str]) -> str:
    note = "\n".join([_LIMITS_HEADING, *map(_quoted, sentences)]) if sentences else ""
    return "\n\n".join(filter(None, (note, guidance)))


def _quoted(sentence: str) -> str:
    """A JSON string on one line, which can close neither its quotes nor a tag that the host puts round it."""
    quoted = json.dumps(sentence, ensure_ascii=False)
    visible = "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in quoted)
    return "- " + re.sub(r"<(?=[/A-Za-z|])", r"\\u003c", visible)
