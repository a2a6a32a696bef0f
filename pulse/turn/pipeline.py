"""What Pulse does on each event of a turn, whatever the host. Each job imports what it needs when it runs."""

import time
from collections.abc import Callable
from functools import partial

from pulse.config import Config
from pulse.hosts import HOSTS
from pulse.store.pruning import prune_a_little
from pulse.store.sessions import Session, Sessions
from pulse.turn import bots, ownership
from pulse.turn.events import AfterTool, Answer, BeforeTool, Command, Event, Incoming, Prompt, Reply, RunEnded
from pulse.turn.governing import Governing
from pulse.turn.jobs import Jobs

# What an agent says when it has chosen not to answer.
_SILENCE = ("", "NO_REPLY", "HEARTBEAT_OK")
_COMMAND_FAILED = "Pulse could not do that; `pulse doctor` tells its owner why."


class Pipeline:
    """No event raises: a job that fails is logged and left out. Safe in any thread or process."""

    def __init__(self, config: Config, host: str, jobs: Jobs) -> None:
        self.config = config
        self._host, self.jobs, self._attempt = HOSTS[host], jobs, jobs.attempt
        self._sessions = Sessions(config, host)
        self._governing = Governing(config, host, jobs)

    def handle(self, event: Event) -> Answer:
        match event:
            case Incoming():
                return self._overheard(event) if event.overheard else self._message(event)
            case Prompt():
                return self._prompt(event)
            case BeforeTool():
                return self._governing.before_tool(event)
            case AfterTool():
                return self._governing.after_tool(event)
            case RunEnded():
                return self._governing.run_ended(event)
            case Reply():
                return self._reply(event)
            case Command():
                return Answer(notice=self._attempt("command", lambda: self._command(event), _COMMAND_FAILED))

    def _message(self, event: Incoming) -> Answer:
        now = time.time()
        delivery, identity = self._marks(event)

        def starts_turn(session: Session) -> bool:
            # Where an id names a whole turn, the same words again are the person's own repetition.
            return self._host.ids_name_turns or {delivery, identity}.isdisjoint(session.messages)

        def note(session: Session) -> Session:
            if starts_turn(session):
                session = bots.after_message(session, event, now)
                if not (event.bot and bots.is_loop(session)):
                    session = ownership.after_message(session, event, self._host, now)
            return session._replace(messages=ownership.with_marks(session.messages, delivery, identity))

        before, session = self._update(event.session, note)
        if event.bot and bots.is_loop(session):
            answer = self._governing.bot_loop(event, session, is_new=not bots.is_loop(before))
            if answer.action == "halt":
                return answer
        if session.turn != before.turn:
            self._governing.begin_run(event.session, automatic=ownership.is_automatic(event))

        if delivery in before.answers:
            answer = Answer(**before.answers[delivery])
        elif ownership.is_speech(event) and not ownership.is_automatic(event):
            is_repeat = delivery in before.messages
            is_edit = not is_repeat and identity in before.messages
            if not is_repeat and self.config.settings_in(self._host.name, event.channel).mood:
                self._attempt("buffer", lambda: self._buffer_message(event, identity, is_edit=is_edit), None)
            answer = self._guide(event, session, delivery, now, is_new=not (is_repeat or is_edit))
        elif session.turn != before.turn and session.halt_cause:
            answer = self._guide(event._replace(text=""), session, delivery, now, is_new=False)
        else:
            answer = Answer()
        self._attempt("pruning", lambda: prune_a_little(self.config), None)
        return answer._replace(mood=self._mood(event.channel, event.author))

    def _marks(self, event: Incoming) -> tuple[str, str]:
        """One mark for this very delivery, and one that its edits share. Empty if there is no id."""
        if not event.id:
            return "", ""
        delivery = ownership.mark(event.id, event.text)
        if self._host.ids_name_turns:
            return delivery, ""
        return delivery, ownership.mark("message", event.id, event.author or "", event.channel or "")

    def _guide(self, event: Incoming, session: Session, delivery: str, now: float, *, is_new: bool) -> Answer:
        from pulse.turn.guidance import Guide

        def guide() -> Answer:
            halt_note = ""
            if session.halt_cause:
                from pulse.turn import notices

                halt_note = notices.for_next_turn(session.halt_cause, session.halt_tool)
            return Guide(self.config, self._host.name, self.jobs, event, is_new=is_new).answer(
                session, halt_note, now
            )

        def remember(session: Session) -> Session:
            answers = {**session.answers, delivery: {"guidance": answer.guidance, "routing": answer.routing}}
            return session._replace(
                guidance=answer.guidance,
                halt_cause=None,
                halt_tool=None,
                answers={mark: given for mark, given in answers.items() if mark in session.messages},
            )

        answer = self._attempt("guidance", guide, Answer(), seconds=None)  # Each part has its own limit.
        if answer.guidance:
            self._update(event.session, remember)
        return answer

    def _overheard(self, event: Incoming) -> Answer:
        settings = self.config.settings_in(self._host.name, event.channel)
        if settings.overhear and settings.mood and ownership.is_speech(event) and not event.bot:
            identity = self._marks(event)[1]
            before, _ = self._update(
                event.session,
                lambda session: session._replace(messages=ownership.with_marks(session.messages, identity)),
            )
            is_edit = identity in before.messages
            self._attempt("buffer", lambda: self._buffer_message(event, identity, is_edit=is_edit), None)
        return Answer()

    def _prompt(self, event: Prompt) -> Answer:
        session = Session()
        if name := event.session:
            session = self._attempt("session", lambda: self._sessions.peek(name), session)
        return Answer(
            mood=self._mood(event.channel or session.channel, session.author),
            guidance=session.guidance if event.compacted else "",
        )

    def _reply(self, event: Reply) -> Answer:
        now = time.time()

        def mark_in(session: Session) -> str:
            return ownership.mark("reply", event.id or session.last_message, event.text)

        def note(session: Session) -> Session:
            if mark_in(session) in session.messages:
                return session
            marks = ownership.with_marks(session.messages, mark_in(session))
            return ownership.after_reply(bots.after_reply(session, event.text), now)._replace(messages=marks)

        # If the session cannot be read, the reply may be to a private message.
        before, after = self._update(event.session, note, Session(private=True))
        if before.stage == "halted" and after.stage == "ended":
            self._governing.begin_run(event.session, automatic=False)
        is_spoken = event.text.strip() not in _SILENCE and not before.scheduled
        has_mood = self.config.settings_in(self._host.name, event.channel or before.channel).mood
        if is_spoken and has_mood and mark_in(before) not in before.messages:
            self._attempt("buffer", partial(self._buffer_reply, event, before, now), None)
        return Answer()

    def _update(
        self, name: str, change: Callable[[Session], Session], unknown: Session | None = None
    ) -> tuple[Session, Session]:
        """The session before and after. If the store fails, the event goes on as the first of its session."""
        unknown = unknown or Session()
        stored = self._attempt("session", lambda: self._sessions.update(name, change), None)
        return stored or (unknown, change(unknown))

    def _buffer_message(self, event: Incoming, key: str, *, is_edit: bool) -> None:
        from pulse.base.message import MAX_ID, Message
        from pulse.store.buffer import Buffer

        message = Message.new(
            "user",
            event.text,
            now=time.time(),
            author=event.author,
            channel=event.channel,
            private=event.private,
            name=event.name and event.name[:MAX_ID],
            overheard=event.overheard,
            agent_names=tuple(name[:MAX_ID] for name in event.agent_names[:8]),
            key=key or None,
        )
        buffer = Buffer(self.config)
        (buffer.edit if is_edit else buffer.append)(message)

    def _buffer_reply(self, event: Reply, session: Session, now: float) -> None:
        from pulse.base.message import Message
        from pulse.store.buffer import Buffer

        private = event.private or session.private
        answers = event.to or session.author
        Buffer(self.config).append(
            Message.new(
                "assistant", event.text, now=now, channel=event.channel, private=private, answers=answers
            )
        )

    def _mood(self, channel: str | None, author: str | None) -> str:
        def read() -> str:
            from pulse.turn.mood_text import mood_text

            return mood_text(self.config, author, time.time())

        return (
            self._attempt("mood", read, "") if self.config.settings_in(self._host.name, channel).mood else ""
        )

    def _command(self, event: Command) -> str:
        from pulse.owner import commands

        return commands.answer(self.config, event)
