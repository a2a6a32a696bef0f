"""How well the agent knows each person, and who has lately been hurting.

A file is named by a digest, and holds neither the person's id nor their words.
"""

from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from pulse.base import validate
from pulse.base.message import Message
from pulse.base.names import digest
from pulse.base.validate import record
from pulse.config import Paths
from pulse.store.document import Document, DocumentFolder, T
from pulse.store.files import file_lock, shared_lock
from pulse.store.log import Log

if TYPE_CHECKING:
    from pulse.store.identity import Identity

PARTINGS = ("warm", "hurting", "hostile")

# The days of talk that make a regular, and a friend, who may tease.
_REGULAR_DAYS, _FRIEND_DAYS = 3, 7


class _FilePerPerson(DocumentFolder[T]):
    named_by_digest = True

    def forget(self, person: "Identity") -> int:
        """Damaged and half-written copies go too."""
        paths = [path for one in person.ids for path in self.folder.glob(f"*{digest(one)}.json*")]
        for path in paths:
            with file_lock(shared_lock(self.folder, path.name)):
                path.unlink(missing_ok=True)
        return len(paths)


class Visits(NamedTuple):
    """A visit is a day of talk."""

    seen: float
    """When the latest visit began, in Unix seconds."""
    earlier_days: int = 0
    """The visits before that one, less those that were abusive."""
    insults: int = 0
    """Those of the latest visit that were taken as teasing."""
    abusive: bool = False
    parting: Annotated[str, validate.one_of(PARTINGS)] | None = None
    """How the latest visit has ended so far: one of PARTINGS, or None if that is not sure."""
    introduced: bool = False
    """The agent has been told that this is a regular."""

    @property
    def days(self) -> int:
        return self.earlier_days + (not self.abusive)

    @property
    def is_regular(self) -> bool:
        return self.days >= _REGULAR_DAYS

    @property
    def is_friend(self) -> bool:
        return self.days >= _FRIEND_DAYS and not self.abusive


class Familiarity(NamedTuple):
    anywhere: Visits | None = None
    in_public: Visits | None = None
    known_before: bool = False
    """The mood knew them before this record began, so they are new nowhere."""

    def visits(self, *, private: bool) -> Visits | None:
        """What may show in a private chat, or in a public room."""
        return self.anywhere if private else self.in_public


class FamiliarityStore(_FilePerPerson[Familiarity]):
    label = "record(s) of their visits"

    def __init__(self, paths: Paths) -> None:
        log = Log(paths.log)
        super().__init__(paths.workspace / "familiarity", record(Familiarity), log)
        self._start = Document(paths.memory / "familiarity.json", _parse_start, log)

    def visits(self, person: str | None, *, private: bool) -> Visits | None:
        known = self.document(person).peek() if person else None
        return known.visits(private=private) if known else None

    def of_author(self, message: Message) -> Visits | None:
        return self.visits(message.author, private=message.private)

    def kept_since(self, now: float) -> float:
        """When this workspace first noted a visit. The first call makes that `now`."""
        with self._start.locked():
            if (since := self._start.load()) is not None and since <= now:
                return since
            self._start.write({"since": now})
        return now


def _parse_start(fields: dict[str, Any]) -> float:
    return validate.required(fields, "since", validate.number(0, 1e12))


class Care(NamedTuple):
    hurt_at: float
    """When they last sounded hurt, in Unix seconds."""
    crisis: bool = False
    """They may have spoken of harming themselves."""
    moved_on: float = 0.0
    """How many messages since then were clearly about something else."""
    private: bool = False
    """They said it in private."""
    also_public: bool = False
    """They have shown some of it in public."""
    hurting: bool = True
    """False when the record only remembers one weak sign of risk, in case another follows."""
    signs: tuple[str, ...] = ()
    """The kinds of sign seen so far, such as "means" or "goodbye"."""
    known_in: tuple[str, ...] = ()
    """Digests of the conversations in which the agent saw it, or has been told of it."""

    def __bool__(self) -> bool:
        """Whether the agent is to be told anything."""
        return self.hurting


class CareStore(_FilePerPerson[Care]):
    label = "note(s) that they were hurting"

    def __init__(self, paths: Paths) -> None:
        super().__init__(paths.workspace / "care", record(Care), Log(paths.log))
