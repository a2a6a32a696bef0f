"""Notices when the agent and another bot only acknowledge each other."""

import re

from pulse.base.clock import MINUTE
from pulse.store.document_folder import digest
from pulse.store.sessions import Session
from pulse.turn.events import Incoming

CAUSE = "bot_loop"

# This many exchanges in a row with nothing new are a loop.
_IDLE_EXCHANGES = 6
# Bots answer each other in seconds. A slower one is reporting events as they happen.
_PROMPTLY = 2 * MINUTE
# A fresh way to say "noted" has a few new words, and a message with this many has something to say.
_NEWS = 6
# A new figure may be a result, a move or only a counter, so such an exchange counts for less.
_WITH_A_NEW_FIGURE = 0.2
_WORDS_KEPT = 200
# So many words share a hash this short that the hashes do not give the words away.
_HASH_MASK = 0xFFF
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+"
_LONGEST = 2_000


def is_loop(session: Session) -> bool:
    return session.bot_idle >= _IDLE_EXCHANGES


def after_message(session: Session, event: Incoming, now: float) -> Session:
    """An exchange is a reply of the agent's and a bot's answer to it. A person's message ends the count."""
    if not event.bot:
        return session if event.scheduled or event.from_host else session._replace(bot_idle=0.0, bot_words=())
    session, new_words = _hear(session, event.text)
    has_worked = session.worked_at > 0 and now - session.worked_at < _PROMPTLY
    if len(new_words) >= _NEWS or has_worked or now - session.active_at > _PROMPTLY:
        return session._replace(bot_idle=0.0)
    if session.stage != "ended":
        return session
    has_figure = any(character.isdigit() for word in new_words for character in word)
    return session._replace(bot_idle=session.bot_idle + (_WITH_A_NEW_FIGURE if has_figure else 1.0))


def after_reply(session: Session, text: str) -> Session:
    """The agent's side counts too: a bot may say only "next" to an agent that has plenty to tell."""
    if not session.bot_words:
        return session
    session, new_words = _hear(session, text)
    return session._replace(bot_idle=0.0) if len(new_words) >= 2 * _NEWS else session


def _hear(session: Session, text: str) -> tuple[Session, list[str]]:
    """The session with the words of `text` noted, and those that it had not heard."""
    words = re.findall(_WORD, text[:_LONGEST].casefold()) or [""]
    hashes = {int(digest(word), 16) & _HASH_MASK: word for word in words}
    new = sorted(hashes.keys() - set(session.bot_words))
    return session._replace(bot_words=(*session.bot_words, *new)[-_WORDS_KEPT:]), [hashes[one] for one in new]
