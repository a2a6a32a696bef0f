"""The rules of a turn: what one event does to its conversation, and what the host is told.

Hooks, `Sidecar`, MCP and the replay all call `take_turn`. It touches no file and reads no clock: the caller
loads and saves the session, and all else happens through the caller's `Effects`.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from pulse.config import HostSettings
from pulse.config.hosts import Host
from pulse.store.sessions import Session
from pulse.turn import loops, notes, notices, ownership, spending
from pulse.turn.events import AfterTool, Answer, BeforeTool, Incoming, Prompt, Reply, RunEnded, TokensUsed
from pulse.turn.notes import Note
from pulse.turn.notices import Ruling

if TYPE_CHECKING:
    from pulse.libraries.governor import Run
    from pulse.store.usage import Day

# What an agent says when it has chosen not to answer.
_SILENCE = ("", "NO_REPLY", "HEARTBEAT_OK")

TurnEvent = Incoming | Prompt | BeforeTool | AfterTool | TokensUsed | RunEnded | Reply


class Guidance(NamedTuple):
    notes: tuple[Note, ...] = ()
    routing: Mapping[str, Any] = {}
    """Filled if the message is work and shows a need."""
    contract: Mapping[str, Any] = {}
    """The router's whole answer, if the message is work."""
    failed_fixes: int = 0
    """How many messages running, with this one, have said that a fix failed."""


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
        """Have that run judge the call, with `judge_call`."""

    def halt_of(self, run: str) -> Ruling | None:
        """The halt that is in force, if any."""

    def finish_run(self, run: str) -> None:
        """A sub-agent has ended."""

    def spend(self, session: Session, tokens: int, key: str) -> None:
        """Add to the day's tokens. The same `key` again must change nothing, unless it is empty."""

    def today(self) -> "Day | None":
        """The workspace's tokens so far."""

    def report(self, ruling: Ruling, session: Session, run: str | None) -> None:
        """Put a new warning or halt on record."""

    def tell(self, session: Session, words: str, told: Sequence[Note], key: str = "") -> None:
        """Put on record what the agent is told, if anything. The same `key` again must list nothing new."""


def take_turn(
    session: Session, event: TurnEvent, now: float, host: Host, settings: HostSettings, effects: Effects
) -> Outcome:
    """Save the outcome's session last: it marks the event as seen, and then a resend is dropped."""
    turn = _Turn(now, host, settings, effects)
    match event:
        case Incoming():
            return turn.overheard(session, event) if event.overheard else turn.message(session, event)
        case Prompt():
            return turn.compacted(session, event) if event.compacted else Outcome(session)
        case BeforeTool():
            return turn.check(session, event)
        case AfterTool():
            return turn.call(session, event)
        case TokensUsed():
            return turn.tokens_used(session, event)
        case RunEnded():
            return turn.run_ended(session, event)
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


