"""Puts saved conversations before the governor, in memory, under the rules that the live hooks follow."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pulse.base.errors import PulseError, explain
from pulse.config import GovernorSettings
from pulse.libraries.governor import Run
from pulse.replay.sources import Source
from pulse.replay.summary import FlaggedRun, Summary
from pulse.replay.transcript import Conversation, Damaged, Entry, Usage
from pulse.store.sessions import Session
from pulse.turn import notices, ownership
from pulse.turn.events import AfterTool, Incoming, Reply

# Progress is reported for each file, and within a long one after this many entries.
_PROGRESS_EVERY = 500


def replay_all(
    sources: Sequence[Source], settings: GovernorSettings, progress: Callable[[int, int], None]
) -> Summary:
    """`progress` is given the number of the file being read, and the calls so far."""
    summary = Summary()
    for number, source in enumerate(sources, 1):
        try:
            for conversation in source.reader.read(source.path):
                replay = _Replay(source, conversation, settings, summary)
                summary.conversations[source.host.name] += 1
                for count, entry in enumerate(conversation.entries):
                    if count % _PROGRESS_EVERY == 0:
                        progress(number, summary.calls)
                    replay.play(entry)
        except (OSError, PulseError) as error:
            summary.unreadable.append(explain(error))
    return summary


@dataclass
class _Governed:
    run: Run
    flagged: FlaggedRun | None = None


class _Replay:
    """One conversation. It adds what it finds to `summary`."""

    def __init__(
        self, source: Source, conversation: Conversation, settings: GovernorSettings, summary: Summary
    ) -> None:
        self._source, self._conversation, self._summary = source, conversation, summary
        self._settings = settings._asdict()
        self._session, self._now = Session(), 0.0
        # By the `run` of their calls, which is None for the session's own.
        self._runs: dict[str | None, _Governed] = {}
        self._latest: str | None = None

    def play(self, entry: Entry) -> None:
        before, self._now = self._session, entry.at or self._now
        match event := entry.event:
            case Incoming():
                self._session = ownership.after_message(before, event, self._source.host, self._now)
                if self._session.turn != before.turn:
                    self._runs = {name: governed for name, governed in self._runs.items() if name is None}
                    self._begin_run(automatic=ownership.is_automatic(event))
            case Reply():
                self._session = ownership.after_reply(before, self._now)
                if before.stage == "halted" and self._session.stage == "ended":
                    self._begin_run(automatic=False)
            case AfterTool():
                self._session = ownership.after_call(before, self._now, own_run=not event.run)
                if before.stage == "ended" and not event.run:
                    self._begin_run(automatic=True)
                self._call(event, entry.at)
            case Usage(tokens):
                self._summary.tokens += tokens
                if (governed := self._runs.get(self._latest)) and governed.flagged:
                    governed.flagged.tokens_after += tokens
            case Damaged():
                self._summary.damaged_lines += 1

    def _begin_run(self, *, automatic: bool) -> None:
        self._latest = None
        if (own := self._runs.pop(None, None)) and automatic:
            own.run.next_turn()
            self._runs[None] = _Governed(own.run)

    def _call(self, call: AfterTool, at: float | None) -> None:
        self._summary.calls += 1
        self._latest = call.run or None
        if self._latest not in self._runs:
            self._runs[self._latest] = _Governed(Run(**self._settings))
        governed = self._runs[self._latest]
        if governed.flagged:
            governed.flagged.calls_after += 1
        if governed.run.halted:
            return
        decision = governed.run.record(
            call.tool,
            call.args,
            call.result,
            call.error,
            tokens=call.tokens,
            seconds=call.seconds,
            round=call.round,
            kind=call.kind or self._source.host.tool_kind(call.tool, call.args),
        )
        if decision.halted or (decision.action == "warn" and not governed.flagged):
            self._flag(governed, decision.action, call, at)
        if decision.halted and not call.run:
            self._session = self._session._replace(stage="halted", active_at=self._now)

    def _flag(self, governed: _Governed, action: str, call: AfterTool, at: float | None) -> None:
        warning, conversation, step = governed.flagged, self._conversation, governed.run.step_count
        governed.flagged = FlaggedRun(
            action=action,
            at=at,
            host=self._source.host.name,
            conversation=conversation.title,
            session=conversation.id,
            sub_agent=conversation.sub_agent or bool(call.run),
            path=str(self._source.path),
            tool=notices.tool_name(call.tool),
            cause=governed.run.cause or "",
            call=step,
            warned_at_call=step if action == "warn" else warning.call if warning else None,
            key=warning.key if warning else (conversation.title, call.id, at) if call.id and at else object(),
        )
        self._summary.add(governed.flagged)
