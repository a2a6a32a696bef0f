"""Makes each event of a live host one transaction: lock its session, take the turn, save the session."""

import time
from collections.abc import Callable
from contextlib import ExitStack

from pulse.base.message import Place
from pulse.config import Config
from pulse.config.hosts import HOSTS
from pulse.store.sessions import Session, Sessions
from pulse.turn.effects import WorkspaceEffects
from pulse.turn.events import (
    AfterTool,
    Answer,
    BeforeTool,
    Command,
    Event,
    Incoming,
    Prompt,
    Reply,
    TokensUsed,
)
from pulse.turn.jobs import Jobs
from pulse.turn.notes import Note
from pulse.turn.turn import TurnEvent, take_turn

_COMMAND_FAILED = "Pulse could not do that; `pulse doctor` tells its owner why."
# Stands in for a session that is lost or cannot be read. It may have been private, so it counts as such.
_UNREADABLE = Session(private=True)


class Pipeline:
    """No event raises: a job that fails is logged and left out. Safe in any thread or process."""

    def __init__(
        self, config: Config, host: str, jobs: Jobs, commands: Callable[[Config, Command], str]
    ) -> None:
        self.config, self.jobs, self._commands = config, jobs, commands
        self._host, self._sessions = HOSTS[host], Sessions(config, host)

    def handle(self, event: Event) -> Answer:
        attempt = self.jobs.attempt
        if isinstance(event, Command):
            return Answer(
                notice=attempt("command", lambda: self._commands(self.config, event), _COMMAND_FAILED)
            )
        session, answer = attempt("turn", lambda: self._transact(event), (Session(), Answer()), seconds=None)
        if isinstance(event, Prompt):
            return answer._replace(mood=self._mood(_completed(event, session)))
        if isinstance(event, Incoming) and not event.overheard and answer.action == "go":
            attempt("pruning", self._prune, None)
            return answer._replace(mood=self._mood(event))
        return answer

    def tell(self, session: str, note: Note) -> Answer:
        """Gives a note that a host's own hook wrote, unless it is turned off, and puts it on record."""
        if note.kind in self.config.muted:
            return Answer()
        stored = self.jobs.attempt("session", lambda: self._sessions.peek(session), _UNREADABLE)
        effects = WorkspaceEffects(self.config, self._host, self.jobs, Prompt(session), time.time())
        effects.tell(stored, note.text, [note])
        return Answer(instruction=note.text)

    def _transact(self, event: TurnEvent) -> tuple[Session, Answer]:
        now, document = time.time(), self._sessions.document(event.session or "")
        # Reading the message is slow, so it is done before the lock is taken.
        effects = WorkspaceEffects(self.config, self._host, self.jobs, event, now)
        with ExitStack() as lock:

            def load() -> Session:
                if not self._may_change_session(event):
                    return document.peek() or Session()
                lock.enter_context(document.locked())
                blank = _UNREADABLE if document.path.exists() else Session()
                return document.load() or blank

            stored = self.jobs.attempt("session", load, None)
            before = stored or _UNREADABLE
            settings = self.config.settings_in(self._host.name, _channel(event, before))
            session, answer, _ = take_turn(before, event, now, self._host, settings, effects)
            if stored and session != stored:
                durable = _must_survive_power_cut(stored, session)
                self.jobs.attempt("session", lambda: document.write(session._asdict(), durable=durable), None)
        return session, answer

    def _may_change_session(self, event: TurnEvent) -> bool:
        if isinstance(event, BeforeTool):
            return any(self.config.limits)
        return isinstance(event, Incoming | AfterTool | TokensUsed | Reply)

    def _mood(self, event: Incoming | Prompt) -> str:
        def read() -> str:
            from pulse.turn.mood_text import mood_text

            place = self.config.place(event.channel, event.room, event.author, private=event.private)
            is_for_anyone = isinstance(event, Prompt) and place == Place() and not event.author
            return mood_text(
                self.config,
                None if is_for_anyone else place,
                event.author,
                has_persona=self._host.has_persona,
            )

        has_mood = self.config.settings_in(self._host.name, event.channel).mood
        return self.jobs.attempt("mood", read, "") if has_mood else ""

    def _prune(self) -> None:
        from pulse.store.pruning import prune_a_little

        prune_a_little(self.config)


def _must_survive_power_cut(before: Session, after: Session) -> bool:
    """A halt must, and so must the news that talk is private. The rest is about a run, which the cut ends."""
    return after.stage == "halted" or bool(after.halt_cause) or (after.private and not before.private)


def _completed(prompt: Prompt, session: Session) -> Prompt:
    """The prompt with whatever it leaves out taken from its session, unless it names another place."""
    if prompt.channel not in (None, session.channel) or prompt.room not in (None, session.room):
        return prompt
    return prompt._replace(
        channel=session.channel,
        room=session.room,
        private=prompt.private or session.private,
        author=prompt.author or session.author,
    )


def _channel(event: TurnEvent, session: Session) -> str | None:
    """Only a message must name its own channel. Any other event is in that of its session."""
    if isinstance(event, Incoming):
        return event.channel
    return (event.channel if isinstance(event, Prompt | Reply) else None) or session.channel
