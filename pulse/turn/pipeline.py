"""Makes each event of a live host one transaction: lock its session, take the turn, save the session.

`WorkspaceEffects` is all else that the turn does. Each job imports what it needs when it runs, since a hook
may be a new process.
"""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING

from pulse.base.message import MAX_ID, Message, Place
from pulse.base.names import digest
from pulse.config import Config, Paths
from pulse.config.hosts import HOSTS, Host
from pulse.store.document import Document
from pulse.store.log import Log
from pulse.store.sessions import HaltList, Session, Sessions, has_run, watched_host
from pulse.turn import notices, ownership
from pulse.turn.events import AfterTool, Answer, BeforeTool, Command, Event, Incoming, Prompt, Reply, RunEnded
from pulse.turn.jobs import Jobs
from pulse.turn.notes import Note
from pulse.turn.notices import Ruling
from pulse.turn.turn import Effects, Guidance, Outcome, TurnEvent, judge_call, take_turn

if TYPE_CHECKING:
    from pulse.store.runs import Runs
    from pulse.store.usage import Day

# Answers `/mood` and `/pulse`. That is `pulse.owner`'s job, which this package may not import.
_Commands = Callable[[Config, Command], str]

# A name, a handle and an id, with room to spare.
_MOST_AGENT_NAMES = 8
_COMMAND_FAILED = "Pulse could not do that; `pulse doctor` tells its owner why."
# Stands in for a session that is lost or cannot be read. It may have been private, so it counts as such.
_UNREADABLE = Session(private=True)


class Pipeline:
    """No event raises: a job that fails is logged and left out. Safe in any thread or process."""

    def __init__(self, config: Config, host: str, commands: _Commands, deadline: float | None = None) -> None:
        self.config, self.host, self._commands = config, HOSTS[host], commands
        self.jobs = Jobs(config, host, deadline)

    def handle(self, event: Event) -> Answer:
        if isinstance(event, Command):
            with self.jobs.attempt("command"):
                return Answer(notice=self._commands(self.config, event))
            return Answer(notice=_COMMAND_FAILED)

        session, answer = Session(), Answer()
        with self.jobs.attempt("turn", seconds=None):
            session, answer, _ = self._transact(event)
        if isinstance(event, Prompt):
            return answer._replace(mood=self._mood(_completed(event, session)))
        if isinstance(event, Incoming) and not event.overheard and answer.action == "go":
            with self.jobs.attempt("pruning"):
                from pulse.store.pruning import prune_a_little

                prune_a_little(self.config)
            return answer._replace(mood=self._mood(event))
        return answer

    def _transact(self, event: TurnEvent) -> Outcome:
        now, document = time.time(), Sessions(self.config, self.host.name).document(event.session or "")
        # Reading the message is slow, so it is done before the lock is taken.
        effects = WorkspaceEffects(self.config, self.host, self.jobs, event, now)
        with ExitStack() as lock:
            stored = self._load(document, event, lock)
            before = stored or _UNREADABLE
            settings = self.config.settings_in(self.host.name, _channel(event, before))
            outcome = take_turn(before, event, now, self.host, settings, effects)
            if stored and outcome.session != stored:
                durable = _must_survive_power_cut(stored, outcome.session)
                with self.jobs.attempt("session"):
                    document.write(outcome.session._asdict(), durable=durable)
        return outcome

    def _load(self, document: Document[Session], event: TurnEvent, lock: ExitStack) -> Session | None:
        """None if that fails. If the event may change the session, it stays locked until `lock` is closed."""
        is_only_a_check = isinstance(event, BeforeTool) and not any(self.config.limits)
        with self.jobs.attempt("session"):
            if is_only_a_check or isinstance(event, Prompt | RunEnded):
                return document.peek() or Session()
            lock.enter_context(document.locked())
            blank = _UNREADABLE if document.path.exists() else Session()
            return document.load() or blank
        return None

    def _mood(self, event: Incoming | Prompt) -> str:
        if self.config.settings_in(self.host.name, event.channel).mood:
            with self.jobs.attempt("mood"):
                from pulse.turn.mood_text import mood_text

                place = self.config.place(event.channel, event.room, event.author, private=event.private)
                is_for_anyone = isinstance(event, Prompt) and place == Place() and not event.author
                audience = None if is_for_anyone else place
                return mood_text(self.config, audience, event.author, has_persona=self.host.has_persona)
        return ""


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


