"""Puts a host's tool calls before the governor, and keeps account of what it warns of and halts."""

import time
from functools import partial
from typing import TYPE_CHECKING

from pulse.base.message import MAX_ID
from pulse.config import Config
from pulse.hosts import HOSTS
from pulse.store.log import Log
from pulse.store.run_files import has_run, watched_host
from pulse.store.sessions import Session, Sessions
from pulse.turn import bots, ownership, repeats
from pulse.turn.events import AfterTool, Answer, BeforeTool, RunEnded
from pulse.turn.jobs import Jobs

if TYPE_CHECKING:
    from pulse.libraries.governor import Run
    from pulse.store.runs import Runs

# A setting of the governor that no owner chooses: it enforces the halts on record, and judges nothing new.
HOLD = "hold"


class Governing:
    """The governor is imported only where a run is read, since most messages need none."""

    def __init__(self, config: Config, host: str, jobs: Jobs) -> None:
        self._config, self._host, self._attempt = config, host, jobs.attempt
        self._sessions = Sessions(config, host)
        self._setting = config.hosts[host].governor
        self._watching = self._setting == "watch"
        self._stored_as = watched_host(host) if self._watching else host

    def begin_run(self, session: str, *, automatic: bool) -> None:
        if self._setting == "off" or not has_run(self._config.paths, session, self._stored_as):
            return
        if automatic:
            self._attempt("governor", lambda: self._runs().next_turn(session, self._stored_as), None)
        else:
            reason = "a new turn began"
            self._attempt(
                "governor", lambda: self._runs().reset(session, self._stored_as, reason=reason), None
            )

    def before_tool(self, event: BeforeTool) -> Answer:
        if self._setting not in ("on", HOLD):
            return Answer()
        return self._attempt("governor", lambda: self._halt_in_force(event.session, event.run), Answer())

    def after_tool(self, event: AfterTool) -> Answer:
        if self._setting == HOLD:
            return self.before_tool(BeforeTool(event.session, event.run))
        host = HOSTS[self._host]

        def note(session: Session) -> Session:
            calls = repeats.with_mark(session.calls, repeats.call_mark(event, session, host))
            return ownership.after_call(session, time.time(), own_run=not event.run)._replace(calls=calls)

        before, _ = self._attempt(
            "session", lambda: self._sessions.update(event.session, note), (Session(),) * 2
        )
        if self._setting == "off" or repeats.call_mark(event, before, host) in before.calls:
            return self.before_tool(BeforeTool(event.session, event.run))
        if before.stage == "ended" and not event.run:
            self.begin_run(event.session, automatic=True)
        answer = self._attempt("governor", lambda: self._judge(event, before), Answer())
        return Answer() if self._watching else answer

    def run_ended(self, event: RunEnded) -> Answer:
        def finish() -> None:
            name = _run_name(event.session, event.run, self._sessions.peek(event.session))
            if has_run(self._config.paths, name, self._stored_as):
                self._runs().finish(name, self._stored_as)

        self._attempt("governor", finish, None)
        return self.before_tool(BeforeTool(event.session, event.run))

    def bot_loop(self, name: str, session: Session, *, has_just_begun: bool) -> Answer:
        from pulse.turn import notices

        if self._setting in ("off", HOLD):
            return Answer()
        if has_just_begun:
            self._attempt("incident", lambda: self._record("halt", bots.CAUSE, None, name, session), None)
        if self._watching:
            return Answer()
        instruction = notices.for_model(f"Do not reply: {notices.problem(bots.CAUSE)}.")
        return Answer("halt", instruction=instruction, notice=notices.for_person(bots.CAUSE, None))

    def _judge(self, event: AfterTool, session: Session) -> Answer:
        from pulse.turn import notices

        runs, name = self._runs(), _run_name(event.session, event.run, session)
        tool = notices.tool_name(event.tool)
        with runs.governing(name, self._stored_as, tool=tool) as run:
            was_halted = run.halted
            decision = run.record(
                event.tool,
                event.args,
                event.result,
                event.error,
                tokens=event.tokens,
                seconds=event.seconds,
                round=event.round,
                kind=event.kind or HOSTS[self._host].tool_kind(event.tool, event.args),
            )
        if decision.action == "go":
            return Answer()
        if not was_halted:
            cause, file = run.cause or "", runs.name_of(name, self._stored_as)
            record = partial(self._record, decision.action, cause, tool, event.session, session, file)
            self._attempt("incident", record, None)
            if decision.halted:
                self._attempt("session", lambda: self._note_halt(event, cause, tool), None)
        if decision.halted:
            return _halt_answer(run, runs.peek(name, self._stored_as).tool)
        return Answer("warn", instruction=notices.for_model(decision.message))

    def _note_halt(self, event: AfterTool, cause: str, tool: str | None) -> None:
        if self._watching:
            Log(self._config.paths.log).write(f"governor: {self._host} is only watched, so that run went on")
            return

        def change(session: Session) -> Session:
            stage = session.stage if event.run else "halted"
            return session._replace(stage=stage, active_at=time.time(), halt_cause=cause, halt_tool=tool)

        self._sessions.update(event.session, change)

    def _record(
        self, action: str, cause: str, tool: str | None, name: str, session: Session, file: str = ""
    ) -> None:
        from pulse.store.incidents import Incident, Incidents

        incident = Incident(
            at=time.time(),
            action=action,
            host=self._host,
            conversation=session.title or session.channel or name[:MAX_ID],
            tool=tool,
            cause=cause,
            watched=self._watching,
            seen=not session.scheduled and cause != bots.CAUSE,
            session=name[:MAX_ID],
            author=session.author,
            run=file,
            private=session.private,
        )
        Incidents(self._config.paths).add(incident)
        if action == "halt" and self._config.on_halt and not (incident.seen or incident.watched):
            from pulse.owner import halt_command

            halt_command.start(self._config, incident)

    def _halt_in_force(self, session: str, run: str | None) -> Answer:
        name = _run_name(session, run, self._sessions.peek(session)) if run else session
        if not has_run(self._config.paths, name, self._stored_as):
            return Answer()
        stored = self._runs().peek(name, self._stored_as)
        return _halt_answer(stored.run, stored.tool) if stored.run.halted else Answer()

    def _runs(self) -> "Runs":
        from pulse.store.runs import Runs

        return Runs(self._config)


def _run_name(name: str, run: str | None, session: Session) -> str:
    """A sub-agent's name includes the turn's token, so each new turn gets a fresh run."""
    return f"{name}\0{run}\0{session.turn}" if run else name


def _halt_answer(run: "Run", tool: str | None) -> Answer:
    from pulse.turn import notices

    return Answer(
        "halt",
        instruction=notices.for_model(run.check().message),
        notice=notices.for_person(run.cause or "", tool),
    )
