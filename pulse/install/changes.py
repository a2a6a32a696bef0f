"""An installer changes nothing itself. It gives a plan, which is printed or applied here."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pulse.base.errors import PulseError
from pulse.store.files import replace_file


class Change(NamedTuple):
    done: str
    """Printed once the change is made, unless it is empty."""
    preview: str
    """Printed by a dry run, unless it is empty."""
    make: Callable[[], object] = lambda: None
    """Left out where an earlier change does the work, and this one only reports a part of it."""
    optional: bool = False
    """If it fails, that is a warning and the plan goes on."""


# Changes, and lines that are printed between them as they stand.
Plan = Iterable[Change | str]


def carry_out(plan: Plan, *, dry_run: bool) -> Iterator[str]:
    """The lines to print. The whole plan is worked out first, so a refusal leaves everything as it was."""
    for step in list(plan):
        if isinstance(step, str):
            yield step
        elif line := (step.preview if dry_run else _apply(step)):
            yield line


def write_file(path: Path, data: bytes) -> Change:
    return Change(f"Wrote {path}", f"Would write {path}", partial(replace_file, path, data))


def remove_file(path: Path, remark: str = "") -> Change:
    remove = partial(path.unlink, missing_ok=True)
    return Change(f"Removed {path}{remark}", f"Would remove {path}{remark}", remove)


def _apply(change: Change) -> str:
    try:
        change.make()
    except PulseError as error:
        if not change.optional:
            raise
        return f"Warning: {error}"
    return change.done
