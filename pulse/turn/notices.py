"""A warning or a halt, and what is said of it. Of the call itself only a plain tool name is ever shown."""

import re
from typing import Literal, NamedTuple

from pulse.turn.events import Answer

# A model can invent a tool's name, so anything but a short identifier is left out.
_PLAIN_NAME = r"[A-Za-z0-9_][A-Za-z0-9_.:-]{0,63}"
# Such as `github/create_issue`. With no dot or colon, no chat service takes it for a link.
_PATH_NAME = r"(?=.{,64}$)[\w-]+(/[\w-]+){1,2}"
# Such as `web search` or `@acme/docs.search`. Three words are too few for an order.
_FEW_WORDS = r"(?=.{,40}$)@?\w[\w.-]*([ /][\w.-]+){0,2}"
# Loops that are halted at a message, and not at a tool.
LOOPS_OF_TALK = {
    "bot_loop": "two bots kept answering each other with nothing new",
    "same_reply": "automatic turns kept giving the same reply",
}
DAILY_TOKENS = "daily_tokens"
# What `spending` finds, beside the causes that the governor has words for.
_SPENDING = {
    "max_tokens": "it reached its token limit",
    DAILY_TOKENS: "today's token limit has been reached",
    "near_daily_tokens": "today's token limit is close",
    "max_sub_agents": "its turn went past the limit on sub-agents",
    "near_max_sub_agents": "its turn is close to the limit on sub-agents",
    "many_sub_agents": "its turn has started very many sub-agents",
}
# Causes that are counted across turns, so that neither a tool's kind nor the profile affects them.
ACROSS_TURNS = (*LOOPS_OF_TALK, "failing_turns")
LIMITS = ("max_steps", "max_tokens", "max_seconds")
# Causes that halt a tool which is already treated as a wait.
_OF_WAITS = ("dead_job", "overdue")


class Ruling(NamedTuple):
    action: Literal["warn", "halt"]
    cause: str
    message: str
    """For the model."""
    tool: str | None = None
    is_new: bool = False
    """It was made on this event, and is not a halt that was in force already."""
    mark: str = ""
    """Only for a limit on spending: the session keeps this, so that the ruling is new only once."""


def tool_name(tool: str) -> str | None:
    """One identifier, which `governor.tools` takes for this tool, since it compares only the words."""
    if re.fullmatch(f"{_PLAIN_NAME}|{_PATH_NAME}", tool, re.ASCII):
        return tool
    return re.sub("[ /]", "_", tool.lstrip("@")) if re.fullmatch(_FEW_WORDS, tool, re.ASCII) else None


def spares_a_wait(cause: str) -> bool:
    """Whether the owner can prevent a halt for this cause by listing the tool as a wait."""
    return cause not in (*ACROSS_TURNS, *LIMITS, *_OF_WAITS, *_SPENDING)


def problem(cause: str) -> str:
    """What went wrong, as a clause that can follow "because". A stored cause may be one we do not know."""
    if known := LOOPS_OF_TALK.get(cause) or _SPENDING.get(cause):
        return known
    from pulse.libraries.governor import wording  # Most messages have no need of the governor.

    try:
        return wording.problem(cause)
    except KeyError:
        return wording.problem("stagnation")


def for_model(message: str) -> str:
    return f"[Pulse] {message}"


def for_person(cause: str, tool: str | None) -> str:
    """Fit for a public channel."""
    if cause in LOOPS_OF_TALK:
        return f"Pulse held back a reply because {problem(cause)}. A person's message starts afresh."
    if cause == DAILY_TOKENS:
        return f"Pulse stopped all tools because {problem(cause)}, until tomorrow or the owner's reset."
    return f"Pulse stopped this run{at_tool(tool)} because {problem(cause)}. Your next message starts afresh."


def may_answer(halt: Answer) -> bool:
    """Whether it is the day's limit, which refuses tools but should leave the model time to answer."""
    return halt.cause == DAILY_TOKENS


def at_tool(tool: str | None) -> str:
    return f" at the tool `{name}`" if (name := tool_name(tool or "")) else ""
