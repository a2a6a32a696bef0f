"""Finds saved conversations, and puts them before the governor through the live hooks' turn function."""

import os
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from pulse.base.errors import InputError, PulseError, explain
from pulse.config import GovernorSettings, HostSettings
from pulse.config.hosts import HOSTS
from pulse.hosts import transcripts
from pulse.hosts.transcripts import Conversation, Damaged, Entry, Spawned, Usage, claude_code, codex, openclaw
from pulse.libraries.governor import Run
from pulse.replay.summary import Cost, Findings, Flag, Place, Turn
from pulse.store.sessions import Session
from pulse.turn import ownership
from pulse.turn.events import AfterTool, Incoming, Reply
from pulse.turn.notices import Ruling
from pulse.turn.turn import Effects, judge_call, take_turn

_READERS = {"openclaw": openclaw, "claude-code": claude_code, "codex": codex}
# Progress is reported for each file, and within a long one after this many entries.
_PROGRESS_EVERY = 500
_ONLY_THE_GOVERNOR = HostSettings(mood=False, router=False, governor="on")


def usual_folders() -> list[Path]:
    return [folder for reader in _READERS.values() for folder in reader.folders()]


def replay(paths: Sequence[Path], settings: GovernorSettings, progress: Callable[[str], None]) -> Findings:
    """With no paths, it reads each host's usual folders. Raises InputError for a path with no transcript."""
    found = Findings()
    files: dict[Path, tuple[Path, str]] = {}
    for path in paths or filter(Path.is_dir, usual_folders()):
        under = {file.resolve(): (file, host) for file, host in _transcripts_under(path, found)}
        if paths and not under:
            raise InputError(_why_none(path, found.unreadable))
        files |= under

    for number, (file, host) in enumerate(files.values(), 1):
        reading = f"Reading file {number:,} of {len(files):,}"
        with _noting_failure(found):
            for conversation in _READERS[host].read(file):
                place = Place(host, conversation.title, conversation.id, conversation.sub_agent, str(file))
                player = _Player(place, conversation, settings, found)
                with _noting_failure(found):
                    for count, entry in enumerate(conversation.entries):
                        if count % _PROGRESS_EVERY == 0:
                            progress(f"{reading}: {found.calls:,} calls so far")
                        player.play(entry)
                    if not player.is_fork:
                        found.conversations_by_host[host] += 1
    return found


def _transcripts_under(path: Path, found: Findings) -> Iterator[tuple[Path, str]]:
    """Each file with its host. Those that cannot be opened or are in no known form are noted in `found`."""
    files = [path]
    if path.is_dir():
        walk = os.walk(path, onerror=lambda error: found.unreadable.append(explain(error)))
        files = sorted(Path(folder, name) for folder, _, names in walk for name in names)
    for file in files:
        with _noting_failure(found):
            hosts = (host for host, reader in _READERS.items() if reader.recognises(file))
            if file.is_file() and (host := next(hosts, None)):
                yield file, host
            elif transcripts.is_named_like_a_transcript(file) and file.stat().st_size:
                found.skipped.append(str(file))


def _why_none(path: Path, problems: Sequence[str]) -> str:
    if not path.exists():
        return f"{path} does not exist"
    if problem := next((problem for problem in problems if problem.startswith(str(path))), None):
        return problem
    if path.is_file() and not path.stat().st_size:
        return f"{path} is empty"
    hosts = ", ".join(_READERS)
    if path.is_dir():
        return f"{path} holds no transcript of a host that Pulse can read ({hosts})"
    return f"{path} is not a transcript as a host saves it ({hosts}); for a chat log, use `pulse simulate`"


@contextmanager
def _noting_failure(found: Findings) -> Iterator[None]:
    try:
        yield
    except (OSError, PulseError) as error:
        found.unreadable.append(explain(error))


class _Player(Effects):
    """Plays one conversation into `found`. It has one run at a time: a sub-agent is a conversation apart.

    A fork opens with a copy of another conversation. The copy is judged, since a run may go on from it, and
    is not counted again.
    """

    def __init__(self, place: Place, conversation: Conversation, settings: GovernorSettings, found: Findings):
        self.is_fork = False
        self._place, self._name, self._settings, self._found = place, conversation.name, settings, found
        self._session = Session()
        self._run: Run | None = None
        self._stall: list[Flag] = []
        self._turn: Turn | None = None
        # Of the entry that is being played.
        self._now, self._is_copy = 0.0, False
        self._key: Hashable = None
        if conversation.parent:
            found.parents[conversation.name] = conversation.parent

    def play(self, entry: Entry) -> None:
        event, self._now = entry.event, entry.at or self._now
        self._key = object() if entry.key is None else hash(entry.key)  # A hash saves memory.
        self._is_copy = False
        if entry.key is not None and isinstance(event, Usage | AfterTool):
            earlier = self._found.places.get(self._key)
            if earlier is self._place:
                return  # The host wrote the row twice.
            self._found.places[self._key], self._is_copy = self._place, earlier is not None
            # A sub-agent may inherit its parent's history, and is a conversation of its own all the same.
            if earlier and (earlier.sub_agent or not self._place.sub_agent):
                self.is_fork = True
        match event:
            case AfterTool():
                self._take_turn(event._replace(id=None))  # Spares the turn its own, slower check for repeats.
            case Usage(tokens):
                self._count(tokens=tokens)
            case Spawned(name):
                self._found.parents[name] = self._name
            case Damaged():
                self._found.damaged_lines += 1
            case _:
                self._take_turn(event)

    def begin_run(self, run: str, *, automatic: bool) -> None:
        self._stall = []
        if self._run and automatic:
            self._run.next_turn()
        else:
            self._run = None

    def judge(self, run: str, call: AfterTool) -> Ruling | None:
        self._run = self._run or Run(**self._settings._asdict())
        self._count(calls=1)
        ruling = judge_call(self._run, call)
        if ruling and ruling.is_new:
            flag = Flag(self._place, ruling, self._run.step_count, self._now)
            self._stall = self._stall or self._found.stalls.setdefault(self._key, [flag])
            if ruling.action == "halt" and self._stall[-1].ruling.action == "warn":
                self._stall.append(flag)
        return ruling

    def _take_turn(self, event: Incoming | AfterTool | Reply) -> None:
        before, host = self._session, HOSTS[self._place.host]
        self._session = take_turn(before, event, self._now, host, _ONLY_THE_GOVERNOR, self)[0]
        is_new_run = self._session.turn != before.turn
        if isinstance(event, Incoming) and (is_new_run or ownership.is_automatic(event)):
            self._begin_turn(scheduled=event.scheduled)

    def _begin_turn(self, *, scheduled: bool) -> Turn:
        """A copy of another conversation's turn goes on with that one."""
        turn = Turn(self._place, self._name, self._now, scheduled)
        first = self._found.first_turns.setdefault(self._key, turn)
        self._turn = turn if first.place is self._place else first
        self._found.turns[self._name].append(self._turn)
        return self._turn

    def _count(self, *, calls: int = 0, tokens: int = 0) -> None:
        if self._is_copy:
            return
        cost = Cost(calls, tokens, tokens if self._stall else 0)
        turn = self._turn or self._begin_turn(scheduled=False)
        turn.cost += cost
        self._found.calls += calls
        if tokens and self._now:
            self._found.days[date.fromtimestamp(self._now)] += cost
        for flag in self._stall:
            flag.after += cost
            flag.seconds_after = max(flag.seconds_after, self._now - flag.at)
