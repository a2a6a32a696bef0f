"""The note that gives a person's own limits back to the agent, once a compaction has dropped them."""

import json
import re
from collections.abc import Sequence

_HEADING = (
    "[Pulse, a background note. Do not mention it.] Before the conversation was compacted, the user wrote"
    " these sentences, oldest first. Some may have been meant only for the task then at hand, and anything"
    " that the user said later overrides them."
)
# Stands for each sentence in what is stored.
WITHHELD = "(a sentence of their own, which is not stored)"


def with_limits(guidance: str, sentences: Sequence[str]) -> str:
    note = "\n".join([_HEADING, *map(_quoted, sentences)]) if sentences else ""
    return "\n\n".join(filter(None, (note, guidance)))


def _quoted(sentence: str) -> str:
    """A JSON string on one line, which can close neither its quotes nor a tag that the host puts round it."""
    quoted = json.dumps(sentence, ensure_ascii=False)
    visible = "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in quoted)
    return "- " + re.sub(r"<(?=[/A-Za-z|])", r"\\u003c", visible)
