"""What the pipeline says to a model and to a person. None of it quotes the chat."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

_HEADING = "[Pulse: guidance for this turn only. Follow it without mentioning it.]"
_OWN_THREAD = "prefer this thread to sub-agents"
_AFRESH = "Your next message starts afresh."
# The governor's own way out of a halt. In a host, a message does that.
_RESET = ", then reset the run"


def guidance(contract: Mapping[str, Any] | None, tone: Sequence[str]) -> str:
    """How to work, then how to sound. A plain turn from a stranger has neither."""
    lines = [*(_way_of_working(contract) if contract else ()), " ".join(tone)]
    return "\n".join([_HEADING, *filter(None, lines)]) if any(lines) else ""


def for_model(message: str) -> str:
    return f"[Pulse] {message}"


def for_person(explanation: str) -> str:
    return f"Pulse stopped this run. {explanation.replace(_RESET, '')} {_AFRESH}"


def _way_of_working(contract: Mapping[str, Any]) -> Iterable[str]:
    yield contract["overlay_prompt"]
    yield contract["guidance"]["system_prompt_addendum"]
    own_thread = [_OWN_THREAD] if contract["routing"]["prefer_main_thread"] else []
    yield f"Keep to this: {_spoken([*contract['response_constraints'], *own_thread])}."
    if (lock := contract["satisfaction_lock"])["active"]:
        yield f"You may: {_spoken(lock['allowed_actions'])}. Do not: {_spoken(lock['blocked_actions'])}."


def _spoken(names: Iterable[str]) -> str:
    """The router's names are short imperatives already, such as `show_basis_first`."""
    return "; ".join(names).replace("_", " ")
