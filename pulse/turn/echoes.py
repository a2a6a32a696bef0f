"""Notices automatic turns that come back to back, call no tool, and only repeat one reply. Pure."""

import re

from pulse.base.names import digest
from pulse.store.sessions import Session
from pulse.turn.events import Incoming

CAUSE = "same_reply"
PROBLEM = "automatic turns kept giving the same reply"

# A goal's next turn begins at once. A schedule leaves a minute or more between turns.
_BACK_TO_BACK = 20.0
# Turns with one reply, after which the next is stopped.
_MOST_TURNS = 5


def is_loop(session: Session) -> bool:
    return session.echoes >= _MOST_TURNS


def after_message(session: Session, event: Incoming, now: float) -> Session:
    """Any other prompt, or a pause, starts the count again."""
    prompt = _wording(event.text) if event.scheduled else ""
    goes_on = prompt and prompt == session.prompt and abs(now - session.active_at) < _BACK_TO_BACK
    if not goes_on:
        return session._replace(prompt=prompt, echoes=0)
    # A turn that is stopped is no pause.
    return session._replace(active_at=now) if is_loop(session) else session


def after_reply(session: Session, text: str) -> Session:
    if not session.prompt or is_loop(session):
        return session
    reply = _wording(text)
    return session._replace(echo=reply, echoes=session.echoes + 1 if reply == session.echo else 1)


def _wording(text: str) -> str:
    """A digest that a clock or a counter in the text does not change."""
    return digest(re.sub(r"[\d\s]+", "", text))[:16]
