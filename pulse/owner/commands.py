"""`/mood` and `/pulse`, as typed in chat."""

import re
import time
from collections.abc import Callable, Mapping

from pulse.base import validate
from pulse.base.message import MAX_ID, Place
from pulse.base.names import for_chat
from pulse.config import Config
from pulse.mood.record import Record
from pulse.owner import chat
from pulse.owner import forget_process as background_forget
from pulse.owner.standing import standing
from pulse.owner.steering import Steering
from pulse.store.state import StateStore
from pulse.turn.events import Command

# The command, perhaps with the bot's name as Telegram adds it, then a verb, then the rest.
_COMMAND = re.compile(r"\s*/?(mood|pulse)(?:@\S+)?(?:\s+(\S+)(.*))?\s*", re.IGNORECASE | re.DOTALL)

_HELP = """`/mood`: how I feel, and where you stand with me
`/pulse status`: the mood, and anything that needs a look
`/pulse why`: what moved the mood
`/pulse told`: what I was lately told, and why
`/pulse halts`: the latest runs that were stopped
`/pulse pause`, `/pulse resume`: hold the mood still, or let it move
`/pulse undo`: take back the last change to the mood
`/pulse forget NAME`: erase a person, by id or whole name"""
_NOT_AN_OWNER = "Only my owner can use `/pulse`. Anyone can ask `/mood`."
_STEERING: Mapping[str, tuple[Callable[[Steering], Record], str]] = {
    "pause": (Steering.pause, "The mood is paused, and holds still until `/pulse resume`."),
    "resume": (Steering.resume, "The mood is resumed."),
    "undo": (Steering.undo, "The last change to the mood is undone."),
}
_AFTER_FORGETTING: Mapping[background_forget.Outcome, str] = {
    "forgotten": "Forgotten: their messages, the relationship and all else that Pulse stored about them.",
    "unknown": "Nothing is stored about that person. Give a name as `/pulse why` shows it, or an id.",
    "unclear": "That is not one person's id or whole name, so nobody was forgotten.",
    "running": "Not done yet, and it may take a minute. To check, send it again or run `pulse forget`.",
    "failed": "That person could not be forgotten. Run `pulse forget` on the server to see why.",
}


def answer(config: Config, command: Command) -> str:
    """What to tell the person who typed it. No answer repeats what they typed."""
    now = time.time()
    if not (typed := _COMMAND.fullmatch(command.text)):
        return "Pulse knows `/mood` and `/pulse`."
    if typed[1].lower() == "mood":
        yours = standing(config, command.author, now, private=command.private)
        return " ".join((chat.mood(config, now, _place(config, command)), *yours))
    if not (command.owner or config.is_owner(command.author)):
        return _NOT_AN_OWNER
    match (typed[2] or "status").lower():
        case "status":
            return chat.status(config, now, private=command.private)
        case "why":
            return chat.why(config, now, _place(config, command), private=command.private)
        case "told":
            return chat.told(config, now, _place(config, command), command)
        case "halts":
            return chat.halts(config, now, private=command.private)
        case "forget":
            return _forget(config, typed[3].strip(), private=command.private)
        case verb if verb in _STEERING:
            return _steer(config, verb, now, _place(config, command))
        case "help":
            return _HELP
    return f"That is not one of Pulse's commands. They are:\n{_HELP}"


def _place(config: Config, command: Command) -> Place | None:
    """Where it was typed, if the host says."""
    place = config.place(command.channel, command.room, command.author, private=command.private)
    return None if place == Place() else place


def _steer(config: Config, verb: str, now: float, place: Place | None) -> str:
    steer, done = _STEERING[verb]
    if verb == "undo" and StateStore(config).peek().undo is None:
        return "There is no change to undo."
    steer(Steering(config, now))
    return f"{done} {chat.mood(config, now, place)}"


def _forget(config: Config, typed: str, *, private: bool) -> str:
    who = validate.identifier(typed)
    if not 0 < len(who) <= MAX_ID:
        return "Say whom to forget: `/pulse forget NAME`, or their id."
    outcome, candidates = background_forget.start(config, who)
    said = _AFTER_FORGETTING[outcome]
    if not candidates:
        return said
    if not private:
        return f"{said} Ask in a private chat to see who it could be."
    return f"{said} Give one of these ids: {', '.join(map(for_chat, candidates))}"
