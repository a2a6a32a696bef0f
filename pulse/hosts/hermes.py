"""Hermes Agent. Our plugin in `deploy/hermes/` sends the neutral events, with each text as Hermes wrote it.

Hermes puts other things before the speaker's words, and those are taken off here.
"""

import re
from collections.abc import Mapping
from typing import Any

from pulse.base.message import person_id
from pulse.hosts.generic import to_json
from pulse.turn.events import Incoming, Reply, read_event
from pulse.turn.pipeline import Pipeline

# On Discord, other people's recent messages come first, and end at this line.
_NEW_MESSAGE = "\n\n[New message]\n"
# Each note stands before the words, and a blank line follows it. A quotation may hold "]" and blank lines.
_NOTES = (
    r'(?s)(?:\[Replying to[^"\n]{0,40}".{0,500}?"\]\n\n'
    r"|\[(?:System note:|Triggering message id:|Note: model was just switched).{0,2000}?\]\n\n)*+"
)
# In a Telegram group that Hermes observes, the text alone says who is speaking.
_OBSERVED_SENDER = r"\[(.{1,200})\|(\d{1,20})\]\n"

_GOAL_TURNS = ("[Continuing toward ",)
# Notices of background work, and the expansion of a skill.
_HOST_TURNS = ("[IMPORTANT: ", "[SYSTEM: ", "[ASYNC DELEGATION ", "[Session was just handed off")

_SILENCE = r"[\W_]*(?:NO[_\s]+REPLY|SILENT)[\W_]*"
# Hermes never takes a reply longer than this for a marker of silence.
_LONGEST_SILENCE = 64


def answer(pipeline: Pipeline, fields: Mapping[str, Any]) -> dict[str, Any]:
    """Only the parts of the answer that say something. Raises ValidationError."""
    event = read_event(fields)
    if isinstance(event, Incoming):
        event = _cleaned(event, fields.get("platform"))
    elif isinstance(event, Reply) and _is_silence(event.text):
        event = event._replace(text="")
    return to_json(pipeline.handle(event))


def _cleaned(message: Incoming, platform: str | None) -> Incoming:
    text = re.sub(_NOTES, "", message.text.rpartition(_NEW_MESSAGE)[2], count=1)
    is_observed = platform == "telegram" and not (message.private or message.author)
    if is_observed and (sender := re.match(_OBSERVED_SENDER, text)):
        message = message._replace(name=sender[1], author=person_id(sender[2], platform))
        text = text[sender.end() :]
    elif message.name and not message.private:
        # In a session that several people share, as a thread is, the words follow the speaker's name.
        text = text.removeprefix(f"[{' '.join(message.name.split())}] ")
    return message._replace(
        text=text,
        scheduled=message.scheduled or text.startswith(_GOAL_TURNS),
        from_host=message.from_host or text.startswith(_HOST_TURNS),
    )


def _is_silence(reply: str) -> bool:
    """Whether the agent chose to say nothing, so that the gateway sends nothing."""
    reply = reply.strip()
    return len(reply) <= _LONGEST_SILENCE and bool(re.fullmatch(_SILENCE, reply, re.IGNORECASE))
