"""What each event does to a session. Pure.

A run belongs to whoever began it. An event that was already delivered is known by its mark, a short digest
of its id, which the session keeps.
"""

import re
from typing import Literal

from pulse.base.clock import MINUTE
from pulse.base.message import MAX_ID
from pulse.base.names import digest
from pulse.config.hosts import Host
from pulse.store.sessions import Session
from pulse.turn.events import AfterTool, Answer, Incoming, Reply

# A run with no event for this long is over, even if the host never reported a reply.
ABANDONED_AFTER = 10 * MINUTE
# Where no reply has ever been reported, a pause is the only sign that a run has ended.
_PAUSE = MINUTE
# The time of a call is rounded down to this, so that most calls change nothing and cost no write.
_TICK = 10.0

# `/new`, `/queue@bot steer` or `/plugin:review`, but not `/etc/hosts is empty`.
_SLASH_WORD = r"\s*/([^\W\d][\w:@-]*)(?:\s+(\S+)|\s*$)"
_ROOT_FOLDERS = "app bin boot data dev etc home lib media mnt opt proc root sbin srv sys tmp users usr var"
# After one of these, the word with the slash is the subject of a sentence: "/login is broken".
_VERBS = (
    "is isn't was wasn't are has hasn't does doesn't won't can't keeps seems looks returns gives fails "
    "contains should still"
)

Arrival = Literal["new", "repeat", "edit"]

# A host that repeats an event does so at once, or within one batch of parallel calls.
_MARKS_KEPT = 96
# Every event reads and rewrites these, and nobody still waits for the answer to an older message.
_ANSWERS_KEPT = 12
_MARK_LENGTH = 16


def _is_speech(event: Incoming) -> bool:
    """Whether someone is saying something: it is not empty, a slash command, or the host's own notice."""
    if event.from_host or not event.text.strip():
        return False
    command = re.match(_SLASH_WORD, event.text) if "/" in event.text else None
    if command is None:
        return True
    if command[2] is None:
        return False
    from pulse.appraisal.crisis import is_crisis

    is_sentence = command[1].lower() in _ROOT_FOLDERS.split() or command[2].lower() in _VERBS.split()
    return is_sentence or is_crisis(event.text)


def is_automatic(event: Incoming) -> bool:
    return event.scheduled or event.bot


def is_persons_speech(event: Incoming) -> bool:
    return _is_speech(event) and not is_automatic(event)


def _begins_run(session: Session, event: Incoming, host: Host, now: float) -> bool:
    if event.from_host or (
        session.stage == "halted" and host.only_a_person_lifts_a_halt and is_automatic(event)
    ):
        return False
    if session.stage not in ("live", "halted") or abs(now - session.active_at) > ABANDONED_AFTER:
        return True
    if not (event.scheduled or _is_speech(event)):
        return False
    if session.scheduled:  # A run that a schedule began belongs to nobody.
        return True
    if is_automatic(event):
        return False
    has_paused = not session.has_replied and now - session.active_at > _PAUSE + _TICK
    return session.stage == "halted" or event.author == session.author or has_paused


def after_message(session: Session, event: Incoming, host: Host, now: float) -> Session:
    session = session._replace(last_message=digest(session.last_message, str(now)))
    if _begins_run(session, event, host, now):
        return session._replace(
            turn=session.last_message,
            stage="live",
            active_at=now,
            author=event.author,
            next_author=None,
            channel=event.channel and event.channel[:MAX_ID],
            room=event.room and event.room[:MAX_ID],
            title=event.title and event.title[:MAX_ID],
            private=event.private,
            scheduled=event.scheduled,
            guidance="",
        )
    if is_persons_speech(event):
        # The next reply may answer either person, so it is private if either message was.
        return session._replace(next_author=event.author, private=session.private or event.private)
    return session


def after_call(session: Session, tool: str | None, mark: str, now: float) -> Session:
    """A turn that calls a tool is no echo of the one before."""
    tick = now // _TICK * _TICK
    session = session._replace(calls=with_mark(session.calls, mark), tool=tool, worked_at=tick, echoes=0)
    return session._replace(active_at=tick) if session.stage == "live" else session


def after_reply(session: Session, now: float) -> Session:
    """A halt outlasts the reply in which the agent explains it, unless someone else is waiting their turn."""
    if session.stage == "halted" and not session.next_author:
        return session._replace(has_replied=True)
    author = session.next_author or session.author
    return session._replace(stage="ended", active_at=now, author=author, next_author=None, has_replied=True)


def message_key(event: Incoming, host: Host) -> str:
    """What a message shares with its edits; empty if it has no id. An id is unique only within its chat."""
    if not event.id:
        return ""
    return short_mark(
        event.id, event.text if host.ids_name_turns else "", event.author or "", event.channel or ""
    )


def message_mark(event: Incoming, host: Host) -> str:
    """The message's key, followed by a digest of its text."""
    key = message_key(event, host)
    return key and key + short_mark(key, event.text)


def call_mark(event: AfterTool, session: Session, host: Host) -> str:
    if not event.id:
        return ""
    scope = (session.turn, event.round or "") if host.reuses_call_ids else ()
    return short_mark(event.run or "", event.id, *scope)


def reply_mark(event: Reply, session: Session) -> str:
    return short_mark("reply", event.id or session.last_message, event.text)


def arrival(mark: str, marks: tuple[str, ...]) -> Arrival:
    if mark in marks:
        return "repeat"
    return "edit" if mark and any(other[:_MARK_LENGTH] == mark[:_MARK_LENGTH] for other in marks) else "new"


def with_mark(marks: tuple[str, ...], mark: str) -> tuple[str, ...]:
    """The latest marks, in which an edit replaces the text that came before it."""
    if not mark or mark in marks:
        return marks
    return (*(other for other in marks if other[:_MARK_LENGTH] != mark[:_MARK_LENGTH]), mark)[-_MARKS_KEPT:]


def with_answer(session: Session, mark: str, answer: Answer) -> Session:
    """Keep what the latest messages were told, to give it again on a resend."""
    answers = dict(session.answers)
    if answer.guidance or answer.routing:
        answers[mark] = {"guidance": answer.guidance, "routing": answer.routing}
    current = [(old, given) for old, given in answers.items() if old in session.messages]
    return session._replace(answers=dict(current[-_ANSWERS_KEPT:]))


def short_mark(*parts: str) -> str:
    return digest(*parts)[:_MARK_LENGTH]
