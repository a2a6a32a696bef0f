"""Finds what the speaker of a message said themselves, and whether they said it to the agent.

What a host adds, and what someone forwards, quotes or pastes, is not the speaker talking.
This package needs only the standard library. A pattern is compiled when a message first holds its mark, so a
plain message pays for few.
"""

from collections.abc import Iterable
from typing import NamedTuple

from pulse.appraisal.speech.envelopes import (
    without_context,
    without_envelope,
    without_history,
    without_markup,
)
from pulse.appraisal.speech.mentions import is_to_agent, without_mentions
from pulse.appraisal.speech.pastes import without_pastes
from pulse.appraisal.speech.quotes import without_quotes

__all__ = ["Speech", "has_code_block", "own_words", "without_context"]

# People put their own words before or after a paste, so a longer message is read from both ends.
MAX_CHARACTERS = 8_000


class Speech(NamedTuple):
    """`text` may be empty. `to_agent` is False only when it is plainly addressed to someone else."""

    text: str
    to_agent: bool


def own_words(text: str, names: Iterable[str] = ()) -> Speech:
    """`names` are the agent's own names and ids."""
    text = without_pastes(_as_typed(text))
    text = without_quotes(without_markup(text)).strip()
    lines = (" ".join(line.split()) for line in without_mentions(text).split("\n"))
    return Speech("\n".join(filter(None, lines)), is_to_agent(text, names))


def has_code_block(text: str) -> bool:
    return _as_typed(text).count("```") > 1


def _as_typed(text: str) -> str:
    """What the speaker put into this message, with nothing of the host's."""
    text = text.replace("\r\n", "\n").replace("\ufeff", "").replace("\u200b", "")
    return without_envelope(_both_ends(without_history(text)))


def _both_ends(text: str) -> str:
    if len(text) <= MAX_CHARACTERS:
        return text
    half = MAX_CHARACTERS // 2
    # A cut through a code block must not turn the code into words and the words into code.
    closing = "\n```" * (text.count("```", 0, half) % 2)
    opening = "```\n" * (text.count("```", 0, -half) % 2)
    return f"{text[:half]}{closing}\n{opening}{text[-half:]}"
