"""What the hooks remember of each conversation, and where its runs are kept. No message text is stored.

This is apart from `runs`, so that a message need not import the governor.
"""

import time
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from pulse.base import validate
from pulse.base.clock import DAY
from pulse.base.names import digest
from pulse.base.validate import Time, Tokens, field, record, record_json
from pulse.config import Config, Paths
from pulse.store.document import Document, DocumentFolder, T
from pulse.store.log import Log

if TYPE_CHECKING:
    from pulse.store.identity import Identity

# An abandoned session stops slowing the others after this long. If it is resumed, it is listed again.
_HALT_LISTED_FOR = DAY
# The entry that stands for all sessions, once the day's tokens are used up.
_EVERY_RUN = "all"


def _answer(value: Any) -> dict[str, Any]:
    fields = validate.mapping(value)
    return {
        "guidance": field(fields, "guidance", validate.text, ""),
        "routing": validate.required(fields, "routing", validate.mapping),
    }


class Session(NamedTuple):
    """A conversation, and the run that is going on in it or was the last. Times are Unix seconds."""

    turn: str = ""
    """A token that changes when a message begins a new run."""
    last_message: str = ""
    """A token that changes with every message, so that two equal replies are not taken for one."""
    stage: Annotated[str, validate.one_of(("unknown", "live", "ended", "halted"))] = "unknown"
    """The run is `live`, has `ended` with a reply, or was `halted`."""
    active_at: float = 0.0
    author: str | None = None
    """Who began the run."""
    next_author: str | None = None
    """The last other person who wrote while it was live. The host may answer them next."""
    channel: str | None = None
    room: str | None = None
    title: str | None = None
    private: bool = False
    scheduled: bool = False
    """No person began the run."""
    has_replied: bool = False
    """The host has reported a reply here. An owner's own program may never report any."""
    worked_at: float = 0.0
    """When the agent last used a tool."""
    tool: str | None = None
    """That tool, if its name is fit to show."""
    replied_at: float = 0.0
    """When the agent last wrote."""
    failed_fixes: int = 0
    """How many messages running have said that a fix failed."""
    guidance: str = ""
    """What the agent was told with the latest message."""
    halt_cause: str | None = None
    """The cause of the last halt, until the agent has been told of it in its next turn."""
    halt_tool: str | None = None
    bot_idle: float = 0.0
    """How many exchanges in a row with another bot brought nothing new."""
    bot_words: tuple[int, ...] = ()
    """Short hashes of the words of those exchanges."""
    prompt: str = ""
    """A digest of the latest message, if a schedule or a goal sent it."""
    echo: str = ""
    """A digest of the reply to it."""
    echoes: int = 0
    """How many such turns in a row gave that reply, and called no tool."""
    refusing: bool = False
    """The latest message was halted as part of a loop, which is therefore on record."""
    counted_from: float = 0.0
    """When the turn's count of tokens and sub-agents began."""
    tokens: Tokens = 0
    """What the turn and its sub-agents have used."""
    last_tokens: Tokens = 0
    """The latest addition to that."""
    sub_agents: tuple[str, ...] = ()
    """Digests of the names of the turn's sub-agents."""
    own_turn: str = ""
    """A digest of the name of the latest run that was a turn of its own."""
    meters: Mapping[str, int] = {}
    """The tokens last reported for each recent request or turn, by a digest of its id."""
    breaches: tuple[str, ...] = ()
    """Digests of the latest warnings and halts for spending, so that each is given once."""
    messages: tuple[str, ...] = ()
    """Digests of the latest messages' and replies' ids, by which a second delivery is known."""
    calls: tuple[str, ...] = ()
    """The same for tool calls."""
    answers: Mapping[str, Annotated[Mapping[str, Any], _answer]] = {}
    """The guidance and routing of those `messages` that got any."""


class Failure(NamedTuple):
    at: Time
    problem: str


