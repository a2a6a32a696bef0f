"""The rules of a turn: what one event does to its conversation, and what the host is told.

Hooks, `Sidecar`, MCP and the replay all call `take_turn`. It touches no file and reads no clock: the caller
loads and saves the session, and all else happens through the caller's `Effects`.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from pulse.config import HostSettings
from pulse.hosts.host import Host
from pulse.store.sessions import Session
from pulse.turn import bots, echoes, notes, notices, ownership, repeats
from pulse.turn.events import AfterTool, Answer, BeforeTool, Incoming, Prompt, Reply, RunEnded
from pulse.turn.notes import Note

if TYPE_CHECKING:
    from pulse.libraries.governor import Run

# What an agent says when it has chosen not to answer.
_SILENCE = ("", "NO_REPLY", "HEARTBEAT_OK")

TurnEvent = Incoming | Prompt | BeforeTool | AfterTool | RunEnded | Reply


class Guidance(NamedTuple):
    notes: tuple[Note, ...] = ()
    routing: Mapping[str, Any] = {}
    """Filled if the message is work and shows a need."""
    contract: Mapping[str, Any] = {}
    """The router's whole answer, if the message is work."""
    failed_fixes: int = 0
    """How many messages running, with this one, have said that a fix failed."""


class Ruling(NamedTuple):
    """A warning or a halt."""

    action: Literal["warn", "halt"]
    cause: str
    message: str
    """For the model."""
    tool: str | None = None
    is_new: bool = False
    """It was made on this event, and is not a halt that was in force already."""


class Outcome(NamedTuple):
    session: Session
    answer: Answer = Answer()
    guidance: Guidance = Guidance()


class Effects:
    """What a turn does outside its session. A caller overrides what it wants done. No method raises."""

    def buffer(self, event: Incoming | Reply, key: str, *, is_edit: bool = False) -> None:
        """Keep what was said for the next beat. The same `key` and text again must change nothing."""

    def guide(self, session: Session, *, is_new: bool) -> Guidance:
        """What to tell the agent about the event's message."""
        return Guidance()

    def begin_run(self, run: str, *, automatic: bool) -> None:
        """Start the run afresh, which lifts its halt."""

    def judge(self, run: str, call: AfterTool) -> Ruling | None:
        """Put the call before that run, with `judge_call`."""

    def halt_of(self, run: str) -> Ruling | None:
        """The halt that is in force, if any."""

    def finish_run(self, run: str) -> None:
        """A sub-agent has ended."""

    def report(self, ruling: Ruling, session: Session, run: str | None) -> None:
        """Put a new warning or halt on record."""


def take_turn(
    session: Session, event: TurnEvent, now: float, host: Host, settings: HostSettings, effects: Effects
) -> Outcome:
    """Save the outcome's session last: it marks the event as seen, and then a resend is dropped."""
    turn = _Turn(now, host, settings, effects)
    match event:
        case Incoming():
            return turn.overheard(session, event) if event.overheard else turn.message(session, event)
        case Prompt():
            from pulse.turn.limits_note import with_limits

            guidance = with_limits(session.guidance, event.limits) if event.compacted else ""
            return Outcome(session, Answer(guidance=guidance))
        case BeforeTool():
            return turn.check(session, event)
        case AfterTool():
            return turn.call(session, event)
        case RunEnded():
            effects.finish_run(_run_name(session, event))
            return turn.check(session, event)
        case Reply():
            return turn.reply(session, event)


def judge_call(run: "Run", call: AfterTool) -> Ruling | None:
    was_halted = run.halted
    decision = run.record(
        call.tool,
        call.args,
        call.result,
        call.error,
        tokens=call.tokens,
        seconds=call.seconds,
        round=call.round,
        kind=call.kind,
    )
    if decision.action == "go":
        return None
    tool = notices.tool_name(call.tool)
    return Ruling(decision.action, run.cause or "", decision.message, tool, is_new=not was_halted)


