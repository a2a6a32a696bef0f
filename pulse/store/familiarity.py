"""How well the agent knows each person. A file is named by a digest, and holds neither their id nor words."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from pulse.base import validate
from pulse.base.message import Message
from pulse.base.validate import field
from pulse.config import Paths
from pulse.store.document import Document
from pulse.store.document_folder import DocumentFolder
from pulse.store.log import Log

if TYPE_CHECKING:
    from pulse.store.identity import Identity

PARTINGS = ("warm", "hurting", "hostile")

# The days of talk that make a regular, and a friend, who may tease.
_REGULAR_DAYS, _FRIEND_DAYS = 3, 7
# Long enough to know someone who comes back after a year.
KEEP_DAYS = 400
# Past this, pruning drops those longest unseen.
_MOST_PEOPLE = 10_000
_TIME = validate.number(0, 1e12)


class Visits(NamedTuple):
    """A visit is a day of talk."""

    seen: float
    """When the latest visit began, in Unix seconds."""
    earlier_days: int = 0
    """The visits before that one, less those that were abusive."""
    insults: int = 0
    """Those of the latest visit that were taken as teasing."""
    abusive: bool = False
    parting: str | None = None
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


class FamiliarityStore(DocumentFolder[Familiarity]):
    label = "record(s) of their visits"
    named_by_digest = True

    def __init__(self, paths: Paths) -> None:
        log = Log(paths.log)
        super().__init__(paths.workspace / "familiarity", _parse, log, keep_days=KEEP_DAYS)
        self._start = Document(paths.memory / "familiarity.json", _parse_start, log)

    def visits(self, person: str | None, *, private: bool) -> Visits | None:
        record = self.document(person).peek() if person else None
        return record.visits(private=private) if record else None

    def of_author(self, message: Message) -> Visits | None:
        return self.visits(message.author, private=message.private)

    def kept_since(self, now: float) -> float:
        """When this workspace first noted a visit. The first call makes that `now`."""
        with self._start.locked():
            if (since := self._start.load()) is not None and since <= now:
                return since
            self._start.write({"since": now})
        return now

    def forget(self, person: "Identity") -> int:
        return sum(self.delete(one) for one in person.ids)

    def prune(self, now: float, after: str) -> Iterator[str]:
        if not after:
            for document in self.documents()[_MOST_PEOPLE:]:
                with document.locked():
                    document.path.unlink(missing_ok=True)
        yield from super().prune(now, after)


def dump(record: Familiarity) -> dict[str, Any]:
    fields = record._asdict().items()
    return {key: value._asdict() if isinstance(value, Visits) else value for key, value in fields}


def _parse(fields: dict[str, Any]) -> Familiarity:
    return Familiarity(
        anywhere=validate.required(fields, "anywhere", _parse_visits),
        in_public=field(fields, "in_public", _parse_visits, None),
        known_before=field(fields, "known_before", validate.flag, False),
    )


def _parse_visits(value: object) -> Visits:
    fields = validate.mapping(value)
    return Visits(
        seen=validate.required(fields, "seen", _TIME),
        earlier_days=field(fields, "earlier_days", validate.whole(), 0),
        insults=field(fields, "insults", validate.whole(), 0),
        abusive=field(fields, "abusive", validate.flag, False),
        parting=field(fields, "parting", validate.one_of(PARTINGS), None),
        introduced=field(fields, "introduced", validate.flag, False),
    )


def _parse_start(fields: dict[str, Any]) -> float:
    return validate.required(fields, "since", _TIME)