class Sessions(DocumentFolder[Session]):
    label = "conversation name(s)"

    def __init__(self, config: Config, host: str) -> None:
        folder, log = config.paths.workspace / "hosts", Log(config.paths.log)
        super().__init__(folder / host, record(Session), log)
        parse = record(Failure, at=0.0, problem="unknown")
        self._failure = Document(folder / f"{host}-failure.json", parse, log)

    def peek(self, session: str) -> Session:
        return self.document(session).peek() or Session()

    def last_heard(self) -> float | None:
        return self.folder.stat().st_mtime if self.folder.exists() else None

    def record_failure(self, problem: str, now: float) -> None:
        with self._failure.locked(wait=0):
            self._failure.load()
            self._failure.write(record_json(Failure(now, problem)))

    def last_failure(self) -> Failure | None:
        return self._failure.peek()

    def people(self) -> Iterator[tuple[str | None, str | None]]:
        for session in filter(None, (document.peek() for document in self.documents())):
            yield session.next_author, None
            for place in (session.channel, session.title):
                yield session.author, place if session.private else None

    def forget(self, person: "Identity") -> int:
        changed = 0
        for document in self.documents():
            with document.locked():
                session = document.load()
                if session and (new := _without(person, session)) != session:
                    document.write(new._asdict())
                    changed += 1
        return changed


def _without(person: "Identity", session: Session) -> Session:
    is_their_chat = session.private and person.has_id(session.author)
    cleared: dict[str, Any] = {}
    for key in ("author", "next_author"):
        if person.has_id(getattr(session, key)):
            cleared |= {key: None, "guidance": "", "answers": {}}
    for key in ("channel", "room", "title"):
        if is_their_chat or person.is_named_in(getattr(session, key)):
            cleared[key] = None
    return session._replace(**cleared)


def host_notes(paths: Paths, host: str, parse: Callable[[dict[str, Any]], T]) -> DocumentFolder[T]:
    """For whatever one of a host's hooks leaves for the next. It must hold no person's id, name or words."""
    return DocumentFolder(paths.workspace / "hosts" / f"{host}-notes", parse, Log(paths.log))


class RunFiles(DocumentFolder[T]):
    def __init__(self, paths: Paths, parse: Callable[[dict[str, Any]], T]) -> None:
        super().__init__(paths.workspace / "governor", parse, Log(paths.log))

    def of(self, session: str, host: str | None) -> Document[T]:
        """A run is named by its session, and by its host if a hook governs it."""
        return self.document(host or "", session)


def watched_host(host: str) -> str:
    """Watched runs are stored under another name, so that no halt among them comes into force."""
    return f"{host} (watched)"


def has_run(paths: Paths, session: str, host: str | None) -> bool:
    return RunFiles(paths, dict).of(session, host).path.exists()


class HaltList:
    """A file that exists only while one of a host's runs is halted, or the day's tokens are used up.

    The hook before each tool asks the shell whether the file is there, and starts Python only if it is. The
    halts themselves are stored with their runs, so an entry too many costs only time.
    """

    def __init__(self, paths: Paths, host: str) -> None:
        self.path = paths.workspace / "hosts" / f"{host}-halted.json"
        self._document = Document(self.path, _halted_runs, Log(paths.log))

    def set(self, session: str, agent: str | None, halted: bool) -> None:
        """A run that is not halted also shows that not every run is."""
        key = digest(session, agent or "")
        if halted:
            self._change(add=key)
        elif self.path.exists():
            self._change(remove=(key, _EVERY_RUN))

    def add_every_run(self) -> None:
        self._change(add=_EVERY_RUN)

    def _change(self, *, add: str | None = None, remove: tuple[str, ...] = ()) -> None:
        now = int(time.time())
        with self._document.locked():
            before = self._document.load() or {}
            runs = {
                run: at for run, at in before.items() if run not in remove and now - at < _HALT_LISTED_FOR
            }
            if add:
                runs[add] = now
            if not runs:
                self.path.unlink(missing_ok=True)
            elif runs != before:
                self._document.write({"runs": runs})


def _halted_runs(fields: dict[str, object]) -> dict[str, int]:
    return validate.required(fields, "runs", validate.table_of(validate.whole()))
