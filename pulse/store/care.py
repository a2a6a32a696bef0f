"""Who has lately been hurting. A file is named by a digest, and holds neither the person's id nor words."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from pulse.base import validate
from pulse.base.validate import field
from pulse.config import Paths
from pulse.store.document_folder import DocumentFolder
from pulse.store.log import Log

if TYPE_CHECKING:
    from pulse.store.identity import Identity

# Care lapses within a day, so nothing older is of any use.
_KEEP_DAYS = 2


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


class CareStore(DocumentFolder[Care]):
    label = "note(s) that they were hurting"
    named_by_digest = True

    def __init__(self, paths: Paths) -> None:
        super().__init__(paths.workspace / "care", _parse, Log(paths.log), keep_days=_KEEP_DAYS)

    def update(self, person: str, change: Callable[[Care | None], Care | None]) -> Care | None:
        """Apply `change`, which must be pure, and return its result. Most messages touch no file."""
        document = self.document(person)
        if not document.path.exists() and change(None) is None:
            return None
        with document.locked():
            if (care := change(document.load())) is not None:
                document.write(care._asdict())
            else:
                document.path.unlink(missing_ok=True)
        return care

    def forget(self, person: "Identity") -> int:
        return sum(self.delete(one) for one in person.ids)


def _parse(fields: dict[str, Any]) -> Care:
    return Care(
        hurt_at=validate.required(fields, "hurt_at", validate.number(0, 1e12)),
        crisis=field(fields, "crisis", validate.flag, False),
        moved_on=field(fields, "moved_on", validate.number(0, 1e6), 0.0),
        private=field(fields, "private", validate.flag, False),
        also_public=field(fields, "also_public", validate.flag, False),
        hurting=field(fields, "hurting", validate.flag, True),
        signs=tuple(field(fields, "signs", validate.list_of(validate.text), ())),
        known_in=field(fields, "known_in", validate.list_of(validate.text), ()),
    )