class WorkspaceEffects(Effects):
    """For one event. Making one reads the event's message, which may load the encoder."""

    def __init__(self, config: Config, host: Host, jobs: Jobs, event: TurnEvent, now: float) -> None:
        self._attempt, self._event = jobs.attempt, event
        self._config, self._host, self._session, self._now = config, host.name, event.session or "", now
        self._governor = config.hosts[host.name].governor
        self._stored_as = watched_host(host.name) if self._governor == "watch" else host.name
        self._guide = Effects()
        if isinstance(event, Incoming) and not event.overheard and ownership.is_persons_speech(event):
            from pulse.turn.guidance import Guide

            settings = config.settings_in(host.name, event.channel)
            self._guide = Guide(config, host, settings, jobs, event, now, f"{host.name}:{event.session}")

    def buffer(self, event: Incoming | Reply, key: str, *, is_edit: bool = False) -> None:
        with self._attempt("buffer"):
            from pulse.store.buffer import Buffer

            message = _message(event, self._now)._replace(key=digest(event.session, key) if key else None)
            if is_edit:
                Buffer(self._config).edit(message)
            else:
                Buffer(self._config).append(message)

    def guide(self, session: Session, *, is_new: bool) -> Guidance:
        return self._guide.guide(session, is_new=is_new)

    def begin_run(self, run: str, *, automatic: bool) -> None:
        with self._attempt("governor"):
            if not self._has_run(run):
                return
            if automatic:
                self._runs().next_turn(run, self._stored_as)
            elif self._runs().reset(run, self._stored_as, reason="a new turn began"):
                from pulse.store.incidents import Incidents

                Incidents(self._config.paths).attend_session(self._session, self._host)

    def judge(self, run: str, call: AfterTool) -> Ruling | None:
        with self._attempt("governor"):
            with self._runs().governing(run, self._stored_as, tool=notices.tool_name(call.tool)) as governed:
                ruling = judge_call(governed, call._replace(tokens=0))  # `spending` limits tokens instead.
            # An earlier halt names the tool at which it was made.
            return self.halt_of(run) if ruling and not ruling.is_new else ruling
        return None

    def halt_of(self, run: str) -> Ruling | None:
        with self._attempt("governor"):
            stored = self._runs().peek(run, self._stored_as) if self._has_run(run) else None
            if stored and stored.run.halted:
                return Ruling("halt", stored.run.cause or "", stored.run.check().message, stored.tool)
        return None

    def finish_run(self, run: str) -> None:
        with self._attempt("governor"):
            if self._has_run(run):
                self._runs().finish(run, self._stored_as)

    def spend(self, session: Session, tokens: int, key: str) -> None:
        with self._attempt("tokens"):
            from pulse.store.usage import DailyTokens, Spender

            spender = Spender(
                host=self._host,
                session=self._session[:MAX_ID],
                conversation=self._conversation(session),
                tokens=tokens,
                scheduled=session.scheduled,
                private=session.private,
                author=session.author,
            )
            key = key and ownership.short_mark(self._host, self._session, key)
            day = DailyTokens(self._config).add(spender, key, self._now)
            if day.has_reached(self._config.limits.daily_tokens):
                for name, host in HOSTS.items():
                    if host.has_halt_list and self._config.hosts[name].governor == "on":
                        HaltList(self._config.paths, name).add_every_run()

    def today(self) -> "Day | None":
        with self._attempt("tokens"):
            from pulse.store.usage import DailyTokens

            return DailyTokens(self._config).today(self._now)
        return None

    def report(self, ruling: Ruling, session: Session, run: str | None) -> None:
        with self._attempt("incident"):
            from pulse.store.incidents import Incident, Incidents

            incident = Incident(
                at=self._now,
                action=ruling.action,
                host=self._host,
                conversation=self._conversation(session),
                tool=ruling.tool,
                cause=ruling.cause,
                watched=self._governor == "watch",
                seen=not session.scheduled and ruling.cause not in notices.LOOPS_OF_TALK,
                session=self._session[:MAX_ID],
                author=session.author,
                run="" if run is None else self._runs().name_of(run, self._stored_as),
                private=session.private,
            )
            Incidents(self._config.paths).add(incident)
            if ruling.action == "halt" and incident.watched:
                log = Log(self._config.paths.log)
                log.write(f"governor: {self._host} is only watched, so that run went on")
            elif ruling.action == "halt" and self._config.on_halt and not incident.seen:
                from pulse.turn import background

                background.start_on_halt(self._config, incident)

    def tell(self, session: Session, words: str, told: Sequence[Note], key: str = "") -> None:
        with self._attempt("told"):
            record_told(self._config.paths, self._host, self._event, session, words, told, self._now, key)

    def _conversation(self, session: Session) -> str:
        return session.title or session.channel or self._session[:MAX_ID]

    def _has_run(self, run: str) -> bool:
        """Asking this first spares most messages the import of the governor."""
        return self._governor != "off" and has_run(self._config.paths, run, self._stored_as)

    def _runs(self) -> "Runs":
        from pulse.store.runs import Runs

        return Runs(self._config)


def _message(event: Incoming | Reply, now: float) -> Message:
    if isinstance(event, Reply):
        return Message.new(
            "assistant", event.text, now=now, channel=event.channel, private=event.private, answers=event.to
        )
    return Message.new(
        "user",
        event.text,
        now=now,
        author=event.author,
        channel=event.channel,
        private=event.private,
        room=event.room,
        name=event.name and event.name[:MAX_ID],
        overheard=event.overheard,
        agent_names=tuple(name[:MAX_ID] for name in event.agent_names[:_MOST_AGENT_NAMES]),
    )


def record_told(
    paths: Paths,
    host: str,
    event: TurnEvent,
    session: Session,
    words: str,
    notes: Sequence[Note],
    now: float,
    key: str = "",
) -> None:
    """A message that got no `words` is only counted, which takes no lock and does not wait for the disk."""
    from pulse.store.told import Told, ToldStore, turn_tally

    if isinstance(event, Incoming):
        turn_tally(paths).add("told" if words else "nothing", now)
    if not words:
        return
    # The session's author is whoever began the run, who need not be the one who wrote this message.
    about = event if isinstance(event, Incoming) else session
    session_id = event.session or ""
    told = Told(
        at=now,
        host=host,
        words=words,
        readings={note.kind: note.reading for note in notes},
        conversation=(about.title or about.channel or session_id)[:MAX_ID],
        author=about.author,
        name=event.name[:MAX_ID] if isinstance(event, Incoming) and event.name else None,
        private=about.private,
        key=key and digest(host, session_id, key, words),
    )
    ToldStore(paths).add(told)
