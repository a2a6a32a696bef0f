"""`/mood` and `/pulse`, as typed in chat. Answers are short, and hold nothing that could ping or link.

Outside a private chat they name no person and no conversation. A finding's detail may hold a path or a
server's address, so chat gets only its subject.
"""

import re
import tempfile
import time
from collections.abc import Callable, Mapping

from pulse.base import validate
from pulse.base.clock import span
from pulse.base.message import MAX_ID, Place
from pulse.base.names import for_chat, person_name
from pulse.config import Config
from pulse.doctor.checks import routine_findings, with_workspace
from pulse.mood.people import stored_id
from pulse.mood.record import Record
from pulse.mood.wording import describe
from pulse.owner.forgetting import FAILED, FORGOTTEN, NOTHING_STORED, UNCLEAR
from pulse.owner.halts import HaltReport, how_to_allow, recent_reports
from pulse.owner.mood import MoodReport
from pulse.owner.steering import Steering
from pulse.owner.told import ToldReport, personas_in_use, whereabouts
from pulse.store.people import FamiliarityStore
from pulse.store.state import History, StateStore
from pulse.turn import background
from pulse.turn.events import Command
from pulse.turn.mood_text import mood_text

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
# Seconds to wait for `/pulse forget`: usually enough, and less than a hook's time limit for one job.
_FORGET_WAIT = 1.4
# By the process's exit code, which is None while it runs.
_AFTER_FORGETTING: Mapping[int | None, str] = {
    FORGOTTEN: "Forgotten: their messages, the relationship and all else that Pulse stored about them.",
    NOTHING_STORED: "Nothing is stored about that person. Give a name as `/pulse why` shows it, or an id.",
    UNCLEAR: "That is not one person's id or whole name, so nobody was forgotten.",
    None: "Not done yet, and it may take a minute. To check, send it again or run `pulse forget`.",
    FAILED: "That person could not be forgotten. Run `pulse forget` on the server to see why.",
}
_REGARD = {
    "close": "I feel close to you.",
    "friendly": "I am fond of you.",
    "wary": "I am a little wary of you, which kind words or time will mend.",
    "cool": "I am keeping my distance from you, which kind words or time will mend.",
}
# With these an answer stays well under Discord's 2,000 characters.
_MOST_HALTS = 3
_MOST_SENTENCES = 10
_MOST_CHARACTERS = 1_900


def answer(config: Config, command: Command) -> str:
    """What to tell the person who typed it. No answer repeats what they typed."""
    now = time.time()
    if not (typed := _COMMAND.fullmatch(command.text)):
        return "Pulse knows `/mood` and `/pulse`."
    place, private = _place(config, command), command.private
    if typed[1].lower() == "mood":
        yours = _standing(config, command.author, now, private=private)
        return " ".join((_mood(config, now, place), *yours))
    if not (command.owner or config.is_owner(command.author)):
        return _NOT_AN_OWNER
    match (typed[2] or "status").lower():
        case "status":
            return _status(config, now, private=private)
        case "why":
            return _why(config, now, place, private=private)
        case "told":
            return _told(config, now, place, command)
        case "halts":
            return _halts(config, now, private=private)
        case "forget":
            return _forget(config, typed[3].strip(), private=private)
        case verb if verb in _STEERING:
            return _steer(config, verb, now, place)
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
    return f"{done} {_mood(config, now, place)}"


def _forget(config: Config, typed: str, *, private: bool) -> str:
    who = validate.identifier(typed)
    if not 0 < len(who) <= MAX_ID:
        return "Say whom to forget: `/pulse forget NAME`, or their id."
    # In a process of its own, since it may wait for a beat for longer than a hook can.
    with tempfile.TemporaryFile() as output:
        code = background.start("forget", config, who.encode(), wait=_FORGET_WAIT, output=output.fileno())
        output.seek(0)
        candidates = output.read().decode().splitlines() if code == UNCLEAR else []
    said = _AFTER_FORGETTING.get(code, _AFTER_FORGETTING[FAILED])
    if not candidates:
        return said
    if not private:
        return f"{said} Ask in a private chat to see who it could be."
    return f"{said} Give one of these ids: {', '.join(map(for_chat, candidates))}"


def _standing(config: Config, author: str | None, now: float, *, private: bool) -> list[str]:
    """Sentences, and none for a stranger. Private talk moves regard too, so a room is never told of that."""
    said = []
    if visits := FamiliarityStore(config.paths).visits(author, private=private):
        if visits.is_regular:
            title = "a friend" if visits.is_friend else "a regular"
            said.append(f"You are {title}: we have talked on {visits.days} days.")
        else:
            said.append("I am still getting to know you.")
    if author and private:
        people = StateStore(config).peek().mood.people
        if (person := people.get(stored_id(people, author))) and person.standing(now) in _REGARD:
            said.append(_REGARD[person.standing(now)])
    return said


