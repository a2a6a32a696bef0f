"""Our plugin sends the neutral events, with each text as Hermes wrote it.

The text is cleaned here and not in the plugin, so that the copy which release 0.1.0 installed gains from it
too. That copy sends no `platform`, `name` or `round`, and does not announce a scheduled turn.
"""

import re
from collections.abc import Mapping
from typing import Any

from pulse.base.message import person_id
from pulse.hosts.generic.events import to_json
from pulse.hosts.hermes import text as hermes_text
from pulse.turn.events import AfterTool, Incoming, Reply, read_event
from pulse.turn.pipeline import Pipeline

_CRON_SESSION = r"cron_(\w+)_\d{8}_\d{6}"
# A call's id begins with that of the model request which asked for it.
_REQUEST_ID = r".+?:api:\d+(?=:)"


def answer(pipeline: Pipeline, fields: Mapping[str, Any]) -> dict[str, Any]:
    """Only the parts of the answer that say something. Raises ValidationError."""
    platform = fields.get("platform") or _platform_of(fields.get("channel"))
    event = read_event({**fields, "platform": platform})
    match event:
        case Incoming():
            event = _cleaned(event, platform)
        case Reply() if hermes_text.is_silence(event.text):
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
    text = hermes_text.without_context(message.text)
    if not message.private:
        if platform == "telegram" and not message.author and (sender := hermes_text.observed_sender(text)):
            name, user_id, text = sender
            message = message._replace(name=name, author=person_id(user_id, platform))
        else:
            text = hermes_text.without_label(text, message.name)
    return message._replace(
        text=text,
        scheduled=message.scheduled or hermes_text.continues_goal(text),
        from_host=message.from_host or hermes_text.is_from_host(text),
    )


def _announce_cron_turn(pipeline: Pipeline, call: AfterTool) -> None:
    """So that a halt is recorded as unseen. Only the first announcement with one id counts."""
    if call.run and (job := re.fullmatch(_CRON_SESSION, call.session)):
        pipeline.handle(Incoming(call.session, "", id=call.run, scheduled=True, title=f"cron job {job[1]}"))
