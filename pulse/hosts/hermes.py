"""Our plugin sends the neutral events, with each text as Hermes wrote it.

The text is cleaned here and not in the plugin, so that the copy which release 0.1.0 installed gains from it
too. That copy sends no `platform`, `name` or `round`, and does not announce a scheduled turn.
"""

import re
from collections.abc import Mapping
from typing import Any

from pulse.base.message import person_id
from pulse.hosts.generic import to_json
from pulse.turn.events import AfterTool, Incoming, Reply, read_event
from pulse.turn.pipeline import Pipeline

_CRON_SESSION = r"cron_(\w+)_\d{8}_\d{6}"
# A call's id begins with that of the model request which asked for it.
_REQUEST_ID = r".+?:api:\d+(?=:)"


# On Discord, other people's recent messages come first, and end at this line.
_NEW_MESSAGE = "\n\n[New message]\n"
# Each note stands before the words, and a blank line follows it. A quotation may hold "]" and blank lines.
_NOTES = (
    r'(?s)(?:\[Replying to[^"\n]{0,40}".{0,500}?"\]\n\n'
    r"|\[(?:System note:|Triggering message id:|Note: model was just switched).{0,2000}?\]\n\n)*+"
)
# In a session that several people share, as a thread is, the words follow the speaker's name.
_ANY_LABEL = r"\[(?!Forward|Fwd)[^\[\]\n:]{1,64}\] "
# In a Telegram group that Hermes observes, the text alone says who is speaking.
_OBSERVED_SENDER = r"\[(.{1,200})\|(\d{1,20})\]\n"

_GOAL_TURNS = ("[Continuing toward ",)
# Notices of background work, and the expansion of a skill.
_HOST_TURNS = ("[IMPORTANT: ", "[SYSTEM: ", "[ASYNC DELEGATION ", "[Session was just handed off")

_SILENCE = r"[\W_]*(?:NO[_\s]+REPLY|SILENT)[\W_]*"
# Hermes takes no longer reply for one of its markers of silence.
_LONGEST_SILENCE = 64


def answer(pipeline: Pipeline, fields: Mapping[str, Any]) -> dict[str, Any]:
    """Only the parts of the answer that say something. Raises ValidationError."""
    platform = fields.get("platform") or _platform_of(fields.get("channel"))
    event = read_event({**fields, "platform": platform})
    match event:
        case Incoming():
            event = _cleaned(event, platform)
        case Reply() if is_silence(event.text):
            event = event._replace(text="")
        case AfterTool(round=None):
            _announce_cron_turn(pipeline, event)
            request = re.match(_REQUEST_ID, event.id or "")
            event = event._replace(round=request[0] if request else None)
    return to_json(pipeline.handle(event))


def _platform_of(channel: object) -> str | None:
    """A chat's channel is `PLATFORM:CHAT`."""
    return channel.partition(":")[0] if isinstance(channel, str) and ":" in channel else None


def _cleaned(message: Incoming, platform: str | None) -> Incoming:
    text = without_context(message.text)
    if not message.private:
        if platform == "telegram" and not message.author and (sender := observed_sender(text)):
            name, user_id, text = sender
            message = message._replace(name=name, author=person_id(user_id, platform))
        else:
            text = without_label(text, message.name)
    return message._replace(
        text=text,
        scheduled=message.scheduled or continues_goal(text),
        from_host=message.from_host or is_from_host(text),
    )


def _announce_cron_turn(pipeline: Pipeline, call: AfterTool) -> None:
    """So that a halt is recorded as unseen. Only the first announcement with one id counts."""
    if call.run and (job := re.fullmatch(_CRON_SESSION, call.session)):
        pipeline.handle(Incoming(call.session, "", id=call.run, scheduled=True, title=f"cron job {job[1]}"))


def without_context(text: str) -> str:
    """Without other people's messages and the host's notes."""
    return re.sub(_NOTES, "", text.rpartition(_NEW_MESSAGE)[2], count=1)


def without_label(text: str, name: str | None) -> str:
    """Without the speaker's `[name] `. If the name is not known, any label that could be one goes."""
    label = re.escape(f"[{' '.join(name.split())}] ") if name else _ANY_LABEL
    return re.sub(rf"\A{label}", "", text)


def observed_sender(text: str) -> tuple[str, str, str] | None:
    """The sender's name, their id and their words."""
    match = re.match(_OBSERVED_SENDER, text)
    return (match[1], match[2], text[match.end() :]) if match else None


def continues_goal(text: str) -> bool:
    return text.startswith(_GOAL_TURNS)


def is_from_host(text: str) -> bool:
    return text.startswith(_HOST_TURNS)


def is_silence(reply: str) -> bool:
    """Whether the agent chose to say nothing, so that the gateway sends nothing."""
    reply = reply.strip()
    return len(reply) <= _LONGEST_SILENCE and bool(re.fullmatch(_SILENCE, reply, re.IGNORECASE))