def _mood(config: Config, now: float, place: Place | None) -> str:
    return describe(MoodReport(config, now).mood_in(place), "I")


def _status(config: Config, now: float, *, private: bool) -> str:
    report = MoodReport(config, now)
    lines = [
        f"{report.feeling} ({report.mood.tag}{', paused' if report.mood.paused else ''})",
        ", ".join(f"{name} {value:.2f}" for name, value in report.mood.dims.items()),
    ]
    if private:
        lines += report.audience_lines(for_chat)
    if stopped_at := report.stopped_at:
        lines.append(f"Beats have stopped, so that is as it was {span(now - stopped_at)} ago.")
    subjects = dict.fromkeys(f.subject for f in routine_findings(config, now) if f.level != "ok")
    if "halts" in subjects:
        lines.append("A run was halted with nobody there to see it: `/pulse halts` tells more.")
    # The subject `mood` is the pause, which the first line gives.
    if faults := [subject for subject in subjects if subject not in ("halts", "mood")]:
        lines.append(f"To look at: {', '.join(faults)}. Run `pulse doctor` on the server.")
    return _joined(lines, config, private)


def _why(config: Config, now: float, place: Place | None, *, private: bool) -> str:
    report = MoodReport(config, now)
    if not private:  # Even unnamed, the details may tell a room what someone said in private.
        return f"{describe(report.mood_in(place))} Ask in a private chat for the details."
    sentences = report.why(
        History(config.paths).recent(), lambda author, name: for_chat(person_name(author, name))
    )
    return "\n".join([*sentences[:_MOST_SENTENCES], *report.audience_lines(for_chat)])


def _told(config: Config, now: float, place: Place | None, command: Command) -> str:
    """A room gets only its own mood text. Even a count of notes could show that someone is in distress."""
    text = mood_text(
        config, place, command.author if command.private else None, has_persona=any(personas_in_use(config))
    )
    is_off = config.mood_is_off_in(command.channel)
    here = "The mood is off here." if is_off else f"The mood text here:\n{_quoted(text)}"
    if not command.private:
        return f"{here}\nAsk in a private chat for the notes."
    report = ToldReport(config, now)
    parts = [here, f"{report.summary} `pulse told` on the server shows more."]
    for entry in reversed(report.entries()):
        lines = [
            f"{span(now - entry['at']).capitalize()} ago in {whereabouts(entry, for_chat)}:",
            _quoted(_unlinked(entry["words"])),
            *(f"{note['kind']}: {_unlinked(note['reading'])} {note['turn_off']}" for note in entry["notes"]),
        ]
        longer = [*parts[:-1], "\n".join(lines), parts[-1]]
        if len("\n\n".join(longer)) > _MOST_CHARACTERS:
            break
        parts = longer
    return "\n\n".join(parts)


def _quoted(words: str) -> str:
    return "\n".join(f"> {line}" for line in words.splitlines() if line)


def _unlinked(words: str) -> str:
    """Chat services link a tool's name that looks like a domain."""
    return re.sub(r"`[^`]+`", lambda tool: tool[0].replace(".", "_"), words)


def _halts(config: Config, now: float, *, private: bool) -> str:
    reports = recent_reports(config, now)
    halted = [report for report in reports if report.is_halt]
    if not halted:
        return (
            f"No halts lately, and {len(reports)} warning(s)." if reports else "No halts or warnings lately."
        )
    lines = [_halt(config, report, now, private) for report in halted[:_MOST_HALTS]]
    if len(halted) > _MOST_HALTS:
        lines.append(f"`pulse govern list` on the server shows all {len(halted)}.")
    if not private:
        lines.append("Ask in a private chat for where, and for how to allow a tool.")
    return _joined(lines, config, private)


def _joined(lines: list[str], config: Config, private: bool) -> str:
    """A room is not told the workspace's path."""
    return "\n".join(with_workspace(line, config, elsewhere=True) if private else line for line in lines)


def _halt(config: Config, report: HaltReport, now: float, private: bool) -> str:
    # Chat services link whatever looks like a domain. The governor takes `a_b` for the tool `a.b`.
    tool = (report.tool or "").replace(".", "_")
    when = f"{span(now - report.incident.at).capitalize()} ago"
    what = f"{f'`{tool}`' if tool else 'The run'}: {report.problem}."
    if not private:
        return f"{when} ({report.outcome}). {what}"
    where = ", ".join(filter(None, (for_chat(report.conversation), report.host)))
    allow = how_to_allow(report.incident._replace(tool=tool), config.governor)
    return f"{when} in {where} ({report.outcome}). {what} {allow}"
