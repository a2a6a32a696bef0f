"""A run belongs to whoever began it. These pure functions say what each event does to a session."""

import os
import re

from pulse.base.clock import MINUTE
from pulse.base.message import MAX_ID
from pulse.hosts.host import Host
from pulse.store.document_folder import digest
from pulse.store.sessions import Session
from pulse.turn.events import Incoming

# A run with no event for this long is over, even if the host never reported a reply.
_ABANDONED_AFTER = 10 * MINUTE
# A host that repeats an event does so at once, or within one batch of parallel calls.
_MARKS_KEPT = 128

# `/new`, `/queue@bot steer` or `/plugin:review`, but not `/etc/hosts is empty`.
_SLASH_WORD = r"\s*/([^\W\d][\w:@-]*)(?:\s+(\S+)|\s*$)"
_ROOT_FOLDERS = "app bin boot data dev etc home lib media mnt opt proc root sbin srv sys tmp users usr var"
# After one of these, the word with the slash is the subject of a sentence: "/login is broken".
_VERBS = (
    "is isn't was wasn't are has hasn't does doesn't won't can't keeps seems looks returns gives fails "
    "contains should still"
)


def is_speech(event: Incoming) -> bool:
    """Whether someone is saying something: it is not empty, a slash command, or the host's own notice."""
    if event.from_host or not event.text.strip():
        return False
    command = re.match(_SLASH_WORD, event.text) if "/" in event.text else None
    if command is None:
        return True
    name, next_word = command[1].lower(), (command[2] or "").lower()
    return bool(next_word) and (name in _ROOT_FOLDERS.split() or next_word in _VERBS.split())


def is_automatic(event: Incoming) -> bool:
    return event.scheduled or event.bot


def begins_run(session: Session, event: Incoming, host: Host, now: float) -> bool:
    if event.from_host or not (event.scheduled or is_speech(event)):
        return False
    if session.stage == "halted" and host.only_a_person_lifts_a_halt and is_automatic(event):
        return False
    if session.stage not in ("live", "halted") or abs(now - session.active_at) > _ABANDONED_AFTER:
        return True
    if session.scheduled:
        return True
    if is_automatic(event):
        return False
    return session.stage == "halted" or event.author == session.author


def after_message(session: Session, event: Incoming, host: Host, now: float) -> Session:
    session = session._replace(last_message=os.urandom(8).hex())
    if begins_run(session, event, host, now):
        return session._replace(
            turn=os.urandom(8).hex(),
            stage="live",
            active_at=now,
            author=event.author,
            next_author=None,
            channel=event.channel and event.channel[:MAX_ID],
            title=event.title and event.title[:MAX_ID],
            private=event.private,
            scheduled=event.scheduled,
            guidance="",
        )
    if is_speech(event) and not is_automatic(event):
        # The next reply may answer either person, so it is private if either message was.
        return session._replace(next_author=event.author, private=session.private or event.private)
    return session


def after_call(session: Session, now: float, *, own_run: bool) -> Session:
    """A call of the session's own that follows a reply begins a turn that no message announced."""
    if own_run and session.stage == "ended":
        session = session._replace(stage="live")
    # To the minute, so that most calls change nothing and cost no write.
    minute = now // MINUTE * MINUTE
    return session._replace(
        active_at=minute if session.stage == "live" else session.active_at, worked_at=minute
    )


def after_reply(session: Session, now: float) -> Session:
    """A halt outlasts the reply in which the agent explains it, unless someone else is waiting their turn."""
    return session._replace(
        stage="halted" if session.stage == "halted" and not session.next_author else "ended",
        active_at=now,
        author=session.next_author or session.author,
        next_author=None,
    )


def mark(*parts: str) -> str:
    """A short digest by which an event is known when it comes again."""
    return digest(*parts)[:16]


def with_marks(marks: tuple[str, ...], *new: str) -> tuple[str, ...]:
    return (*marks, *(one for one in new if one and one not in marks))[-_MARKS_KEPT:]
