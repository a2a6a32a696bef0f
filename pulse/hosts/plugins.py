"""The neutral events as JSON, which an owner's own host sends, and our plugins for OpenClaw and Hermes.

OpenClaw's plugin also asks for a queue mode and the Discord presence. Hermes's sends each text as Hermes
wrote it, with other things before the speaker's words, and those are taken off here.
"""

import re
from collections.abc import Mapping
from typing import Any

from pulse.base.message import person_id
from pulse.config import Config
from pulse.config.hosts import HERMES, OPENCLAW
from pulse.turn import notices
from pulse.turn.events import Incoming, Reply, read_event
from pulse.turn.pipeline import Pipeline

# In Hermes on Discord, other people's recent messages come first, and end at this line.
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
    host = pipeline.host
    if host is OPENCLAW and fields.get("event") == "presence":
        return {**host.no_answer, **_presence(pipeline.config)}
    event = read_event(fields)
    if host is HERMES and isinstance(event, Incoming):
        event = _cleaned(event, fields.get("platform"))
    elif host is HERMES and isinstance(event, Reply) and _is_silence(event.text):
        event = event._replace(text="")

    given = pipeline.handle(event)
    parts = {**given._asdict(), "may_answer": notices.may_answer(given)}
    wants_queue_mode = pipeline.config.hosts[host.name].switches.get("queue_mode")
    # A message that carries its own `/queue` directive has made the choice itself.
    if given.routing and wants_queue_mode and "/queue" not in fields["text"]:
        parts["queue_mode"] = given.routing["queue_mode"]
    return {name: part for name, part in parts.items() if part}


def _presence(config: Config) -> dict[str, Any]:
    """Only a plugin that was installed to show it asks. It gives way to a bridge of Pulse's own."""
    from pulse.presence import Appearance
    from pulse.store.daemons import bridge_lock, is_running
    from pulse.store.state import StateStore

    if config.presence_via != OPENCLAW.name and is_running(bridge_lock(config.paths)):
        return {}
    appearance = Appearance.of(StateStore(config).peek().mood)
    return {"presence": appearance._asdict(), "state_file": str(config.paths.pulse_state)}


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
