"""What Pulse does on each event of a turn, whatever the host. Each job imports what it needs when it runs."""

import time
from collections.abc import Callable

from pulse.config import Config
from pulse.hosts import HOSTS
from pulse.store.sessions import Session, Sessions
from pulse.turn import bots, ownership, repeats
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
        now, mark = time.time(), repeats.message_mark(event, self._host)
        before, session = self._update(event.session, lambda old: self._after_message(old, event, mark, now))
        arrival, begins_run = repeats.arrival(mark, before.messages), session.turn != before.turn

        if event.bot and bots.is_loop(session):
            answer = self._governing.bot_loop(event.session, session, has_just_begun=not bots.is_loop(before))
            if answer.action == "halt":
                return answer
        if begins_run:
            self._governing.begin_run(event.session, automatic=ownership.is_automatic(event))

        if mark in before.answers:
            answer = Answer(**before.answers[mark])
        elif ownership.is_speech(event) and not ownership.is_automatic(event):
            self._buffer(event, arrival)
            answer = self._guide(event, session, mark, is_new=arrival == "new")
        elif begins_run and session.halt_cause:  # An automatic turn is told of a halt, and nothing else.
            answer = self._guide(event._replace(text=""), session, mark, is_new=False)
        else:
            answer = Answer()
        self._attempt("pruning", self._prune, None)
        return answer._replace(mood=self._mood(event.channel, event.author))

    def _after_message(self, session: Session, event: Incoming, mark: str, now: float) -> Session:
        arrival = repeats.arrival(mark, session.messages)
        session = session._replace(messages=repeats.with_mark(session.messages, mark))
        # Editing the request is one way to try again after a halt.
        tries_again = arrival == "edit" and session.stage == "halted"
        if arrival != "new" and not tries_again and not self._host.ids_name_turns:
            return session
        session = bots.after_message(session, event, now)
        if event.bot and bots.is_loop(session):
            return session
        return ownership.after_message(session, event, self._host, now)

    def _guide(self, event: Incoming, session: Session, mark: str, *, is_new: bool) -> Answer:
        def guide() -> Answer:
            from pulse.turn.guidance import Guide

            return Guide(self.config, self._host, self.jobs, event, is_new=is_new).answer(
                session, time.time()
            )

        def remember(session: Session) -> Session:
            answers = {**session.answers, mark: {"guidance": answer.guidance, "routing": answer.routing}}
            return session._replace(
                guidance=answer.guidance,
                halt_cause=None,
                halt_tool=None,
                answers={mark: given for mark, given in answers.items() if mark in session.messages},
            )

        answer = self._attempt("guidance", guide, Answer(), seconds=None)  # Each part has its own limit.
        if answer.guidance or mark:
            self._update(event.session, remember)
        return answer

    def _overheard(self, event: Incoming) -> Answer:
        if self.config.hosts[self._host.name].overhear and ownership.is_speech(event) and not event.bot:
            mark = repeats.message_mark(event, self._host)
            before, _ = self._update(
                event.session, lambda old: old._replace(messages=repeats.with_mark(old.messages, mark))
            )
            self._buffer(event, repeats.arrival(mark, before.messages))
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
        now, is_silent = time.time(), event.text.strip() in _SILENCE

        def after_reply(session: Session) -> Session:
            marks = repeats.with_mark(session.messages, repeats.reply_mark(event, session))
            if marks == session.messages:
                return session
            session = bots.after_reply(session, "" if is_silent else event.text)
            return ownership.after_reply(session, now)._replace(messages=marks)

        def buffer() -> None:
            from pulse.turn.buffering import add_reply

            add_reply(self.config, event, before, now)

        # If the session cannot be read, the reply may be to a private message.
        before, after = self._update(event.session, after_reply, Session(private=True))
        if before.stage == "halted" and after.stage == "ended":
            self._governing.begin_run(event.session, automatic=False)
        if (
            after != before
            and not (is_silent or before.scheduled)
            and self._has_mood(event.channel or before.channel)
        ):
            self._attempt("buffer", buffer, None)
        return Answer()

    def _update(
        self, name: str, change: Callable[[Session], Session], unknown: Session | None = None
    ) -> tuple[Session, Session]:
        """The session before and after. If the store fails, the event goes on as the first of its session."""
        unknown = unknown or Session()
        stored = self._attempt("session", lambda: self._sessions.update(name, change), None)
        return stored or (unknown, change(unknown))

    def _buffer(self, event: Incoming, arrival: repeats.Arrival) -> None:
        def buffer() -> None:
            from pulse.turn.buffering import add_message

            key = repeats.message_key(event, self._host)
            add_message(self.config, event, key, time.time(), is_edit=arrival == "edit")

        if arrival != "repeat" and self._has_mood(event.channel):
            self._attempt("buffer", buffer, None)

    def _prune(self) -> None:
        from pulse.store.pruning import prune_a_little

        prune_a_little(self.config)

    def _has_mood(self, channel: str | None) -> bool:
        return self.config.settings_in(self._host.name, channel).mood

    def _mood(self, channel: str | None, author: str | None) -> str:
        def read() -> str:
            from pulse.turn.mood_text import mood_text

            return mood_text(self.config, author, time.time())

        return self._attempt("mood", read, "") if self._has_mood(channel) else ""

    def _command(self, event: Command) -> str:
        from pulse.owner import commands

        return commands.answer(self.config, event)
