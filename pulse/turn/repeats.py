"""Tells an event that was already delivered. The session keeps a mark, a short digest, of each recent id."""

from typing import Literal

from pulse.base.names import digest
from pulse.config.hosts import Host
from pulse.store.sessions import Session
from pulse.turn.events import AfterTool, Answer, Incoming, Reply

Arrival = Literal["new", "repeat", "edit"]

# A host that repeats an event does so at once, or within one batch of parallel calls.
_MARKS_KEPT = 96
_MARK_LENGTH = 16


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
    """Keep what a message was told, for as long as its mark is kept, to give it again on a resend."""
    answers = dict(session.answers)
    if answer.guidance or answer.routing:
        answers[mark] = {"guidance": answer.guidance, "routing": answer.routing}
    return session._replace(answers={old: given for old, given in answers.items() if old in session.messages})


def short_mark(*parts: str) -> str:
    return digest(*parts)[:_MARK_LENGTH]
