"""The reports as chat messages: short, and with nothing that could ping or link.

Outside a private chat they name no person and no conversation. A finding's detail may hold a path or a
server's address, so chat gets only its subject.
"""

import re

from pulse.base.clock import span
from pulse.base.message import Place
from pulse.base.names import for_chat, person_name
from pulse.config import Config
from pulse.doctor.checks import routine_findings, with_workspace
from pulse.mood.feelings import describe
from pulse.owner.advice import how_to_allow
from pulse.owner.halts import HaltReport, recent_reports
from pulse.owner.mood import MoodReport
from pulse.owner.told import ToldReport, personas_in_use, whereabouts
from pulse.store.history import History
from pulse.turn.events import Command
from pulse.turn.mood_text import mood_text

# With these an answer stays well under Discord's 2,000 characters.
_MOST_HALTS = 3
_MOST_SENTENCES = 10
_MOST_CHARACTERS = 1_900


def mood(config: Config, now: float, place: Place | None) -> str:
    return describe(MoodReport(config, now).mood_in(place), "I")


def status(config: Config, now: float, *, private: bool) -> str:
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


def why(config: Config, now: float, place: Place | None, *, private: bool) -> str:
    report = MoodReport(config, now)
    if not private:  # Even unnamed, the details may tell a room what someone said in private.
        return f"{describe(report.mood_in(place))} Ask in a private chat for the details."
    sentences = report.why(
        History(config.paths).recent(), lambda author, name: for_chat(person_name(author, name))
    )
    return "\n".join([*sentences[:_MOST_SENTENCES], *report.audience_lines(for_chat)])


def told(config: Config, now: float, place: Place | None, command: Command) -> str:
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


def halts(config: Config, now: float, *, private: bool) -> str:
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
