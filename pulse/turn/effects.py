"""What a live turn does to the workspace, beyond its session.

Each job imports what it needs when it runs, since a hook may be a new process.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pulse.base.message import MAX_ID, Message
from pulse.base.names import digest
from pulse.config import Config, Paths
from pulse.config.hosts import HOSTS, Host
from pulse.store.log import Log
from pulse.store.sessions import HaltList, Session, has_run, watched_host
from pulse.turn import notices, ownership
from pulse.turn.events import (
    AfterTool,
    Incoming,
    Reply,
)
from pulse.turn.jobs import Jobs, job
from pulse.turn.notes import Note
from pulse.turn.turn import Effects, Guidance, Ruling, TurnEvent, judge_call

if TYPE_CHECKING:
    from pulse.store.runs import Runs
    from pulse.store.usage import Day

# A name, a handle and an id, with room to spare.
_MOST_AGENT_NAMES = 8


class WorkspaceEffects(Effects):
    """For one event. Making one reads the event's message, which may load the encoder."""

    def __init__(self, config: Config, host: Host, jobs: Jobs, event: TurnEvent, now: float) -> None:
        self.jobs, self._event = jobs, event
        self._config, self._host, self._session, self._now = config, host.name, event.session or "", now
        self._governor = config.hosts[host.name].governor
        self._stored_as = watched_host(host.name) if self._governor == "watch" else host.name
        self._guide = None
        if isinstance(event, Incoming) and not event.overheard and ownership.is_persons_speech(event):
            from pulse.turn.guidance import Guide

            self._guide = Guide(config, host, config.settings_in(host.name, event.channel), jobs, event)

    @job("buffer")
    def buffer(self, event: Incoming | Reply, key: str, *, is_edit: bool = False) -> None:
        from pulse.store.buffer import Buffer

        message = _message(event, self._now)._replace(key=digest(event.session, key) if key else None)
        if is_edit:
            Buffer(self._config).edit(message)
        else:
            Buffer(self._config).append(message)

    def guide(self, session: Session, *, is_new: bool) -> Guidance:
        return self._guide.advise(session, self._now, is_new=is_new) if self._guide else Guidance()

    @job("governor")
    def begin_run(self, run: str, *, automatic: bool) -> None:
        if not self._has_run(run):
            return
        if automatic:
            self._runs().next_turn(run, self._stored_as)
        elif self._runs().reset(run, self._stored_as, reason="a new turn began"):
            from pulse.store.incidents import Incidents

            Incidents(self._config.paths).attend_session(self._session, self._host)

    @job("governor")
    def judge(self, run: str, call: AfterTool) -> Ruling | None:
        with self._runs().governing(run, self._stored_as, tool=notices.tool_name(call.tool)) as governed:
            ruling = judge_call(governed, call._replace(tokens=0))  # `spending` limits tokens instead.
        # An earlier halt names the tool at which it was made.
        return self.halt_of(run) if ruling and not ruling.is_new else ruling

    @job("governor")
    def halt_of(self, run: str) -> Ruling | None:
        stored = self._runs().peek(run, self._stored_as) if self._has_run(run) else None
        if stored and stored.run.halted:
            return Ruling("halt", stored.run.cause or "", stored.run.check().message, stored.tool)
        return None

    @job("governor")
    def finish_run(self, run: str) -> None:
        if self._has_run(run):
            self._runs().finish(run, self._stored_as)

    @job("tokens")
    def spend(self, session: Session, tokens: int, key: str) -> None:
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

    @job("tokens")
    def today(self) -> "Day | None":
        from pulse.store.usage import DailyTokens

        return DailyTokens(self._config).today(self._now)

    @job("incident")
    def report(self, ruling: Ruling, session: Session, run: str | None) -> None:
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
            Log(self._config.paths.log).write(f"governor: {self._host} is only watched, so that run went on")
        elif ruling.action == "halt" and self._config.on_halt and not incident.seen:
            from pulse.turn import background

            background.start_on_halt(self._config, incident)

    @job("told")
    def tell(self, session: Session, words: str, told: Sequence[Note], key: str = "") -> None:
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
