"""Notices loops of talk, which call no tool. Pure.

Either the agent and another bot only acknowledge each other, or automatic turns come back to back and only
repeat one reply.
"""

import re

from pulse.base.clock import MINUTE
from pulse.base.names import digest
from pulse.store.sessions import Session
from pulse.turn.events import Incoming
from pulse.turn.notices import Ruling, problem

# This many exchanges in a row with nothing new are a loop.
_IDLE_EXCHANGES = 6
# Bots answer each other in seconds. A slower one is reporting events as they happen.
_PROMPTLY = 2 * MINUTE
# A fresh way to say "noted" has a few new words, and a message with this many has something to say.
_NEWS = 6
# A short message with a new word may be a move, an item or only a counter, so it counts for little.
_SHORT_BUT_NEW = 0.1
# With one of these, a short message is an acknowledgement however it is worded.
_ACKNOWLEDGES = (
    r"(?i)\b(ack|acknowledged|noted|understood|thanks|thank you|welcome|got it|roger|standing by|sounds good"
    r"|gracias|entendido|obrigad[oa]|спасибо|принято)\b|收到|谢谢|明白|了解|ありがとう"
)
_WORDS_KEPT = 200
# So many words share a hash this short that the hashes do not give the words away.
_HASH_MASK = 0xFFF
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+"
_LONGEST = 2_000

# A goal's next turn begins at once. A schedule leaves a minute or more between turns.
_BACK_TO_BACK = 20.0
# Turns with one reply, after which the next is stopped.
_MOST_TURNS = 5


def halt(session: Session, event: Incoming) -> Ruling | None:
    """For a message that no person wrote, and that only keeps the agent talking."""
    if event.bot and session.bot_idle >= _IDLE_EXCHANGES:
        cause = "bot_loop"
    elif event.scheduled and session.echoes >= _MOST_TURNS:
        cause = "same_reply"
    else:
        return None
    return Ruling("halt", cause, f"Do not reply: {problem(cause)}.", is_new=not session.refusing)


def after_message(session: Session, event: Incoming, now: float) -> Session:
    """Echoes are counted while a schedule repeats one prompt. Any other, or a pause, starts them again."""
    session = _bots_after_message(session, event, now)
    prompt = _wording(event.text) if event.scheduled else ""
    goes_on = prompt and prompt == session.prompt and abs(now - session.active_at) < _BACK_TO_BACK
    if not goes_on:
        return session._replace(prompt=prompt, echoes=0)
    # A turn that is stopped is no pause.
    return session._replace(active_at=now) if session.echoes >= _MOST_TURNS else session


def after_reply(session: Session, text: str) -> Session:
    session = _bots_after_reply(session, text)
    if not session.prompt or session.echoes >= _MOST_TURNS:
        return session
    reply = _wording(text)
    return session._replace(echo=reply, echoes=session.echoes + 1 if reply == session.echo else 1)


def _bots_after_message(session: Session, event: Incoming, now: float) -> Session:
    """An exchange is a reply of the agent's and a bot's answer to it. A person's message ends the count."""
    if not event.bot:
        return session if event.scheduled or event.from_host else session._replace(bot_idle=0.0, bot_words=())
    session, is_newcomer = _note_words(session, [f"@{event.author}"])
    session, new_words = _note_words(session, _words(event.text))
    has_worked = now - session.worked_at < _PROMPTLY
    if is_newcomer or new_words >= _NEWS or has_worked or now - session.active_at > _PROMPTLY:
        return session._replace(bot_idle=0.0)
    if session.stage != "ended":
        return session
    says_something = new_words and not re.search(_ACKNOWLEDGES, event.text[:_LONGEST])
    return session._replace(bot_idle=session.bot_idle + (_SHORT_BUT_NEW if says_something else 1.0))


def _bots_after_reply(session: Session, text: str) -> Session:
    """The agent's side counts too: a bot may say only "next" to an agent that has plenty to tell."""
    if not session.bot_words or session.bot_idle >= _IDLE_EXCHANGES:
        return session
    if not text:  # An agent that keeps silent is not keeping a loop going.
        return session._replace(bot_idle=0.0)
    session, new_words = _note_words(session, _words(text))
    says_something = new_words and not re.search(_ACKNOWLEDGES, text[:_LONGEST])
    return session._replace(bot_idle=max(session.bot_idle - 1, 0.0)) if says_something else session


def _words(text: str) -> list[str]:
    return re.findall(_WORD, text[:_LONGEST].casefold())


def _note_words(session: Session, words: list[str]) -> tuple[Session, int]:
    """The session with these words noted as the latest, and how many of them it had not heard."""
    heard = {int(digest(word), 16) & _HASH_MASK for word in words}
    earlier = [one for one in session.bot_words if one not in heard]
    latest = (*earlier, *sorted(heard))[-_WORDS_KEPT:]
    return session._replace(bot_words=latest), len(heard.difference(session.bot_words))


def _wording(text: str) -> str:
    """A digest that a clock or a counter in the text does not change."""
    return digest(re.sub(r"[\d\s]+", "", text))[:16]
