"""Puts saved conversations before the governor, in memory, through the turn function of the live hooks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pulse.base.errors import PulseError, explain
from pulse.config import GovernorSettings, HostSettings
from pulse.libraries.governor import Run
from pulse.replay.sources import Source
from pulse.replay.summary import FlaggedRun, Summary
from pulse.replay.transcript import Conversation, Damaged, Entry, Usage
from pulse.store.sessions import Session
from pulse.turn.events import AfterTool
from pulse.turn.turn import Effects, Ruling, judge_call, take_turn

# Progress is reported for each file, and within a long one after this many entries.
_PROGRESS_EVERY = 500
_ONLY_THE_GOVERNOR = HostSettings(mood=False, router=False, governor="on")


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


class _Replay(Effects):
    """One conversation. It adds what it finds to `summary`."""

    def __init__(
        self, source: Source, conversation: Conversation, settings: GovernorSettings, summary: Summary
    ) -> None:
        self._source, self._conversation, self._summary = source, conversation, summary
        self._settings = settings._asdict()
        self._session, self._now = Session(), 0.0
        self._runs: dict[str, _Governed] = {}
        self._latest: _Governed | None = None
        self._at: float | None = None

    def play(self, entry: Entry) -> None:
        self._at, self._now = entry.at, entry.at or self._now
        match event := entry.event:
            case Usage(tokens):
                self._summary.tokens += tokens
                if self._latest and self._latest.flagged:
                    self._latest.flagged.tokens_after += tokens
            case Damaged():
                self._summary.damaged_lines += 1
            case _:
                host = self._source.host
                self._session = take_turn(self._session, event, self._now, host, _ONLY_THE_GOVERNOR, self)[0]

    def begin_run(self, run: str, *, automatic: bool) -> None:
        self._latest = None
        if (own := self._runs.pop(run, None)) and automatic:
            own.run.next_turn()
            self._runs[run] = _Governed(own.run)

    def judge(self, run: str, call: AfterTool) -> Ruling | None:
        self._summary.calls += 1
        if run not in self._runs:
            self._runs[run] = _Governed(Run(**self._settings))
        governed = self._latest = self._runs[run]
        if governed.flagged:
            governed.flagged.calls_after += 1
        ruling = judge_call(governed.run, call)
        if ruling and ruling.is_new and (ruling.action == "halt" or not governed.flagged):
            self._flag(governed, ruling, call)
        return ruling

    def _flag(self, governed: _Governed, ruling: Ruling, call: AfterTool) -> None:
        warning, conversation, step = governed.flagged, self._conversation, governed.run.step_count
        at = self._at
        governed.flagged = FlaggedRun(
            action=ruling.action,
            at=at,
            host=self._source.host.name,
            conversation=conversation.title,
            session=conversation.id,
            sub_agent=conversation.sub_agent or bool(call.run),
            path=str(self._source.path),
            tool=ruling.tool,
            cause=ruling.cause,
            call=step,
            warned_at_call=step if ruling.action == "warn" else warning.call if warning else None,
            key=warning.key if warning else (conversation.title, call.id, at) if call.id and at else object(),
        )
        self._summary.add(governed.flagged)
