"""Puts saved conversations before the governor, in memory, through the turn function of the live hooks."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from pulse.base.errors import PulseError, explain
from pulse.config import GovernorSettings, HostSettings
from pulse.hosts.transcripts import Conversation, Damaged, Entry, Spawned, Usage
from pulse.libraries.governor import Run
from pulse.replay.costs import Place, Turn
from pulse.replay.sources import Source
from pulse.replay.summary import Stall, Summary
from pulse.store.sessions import Session
from pulse.turn import ownership
from pulse.turn.events import AfterTool, Incoming, Reply
from pulse.turn.turn import Effects, Ruling, judge_call, take_turn

# Progress is reported for each file, and within a long one after this many entries.
_PROGRESS_EVERY = 500
_ONLY_THE_GOVERNOR = HostSettings(mood=False, router=False, governor="on")


def replay_all(
    sources: Sequence[Source], settings: GovernorSettings, progress: Callable[[int, int], None]
) -> Summary:
    """`progress` is given the number of the file being read, and the calls so far."""
    summary = Summary()
    first_seen: dict[int, Place] = {}
    for number, source in enumerate(sources, 1):
        with _noting_failure(summary):
            for conversation in source.reader.read(source.path):
                replay = _Replay(source, conversation, settings, summary, first_seen)
                with _noting_failure(summary):
                    for count, entry in enumerate(conversation.entries):
                        if count % _PROGRESS_EVERY == 0:
                            progress(number, summary.calls)
                        replay.play(entry)
                    if not replay.is_fork:
                        summary.conversations[source.host.name] += 1
    return summary


@contextmanager
def _noting_failure(summary: Summary) -> Iterator[None]:
    try:
        yield
    except (OSError, PulseError) as error:
        summary.unreadable.append(explain(error))


@dataclass
class _Governed:
    run: Run
    stall: Stall | None = None


class _Replay(Effects):
    """One conversation. It adds what it finds to `summary`.

    A fork opens with a copy of another conversation. The copy is judged, since a run may go on from it, and
    is not counted again. `first_seen` says where each entry was first read, by the hash of its key.
    """

    def __init__(
        self,
        source: Source,
        conversation: Conversation,
        settings: GovernorSettings,
        summary: Summary,
        first_seen: dict[int, Place],
    ) -> None:
        self.is_fork = False
        self._host, self._conversation, self._summary = source.host, conversation, summary
        self._place = Place(
            source.host.name, conversation.title, conversation.id, conversation.sub_agent, str(source.path)
        )
        self._settings, self._first_seen = settings, first_seen
        self._session, self._now = Session(), 0.0
        self._runs: dict[str, _Governed] = {}
        self._stall: Stall | None = None
        self._turn: Turn | None = None
        self._at: float | None = None
        self._key: Hashable = None
        self._is_copy = False
        if conversation.parent:
            summary.costs.parents[conversation.name] = conversation.parent

    def play(self, entry: Entry) -> None:
        event, self._at, self._key = entry
        self._now = entry.at or self._now
        self._is_copy = False
        if entry.key is not None and isinstance(event, Usage | AfterTool):
            first = self._first_seen.get(mark := hash(entry.key))
            if first is self._place:
                return  # The host wrote the row twice.
            self._first_seen[mark], self._is_copy = self._place, first is not None
            # A sub-agent may inherit its parent's history, and is a conversation of its own all the same.
            if first and (first.sub_agent or not self._place.sub_agent):
                self.is_fork = True
        match event:
            case AfterTool():
                self._take_turn(event._replace(id=None))  # Spares the turn its own, slower check for repeats.
            case Usage(tokens):
                self._count(tokens=tokens)
            case Spawned(name):
                self._summary.costs.parents[name] = self._conversation.name
            case Damaged():
                self._summary.damaged_lines += 1
            case _:
                self._take_turn(event)

    def begin_run(self, run: str, *, automatic: bool) -> None:
        self._stall = None
        if (own := self._runs.pop(run, None)) and automatic:
            own.run.next_turn()
            self._runs[run] = _Governed(own.run)

    def judge(self, run: str, call: AfterTool) -> Ruling | None:
        if run not in self._runs:
            self._runs[run] = _Governed(Run(**self._settings._asdict()))
        governed = self._runs[run]
        self._stall = governed.stall
        self._count(calls=1)
        ruling = judge_call(governed.run, call)
        if ruling and ruling.is_new:
            self._stall = governed.stall = self._flag(governed, ruling)
        return ruling

    def _take_turn(self, event: Incoming | AfterTool | Reply) -> None:
        before = self._session
        self._session = take_turn(before, event, self._now, self._host, _ONLY_THE_GOVERNOR, self)[0]
        if isinstance(event, Incoming) and (
            self._session.turn != before.turn or ownership.is_automatic(event)
        ):
            self._begin_turn(self._key, scheduled=event.scheduled)

    def _begin_turn(self, key: Hashable, *, scheduled: bool) -> Turn:
        turn = Turn(self._place, self._at, scheduled)
        self._turn = self._summary.costs.begin(self._conversation.name, turn, key)
        return self._turn

    def _count(self, *, calls: int = 0, tokens: int = 0) -> None:
        if self._is_copy:
            return
        self._summary.calls += calls
        self._summary.tokens += tokens
        turn = self._turn or self._begin_turn(None, scheduled=False)
        self._summary.costs.add(turn, self._now, calls, tokens, stalled=self._stall is not None)
        if self._stall:
            self._stall.add(self._at, calls, tokens)

    def _flag(self, governed: _Governed, ruling: Ruling) -> Stall:
        step = governed.run.step_count
        stall = governed.stall or self._summary.stalls.setdefault(
            self._key or object(), Stall(self._place, ruling, step, self._at)
        )
        if ruling.action == "halt" and stall.ruling.action == "warn":
            stall.halt(ruling, step, self._at)
        return stall
