"""`/mood` and `/pulse`, as typed in chat. Answers are short, and hold nothing that could ping or link.

Outside a private chat they name no person and no conversation. A finding's detail may hold a path or a
server's address, so chat gets only its subject.
"""

import re
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping

from pulse.base import validate
from pulse.base.clock import span
from pulse.base.message import MAX_ID, Place
from pulse.base.names import for_chat
from pulse.config import Config
from pulse.doctor import routine_findings, with_workspace
from pulse.mood.state import Record
from pulse.mood.wording import describe
from pulse.owner.account import IN_CHAT, Account, quoted, told_in_words
from pulse.owner.forgetting import FAILED, FORGOTTEN, NOTHING_STORED, UNCLEAR
from pulse.owner.halts import HaltReport, how_to_allow
from pulse.owner.steering import Steering
from pulse.store.people import FamiliarityStore
from pulse.store.state import History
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
    if not (typed := _COMMAND.fullmatch(command.text)):
        return "Pulse knows `/mood` and `/pulse`."
    account, private = Account(config, time.time(), IN_CHAT), command.private
    place: Place | None = config.place(command.channel, command.room, command.author, private=private)
    if place == Place():  # The host did not say where it was typed.
        place = None
    if typed[1].lower() == "mood":
        return " ".join((describe(account.mood(place), "I"), *_standing(account, command)))
    if not (command.owner or config.is_owner(command.author)):
        return _NOT_AN_OWNER
    match (typed[2] or "status").lower():
        case "status":
            return _joined(_status(account, private), config, private)
        case "halts":
            return _joined(_halts(account, private), config, private)
        case "why" if private:
            sentences = account.why(History(config.paths).recent())
            return "\n".join([*sentences[:_MOST_SENTENCES], *account.audience_lines()])
        case "why":  # Even unnamed, the details may tell a room what someone said in private.
            return f"{describe(account.mood(place))} Ask in a private chat for the details."
        case "told":
            return _told(account, place, command)
        case "forget":
            return _forget(config, typed[3].strip(), private)
        case "undo" if account.state.undo is None:
            return "There is no change to undo."
        case verb if verb in _STEERING:
            steer, done = _STEERING[verb]
            steer(Steering(config, account.now))
            steered = Account(config, account.now)
            return f"{done} {describe(steered.mood(place), 'I')}"
        case "help":
            return _HELP
    return f"That is not one of Pulse's commands. They are:\n{_HELP}"


def _forget(config: Config, typed: str, private: bool) -> str:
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


def _standing(account: Account, command: Command) -> Iterator[str]:
    """Sentences, and none for a stranger. Private talk moves regard too, so a room is never told of that."""
    visits = FamiliarityStore(account.config.paths).visits(command.author, private=command.private)
    if visits and visits.is_regular:
        title = "a friend" if visits.is_friend else "a regular"
        yield f"You are {title}: we have talked on {visits.days} days."
    elif visits:
        yield "I am still getting to know you."
    if command.author and command.private:
        person = account.mood().person(command.author)
        if person and (regard := _REGARD.get(person.standing(account.now))):
            yield regard


def _status(account: Account, private: bool) -> Iterator[str]:
    mood = account.mood()
    yield f"{describe(mood)} ({mood.tag}{', paused' if mood.paused else ''})"
    yield ", ".join(f"{name} {value:.2f}" for name, value in mood.dims.items())
    if private:
        yield from account.audience_lines()
    if stopped_at := account.stopped_at():
        yield f"Beats have stopped, so that is as it was {span(account.now - stopped_at)} ago."
    findings = routine_findings(account.config, account.now)
    subjects = dict.fromkeys(finding.subject for finding in findings if finding.level != "ok")
    if "halts" in subjects:
        yield "A run was halted with nobody there to see it: `/pulse halts` tells more."
    # The subject `mood` is the pause, which the first line gives.
    if faults := [subject for subject in subjects if subject not in ("halts", "mood")]:
        yield f"To look at: {', '.join(faults)}. Run `pulse doctor` on the server."


def _told(account: Account, place: Place | None, command: Command) -> str:
    """A room gets only its own mood text. Even a count of notes could show that someone is in distress."""
    author = command.author if command.private else None
    text = mood_text(account.config, place, author, has_persona=any(account.personas()))
    is_off = account.config.mood_is_off_in(command.channel)
    said = "The mood is off here." if is_off else f"The mood text here:\n{quoted(_for_quoting(text))}"
    if not command.private:
        return f"{said}\nAsk in a private chat for the notes."
    ending = f"\n\n{account.turns_in_words()} `pulse told` on the server shows more."
    for entry in reversed(account.told()):
        where, what = told_in_words(entry, _for_quoting)
        more = f"\n\n{span(account.now - entry['at']).capitalize()} ago in {where}:\n{what}"
        if len(said + more + ending) > _MOST_CHARACTERS:
            break
        said += more
    return said + ending


def _for_quoting(words: str) -> str:
    """Without blank lines, and without the dots for which chat services link a tool's name."""
    compact = "\n".join(line for line in words.splitlines() if line)
    return re.sub(r"`[^`]+`", lambda tool: tool[0].replace(".", "_"), compact)


def _halts(account: Account, private: bool) -> Iterator[str]:
    halted = [report for report in account.halts if report.is_halt]
    if not halted:
        warnings = len(account.halts)
        yield f"No halts lately, and {warnings} warning(s)." if warnings else "No halts or warnings lately."
        return
    for report in halted[:_MOST_HALTS]:
        yield _halt(account, report, private)
    if len(halted) > _MOST_HALTS:
        yield f"`pulse govern list` on the server shows all {len(halted)}."
    if not private:
        yield "Ask in a private chat for where, and for how to allow a tool."


def _halt(account: Account, report: HaltReport, private: bool) -> str:
    # Chat services link whatever looks like a domain. The governor takes `a_b` for the tool `a.b`.
    tool = (report.tool or "").replace(".", "_")
    when = f"{span(account.now - report.incident.at).capitalize()} ago"
    what = f"{f'`{tool}`' if tool else 'The run'}: {report.problem}."
    if not private:
        return f"{when} ({report.outcome}). {what}"
    where = ", ".join(filter(None, (for_chat(report.conversation), report.host)))
    allow = how_to_allow(report.incident._replace(tool=tool), account.config.governor)
    return f"{when} in {where} ({report.outcome}). {what} {allow}"


def _joined(lines: Iterable[str], config: Config, private: bool) -> str:
    """A room is not told the workspace's path."""
    return "\n".join(with_workspace(line, config, elsewhere=True) if private else line for line in lines)