class _Turn:
    """A method for each kind of event, and then the steps that they share."""

    def __init__(self, now: float, host: Host, settings: HostSettings, effects: Effects) -> None:
        self.now, self.host, self.settings, self.effects = now, host, settings, effects

    def message(self, before: Session, event: Incoming) -> Outcome:
        mark = ownership.message_mark(event, self.host)
        arrival = ownership.arrival(mark, before.messages)
        session = before._replace(messages=ownership.with_mark(before.messages, mark))

        # Editing the request is one way to try again after a halt.
        if arrival == "new" or (arrival == "edit" and before.stage == "halted") or self.host.ids_name_turns:
            session = loops.after_message(session, event, self.now)
            if not loops.halt(session, event):
                session = ownership.after_message(session, event, self.host, self.now)
        if self.settings.governor != "off" and (loop := loops.halt(session, event)):
            if loop.is_new:
                self.effects.report(loop, session, None)
            return self._answer(session._replace(refusing=True), loop)

        session = session._replace(refusing=False)
        if session.halt_cause == notices.DAILY_TOKENS:  # It has a note of its own, for as long as it holds.
            session = session._replace(halt_cause=None)
        begins_run = session.turn != before.turn
        if begins_run:
            session = spending.afresh(session, self.now)
            self.effects.begin_run(event.session, automatic=ownership.is_automatic(event))

        if arrival == "repeat":
            return Outcome(session, Answer(**before.answers.get(mark, {})))
        if ownership.is_persons_speech(event):
            self._buffer(event, arrival)
            return self._advise(session, self.effects.guide(session, is_new=arrival == "new"), mark)
        if begins_run and session.halt_cause:  # Any other turn is told of a halt, and nothing else.
            return self._advise(session, Guidance(failed_fixes=session.failed_fixes), mark)
        return Outcome(session, Answer(guidance=self._tell_turn(session, (), mark)))

    def compacted(self, session: Session, event: Prompt) -> Outcome:
        limits = () if "earlier_limits" in self.settings.muted else event.limits
        told = []
        if limits:
            reading = f"A compaction dropped {len(limits)} sentence(s) in which they may have set a limit."
            told.append(Note("earlier_limits", "", reading))
        if session.guidance:
            told.append(Note("repeat", session.guidance, "A compaction dropped this turn's note."))
        self.effects.tell(session, notes.with_limits(session.guidance, [notes.WITHHELD] * len(limits)), told)
        return Outcome(session, Answer(guidance=notes.with_limits(session.guidance, limits)))

    def overheard(self, session: Session, event: Incoming) -> Outcome:
        if not (self.settings.overhear and ownership.is_persons_speech(event)):
            return Outcome(session)
        mark = ownership.message_mark(event, self.host)
        self._buffer(event, ownership.arrival(mark, session.messages))
        return Outcome(session._replace(messages=ownership.with_mark(session.messages, mark)))

    def reply(self, before: Session, event: Reply) -> Outcome:
        mark = ownership.reply_mark(event, before)
        if mark in before.messages:
            return Outcome(before)
        text = "" if event.text.strip() in _SILENCE else event.text
        session = ownership.after_reply(loops.after_reply(before, text), self.now)
        session = self._spend(session, event.tokens, mark)
        if text:
            session = session._replace(replied_at=self.now)
        if before.stage == "halted" and session.stage == "ended":
            session = spending.afresh(session, self.now)
            self.effects.begin_run(event.session, automatic=False)
        if text and self.settings.mood and not before.scheduled:
            # A reply to a private message is private.
            reply = event._replace(private=event.private or before.private, to=event.to or before.author)
            self.effects.buffer(reply, mark if event.id or before.last_message else "")
        return Outcome(session._replace(messages=ownership.with_mark(before.messages, mark)))

    def call(self, before: Session, event: AfterTool) -> Outcome:
        mark = ownership.call_mark(event, before, self.host)
        if mark in before.calls:
            return self.check(before, event)
        session = self._spend(self._at_work(before, event), event.tokens, mark)
        session = ownership.after_call(session, notices.tool_name(event.tool), mark, self.now)
        if self.settings.governor == "off":
            return Outcome(session)

        run = _run_name(session, event)
        kind = event.kind or self.host.tool_kind(event.tool, event.args)
        ruling = self.effects.judge(run, event._replace(kind=kind))
        if ruling and ruling.action == "warn" and "warning" in self.settings.muted:
            ruling = None
        if ruling and ruling.is_new:
            session = self._record(session, ruling, run, halts_turn=not event.run)

        day = self._today()
        if limit := spending.halt(session, event.run, self.settings.limits, day):
            return self._halt_at_limit(session, event, limit)
        if (ruling and ruling.action == "halt") or "spending" in self.settings.muted:
            return self._answer(session, ruling)
        warnings = spending.warnings(session, event.run, self.settings.limits, day)
        for warning in warnings:
            session = self._record(session, warning, run)
        return self._answer(session, ruling, *warnings)

    def check(self, session: Session, event: BeforeTool | AfterTool) -> Outcome:
        """Looks only for a halt. A warning waits for a result to go with."""
        if self.settings.governor != "off" and any(self.settings.limits):
            counted = spending.after_work(session, event.run, self.settings.limits, self.host, self.now)
            limit = spending.halt(counted, event.run, self.settings.limits, self._today())
            # A host may also ask about a conversation that is at rest, and that must not change it.
            if event.run or (limit and limit.is_new):
                session = counted
            if limit:
                return self._halt_at_limit(session, event, limit)
        return self._answer(session, self.effects.halt_of(_run_name(session, event)))

    def tokens_used(self, before: Session, event: TokensUsed) -> Outcome:
        meter = ownership.short_mark(event.run or "", event.id)
        session, tokens = spending.read_meter(before, meter, event.tokens)
        if tokens:
            session = self._spend(self._at_work(session, event), tokens, f"{meter} {event.tokens}")
        return Outcome(session)

    def run_ended(self, session: Session, event: RunEnded) -> Outcome:
        run = _run_name(session, event)
        self.effects.finish_run(run)
        if event.cause is not None:
            told = self._unmuted([notes.of_sub_agent(event.run, event.cause)])
            words = "".join(note.text for note in told)
            self.effects.tell(session, words, told)
            return Outcome(session, Answer(guidance=words))
        limit = spending.halt(session, event.run, self.settings.limits, self._today())
        if limit and ownership.short_mark(limit.mark, event.run) in session.breaches:
            return self._answer(session, limit._replace(is_new=False))
        return self._answer(session, self.effects.halt_of(run))

    def _advise(self, session: Session, guidance: Guidance, mark: str) -> Outcome:
        """Answers a message with its notes. If the last run was halted, that is said first."""
        told = self._unmuted(guidance.notes)
        if session.halt_cause:
            halt = notes.of_halt(session.halt_cause, session.halt_tool, brief=bool(told))
            told = self._unmuted([halt, *told])
        answer = Answer(guidance=self._tell_turn(session, told, mark), routing=guidance.routing)
        session = session._replace(
            guidance=answer.guidance, failed_fixes=guidance.failed_fixes, halt_cause=None, halt_tool=None
        )
        return Outcome(ownership.with_answer(session, mark, answer), answer, guidance._replace(notes=told))

    def _tell_turn(self, session: Session, of_message: Sequence[Note], mark: str) -> str:
        """The guidance for a message, which is also put on record."""
        words = notes.guidance(of_message)
        told = notes.heard_in(words, of_message)
        tells_of_limit = self.settings.governor == "on" and "spending" not in self.settings.muted
        if tells_of_limit and (day := self._today()) and day.has_reached(self.settings.limits.daily_tokens):
            note = notes.of_daily_limit(day.counted)
            words, told = f"{words}\n\n{note.text}".lstrip(), [*told, note]
        self.effects.tell(session, words, told, mark)
        return words

    def _at_work(self, before: Session, event: AfterTool | TokensUsed) -> Session:
        """Work of the session's own that follows a reply begins a turn that no message announced."""
        session = spending.after_work(before, event.run, self.settings.limits, self.host, self.now)
        if before.stage != "ended" or event.run:
            return session
        self.effects.begin_run(event.session, automatic=True)
        return session._replace(stage="live")

    def _spend(self, session: Session, tokens: int, key: str) -> Session:
        if not tokens:
            return session
        self.effects.spend(session, tokens, key)
        if not any(self.settings.limits):  # With no limit to check, a count would only cost a write.
            return session
        return session._replace(tokens=session.tokens + tokens, last_tokens=tokens)

    def _halt_at_limit(self, session: Session, event: BeforeTool | AfterTool, limit: Ruling) -> Outcome:
        """This takes the place of whatever the governor would have said."""
        if limit.is_new:
            halts_turn = limit.cause == "max_tokens" and (not event.run or session.stage == "live")
            session = self._record(session, limit, _run_name(session, event), halts_turn=halts_turn)
        if event.run:  # By this mark, `run_ended` knows that the limit halted this sub-agent.
            mark = ownership.short_mark(limit.mark, event.run)
            session = session._replace(breaches=ownership.with_mark(session.breaches, mark))
        return self._answer(session, limit)

    def _record(self, session: Session, ruling: Ruling, run: str, *, halts_turn: bool = False) -> Session:
        """Notes a new ruling. A halt with `halts_turn` off leaves the session's own run going."""
        self.effects.report(ruling, session, run)
        session = session._replace(breaches=ownership.with_mark(session.breaches, ruling.mark))
        if ruling.action != "halt" or self.settings.governor != "on":
            return session
        session = session._replace(active_at=self.now, halt_cause=ruling.cause, halt_tool=ruling.tool)
        return session._replace(stage="halted") if halts_turn else session

    def _answer(self, session: Session, *found: Ruling | None) -> Outcome:
        """Answers with one halt, or with any number of warnings. What is new is put on record as told."""
        rulings = [ruling for ruling in found if ruling]
        if not rulings or self.settings.governor != "on":
            return Outcome(session)
        first, notice, cause = rulings[0], "", ""
        words = instruction = notices.for_model(" ".join(ruling.message for ruling in rulings))
        if first.action == "halt":
            notice, cause = notices.for_person(first.cause, first.tool), first.cause
            words = self.host.stop_order(instruction, notice)
        if first.is_new:
            self.effects.tell(session, words, [notes.of_ruling(ruling) for ruling in rulings])
        return Outcome(session, Answer(first.action, instruction=instruction, notice=notice, cause=cause))

    def _today(self) -> "Day | None":
        return self.effects.today() if self.settings.limits.daily_tokens else None

    def _unmuted(self, told: Sequence[Note]) -> tuple[Note, ...]:
        return tuple(note for note in told if note.kind not in self.settings.muted)

    def _buffer(self, event: Incoming, arrival: ownership.Arrival) -> None:
        if self.settings.mood and arrival != "repeat":
            self.effects.buffer(event, ownership.message_key(event, self.host), is_edit=arrival == "edit")


def _run_name(session: Session, event: BeforeTool | AfterTool | RunEnded) -> str:
    """A sub-agent's name includes the turn's token, so each new turn gets a fresh run."""
    return f"{event.session}\0{event.run}\0{session.turn}" if event.run else event.session
