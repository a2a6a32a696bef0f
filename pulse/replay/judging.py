"""Finds saved conversations, and puts them before the governor through the live hooks' turn function."""

import os
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple, cast

from pulse.base.errors import InputError, PulseError, explain
from pulse.config import GovernorSettings, HostSettings
from pulse.config.hosts import HOSTS, Host
from pulse.hosts.transcripts import (
    Conversation,
    Damaged,
    Entry,
    Spawned,
    TranscriptReader,
    Usage,
    is_named_like_a_transcript,
)
from pulse.libraries.governor import Run
from pulse.replay.summary import Place, Stall, Summary, Turn
from pulse.store.sessions import Session
from pulse.turn import ownership
from pulse.turn.events import AfterTool, Incoming, Reply
from pulse.turn.turn import Effects, Ruling, judge_call, take_turn

# Progress is reported for each file, and within a long one after this many entries.
_PROGRESS_EVERY = 500
_ONLY_THE_GOVERNOR = HostSettings(mood=False, router=False, governor="on")


class Source(NamedTuple):
    path: Path
    host: Host
    reader: TranscriptReader


class Search:
    """`problems` has a line for each file or folder that could not be opened.

    `skipped` has each file that is named like a transcript, and that no host recognises.
    """

    def __init__(self) -> None:
        self.problems: list[str] = []
        self.skipped: list[str] = []
        self._readers = [
            (host, cast(TranscriptReader, import_module(f"pulse.hosts.transcripts.{host.module}")))
            for host in HOSTS.values()
            if find_spec(f"pulse.hosts.transcripts.{host.module}")
        ]

    def usual_folders(self) -> list[Path]:
        return [folder for _, reader in self._readers for folder in reader.folders()]

    def find(self, paths: Sequence[Path]) -> list[Source]:
        """With no paths, those in each host's usual folders. Raises InputError for a path that holds none."""
        found: dict[Path, Source] = {}
        for path in paths or filter(Path.is_dir, self.usual_folders()):
            sources = list(self._under(path))
            if paths and not sources:
                raise InputError(self._why_none(path))
            found |= {source.path.resolve(): source for source in sources}
        return list(found.values())

    def _under(self, path: Path) -> Iterator[Source]:
        walk = os.walk(path, onerror=self._note) if path.is_dir() else [(str(path.parent), [], [path.name])]
        for file in sorted(Path(folder, name) for folder, _, names in walk for name in names):
            try:
                readers = self._readers if file.is_file() else ()
                if match := next(
                    ((host, reader) for host, reader in readers if reader.recognises(file)), None
                ):
                    yield Source(file, *match)
                elif is_named_like_a_transcript(file) and file.stat().st_size:
                    self.skipped.append(str(file))
            except OSError as error:
                self._note(error)

    def _note(self, error: OSError) -> None:
        self.problems.append(explain(error))

    def _why_none(self, path: Path) -> str:
        if not path.exists():
            return f"{path} does not exist"
        if problem := next((problem for problem in self.problems if problem.startswith(str(path))), None):
            return problem
        if path.is_file() and not path.stat().st_size:
            return f"{path} is empty"
        hosts = ", ".join(host.name for host, _ in self._readers)
        if path.is_dir():
            return f"{path} holds no transcript of a host that Pulse can read ({hosts})"
        return (
            f"{path} is not a transcript as a host saves it ({hosts}); for a chat log, use `pulse simulate`"
        )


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