class _Turn(NamedTuple):
    now: float
    host: Host
    settings: HostSettings
    effects: Effects

    def message(self, before: Session, event: Incoming) -> Outcome:
        mark = repeats.message_mark(event, self.host)
        arrival = repeats.arrival(mark, before.messages)
        session = before._replace(messages=repeats.with_mark(before.messages, mark))

        # Editing the request is one way to try again after a halt.
        if arrival == "new" or (arrival == "edit" and before.stage == "halted") or self.host.ids_name_turns:
            session = echoes.after_message(bots.after_message(session, event, self.now), event, self.now)
            if not _loop_of_talk(session, event):
                session = ownership.after_message(session, event, self.host, self.now)
        if (loop := _loop_of_talk(session, event)) and self.settings.governor != "off":
            if not before.refusing:
                self.effects.report(loop, session, None)
            return Outcome(session._replace(refusing=True), self._answer(loop))
        session = session._replace(refusing=False)
        begins_run = session.turn != before.turn
        if begins_run:
            self.effects.begin_run(event.session, automatic=ownership.is_automatic(event))

        if arrival == "repeat":
            return Outcome(session, Answer(**before.answers.get(mark, {})))
        if ownership.is_persons_speech(event):
            self._buffer(event, arrival)
        elif not (begins_run and session.halt_cause):  # Any other turn is told of a halt, and nothing else.
            return Outcome(session)
        guidance = self.effects.guide(session, is_new=arrival == "new")
        answer = Answer(guidance=notes.guidance(guidance.notes), routing=guidance.routing)
        session = session._replace(
            guidance=answer.guidance, failed_fixes=guidance.failed_fixes, halt_cause=None, halt_tool=None
        )
        return Outcome(repeats.with_answer(session, mark, answer), answer, guidance)

    def overheard(self, session: Session, event: Incoming) -> Outcome:
        if not (self.settings.overhear and ownership.is_persons_speech(event)):
            return Outcome(session)
        mark = repeats.message_mark(event, self.host)
        self._buffer(event, repeats.arrival(mark, session.messages))
        return Outcome(session._replace(messages=repeats.with_mark(session.messages, mark)))

    def reply(self, before: Session, event: Reply) -> Outcome:
        mark = repeats.reply_mark(event, before)
        if mark in before.messages:
            return Outcome(before)
        text = "" if event.text.strip() in _SILENCE else event.text
        session = ownership.after_reply(echoes.after_reply(bots.after_reply(before, text), text), self.now)
        if text:
            session = session._replace(replied_at=self.now)
        if before.stage == "halted" and session.stage == "ended":
            self.effects.begin_run(event.session, automatic=False)
        if text and self.settings.mood and not before.scheduled:
            # A reply to a private message is private.
            reply = event._replace(private=event.private or before.private, to=event.to or before.author)
            self.effects.buffer(reply, mark if event.id or before.last_message else "")
        return Outcome(session._replace(messages=repeats.with_mark(before.messages, mark)))

    def call(self, before: Session, event: AfterTool) -> Outcome:
        mark = repeats.call_mark(event, before, self.host)
        if mark in before.calls:
            return self.check(before, event)
        session = ownership.after_call(before, self.now, own_run=not event.run)
        session = session._replace(
            calls=repeats.with_mark(before.calls, mark), tool=notices.tool_name(event.tool), echoes=0
        )
        if self.settings.governor == "off":
            return Outcome(session)
        if before.stage == "ended" and not event.run:
            self.effects.begin_run(event.session, automatic=True)

        run = _run_name(session, event)
        kind = event.kind or self.host.tool_kind(event.tool, event.args)
        ruling = self.effects.judge(run, event._replace(kind=kind))
        if ruling and ruling.is_new:
            self.effects.report(ruling, session, run)
            if ruling.action == "halt" and self.settings.governor == "on":
                session = ownership.after_halt(session, self.now, own_run=not event.run)
                session = session._replace(halt_cause=ruling.cause, halt_tool=ruling.tool)
        return Outcome(session, self._answer(ruling))

    def check(self, session: Session, event: BeforeTool | AfterTool | RunEnded) -> Outcome:
        return Outcome(session, self._answer(self.effects.halt_of(_run_name(session, event))))

    def _buffer(self, event: Incoming, arrival: repeats.Arrival) -> None:
        if self.settings.mood and arrival != "repeat":
            self.effects.buffer(event, repeats.message_key(event, self.host), is_edit=arrival == "edit")

    def _answer(self, ruling: Ruling | None) -> Answer:
        if ruling is None or self.settings.governor != "on":
            return Answer()
        notice = notices.for_person(ruling.cause, ruling.tool) if ruling.action == "halt" else ""
        return Answer(ruling.action, instruction=notices.for_model(ruling.message), notice=notice)


def _loop_of_talk(session: Session, event: Incoming) -> Ruling | None:
    """The halt for a message that no person wrote, and that only keeps the agent talking."""
    for is_its_kind, loop in ((event.bot, bots), (event.scheduled, echoes)):
        if is_its_kind and loop.is_loop(session):
            return Ruling("halt", loop.CAUSE, f"Do not reply: {loop.PROBLEM}.")
    return None


def _run_name(session: Session, event: BeforeTool | AfterTool | RunEnded) -> str:
    """A sub-agent's name includes the turn's token, so each new turn gets a fresh run."""
    return f"{event.session}\0{event.run}\0{session.turn}" if event.run else event.session
